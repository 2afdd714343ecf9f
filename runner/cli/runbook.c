#include "report/runbook.h"
#include "cli/commands.h"
#include "job/changes.h"

/* Whether the last run has ended in such a way that the plan can be staged again. */
static bool is_over(const Job *job, const Plan *plan)
{
    const Run *run = job->run;
    return !job->number && (run->finished_at || run->phase == RUN_CLEANED) &&
           (plan->repeatable || tally_applied(&job->tally) == 0);
}

static bool print_runbook(Cli *cli)
{
    Job *job = &cli->job;
    cli_fail_on_signals();
    const Plan *plan = review_find_plan(job, &cli->error);
    if (!plan)
        return false;
    const bool again = job->run && is_over(job, plan);
    const Run *run = again ? nullptr : job->run;
    if (run && !changes_reconcile(job, false, &cli->error))
        return false;
    Review *review = review_open(job, plan, run != nullptr, &cli->error);
    if (!review || !review_examine(review, run ? run->total : -1, &cli->error))
        return false;
    console_print("%s",
                  runbook_text(&(Runbook){review, invocation_of(job, cli->db != nullptr), cli->words[0], run, again}));
    return true;
}

static ExitCode runbook(Cli *cli)
{
    if (cli_parse(cli, nullptr) && cli_open_plan(cli, SESSION_READER))
        print_runbook(cli);
    return cli_exit(cli);
}

const Command runbook_command = {
    "runbook", "PLAN", "Print the implementation plan as Markdown", 1, 1, TAKES_RUN | TAKES_SETTINGS, runbook};
