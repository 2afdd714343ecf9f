/* Random tables and plans: the fix equals plain SQL, and the backout leaves every table as it was but for later edits.
 * BATCHFIX_TEST_SEEDS=first,count runs other seeds. */
#include "support/support.h"

constexpr int ROWS = 12;
constexpr int USUAL_SEEDS = 10;

typedef struct {
    const char *type;
    const char *values[4];
} Kind;

static const Kind sqlite_kinds[] = {
    {"INTEGER", {"0", "-9223372036854775808", "9007199254740993", "7"}},
    {"REAL", {"0.1 + 0.2", "1e308", "-2.5", "4.9e-324"}},
    {"NUMERIC(12, 2)", {"0", "19.99", "-0.01", "5"}},
    {"TEXT COLLATE NOCASE", {"''", "'a '", "'A'", "'é😀' || char(9, 13, 10) || '\\N'"}},
    {"BLOB", {"x''", "x'00'", "x'00ff41'", "zeroblob(70000)"}},
    {"", {"1", "'1'", "1.0", "x'ff'"}},
    {"DATETIME", {"'2024-10-27 02:30:00.123456'", "'2024-10-27T02:30:00+02:00'", "1730000000", "'0001-01-01'"}},
    {"BOOLEAN", {"0", "1", "1", "0"}},
    {nullptr, {nullptr}},
};

static const Kind postgresql_kinds[] = {
    {"bigint", {"0", "-9223372036854775807", "9007199254740993", "7"}},
    {"numeric", {"1.0", "1.00", "-0.5", "1234567890123456789012345.000000001"}},
    {"numeric(12, 2)", {"0", "19.99", "-0.01", "5"}},
    {"float8", {"0.30000000000000004", "'-0'", "'1e308'", "'5e-324'"}},
    {"real", {"0.1", "16777217", "'1e-40'", "0"}},
    {"text", {"''", "'a '", "'A'", "E'é😀\\t\\r\\n\\\\N'"}},
    {"char(4)", {"''", "'a'", "'A'", "'abcd'"}},
    {"bytea", {"''", "'\\x5c783431'", "'\\x00ff41'", "decode(repeat('00ff', 35000), 'hex')"}},
    {"timestamptz",
     {"'2024-10-27 02:30:00.123456+02'", "'2024-10-27 02:30:00.123456+01'", "'infinity'", "'0044-03-15 BC'"}},
    {"timestamp(3)", {"'2024-03-31 02:30:00.123'", "'-infinity'", "'12345-01-01'", "'1970-01-01'"}},
    {"date", {"'2024-02-29'", "'infinity'", "'0044-03-15 BC'", "'1970-01-01'"}},
    {"interval", {"'1 day'", "'24 hours'", "'-1 month 3 seconds'", "'0'"}},
    {"json", {"'{\"b\":  1, \"b\": 2}'", "'null'", "'[1.0]'", "'\"\"'"}},
    {"jsonb", {"'{\"a\": 1.0}'", "'{\"a\": 1.00}'", "'null'", "'[]'"}},
    {"uuid", {"md5('a')::uuid", "md5('b')::uuid", "md5('c')::uuid", "md5('')::uuid"}},
    {"boolean", {"true", "false", "true", "false"}},
    {"integer[]", {"'{}'", "'{1,NULL}'", "'[0:1]={1,2}'", "'{{1},{2}}'"}},
    {"bit(3)", {"B'000'", "B'101'", "B'111'", "B'001'"}},
    {nullptr, {nullptr}},
};

