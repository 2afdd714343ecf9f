/* Collects the cells that a dialect reads, in the forms of base/value.h, and hands them on in chunks. */
#pragma once

#include "sql/transfer.h"

typedef struct {
    TransferSink sink; /* NULL keeps all rows in `chunk` */
    void *context;
    const GPtrArray *columns;
    Rows *chunk;
    GString *scratch;
    bool delivered;
    bool satisfied; /* the sink wants no more */
} Receiver;

Receiver *receiver_new(TransferSink sink, void *context);
void receiver_free(Receiver *receiver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Receiver, receiver_free)

/* Comes before any cell. `columns` must outlive the last one. */
void receiver_start(Receiver *receiver, const GPtrArray *columns);
/* Adds a cell as a server prints a value of the column's type; bytes in hex digits. `text` is NULL for NULL, and
 * otherwise followed by a byte that cannot continue a number or a time. */
void receiver_add(Receiver *receiver, const Column *column, const char *text, size_t length);
void receiver_add_bytes(Receiver *receiver, ValueKind kind, const char *hex, size_t length);
/* Follows each row. False means stop reading: with an error, or because the receiver is `satisfied`. */
bool receiver_end_row(Receiver *receiver, Error **error);
/* Hands on what is left. */
bool receiver_finish(Receiver *receiver, Error **error);
