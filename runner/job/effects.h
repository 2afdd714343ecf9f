/* What a fix does beyond the reach of a rollback or a backout. */
#pragma once

#include "step/fix.h"

/* Sentences. Reads the catalog. */
GPtrArray *effects_list(const Fix *fix, Session *session, Arena *arena);
