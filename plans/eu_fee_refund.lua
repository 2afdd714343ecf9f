-- The plan that scripts/demo runs. Its data: scripts/samples/billing.sql
return {
  title  = "Refund the fee that was charged twice",
  ticket = "CHG-1042",
  params = { fee_cents = 500 },

  table = "account",
  where = "region = 'EU' AND fee_count = 2",
  each  = sql_file("../scripts/eu_fee_refund.sql"),

  capture = {
    { table = "account", columns = { "balance_cents", "fee_count" } },
    { table = "ledger", on = "account_id = :id AND reason = 'refund'" },
  },

  expect = { min = 1, max = 5000 },
  pre    = "../validations/eu_fee_refund_pre.lua",
  post   = "../validations/eu_fee_refund_post.lua",
}
