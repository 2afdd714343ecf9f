/* A copy drifts at random. The audit finds exactly the drift, a sync removes it, and a backout restores it. */
#include "support/peer.h"
#include "support/support.h"

constexpr int ROWS = 200;
constexpr int FIRST_SEED = 1000;

/* SQL that every engine reads alike. No two values of a column are the same. */
static const struct {
    const char *name;
    const char *values[6];
} columns[] = {
    {"name", {"NULL", "''", "'x'", "'X'", "'x '", "'it''s \xc3\xa9\xf0\x9f\x99\x82'"}},
    {"amount", {"NULL", "0", "1.5", "-1.5", "1.51", "9999999999.99"}},
    {"n", {"NULL", "0", "-1", "9007199254740992", "9007199254740993", "9223372036854775807"}},
    {"born", {"NULL", "'2024-02-29'", "'2024-03-01'", "'1970-01-01'", "'1000-01-01'", "'9999-12-31'"}},
    {"seen",
     {"NULL", "'2024-10-27 02:30:00'", "'2024-10-27 02:30:00.000001'", "'2024-10-27 02:30:00.5'",
      "'2024-10-27 00:00:00'", "'1969-12-31 23:59:59'"}},
};

constexpr int COLUMNS = G_N_ELEMENTS(columns);
constexpr int CHOICES = G_N_ELEMENTS(columns[0].values);

typedef struct {
    Arena *arena;
    GRand *random;
    GPtrArray *source, *copy;             /* rows, for VALUES */
    GPtrArray *changed_keys, *extra_keys; /* lines of the export */
    int same, different, missing, extra;
    int in_column[COLUMNS];
} Drift;

static const char *row_of(Drift *drift, int id, const int *choices)
{
    GPtrArray *values = arena_list(drift->arena);
    for (int i = 0; i < COLUMNS; i++)
        g_ptr_array_add(values, (void *)columns[i].values[choices[i]]);
    return arena_printf(drift->arena, "(%d, 'p%d', %s)", id / 2, id % 2, arena_join(drift->arena, values, ", "));
}

static const char *change_columns(Drift *drift, int *choices)
{
    GPtrArray *names = arena_list(drift->arena);
    const int changed = g_rand_int_range(drift->random, 1, 1 << COLUMNS);
    for (int i = 0; i < COLUMNS; i++) {
        if (changed & 1 << i) {
            choices[i] = (choices[i] + g_rand_int_range(drift->random, 1, CHOICES)) % CHOICES;
            drift->in_column[i]++;
            g_ptr_array_add(names, (void *)columns[i].name);
        }
    }
    return arena_join(drift->arena, names, " ");
}

