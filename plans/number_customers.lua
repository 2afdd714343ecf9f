-- Sample data: scripts/samples/shop.sql. First: batchfix sequence create former_customer --format 'Former %04n'
return {
  title    = "Replace closed customers' names with numbers, oldest first",

  table    = "customer",
  where    = "closed_on IS NOT NULL",
  order_by = "closed_on",
  number   = { alias = "former_customer" },
  update   = { name = ":alias" },
}
