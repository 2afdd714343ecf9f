/* This process as a runner: a thread that keeps its heartbeat going and brings back the run's controls and counters.
 * It passes a `stop` on as a signal would, so that staging and validations end too. */
#pragma once

#include "ledger/keys.h"
#include "ledger/runner.h"

typedef struct Presence Presence;

/* The run as it was a moment ago. */
typedef struct {
    RunControls controls;
    Tally tally;
    double keys_per_second; /* of this runner */
    int64_t seen_at;        /* by the monotonic clock */
    bool is_gone;           /* another command has replaced the run */
} Sighting;

/* `ledger`, `nodes` (Address pointers) and `name` must outlive it. The calling thread's session joins and leaves. */
Presence *presence_start(const Ledger *ledger, const GPtrArray *nodes, const char *name, Error **error);
void presence_stop(Presence *presence);
int64_t presence_id(const Presence *presence);

/* From now on it moves keys of `run`. */
bool presence_attach(Presence *presence, const Run *run, Error **error);

/* Any thread may call these. */
Sighting presence_sighting(Presence *presence);
/* Why its last visit to the database failed, or NULL. */
const char *presence_trouble(Presence *presence, Arena *arena);
/* Whether its thread has been waiting for one answer since that time. */
bool presence_is_stuck(Presence *presence, int64_t since);
/* Counters that are newer than the last sighting. */
void presence_note_tally(Presence *presence, const Tally *tally);
void presence_note_commit(Presence *presence, int64_t keys);
void presence_note_waiting(Presence *presence, const char *reason);
/* The server's id for a thread's connection; NULL once that is closed. */
void presence_note_session(Presence *presence, guint thread, const char *id);