static const Kind mariadb_kinds[] = {
    {"BIGINT UNSIGNED", {"0", "18446744073709551615", "9007199254740993", "7"}},
    {"DECIMAL(40, 10)", {"0", "19.99", "-0.0000000001", "1234567890123456789012345.000000001"}},
    {"DOUBLE", {"0.30000000000000004e0", "1e308", "-2.5", "0"}},
    {"FLOAT", {"0.1", "16777217", "1.2345678", "0"}},
    {"VARCHAR(20) CHARACTER SET utf8mb4", {"''", "'a '", "'A'", "'é😀\\t\\r\\n\\\\N'"}},
    {"TEXT CHARACTER SET latin1", {"''", "'a '", "'á'", "'a'"}},
    {"MEDIUMBLOB", {"''", "x'00'", "x'00ff41'", "REPEAT(x'00ff', 35000)"}},
    {"BINARY(3)", {"''", "x'01'", "x'00ff41'", "'a'"}},
    {"TIMESTAMP(6) NULL",
     {"'2024-10-27 02:30:00.123456'", "'2038-01-01'", "'1971-01-01'", "'2000-01-01 00:00:00.000001'"}},
    {"DATETIME(3)", {"'2024-03-31 02:30:00.123'", "'9999-12-31'", "'1000-01-01'", "'1970-01-01'"}},
    {"DATE", {"'2024-02-29'", "'9999-12-31'", "'1000-01-01'", "'1970-01-01'"}},
    {"TIME(2)", {"'-838:00:00'", "'00:00:00.01'", "'25:00:00'", "'12:00:00'"}},
    {"JSON", {"'{\"b\":  1}'", "'null'", "'[1.0]'", "'\"\"'"}},
    {"ENUM('2', '1', 'b')", {"'1'", "'2'", "'b'", "'1'"}},
    {"SET('x', 'y')", {"''", "'x'", "'x,y'", "'y'"}},
    {"BIT(10)", {"0", "5", "1023", "49"}},
    {"YEAR", {"0", "1901", "2155", "2000"}},
    {nullptr, {nullptr}},
};

typedef enum {
    BY_NUMBER,
    BY_IDENTITY,
    BY_PAIR,
    BY_TEXT,
    KEY_STYLES,
} KeyStyle;

/* Each table has the number `n`, from which its key follows; `mark` and `other` for edits; and pairs of columns a0 and
 * b0, a1 and b1, and so on, of random kinds. */
typedef struct {
    KeyStyle style;
    GPtrArray *kinds;
} Shape;

typedef struct {
    Fixture *f;
    Arena *arena;
    GRand *random;
    const char *name; /* of the plan, and the start of the tables' names */
    Shape shapes[4];
    int tables;
} World;

static int pick(const World *world, int count)
{
    return g_rand_int_range(world->random, 0, count);
}

static const Kind *pick_kind(const World *world)
{
    const Fixture *f = world->f;
    const Kind *kinds = f->product == DB_SQLITE  ? sqlite_kinds
                        : is_mariadb_or_mysql(f) ? mariadb_kinds
                                                 : postgresql_kinds;
    int count = 0;
    while (kinds[count].type)
        count++;
    return &kinds[pick(world, count)];
}

static const char *pick_value(const World *world, const Kind *kind)
{
    return pick(world, 5) ? kind->values[pick(world, G_N_ELEMENTS(kind->values))] : "NULL";
}

static const char *table_name(const World *world, int table)
{
    return arena_printf(world->arena, "%s_%d", world->name, table);
}

static const char *key_names(const World *world, KeyStyle style, const char *name)
{
    return style == BY_PAIR ? arena_printf(world->arena, "%s, %s_part", name, name) : name;
}

static const char *key_definition(const World *world, KeyStyle style, const char *name, const char *constraint)
{
    if (style == BY_PAIR)
        return arena_printf(world->arena, "%s INTEGER%s, %s_part VARCHAR(9)%s", name, constraint, name, constraint);
    return arena_printf(world->arena, "%s %s%s", name, style == BY_TEXT ? "VARCHAR(9)" : "INTEGER", constraint);
}

static const char *key_values(const World *world, KeyStyle style, int n)
{
    if (n == 0)
        return style == BY_PAIR ? "NULL, NULL" : "NULL";
    if (style == BY_PAIR)
        return arena_printf(world->arena, "%d, 'p%d'", n / 3, n % 3);
    return arena_printf(world->arena, style == BY_TEXT ? "'k%d'" : "%d", n);
}

