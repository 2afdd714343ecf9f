#pragma once

#include "step/fix.h"

extern const Action sync_action;
