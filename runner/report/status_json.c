#include "report/status.h"
#include "report/words.h"

static json_t *count_or_null(int64_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

static json_t *with_counts(json_t *object, const Tally *tally)
{
    json_object_set_new(object, "total", json_integer(tally_total(tally)));
    for (KeyStatus status = 0; status < KEY_STATUS_COUNT; status++)
        json_object_set_new(object, key_status_field(status), json_integer(tally->of[status]));
    return object;
}

static json_t *runner_json(const Runner *runner)
{
    json_t *sessions = json_array();
    g_auto(GStrv) ids = g_strsplit(runner->sessions ? runner->sessions : "", ",", 0);
    for (char **id = ids; *id; id++)
        json_array_append_new(sessions, json_integer(g_ascii_strtoll(*id, nullptr, 10)));
    return json_pack("{s:o, s:I, s:o, s:f, s:o, s:o}", "host", words_json(runner->host), "process",
                     (json_int_t)runner->process, "sessions", sessions, "heartbeat_age_seconds", runner->heartbeat_age,
                     "commit_age_seconds", runner->commit_age < 0 ? json_null() : json_real(runner->commit_age),
                     "waiting_for", words_json(runner->waiting_for));
}

/* What is said of an earlier run too. */
static json_t *summary_json(const Status *status)
{
    const Run *run = status->run;
    return with_counts(json_pack("{s:o, s:I, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:b}", "name", words_json(run->name),
                                 "run", (json_int_t)run->number, "state", status_state_name(status->state), "outcome",
                                 status_result_name(status->result), "missed", words_json(status->missed), "staged_at",
                                 words_json_time(run->created_at), "started_at", words_json_time(run->started_at),
                                 "finished_at", words_json_time(run->finished_at), "duration_seconds",
                                 status->duration_seconds < 0 ? json_null() : json_real(status->duration_seconds),
                                 "cleaned", run->phase == RUN_CLEANED),
                       &status->tally);
}

static void add_past(json_t *json, const Status *status)
{
    json_t *runs = json_array(), *history = json_array();
    FOR_EACH (const Status, earlier, status->earlier)
        json_array_append_new(runs, summary_json(earlier));
    FOR_EACH (const Event, event, status->events)
        json_array_append_new(history,
                              json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "at", words_json_time(event->happened_at),
                                        "event", words_json(event->kind), "detail", words_json(event->detail), "host",
                                        words_json(event->host), "os_user", words_json(event->os_user), "db_user",
                                        words_json(event->db_user)));
    json_object_update_new(json, json_pack("{s:o, s:o}", "earlier_runs", runs, "history", history));
}

json_t *status_json(const Status *status)
{
    const Run *run = status->run;
    json_t *partitions = json_array(), *runners = json_array(), *errors = json_array();
    FOR_EACH (const Partition, partition, status->partitions)
        json_array_append_new(partitions,
                              with_counts(json_pack("{s:i}", "thread_id", partition->thread_id), &partition->tally));
    FOR_EACH (const Runner, runner, status->runners)
        json_array_append_new(runners, runner_json(runner));
    FOR_EACH (const FailureGroup, group, status->errors)
        json_array_append_new(errors,
                              json_pack("{s:s, s:I, s:o, s:o, s:i, s:i}", "status", key_status_field(group->status),
                                        "count", (json_int_t)group->count, "error", words_json(group->message),
                                        "first_key", words_json(group->first_key), "first_thread_id",
                                        group->first_thread_id, "last_thread_id", group->last_thread_id));
    json_t *json = summary_json(status);
    json_object_update_new(json, json_pack("{s:o, s:o, s:o, s:s?, s:s?}", "title", words_json(run->title), "ticket",
                                           words_json(run->ticket), "stage_table",
                                           words_json(run->phase == RUN_CLEANED ? nullptr : status->stage->name),
                                           "fingerprint", run->fingerprint, "backout", run->backout));
    json_object_update_new(
        json, json_pack("{s:s?, s:s?, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "pre", verdict_name(run->pre), "post",
                        verdict_name(run->post), "rows_per_second",
                        status->keys_per_second < 0 ? json_null() : json_real(status->keys_per_second), "eta_seconds",
                        count_or_null(status->eta_seconds), "waiting_for", words_json(status->waiting_for), "runners",
                        runners, "partitions", partitions, "errors", errors, "next", words_json(status->next)));
    if (status->events)
        add_past(json, status);
    return json;
}
