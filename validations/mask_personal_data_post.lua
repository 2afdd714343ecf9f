local checks = require "checks"

it("no such customer has an address or a phone number", function()
  assert.no_rows([[
    SELECT id FROM customer WHERE closed_on < ? AND (email NOT LIKE '%@masked.invalid' OR phone IS NOT NULL)
  ]], params.cutoff)
end)

it("masked addresses can still be told apart", function()
  checks.unique("customer", "email", "email LIKE '%@masked.invalid'")
end)
