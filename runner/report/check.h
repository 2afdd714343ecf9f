/* What `check` found, for people and for programs. */
#pragma once

#include <jansson.h>

#include "job/review.h"

const char *check_text(const Review *review);
json_t *check_json(const Review *review);
/* "1,000 keys would be staged" */
const char *check_count(const Review *review);
/* "about 12 MB" */
const char *check_space(const Review *review);
