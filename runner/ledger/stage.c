#include "ledger/stage.h"

#include <inttypes.h>

#include "base/text.h"
#include "catalog/catalog.h"
#include "ledger/layout.h"
#include "sql/dialect.h"
#include "sql/transfer.h"

constexpr int LONGEST_LABEL_VALUE = 80;

Stage *stage_new(Arena *arena)
{
    Stage *stage = arena_struct(arena, Stage);
    stage->keys = arena_list(arena);
    stage->carried = arena_list(arena);
    stage->files = arena_list(arena);
    return stage;
}

static bool name_is_taken(const Stage *stage, const char *name, const char *quoted)
{
    static const char *const own[] = {"seq", "thread_id", "status", "attempts", "error", nullptr};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    FOR_EACH (const StageColumn, key, stage->keys) {
        if (g_ascii_strcasecmp(key->stored, quoted) == 0)
            return true;
    }
    return g_strv_contains(own, lower) || g_str_has_prefix(lower, "bf_");
}

void stage_add_key(Stage *stage, const Session *session, Arena *arena, const Column *column)
{
    const char *name = column->name;
    while (name_is_taken(stage, name, session_quote(session, arena, name)))
        name = arena_printf(arena, "src_%s", name);
    StageColumn *key = arena_struct(arena, StageColumn);
    *key =
        (StageColumn){column, arena_printf(arena, "bf_k%u", stage->keys->len + 1), session_quote(session, arena, name)};
    g_ptr_array_add(stage->keys, key);
}

void stage_add_carried(Stage *stage, Arena *arena, const Column *column)
{
    StageColumn *carried = arena_struct(arena, StageColumn);
    *carried = (StageColumn){column, arena_printf(arena, "bf_c%u", stage->carried->len + 1), nullptr};
    g_ptr_array_add(stage->carried, carried);
}

static const char *name_prefix(Arena *arena, int64_t run_id)
{
    return arena_printf(arena, "batchfix_%" PRId64 "_", run_id);
}

const char *stage_sibling(const Stage *stage, const Session *session, Arena *arena, const char *suffix)
{
    return session_qualify(session, arena, stage->schema,
                           arena_printf(arena, "%s%s", name_prefix(arena, stage->run_id), suffix));
}

void stage_assign(Stage *stage, const Ledger *ledger, Arena *arena, int64_t run_id)
{
    stage->run_id = run_id;
    stage->ledger = ledger;
    stage->schema = ledger->schema;
    stage->name = arena_printf(arena, "%sstage", name_prefix(arena, run_id));
    if (ledger->is_elsewhere) {
        const bool is_plain = g_regex_match_simple("^[a-z_][a-z0-9_]*$", ledger->schema, 0, 0);
        stage->name = arena_printf(arena, "%s.%s",
                                   is_plain ? ledger->schema : session_quote(ledger->session, arena, ledger->schema),
                                   stage->name);
    }
    stage->table = stage_sibling(stage, ledger->session, arena, "stage");
    stage->work = stage_sibling(stage, ledger->session, arena, "work");
    stage->data = stage_sibling(stage, ledger->session, arena, "data");
    stage->rejected = stage_sibling(stage, ledger->session, arena, "rejected");
    stage->source = dialect_table(ledger->session, arena, stage->work, "bf_w", nullptr);
    if (stage->carried->len)
        stage->source = arena_printf(arena, "%s %s %s AS bf_d ON bf_d.bf_line_id = bf_w.bf_row", stage->source,
                                     session_dialect(ledger->session)->ordered_join, stage->data);
}

static json_t *store_columns(const GPtrArray *columns)
{
    json_t *list = json_array();
    FOR_EACH (const StageColumn, column, columns)
        json_array_append_new(list, layout_of_column(column->column));
    return list;
}

static json_t *store_files(const GPtrArray *files)
{
    json_t *list = json_array();
    FOR_EACH (const StageFile, file, files)
        json_array_append_new(list, json_pack("{s:s, s:s, s:I}", "name", file->name, "sha256", file->sha256,
                                              "title_rows", (json_int_t)file->title_rows));
    return list;
}

static void restore_files(Arena *arena, const json_t *list, GPtrArray *files)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        StageFile *file = arena_struct(arena, StageFile);
        *file = (StageFile){layout_string(item, "name"), layout_string(item, "sha256"),
                            json_integer_value(json_object_get(item, "title_rows"))};
        g_ptr_array_add(files, file);
    }
}

const StageFile *stage_file_of(const Stage *stage, int64_t row)
{
    const int64_t place = row / STAGE_FILE_STRIDE;
    return row > 0 && place < stage->files->len ? stage->files->pdata[place] : nullptr;
}

