#include "base/redact.h"

#include <pthread.h>
#include <string.h>

#define MASK "***"

constexpr int SHORTEST_SECRET = 6;
constexpr int LONGEST_WORD = 15;

static struct {
    pthread_mutex_t lock;
    GPtrArray *secrets; /* longest first, since one may hold another */
    GRegex *places;
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A value ends at a double quote unless that is escaped, as a string of JSON does. */
#define UNTIL(ends) "(?:\\\\.|[^\"\\\\\\n" ends "])++"
#define IN_BRACES "\\{(?:\\}\\}|[^}\\n])*+\\}(?=[;\"'\\s]|$)"
#define ODBC_VALUE "(?:" IN_BRACES "|\\{" UNTIL("") "|" UNTIL(";") ")"
#define KEY "(?:pwd|password|tlskeypwd|sslpassword)"

/* In each, the first group is kept. They ask for their surroundings, so that SQL on a column "password" is spared. */
static const char *const places[] = {
    "(://[^\\s:/\"]*+:)(?:\\\\.|[^\\s\"\\\\])+(?=@)",
    "([?&]" KEY "=)" UNTIL("&\\s"),
    "(; *" KEY " *= *)" ODBC_VALUE,
    "(\\b(?-i:PWD)=)" ODBC_VALUE,
    "(\\b" KEY "=)" ODBC_VALUE "(?=; *\\w+=)",
    "(\\b(?:host|port|dbname|user)=[^\\s,]++ +" KEY "=)(?:'(?:\\\\.|[^'\"\\\\\\n])*+'|" UNTIL("\\s") ")",
    nullptr,
};

static bool is_distinctive(const char *secret)
{
    const size_t length = strlen(secret);
    const bool is_word = strspn(secret, G_CSET_a_2_z G_CSET_A_2_Z "_") == length && length <= LONGEST_WORD;
    const bool is_numeral = strspn(secret, G_CSET_DIGITS ".,-") == length;
    return length >= SHORTEST_SECRET && !is_word && !is_numeral;
}

void redact_register(const char *secret)
{
    if (!secret || !is_distinctive(secret))
        return;
    pthread_mutex_lock(&registry.lock);
    if (!registry.secrets)
        registry.secrets = g_ptr_array_new();
    if (!g_ptr_array_find_with_equal_func(registry.secrets, secret, g_str_equal, nullptr)) {
        guint at = 0;
        while (at < registry.secrets->len && strlen(registry.secrets->pdata[at]) > strlen(secret))
            at++;
        g_ptr_array_insert(registry.secrets, (int)at, g_strdup(secret));
    }
    pthread_mutex_unlock(&registry.lock);
}

static char *mask_places(const char *text)
{
    if (!registry.places) {
        g_autofree char *any = g_strjoinv("|", (char **)places);
        g_autofree char *pattern = g_strconcat("(?|", any, ")", nullptr);
        registry.places = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, nullptr);
    }
    char *masked = g_regex_replace(registry.places, text, -1, 0, "\\1" MASK, 0, nullptr);
    return masked ? masked : g_strdup(MASK);
}

const char *redact(Arena *arena, const char *text)
{
    if (!text)
        return nullptr;
    GString *masked = g_string_new(text);
    pthread_mutex_lock(&registry.lock);
    for (guint i = 0; registry.secrets && i < registry.secrets->len; i++)
        g_string_replace(masked, registry.secrets->pdata[i], MASK, 0);
    char *result = strpbrk(masked->str, "@=") ? mask_places(masked->str) : g_strdup(masked->str);
    pthread_mutex_unlock(&registry.lock);
    g_string_free(masked, true);
    return arena_keep(arena, result, g_free);
}
