-- Sample data: scripts/samples/shop.sql. `batchfix audit` shows what it would change.
return {
  title      = "Keep a copy of the paid invoices in step",
  repeatable = true,

  table  = "invoice_old",
  from   = { query = "SELECT id, customer_id, issued_on, state FROM invoice WHERE state = 'paid'" },
  sync   = { delete = true },
  expect = { max_deleted = 100 },
}