/* References to earlier tables make chains and diamonds, and those to later ones and to itself make cycles. */
static void add_reference(const World *world, int table, GPtrArray *columns, GPtrArray *rows, GPtrArray *constraints)
{
    Arena *arena = world->arena;
    const int parent = table > 0 && pick(world, 3) ? pick(world, table) : pick(world, world->tables);
    const KeyStyle style = world->shapes[parent].style;
    const bool cascades = pick(world, 3), required = cascades && parent < table && pick(world, 2);
    const char *name = arena_printf(arena, "r%u", constraints->len);
    arena_add(arena, columns, "%s", key_definition(world, style, name, required ? " NOT NULL" : ""));
    for (guint row = 0; row < rows->len; row++) {
        const int n = required || pick(world, parent < table ? 4 : 2) ? 1 + pick(world, ROWS) : 0;
        rows->pdata[row] = arena_printf(arena, "%s, %s", (const char *)rows->pdata[row], key_values(world, style, n));
    }
    arena_add(arena, constraints, "FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s", key_names(world, style, name),
              table_name(world, parent), key_names(world, style, "id"), cascades ? "CASCADE" : "SET NULL");
}

static void add_pair(const World *world, Shape *shape, GPtrArray *columns, GPtrArray *rows)
{
    const Kind *kind = pick_kind(world);
    arena_add(world->arena, columns, "a%u %s, b%u %s", shape->kinds->len, kind->type, shape->kinds->len, kind->type);
    g_ptr_array_add(shape->kinds, (void *)kind);
    for (guint row = 0; row < rows->len; row++) {
        const char *first = pick_value(world, kind);
        rows->pdata[row] =
            arena_printf(world->arena, "%s, %s, %s", (const char *)rows->pdata[row], first, pick_value(world, kind));
    }
}

/* Adds to `later` the statements that must wait until all tables are there. */
static void make_table(World *world, int table, GPtrArray *later)
{
    Fixture *f = world->f;
    Arena *arena = world->arena;
    Shape *shape = &world->shapes[table];
    const char *name = table_name(world, table);
    GPtrArray *columns = arena_list(arena), *rows = arena_list(arena), *constraints = arena_list(arena);
    const char *identity = per_engine(f, "", " GENERATED ALWAYS AS IDENTITY", " AUTO_INCREMENT");
    arena_add(arena, columns, "%s, n INTEGER NOT NULL, mark VARCHAR(9), other INTEGER",
              key_definition(world, shape->style, "id", shape->style == BY_IDENTITY ? identity : " NOT NULL"));
    for (int n = 1; n <= ROWS; n++)
        arena_add(arena, rows, "%s, %d, 'old', 0", key_values(world, shape->style, n), n);
    for (int pairs = 2 + pick(world, 3); pairs > 0; pairs--)
        add_pair(world, shape, columns, rows);
    for (int references = pick(world, 2) + (table > 0); references > 0; references--)
        add_reference(world, table, columns, rows, constraints);
    arena_add(arena, columns, "twice INTEGER GENERATED ALWAYS AS (other + n * 2) STORED, PRIMARY KEY (%s)",
              key_names(world, shape->style, "id"));
    FOR_EACH (const char, constraint, constraints) {
        if (f->product == DB_SQLITE)
            arena_add(arena, columns, "%s", constraint);
        else
            arena_add(arena, later, "ALTER TABLE %s ADD %s", name, constraint);
    }
    sql(f, "CREATE TABLE %s (%s)", name, arena_join(arena, columns, ", "));
    sql(f, "INSERT INTO %s %sVALUES (%s%s)", name, per_engine(f, "", "OVERRIDING SYSTEM VALUE ", ""),
        arena_join(arena, rows, per_engine(f, "), (", ", DEFAULT), (", ", DEFAULT), (")),
        per_engine(f, "", ", DEFAULT", ", DEFAULT"));
}

