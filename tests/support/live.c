#include "support/live.h"

#include "ledger/keys.h"

#define SEVERAL_BATCHES (400 * G_TIME_SPAN_MILLISECOND)

/* SQLite's readers can meet a writer's lock. */
static int64_t read_number(Fixture *f, const char *query)
{
    g_autoptr(Error) error = nullptr;
    g_autoptr(Rows) rows = nullptr;
    WAIT_UNTIL((error_clear(&error), rows = db_query(f->db, query, &error)) || error->class != ERROR_CONTENTION);
    assert_ok(rows, &error);
    return rows_int(rows, 0, 0);
}

int64_t count_fixed(Fixture *f)
{
    return read_number(f, "SELECT SUM(n) FROM counter");
}

Program *start_fixing(Fixture *f, const char *options)
{
    const int64_t before = count_fixed(f);
    Program *run = batchfix_start(f, "run fix.lua --yes %s", options);
    WAIT_UNTIL(!program_running(run) || count_fixed(f) > before);
    if (count_fixed(f) == before)
        fail_test("the run ended without fixing a key:\n%s", program_err(run));
    return run;
}

static bool is_waiting_for(Fixture *f, const char *reason)
{
    Program *status = batchfix_start(f, "status fix --json");
    const char *waiting_for =
        program_wait(status) == 0 ? json_string_value(json_object_get(program_json(status), "waiting_for")) : nullptr;
    if (waiting_for && strstr(waiting_for, reason))
        return true;
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
    return false;
}

void await_waiting(Fixture *f, const char *reason)
{
    WAIT_UNTIL(is_waiting_for(f, reason));
}

int64_t assert_standing_still(Fixture *f)
{
    g_usleep(SEVERAL_BATCHES / 4); /* for a batch that was under way */
    const int64_t fixed = count_fixed(f);
    g_usleep(SEVERAL_BATCHES);
    assert_int_equal(count_fixed(f), fixed);
    return fixed;
}

int64_t count_events(Fixture *f, const char *kind)
{
    return read_number(f, arena_printf(f->arena, "SELECT COUNT(*) FROM batchfix_event WHERE kind = '%s'", kind));
}

void assert_counters_agree(Fixture *f, const char *plan)
{
    const json_t *status = plan_status(f, plan);
    for (KeyStatus key = 0; key < KEY_STATUS_COUNT; key++)
        assert_int_equal(json_int_at(status, key_status_field(key)),
                         sql_int(f, "SELECT COUNT(*) FROM %s WHERE status = '%s'", json_text_at(status, "stage_table"),
                                 key_status_name(key)));
}

void assert_all_fixed_once(Fixture *f)
{
    assert_counted(f, "1 = 1");
    assert_status(f, "fix", arena_printf(f->arena, "state=finished pending=0 completed=%d", (int)count_fixed(f)));
    assert_counters_agree(f, "fix");
}

Db *hold_rows(Fixture *f, const char *table, const char *condition)
{
    Db *holder = fixture_connect(f);
    if (is_mariadb_or_mysql(f))
        sql_on(holder, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    sql_on(holder, "BEGIN");
    sql_on(holder, "UPDATE %s SET n = n WHERE %s", table, condition);
    return holder;
}

void make_procedure(Fixture *f, const char *name, const char *body)
{
    if (f->product == DB_POSTGRESQL)
        sql(f, "CREATE PROCEDURE %s(k BIGINT) LANGUAGE plpgsql AS $$BEGIN %s END$$", name, body);
    else
        sql(f, "CREATE PROCEDURE %s(k BIGINT) BEGIN %s END", name, body);
}
