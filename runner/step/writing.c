#include "step/writing.h"

#include "sql/inserting.h"
#include "sql/updating.h"

struct Writing {
    const Fix *fix;
    GPtrArray *names, *values; /* of an insert */
    GPtrArray *assignments;    /* of an update */
    const Capture *capture;    /* NULL without images */
    bool has_triggers, has_identity;
};

/* The staged column that is written to `column`, or NULL. */
static const StageColumn *find_staged(const Fix *fix, const GPtrArray *staged, const Column *column)
{
    FOR_EACH (const StageColumn, candidate, staged) {
        if (!column->generated && catalog_match_column(fix->target.table->columns, candidate->column->name) == column)
            return candidate;
    }
    return nullptr;
}

/* Whether the row will hold just what was staged, so that the data table can serve as its after-image. A server may put
 * a number or the time in place of a NULL. */
static bool stays_as_staged(const Writing *writing, const Column *column, const StageColumn *staged)
{
    return !writing->has_triggers && g_str_equal(column->declaration, staged->column->declaration) &&
           !column->identity && (column->nullable || column->family != TYPE_INSTANT);
}

static void derive_capture(Writing *writing, Fix *fix, RowChange changes)
{
    const Table *table = fix->target.table;
    const bool by_line = fix->stage->by_line;
    Capture *capture = capture_add(fix->images, fix->arena, table, by_line ? catalog_identity(table) : fix->target.key,
                                   changes, !by_line);
    FOR_EACH (const Column, column, table->columns) {
        const StageColumn *staged = find_staged(fix, fix->stage->carried, column);
        const ImageRole role = staged ? ROLE_WRITTEN : column->auto_updated ? ROLE_STAMP : ROLE_CONTEXT;
        ImageColumn *image = capture_add_column(capture, fix->arena, column, role);
        if (staged && !capture->store && stays_as_staged(writing, column, staged))
            image->after = staged->work;
    }
    writing->capture = capture;
}

static bool check_complete(const Writing *writing, const Column *column, RowChange changes, Error **error)
{
    /* An upsert may be meant for existing rows alone. */
    if (changes & ROW_UPDATED || column->nullable || column->has_default || column->identity || column->generated ||
        writing->has_triggers)
        return true;
    error_set(error, ERROR_REFUSED, "the source has no column \"%s\", which is NOT NULL in table \"%s\"", column->name,
              writing->fix->target.table->name);
    return error_hint(error, "Add the column, or give one of the source's columns that name.");
}

Writing *writing_prepare(Fix *fix, Session *session, RowChange changes, Error **error)
{
    Arena *arena = fix->arena;
    const Table *table = fix->target.table;
    const GPtrArray *columns = stage_columns(fix->stage, arena);
    Writing *writing = arena_struct(arena, Writing);
    *writing = (Writing){fix,
                         arena_list(arena),
                         arena_list(arena),
                         arena_list(arena),
                         nullptr,
                         catalog_has_trigger(table, TRIGGER_INSERT | (changes & ROW_UPDATED ? TRIGGER_UPDATE : 0)),
                         false};
    FOR_EACH (const Column, column, table->columns) {
        const StageColumn *staged = find_staged(fix, columns, column);
        writing->has_identity = writing->has_identity || column->identity;
        if (!staged && !check_complete(writing, column, changes, error))
            return nullptr;
        if (!staged)
            continue;
        const char *name = session_quote(session, arena, column->name);
        g_ptr_array_add(writing->names, (void *)name);
        g_ptr_array_add(writing->values, (void *)staged->work);
        if (changes & ROW_UPDATED && !staged->stored)
            g_ptr_array_add(writing->assignments, dialect_assignment(arena, name, staged->work));
    }
    if (writing->names->len == 0) {
        error_set(error, ERROR_REFUSED, "the source has no column of table \"%s\"", table->name);
        return nullptr;
    }
    if (fix->keeps_images)
        derive_capture(writing, fix, changes);
    fix->mode |= writing->has_triggers ? 0 : TRANSACTION_KEYED;
    return writing;
}

static const char *insert_sql(const Writing *writing, const Session *session, Arena *arena, const Keys *keys)
{
    const Stage *stage = writing->fix->stage;
    return arena_printf(arena, "%s %s (%s) %sSELECT %s FROM %s WHERE %s ORDER BY bf_seq",
                        inserting_verb(session, writing->has_triggers), writing->fix->target.table->sql,
                        arena_join(arena, writing->names, ", "), session_dialect(session)->identity_override,
                        arena_join(arena, writing->values, ", "), stage->source, keys_sql(arena, keys, "bf_seq"));
}

