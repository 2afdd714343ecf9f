-- Loads today's copy of a public register on top of yesterday's. The table is in scripts/samples/aircraft.sql.
-- The feed has 34 padded columns, a comma after the last, dates as 20260304, and quotes that quote nothing.
return {
  title = "Load the daily aircraft register",
  repeatable = true, -- each day: batchfix run plans/aircraft_register.lua --again

  table = "aircraft",
  from = {
    file = "samples/aircraft.txt",
    quote = false,
    trim = true,
    -- The other headers, such as N-NUMBER and OTHER NAMES(1), find their columns by themselves.
    columns = { ["MFR MDL CODE"] = "model_code", ["ENG MFR MDL"] = "engine_code" },
  },
  upsert = true,
  where = "last_action_date IS NULL OR last_action_date <= :last_action_date", -- never go back in time

  expect = { min = 1 },
  post = function()
    it("no row is older than the feed", function()
      assert.no_rows [[SELECT b.n_number FROM :batch b LEFT JOIN aircraft a ON a.n_number = b.n_number
                       WHERE a.n_number IS NULL OR a.last_action_date < b.last_action_date]]
    end)
  end,
}
