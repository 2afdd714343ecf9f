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
extern const Command check_command;
extern const Command rehearse_command;
extern const Command runbook_command;
extern const Command report_command;
extern const Command clean_command;
extern const Command init_command;
extern const Command import_command;
extern const Command export_command;
extern const Command audit_command;
extern const Command sequence_command;
