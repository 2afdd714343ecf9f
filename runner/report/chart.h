/* A run's throughput and waits, as inline SVG. */
#pragma once

#include "ledger/ledger.h"

/* HTML: the figure and its legend, or a sentence if no key has moved. */
const char *chart_html(const Ledger *ledger, Arena *arena, int64_t run_id, Error **error);
