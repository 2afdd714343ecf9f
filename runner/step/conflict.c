#include "step/conflict.h"

#include "source/target.h"
#include "step/archive.h"

/* What the verdict on an image is. Numbers above zero count the column that has changed, from 1. */
enum {
    VERDICT_AS_FIXED = 0,
    VERDICT_GONE = -1,
    VERDICT_BACK = -2,
};

static const char *holds(const Capture *capture, const ImageColumn *image, const char *side, const Session *session,
                         Arena *arena)
{
    return session_dialect(session)->same(arena, image->column,
                                          target_column(session, arena, capture->table, image->column), side);
}

/* The condition that a later change to the column of an updated row stands in the way; NULL if none does. */
static const char *edited_since(const Capture *capture, const ImageColumn *image, const Session *session, Arena *arena)
{
    if (image->role != ROLE_WRITTEN && image->role != ROLE_CHANGED)
        return NULL;
    const char *edited = arena_printf(arena, "NOT %s", holds(capture, image, image->after, session, arena));
    if (image->role == ROLE_WRITTEN)
        return edited;
    return arena_printf(arena, "%s AND NOT %s", edited,
                        session_dialect(session)->same(arena, image->column, image->before, image->after));
}

const char *conflict_still_fixed(const Capture *capture, const Session *session, Arena *arena)
{
    GPtrArray *parts = arena_list(arena);
    arena_add(arena, parts, "bf_change = %d", ROW_UPDATED);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const char *edited = edited_since(capture, image, session, arena);
        if (edited)
            arena_add(arena, parts, "NOT (%s)", edited);
    }
    return arena_join(arena, parts, " AND ");
}

static const char *row_is_absent(const Capture *capture, const Session *session, Arena *arena)
{
    const ImageColumn *first = capture->columns->pdata[0];
    return arena_printf(arena, "%s IS NULL", target_column(session, arena, capture->table, first->column));
}

static const char *verdict_sql(const Capture *capture, const Session *session, Arena *arena)
{
    const char *absent = row_is_absent(capture, session, arena);
    GPtrArray *cases = arena_list(arena);
    arena_add(arena, cases, "WHEN bf_change = %d THEN CASE WHEN %s THEN %d ELSE %d END WHEN %s THEN %d", ROW_DELETED,
              absent, VERDICT_AS_FIXED, VERDICT_BACK, absent, VERDICT_GONE);
    for (guint i = 0; i < capture->columns->len; i++) {
        const ImageColumn *image = capture->columns->pdata[i];
        const char *edited = capture->changes & ROW_UPDATED ? edited_since(capture, image, session, arena) : NULL;
        if (edited)
            arena_add(arena, cases, "WHEN bf_change = %d AND %s THEN %u", ROW_UPDATED, edited, i + 1);
        /* Deleting an inserted row would lose an edit of any column. */
        if (capture->changes & ROW_INSERTED && image->role != ROLE_KEY && image->role != ROLE_STAMP &&
            !image->column->generated)
            arena_add(arena, cases, "WHEN bf_change = %d AND NOT %s THEN %u", ROW_INSERTED,
                      holds(capture, image, image->after, session, arena), i + 1);
    }
    return arena_printf(arena, "CASE %s ELSE %d END", arena_join(arena, cases, " "), VERDICT_AS_FIXED);
}

static const char *describe(const Capture *capture, Arena *arena, int64_t verdict)
{
    if (verdict == VERDICT_GONE)
        return arena_printf(arena, "a row of \"%s\" was deleted after the fix", capture->name);
    if (verdict == VERDICT_BACK)
        return arena_printf(arena, "a deleted row's key is in use again in \"%s\"", capture->name);
    const ImageColumn *image = capture->columns->pdata[verdict - 1];
    return arena_printf(arena, "column \"%s\" of \"%s\" was changed after the fix", image->column->name, capture->name);
}

