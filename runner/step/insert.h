#pragma once

#include "step/fix.h"

extern const Action insert_action;
