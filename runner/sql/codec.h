/* A dialect's ways of carrying values exactly. sql/transfer.h states what each must do, and is their only caller. */
#pragma once

#include "sql/receiver.h"

/* `SELECT <expressions> <rest>`, where expression i has the type of column i. */
typedef struct {
    const GPtrArray *expressions;
    const GPtrArray *columns;
    const char *rest;
} Selection;

typedef struct Codec {
    GPtrArray *(*describe)(Session *session, Arena *arena, const char *query, Error **error);
    /* `type` has the shape of a type. */
    Column *(*parse_type)(Session *session, Arena *arena, const char *name, const char *type, Error **error);
    /* For a column of another product, or one that `knows` denies. */
    Column *(*adopt)(Session *session, Arena *arena, const Column *foreign);
    /* If set, whether this database has the type and collation of a column from another of the same product. */
    bool (*knows)(Session *session, Arena *arena, const Column *foreign);

    /* These return false without an error once the receiver is satisfied. `stream` starts the receiver itself, and is
     * called inside a transaction, for a query that may stand in a FROM clause. */
    bool (*read)(Session *session, Arena *arena, const Selection *selection, Receiver *receiver, Error **error);
    bool (*stream)(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error);

    const char *(*operand)(Arena *arena, const Column *column, const Value *value);
    /* Called inside a transaction, for one row or more. `into` is "INSERT INTO table (columns)". */
    bool (*insert)(Session *session, Arena *arena, const char *into, const GPtrArray *columns, const Rows *rows,
                   Error **error);
    /* SQL for a 64-bit hash of a row, whose SUM does not overflow. If unset, the rows are read and hashed here. */
    const char *(*hash)(Arena *arena, const Selection *selection);
} Codec;

extern const Codec postgresql_codec;
extern const Codec mariadb_codec;
extern const Codec sqlite_codec;

/* Pieces that several dialects share. */

const char *codec_query_of(Arena *arena, const Selection *selection);
/* `pattern` for each number from 1 to `count`, which takes the place of every #. */
const char *codec_repeated(Arena *arena, const char *pattern, size_t count, const char *separator);
/* The same, joined by commas. */
const char *codec_numbered(Arena *arena, const char *pattern, size_t count);
/* `sql` with literals in place of its bind tokens, for where a driver or server takes no parameters. Integers are
 * digits and bytes are X'..'; `literal` spells the rest. */
const char *codec_inline(Arena *arena, const char *sql, const char *(*literal)(Arena *arena, const Value *value));
const char *codec_hex_literal(Arena *arena, const Value *value);
/* A type with the column's length, or its precision and scale, where it has them. */
const char *codec_sized(Arena *arena, const char *type, const Column *column);
/* The bits of a signed integer that holds every value of an integer column. */
int codec_signed_bits(const Column *column);
/* Rows with `width` nameless columns. */
Rows *codec_arguments(size_t width);
