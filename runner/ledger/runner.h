/* A row for each process at work on a plan, and the duty that lets one of them do what must happen once. */
#pragma once

#include "ledger/run.h"

typedef enum {
    RUNNER_ALIVE,
    RUNNER_SILENT, /* no heartbeat: frozen, cut off, or dead on another host */
    RUNNER_DEAD,   /* its process on this host is gone */
} RunnerHealth;

typedef struct {
    int64_t id;
    int64_t run_id; /* 0 until it moves keys */
    Direction direction;
    const char *host;
    int64_t process;
    const char *sessions; /* the server's ids for its threads' connections, between commas */
    const char *waiting_for;
    double keys_per_second;
    double heartbeat_age; /* seconds */
    double working_for;   /* since it joined the run or last stopped waiting */
    double commit_age;    /* negative before its first batch */
    RunnerHealth health;
} Runner;

/* What a heartbeat says. */
typedef struct {
    int64_t run_id;
    Direction direction;
    const char *sessions, *waiting_for;
    double keys_per_second;
    int64_t working_for;  /* microseconds */
    int64_t since_commit; /* negative before the first */
} Heartbeat;

/* Adds this process, and removes the plan's runners that are not alive. */
bool runner_join(const Ledger *ledger, const char *name, int64_t *id, Error **error);
/* Adds the row again if another process has removed it. */
bool runner_beat(const Ledger *ledger, const char *name, int64_t id, const Heartbeat *heartbeat, Error **error);
bool runner_leave(const Ledger *ledger, int64_t id, Error **error);
/* Tells the plan's runners to stop: those of run `run_id`, and `with_newcomers` those that have no run yet. */
bool runner_dismiss(const Ledger *ledger, const char *name, int64_t run_id, bool with_newcomers, Error **error);
bool runner_is_dismissed(const Ledger *ledger, int64_t id, bool *is_dismissed, Error **error);
/* The Runners of a plan. */
GPtrArray *runner_list(const Ledger *ledger, Arena *arena, const char *name, Error **error);
/* Records throughput for the report. */
bool runner_sample(const Ledger *ledger, int64_t id, const Heartbeat *heartbeat, int64_t microseconds, int64_t moved,
                   Error **error);

/* Takes the plan's duty unless a living runner has it; then `*holder` is that runner, else NULL. */
bool duty_take(const Ledger *ledger, Arena *arena, const char *name, int64_t runner_id, const Runner **holder,
               Error **error);
/* Inside a transaction: fails unless the runner still has the duty, which then cannot change hands before the commit.
 */
bool duty_confirm(const Ledger *ledger, const char *name, int64_t runner_id, Error **error);
bool duty_release(const Ledger *ledger, const char *name, int64_t runner_id, Error **error);
