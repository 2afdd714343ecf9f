#include "plan/text.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

constexpr int STORED_FORMAT = 1;
constexpr int MAX_FILES = 500;
constexpr int MAX_MEGABYTES = 4; /* over all files */
constexpr int MAX_BYTES = MAX_MEGABYTES * 1024 * 1024;

void plan_pairs_add(Arena *arena, GPtrArray *pairs, const char *name, const char *text)
{
    PlanPair *pair = arena_struct(arena, PlanPair);
    *pair = (PlanPair){arena_copy(arena, name), arena_copy(arena, text)};
    g_ptr_array_add(pairs, pair);
}

const PlanPair *plan_pairs_find(const GPtrArray *pairs, const char *name)
{
    FOR_EACH (const PlanPair, pair, pairs) {
        if (strcmp(pair->name, name) == 0)
            return pair;
    }
    return nullptr;
}

static PlanText *new_text(Arena *arena, const char *default_name, const char *folder)
{
    PlanText *text = arena_struct(arena, PlanText);
    *text = (PlanText){.arena = arena,
                       .default_name = arena_copy(arena, default_name),
                       .folder = folder,
                       .absolute_folder = folder,
                       .files = arena_list(arena),
                       .settings = arena_list(arena)};
    return text;
}

static PlanText *new_text_on_disk(Arena *arena, const char *default_name, const char *folder)
{
    PlanText *text = new_text(arena, default_name, folder);
    const char *absolute = arena_keep(arena, realpath(folder, nullptr), free);
    text->absolute_folder = absolute ? absolute : folder;
    return text;
}

static bool check_room(const PlanText *text, const char *path, size_t bytes, Error **error)
{
    FOR_EACH (const PlanPair, file, text->files)
        bytes += strlen(file->text);
    if (bytes <= MAX_BYTES && text->files->len < MAX_FILES)
        return true;
    error_set(error, ERROR_REFUSED, "%s is too large: a plan may have %d files of %d MB in all", path, MAX_FILES,
              MAX_MEGABYTES);
    return error_hint(error, "Put long lists of keys or values in a data file, and read it with `from`.");
}

static bool add_content(PlanText *text, const char *name, const char *path, const char *bytes, size_t length,
                        Error **error)
{
    const char *invalid;
    if (!g_utf8_validate_len(bytes, length, &invalid)) {
        int line = 1;
        for (const char *at = bytes; at < invalid; at++)
            line += *at == '\n';
        error_set(error, ERROR_REFUSED, "%s: line %d is not UTF-8 text", path, line);
        return error_hint(error, "Save the file as UTF-8.");
    }
    g_autoptr(GString) content = g_string_sized_new(length);
    for (const char *at = bytes + (g_str_has_prefix(bytes, BYTE_ORDER_MARK) ? 3 : 0); *at; at++) {
        if (at[0] != '\r' || at[1] != '\n')
            g_string_append_c(content, *at);
    }
    plan_pairs_add(text->arena, text->files, name, content->str);
    return true;
}

static bool add_file(PlanText *text, const char *name, const char *path, Error **error)
{
    struct stat status;
    g_autofree char *bytes = nullptr;
    g_autoptr(GError) failure = nullptr;
    size_t length;
    if (stat(path, &status) != 0)
        return error_set(error, ERROR_REFUSED, "cannot read %s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_REFUSED, "cannot read %s: it is not a regular file", path);
    if (!check_room(text, path, (size_t)status.st_size, error))
        return false;
    if (!g_file_get_contents(path, &bytes, &length, &failure))
        return error_set(error, ERROR_REFUSED, "cannot read %s: %s", path, failure->message);
    return add_content(text, name, path, bytes, length, error);
}

PlanText *plan_text_read(Arena *arena, const char *path, Error **error)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *file = g_utf8_make_valid(base, -1);
    g_autofree char *name = g_strndup(file, strlen(file) - (g_str_has_suffix(file, ".lua") ? 4 : 0));
    PlanText *text = new_text_on_disk(arena, name, arena_keep(arena, g_path_get_dirname(path), g_free));
    return add_file(text, file, path, error) ? text : nullptr;
}

PlanText *plan_text_of_source(Arena *arena, const char *name, const char *lua, Error **error)
{
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    PlanText *text = new_text_on_disk(arena, valid_name, ".");
    const char *file = arena_printf(arena, "%s.lua", valid_name);
    const size_t length = strlen(lua);
    return check_room(text, file, length, error) && add_content(text, file, file, lua, length, error) ? text : nullptr;
}

const PlanPair *plan_text_own(const PlanText *text)
{
    return text->files->pdata[0];
}

