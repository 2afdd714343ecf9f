#include "report/runbook.h"

#include <inttypes.h>

#include "base/text.h"
#include "job/staging.h"
#include "plan/describe.h"
#include "report/check.h"
#include "report/words.h"

constexpr int LARGEST_CANARY = 100;
constexpr int CANARY_SHARE = 10; /* it takes at most a tenth of the keys */

typedef struct {
    const Runbook *runbook;
    const Review *review;
    const Job *job;
    const Plan *plan;
    Arena *arena;
    GPtrArray *blocks;
    const char *fingerprint;
    int steps;
} Writer;

#define SAY(writer, ...) arena_add((writer)->arena, (writer)->blocks, __VA_ARGS__)

/* How a command names the plan. */
typedef enum {
    BY_NAME,     /* for commands that only steer or report */
    WITH_LINKS,  /* by name, for those that run its SQL */
    AS_REVIEWED, /* as it was typed, with its parameters */
} Naming;

static const char *command(const Writer *writer, const char *verb, Naming naming, const char *options)
{
    Arena *arena = writer->arena;
    const Runbook *runbook = writer->runbook;
    const char *word = naming == AS_REVIEWED ? runbook->plan_word : writer->job->name;
    GPtrArray *settings = arena_list(arena);
    FOR_EACH (const PlanPair, setting, plan_settings(writer->plan)) {
        if (naming == AS_REVIEWED)
            arena_add(arena, settings, " --set %s",
                      words_shell(arena, arena_printf(arena, "%s=%s", setting->name, setting->text)));
    }
    const char *rest = arena_printf(
        arena, "%s%s%s%s%s", writer->job->number ? arena_printf(arena, " --run %" PRId64, writer->job->number) : "",
        arena_join(arena, settings, ""), options, runbook->invocation.options,
        naming == BY_NAME ? "" : invocation_links(&runbook->invocation, arena, writer->plan, naming == AS_REVIEWED));
    return invocation_command(arena, verb, word, rest);
}

static void add_command(Writer *writer, const char *verb, Naming naming, const char *options)
{
    SAY(writer, "%s", words_fenced(writer->arena, "sh", command(writer, verb, naming, options)));
}

static void add_step(Writer *writer, const char *title)
{
    SAY(writer, "### Step %d. %s", ++writer->steps, title);
}

static const char *text(const Writer *writer, const char *users)
{
    return words_markdown(writer->arena, users);
}

static void add_row(const Writer *writer, GPtrArray *rows, const char *label, const char *value)
{
    if (value && *value)
        arena_add(writer->arena, rows, "| %s | %s |", label, text(writer, value));
}

static void add_purpose(Writer *writer)
{
    Arena *arena = writer->arena;
    const Plan *plan = writer->plan;
    const Run *run = writer->runbook->run;
    SAY(writer, "# Runbook: %s", text(writer, plan->title ? plan->title : plan->name));
    GPtrArray *rows = arena_list(arena);
    arena_add(arena, rows, "| Plan | %s |\n| --- | --- |", text(writer, plan->name));
    add_row(writer, rows, "Ticket", plan->ticket);
    add_row(writer, rows, "Database", address_display(session_address(writer->job->ledger->session)));
    add_row(writer, rows, "Run", run ? arena_printf(arena, "%" PRId64, run->number) : "not staged yet");
    arena_add(arena, rows, "| Fingerprint | `%s` |", writer->fingerprint);
    add_row(writer, rows, "Way back", describe_backout(plan));
    SAY(writer, "%s", arena_join(arena, rows, "\n"));
    SAY(writer,
        "The commands below refuse anything but this fingerprint. It covers the plan, its validations and its parameters%s.",
        run ? ", and the staged keys with their carried values"
            : ". To have it cover the keys too, stage the plan and print this runbook again");
    SAY(writer, "## Purpose");
    SAY(writer, "%s", text(writer, plan->title ? plan->title : describe_action(arena, plan)));
    g_auto(GStrv) notes = g_regex_split_simple("\\n\\s*\\n", plan->notes ? plan->notes : "", 0, 0);
    for (char **paragraph = notes; *paragraph; paragraph++)
        SAY(writer, "%s", text(writer, *paragraph));
}

