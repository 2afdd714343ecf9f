/* Rows as CSV. For a file that people open, give these a writer in the mode WRITE_FOR_PEOPLE. */
#pragma once

#include "job/selector.h"
#include "textfile/writer.h"

/* Streams the answer of `query`, which is ready to send, and finishes the file. */
bool export_rows(Session *session, const char *query, TextWriter *writer, int64_t *count, Error **error);
/* The same for a query as the user wrote it. If the job has a run, the query may use its parameters and, narrowed by
 * the selector, :batch, :before(table) and :after(table). */
bool export_query(Job *job, const char *query, const Selector *selector, TextWriter *writer, int64_t *count,
                  Error **error);
/* The selected keys of the job's run with their carried values, in a form that can be corrected and loaded again. */
bool export_keys(Job *job, const Selector *selector, TextWriter *writer, int64_t *count, Error **error);
