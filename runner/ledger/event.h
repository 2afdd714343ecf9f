/* Who did what to a run, when and from where. */
#pragma once

#include "ledger/ledger.h"

typedef struct {
    int64_t happened_at;
    const char *kind; /* a command's name, "accept-changes", "pre", "post" or "end" */
    const char *detail;
    const char *host, *os_user, *db_user;
} Event;

bool event_add(const Ledger *ledger, int64_t run_id, const char *kind, const char *detail, Error **error);
/* Events, oldest first. */
GPtrArray *event_list(const Ledger *ledger, Arena *arena, int64_t run_id, Error **error);
