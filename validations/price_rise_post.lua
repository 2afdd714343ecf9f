local checks = require "checks"

it("every price rose, and by less than a tenth", function()
  assert.no_rows [[
    SELECT id, b.price AS was, a.price FROM :before(product) b JOIN :after(product) a USING (id)
    WHERE a.price <= b.price OR a.price >= b.price * 1.1
  ]]
end)

it("every product still has a price", function()
  checks.not_null("product", "price")
end)