static const char *batch_insert_sql(const Writing *writing, const Batch *batch, const Keys *keys)
{
    return arena_printf(batch->arena, "%s%s", writing->has_identity ? inserting_identity_prefix(batch->session) : "",
                        insert_sql(writing, batch->session, batch->arena, keys));
}

static const char *update_sql(const Writing *writing, Session *session, Arena *arena, const Keys *keys)
{
    const Join join = fix_join(writing->fix, keys_sql(arena, keys, "bf_seq"));
    return updating_join(session, arena, &join, writing->assignments, writing->has_triggers);
}

/* A server may miss a NOT NULL column even in an insert of no rows, though existing rows can be updated without it. */
static bool verify_insert(const Writing *writing, Session *session, const Keys *none, Error **error)
{
    g_autoptr(Error) failure = nullptr;
    if (session_exec(session, &failure, "%s%s", session_dialect(session)->explain,
                     insert_sql(writing, session, writing->fix->arena, none)) ||
        (failure->class == ERROR_DATA && writing->fix->plan->action.kind != ACTION_INSERT))
        return true;
    error_move(error, &failure);
    return error_prefix(error, "insert");
}

bool writing_verify(const Writing *writing, Session *session, Error **error)
{
    const Fix *fix = writing->fix;
    const Keys none = keys_range(0, 0);
    return (!fix->stage->by_line || !writing->capture ||
            inserting_can_number(session, fix->target.table->sql, capture_key(writing->capture, fix->arena), error)) &&
           verify_insert(writing, session, &none, error) &&
           (writing->assignments->len == 0 ||
            session_exec(session, error, "%s%s", session_dialect(session)->explain,
                         update_sql(writing, session, fix->arena, &none)) ||
            error_prefix(error, "update"));
}

bool writing_find_rows(const Writing *writing, Batch *batch, const Keys *keys, Keys *found, Error **error)
{
    *found = keys_range(1, 0);
    if (keys->count == 0 || batch->stage->by_line)
        return true;
    Join join = fix_join(writing->fix, nullptr);
    join.other = dialect_table(batch->session, batch->arena, batch->stage->work, "bf_w", nullptr);
    return batch_select(batch, found, error, "SELECT bf_seq FROM %s WHERE %s",
                        dialect_joined(batch->session, batch->arena, &join), keys_sql(batch->arena, keys, "bf_seq"));
}

/* Gives a capture that has a table of its own an empty image for each key. */
static bool open_images(const Writing *writing, Batch *batch, const Keys *keys, RowChange change, Error **error)
{
    const Capture *capture = writing->capture;
    if (!capture || !capture->store)
        return true;
    Arena *arena = batch->arena;
    const Stage *stage = batch->stage;
    batch->change.images += keys->count;
    return stage->by_line ||
           session_exec(batch->session, error,
                        "INSERT INTO %s (bf_seq, bf_round, bf_change, %s) SELECT bf_seq, 0, %d, %s FROM %s WHERE %s",
                        capture_store(capture, stage, batch->session, arena),
                        arena_join(arena, capture_key_names(capture, arena), ", "), change,
                        arena_join(arena, stage_work_names(arena, stage->keys), ", "), stage->work,
                        keys_sql(arena, keys, "bf_seq"));
}

/* Where it holds for the whole batch and no guard reads the images, it can be written along with the status. */
static bool note_change(const Writing *writing, Batch *batch, const Keys *keys, RowChange change, Error **error)
{
    if (keys->count == batch->keys.count && !writing->fix->plan->guard) {
        batch->row_change = (int)change;
        return true;
    }
    return session_exec(batch->session, error, "UPDATE %s SET bf_change = %d WHERE %s", batch->stage->table, change,
                        keys_sql(batch->arena, keys, "seq"));
}

