/* What the parts of fit_value share. */
#pragma once

#include "catalog/fit.h"

typedef struct {
    Arena *arena;
    const Column *column;
    Value *value;
    Error **error;
} Fitting;

/* Sets the error "<value> <complaint> <type>", and returns false. */
bool fitting_refuse(const Fitting *fitting, const char *sqlstate, const char *complaint);
bool fitting_invalid(const Fitting *fitting);
/* Gives the value a kind and, if it differs, a copy of this text. Returns true. */
bool fitting_accept(const Fitting *fitting, ValueKind kind, const char *text, size_t length);
/* "1" or "0" for a word of truth, else NULL. */
const char *fitting_truth(const Value *value);

bool fit_integer(const Fitting *fitting);
bool fit_decimal(const Fitting *fitting);
bool fit_float(const Fitting *fitting);
/* Text for a column that turns whatever looks like a number into one. */
bool fit_numeric_affinity(const Fitting *fitting);
bool fit_moment(const Fitting *fitting);