static void add_scope(Writer *writer)
{
    Arena *arena = writer->arena;
    const Plan *plan = writer->plan;
    const Review *review = writer->review;
    GPtrArray *rows = arena_list(arena), *statements = arena_list(arena), *warnings = arena_list(arena);
    SAY(writer, "## Scope");
    arena_add(arena, rows, "| Keys | %s |\n| --- | --- |",
              writer->runbook->run ? arena_printf(arena, "%s staged", text_counted(arena, review->count, "key"))
                                   : arena_printf(arena, "%s today", check_count(review)));
    add_row(writer, rows, "Table", review->source->stage->target_name);
    add_row(writer, rows, "Source", describe_source(arena, plan));
    add_row(writer, rows, "Action", describe_action(arena, plan));
    add_row(writer, rows, "Parameters", describe_parameters(arena, plan));
    add_row(writer, rows, "Expected", describe_expect(arena, plan));
    add_row(writer, rows, "Pace", describe_pace(arena, plan));
    SAY(writer, "%s", arena_join(arena, rows, "\n"));
    FOR_EACH (const PlanPair, statement, review->statements)
        arena_add(arena, statements, "-- %s\n%s", statement->name, statement->text);
    SAY(writer, "This is the SQL that batchfix runs, joined to each batch's keys. Do not run it yourself.");
    SAY(writer, "%s", words_fenced(arena, "text", arena_join(arena, statements, "\n")));
    FOR_EACH (const Finding, finding, review->findings) {
        /* These are about the login that printed it. */
        if (!g_str_equal(finding->kind, "privilege") && !g_str_equal(finding->kind, "throttle"))
            arena_add(arena, warnings, "- %s", text(writer, finding->text));
    }
    if (review->missed)
        arena_add(arena, warnings, "- **%s**", text(writer, review->missed));
    if (warnings->len)
        SAY(writer, "Take note:\n\n%s", arena_join(arena, warnings, "\n"));
}

static void add_prerequisites(Writer *writer)
{
    Arena *arena = writer->arena;
    const Invocation *invocation = &writer->runbook->invocation;
    GPtrArray *items = arena_list(arena), *needs = arena_list(arena);
    SAY(writer, "## Prerequisites");
    arena_add(arena, items, "- [ ] The reviewer has signed below, for this fingerprint.");
    if (!g_str_has_prefix(invocation->options, " --db "))
        arena_add(arena, items, "- [ ] `BATCHFIX_DB` names the database above, with your own login.");
    if (session_dialect(writer->job->session)->has_schemas) {
        FOR_EACH (const Need, need, writer->review->needs)
            arena_add(arena, needs, "; %s on %s", review_privileges(arena, need->privileges),
                      text(writer, need->table->name));
        arena_add(arena, items, "- [ ] Your login is an operator (see `init --print`)%s.",
                  arena_join(arena, needs, ""));
        arena_add(arena, items, "- [ ] Its password is in `BATCHFIX_PASSWORD`, or you type it when asked.");
    }
    const char *links = invocation_links(invocation, arena, writer->plan, true);
    if (*links)
        arena_add(arena, items, "- [ ] Each link's password is in `BATCHFIX_PASSWORD_` and its name%s.",
                  strstr(links, "\"$") ? ", and the shell variables in the commands name their databases" : "");
    if (writer->job->given)
        arena_add(arena, items, "- [ ] You are in the folder from which %s leads to the reviewed plan.",
                  text(writer, writer->runbook->plan_word));
    arena_add(arena, items, "- [ ] The database has room for %s of keys and images.", check_space(writer->review));
    if (writer->plan->backout == BACKOUT_NONE)
        arena_add(arena, items, "- [ ] **There is no way back.** A backup has been taken, and restoring it was tried.");
    SAY(writer, "%s", arena_join(arena, items, "\n"));
}