/* Copies the rows into their images: as they were if `change` is ROW_NO_IMAGE, else as that change left them. */
static bool copy_rows(const Writing *writing, Batch *batch, const Keys *keys, RowChange change, Error **error)
{
    const Capture *capture = writing->capture;
    if (!capture)
        return true;
    Arena *arena = batch->arena;
    Session *session = batch->session;
    GPtrArray *assignments = arena_list(arena), *names = arena_list(arena);
    GPtrArray *carried = stage_work_names(arena, batch->stage->carried);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const char *side = change ? image->after : image->before;
        if (image->role == ROLE_KEY)
            arena_add(arena, names, "bf_i.%s",
                      capture->store ? side : ((const StageColumn *)batch->stage->keys->pdata[names->len])->stored);
        else if (!g_ptr_array_find_with_equal_func(carried, side, g_str_equal, nullptr))
            g_ptr_array_add(
                assignments,
                dialect_assignment(arena, side, target_column(session, arena, capture->table, image->column)));
    }
    const char *store = capture_store(capture, batch->stage, session, arena);
    if (assignments->len == 0 && !writing->has_triggers)
        return !change || capture->store || note_change(writing, batch, keys, change, error);
    g_ptr_array_add(assignments, dialect_assignment(arena, "bf_change", arena_printf(arena, "%d", change)));
    const GPtrArray *key = capture_key(capture, arena);
    const Join join = {store,
                       "bf_i",
                       session_dialect(session)->primary_index,
                       target_from(session, arena, capture->table, key),
                       target_match(session, arena, capture->table, key, names),
                       keys_sql(arena, keys, capture->store ? "bf_i.bf_seq" : "bf_i.seq"),
                       true};
    int64_t copied = 0;
    if (!session_change(session, &copied, error, "%s",
                        session_dialect(session)->update_join(session, arena, &join, assignments)))
        return false;
    return copied == keys->count ||
           error_set(error, ERROR_DATA, "a trigger of table \"%s\" changed the row's key, so no backout could find it",
                     capture->name);
}

/* `keys` have no gap. */
static bool insert_numbered(const Writing *writing, Batch *batch, const Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    const Capture *capture = writing->capture;
    GPtrArray *names = arena_list(arena), *constants = arena_list(arena);
    arena_add(arena, names, "bf_round");
    arena_add(arena, constants, "0");
    arena_add(arena, names, "bf_change");
    arena_add(arena, constants, "%d", ROW_INSERTED);
    const NumberedInsert insert = {capture->table->sql,
                                   batch_insert_sql(writing, batch, keys),
                                   capture_key(capture, arena),
                                   keys->first,
                                   capture_store(capture, batch->stage, batch->session, arena),
                                   "bf_seq",
                                   capture_key_names(capture, arena),
                                   names,
                                   constants};
    int64_t inserted = 0;
    return inserting_numbered(batch->session, &insert, &inserted, error) &&
           fix_check_count(capture->table, keys->count, inserted, error);
}

static bool insert_rows(const Writing *writing, Batch *batch, const Keys *keys, Error **error)
{
    if (!batch->stage->by_line || !writing->capture) {
        int64_t inserted = 0;
        return session_change(batch->session, &inserted, error, "%s", batch_insert_sql(writing, batch, keys)) &&
               fix_check_count(writing->fix->target.table, keys->count, inserted, error);
    }
    for (int64_t from = 0, to = 1; from < keys->count; from = to++) {
        while (!inserting_numbers_singly(batch->session) && to < keys->count &&
               keys_at(keys, to) == keys_at(keys, to - 1) + 1)
            to++;
        const Keys run = keys_range(keys_at(keys, from), keys_at(keys, to - 1));
        if (!insert_numbered(writing, batch, &run, error))
            return false;
    }
    return true;
}

bool writing_insert(const Writing *writing, Batch *batch, const Keys *keys, Error **error)
{
    return keys->count == 0 ||
           (insert_rows(writing, batch, keys, error) && open_images(writing, batch, keys, ROW_INSERTED, error) &&
            copy_rows(writing, batch, keys, ROW_INSERTED, error));
}

bool writing_update(const Writing *writing, Batch *batch, const Keys *keys, Error **error)
{
    int64_t updated = keys->count;
    return keys->count == 0 || (open_images(writing, batch, keys, ROW_UPDATED, error) &&
                                copy_rows(writing, batch, keys, ROW_NO_IMAGE, error) &&
                                (writing->assignments->len == 0 ||
                                 session_change(batch->session, &updated, error, "%s",
                                                update_sql(writing, batch->session, batch->arena, keys))) &&
                                fix_check_count(writing->fix->target.table, keys->count, updated, error) &&
                                copy_rows(writing, batch, keys, ROW_UPDATED, error));
}
