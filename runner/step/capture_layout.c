/* Captures as a run stores them. */
#include "ledger/layout.h"
#include "source/target.h"
#include "step/capture.h"

static const char *const roles[] = {[ROLE_KEY] = "key",
                                    [ROLE_WRITTEN] = "written",
                                    [ROLE_CHANGED] = "changed",
                                    [ROLE_STAMP] = "stamp",
                                    [ROLE_CONTEXT] = "context"};

static json_t *store_set(const ImageSet *set)
{
    json_t *captures = json_array();
    FOR_EACH (const Capture, capture, set->captures) {
        json_t *columns = json_array();
        FOR_EACH (const ImageColumn, image, capture->columns)
            json_array_append_new(columns,
                                  json_pack("{s:o, s:s, s:s?, s:s?}", "column", layout_of_column(image->column), "role",
                                            roles[image->role], "before", image->before, "after", image->after));
        json_array_append_new(captures,
                              json_pack("{s:s?, s:s, s:o, s:i, s:s?, s:s?, s:s?, s:b}", "schema", capture->schema,
                                        "table", capture->name, "columns", columns, "changes", capture->changes,
                                        "store", capture->store, "archive_schema", capture->archive_schema, "archive",
                                        capture->archive_name, "shared", capture->may_be_shared));
    }
    return captures;
}

const char *image_sets_store(const GPtrArray *sets, Arena *arena)
{
    json_t *list = json_array();
    FOR_EACH (const ImageSet, set, sets)
        json_array_append_new(list, store_set(set));
    return layout_text(arena, list);
}

bool image_set_equal(const ImageSet *a, const ImageSet *b)
{
    g_autoptr(Arena) arena = arena_new();
    return g_str_equal(layout_text(arena, store_set(a)), layout_text(arena, store_set(b)));
}

static Capture *restore_capture(Arena *arena, const json_t *json)
{
    Capture *capture = arena_struct(arena, Capture);
    *capture = (Capture){
        .schema = layout_string(json, "schema"),
        .name = layout_string(json, "table"),
        .columns = arena_list(arena),
        .changes = (RowChange)json_integer_value(json_object_get(json, "changes")),
        .store = layout_string(json, "store"),
        .archive_schema = layout_string(json, "archive_schema"),
        .archive_name = layout_string(json, "archive"),
        .may_be_shared = json_is_true(json_object_get(json, "shared")),
    };
    const json_t *columns = json_object_get(json, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *item = json_array_get(columns, i);
        ImageColumn *image = arena_struct(arena, ImageColumn);
        *image = (ImageColumn){layout_to_column(arena, json_object_get(item, "column")), ROLE_KEY,
                               layout_string(item, "before"), layout_string(item, "after")};
        while (image->role < ROLE_CONTEXT && g_strcmp0(roles[image->role], layout_string(item, "role")) != 0)
            image->role++;
        g_ptr_array_add(capture->columns, image);
    }
    return capture;
}

GPtrArray *image_sets_restore(Arena *arena, const char *stored, Error **error)
{
    const json_t *list = layout_parse(arena, stored, error);
    GPtrArray *sets = arena_list(arena);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *captures = json_array_get(list, i);
        ImageSet *set = image_set_new(arena, (int)i + 1);
        for (size_t j = 0; j < json_array_size(captures); j++)
            g_ptr_array_add(set->captures, restore_capture(arena, json_array_get(captures, j)));
        g_ptr_array_add(sets, set);
    }
    return list ? sets : nullptr;
}

bool capture_attach(Capture *capture, Session *session, Arena *arena, Error **error)
{
    capture->table = catalog_read(session, arena, capture->schema, capture->name, error);
    if (!capture->table || !target_check_table(capture->table, error) ||
        !target_check_writing(session, capture->table, error))
        return false;
    FOR_EACH (ImageColumn, image, capture->columns) {
        const Column *was = image->column, *is = catalog_match_column(capture->table->columns, was->name);
        if (!is)
            error_set(error, ERROR_REFUSED, "column \"%s\" of table \"%s\" was dropped or renamed after the fix",
                      was->name, capture->name);
        else if (!g_str_equal(is->declaration, was->declaration))
            error_set(error, ERROR_REFUSED,
                      "column \"%s\" of table \"%s\" has changed its type since the fix, from %s to %s", was->name,
                      capture->name, was->declaration, is->declaration);
        else
            image->column = is;
        if (image->column == was)
            return error_hint(error,
                              "Its saved values might not come back as they were. Put the column back as it was.");
    }
    if (!catalog_is_unique(capture->table, capture_key(capture, arena))) {
        error_set(error, ERROR_REFUSED, "table \"%s\" has lost the primary key that its images follow", capture->name);
        return error_hint(error, "Add the key again.");
    }
    return !capture->archive_name ||
           (capture->archive = catalog_read(session, arena, capture->archive_schema, capture->archive_name, error));
}
