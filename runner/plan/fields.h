/* Reads a plan's fields. Only the first fault is kept, so a caller reads on and looks at `error` once, at the end.
 * Each function takes NULL for an absent field, and after a fault returns what it would for that. */
#pragma once

#include "plan/text.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, nullptr})

typedef struct {
    Plan *plan;
    Arena *arena;
    Error *error;
} Reader;

/* `hint` may be NULL. */
void field_refuse(Reader *reader, const char *hint, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Refuses with `"<path>" must be <expected>, not <value>`. */
void field_expect(Reader *reader, const Node *node, const char *expected);
/* Refuses a name that is none of `known`, suggesting the nearest. `subject` starts the message. */
void field_refuse_unknown(Reader *reader, const char *subject, const char *name, const GPtrArray *known);

/* Whether it is a table with no fields but these. */
bool field_is_record(Reader *reader, const Node *node, const char *const *names);
/* The item `name`, which must be there. */
const Node *field_require(Reader *reader, const Node *record, const char *name);
/* The items of a table of `name = value`. */
GPtrArray *field_entries(Reader *reader, const Node *node);
/* One item or a list of them. */
GPtrArray *field_items(Reader *reader, const Node *node);

const char *field_string(Reader *reader, const Node *node);
/* A string that is not blank. */
const char *field_text(Reader *reader, const Node *node);
/* One such string or a list of at least one. */
GPtrArray *field_texts(Reader *reader, const Node *node);
/* The same, with none twice. */
GPtrArray *field_names(Reader *reader, const Node *node);
/* PlanPair, from a table of `name = "text"`. */
GPtrArray *field_pairs(Reader *reader, const Node *node);
bool field_flag(Reader *reader, const Node *node, bool absent);
int64_t field_integer(Reader *reader, const Node *node, int64_t least, int64_t most, int64_t absent);
/* At least 0, which it also is when absent. */
double field_number(Reader *reader, const Node *node);
/* Any single value. A float becomes the decimal that was written, and is refused if that cannot be known. */
Value field_exact_value(Reader *reader, const Node *node, const char *expected);
/* Refuses a name that could not stand after a colon in SQL. */
void field_check_placeholder(Reader *reader, const Node *node);

/* The parts of a plan, each in a file of its own. The last checks how the others go together. */
void read_parameters(Reader *reader, const Node *params);
void read_source(Reader *reader, const Node *from);
void read_action(Reader *reader, const Node *fields);
void read_pace(Reader *reader, const Node *fields);
void check_combinations(Reader *reader);
