#include "job/audit.h"

#include "source/data.h"
#include "source/difference.h"
#include "sql/dialect.h"
#include "sql/transfer.h"

#define SCRATCH_TABLE "batchfix_audit"

enum {
    AT_TARGET_ROWS,
    AT_MISSING,
    AT_DIFFERENT,
    AT_OUTSIDE,
    AT_FIRST_COLUMN,
};

/* The plan as an audit reads it: all of its source, and no action. */
static const Plan *plan_to_audit(const Job *job, Error **error)
{
    Plan *plan = arena_struct(job->arena, Plan);
    *plan = *job->plan;
    if (!plan->table || plan->source.kind == SOURCE_WHERE) {
        error_set(error, ERROR_REFUSED, "an audit needs \"table\" and \"from\"");
        error_hint(error, "Say what the table should hold, with from = { query = ... } or from = { file = ... }.");
        return nullptr;
    }
    plan->action = (PlanAction){.kind = ACTION_NONE};
    plan->numbers = arena_list(job->arena);
    plan->source.max_bad_lines = 0;
    plan->threads = 1; /* only this connection sees its temporary table */
    return plan;
}

/* A temporary table goes with its connection, however this process ends. */
static bool load_scratch(Source *source, Error **error)
{
    Session *session = source->session;
    const Dialect *dialect = session_dialect(session);
    source->stage->data = SCRATCH_TABLE;
    /* Behind a pooler, only a transaction keeps its connection. */
    return (!dialect->localise || session_begin(session, TRANSACTION_PLAIN, error)) &&
           session_exec(session, error, "CREATE TEMPORARY TABLE " SCRATCH_TABLE " (%s)",
                        stage_declare(source->arena, data_columns(source->stage, session, source->arena))) &&
           source->type->load(source, error) &&
           (!dialect->analyze || session_exec(session, error, "%s " SCRATCH_TABLE " (%s)", dialect->analyze,
                                              (const char *)data_names(source->stage, source->arena)->pdata[0]));
}

/* One statement, so that the counts agree. Rows that are the same drop out of the join before anything is summed. */
static Rows *count_rows(const Source *source, const Comparison *comparison, Error **error)
{
    Arena *arena = source->arena;
    GPtrArray *conditions = arena_list(arena), *counts = arena_list(arena);
    const char *outside = arena_printf(arena, "CASE WHEN %s THEN 0 ELSE 1 END = 1", comparison->in_scope);
    arena_add(arena, conditions, "NOT %s", comparison->is_same);
    arena_add(arena, conditions, "%s", outside);
    FOR_EACH (const Compared, compared, comparison->compared)
        arena_add(arena, conditions, "NOT %s", difference_same(source->session, arena, source->target.table, compared));
    FOR_EACH (const char, condition, conditions)
        arena_add(arena, counts, "count(CASE WHEN NOT %s AND %s THEN 1 END) AS bf_n%u", comparison->is_missing,
                  condition, counts->len);
    return session_query(source->session, error,
                         "SELECT bf_target.*, bf_odd.* FROM "
                         "(SELECT count(*) AS bf_held FROM %s WHERE %s) AS bf_target, "
                         "(SELECT count(CASE WHEN %s THEN 1 END) AS bf_missing, %s FROM %s WHERE %s OR NOT %s OR %s) "
                         "AS bf_odd",
                         comparison->target, comparison->in_scope, comparison->is_missing,
                         arena_join(arena, counts, ", "), comparison->joined, comparison->is_missing,
                         comparison->is_same, outside);
}

static bool count(const Source *source, const Comparison *comparison, Audit *audit, Error **error)
{
    int64_t keys = 0;
    if (!difference_count_keys(source, comparison, &keys, error))
        return false;
    g_autoptr(Rows) counts = count_rows(source, comparison, error);
    if (!counts)
        return false;
    const int64_t missing = rows_int(counts, 0, AT_MISSING), different = rows_int(counts, 0, AT_DIFFERENT);
    const int64_t found = keys - missing;
    *audit = (Audit){
        .table = source->target.table->name,
        .same = found - different,
        .different = different,
        .missing = missing,
        .extra = rows_int(counts, 0, AT_TARGET_ROWS) - (found - rows_int(counts, 0, AT_OUTSIDE)),
        .columns = arena_list(source->arena),
    };
    FOR_EACH (const Compared, compared, comparison->compared) {
        AuditedColumn *column = arena_struct(source->arena, AuditedColumn);
        *column = (AuditedColumn){compared->column->name, rows_int(counts, 0, AT_FIRST_COLUMN + audit->columns->len)};
        g_ptr_array_add(audit->columns, column);
    }
    return true;
}

