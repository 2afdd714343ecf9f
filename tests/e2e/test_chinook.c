/* A fix on the Chinook sample database, where that is at hand. */
#include <string.h>

#include "support/support.h"

/* The servers' dumps begin by making a database of their own, which is left out. */
static void load_chinook(Fixture *f)
{
    const char *name = arena_printf(f->arena, "chinook/Chinook_%s.sql", per_engine(f, "Sqlite", "PostgreSql", "MySql"));
    const char *tables = strstr(read_file(f, data_path(f->arena, name)), "CREATE TABLE");
    assert_non_null(tables);
    run_sql_file(f, write_file(f, "chinook.sql", "BEGIN;\n%s\nCOMMIT;\n", tables));
}

static void tracks_get_a_composer(Fixture *f)
{
    load_chinook(f);
    make_twin(f, "Track", "twin");
    const char *before = table_contents(f, "Track");
    write_file(f, "pre.lua",
               "it('977 tracks have no composer', function()\n"
               "  assert.equal(977, db.value 'SELECT COUNT(*) FROM Track WHERE Composer IS NULL')\n"
               "  remember('length', db.value 'SELECT SUM(Milliseconds) FROM Track')\n"
               "end)");
    write_file(f, "post.lua",
               "it('all have one, and are as long as before', function()\n"
               "  assert.no_rows('SELECT Name FROM Track WHERE Composer IS NULL')\n"
               "  assert.equal(977, db.value 'SELECT COUNT(*) FROM :before(Track) WHERE Composer IS NULL')\n"
               "  assert.equal(recall('length'), db.value 'SELECT SUM(Milliseconds) FROM Track')\n"
               "end)");
    const char *performer = per_engine(
        f, NULL, "(SELECT r.name FROM album a JOIN artist r USING (artist_id) WHERE a.album_id = track.album_id)",
        NULL);
    if (!performer)
        performer = "(SELECT r.Name FROM Album a JOIN Artist r USING (ArtistId) WHERE a.AlbumId = Track.AlbumId)";
    write_plan(f,
               "table = 'Track', where = 'Composer IS NULL', update = { Composer = '%s' },"
               " expect = { min = 977, max = 977 }, pre = 'pre.lua', post = 'post.lua'",
               performer);
    run_plan(f, 0);
    assert_status(f, "fix", "completed=977 pre=passed post=passed");
    sql(f, "UPDATE twin AS Track SET Composer = %s WHERE Composer IS NULL", performer);
    assert_same_rows(f, "Track", "twin");

    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "Track", before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(tracks_get_a_composer),
    };
    return RUN_TESTS(tests);
}
