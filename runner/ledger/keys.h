/* The statuses of staged keys, and sets of keys. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/rows.h"

typedef enum {
    KEY_PENDING,
    KEY_COMPLETED,
    KEY_SKIPPED,
    KEY_FAILED,
    KEY_IN_DOUBT,
    KEY_REVERTED,
    KEY_CONFLICT,
    KEY_STATUS_COUNT,
} KeyStatus;

const char *key_status_name(KeyStatus status);  /* as the staging table has it: "IN_DOUBT" */
const char *key_status_field(KeyStatus status); /* as counters and options have it: "in_doubt" */
bool key_status_parse(const char *text, KeyStatus *status);
/* Whether such a key is counted by its cause (ledger/failure.h). */
bool key_status_is_trouble(KeyStatus status);

/* Numbers of keys by status, or changes to them. */
typedef struct {
    int64_t of[KEY_STATUS_COUNT];
    int64_t images; /* rows in image tables */
} Tally;

void tally_add(Tally *sum, const Tally *more);
int64_t tally_total(const Tally *tally);
/* Keys whose change is, or may be, in the database. */
int64_t tally_applied(const Tally *tally);
int64_t tally_troubled(const Tally *tally);

/* Keys by their `seq`. */
typedef struct {
    int64_t first, last;
    int64_t count;
    const int64_t *list; /* ascending; NULL for the whole range */
} Keys;

Keys keys_range(int64_t first, int64_t last);
/* From the first column of `rows`, in any order and with any repeats. */
Keys keys_of_rows(Arena *arena, const Rows *rows);
/* Takes over `seqs`, an array of int64_t. */
Keys keys_of_array(Arena *arena, GArray *seqs);
Keys keys_without(Arena *arena, const Keys *keys, const Keys *others);
Keys keys_slice(const Keys *keys, int64_t start, int64_t count);
int64_t keys_at(const Keys *keys, int64_t index);
bool keys_contain(const Keys *keys, int64_t seq);
/* The condition that `column` is one of the keys. */
const char *keys_sql(Arena *arena, const Keys *keys, const char *column);
