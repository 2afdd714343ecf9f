/* `db.value`, `db.row`, `db.rows` and `db.link`. */
#pragma once

#include "lua/suite.h"

void queries_open(lua_State *lua, Suite *suite);
/* Runs the SQL that is the running function's first argument, with the others for its `?`. The rows live as long as
 * `*scratch`, which it sets. */
const Rows *queries_run(lua_State *lua, const char *link, size_t max_rows, Arena **scratch);
