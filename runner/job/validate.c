#include "job/validate.h"

#include "base/interrupt.h"
#include "base/redact.h"
#include "job/changes.h"
#include "ledger/event.h"
#include "ledger/layout.h"
#include "plan/script.h"
#include "source/link.h"
#include "source/names.h"
#include "sql/cluster.h"
#include "sql/transfer.h"
#include "step/capture.h"

typedef struct {
    Job *job;
    Session *reader;
    GHashTable *links; /* names to open Sessions */
} Host;

typedef struct {
    Rows *rows;
    size_t most;
} Answer;

static bool collect(const Rows *chunk, void *context, [[maybe_unused]] Error **error)
{
    const Answer *answer = context;
    for (size_t column = rows_width(answer->rows); column < rows_width(chunk); column++)
        rows_add_column(answer->rows, rows_name(chunk, column));
    for (size_t row = 0; row < rows_count(chunk) && rows_count(answer->rows) < answer->most; row++) {
        for (size_t column = 0; column < rows_width(chunk); column++)
            rows_add_value(answer->rows, *rows_value(chunk, row, column));
    }
    return rows_count(answer->rows) < answer->most;
}

static Session *session_for(Host *host, const char *link, Error **error)
{
    const Job *job = host->job;
    if (!link) {
        Outage outage = {.nodes = job->nodes};
        return host->reader ? host->reader
                            : (host->reader = outage_connect(&outage, job->session, SESSION_READER, error));
    }
    Session *session = g_hash_table_lookup(host->links, link);
    if (!session && (session = link_open(job->links, link, job->session, job->plan, error)))
        g_hash_table_insert(host->links, g_strdup(link), session);
    return session;
}

static Rows *answer_query(void *context, const ValidationQuery *query, Error **error)
{
    Host *host = context;
    const Job *job = host->job;
    g_autoptr(Arena) arena = arena_new();
    Session *session = session_for(host, query->link, error);
    if (!session)
        return nullptr;
    ImageScope scope = {job->image_sets, job->stage, session, nullptr};
    Names names = {session, job->plan, .arguments = query->arguments, .argument_count = query->argument_count};
    if (job->run && job->run->phase == RUN_STAGED && !query->link) {
        names.batch = stage_relation(job->stage, session, arena, "1 = 1");
        names.images = capture_resolve;
        names.images_context = &scope;
    }
    const char *sql = names_query(&names, arena, "a validation", query->sql, error);
    g_autoptr(Rows) rows = rows_new();
    const bool answered = sql && transfer_stream(session, sql, collect, &(Answer){rows, query->max_rows}, error);
    if (interrupt_requested())
        error_set(error, ERROR_STOPPED, "stopped during a validation");
    /* On a writer's connection this would mean a server that has turned read-only. */
    if (error_is(*error, ERROR_CONNECTION) && g_str_equal((*error)->sqlstate, "25006"))
        (*error)->class = ERROR_STATEMENT;
    return answered && !*error ? g_steal_pointer(&rows) : nullptr;
}

static GHashTable *read_remembered(const Job *job, Phase phase, Error **error)
{
    g_autoptr(GHashTable) remembered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (phase == PHASE_PRE || !job->run || !job->run->remembered)
        return g_steal_pointer(&remembered);
    json_t *json = (json_t *)layout_parse(job->arena, job->run->remembered, error), *value = nullptr;
    const char *name = nullptr;
    json_object_foreach(json, name, value)
        g_hash_table_insert(remembered, g_strdup(name), g_strdup(json_string_value(value)));
    return json ? g_steal_pointer(&remembered) : nullptr;
}

static const char *write_remembered(Arena *arena, GHashTable *remembered)
{
    json_t *json = json_object();
    GHashTableIter pairs;
    void *name = nullptr, *value = nullptr;
    for (g_hash_table_iter_init(&pairs, remembered); g_hash_table_iter_next(&pairs, &name, &value);)
        json_object_set_new(json, name, json_string(value));
    return layout_text(arena, json);
}

