/* What the engine's threads share: the lanes, the current pace, and the reason to stop. */
#pragma once

#include "engine/engine.h"

/* A lane, and how far this process has got in it. Its thread owns it between crew_take and crew_return. */
typedef struct {
    int thread_id;
    Keys ahead;      /* the range that this pass has yet to cover */
    Keys behind;     /* the range of what it had to leave PENDING */
    bool has_locked; /* some of that was locked, so it needs another pass */
    int revisits;
    int64_t stuck_since; /* when another pass last got anywhere; 0 in the first */
    int64_t not_before;
    bool taken, done;
} Track;

typedef struct {
    guint threads;
    int64_t batch_time; /* microseconds */
    double rate;
} Tempo;

/* A thread's exchange with the server about one partition. */
typedef struct {
    int64_t since; /* 0 while the thread has none */
    const Address *node;
    int thread_id;
} Errand;

typedef struct Crew Crew;

Crew *crew_new(const Work *work);
void crew_free(Crew *crew);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crew, crew_free)

/* For the supervising thread. */

/* `hold`, unless NULL, is why no batch may begin. None does either once this has not been called for a second, as
 * after the process was frozen. */
void crew_direct(Crew *crew, Tempo tempo, const char *hold);
/* Ends the work as done. */
void crew_finish(Crew *crew);
/* Finds the first thread from number `*thread` on whose errand began before `since`. */
bool crew_find_errand(Crew *crew, int64_t since, guint *thread, Errand *errand);
/* Waits a little. Returns false once the work is done or stopped. */
bool crew_watch(Crew *crew, int64_t microseconds);
/* What all threads are waiting for, or NULL. */
const char *crew_waiting_for(Crew *crew, Arena *arena);
/* Hands over the error that stopped it, if any. */
bool crew_result(Crew *crew, Tally *moved, Error **error);

/* For any thread. */

/* Takes over `*error`. A graver error replaces ERROR_STOPPED; otherwise the first one counts. */
void crew_stop(Crew *crew, Error **error);
Tempo crew_tempo(Crew *crew);
/* Waits for a lane to work on. NULL once there is none left for thread number `thread`. */
Track *crew_take(Crew *crew, guint thread);
/* With `busy`, someone else holds the partition for now. */
void crew_return(Crew *crew, Track *track, bool busy);
/* Waits `microseconds`, or less if the rate changes, and then while there is a hold. The thread's errand then begins
 * anew. False if it should stop. */
bool crew_pass(Crew *crew, guint thread, int64_t microseconds);
/* Counts a committed batch, and stops at `max_failures`. */
void crew_count(Crew *crew, const Tally *change, int64_t keys);
void crew_note_errand(Crew *crew, guint thread, Errand errand);
/* A batch had to give way to one. */
void crew_note_lock(Crew *crew);
void crew_note_outage(Crew *crew, bool is_out);
/* ERROR_STOPPED if `failed` keys are more than the plan allows. */
bool crew_check_failures(const Work *work, int64_t failed, Error **error);
