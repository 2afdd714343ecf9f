it("each account gained exactly the fee", function()
  local gained = db.value [[
    SELECT SUM(a.balance_cents - b.balance_cents) FROM :after(account) a JOIN :before(account) b USING (id)
  ]]
  assert.equal(params.fee_cents * run.completed, gained)
end)

it("each refund is in the ledger once", function()
  assert.equal(run.completed, db.value "SELECT COUNT(*) FROM ledger WHERE reason = 'refund'")
end)

it("no account is left with two fees", function()
  assert.no_rows("SELECT id, balance_cents, cap_cents FROM account WHERE region = ? AND fee_count = 2", "EU")
end)
