/* update = { column = "SQL" }, update = true, and update = function(row). */
#pragma once

#include "step/fix.h"

extern const Action update_action;