static void add_row(Drift *drift, int id)
{
    Arena *arena = drift->arena;
    int choices[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        choices[i] = g_rand_int_range(drift->random, 0, CHOICES);
    const int fate = g_rand_int_range(drift->random, 0, 8);
    const char *key = arena_printf(arena, "%d,p%d", id / 2, id % 2);
    if (fate != 0)
        g_ptr_array_add(drift->source, (void *)row_of(drift, id, choices));
    if (fate == 0) {
        drift->extra++;
        arena_add(arena, drift->extra_keys, "%s,extra", key);
    } else if (fate == 1) {
        drift->missing++;
        arena_add(arena, drift->changed_keys, "%s,missing", key);
        return;
    } else if (fate <= 3) {
        drift->different++;
        arena_add(arena, drift->changed_keys, "%s,different: %s", key, change_columns(drift, choices));
    } else {
        drift->same++;
    }
    g_ptr_array_add(drift->copy, (void *)row_of(drift, id, choices));
}

static void lay(Fixture *f, const char *table, const GPtrArray *rows)
{
    sql(f,
        "CREATE TABLE %s (id INTEGER, part VARCHAR(5), name VARCHAR(20)%s, amount NUMERIC(12, 2), n BIGINT, born DATE, "
        "seen %s, PRIMARY KEY (id, part))",
        table, per_engine(f, "", "", " CHARACTER SET utf8mb4"), per_engine(f, "TIMESTAMP", "TIMESTAMP", "DATETIME(6)"));
    sql(f, "INSERT INTO %s VALUES %s", table, arena_join(f->arena, rows, ", "));
}

static void assert_audit_finds(Fixture *f, const Drift *drift, const char *link)
{
    Arena *arena = f->arena;
    const json_t *audit = program_json(batchfix(f, 3, "audit fix.lua --json -o keys.csv %s", link));
    assert_json(audit, arena_printf(arena, "same=%d different=%d missing=%d extra=%d", drift->same, drift->different,
                                    drift->missing, drift->extra));
    for (int i = 0; i < COLUMNS; i++)
        assert_int_equal(drift->in_column[i], json_int_at(json_object_get(audit, "columns"), columns[i].name));
    g_autoptr(GString) keys = g_string_new(read_file(f, "keys.csv"));
    g_string_replace(keys, "\r", "", 0);
    g_string_replace(keys, "\xef\xbb\xbf", "", 1);
    assert_lines_at("keys.csv",
                    arena_printf(arena, "id,part,batchfix_error\n%s\n%s\n",
                                 arena_join(arena, drift->changed_keys, "\n"),
                                 arena_join(arena, drift->extra_keys, "\n")),
                    keys->str);
    assert_int_equal(0, count_tables(f, "batchfix%"));
}

static void drift_from(Fixture *f, Fixture *origin, guint32 seed)
{
    Arena *arena = f->arena;
    g_autoptr(GRand) random = g_rand_new_with_seed(FIRST_SEED + seed * DB_OTHER + f->product);
    Drift drift = {
        arena, random, arena_list(arena), arena_list(arena), arena_list(arena), .extra_keys = arena_list(arena)};
    for (int id = 0; id < ROWS; id++)
        add_row(&drift, id);
    lay(origin, "original", drift.source);
    lay(f, "wanted", drift.source);
    lay(f, "copy", drift.copy);
    const char *drifted = table_contents(f, "copy");
    const char *link = origin == f ? "" : arena_printf(arena, "--link 'there=%s'", origin->url);
    write_plan(f,
               "table = 'copy', from = { query = 'SELECT * FROM original', %s }, sync = { delete = true }, "
               "expect = { max_deleted = %d }, partitions = 3",
               origin == f ? "" : "link = 'there'", drift.extra);
    assert_audit_finds(f, &drift, link);
    assert_contents(f, "copy", drifted);

    const int keys = drift.different + drift.missing + drift.extra;
    assert_json(program_json(batchfix(f, 0, "run fix.lua --yes --json %s", link)),
                arena_printf(arena, "total=%d completed=%d", keys, keys));
    assert_same_rows(f, "copy", "wanted");
    assert_int_equal(0, count_tables(f, "batchfix%source"));
    batchfix(f, 0, "audit fix %s", link);
    batchfix(f, 0, "backout fix --yes");
    assert_contents(f, "copy", drifted);
}

static void within_one_database(Fixture *f)
{
    drift_from(f, f, DB_OTHER);
}

static void from_sqlite(Fixture *f)
{
    drift_from(f, peer_open(f, DB_SQLITE), DB_SQLITE);
}

static void from_postgresql(Fixture *f)
{
    drift_from(f, peer_open(f, DB_POSTGRESQL), DB_POSTGRESQL);
}

static void from_mariadb(Fixture *f)
{
    drift_from(f, peer_open(f, DB_MARIADB), DB_MARIADB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_ENGINE(within_one_database), ON_EVERY_ENGINE(from_sqlite),
                                       ON_EVERY_ENGINE(from_postgresql), ON_EVERY_ENGINE(from_mariadb)};
    return RUN_TESTS(tests);
}