static void make_tables(World *world)
{
    GPtrArray *later = arena_list(world->arena);
    world->tables = 2 + pick(world, 3);
    for (int table = 0; table < world->tables; table++)
        world->shapes[table] = (Shape){(KeyStyle)pick(world, KEY_STYLES), arena_list(world->arena)};
    if (world->f->product == DB_SQLITE) {
        sql(world->f, "PRAGMA foreign_keys = OFF");
        arena_add(world->arena, later, "PRAGMA foreign_keys = ON");
    }
    for (int table = 0; table < world->tables; table++)
        make_table(world, table, later);
    FOR_EACH (const char, statement, later)
        sql(world->f, "%s", statement);
}

static const char *contents(const World *world)
{
    GPtrArray *tables = arena_list(world->arena);
    for (int table = 0; table < world->tables; table++)
        arena_add(world->arena, tables, "%s", table_contents(world->f, table_name(world, table)));
    return arena_join(world->arena, tables, "\n--\n");
}

/* What the tables would hold after plain SQL. */
static const char *contents_after(const World *world, const char *first, const char *second)
{
    sql(world->f, "BEGIN");
    sql(world->f, "%s", first);
    if (second)
        sql(world->f, "%s", second);
    const char *after = contents(world);
    sql(world->f, "ROLLBACK");
    return after;
}

typedef enum {
    FORM_UPDATE,
    FORM_DELETE,
    FORM_LUA,
    FORM_EACH_DELETE,
    FORM_BATCH,
    FORMS,
} Form;

/* Gives the plan's action, and in `plain` the same as SQL that lacks its WHERE. */
static const char *make_action(const World *world, Form form, const char **plain)
{
    Arena *arena = world->arena;
    const char *table = table_name(world, 0);
    const char *match = world->shapes[0].style == BY_PAIR ? "id = :id AND id_part = :id_part" : "id = :id";
    GPtrArray *sets = arena_list(arena), *fields = arena_list(arena), *names = arena_list(arena);
    FOR_EACH (const Kind, kind, world->shapes[0].kinds) {
        const guint i = sets->len;
        const char *value =
            form == FORM_LUA || pick(world, 3) ? arena_printf(arena, "b%u", i) : pick_value(world, kind);
        arena_add(arena, sets, "a%u = %s", i, value);
        arena_add(arena, fields, form == FORM_LUA ? "a%u = row.%s" : "a%u = [=[%s]=]", i, value);
        arena_add(arena, names, "'a%u'", i);
    }
    const bool deletes = form == FORM_DELETE || form == FORM_EACH_DELETE;
    *plain = deletes ? arena_printf(arena, "DELETE FROM %s", table)
                     : arena_printf(arena, "UPDATE %s SET mark = 'new', %s", table, arena_join(arena, sets, ", "));
    switch (form) {
    case FORM_UPDATE:
        return arena_printf(arena, "update = { mark = \"'new'\", %s }", arena_join(arena, fields, ", "));
    case FORM_LUA:
        return arena_printf(arena, "sets = { 'mark', %s }, update = function(row) return { mark = 'new', %s } end",
                            arena_join(arena, names, ", "), arena_join(arena, fields, ", "));
    case FORM_EACH_DELETE:
        return arena_printf(arena, "each = '%s WHERE %s', capture = { { table = '%s' } }", *plain, match, table);
    case FORM_BATCH:
        return arena_printf(arena,
                            "batch = [=[%s WHERE (%s) IN (SELECT * FROM :batch)]=], capture = { { table = '%s' } }",
                            *plain, key_names(world, world->shapes[0].style, "id"), table);
    default:
        return "delete = true";
    }
}

/* A change of case or a trailing blank in a written column, and a change to a column that the fix did not write. */
static const char *make_edit(const World *world, const char *edited)
{
    return arena_printf(
        world->arena,
        "UPDATE %s SET mark = CASE WHEN %s THEN '%s' ELSE mark END, other = CASE WHEN n > 4 THEN n ELSE "
        "other END",
        table_name(world, 0), edited, pick(world, 2) ? "NEW" : "new ");
}

