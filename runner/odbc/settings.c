#include "odbc/settings.h"

#include <odbcinst.h>
#include <string.h>

#include "base/redact.h"

typedef struct {
    const char *key;
    const char *written;
} Attribute;

struct Settings {
    Arena *arena;
    GPtrArray *attributes;
};

Settings *settings_new(Arena *arena)
{
    Settings *settings = arena_struct(arena, Settings);
    *settings = (Settings){arena, arena_list(arena)};
    return settings;
}

static char **names_of(const Settings *settings, const char *keys)
{
    return arena_keep(settings->arena, g_strsplit(keys, "|", 0), (GDestroyNotify)g_strfreev);
}

static Attribute *find(const Settings *settings, const char *keys)
{
    for (char **name = names_of(settings, keys); *name; name++) {
        FOR_EACH (Attribute, attribute, settings->attributes) {
            if (g_ascii_strcasecmp(attribute->key, *name) == 0)
                return attribute;
        }
    }
    return nullptr;
}

static const char *replaced(Arena *arena, const char *text, const char *old, const char *new)
{
    GString *copy = g_string_new(text);
    g_string_replace(copy, old, new, 0);
    return arena_keep(arena, g_string_free(copy, false), g_free);
}

static const char *unbraced(Arena *arena, const char *written)
{
    if (written[0] != '{')
        return written;
    return replaced(arena, arena_printf(arena, "%.*s", (int)strlen(written) - 2, written + 1), "}}", "}");
}

const char *settings_get(const Settings *settings, const char *keys)
{
    const Attribute *attribute = find(settings, keys), *dsn = find(settings, "DSN");
    const char *value = attribute ? unbraced(settings->arena, attribute->written) : nullptr;
    for (char **name = names_of(settings, keys); dsn && !value && *name; name++)
        value = settings_read_ini(settings->arena, "ODBC.INI", unbraced(settings->arena, dsn->written), *name);
    return value && *value ? value : nullptr;
}

bool settings_in_braces(const Settings *settings, const char *keys)
{
    const Attribute *attribute = find(settings, keys);
    return attribute && attribute->written[0] == '{';
}

void settings_set(Settings *settings, const char *keys, const char *value)
{
    for (Attribute *old = find(settings, keys); old; old = find(settings, keys))
        g_ptr_array_remove(settings->attributes, old);
    if (value) {
        Attribute *attribute = arena_struct(settings->arena, Attribute);
        *attribute = (Attribute){names_of(settings, keys)[0], value};
        g_ptr_array_add(settings->attributes, attribute);
    }
}

void settings_set_braced(Settings *settings, const char *keys, const char *value)
{
    Arena *arena = settings->arena;
    settings_set(settings, keys, value ? arena_printf(arena, "{%s}", replaced(arena, value, "}", "}}")) : nullptr);
}

/* NULL if a brace stays open, or if more follows it. */
static const char *value_end(const char *value)
{
    if (*value != '{')
        return value + strcspn(value, ";");
    const char *close = strchr(value, '}');
    while (close && close[1] == '}')
        close = strchr(close + 2, '}');
    const char *end = close ? close + 1 + strspn(close + 1, " ") : nullptr;
    return end && (*end == ';' || *end == '\0') ? end : nullptr;
}

static const char *trimmed(Arena *arena, const char *start, const char *end)
{
    return g_strstrip(arena_printf(arena, "%.*s", (int)(end - start), start));
}

static bool is_secret(Arena *arena, const char *text)
{
    const char *lower = arena_keep(arena, g_ascii_strdown(text, -1), g_free);
    return strstr(lower, "pwd") || strstr(lower, "password");
}

bool settings_parse(Settings *settings, const char *text, Error **error)
{
    Arena *arena = settings->arena;
    for (const char *at = text + strspn(text, "; "); *at; at += strspn(at, "; ")) {
        const char *equals = at + strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-. ");
        const char *value = *equals == '=' && equals > at ? equals + 1 + strspn(equals + 1, " ") : nullptr;
        const char *end = value ? value_end(value) : nullptr;
        if (!end) {
            error_set(error, ERROR_REFUSED, "attribute %u of the connection string is not KEY=VALUE or KEY={VALUE}",
                      settings->attributes->len + 1);
            return error_hint(error, "Put a value that holds \";\" in braces, and double each \"}\" inside them.");
        }
        const char *key = trimmed(arena, at, equals), *written = trimmed(arena, value, end);
        if (is_secret(arena, key))
            redact_register(unbraced(arena, written));
        /* Some drivers would take the first and some the last. */
        if (find(settings, key))
            return error_set(error, ERROR_REFUSED, "the connection string has \"%s\" twice", key);
        settings_set(settings, key, written);
        at = end;
    }
    return true;
}

static char *join(const Settings *settings, Arena *arena, bool with_secrets)
{
    GPtrArray *parts = arena_list(arena);
    FOR_EACH (const Attribute, attribute, settings->attributes) {
        char *part = arena_printf(arena, "%s=%s", attribute->key, attribute->written);
        if (with_secrets || !is_secret(arena, part))
            g_ptr_array_add(parts, part);
    }
    return arena_join(arena, parts, ";");
}

char *settings_text(const Settings *settings, Arena *arena)
{
    return join(settings, arena, true);
}

const char *settings_display(const Settings *settings)
{
    return join(settings, settings->arena, false);
}

const char *settings_read_ini(Arena *arena, const char *file, const char *section, const char *key)
{
    char value[1024] = "";
    SQLGetPrivateProfileString(section, key, "", value, sizeof value, file);
    return *value ? arena_copy(arena, value) : nullptr;
}

GPtrArray *settings_ini_sections(Arena *arena, const char *file)
{
    constexpr int ROOM = 32768;
    char *names = arena_alloc(arena, ROOM + 2);
    SQLGetPrivateProfileString(nullptr, nullptr, "", names, ROOM, file);
    GPtrArray *sections = arena_list(arena);
    for (char *name = names; *name; name += strlen(name) + 1)
        g_ptr_array_add(sections, name);
    return sections;
}
