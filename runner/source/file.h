/* from = { file }. */
#pragma once

#include "source/source.h"
#include "sql/transfer.h"

extern const SourceType file_source;

/* Reads the files as a load does, with the same refusals but for a key that comes twice, and writes nothing. `sink`
 * gets rows as data_insert would, without the bad lines. */
bool file_scan(Source *source, TransferSink sink, void *context, int64_t *bad_lines, Error **error);

/* Finds one of the plan's files whose bytes are not those that were staged, or leaves `*changed` NULL. A file that is
 * gone, and standard input that brings nothing, count as the same: a staged run does not need them. */
bool file_find_changed(const PlanSource *from, const Stage *stage, const char **changed, Error **error);
