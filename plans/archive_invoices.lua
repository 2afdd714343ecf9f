-- Sample data: scripts/samples/shop.sql
return {
  title  = "Move old paid invoices and their lines to the archive",
  params = { cutoff = "2020-01-01" },

  table  = "invoice",
  where  = "state = 'paid' AND issued_on < :cutoff",
  delete = {
    archive  = "invoice_old",
    children = { { table = "invoice_line", archive = "invoice_line_old" } },
  },

  repeatable = true,
  expect     = { max_deleted = 5000000 },
  post       = "../validations/archive_invoices_post.lua",
}
