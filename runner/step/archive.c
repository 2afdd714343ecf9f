#include "step/archive.h"

#include "source/target.h"
#include "sql/inserting.h"

/* Servers refuse what is too long or too large, but round and drop digits without a word. */
static bool would_round(const Column *from, const Column *to)
{
    const bool has_fraction = from->family == TYPE_FLOAT || (from->family == TYPE_DECIMAL && from->scale != 0);
    const bool has_time = from->family == TYPE_TIMESTAMP || from->family == TYPE_INSTANT;
    const bool fewer_places = to->scale >= 0 && (from->scale < 0 || from->scale > to->scale);
    switch (to->family) {
    case TYPE_INTEGER:
        return has_fraction;
    case TYPE_DECIMAL:
        return has_fraction && fewer_places;
    case TYPE_FLOAT:
        return from->family != TYPE_FLOAT || from->precision > to->precision;
    case TYPE_DATE:
        return has_time;
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_INSTANT:
        return from->family != TYPE_DATE && (from->family != to->family || fewer_places);
    default:
        return false;
    }
}

bool archive_check(const Capture *capture, Error **error)
{
    const Table *archive = capture->archive;
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const Column *from = image->column, *to = catalog_match_column(archive->columns, from->name);
        if (!to && !from->generated) {
            error_set(error, ERROR_REFUSED, "archive \"%s\" has no column \"%s\"", archive->name, from->name);
            return error_hint(error, "An archive needs every column of table \"%s\". It may have more.", capture->name);
        }
        if (to && would_round(from, to)) {
            error_set(error, ERROR_REFUSED, "column \"%s\" of archive \"%s\" is %s, which cannot hold every %s exactly",
                      to->name, archive->name, to->type, from->type);
            return error_hint(error, "Give it the type that it has in table \"%s\".", capture->name);
        }
    }
    return target_check_table(archive, error);
}

bool archive_attach(Capture *capture, Session *session, Arena *arena, const char *written, Error **error)
{
    if (!(capture->archive = catalog_find(session, arena, written, error)))
        return error_prefix(error, "archive");
    capture->archive_schema = capture->archive->schema;
    capture->archive_name = capture->archive->name;
    if (g_str_equal(capture->archive->sql, capture->table->sql))
        return error_set(error, ERROR_REFUSED, "table \"%s\" cannot be its own archive", capture->name);
    return archive_check(capture, error);
}

/* The archive's column that takes a copy of `column`, or NULL. */
static const Column *copy_of(const Table *archive, const Column *column)
{
    const Column *copy = catalog_match_column(archive->columns, column->name);
    return copy && !copy->generated ? copy : nullptr;
}

static bool insert_copies(Batch *batch, const Table *archive, const GPtrArray *columns, const GPtrArray *values,
                          const char *rest, int64_t *copied, Error **error)
{
    Arena *arena = batch->arena;
    GPtrArray *names = arena_list(arena), *kept = arena_list(arena);
    for (guint i = 0; i < columns->len; i++) {
        const Column *copy = copy_of(archive, columns->pdata[i]);
        if (copy) {
            arena_add(arena, names, "%s", session_quote(batch->session, arena, copy->name));
            g_ptr_array_add(kept, values->pdata[i]);
        }
    }
    return session_change(batch->session, copied, error, "%s %s (%s) %sSELECT %s %s",
                          inserting_verb(batch->session, catalog_has_trigger(archive, TRIGGER_INSERT)), archive->sql,
                          arena_join(arena, names, ", "), session_dialect(batch->session)->identity_override,
                          arena_join(arena, kept, ", "), rest);
}

bool archive_copy_images(Batch *batch, const Capture *capture, const char *filter, Error **error)
{
    Arena *arena = batch->arena;
    GPtrArray *columns = arena_list(arena), *values = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        g_ptr_array_add(columns, (void *)image->column);
        g_ptr_array_add(values, (void *)image->before);
    }
    const char *rest =
        arena_printf(arena, "FROM %s WHERE %s", capture_images(capture, batch->stage, batch->session, arena), filter);
    return insert_copies(batch, capture->archive, columns, values, rest, nullptr, error);
}

bool archive_copy_rows(Batch *batch, const Table *table, const Table *archive, const Join *join, int64_t *copied,
                       Error **error)
{
    Arena *arena = batch->arena;
    const char *rest =
        arena_printf(arena, "FROM %s WHERE %s%s", dialect_joined(batch->session, arena, join), join->filter,
                     session_dialect(batch->session)->lock(arena, join->alias, LOCK_TO_DELETE));
    return insert_copies(batch, archive, table->columns, target_columns(batch->session, arena, table, table->columns),
                         rest, copied, error);
}

/* The archive's rows that have the key of an image of `keys`. `*is_copy` says whether such a row equals the image. */
static Join join_archive(Batch *batch, const Capture *capture, const Keys *keys, const char **is_copy)
{
    Arena *arena = batch->arena;
    const Table *archive = capture->archive;
    GPtrArray *key = arena_list(arena), *same = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const Column *copy = catalog_match_column(archive->columns, image->column->name);
        if (image->role == ROLE_KEY)
            g_ptr_array_add(key, (void *)copy);
        if (!copy || copy->generated)
            continue;
        const char *value = target_column(batch->session, arena, archive, copy);
        const bool is_number =
            copy->family == TYPE_INTEGER || copy->family == TYPE_DECIMAL || copy->family == TYPE_FLOAT;
        if (is_number && !g_str_equal(copy->type, image->column->type))
            arena_add(arena, same, "(%s = %s OR (%s IS NULL AND %s IS NULL))", value, image->before, value,
                      image->before);
        else
            arena_add(arena, same, "%s", session_dialect(batch->session)->same(arena, copy, value, image->before));
    }
    *is_copy = arena_join(arena, same, " AND ");
    const char *index = target_index(archive, key);
    return (Join){archive->sql,
                  archive->alias,
                  index,
                  capture_images(capture, batch->stage, batch->session, arena),
                  target_match(batch->session, arena, archive, key, capture_key_names(capture, arena)),
                  keys_sql(arena, keys, "bf_seq"),
                  false};
}

bool archive_find_edited(Batch *batch, const Capture *capture, const Keys *keys, Keys *edited, Error **error)
{
    const char *is_copy = nullptr;
    const Join join = join_archive(batch, capture, keys, &is_copy);
    return batch_select(
        batch, edited, error,
        "SELECT bf_seq FROM %s WHERE %s GROUP BY bf_seq, %s HAVING sum(CASE WHEN %s THEN 1 ELSE 0 END) <> 1",
        dialect_joined(batch->session, batch->arena, &join), join.filter,
        arena_join(batch->arena, capture_key_names(capture, batch->arena), ", "), is_copy);
}

bool archive_remove(Batch *batch, const Capture *capture, const Keys *keys, Error **error)
{
    const char *is_copy = nullptr;
    Join join = join_archive(batch, capture, keys, &is_copy);
    join.filter = arena_printf(batch->arena, "%s AND %s", join.filter, is_copy);
    return batch_delete(batch, capture->archive, &join, nullptr, error);
}
