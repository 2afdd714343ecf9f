#include "step/conflict.h"

#include "source/target.h"
#include "step/archive.h"

/* What the verdict on an image is. Numbers above zero count the column that has changed, from 1. */
constexpr int VERDICT_AS_FIXED = 0;
constexpr int VERDICT_GONE = -1;
constexpr int VERDICT_BACK = -2;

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
        return nullptr;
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
        const char *edited = capture->changes & ROW_UPDATED ? edited_since(capture, image, session, arena) : nullptr;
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

static const char *change_is(Arena *arena, RowChange changes)
{
    GPtrArray *values = arena_list(arena);
    for (unsigned change = ROW_UPDATED; change <= ROW_UNTOUCHED; change <<= 1) {
        if (changes & change)
            arena_add(arena, values, "%u", change);
    }
    return arena_printf(arena, "bf_change IN (%s)", arena_join(arena, values, ", "));
}

/* FROM and WHERE for the images of the kinds `changes`, each with its row if that exists. */
static const char *images_with_rows(Batch *batch, const Capture *capture, const Keys *keys, RowChange changes)
{
    Arena *arena = batch->arena;
    const Join join = capture_join(capture, batch->stage, batch->session, arena, keys_sql(arena, keys, "bf_seq"));
    return arena_printf(arena, "FROM %s LEFT JOIN %s ON %s WHERE %s AND %s", join.other,
                        dialect_table(batch->session, arena, join.table, join.alias, join.index), join.on, join.filter,
                        change_is(arena, changes));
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

/* Adds a Blame for each verdict other than VERDICT_AS_FIXED that `verdict` gives on `images`, a FROM and a WHERE. */
static bool blame_by_verdict(Batch *batch, const Capture *capture, const char *images, const char *verdict,
                             const char *(*explain)(const Capture *, Arena *, int64_t), Error **error)
{
    g_autoptr(Rows) rows =
        session_query(batch->session, error, "SELECT bf_seq, min(%s) %s AND %s <> %d GROUP BY bf_seq ORDER BY 2",
                      verdict, images, verdict, VERDICT_AS_FIXED);
    for (size_t row = 0; rows && row < rows_count(rows);) {
        const int64_t cause = rows_int(rows, row, 1);
        GArray *seqs = g_array_new(false, false, sizeof(int64_t));
        for (; row < rows_count(rows) && rows_int(rows, row, 1) == cause; row++)
            g_array_append_vals(seqs, &(int64_t){rows_int(rows, row, 0)}, 1);
        const Keys blamed = keys_of_array(batch->arena, seqs);
        batch_blame(batch, &blamed, KEY_CONFLICT, explain(capture, batch->arena, cause));
    }
    return rows != nullptr;
}

bool conflict_find(Batch *batch, const Capture *capture, Keys *keys, Error **error)
{
    Arena *arena = batch->arena;
    if (!lock_imaged_rows(batch, capture, keys, error) ||
        !blame_by_verdict(batch, capture, images_with_rows(batch, capture, keys, ROW_CHANGED),
                          verdict_sql(capture, batch->session, arena), describe, error))
        return false;
    /* Nothing of these keys has been restored yet, so they need no rollback. */
    FOR_EACH (const Blame, blame, batch->blames) {
        if (!give_up(batch, keys, &blame->keys, blame->message, error))
            return false;
    }
    g_ptr_array_set_size(batch->blames, 0);
    Keys edited;
    return !capture->archive ||
           (archive_find_edited(batch, capture, keys, &edited, error) &&
            give_up(batch, keys, &edited,
                    arena_printf(arena, "its copy in archive \"%s\" was changed after the fix", capture->archive_name),
                    error));
}

static const char *describe_unrestored(const Capture *capture, Arena *arena, int64_t verdict)
{
    const char *cause = capture->table->triggers->len ? "; the table has triggers" : "";
    if (verdict == VERDICT_GONE)
        return arena_printf(arena, "the backout does not bring back a row of \"%s\"%s", capture->name, cause);
    if (verdict == VERDICT_BACK)
        return arena_printf(arena, "the backout leaves a row that the fix added to \"%s\"%s", capture->name, cause);
    const ImageColumn *image = capture->columns->pdata[verdict - 1];
    return arena_printf(arena, "the backout does not give column \"%s\" of \"%s\" its old value%s", image->column->name,
                        capture->name, cause);
}

/* The kinds of changed rows in which the column must be as it was. */
static RowChange must_come_back(const Capture *capture, const ImageColumn *image, bool undisturbed)
{
    const Column *column = image->column;
    if (!image->before || image->role == ROLE_KEY || column->generated)
        return ROW_NO_IMAGE;
    if (image->role == ROLE_WRITTEN)
        return ROW_UPDATED;
    const bool is_time = column->family == TYPE_TIMESTAMP || column->family == TYPE_INSTANT;
    if (is_time && (image->role == ROLE_STAMP || catalog_has_trigger(capture->table, TRIGGER_INSERT | TRIGGER_UPDATE)))
        return ROW_NO_IMAGE;
    return undisturbed ? ROW_UPDATED | ROW_DELETED | ROW_UNTOUCHED : ROW_DELETED;
}

bool conflict_find_unrestored(Batch *batch, const Capture *capture, const Keys *keys, bool undisturbed, Error **error)
{
    Arena *arena = batch->arena;
    const char *absent = row_is_absent(capture, batch->session, arena);
    GPtrArray *cases = arena_list(arena);
    arena_add(arena, cases, "WHEN bf_change = %d THEN CASE WHEN %s THEN %d ELSE %d END WHEN %s THEN %d", ROW_INSERTED,
              absent, VERDICT_AS_FIXED, VERDICT_BACK, absent, VERDICT_GONE);
    for (guint i = 0; i < capture->columns->len; i++) {
        const ImageColumn *image = capture->columns->pdata[i];
        const RowChange changes = must_come_back(capture, image, undisturbed);
        if (changes)
            arena_add(arena, cases, "WHEN %s AND NOT %s THEN %u", change_is(arena, changes),
                      holds(capture, image, image->before, batch->session, arena), i + 1);
    }
    return blame_by_verdict(batch, capture,
                            images_with_rows(batch, capture, keys, ROW_CHANGED | (undisturbed ? ROW_UNTOUCHED : 0)),
                            arena_printf(arena, "CASE %s ELSE %d END", arena_join(arena, cases, " "), VERDICT_AS_FIXED),
                            describe_unrestored, error);
}
