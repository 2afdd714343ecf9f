#include "cli/format.h"

bool format_choose(Cli *cli, const char *text, unsigned further, Format *format)
{
    static const char *const names[] = {"text", "json", "prometheus", "tap", "junit"};
    *format = cli->json ? FORMAT_JSON : FORMAT_TEXT;
    if (!text)
        return true;
    GPtrArray *allowed = arena_list(cli->arena);
    for (Format each = 0; each < G_N_ELEMENTS(names); each++) {
        if (each > FORMAT_JSON && !(further & FORMAT_BIT(each)))
            continue;
        g_ptr_array_add(allowed, (void *)names[each]);
        if (g_ascii_strcasecmp(text, names[each]) != 0)
            continue;
        *format = each;
        return !cli->json || each == FORMAT_JSON ||
               error_set(&cli->error, ERROR_REFUSED, "--json and --format %s contradict each other", text);
    }
    error_set(&cli->error, ERROR_REFUSED, "--format: %s has no format \"%s\"", cli->command->name, text);
    return error_hint(&cli->error, "It has: %s.", arena_join(cli->arena, allowed, ", "));
}
