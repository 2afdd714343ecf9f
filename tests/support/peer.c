#include "support/peer.h"

#include "support/database.h"

typedef struct {
    TestServers servers;
    Fixture fixture;
} Peer;

static void close_peer(void *pointer)
{
    Peer *peer = pointer;
    arena_free(peer->fixture.arena);
    g_autoptr(GPtrArray) logins = g_ptr_array_new();
    test_database_release(&peer->servers, peer->fixture.product, logins);
    test_databases_drop(&peer->servers);
}

Fixture *peer_open(Fixture *f, DbProduct product)
{
    const char *name = arena_printf(f->arena, "test_%08x", g_random_int()); /* must outlive close_peer */
    Peer *peer = arena_keep(f->arena, arena_struct(f->arena, Peer), close_peer);
    peer->servers = (TestServers){.arena = arena_new(), .database = name};
    peer->fixture = (Fixture){.product = product, .arena = arena_new(), .folder = fixture_path(f, name)};
    assert_int_equal(0, g_mkdir_with_parents(peer->fixture.folder, 0700));
    test_database_open(&peer->servers, &peer->fixture);
    return &peer->fixture;
}
