#include <signal.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "cli/cli.h"
#include "engine/halt.h"

static volatile sig_atomic_t exit_code;

static void leave_at_once([[maybe_unused]] int number)
{
    static const char message[] =
        "\nbatchfix: stopped without waiting for the database, which rolls back what is open\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(exit_code);
}

static void on_signal(int number)
{
    if (interrupt_request())
        leave_at_once(number);
}

static void catch_signals(ExitCode code)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction hang_up;
    exit_code = code;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = leave_at_once}, nullptr);
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    if (sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &action, nullptr);
    halt_watch();
}

void cli_catch_signals(void)
{
    catch_signals(EXIT_WORK_LEFT);
}

void cli_fail_on_signals(void)
{
    catch_signals(EXIT_ERROR);
}
