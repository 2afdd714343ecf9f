it("no address is shared", function()
  assert.no_rows "SELECT LOWER(email) FROM customer GROUP BY LOWER(email) HAVING COUNT(*) > 1"
end)

it("every invoice of a duplicate still exists, and has a customer", function()
  assert.no_rows [[
    SELECT b.id FROM :before(invoice) b
    WHERE NOT EXISTS (SELECT 1 FROM invoice i JOIN customer c ON c.id = i.customer_id WHERE i.id = b.id)
  ]]
end)
