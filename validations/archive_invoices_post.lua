local checks = require "checks"

it("every invoice that was deleted is in the archive", function()
  assert.equal(run.completed, db.value "SELECT COUNT(*) FROM :before(invoice) b JOIN invoice_old USING (id)")
end)

it("so is every one of its lines", function()
  assert.no_rows [[
    SELECT b.invoice_id, b.line FROM :before(invoice_line) b
    WHERE NOT EXISTS (SELECT 1 FROM invoice_line_old o WHERE o.invoice_id = b.invoice_id AND o.line = b.line)
  ]]
end)

it("no line is parted from its invoice", function()
  checks.no_orphans("invoice_line", "invoice_id", "invoice", "id")
  checks.no_orphans("invoice_line_old", "invoice_id", "invoice_old", "id")
end)
