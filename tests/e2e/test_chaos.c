/* Several runners and an application write the same rows, while processes, connections and the server are broken at
 * random, through staging, fix and backout.
 *
 * BATCHFIX_CHAOS=FAULTS[,SEED]. With BATCHFIX_TEST_SLOW the test has a server of its own, and crashes that too. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/live.h"

constexpr int KEYS = 1500;
constexpr int RUNNERS = 3;
constexpr int USUAL_FAULTS = 40;
constexpr int MOST_FAULTS_A_PHASE = 20;
constexpr int LONGEST_CALM_MICROSECONDS = 120000;

typedef enum {
    FAULT_KILL,
    FAULT_FREEZE,
    FAULT_CUT_ONE,
    FAULT_CUT_COMMIT,
    FAULT_CUT_ALL,
    FAULT_CRASH,
    FAULT_KINDS,
} Fault;

static const int percentages[FAULT_KINDS] = {32, 22, 18, 17, 8, 3};

/* It adds 1000 to n for each write that it counts in `writes`, so that the rest of n is the fix's. */
typedef struct {
    const Address *address;
    guint32 seed;
    pthread_t thread;
    atomic_bool stopping;
    atomic_int errors; /* other than lost connections */
} Application;

typedef struct {
    Fixture *f;
    GRand *random;
    const char *server; /* NULL if it is shared */
    Proxy *proxy;
    Program *runners[RUNNERS];
    int frozen_for[RUNNERS]; /* further faults */
    int faults_left, struck[FAULT_KINDS];
} Chaos;

static void *keep_writing(void *data)
{
    Application *application = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(application->seed);
    g_autoptr(Db) db = nullptr;
    for (; !application->stopping; g_usleep(5000)) {
        g_autoptr(Error) error = nullptr;
        const int id = g_rand_int_range(random, 1, KEYS + 1), counted = id % 4 == 0;
        g_autofree char *update = g_strdup_printf("UPDATE counter SET n = n + %d, writes = writes + %d WHERE id = %d",
                                                  1000 * counted, counted, id);
        if ((!db && !(db = db_connect(application->address, nullptr))) || db_exec(db, update, nullptr, &error))
            continue;
        application->errors += error->class != ERROR_CONNECTION;
        g_clear_pointer(&db, db_close);
    }
    return nullptr;
}

static void stop_application(void *data)
{
    Application *application = data;
    if (!atomic_exchange(&application->stopping, true))
        pthread_join(application->thread, nullptr);
}

static Application *start_application(const Chaos *chaos)
{
    Application *application = arena_struct(chaos->f->arena, Application);
    application->address = chaos->f->address;
    application->seed = g_rand_int(chaos->random);
    assert_int_equal(pthread_create(&application->thread, nullptr, keep_writing, application), 0);
    return arena_keep(chaos->f->arena, application, stop_application);
}

static void strike(Chaos *chaos)
{
    Fault fault = 0;
    for (int roll = g_rand_int_range(chaos->random, 0, chaos->server ? 100 : 100 - percentages[FAULT_CRASH]);
         (roll -= percentages[fault]) >= 0;)
        fault++;
    const int victim = g_rand_int_range(chaos->random, 0, RUNNERS), amount = g_rand_int_range(chaos->random, 1, 5);
    if (fault == FAULT_KILL) {
        program_signal(chaos->runners[victim], SIGKILL);
        program_wait(chaos->runners[victim]);
    } else if (fault == FAULT_FREEZE) {
        program_signal(chaos->runners[victim], SIGSTOP);
        chaos->frozen_for[victim] = amount;
    } else if (fault == FAULT_CUT_ALL) {
        proxy_cut_all(chaos->proxy);
    } else if (fault == FAULT_CRASH) {
        server_control(chaos->f, "crash", chaos->server);
        server_control(chaos->f, "restart", chaos->server);
        fixture_reconnect(chaos->f);
    } else {
        proxy_arm(chaos->proxy, amount % 2 ? PROXY_CUT_BEFORE : PROXY_CUT_AFTER,
                  fault == FAULT_CUT_COMMIT ? "COMMIT" : nullptr, fault == FAULT_CUT_COMMIT ? 1 : amount);
    }
    g_usleep((gulong)g_rand_int_range(chaos->random, 10000, LONGEST_CALM_MICROSECONDS));
    /* A cut that found no request to hit is not counted. */
    if ((fault != FAULT_CUT_ONE && fault != FAULT_CUT_COMMIT) || proxy_has_struck(chaos->proxy)) {
        chaos->struck[fault]++;
        chaos->faults_left--;
    }
    proxy_disarm(chaos->proxy);
}

/* Whether a runner that has ended saw the work through. Any other must have had a good reason. */
static bool has_succeeded(Program *runner, bool backs_out)
{
    const int code = program_wait(runner);
    const bool has_reason =
        code == 128 + SIGKILL || (code == 5 && strstr(program_err(runner), "another runner took over")) ||
        (code == 1 && g_regex_match_simple(
                          "error: .*(connect|broken pipe|cannot reach|gone away|database system is|does not answer)",
                          program_err(runner), G_REGEX_CASELESS, 0));
    if (!has_reason)
        assert_exit(runner, backs_out && code == 4 ? 4 : 0);
    return !has_reason;
}

