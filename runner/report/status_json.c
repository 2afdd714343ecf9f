#include "report/status.h"

static json_t *text(const char *value)
{
    g_autofree char *valid = value ? g_utf8_make_valid(value, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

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
        json_array_append_new(sessions, json_integer(g_ascii_strtoll(*id, NULL, 10)));
    return json_pack("{s:o, s:I, s:o, s:f, s:o, s:o}", "host", text(runner->host), "process",
                     (json_int_t)runner->process, "sessions", sessions, "heartbeat_age_seconds", runner->heartbeat_age,
                     "commit_age_seconds", runner->commit_age < 0 ? json_null() : json_real(runner->commit_age),
                     "waiting_for", text(runner->waiting_for));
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
                                        "count", (json_int_t)group->count, "error", text(group->message), "first_key",
                                        text(group->first_key), "first_thread_id", group->first_thread_id,
                                        "last_thread_id", group->last_thread_id));
    json_t *json =
        json_pack("{s:o, s:I, s:s, s:o, s:o, s:o, s:s?, s:s?}", "name", text(run->name), "run", (json_int_t)run->number,
                  "state", status_state_name(status->state), "title", text(run->title), "ticket", text(run->ticket),
                  "stage_table", text(run->phase == RUN_CLEANED ? NULL : status->stage->name), "fingerprint",
                  run->fingerprint, "backout", run->backout);
    json_object_update_new(
        with_counts(json, &status->tally),
        json_pack("{s:s?, s:s?, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "pre", verdict_name(run->pre), "post",
                  verdict_name(run->post), "rows_per_second", count_or_null(status->keys_per_second), "eta_seconds",
                  count_or_null(status->eta_seconds), "waiting_for", text(status->waiting_for), "runners", runners,
                  "partitions", partitions, "errors", errors, "next", text(status->next)));
    return json;
}
