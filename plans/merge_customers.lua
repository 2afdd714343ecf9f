-- Sample data: scripts/samples/shop.sql
return {
  title = "Merge customers who share an email address into the oldest of them",

  table = "customer",
  from  = { query = sql_file("../scripts/duplicate_customers.sql") },
  -- Checked again under lock, in case either address was corrected after staging.
  where = "LOWER(email) = (SELECT LOWER(kept.email) FROM customer kept WHERE kept.id = :kept_id)",

  each = {
    "UPDATE invoice SET customer_id = :kept_id WHERE customer_id = :id",
    "DELETE FROM customer WHERE id = :id",
  },
  capture = {
    { table = "customer" },
    { table = "invoice", on = "customer_id = :id", columns = { "customer_id" } },
  },

  expect = { min = 1, max = 10000 },
  pre    = "../validations/merge_customers_totals.lua",
  post   = { "../validations/merge_customers_post.lua", "../validations/merge_customers_totals.lua" },
}
