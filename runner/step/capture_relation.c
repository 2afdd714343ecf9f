/* :before(table) and :after(table). */
#include "base/text.h"
#include "step/capture.h"

static bool is_named(const Capture *capture, Arena *arena, const char *written)
{
    g_autoptr(GString) bare = g_string_new(written);
    g_string_replace(bare, "\"", "", 0);
    g_string_replace(bare, "`", "", 0);
    const char *name = g_strstrip(bare->str);
    return g_ascii_strcasecmp(name, capture->name) == 0 ||
           (capture->schema &&
            g_ascii_strcasecmp(name, arena_printf(arena, "%s.%s", capture->schema, capture->name)) == 0);
}

/* Each generation's widest capture of the table: a delete also has narrow ones, of references that it sets to NULL. */
static GPtrArray *find_captures(const ImageScope *scope, Arena *arena, const char *written, Error **error)
{
    GPtrArray *found = arena_list(arena), *known = arena_list(arena);
    FOR_EACH (const ImageSet, set, scope->sets) {
        const Capture *widest = nullptr;
        FOR_EACH (const Capture, capture, set->captures) {
            g_ptr_array_add(known, (void *)capture->name);
            if (is_named(capture, arena, written) && (!widest || capture->columns->len > widest->columns->len))
                widest = capture;
        }
        if (widest)
            g_ptr_array_add(found, (void *)widest);
        /* A sync has one capture for the rows that it writes, and another for those that it deletes. */
        FOR_EACH (const Capture, capture, set->captures) {
            if (widest && capture != widest && capture_same_table(capture, widest) && capture->changes != ROW_UPDATED &&
                widest->changes != ROW_UPDATED)
                g_ptr_array_add(found, (void *)capture);
        }
    }
    if (found->len)
        return found;
    error_set(error, ERROR_REFUSED, "this run keeps no images of table \"%s\"", written);
    error_hint(error, "An update, a delete and `capture` keep images, unless the plan says backout = false.");
    text_suggest(error, written, known);
    return nullptr;
}

/* Statistics date from before the fix, when no row met such a condition. A planner that believed them would join two of
 * these relations row against row, so the condition takes a form that it expects nearly all rows to meet. */
static const char *mostly_true(Arena *arena, const char *condition)
{
    return arena_printf(arena, "CASE WHEN %s THEN 1 END IS NOT NULL", condition);
}

static const char *select_side(const ImageScope *scope, Arena *arena, const Capture *capture, const GPtrArray *names,
                               bool after)
{
    const Stage *stage = scope->stage;
    GPtrArray *columns = arena_list(arena);
    FOR_EACH (const char, name, names) {
        const ImageColumn *image = capture_find_column(capture, name);
        /* A side that is not kept has no rows, but its columns keep their types. */
        const char *value = !image ? "NULL" : (after && image->after) || !image->before ? image->after : image->before;
        arena_add(arena, columns, "%s AS %s", value, session_quote(scope->session, arena, name));
    }
    const char *applied = "IN ('COMPLETED', 'CONFLICT')";
    const char *filter = scope->filter;
    if (!filter)
        filter = capture->store ? arena_printf(arena, "bf_seq IN (SELECT seq FROM %s WHERE %s)", stage->table,
                                               mostly_true(arena, arena_printf(arena, "status %s", applied)))
                                : mostly_true(arena, arena_printf(arena, "bf_status %s", applied));
    const char *has_side = arena_printf(arena, "bf_change IN (%d, %d, %d)", ROW_UPDATED, ROW_UNTOUCHED,
                                        after ? ROW_INSERTED : ROW_DELETED);
    return arena_printf(arena, "SELECT %s FROM %s WHERE %s AND %s", arena_join(arena, columns, ", "),
                        capture_images(capture, stage, scope->session, arena), filter, mostly_true(arena, has_side));
}

const char *capture_resolve(const Placeholder *placeholder, Arena *arena, void *scope, Error **error)
{
    const GPtrArray *captures = find_captures(scope, arena, placeholder->argument, error);
    if (!captures)
        return nullptr;
    GPtrArray *names = arena_list(arena), *selects = arena_list(arena);
    FOR_EACH (const Capture, capture, captures) {
        FOR_EACH (const ImageColumn, image, capture->columns) {
            if (!g_ptr_array_find_with_equal_func(names, image->column->name, g_str_equal, nullptr))
                g_ptr_array_add(names, (void *)image->column->name);
        }
    }
    FOR_EACH (const Capture, capture, captures)
        g_ptr_array_add(selects, (void *)select_side(scope, arena, capture, names,
                                                     g_ascii_strcasecmp(placeholder->name, "after") == 0));
    /* Images have no index on their key. A limit makes them a table of their own, which a server can index for a join.
     */
    return arena_printf(arena, "(%s LIMIT %" G_GINT64_FORMAT ")", arena_join(arena, selects, " UNION ALL "),
                        G_MAXINT64 / 2);
}
