-- Sample data: scripts/samples/shop.sql, where the guard stops product 5.
return {
  title  = "Raise the prices of one category",
  params = { category = "books", factor = "1.04" },

  table  = "product",
  where  = "category = :category",
  update = { price = "ROUND(price * :factor, 2)" },

  -- A product that this returns keeps its old price and is FAILED.
  guard = [[
    SELECT a.id FROM :after(product) a JOIN product p ON p.id = a.id WHERE a.price > p.regulated_price
  ]],

  expect = { min = 1, max = 100000 },
  post   = "../validations/price_rise_post.lua",
}
