/* Named sequences. A number is given out only once the row that says so is committed, so none is given out twice. */
#pragma once

#include "ledger/ledger.h"
#include "ledger/serial.h"

#define SEQUENCE_NO_MAX INT64_MAX

typedef struct {
    const char *name, *format;
    int64_t start, max;
    bool resets_yearly;

    /* As of the server's date, or of the last draw if the clock has stepped back since. */
    Serial serial;
    int year;
    int64_t next;
} Sequence;

/* Takes the members up to `resets_yearly`. Creates the control tables if need be. */
bool sequence_create(Ledger *ledger, const Sequence *sequence, Error **error);
/* All Sequences, by name. */
GPtrArray *sequence_list(const Ledger *ledger, Arena *arena, Error **error);
/* How many numbers it can still give, before any reset. */
int64_t sequence_left(const Sequence *sequence);

/* Takes `count` numbers, from the result's `next` on. Too few of them, or an unknown name, is ERROR_REFUSED and takes
 * none. Call it outside a transaction. */
const Sequence *sequence_draw(const Ledger *ledger, Arena *arena, const char *name, int64_t count, Error **error);
/* What sequence_draw would give now. Writes nothing. */
const Sequence *sequence_peek(const Ledger *ledger, Arena *arena, const char *name, int64_t count, Error **error);
