-- Sample data: scripts/samples/shop.sql. Another range: --set first=4 --set last=6.
return {
  title  = "Lower the prices of a range of products",
  params = { first = 2, last = 4 },

  table  = "product",
  where  = "id BETWEEN :first AND :last",
  update = { price = "price - 1" },
}
