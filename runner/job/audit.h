/* Compares a plan's source with its table. Changes no row, and leaves no run or table behind. */
#pragma once

#include "job/job.h"
#include "textfile/writer.h"

typedef struct {
    const char *name;
    int64_t different; /* rows */
} AuditedColumn;

typedef struct {
    const char *table;
    int64_t same, different, missing, extra;
    GPtrArray *columns; /* AuditedColumn, for each that was compared */
} Audit;

/* `keys`, unless it is NULL, gets each key that differs, and how. */
bool audit_run(Job *job, TextWriter *keys, Audit *audit, Error **error);