typedef struct {
    const GPtrArray *key, *compared;
    TextWriter *writer;
} Listing;

/* After its key, a row says whether it is missing and then whether each column differs. An extra row says nothing. */
static const char *describe_row(const Listing *listing, Arena *arena, const Rows *chunk, size_t row)
{
    size_t place = listing->key->len;
    if (place == rows_width(chunk))
        return "extra";
    if (rows_int(chunk, row, place++))
        return "missing";
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const Compared, compared, listing->compared) {
        if (rows_int(chunk, row, place++))
            g_ptr_array_add(names, (void *)compared->column->name);
    }
    return arena_printf(arena, "different: %s", arena_join(arena, names, " "));
}

/* `chunk` is NULL for just the header. */
static bool list_chunk(const Rows *chunk, void *context, Error **error)
{
    const Listing *listing = context;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) lines = rows_new();
    FOR_EACH (const Column, column, listing->key)
        rows_add_column(lines, column->name);
    rows_add_column(lines, "batchfix_error");
    for (size_t row = 0; chunk && row < rows_count(chunk); row++) {
        for (guint i = 0; i < listing->key->len; i++)
            rows_add_value(lines, *rows_value(chunk, row, i));
        rows_add_value(lines, value_of(VALUE_TEXT, describe_row(listing, arena, chunk, row)));
    }
    return text_writer_add(listing->writer, lines, error);
}

static bool list_keys(const Source *source, const Comparison *comparison, const Audit *audit, TextWriter *writer,
                      Error **error)
{
    Arena *arena = source->arena;
    Session *session = source->session;
    const Table *table = source->target.table;
    Listing listing = {source->target.key, comparison->compared, writer};
    GPtrArray *flags = arena_list(arena);
    arena_add(arena, flags, "CASE WHEN %s THEN 1 ELSE 0 END AS bf_missing", comparison->is_missing);
    FOR_EACH (const Compared, compared, comparison->compared)
        arena_add(arena, flags, "CASE WHEN %s THEN 0 ELSE 1 END AS bf_n%u",
                  difference_same(session, arena, table, compared), flags->len);
    const char *changed = arena_printf(arena, "SELECT %s, %s FROM %s WHERE %s OR NOT %s ORDER BY %s", comparison->keys,
                                       arena_join(arena, flags, ", "), comparison->joined, comparison->is_missing,
                                       comparison->is_same, comparison->keys);
    const char *keys = arena_join(arena, target_columns(session, arena, table, listing.key), ", ");
    const char *extra = arena_printf(arena, "SELECT %s %s ORDER BY %s", keys, comparison->extra, keys);
    return list_chunk(nullptr, &listing, error) &&
           (audit->missing + audit->different == 0 || transfer_stream(session, changed, list_chunk, &listing, error)) &&
           (audit->extra == 0 || transfer_stream(session, extra, list_chunk, &listing, error)) &&
           text_writer_finish(writer, error);
}

static bool compare(Job *job, TextWriter *keys, Audit *audit, Error **error)
{
    const Plan *plan = plan_to_audit(job, error);
    Source *source = plan ? source_open(job->arena, plan, job->session, job->links, error) : nullptr;
    if (!source)
        return false;
    const char *in_place = difference_in_place(source);
    Comparison comparison;
    return difference_compare(source, in_place ? in_place : SCRATCH_TABLE, &comparison, error) &&
           (in_place || load_scratch(source, error)) &&
           (session_in_transaction(job->session) || session_begin(job->session, TRANSACTION_SNAPSHOT, error)) &&
           count(source, &comparison, audit, error) && (!keys || list_keys(source, &comparison, audit, keys, error));
}

bool audit_run(Job *job, TextWriter *keys, Audit *audit, Error **error)
{
    const Plan *plan = job->given;
    if (!plan && !(job_require_run(job, error) && (plan = job_stored_plan(job, job->settings, error))))
        return false;
    if (!job_use_plan(job, plan, error))
        return false;
    const bool compared = compare(job, keys, audit, error);
    session_rollback(job->session);
    if (compared)
        return true;
    error_refuse(error);
    return error_is(*error, ERROR_REFUSED) && error_prefix(error, "%s", plan->origin);
}
