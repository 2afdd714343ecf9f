/* Comparing a column's values in the order of time, where a database's own comparison follows their spelling. */
#pragma once

#include "sql/column.h"
#include "sql/session.h"

/* What to sort by for `expression`, which has `column`'s type. */
const char *chronology_order(const Session *session, Arena *arena, const Column *column, const char *expression);
/* The condition that `expression` is no earlier than `least`, a whole number or a moment. */
const char *chronology_from(const Session *session, Arena *arena, const Column *column, const char *expression,
                            const Value *least);
