/* Any text is parsed or refused, and what is displayed is again an address. Nothing connects. */
#include <stdint.h>

#include "base/redact.h"
#include "odbc/address.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const starts[] = {
        "",
        "sqlite:",
        "postgresql://",
        "mysql://u:",
        "postgres://localhost/d?sslmode=",
        "Driver=psqlodbca.so;pqopt=",
        "Driver=libmaodbc.so;PWD=",
        "Driver=libsqlite3odbc.so;Database=",
    };
    if (size == 0)
        return 0;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Error) error = nullptr;
    g_autofree char *rest = g_strndup((const char *)data + 1, size - 1);
    const char *text = arena_printf(arena, "%s%s", starts[data[0] % G_N_ELEMENTS(starts)], rest);
    g_autoptr(Address) address = address_parse(text, nullptr, &error);
    g_assert(address || error_is(error, ERROR_REFUSED));
    g_assert(redact(arena, text));
    if (address && g_uri_peek_scheme(text)) {
        g_autoptr(Address) again = address_parse(address_display(address), nullptr, nullptr);
        g_assert(again && g_str_equal(address_display(again), address_display(address)));
    }
    return 0;
}
