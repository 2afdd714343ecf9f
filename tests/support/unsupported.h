/* The tests of what MySQL or the generic dialect does not offer. */
#pragma once

/* `test` is "name/engine". */
void skip_unless_supported(const char *test);
