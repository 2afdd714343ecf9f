#pragma once

#include "cli/cli.h"

extern const Command stage_command;
extern const Command run_command;
extern const Command retry_command;
extern const Command backout_command;
extern const Command validate_command;
extern const Command status_command;
extern const Command pause_command;
extern const Command resume_command;
extern const Command stop_command;
extern const Command tune_command;
extern const Command mark_command;
