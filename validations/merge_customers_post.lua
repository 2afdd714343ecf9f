local checks = require "checks"

it("no address is shared", function()
  checks.unique("customer", "LOWER(email)")
end)

it("every invoice has a customer", function()
  checks.no_orphans("invoice", "customer_id", "customer", "id")
end)

it("every invoice of a duplicate still exists", function()
  assert.no_rows "SELECT b.id FROM :before(invoice) b WHERE NOT EXISTS (SELECT 1 FROM invoice i WHERE i.id = b.id)"
end)
