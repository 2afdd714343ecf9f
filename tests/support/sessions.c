#include "support/sessions.h"

Session *open_session_to(Fixture *f, const char *url, SessionAccess access)
{
    Error *error = nullptr;
    const Address *address = arena_keep(f->arena, address_parse(url, nullptr, &error), (GDestroyNotify)address_free);
    assert_ok(address, &error);
    Session *session = session_open(address, access, &error);
    assert_ok(session, &error);
    return arena_keep(f->arena, session, (GDestroyNotify)session_close);
}

Session *open_session(Fixture *f, SessionAccess access)
{
    return open_session_to(f, f->url, access);
}

void set_up_session(Fixture *f, Session *session, const char *statement)
{
    Error *error = nullptr;
    GPtrArray *statements = arena_list(f->arena);
    arena_add(f->arena, statements, "%s", statement);
    assert_ok(session_set_up(session, statements, &error), &error);
}

const Table *find_table(Fixture *f, Session *session, const char *written)
{
    Error *error = nullptr;
    const Table *table = catalog_find(session, f->arena, written, &error);
    assert_ok(table, &error);
    return table;
}
