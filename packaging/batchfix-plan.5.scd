batchfix-plan(5)

# NAME

batchfix-plan - the file that tells batchfix which rows to change, and how

# DESCRIPTION

A plan is a Lua 5.4 file that returns a table, with one source of keys and one
action. It has no access to the operating system. Paths are relative to the
plan. Wherever SQL is expected, *sql_file("x.sql")* reads it from a file.

```
return {
  title  = "Refund the fee that was charged twice",
  params = { fee = "5.00" },
  table  = "account",
  where  = "region = 'EU' AND fee_count = 2",
  update = { balance = "balance + :fee", fee_count = "1" },
  expect = { min = 1, max = 300000 },
}
```

# FIELDS

*name*
	Names the plan in the database. Default: the file's name without .lua.

*title*, *ticket*, *notes*
	Shown in the status, the runbook and the report.

*params*
	Values that SQL uses as :_name_. *--set* overrides one.

*table*, *key*
	The target, and the columns of a unique key. Default: its primary key.

*where*
	Selects the rows, and is checked again under each row's lock. For all rows,
	write "1 = 1".

*expect*
	Limits on the number of keys: *min*, *max*, *max_deleted*, *max_skipped*.

*pre*, *post*
	Validations: a file, a function, or a list of them. *pre* must pass before
	the first change; *post* gives the run's verdict.

*guard*
	A query that runs before each commit. A key that it returns is rolled back
	and FAILED.

*session*
	Statements that set up each connection.

*partitions*, *partition_by*, *order_by*
	How many THREAD\_IDs there are (16), which keys share one, and their order.

*repeatable*
	Allows *--again* and *--every* after a run that changed rows.

*number*
	As in { doc\_no = "credit\_memo" }: gives each key a number from a sequence.

# SOURCES

Without *from*, the keys are those of the rows that match *where*. A source's
columns beyond the key are carried, and SQL uses them as :_column_.

*from = { query = "SELECT ..." }*
	A query's rows. With *link = "name"*, they come from the database that
	*--link* gives that name. *types* declares carried columns, and
	*since = { column = "modified_at", overlap = "5m" }* makes each run read
	only what is new.

*from = { file = "refunds.csv" }*
	The lines of a file, or of a list of files. Options: *columns*, *separator*,
	*quote*, *header*, *null*, *trim*, *encoding*, *date_format*, *decimal*,
	*layout*, *attach*, *max_bad_lines*.

# ACTIONS

*update*
	A table of SQL expressions, which all see the row's old values; *true*, for
	the carried columns; or a Lua function of the row, with *sets* listing the
	columns that it may return.

*delete*
	*true*, or a table with *archive*, which gets a copy of each row, and
	*children*, a list of tables that are deleted along. Each child has *table*,
	and may have *on*, *archive* and *children*.

*insert*, *upsert*
	Inserts the carried columns. *upsert* updates a row that exists.
	*insert = { truncate = true }* empties the table first, and needs
	*backout = false*.

*sync*
	Inserts what is missing and updates what differs; with *delete = true*,
	also deletes what the source lacks.

*each*
	Statements or procedure calls, run for each key.

*batch*
	Set-based statements, in which :batch is a relation of the batch's keys.

Backout is automatic, except for *each* and *batch*. These name the rows to
image in *capture*, a list of *table*, *on* and *columns*, or give statements in
*backout*. Any plan may say *backout = false*.

# PACE

*threads*, *batch_ms*, *batch_rows*
	Connections of each process (2), the time for which a batch should hold
	locks (20), and the most keys in one.

*rate*
	Keys a second, over all processes.

*throttle*
	Probes that hold the work back: *query* with *max*, *replica_lag*, or
	*active_sessions*.

*window*
	When it may work: *from*, *to*, *zone*, *days*.

*max_failures*
	Stops the run once more keys than this have FAILED.

# VALIDATIONS

A validation is Lua that reads the database through a read-only connection.

```
it("no account is left", function()
  assert.no_rows("SELECT id FROM account WHERE fee_count = ?", 2)
end)
```

*it*, *describe*
	A test, and a group of tests. A Lua error fails, and so do a test without
	an assertion and a file without a test.

*assert.equal*, *same*, *near*, *between*, *is_true*, *is_false*, *is_nil*, *no_rows*
	The expected value comes first.

*db.value*, *db.row*, *db.rows*, *db.link*(_name_)
	Queries with ? parameters. NULL is *db.null*. Decimals are exact, and
	*decimal*("19.99") makes one.

*remember*(_name_, _value_), *recall*(_name_)
	Keep a value in the run, from *pre* to *post*.

*run.total*, *completed*, *skipped*, *failed*, *stage_table*, *phase*; *params*
	The run, and the plan's parameters.

*require "checks"*
	Gives *no_orphans*, *unique*, *not_null*, *count_unchanged* and
	*sum_unchanged*.

In validations, *guard* and *backout*, :before(_table_) and :after(_table_) are
relations of that table's images, with its primary key.

# SEE ALSO

*batchfix*(1); plans.md, validations.md and files.md in
@PREFIX@/share/doc/batchfix