/* Replaces the runners that have ended. Returns false once one of them has finished the work. */
static bool tend(Chaos *chaos, const char *command, bool backs_out)
{
    for (int i = 0; i < RUNNERS; i++) {
        Program **runner = &chaos->runners[i];
        if (*runner && program_running(*runner)) {
            if (chaos->frozen_for[i]-- == 0)
                program_signal(*runner, SIGCONT);
        } else if (*runner && has_succeeded(*runner, backs_out)) {
            return false;
        } else {
            *runner = batchfix_start(chaos->f, "%s --threads %d", command, g_rand_int_range(chaos->random, 1, 4));
        }
    }
    return true;
}

static void endure(Chaos *chaos, bool backs_out)
{
    const char *command = backs_out ? "backout fix.lua --yes" : "run fix.lua --yes";
    for (int i = 0; i < MOST_FAULTS_A_PHASE && chaos->faults_left > 0 && tend(chaos, command, backs_out); i++)
        strike(chaos);
    for (int i = 0; i < RUNNERS; i++) {
        if (chaos->runners[i] && program_running(chaos->runners[i]))
            program_signal(chaos->runners[i], SIGCONT);
    }
    Program *last = batchfix_start(chaos->f, "%s --rate 0", command);
    assert_exit(last, backs_out && program_wait(last) == 4 ? 4 : 0);
    for (int i = 0; i < RUNNERS; i++) {
        if (chaos->runners[i])
            has_succeeded(g_steal_pointer(&chaos->runners[i]), backs_out);
    }
}

static void play_round(Chaos *chaos, int round)
{
    static const char *const actions[] = {
        "update = { n = 'n + 1' }",
        "each = 'UPDATE counter SET n = n + 1 WHERE id = :id', capture = { { table = 'counter', columns = { 'n' } } }",
    };
    Fixture *f = chaos->f;
    const char *name = arena_printf(f->arena, "round%d", round);
    sql(f, "UPDATE counter SET n = 0, writes = 0");
    write_plan(f,
               "name = '%s', table = 'counter', where = '1 = 1', %s, batch_rows = 20, rate = 1500, "
               "post = function() it('has true images', function() assert.equal(%d, db.value[[SELECT COUNT(*) FROM "
               ":before(counter) b JOIN :after(counter) a USING (id) WHERE a.n = b.n + 1 AND MOD(b.n, 1000) = 0]]) "
               "end) end",
               name, actions[round % 2], KEYS);
    Application *application = start_application(chaos);
    endure(chaos, false);
    assert_sql(f, "", "SELECT * FROM counter WHERE n <> 1000 * writes + 1");
    assert_status(f, name, arena_printf(f->arena, "state=finished post=passed completed=%d", KEYS));
    assert_counters_agree(f, name);

    endure(chaos, true);
    stop_application(application);
    assert_int_equal(application->errors, 0);
    assert_sql(f, "",
               "SELECT c.*, status FROM counter c JOIN %s s ON s.id = c.id WHERE NOT (status = 'REVERTED' AND "
               "n = 1000 * writes OR status = 'CONFLICT' AND n = 1000 * writes + 1 AND writes > 0)",
               plan_stage_table(f, name));
    assert_counters_agree(f, name);
}

static void every_key_changes_exactly_once(Fixture *f)
{
    const char *setting = g_getenv("BATCHFIX_CHAOS");
    char *rest = nullptr;
    const int faults = setting ? (int)g_ascii_strtoll(setting, &rest, 10) : USUAL_FAULTS;
    const guint32 seed = rest && *rest == ',' ? (guint32)g_ascii_strtoll(rest + 1, nullptr, 10) : 1;
    struct rlimit files;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}); /* each runner's output stays open */

    Chaos chaos = {f, arena_keep(f->arena, g_rand_new_with_seed(seed), (GDestroyNotify)g_rand_free),
                   .faults_left = faults};
    if (g_getenv("BATCHFIX_TEST_SLOW") && f->product != DB_MYSQL) {
        chaos.server = server_start(f, "%s", per_engine(f, nullptr, "postgresql", "mariadb"))[0];
        fixture_move_to(f, chaos.server);
    }
    make_counters(f, "counter", KEYS);
    sql(f, "ALTER TABLE counter ADD writes INTEGER");
    chaos.proxy = proxy_start(f);
    for (int round = 0; chaos.faults_left > 0; round++) {
        alarm(600);
        play_round(&chaos, round);
    }
    print_message("seed %u: %d kills, %d freezes, %d cuts of one connection, %d at a commit, %d of all, %d crashes\n",
                  seed, chaos.struck[FAULT_KILL], chaos.struck[FAULT_FREEZE], chaos.struck[FAULT_CUT_ONE],
                  chaos.struck[FAULT_CUT_COMMIT], chaos.struck[FAULT_CUT_ALL], chaos.struck[FAULT_CRASH]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_SERVERS(every_key_changes_exactly_once)};
    return RUN_TESTS(tests);
}
