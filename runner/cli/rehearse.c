#include "cli/commands.h"

static ExitCode refuse(Cli *cli)
{
    error_set(&cli->error, ERROR_REFUSED, "this command is not built yet");
    return cli_exit(cli);
}

const Command rehearse_command = {"rehearse", "", "Not built yet", 0, 0, TAKES_NOTHING_MORE, refuse};
