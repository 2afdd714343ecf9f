#include "job/export.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "ledger/layout.h"
#include "source/data.h"
#include "source/names.h"
#include "sql/transfer.h"
#include "step/capture.h"
#include "textfile/formula.h"

/* The columns of the query for a run's keys, before those of stage_columns. */
enum {
    AT_STATUS,
    AT_ERROR,
    AT_ROW,
    AT_VALUES,
    AT_TEXT,
    AT_STAGED,
};

typedef struct {
    TextWriter *writer;
    int64_t *count;
    const Stage *stage;
} Export;

static bool write_chunk(const Rows *chunk, void *context, Error **error)
{
    const Export *export = context;
    if (interrupt_requested())
        return error_set(error, ERROR_STOPPED, "stopped by a signal");
    *export->count += (int64_t)rows_count(chunk);
    return text_writer_add(export->writer, chunk, error);
}

bool export_rows(Session *session, const char *query, TextWriter *writer, int64_t *count, Error **error)
{
    *count = 0;
    return transfer_stream(session, query, write_chunk, &(Export){writer, count, nullptr}, error) &&
           text_writer_finish(writer, error);
}

/* The condition on the staging table for the selected keys. */
static const char *select_keys(Job *job, const Selector *selector, Error **error)
{
    const Statuses all = STATUS_BIT(KEY_STATUS_COUNT) - 1;
    Statuses statuses = 0;
    Selection selection;
    if (!job_require_tables(job, error) || !selector_statuses(selector, all, all, &statuses, error) ||
        !selector_resolve(selector, job, statuses, nullptr, false, &selection, error))
        return nullptr;
    return arena_printf(job->arena, "%s AND %s", selection.sql, selector_status_sql(job->arena, statuses));
}

static bool name_run(Job *job, const Selector *selector, Names *names, ImageScope *scope, Error **error)
{
    Arena *arena = job->arena;
    const char *selected = select_keys(job, selector, error);
    const Plan *plan = selected ? job_stored_plan(job, nullptr, error) : nullptr;
    if (!plan || !names_set_up(job->ledger->session, plan, error))
        return false;
    const char *keys = arena_printf(arena, "bf_seq IN (SELECT seq FROM %s WHERE %s", job->stage->table, selected);
    *scope = (ImageScope){job->image_sets, job->stage, names->session,
                          arena_printf(arena, "%s AND status IN ('COMPLETED', 'CONFLICT'))", keys)};
    names->plan = plan;
    names->batch = stage_relation(job->stage, names->session, arena, arena_printf(arena, "%s)", keys));
    names->images = capture_resolve;
    names->images_context = scope;
    return true;
}

bool export_query(Job *job, const char *query, const Selector *selector, TextWriter *writer, int64_t *count,
                  Error **error)
{
    Session *session = job->ledger->session;
    Names names = {.session = session};
    ImageScope scope;
    *count = 0;
    if (job->run && !name_run(job, selector, &names, &scope, error))
        return false;
    const char *sql = names_query(&names, job->arena, "--query", query, error);
    return sql && (export_rows(session, sql, writer, count, error) || (*count == 0 && error_refuse(error)));
}

static Rows *new_heading(const Stage *stage, const GPtrArray *types)
{
    Rows *rows = rows_new();
    for (guint i = stage->by_line ? stage->keys->len : 0; i < types->len; i++)
        rows_add_column(rows, ((const Column *)types->pdata[i])->name);
    if (stage->has_lines)
        rows_add_column(rows, DATA_FILE_COLUMN);
    if (stage->has_lines || stage->by_line)
        rows_add_column(rows, DATA_LINE_COLUMN);
    if (stage->has_rejects)
        rows_add_column(rows, "batchfix_text");
    rows_add_column(rows, "batchfix_status");
    rows_add_column(rows, FORMULA_MARKER_COLUMN);
    return rows;
}

static bool add_key(Rows *out, Arena *arena, const Stage *stage, const Rows *chunk, size_t row, Error **error)
{
    const Value *cells = rows_value(chunk, row, 0);
    const json_t *values = cells[AT_VALUES].data ? layout_parse(arena, cells[AT_VALUES].data, error) : nullptr;
    if (cells[AT_VALUES].data && !values)
        return false;
    for (size_t i = stage->by_line ? stage->keys->len : 0; AT_STAGED + i < rows_width(chunk); i++)
        rows_add_value(out, values ? value_of(VALUE_TEXT, json_string_value(json_array_get(values, i)))
                                   : cells[AT_STAGED + i]);
    if (stage->has_lines) {
        const int64_t place = rows_int(chunk, row, AT_ROW);
        const StageFile *file = stage_file_of(stage, place);
        rows_add_value(out, value_of(VALUE_TEXT, file ? file->name : nullptr));
        rows_add_value(
            out, value_of(VALUE_INTEGER, file ? arena_printf(arena, "%" PRId64, place % STAGE_FILE_STRIDE) : nullptr));
    } else if (stage->by_line) {
        rows_add_value(out, cells[AT_STAGED]);
    }
    if (stage->has_rejects)
        rows_add_value(out, cells[AT_TEXT]);
    rows_add_value(out, cells[AT_STATUS]);
    rows_add_value(out, cells[AT_ERROR]);
    return true;
}

static bool write_keys(const Rows *chunk, void *context, Error **error)
{
    const Stage *stage = ((const Export *)context)->stage;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Rows) out = new_heading(stage, stage_types(arena, stage_columns(stage, arena)));
    for (size_t row = 0; row < rows_count(chunk); row++) {
        if (!add_key(out, arena, stage, chunk, row, error))
            return false;
    }
    return write_chunk(out, context, error);
}

static const char *keys_query(const Stage *stage, Arena *arena, const char *selected)
{
    const char *nothing = "NULLIF('', '')";
    GPtrArray *columns = arena_list(arena), *from = arena_list(arena);
    arena_add(arena, columns, "status, error, %s AS bf_place, %s AS bf_values, %s AS bf_text",
              stage->has_data ? "bf_row" : "seq", stage->has_rejects ? "bf_values" : nothing,
              stage->has_rejects ? "bf_text" : nothing);
    FOR_EACH (const StageColumn, key, stage->keys)
        arena_add(arena, columns, "%s AS %s", key->stored, key->work);
    g_ptr_array_extend(columns, stage_work_names(arena, stage->carried), nullptr, nullptr);
    arena_add(arena, from, "%s", stage->table);
    if (stage->carried->len)
        arena_add(arena, from, "%s AS bf_d ON bf_d.bf_line_id = bf_row", stage->data);
    if (stage->has_rejects)
        arena_add(arena, from, "%s AS bf_r ON bf_r.bf_line_id = bf_row", stage->rejected);
    return arena_printf(arena, "SELECT %s FROM %s WHERE %s ORDER BY %s", arena_join(arena, columns, ", "),
                        arena_join(arena, from, " LEFT JOIN "), selected, stage->has_lines ? "bf_row" : "seq");
}

bool export_keys(Job *job, const Selector *selector, TextWriter *writer, int64_t *count, Error **error)
{
    *count = 0;
    const char *selected = select_keys(job, selector, error);
    return selected &&
           transfer_stream(job->ledger->session, keys_query(job->stage, job->arena, selected), write_keys,
                           &(Export){writer, count, job->stage}, error) &&
           text_writer_finish(writer, error);
}
