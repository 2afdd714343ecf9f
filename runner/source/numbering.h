/* Gives the source's keys their `seq` and THREAD_ID. Each THREAD_ID is one range of `seq`. */
#pragma once

#include "source/source.h"

/* Whether `partition_by` or `order_by` takes the place of key order. */
bool numbering_is_custom(const Plan *plan);
/* Fills the staging table, and the total and partitions of `staged`. */
bool numbering_fill(const Source *source, const GPtrArray *extras, Staged *staged, Error **error);
