/* from = { query }, on the run's own database or on a link. */
#pragma once

#include "source/source.h"

extern const SourceType query_source;
