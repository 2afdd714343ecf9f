#include "step/capture.h"

#include "source/target.h"
#include "sql/dialect.h"

ImageSet *image_set_new(Arena *arena, int generation)
{
    ImageSet *set = arena_struct(arena, ImageSet);
    *set = (ImageSet){generation, arena_list(arena), arena_list(arena)};
    return set;
}

Capture *capture_add(ImageSet *set, Arena *arena, const Table *table, const GPtrArray *key, RowChange changes,
                     bool in_stage)
{
    Capture *capture = arena_struct(arena, Capture);
    *capture = (Capture){table->schema, table->name, table, arena_list(arena), .changes = changes};
    /* The staging table's columns are fixed when it is filled, so only the first generation can use it. */
    if (!in_stage || set->generation > 1)
        capture->store = arena_printf(arena, "image%d_%u", set->generation, set->captures->len + 1);
    FOR_EACH (const Column, column, key) {
        ImageColumn *image = capture_add_column(capture, arena, column, ROLE_KEY);
        image->before = image->after = arena_printf(arena, capture->store ? "bf_i%u" : "bf_k%u", capture->columns->len);
    }
    g_ptr_array_add(set->captures, capture);
    return capture;
}

const ImageColumn *capture_find_column(const Capture *capture, const char *name)
{
    FOR_EACH (const ImageColumn, image, capture->columns) {
        if (g_str_equal(image->column->name, name))
            return image;
    }
    return nullptr;
}

ImageColumn *capture_add_column(Capture *capture, Arena *arena, const Column *column, ImageRole role)
{
    ImageColumn *image = (ImageColumn *)capture_find_column(capture, column->name);
    if (image)
        return image;
    image = arena_struct(arena, ImageColumn);
    g_ptr_array_add(capture->columns, image);
    *image = (ImageColumn){column, role, nullptr, nullptr};
    if (capture->changes & (ROW_UPDATED | ROW_DELETED))
        image->before = arena_printf(arena, "bf_o%u", capture->columns->len);
    if (capture->changes & (ROW_UPDATED | ROW_INSERTED))
        image->after = arena_printf(arena, "bf_n%u", capture->columns->len);
    return image;
}

Route *capture_add_route(ImageSet *set, Arena *arena, Route route)
{
    Route *kept = arena_struct(arena, Route);
    *kept = route;
    g_ptr_array_add(set->routes, kept);
    return kept;
}

bool capture_route_is_by_key(const Route *route, const Session *session)
{
    return route->is_custom && route->parent &&
           (capture_same_table(route->parent, route->capture) ||
            !scanner_qualifies(&session_dialect(session)->syntax, route->on, route->parent->name));
}

bool capture_is_parent(const Capture *capture, const ForeignKey *key)
{
    return g_strcmp0(capture->schema, key->parent_schema) == 0 && g_str_equal(capture->name, key->parent_table);
}

bool capture_same_table(const Capture *a, const Capture *b)
{
    return g_strcmp0(a->schema, b->schema) == 0 && g_str_equal(a->name, b->name);
}

/* Whether `capture` must come after one of `others`. With `strictly`, a nullable reference does not count. */
static bool waits_for(const ImageSet *set, const Capture *capture, const GPtrArray *others, bool strictly)
{
    FOR_EACH (const Capture, other, others) {
        if (capture_same_table(other, capture) || other->changes == ROW_UPDATED)
            continue;
        FOR_EACH (const ForeignKey, key, capture->table->parents) {
            const Column *first = catalog_match_column(capture->table->columns, key->child_columns->pdata[0]);
            if (capture_is_parent(other, key) && !(strictly && first->nullable))
                return true;
        }
        FOR_EACH (const Route, route, set->routes) {
            if (!strictly && route->parent == other && route->capture == capture)
                return true;
        }
    }
    return false;
}

static guint next_in_order(const ImageSet *set, const GPtrArray *left)
{
    for (int strictly = 0; strictly <= 1; strictly++) {
        for (guint i = 0; i < left->len; i++) {
            if (!waits_for(set, left->pdata[i], left, strictly))
                return i;
        }
    }
    return 0;
}

