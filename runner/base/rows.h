/* A small table of values in memory: a query's answer, or one chunk of a stream. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "base/value.h"

typedef struct Rows Rows;

Rows *rows_new(void);
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

void rows_add_column(Rows *rows, const char *name);
/* Copies the next cell, row by row. */
void rows_add_value(Rows *rows, Value value);
/* Drops the rows and keeps the columns. */
void rows_clear(Rows *rows);

size_t rows_count(const Rows *rows);
size_t rows_width(const Rows *rows);
size_t rows_bytes(const Rows *rows); /* about what the cells take in memory */
const char *rows_name(const Rows *rows, size_t column);
/* A row's cells lie one after another, so column 0 gives the whole row. */
const Value *rows_value(const Rows *rows, size_t row, size_t column);
const char *rows_text(const Rows *rows, size_t row, size_t column); /* NULL for NULL */
int64_t rows_int(const Rows *rows, size_t row, size_t column);      /* 0 for NULL */
