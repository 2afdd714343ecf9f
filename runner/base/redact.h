/* The last guard against a password in the output. The first is that no message is built from one. */
#pragma once

#include "base/arena.h"

/* From now on `secret` is masked wherever it stands. One that is short, a plain word or a numeral is not: it cannot be
 * told from a name or a count, and masking those would both garble them and give the password away. */
void redact_register(const char *secret);

/* `text` with "***" for registered secrets, and for whatever has the place of a password in a URL or a connection
 * string. JSON stays JSON. Safe in any thread. */
const char *redact(Arena *arena, const char *text);