bool validate_phase(Job *job, Phase phase, Validated *validated, Error **error)
{
    *validated = (Validated){arena_list(job->arena), VERDICT_NONE, nullptr};
    if (job->plan->validations[phase]->len == 0)
        return true;
    g_autoptr(GHashTable) remembered = read_remembered(job, phase, error);
    if (!remembered)
        return false;
    g_autoptr(GHashTable) links = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)session_close);
    Host host = {job, nullptr, links};
    const Tally *tally = &job->tally;
    const ValidationHost facts = {tally_total(tally),
                                  tally->of[KEY_COMPLETED],
                                  tally->of[KEY_SKIPPED],
                                  tally->of[KEY_FAILED],
                                  job->run ? job->stage->name : nullptr,
                                  &host,
                                  answer_query,
                                  remembered};
    validated->results = script_validate(job->plan, phase, &facts, job->arena, error);
    session_close(host.reader);
    if (!validated->results)
        return false;
    validated->remembered = write_remembered(job->arena, remembered);
    validated->verdict = VERDICT_PASSED;
    FOR_EACH (const ValidationResult, result, validated->results)
        validated->verdict = result->passed ? validated->verdict : VERDICT_FAILED;
    return true;
}

static json_t *json_text(Arena *arena, const char *text)
{
    return text ? json_string(arena_keep(arena, g_utf8_make_valid(redact(arena, text), -1), g_free)) : json_null();
}

bool validate_record(Job *job, Phase phase, const Validated *validated, Error **error)
{
    if (validated->verdict == VERDICT_NONE)
        return true;
    Arena *arena = job->arena;
    json_t *list = json_array();
    FOR_EACH (const ValidationResult, result, validated->results)
        json_array_append_new(list,
                              json_pack("{s:o, s:o, s:b, s:o, s:f}", "name", json_text(arena, result->name), "file",
                                        json_text(arena, result->file), "passed", result->passed, "message",
                                        json_text(arena, result->message), "seconds", result->seconds));
    const char *column = phase == PHASE_PRE ? "pre" : "post", *verdict = verdict_name(validated->verdict);
    const char *remembered =
        phase == PHASE_PRE ? arena_printf(arena, ", remembered = %s", bind_text(arena, validated->remembered)) : "";
    return run_set(job->ledger, job->run->id, error, "%s = '%s', %s_results = %s%s", column, verdict, column,
                   bind_text(arena, layout_text(arena, list)), remembered) &&
           event_add(job->ledger, job->run->id, column, verdict, error);
}

static bool is_its_time(const Job *job, Phase phase)
{
    const Run *run = job->run;
    if (phase == PHASE_PRE)
        return !run->started_at;
    return run->started_at && run->direction == DIRECTION_FIX && run->phase == RUN_STAGED &&
           job->tally.of[KEY_PENDING] == 0;
}

bool validate_alone(Job *job, Phase phase, Validated *validated, Error **error)
{
    if (!(job->given && phase == PHASE_PRE ? job_find_run(job, error) : job_require_run(job, error)) ||
        !(job->run ? changes_reconcile(job, false, error) : job_use_plan(job, job->given, error)))
        return false;
    if (job->plan->validations[phase]->len == 0)
        return error_set(error, ERROR_REFUSED, "plan \"%s\" has no `%s` validations", job->name,
                         phase == PHASE_PRE ? "pre" : "post");
    if (!validate_phase(job, phase, validated, error))
        return false;
    if (!job->run || !is_its_time(job, phase))
        return true;
    g_autoptr(Error) failure = nullptr;
    const bool recorded = job_take_duty(job, &failure) && job_refresh(job, &failure) &&
                          (!is_its_time(job, phase) || validate_record(job, phase, validated, &failure));
    /* Anyone who may read can validate. */
    if (!job_release_duty(job, recorded))
        job_say(job, "the result is not recorded in the run: %s", failure->message);
    return true;
}
