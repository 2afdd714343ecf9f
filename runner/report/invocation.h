/* Commands that are printed for someone to type. They reach the same databases, and hold no password. */
#pragma once

#include "job/job.h"

typedef struct {
    const char *options; /* --db if it was typed, each --node, and --schema; each after a blank */
    GHashTable *links;   /* names to Address pointers; may be NULL */
} Invocation;

Invocation invocation_of(const Job *job, bool names_database);
/* `plan` is a plan's name or file. Each of `options` follows a blank. */
const char *invocation_command(Arena *arena, const char *verb, const char *plan, const char *options);
/* Each link that was given, and each that `plan` needs, as " --link NAME=DB". One that was not given is left to the
 * shell variable NAME_DB. The source's link is needed only `to_stage`. `plan` may be NULL. */
const char *invocation_links(const Invocation *invocation, Arena *arena, const Plan *plan, bool to_stage);
