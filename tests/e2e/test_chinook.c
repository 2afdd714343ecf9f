/* Fixes on the Chinook sample database, where that is at hand. */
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
        f, nullptr, "(SELECT r.name FROM album a JOIN artist r USING (artist_id) WHERE a.album_id = track.album_id)",
        nullptr);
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

/* PostgreSQL's dump spells InvoiceLine as invoice_line. */
static const char *spelled(Fixture *f, const char *text)
{
    g_autoptr(GRegex) hump = g_regex_new("\\b([A-Z][a-z]+)([A-Z][a-z]+)", 0, 0, nullptr);
    return f->product == DB_POSTGRESQL
               ? arena_keep(f->arena, g_regex_replace(hump, text, -1, 0, "\\L\\1_\\2", 0, nullptr), g_free)
               : text;
}

/* After the plan of `fields`, `query` gives `expected`; after its backout, the two tables are as they were. */
static void exercise(Fixture *f, const char *fields, const char *query, const char *expected, const char *parent,
                     const char *child)
{
    const char *parents = table_contents(f, parent), *children = table_contents(f, spelled(f, child));
    write_plan(f, "name = '%s', table = '%s', %s", parent, parent, spelled(f, fields));
    batchfix(f, 0, "rehearse fix.lua --yes");
    run_plan(f, 0);
    assert_sql(f, expected, "%s", spelled(f, query));
    batchfix(f, 0, "backout %s --yes", parent);
    assert_contents(f, parent, parents);
    assert_contents(f, spelled(f, child), children);
}

static void artists_without_albums_go(Fixture *f)
{
    exercise(f,
             "where = 'NOT EXISTS (SELECT 1 FROM Album a WHERE a.ArtistId = Artist.ArtistId)', delete = true,"
             " expect = { min = 71, max_deleted = 71 }",
             "SELECT COUNT(*) FROM Artist", "204", "Artist", "Album");
}

static void old_invoices_are_archived(Fixture *f)
{
    sql(f, "CREATE TABLE invoices_old AS SELECT * FROM Invoice WHERE 1 = 0");
    sql(f, "CREATE TABLE lines_old AS SELECT * FROM %s WHERE 1 = 0", spelled(f, "InvoiceLine"));
    const char *archived = "SELECT (SELECT COUNT(*) FROM invoices_old), (SELECT COUNT(*) FROM lines_old)";
    exercise(
        f,
        "where = \"InvoiceDate < '2022-01-01'\", expect = { max_deleted = 537 }, delete = { archive = 'invoices_old',"
        " children = { { table = 'InvoiceLine', archive = 'lines_old' } } }",
        archived, "83|454", "Invoice", "InvoiceLine");
    assert_sql(f, "0|0", "%s", archived);
}

static void twin_playlists_are_merged(Fixture *f)
{
    exercise(
        f,
        "where = 'PlaylistId > :kept', from = { query = 'SELECT PlaylistId, (SELECT MIN(o.PlaylistId) FROM Playlist o"
        " WHERE o.Name = p.Name) AS kept FROM Playlist p WHERE PlaylistId = 8' }, each = {"
        " 'INSERT INTO PlaylistTrack SELECT :kept, TrackId FROM PlaylistTrack t WHERE PlaylistId = :PlaylistId AND NOT"
        " EXISTS (SELECT 1 FROM PlaylistTrack k WHERE k.PlaylistId = :kept AND k.TrackId = t.TrackId)',"
        " 'DELETE FROM PlaylistTrack WHERE PlaylistId = :PlaylistId',"
        " 'DELETE FROM Playlist WHERE PlaylistId = :PlaylistId' }, capture = { { table = 'Playlist' },"
        " { table = 'PlaylistTrack', on = 'PlaylistId IN (:PlaylistId, :kept)' } }",
        "SELECT PlaylistId, COUNT(*) FROM PlaylistTrack WHERE PlaylistId IN (1, 8) GROUP BY PlaylistId", "1|3290",
        "Playlist", "PlaylistTrack");
}

static void customers_are_masked(Fixture *f)
{
    exercise(f,
             "where = '1 = 1', sets = { 'Email', 'PostalCode' }, update = function(row)"
             " local code = row.PostalCode; return { Email = row.CustomerId .. '@masked.invalid',"
             " PostalCode = code == db.null and code or code:sub(1, 1) .. 'xx' } end",
             "SELECT COUNT(*) FROM Customer WHERE PostalCode = '0xx' AND Email LIKE '%@masked.invalid'", "6",
             "Customer", "Invoice");
}

/* Loading takes longer than any of them. */
static void exercises_run_and_back_out(Fixture *f)
{
    load_chinook(f);
    tracks_get_a_composer(f);
    artists_without_albums_go(f);
    old_invoices_are_archived(f);
    twin_playlists_are_merged(f);
    customers_are_masked(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(exercises_run_and_back_out),
    };
    return RUN_TESTS(tests);
}