const char *stage_store(const Stage *stage, Arena *arena)
{
    return layout_text(arena,
                       json_pack("{s:s?, s:s?, s:o, s:o, s:b, s:b, s:b, s:b, s:b, s:o}", "schema", stage->target_schema,
                                 "table", stage->target_name, "keys", store_columns(stage->keys), "carried",
                                 store_columns(stage->carried), "data", stage->has_data, "lines", stage->has_lines,
                                 "ordered", stage->ordered, "rejects", stage->has_rejects, "by_line", stage->by_line,
                                 "files", store_files(stage->files)));
}

Stage *stage_restore(const Ledger *ledger, Arena *arena, int64_t run_id, const char *stored, Error **error)
{
    const json_t *json = layout_parse(arena, stored, error);
    if (!json)
        return nullptr;
    Stage *stage = stage_new(arena);
    stage->target_schema = layout_string(json, "schema");
    stage->target_name = layout_string(json, "table");
    stage->has_data = json_is_true(json_object_get(json, "data"));
    stage->has_lines = json_is_true(json_object_get(json, "lines"));
    stage->has_rejects = json_is_true(json_object_get(json, "rejects"));
    stage->by_line = json_is_true(json_object_get(json, "by_line"));
    restore_files(arena, json_object_get(json, "files"), stage->files);
    stage->ordered = json_is_true(json_object_get(json, "ordered"));
    const json_t *keys = json_object_get(json, "keys"), *carried = json_object_get(json, "carried");
    for (size_t i = 0; i < json_array_size(keys); i++)
        stage_add_key(stage, ledger->session, arena, layout_to_column(arena, json_array_get(keys, i)));
    for (size_t i = 0; i < json_array_size(carried); i++)
        stage_add_carried(stage, arena, layout_to_column(arena, json_array_get(carried, i)));
    stage_assign(stage, ledger, arena, run_id);
    return stage;
}

GPtrArray *stage_columns(const Stage *stage, Arena *arena)
{
    GPtrArray *columns = arena_list(arena);
    g_ptr_array_extend(columns, stage->keys, nullptr, nullptr);
    g_ptr_array_extend(columns, stage->carried, nullptr, nullptr);
    return columns;
}

GPtrArray *stage_work_names(Arena *arena, const GPtrArray *columns)
{
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const StageColumn, column, columns)
        g_ptr_array_add(names, (void *)column->work);
    return names;
}

GPtrArray *stage_types(Arena *arena, const GPtrArray *columns)
{
    GPtrArray *types = arena_list(arena);
    FOR_EACH (const StageColumn, column, columns)
        g_ptr_array_add(types, (void *)column->column);
    return types;
}

const char *stage_relation(const Stage *stage, const Session *session, Arena *arena, const char *filter)
{
    GPtrArray *named = arena_list(arena);
    const GPtrArray *columns = stage_columns(stage, arena);
    FOR_EACH (const StageColumn, column, columns)
        arena_add(arena, named, "%s AS %s", column->work, session_quote(session, arena, column->column->name));
    return arena_printf(arena, "(SELECT %s FROM %s WHERE %s)", arena_join(arena, named, ", "), stage->source, filter);
}

const char *stage_label_values(const Stage *stage, Arena *arena, const Value *values)
{
    GPtrArray *parts = arena_list(arena);
    FOR_EACH (const StageColumn, key, stage->keys)
        arena_add(arena, parts, "%s=%s", key->column->name,
                  text_line(arena, text_of_value(arena, &values[parts->len]), LONGEST_LABEL_VALUE));
    return arena_join(arena, parts, ", ");
}

const char *stage_key_label(const Stage *stage, Session *session, Arena *arena, int64_t seq, Error **error)
{
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const StageColumn, key, stage->keys)
        g_ptr_array_add(names, (void *)key->stored);
    g_autoptr(Rows) rows =
        transfer_select(session, names, stage_types(arena, stage->keys),
                        arena_printf(arena, "FROM %s WHERE seq = %" PRId64, stage->table, seq), error);
    if (!rows)
        return nullptr;
    return rows_count(rows) ? stage_label_values(stage, arena, rows_value(rows, 0, 0)) : "(unknown)";
}

static bool create_table(Session *session, const char *table, const char *columns, const char *key, bool loaded,
                         const char *options, Error **error)
{
    const bool keyed_later = loaded && session_dialect(session)->indexes_after_load;
    return keyed_later
               ? session_exec(session, error, "CREATE TABLE %s (%s)%s", table, columns, options)
               : session_exec(session, error, "CREATE TABLE %s (%s, PRIMARY KEY (%s))%s", table, columns, key, options);
}

const char *stage_declare(Arena *arena, const GPtrArray *columns)
{
    GPtrArray *definitions = arena_list(arena);
    FOR_EACH (const Column, column, columns)
        arena_add(arena, definitions, "%s %s", column->name, column->declaration);
    return arena_join(arena, definitions, ", ");
}

