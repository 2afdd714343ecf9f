-- Common checks, in SQL that every database takes. Built into the program: `local checks = require "checks"`.
-- Each is an assertion, to be called inside a test. Names and conditions are SQL, and are used as they are written.
local checks = {}

---@alias Columns string|string[]

---@param columns Columns
---@return string[]
local function list(columns)
  local names = type(columns) == "string" and { columns } or columns
  if type(names) ~= "table" or #names == 0 then
    assert(false, "a check needs a column or a list of columns")
  end
  return names
end

---@param columns Columns
---@param template string in which each @ stands for the column
---@param separator string
---@return string
local function each(columns, template, separator)
  local parts = {}
  for i, column in ipairs(list(columns)) do
    parts[i] = template:gsub("@", function() return column end)
  end
  return table.concat(parts, separator)
end

---@param table_name string
---@param where? string
---@return string sql a FROM and a WHERE, to which conditions can be added with AND
local function rows_of(table_name, where)
  if type(table_name) ~= "string" then
    assert(false, "a check needs a table's name")
  end
  -- The line break ends any comment in the condition.
  return ("FROM %s WHERE (%s\n)"):format(table_name, where or "1 = 1")
end

---Every row of `child` whose `columns` are not NULL has a row in `parent`.
---@param child string
---@param columns Columns
---@param parent string
---@param parent_columns? Columns by default the same names
---@param where? string narrows the child's rows
function checks.no_orphans(child, columns, parent, parent_columns, where)
  columns, parent_columns = list(columns), list(parent_columns or columns)
  assert(#columns == #parent_columns, "the child and the parent need the same number of columns")
  local matches = {}
  for i, column in ipairs(columns) do
    matches[i] = ("batchfix_parent.%s = batchfix_child.%s"):format(parent_columns[i], column)
  end
  local names = each(columns, "@", ", ")
  local children = ("SELECT %s %s AND %s"):format(names, rows_of(child, where), each(columns, "@ IS NOT NULL", " AND "))
  local parents = ("SELECT 1 FROM %s batchfix_parent WHERE %s"):format(parent, table.concat(matches, " AND "))
  assert.no_rows(("SELECT %s FROM (%s) batchfix_child WHERE NOT EXISTS (%s)"):format(names, children, parents))
end

---No two rows have the same values in `columns`. As in a unique index, rows with a NULL there do not count.
---@param table_name string
---@param columns Columns
---@param where? string
function checks.unique(table_name, columns, where)
  local names = each(columns, "@", ", ")
  assert.no_rows(("SELECT %s, COUNT(*) AS copies %s AND %s GROUP BY %s HAVING COUNT(*) > 1"):format(
    names, rows_of(table_name, where), each(columns, "@ IS NOT NULL", " AND "), names))
end

---None of `columns` is NULL.
---@param table_name string
---@param columns Columns
---@param where? string
function checks.not_null(table_name, columns, where)
  assert.no_rows(("SELECT * %s AND (%s)"):format(rows_of(table_name, where), each(columns, "@ IS NULL", " OR ")))
end

---Remembers a figure in `pre`, and compares with it in `post`.
---@param figure string
---@param expression string
---@param table_name string
---@param where? string
local function unchanged(figure, expression, table_name, where)
  local value = db.value(("SELECT %s %s"):format(expression, rows_of(table_name, where)))
  local name = ("%s of %s%s"):format(figure, table_name, where and " where " .. where or "")
  if run.phase == "pre" then
    remember(name, assert(value))
    return
  end
  local known, before = pcall(recall, name)
  assert(known, ("the %s was not taken before the fix; make the same check in pre"):format(name))
  assert.equal(before, value, ("the %s changed"):format(name))
end

---The number of rows is the same after the fix as before. Call it in `pre` and in `post`.
---@param table_name string
---@param where? string
function checks.count_unchanged(table_name, where)
  unchanged("count", "COUNT(*)", table_name, where)
end

---The sum of a column or an expression is the same after the fix as before. Call it in `pre` and in `post`.
---@param table_name string
---@param column string
---@param where? string
function checks.sum_unchanged(table_name, column, where)
  unchanged("sum of " .. column, ("COALESCE(SUM(%s), 0)"):format(column), table_name, where)
end

return checks
