#include "source/link.h"

#include "base/text.h"
#include "source/names.h"
#include "sql/dialect.h"

Session *link_open(GHashTable *links, const char *name, const Session *main, const Plan *plan, Error **error)
{
    const Address *address = g_hash_table_lookup(links, name);
    if (!address) {
        g_autoptr(Arena) arena = arena_new();
        error_set(error, ERROR_REFUSED, "link \"%s\" is not given", name);
        error_hint(error, "Add --link %s=DB.", text_shell_word(arena, name));
        return nullptr;
    }
    g_autoptr(Session) session = session_open(address, SESSION_READER, error);
    if (session && (!plan || !g_str_equal(session_dialect(session)->name, session_dialect(main)->name) ||
                    names_set_up(session, plan, error)))
        return g_steal_pointer(&session);
    error_prefix(error, "link \"%s\"", name);
    return nullptr;
}