bool stage_create_sibling(Session *session, const char *table, const char *columns, const char *key, bool loaded,
                          Error **error)
{
    return session_exec(session, error, "DROP TABLE IF EXISTS %s", table) &&
           create_table(session, table, columns, key, loaded, session_dialect(session)->table_options, error);
}

bool stage_index(Session *session, const char *table, const char *key, Error **error)
{
    const Dialect *dialect = session_dialect(session);
    return (!dialect->indexes_after_load ||
            session_exec(session, error, "ALTER TABLE %s ADD PRIMARY KEY (%s)", table, key)) &&
           (!dialect->analyze || session_exec(session, error, "%s %s (%s)", dialect->analyze, table, key));
}

static GPtrArray *own_extras(const Stage *stage, Arena *arena, const GPtrArray *extras)
{
    GPtrArray *own = arena_list(arena), *carried = stage_work_names(arena, stage->carried);
    FOR_EACH (StageExtra, extra, extras) {
        if (!g_ptr_array_find_with_equal_func(carried, extra->name, g_str_equal, nullptr))
            g_ptr_array_add(own, extra);
    }
    return own;
}

bool stage_create(const Stage *stage, Session *session, const GPtrArray *extras, bool numbered_by_caller, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Dialect *dialect = session_dialect(session);
    GPtrArray *statuses = arena_list(arena), *columns = arena_list(arena);
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
        arena_add(arena, statuses, "'%s'", key_status_name(status));
    g_autoptr(GString) status_type = g_string_new(dialect->status_type);
    g_string_replace(status_type, "%s", arena_join(arena, statuses, ", "), 1);

    arena_add(arena, columns, "seq %s NOT NULL", dialect->serial_type);
    if (numbered_by_caller || !dialect->derives_thread_id)
        arena_add(arena, columns, "thread_id SMALLINT NOT NULL");
    arena_add(arena, columns, "status %s DEFAULT 'PENDING' NOT NULL, attempts SMALLINT DEFAULT 0 NOT NULL",
              status_type->str);
    FOR_EACH (const StageColumn, key, stage->keys)
        arena_add(arena, columns, "%s %s", key->stored, key->column->declaration);
    extras = own_extras(stage, arena, extras);
    FOR_EACH (const StageExtra, extra, extras)
        arena_add(arena, columns, "%s %s", extra->name, extra->declaration);
    arena_add(arena, columns, "bf_change SMALLINT DEFAULT 0 NOT NULL, bf_at BIGINT, error %s%s%s",
              dialect->message_type, stage->has_data ? ", bf_row BIGINT" : "",
              stage->ordered ? ", bf_group BIGINT" : "");
    return create_table(session, stage->table, arena_join(arena, columns, ", "), "seq", true, dialect->stage_options,
                        error);
}

bool stage_complete(const Stage *stage, Session *session, const GPtrArray *extras, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Dialect *dialect = session_dialect(session);
    GPtrArray *columns = arena_list(arena);
    FOR_EACH (const StageColumn, key, stage->keys)
        arena_add(arena, columns, ", %s AS %s", key->stored, key->work);
    extras = own_extras(stage, arena, extras);
    FOR_EACH (const StageExtra, extra, extras)
        arena_add(arena, columns, ", %s", extra->name);
    return stage_index(session, stage->table, "seq", error) &&
           session_exec(session, error,
                        "CREATE %sVIEW %s AS SELECT seq AS bf_seq, status AS bf_status, attempts AS bf_attempts, "
                        "error AS bf_error, bf_change, bf_at%s%s%s FROM %s",
                        dialect->view_options, stage->work, stage->has_data ? ", bf_row" : "",
                        stage->ordered ? ", bf_group" : "", arena_join(arena, columns, ""),
                        dialect_table(session, arena, stage->table, "bf_s", dialect->primary_index));
}

GPtrArray *stage_list(const Ledger *ledger, Arena *arena, int64_t run_id, Error **error)
{
    const char *schema = ledger->schema ? ledger->schema : catalog_current_schema(ledger->session, arena, error);
    return schema ? catalog_list(ledger->session, arena, schema, name_prefix(arena, run_id), error) : nullptr;
}

bool stage_drop(const Ledger *ledger, int64_t run_id, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    Session *session = ledger->session;
    const GPtrArray *names = stage_list(ledger, arena, run_id, error);
    const char *view = arena_printf(arena, "%swork", name_prefix(arena, run_id));
    bool ok =
        names && session_begin(session, TRANSACTION_BATCH, error) &&
        session_exec(session, error, "DROP VIEW IF EXISTS %s", session_qualify(session, arena, ledger->schema, view));
    for (guint i = 0; ok && i < names->len; i++) {
        if (!g_str_equal(names->pdata[i], view))
            ok = session_exec(session, error, "DROP TABLE IF EXISTS %s",
                              session_qualify(session, arena, ledger->schema, names->pdata[i]));
    }
    return session_finish(session, ok, error);
}