/* FROM and WHERE for the images of changed rows, each with its row if that exists. */
static const char *images_with_rows(Batch *batch, const Capture *capture, const Keys *keys)
{
    Arena *arena = batch->arena;
    const Join join = capture_join(capture, batch->stage, batch->session, arena, keys_sql(arena, keys, "bf_seq"));
    return arena_printf(arena, "FROM %s LEFT JOIN %s ON %s WHERE %s AND bf_change IN (%d, %d, %d)", join.other,
                        dialect_table(batch->session, arena, join.table, join.alias, join.index), join.on, join.filter,
                        ROW_UPDATED, ROW_DELETED, ROW_INSERTED);
}

static bool lock_imaged_rows(Batch *batch, const Capture *capture, const Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    const Join join = capture_join(capture, batch->stage, batch->session, arena, keys_sql(arena, keys, "bf_seq"));
    const char *lock = session_dialect(batch->session)
                           ->lock(arena, join.alias, capture->changes & ROW_INSERTED ? LOCK_TO_DELETE : LOCK_TO_UPDATE);
    return capture->changes == ROW_DELETED || !*lock ||
           session_send_later(
               batch->session,
               arena_printf(arena,
                            "SELECT count(*) FROM (SELECT 1 FROM %s WHERE %s AND bf_change IN (%d, %d)%s) AS bf_locked",
                            dialect_joined(batch->session, arena, &join), join.filter, ROW_UPDATED, ROW_INSERTED, lock),
               error);
}

static bool give_up(Batch *batch, Keys *keys, const Keys *conflicting, const char *message, Error **error)
{
    *keys = keys_without(batch->arena, keys, conflicting);
    return batch_move(batch, conflicting, KEY_CONFLICT, message, error);
}

bool conflict_find(Batch *batch, const Capture *capture, Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    const char *verdict = verdict_sql(capture, batch->session, arena);
    if (!lock_imaged_rows(batch, capture, keys, error))
        return false;
    g_autoptr(Rows) rows =
        session_query(batch->session, error, "SELECT bf_seq, min(%s) %s AND %s <> %d GROUP BY bf_seq ORDER BY 2",
                      verdict, images_with_rows(batch, capture, keys), verdict, VERDICT_AS_FIXED);
    for (size_t row = 0; rows && row < rows_count(rows);) {
        const int64_t cause = rows_int(rows, row, 1);
        GArray *seqs = g_array_new(false, false, sizeof(int64_t));
        for (; row < rows_count(rows) && rows_int(rows, row, 1) == cause; row++)
            g_array_append_vals(seqs, &(int64_t){rows_int(rows, row, 0)}, 1);
        const Keys conflicting = keys_of_array(arena, seqs);
        if (!give_up(batch, keys, &conflicting, describe(capture, arena, cause), error))
            return false;
    }
    if (!rows || !capture->archive)
        return rows != NULL;
    Keys edited;
    return archive_find_edited(batch, capture, keys, &edited, error) &&
           give_up(batch, keys, &edited,
                   arena_printf(arena, "its copy in archive \"%s\" was changed after the fix", capture->archive_name),
                   error);
}

bool conflict_find_unrestored(Batch *batch, const Capture *capture, const Keys *keys, bool strictly, Keys *found,
                              Error **error)
{
    Arena *arena = batch->arena;
    const char *absent = row_is_absent(capture, batch->session, arena);
    GPtrArray *wrong = arena_list(arena);
    arena_add(arena, wrong, "(bf_change = %d) <> (%s)", ROW_INSERTED, absent);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const bool is_time = image->column->family == TYPE_TIMESTAMP || image->column->family == TYPE_INSTANT;
        const bool in_updated = image->role == ROLE_WRITTEN || (strictly && image->role != ROLE_CONTEXT);
        const bool in_deleted = strictly || !is_time;
        if (image->before && image->role != ROLE_KEY && !image->column->generated)
            arena_add(arena, wrong, "(bf_change IN (%d, %d) AND NOT %s)", in_updated ? ROW_UPDATED : ROW_NO_IMAGE,
                      in_deleted ? ROW_DELETED : ROW_NO_IMAGE,
                      holds(capture, image, image->before, batch->session, arena));
    }
    return batch_select(batch, found, error, "SELECT DISTINCT bf_seq %s AND (%s)",
                        images_with_rows(batch, capture, keys), arena_join(arena, wrong, " OR "));
}
