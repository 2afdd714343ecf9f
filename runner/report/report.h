/* The evidence for a change ticket: one HTML page that needs no other file, no network and no script. */
#pragma once

#include "report/status.h"

/* `status` has its past. Without `with_values`, the page holds nothing that was read from the users' rows. */
const char *report_html(const Job *job, const Status *status, bool with_values, Error **error);