static void add_preparation(Writer *writer)
{
    const Runbook *runbook = writer->runbook;
    if (!runbook->run) {
        add_step(writer, "Check the plan");
        add_command(writer, "check", AS_REVIEWED, "");
        SAY(writer, "Expected: exit 0, `READY`, and no warning about privileges. Nothing is written.");
        add_step(writer, "Stage the keys");
        add_command(writer, "stage", AS_REVIEWED, runbook->again ? " --again" : "");
    } else {
        add_step(writer, "Look at the staged run");
        add_command(writer, "status", BY_NAME, "");
    }
    SAY(writer, "Expected: exit 0, `STAGED`, and %s%s. No row has changed.",
        runbook->run               ? ""
        : writer->review->is_exact ? "about "
                                   : "up to about ",
        text_counted(writer->arena, writer->review->count, "key"));
    if (writer->plan->validations[PHASE_PRE]->len) {
        add_step(writer, "Validate before the fix");
        add_command(writer, "validate", WITH_LINKS, " --pre");
        SAY(writer, "Expected: exit 0 and `pre passed`.");
    }
    const Plan *plan = writer->plan;
    const bool runs_own_sql = plan->action.statements->len || plan->backout == BACKOUT_SQL;
    if (writer->review->count && !plan->action.truncate && (!runs_own_sql || session_can_guard(writer->job->session))) {
        add_step(writer, "Rehearse");
        add_command(writer, "rehearse", AS_REVIEWED, " --yes");
        SAY(writer, "Expected: exit 0, and old and new values that are what the ticket asks for. It is rolled back.");
    }
    SAY(writer, "**Go or no-go.** Go on only if every result was as expected. If not, stop here: nothing has changed.");
}

