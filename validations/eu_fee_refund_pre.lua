it("the ledger shows two fees of that size for each such account", function()
  assert.no_rows([[
    SELECT id FROM account
    WHERE region = 'EU' AND fee_count = 2
      AND 2 <> (SELECT COUNT(*) FROM ledger WHERE account_id = account.id AND reason = 'fee' AND amount_cents = ?)
  ]], -params.fee_cents)
end)

it("nobody has had a refund yet", function()
  assert.no_rows("SELECT account_id FROM ledger WHERE reason = 'refund'")
end)