static void back_out_after_edits(const World *world, const char *edit, const char *edited, const char *expected)
{
    Fixture *f = world->f;
    const char *key = key_names(world, world->shapes[0].style, "id");
    sql(f, "%s", edit);
    batchfix(f, 4, "backout %s --yes", world->name);
    assert_lines_at(world->name, expected, contents(world));
    assert_sql(f, sql_text(f, "SELECT %s FROM %s WHERE %s ORDER BY %s", key, table_name(world, 0), edited, key),
               "SELECT %s FROM %s WHERE status <> 'REVERTED' ORDER BY %s", key, plan_stage_table(f, world->name), key);
}

/* Someone reuses the key of the first deleted row, and later gives it up again. */
static void back_out_into_a_used_key(const World *world, int n)
{
    Fixture *f = world->f;
    const KeyStyle style = world->shapes[0].style;
    sql(f, "INSERT INTO %s (%s, n) %sVALUES (%s, 99)", table_name(world, 0), key_names(world, style, "id"),
        per_engine(f, "", "OVERRIDING SYSTEM VALUE ", ""), key_values(world, style, n));
    const char *edited = contents(world);
    const char *key =
        style == BY_PAIR ? arena_printf(world->arena, "%d/p%d", n / 3, n % 3) : key_values(world, style, n);
    const bool is_fixed =
        sql_int(f, "SELECT COUNT(*) FROM %s WHERE status = 'COMPLETED' AND (%s) = (%s)",
                plan_stage_table(f, world->name), key_names(world, style, "id"), key_values(world, style, n));
    batchfix(f, is_fixed ? 4 : 5, "backout %s --keys %s --yes", world->name, key);
    assert_lines_at(world->name, edited, contents(world));
    sql(f, "DELETE FROM %s WHERE n = 99", table_name(world, 0));
}

static void try_seed(Fixture *f, int seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    World world = {f, f->arena, random, arena_printf(f->arena, "seed%d", seed), .tables = 0};
    const Form form = (Form)(seed % FORMS);
    const bool has_edits = seed / FORMS % 2, deletes = form == FORM_DELETE || form == FORM_EACH_DELETE;
    make_tables(&world);
    const int step = 2 + pick(&world, 2);
    const char *plain = nullptr, *action = make_action(&world, form, &plain), *before = contents(&world);
    const char *where = arena_printf(f->arena, "n %% %d = 0", step);
    const char *edited = arena_printf(f->arena, "n IN (6, %d)", step * (1 + pick(&world, 4)));
    const char *edit = make_edit(&world, edited);
    const char *fixed = contents_after(&world, arena_printf(f->arena, "%s WHERE %s", plain, where), nullptr);
    const char *conflicted = contents_after(&world, arena_printf(f->arena, "%s WHERE %s", plain, edited), edit);
    write_plan(f, "name = '%s', table = '%s', where = '%s', partitions = %d, %s", world.name, table_name(&world, 0),
               where, 1 + pick(&world, 3), action);
    batchfix(f, 0, "rehearse fix.lua --yes");
    assert_lines_at(world.name, before, contents(&world));
    run_plan(f, 0);
    assert_lines_at(world.name, fixed, contents(&world));
    if (has_edits && !deletes) {
        back_out_after_edits(&world, edit, edited, conflicted);
        return;
    }
    if (has_edits)
        back_out_into_a_used_key(&world, step);
    batchfix(f, 0, "backout %s --yes", world.name);
    assert_lines_at(world.name, before, contents(&world));
}

static void every_table_comes_back(Fixture *f)
{
    const char *seeds = g_getenv("BATCHFIX_TEST_SEEDS");
    char *comma = nullptr;
    const int first = seeds ? (int)g_ascii_strtoll(seeds, &comma, 10) : 0;
    const int count = comma && *comma ? (int)g_ascii_strtoll(comma + 1, nullptr, 10) : USUAL_SEEDS;
    for (int seed = first; seed < first + count; seed++)
        try_seed(f, seed);
    /* These once found faults: the year 0 from Lua, and a cleared reference within a cycle of tables. */
    static const int telling[] = {37, 53};
    for (size_t i = 0; !seeds && i < G_N_ELEMENTS(telling); i++)
        try_seed(f, telling[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_ENGINE(every_table_comes_back)};
    return RUN_TESTS(tests);
}
