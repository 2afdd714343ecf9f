-- Sample data: scripts/samples/shop.sql, where invoice 6 is paid and so is SKIPPED.
return {
  title  = "Cancel the listed invoices, if they are still open",

  table  = "invoice",
  from   = { file = "cancel_listed_invoices.csv" },
  where  = "state = 'open'",
  update = { state = "'cancelled'" },
}
