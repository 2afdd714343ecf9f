/* `run --at` and `run --every`. */
#pragma once

#include "cli/cli.h"
#include "job/fixing.h"

/* Either text may be NULL. Opens the plan, asks once, and runs it when it is due. */
ExitCode schedule_run(Cli *cli, const char *at, const char *every, const FixOptions *options);
