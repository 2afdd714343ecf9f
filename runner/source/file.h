#pragma once

#include "source/source.h"

extern const SourceType file_source;
