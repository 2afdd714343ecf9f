/* from = { file }. */
#pragma once

#include "source/source.h"

extern const SourceType file_source;

/* Finds one of the plan's files whose bytes are not those that were staged, or leaves `*changed` NULL. A file that is
 * gone, and standard input that brings nothing, count as the same: a staged run does not need them. */
bool file_find_changed(const PlanSource *from, const Stage *stage, const char **changed, Error **error);