static void add_fix(Writer *writer)
{
    Arena *arena = writer->arena;
    const Review *review = writer->review;
    const char *options = arena_printf(arena, " --fingerprint %s --yes", writer->fingerprint);
    const int64_t canary = CLAMP(review->count / CANARY_SHARE, 1, LARGEST_CANARY);
    if (review->count > canary) {
        add_step(writer, arena_printf(arena, "Fix %s as a canary", text_counted(arena, canary, "key")));
        add_command(writer, "run", AS_REVIEWED, arena_printf(arena, " --limit %" PRId64 "%s", canary, options));
        SAY(writer, "Expected: exit 5, which means that work is left%s, with %s completed and none failed.",
            review->is_exact ? "" : " (or 0 if none is)", text_count(arena, canary));
        SAY(writer, "**Go or no-go.** Look at these rows in the application. If they are wrong, go to Backout.");
    }
    add_step(writer, review->count > canary ? "Fix the rest" : "Fix");
    add_command(writer, "run", AS_REVIEWED, options);
    const bool has_post = writer->plan->validations[PHASE_POST]->len;
    SAY(writer,
        "Expected: exit 0 and `FINISHED`%s. If it is interrupted in any way, type it again: no key is fixed twice.",
        has_post ? ", with `post passed`" : "");
    SAY(writer, "**Go or no-go.**\n\n| Exit | Meaning | Do |\n| --- | --- | --- |\n"
                "| 0 | Done, and every check passed | Go on |\n"
                "| 1 | It could not go on | Remove the cause that it names, and type it again |\n"
                "| 2 | Refused: not what was reviewed | Stop, and tell the reviewer |\n"
                "| 3 | `expect` or a validation failed | Stop, and decide with the reviewer on a backout |\n"
                "| 4 | Some keys failed | See Re-running a failed partition |\n"
                "| 5 | Stopped with work left | Type it again |");
    add_step(writer, "Verify");
    add_command(writer, has_post ? "validate" : "status", has_post ? WITH_LINKS : BY_NAME, has_post ? " --post" : "");
    SAY(writer, "Expected: exit 0 and %s.", has_post ? "`post passed`" : "`FINISHED`, with no key failed or pending");
    add_step(writer, "Keep the evidence");
    g_autofree char *file = g_strcanon(g_strdup(writer->job->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    add_command(writer, "report", BY_NAME, arena_printf(arena, " -o %s_report.html", file));
    SAY(writer, "Expected: exit 0. Attach the file to the ticket. It shows some rows' values unless you add "
                "`--no-values`.");
}

static void add_progress(Writer *writer)
{
    Arena *arena = writer->arena;
    const Ledger *ledger = writer->job->ledger;
    SAY(writer, "## Progress\n\nFrom any host, with a login that may only read:");
    add_command(writer, "status", BY_NAME, " --watch");
    SAY(writer, "Or in plain SQL:");
    g_autoptr(GString) name = g_string_new(writer->job->name);
    g_string_replace(name, "'", "''", 0);
    if (session_dialect(ledger->session)->syntax.backslash_escapes)
        g_string_replace(name, "\\", "\\\\", 0);
    const char *sql = arena_printf(
        arena,
        "SELECT thread_id, pending, completed, skipped, failed, reverted, conflict\nFROM %s\n"
        "WHERE run_id = (SELECT max(id) FROM %s\n"
        "                WHERE name = '%s' AND phase <> 'staging'%s)\nORDER BY thread_id;",
        ledger->partition, ledger->run, name->str,
        writer->runbook->run ? arena_printf(arena, " AND number = %" PRId64, writer->runbook->run->number) : "");
    if (writer->runbook->run)
        sql = arena_printf(arena, "%s\n\nSELECT * FROM %s WHERE status = 'FAILED';", sql, writer->job->stage->table);
    SAY(writer, "%s", words_fenced(arena, "sql", sql));
    SAY(writer, "If the application suffers, hold every runner after its present batch, and later let them go on:");
    SAY(writer, "%s",
        words_fenced(arena, "sh",
                     arena_printf(arena, "%s\n%s", command(writer, "pause", BY_NAME, ""),
                                  command(writer, "resume", BY_NAME, ""))));
}

static void add_recovery(Writer *writer)
{
    Arena *arena = writer->arena;
    SAY(writer, "## Re-running a failed partition\n\nA failed key was rolled back alone. The status names each cause "
                "with its THREAD_ID. Remove the cause, then put that number in place of the 0, or leave `--thread-id` "
                "out to take all:");
    add_command(writer, "retry", WITH_LINKS,
                arena_printf(arena, " --thread-id 0 --fingerprint %s --yes", writer->fingerprint));
    SAY(writer, "Expected: exit 0 once no key is left failed, and 4 until then.");
    SAY(writer, "## Backout");
    if (writer->plan->backout == BACKOUT_NONE) {
        SAY(writer, "**There is no way back** (`backout = false`). Only a backup can undo this fix.");
    } else {
        SAY(writer, "Only on a no-go. The backout is %s. It can be interrupted and typed again.",
            describe_backout(writer->plan));
        add_command(writer, "backout", WITH_LINKS, " --yes");
        SAY(writer, "Expected: exit 0 and `REVERTED`. Exit 4 means that some keys are CONFLICT: their rows changed "
                    "after the fix, and were left as they are.\n\nBackout stays possible until the run is cleaned. "
                    "Leave `clean` until the ticket is closed.");
    }
    SAY(writer, "## Sign-off\n\n| Role | Name | Date | Signature |\n| --- | --- | --- | --- |\n"
                "| Reviewed by | | | |\n| Approved by | | | |\n| Executed by | | | |\n| Verified by | | | |");
}

static void add_files(Writer *writer)
{
    SAY(writer, "## The reviewed files");
    FOR_EACH (const PlanPair, file, plan_files(writer->plan))
        SAY(writer, "%s\n\n%s", text(writer, file->name),
            words_fenced(writer->arena, g_str_has_suffix(file->name, ".lua") ? "lua" : "text", file->text));
}

const char *runbook_text(const Runbook *runbook)
{
    const Job *job = runbook->review->job;
    Writer writer = {runbook,
                     runbook->review,
                     job,
                     job->plan,
                     job->arena,
                     arena_list(job->arena),
                     runbook->run ? runbook->run->fingerprint : staging_fingerprint(job->arena, job->plan, nullptr),
                     0};
    add_purpose(&writer);
    add_scope(&writer);
    add_prerequisites(&writer);
    SAY(&writer, "## Steps");
    if (runbook->run && runbook->run->started_at)
        SAY(&writer, "This run has already started. Its status tells which step is next.");
    add_preparation(&writer);
    add_fix(&writer);
    add_progress(&writer);
    add_recovery(&writer);
    add_files(&writer);
    return arena_join(job->arena, writer.blocks, "\n\n");
}