const char *plan_text_locate(const PlanText *text, const char *path)
{
    if (g_path_is_absolute(path) || strcmp(text->folder, ".") == 0)
        return arena_copy(text->arena, path);
    return arena_keep(text->arena, g_build_filename(text->folder, path, nullptr), g_free);
}

/* What a plan reads ends up in the database, so it may not read just any file, such as one with passwords. */
static bool check_is_sql(const char *path, Error **error)
{
    const char *extension = strrchr(path, '.');
    return (extension && g_ascii_strcasecmp(extension, ".sql") == 0) ||
           error_set(error, ERROR_REFUSED, "sql_file reads only files named *.sql, and not %s", path);
}

const char *plan_text_file(PlanText *text, const char *path, FileKind kind, Error **error)
{
    if (kind == FILE_SQL && !check_is_sql(path, error))
        return nullptr;
    const PlanPair *known = plan_pairs_find(text->files, path);
    if (known)
        return known->text;
    if (text->sealed) {
        error_set(error, ERROR_REFUSED, "%s was not stored with the plan; write its path out, as in sql_file(\"%s\")",
                  path, path);
        return nullptr;
    }
    const char *located = plan_text_locate(text, path);
    const char *real = arena_keep(text->arena, realpath(located, nullptr), free);
    if ((kind == FILE_SQL && real && !check_is_sql(real, error)) || !add_file(text, path, located, error))
        return nullptr;
    return plan_pairs_find(text->files, path)->text;
}

bool plan_text_add_settings(PlanText *text, const char *const *settings, Error **error)
{
    GPtrArray *given = arena_list(text->arena);
    for (; settings && *settings; settings++) {
        const char *equals = strchr(*settings, '=');
        if (!g_utf8_validate(*settings, -1, nullptr))
            return error_set(error, ERROR_REFUSED, "a value of --set is not UTF-8 text");
        if (!equals || equals == *settings)
            return error_set(error, ERROR_REFUSED, "--set takes name=value, not \"%s\"", *settings);
        g_autofree char *name = g_strndup(*settings, (size_t)(equals - *settings));
        const PlanPair *twin = plan_pairs_find(given, name);
        if (twin && strcmp(twin->text, equals + 1) != 0)
            return error_set(error, ERROR_REFUSED, "--set gives \"%s\" two values", name);
        if (!twin)
            plan_pairs_add(text->arena, given, name, equals + 1);
    }
    FOR_EACH (PlanPair, setting, given) {
        g_ptr_array_remove(text->settings, (void *)plan_pairs_find(text->settings, setting->name));
        g_ptr_array_add(text->settings, setting);
    }
    return true;
}

static json_t *store_pairs(const GPtrArray *pairs)
{
    json_t *list = json_array();
    FOR_EACH (const PlanPair, pair, pairs)
        json_array_append_new(list, json_pack("[ss]", pair->name, pair->text));
    return list;
}

char *plan_text_store(const PlanText *text)
{
    g_autofree char *folder = g_uri_escape_string(text->absolute_folder, "/", false); /* a path may be any bytes */
    json_t *stored = json_pack("{si ss ss so so}", "format", STORED_FORMAT, "name", text->default_name, "folder",
                               folder, "files", store_pairs(text->files), "settings", store_pairs(text->settings));
    char *dumped = json_dumps(stored, JSON_COMPACT | JSON_ENSURE_ASCII), *copy = g_strdup(dumped);
    free(dumped);
    json_decref(stored);
    return copy;
}

static bool restore_pairs(Arena *arena, json_t *list, GPtrArray *pairs)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name, *text;
        if (json_unpack(json_array_get(list, i), "[ss]", &name, &text) != 0)
            return false;
        plan_pairs_add(arena, pairs, name, text);
    }
    return true;
}

static PlanText *restore_text(Arena *arena, json_t *stored)
{
    int format;
    const char *name, *folder;
    json_t *files, *settings;
    if (json_unpack(stored, "{si ss ss so so}", "format", &format, "name", &name, "folder", &folder, "files", &files,
                    "settings", &settings) != 0)
        return nullptr;
    PlanText *text = new_text(arena, name, arena_keep(arena, g_uri_unescape_string(folder, nullptr), g_free));
    text->sealed = true;
    const bool whole = format == STORED_FORMAT && text->folder && restore_pairs(arena, files, text->files) &&
                       text->files->len > 0 && restore_pairs(arena, settings, text->settings);
    return whole ? text : nullptr;
}

PlanText *plan_text_restore(Arena *arena, const char *stored, Error **error)
{
    json_t *json = json_loads(stored, 0, nullptr);
    PlanText *text = restore_text(arena, json);
    json_decref(json);
    if (!text)
        error_set(error, ERROR_REFUSED, "the stored plan is damaged, or was written by a newer batchfix");
    return text;
}
