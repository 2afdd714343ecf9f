#include "lua/remember.h"

#include <jansson.h>

#include "lua/tables.h"
#include "lua/values.h"

constexpr int MAX_DEPTH = 32;
constexpr int MAX_NAMES = 1000;
constexpr int MAX_NAME_BYTES = 1000;
constexpr int MAX_MEGABYTES = 2; /* over all names */
constexpr int MAX_BYTES = MAX_MEGABYTES * 1024 * 1024;

static const char *const kind_names[] = {
    [VALUE_NULL] = "null",   [VALUE_TEXT] = "text",       [VALUE_INTEGER] = "integer", [VALUE_DECIMAL] = "decimal",
    [VALUE_FLOAT] = "float", [VALUE_BOOLEAN] = "boolean", [VALUE_BYTES] = "bytes",
};

static void free_string(void *string)
{
    g_string_free(string, true);
}

static void free_json(void *json)
{
    json_decref(json);
}

static int append_dumped(const char *buffer, size_t size, void *encoded)
{
    g_string_append_len(encoded, buffer, (gssize)size);
    return 0;
}

[[noreturn]] static void refuse_size(lua_State *lua)
{
    sandbox_raise(lua, "a run remembers at most %d names and %d MB; keep a count or a sum instead of the rows",
                  MAX_NAMES, MAX_MEGABYTES);
}

static bool encode_scalar(lua_State *lua, int index, GString *encoded)
{
    g_autoptr(Arena) arena = arena_new();
    Value value;
    if (!values_read(lua, index, arena, &value))
        return false;
    if (value.kind == VALUE_BYTES)
        value.data = arena_keep(arena, g_base64_encode((const guchar *)value.data, value.length), g_free);
    const json_t *pair = arena_keep(arena, json_pack("[ss?]", kind_names[value.kind], value.data), free_json);
    return json_dump_callback(pair, append_dumped, encoded, JSON_COMPACT | JSON_ENSURE_ASCII) == 0;
}

/* A table's text is written as it is walked, so that its size is known before it takes much memory. */
static void encode(lua_State *lua, int index, GString *encoded, int depth)
{
    if (encoded->len > MAX_BYTES || (lua_type(lua, index) == LUA_TSTRING && lua_rawlen(lua, index) > MAX_BYTES))
        refuse_size(lua);
    if (!lua_istable(lua, index)) {
        if (!encode_scalar(lua, index, encoded))
            sandbox_raise(lua, "cannot remember %s", lua_isnil(lua, index) ? "nil" : "a function");
        return;
    }
    if (depth == MAX_DEPTH)
        sandbox_raise(lua, "cannot remember a table that holds itself, or is nested more than %d deep", MAX_DEPTH);
    g_string_append(encoded, "[\"table\"");
    const lua_Integer count = tables_push_keys(lua, index);
    const int keys = lua_gettop(lua);
    for (lua_Integer i = 1; i <= count; i++) {
        tables_push_entry(lua, index, keys, i);
        encode(lua, keys + 1, g_string_append_c(encoded, ','), depth + 1);
        encode(lua, keys + 2, g_string_append_c(encoded, ','), depth + 1);
        lua_pop(lua, 2);
    }
    lua_pop(lua, 1);
    g_string_append_c(encoded, ']');
}

static const char *check_name(lua_State *lua)
{
    size_t length;
    const char *name = luaL_checklstring(lua, 1, &length);
    luaL_argcheck(lua, length <= MAX_NAME_BYTES && g_utf8_validate_len(name, length, nullptr), 1,
                  "a name is short text");
    return name;
}

static int remember(lua_State *lua)
{
    GHashTable *remembered = suite_of(lua)->validation->host->remembered;
    const char *name = check_name(lua);
    lua_settop(lua, 2);
    GString *encoded = arena_keep(sandbox_scratch(lua), g_string_new(nullptr), free_string);
    encode(lua, 2, encoded, 0);

    size_t bytes = encoded->len, names = 1;
    GHashTableIter others;
    g_hash_table_iter_init(&others, remembered);
    for (void *other, *text; g_hash_table_iter_next(&others, &other, &text);) {
        if (strcmp(other, name) != 0) {
            bytes += strlen(text);
            names++;
        }
    }
    if (bytes > MAX_BYTES || names > MAX_NAMES)
        refuse_size(lua);
    g_hash_table_insert(remembered, g_strdup(name), g_strdup(encoded->str));
    return 0;
}

static void decode(lua_State *lua, const json_t *encoded, Arena *scratch)
{
    const char *kind = json_string_value(json_array_get(encoded, 0));
    luaL_checkstack(lua, LUA_MINSTACK, nullptr);
    if (g_strcmp0(kind, "table") == 0) {
        lua_newtable(lua);
        for (size_t i = 1; i < json_array_size(encoded); i += 2) {
            decode(lua, json_array_get(encoded, i), scratch);
            decode(lua, json_array_get(encoded, i + 1), scratch);
            lua_rawset(lua, -3);
        }
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(kind_names); i++) {
        if (g_strcmp0(kind, kind_names[i]) != 0)
            continue;
        Value value = value_of((ValueKind)i, json_string_value(json_array_get(encoded, 1)));
        if (value.kind == VALUE_BYTES)
            value.data = arena_keep(scratch, g_base64_decode(value.data, &value.length), g_free);
        values_push(lua, &value);
        return;
    }
    sandbox_raise(lua, "the remembered value is damaged");
}

static int recall(lua_State *lua)
{
    GHashTable *remembered = suite_of(lua)->validation->host->remembered;
    const char *name = check_name(lua), *encoded = g_hash_table_lookup(remembered, name);
    Arena *scratch = sandbox_scratch(lua);
    if (encoded) {
        decode(lua, arena_keep(scratch, json_loads(encoded, 0, nullptr), free_json), scratch);
        return 1;
    }
    lua_newtable(lua);
    GHashTableIter known;
    g_hash_table_iter_init(&known, remembered);
    for (void *other; g_hash_table_iter_next(&known, &other, nullptr);) {
        lua_pushboolean(lua, true);
        lua_setfield(lua, -2, other);
    }
    sandbox_raise(lua, "nothing was remembered as \"%s\"%s", name, tables_suggest(lua, -1, name));
}

void remember_open(lua_State *lua, Suite *suite)
{
    static const luaL_Reg functions[] = {{"remember", remember}, {"recall", recall}, {nullptr, nullptr}};
    suite_add_functions(lua, suite, functions);
}
