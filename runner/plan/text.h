/* What a plan is made from: its files and its --set values. Evaluating them again gives the same plan. */
#pragma once

#include "plan/plan.h"
#include "plan/tree.h"

struct PlanText {
    Arena *arena;
    const char *default_name;
    const char *folder;          /* that paths are relative to, as this process reaches it */
    const char *absolute_folder; /* the same, for other processes */
    GPtrArray *files;            /* PlanPair: the path as the plan spells it, and the content; the plan's own first */
    GPtrArray *settings;         /* PlanPair */
    bool sealed;                 /* no further file is read from disk */
    const Node *fields;          /* the table that the plan returned */
};

typedef enum {
    FILE_LUA,
    FILE_SQL,
} FileKind;

PlanText *plan_text_read(Arena *arena, const char *path, Error **error);
PlanText *plan_text_of_source(Arena *arena, const char *name, const char *lua, Error **error);
PlanText *plan_text_restore(Arena *arena, const char *stored, Error **error);
char *plan_text_store(const PlanText *text);
/* Takes "name=value" texts, which replace earlier values of the same names. */
bool plan_text_add_settings(PlanText *text, const char *const *settings, Error **error);

const PlanPair *plan_text_own(const PlanText *text);
/* The content of a file that the plan names. Unless the text is sealed, a new one is read and kept. */
const char *plan_text_file(PlanText *text, const char *path, FileKind kind, Error **error);
/* A path of the plan as this process can open it. */
const char *plan_text_locate(const PlanText *text, const char *path);

void plan_pairs_add(Arena *arena, GPtrArray *pairs, const char *name, const char *text);
const PlanPair *plan_pairs_find(const GPtrArray *pairs, const char *name);
