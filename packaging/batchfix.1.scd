batchfix(1)

# NAME

batchfix - change many rows of a live database: in short batches, exactly once, with a way back

# SYNOPSIS

*batchfix* _COMMAND_ [_ARGUMENT_]... [_OPTION_]...

# DESCRIPTION

A plan, described in *batchfix-plan*(5), says which rows to change and how.
*batchfix run* copies their keys into a staging table, runs the plan's checks,
and fixes the rows in short transactions. A key's change and its status commit
together, so after any interruption the same command goes on where it stopped.
All state is in the database, in tables whose names start with batchfix\_.

_PLAN_ is a plan's file or, once it is staged, its name. Commands that change or
lock data ask first on a terminal, and need *--yes* elsewhere. Results go to
standard output, progress and messages to standard error.

# COMMANDS

@COMMANDS@

# THE STAGING TABLE

Each run has one, which may be read with plain SQL. It has the columns *seq*,
*thread_id*, *status*, *attempts* and *error*, and those of the key, with src\_
before a name that clashes. A key's status is one of:

*PENDING*, *COMPLETED*
	Not done yet; done, exactly once.

*SKIPPED*
	The row was gone or no longer matched, or *mark* settled it.

*FAILED*
	Rolled back alone. *retry* tries it again, and *export --status failed*
	writes such keys with a column *batchfix_error*.

*IN_DOUBT*
	The plan's SQL committed on its own. Only *mark* moves such a key.

*REVERTED*, *CONFLICT*
	Backed out; still fixed, because *backout* met a later change or an error.

# JSON

*status* _PLAN_ *--json* prints one object, whose fields include *name*, *run*,
*state* (staged, running, paused, stalled, stopped, finished, reverting or
reverted), *stage_table*, *fingerprint*, *total*, a count for each status in
lower case, *pre* and *post* (passed, failed or null), *rows_per_second*,
*eta_seconds*, *waiting_for*, *runners*, *partitions*, *errors*, and *next*, the
command to type now.

*audit --json* has the counts *same*, *different*, *missing* and *extra*.

# ENVIRONMENT

*BATCHFIX_DB*
	The database, unless *--db* names it: postgresql://user@host:port/db,
	mariadb://..., mysql://..., sqlite:_PATH_, a DSN, or an ODBC connection
	string. A URL to another host verifies TLS unless ?sslmode= says otherwise.

*BATCHFIX_PASSWORD*
	Its password. Without one, batchfix tries the address, ~/.pgpass or
	~/.my.cnf, and then asks.

*BATCHFIX_PASSWORD_NAME*
	The password for *--link* _name_=_DB_.

*BATCHFIX_DIALECT*
	The default of *--dialect*.

# EXIT STATUS

The first that holds:

*1*
	Could not go on: the connection, a statement that can never work, a key
	IN\_DOUBT.

*2*
	Refused before any change: usage, the plan, its input, a fingerprint.

*4*
	Some keys are FAILED; after *backout*, some are in CONFLICT.

*3*
	An expectation, a validation or an audit failed.

*5*
	Stopped with work left: a selector, *stop*, a signal.

*0*
	Done, and every check passed.

# FILES

@PREFIX@/share/doc/batchfix
	The manual. Start with first-fix.md.

@PREFIX@/share/batchfix/examples
	Plans, with their validations, SQL and sample data.

# EXAMPLES

```
export BATCHFIX_DB=postgresql://dba@db1/billing
batchfix check refund.lua            # what would it touch?
batchfix rehearse refund.lua         # old and new values, rolled back
batchfix run refund.lua --limit 100  # a canary
batchfix run refund.lua              # the rest
batchfix backout refund              # undo it
```

# SEE ALSO

*batchfix-plan*(5), *odbc.ini*(5)
