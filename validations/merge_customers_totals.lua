-- Runs as `pre`, to take the figures, and as `post`, to compare them.
local checks = require "checks"

it("old invoices and what they sold are all there", function()
  local old = "issued_on < '2025-01-01'"
  checks.count_unchanged("invoice", old)
  checks.sum_unchanged("invoice_line", "quantity", "invoice_id IN (SELECT id FROM invoice WHERE " .. old .. ")")
end)