/* A row that is reached in one way only, by a key or a foreign key, belongs to one staged key. */
static bool is_reached_twice(const ImageSet *set, const Capture *capture)
{
    guint ways = 0;
    FOR_EACH (const Route, route, set->routes) {
        if (capture_same_table(route->capture, capture))
            ways += route->is_custom ? 2 : 1;
    }
    return ways > 1;
}

void image_set_finish(ImageSet *set, Arena *arena)
{
    GPtrArray *left = set->captures;
    set->captures = arena_list(arena);
    while (left->len)
        g_ptr_array_add(set->captures, g_ptr_array_remove_index(left, next_in_order(set, left)));
    FOR_EACH (Capture, capture, set->captures) {
        FOR_EACH (Capture, earlier, set->captures) {
            if (capture_same_table(earlier, capture))
                earlier->may_be_shared = earlier == capture && is_reached_twice(set, capture);
            if (earlier == capture)
                break;
        }
    }
}

/* The StageExtras for a capture's columns beyond its key. */
static GPtrArray *image_extras(const Capture *capture, const Session *session, Arena *arena)
{
    GPtrArray *extras = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        const char *const sides[] = {image->before, image->after};
        for (size_t side = 0; image->role != ROLE_KEY && side < G_N_ELEMENTS(sides); side++) {
            if (!sides[side])
                continue;
            StageExtra *extra = arena_struct(arena, StageExtra);
            *extra = (StageExtra){sides[side], image->column->declaration,
                                  session_quote(session, arena, image->column->name)};
            g_ptr_array_add(extras, extra);
        }
    }
    return extras;
}

GPtrArray *image_set_extras(const ImageSet *set, const Session *session, Arena *arena)
{
    FOR_EACH (const Capture, capture, set->captures) {
        if (!capture->store)
            return image_extras(capture, session, arena);
    }
    return arena_list(arena);
}

bool image_set_create(const ImageSet *set, const Stage *stage, Session *owner, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    FOR_EACH (const Capture, capture, set->captures) {
        if (!capture->store)
            continue;
        GPtrArray *columns = arena_list(arena);
        arena_add(arena, columns, "bf_seq BIGINT NOT NULL, bf_round INTEGER NOT NULL, bf_change SMALLINT NOT NULL");
        FOR_EACH (const ImageColumn, image, capture->columns) {
            if (image->role == ROLE_KEY)
                arena_add(arena, columns, "%s %s NOT NULL", image->before, image->column->declaration);
        }
        const GPtrArray *extras = image_extras(capture, owner, arena);
        FOR_EACH (const StageExtra, extra, extras)
            arena_add(arena, columns, "%s %s", extra->name, extra->declaration);
        const char *key = arena_printf(arena, "bf_seq, %s", arena_join(arena, capture_key_names(capture, arena), ", "));
        if (!stage_create_sibling(owner, capture_store(capture, stage, owner, arena), arena_join(arena, columns, ", "),
                                  key, false, error))
            return error_prefix(error, "cannot create a table for the images of \"%s\"", capture->name);
    }
    return true;
}

const char *capture_store(const Capture *capture, const Stage *stage, const Session *session, Arena *arena)
{
    return capture->store ? stage_sibling(stage, session, arena, capture->store) : stage->table;
}

const char *capture_images(const Capture *capture, const Stage *stage, const Session *session, Arena *arena)
{
    return capture->store ? dialect_table(session, arena, capture_store(capture, stage, session, arena), "bf_i",
                                          session_dialect(session)->primary_index)
                          : stage->source;
}

GPtrArray *capture_key(const Capture *capture, Arena *arena)
{
    GPtrArray *key = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        if (image->role == ROLE_KEY)
            g_ptr_array_add(key, (void *)image->column);
    }
    return key;
}

GPtrArray *capture_key_names(const Capture *capture, Arena *arena)
{
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const ImageColumn, image, capture->columns) {
        if (image->role == ROLE_KEY)
            g_ptr_array_add(names, (void *)image->before);
    }
    return names;
}

Join capture_join(const Capture *capture, const Stage *stage, const Session *session, Arena *arena, const char *filter)
{
    const Table *table = capture->table;
    const GPtrArray *key = capture_key(capture, arena);
    return (Join){table->sql,
                  table->alias,
                  target_index(table, key),
                  capture_images(capture, stage, session, arena),
                  target_match(session, arena, table, key, capture_key_names(capture, arena)),
                  filter,
                  false};
}
