#include "cli/commands.h"
#include "report/setup.h"

static bool check_role(Cli *cli, const char *option, const char *role)
{
    if (!role || g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]{0,62}\\z", role, 0, 0))
        return true;
    error_set(&cli->error, ERROR_REFUSED, "--%s: \"%s\" is not a plain name for a role", option, role);
    return error_hint(&cli->error, "Use up to 63 letters, digits and underscores.");
}

static void print_script(Cli *cli, const char *operator_role, const char *reader_role)
{
    Job *job = &cli->job;
    if (!(cli->words[0] ? cli_open_plan : cli_connect)(cli, SESSION_READER))
        return;
    const Plan *plan = job->name ? review_find_plan(job, &cli->error) : nullptr;
    const Review *review = plan ? review_open(job, plan, !job->given, &cli->error) : nullptr;
    if (!cli->error)
        console_print("%s", setup_script(job->ledger, cli->arena, operator_role ? operator_role : "batchfix_operator",
                                         reader_role ? reader_role : "batchfix_reader", review));
}

static void create_tables(Cli *cli)
{
    if (!cli_connect(cli, SESSION_WRITER))
        return;
    Ledger *ledger = cli->job.ledger;
    const bool existed = ledger->exists;
    /* A login may lack the right to this even where the schema is there. If it is not, the next step says so. */
    if (!existed && ledger->is_elsewhere)
        session_exec(ledger->session, nullptr, "CREATE SCHEMA IF NOT EXISTS %s",
                     session_quote(ledger->session, cli->arena, ledger->schema));
    if (ledger_create(ledger, &cli->error))
        console_print("the control tables %s in %s", existed ? "are already" : "were created",
                      ledger->schema ? ledger->schema : address_display(session_address(ledger->session)));
}

static ExitCode init(Cli *cli)
{
    gboolean prints = false;
    const char *operator_role = nullptr, *reader_role = nullptr;
    const GOptionEntry options[] = {
        FLAG_OPTION("print", &prints, "print the DDL and the grants, with those on PLAN's tables"),
        TEXT_OPTION("operator", &operator_role, "ROLE", "the role that runs fixes (batchfix_operator)"),
        TEXT_OPTION("reader", &reader_role, "ROLE", "the role that watches them (batchfix_reader)"),
        {},
    };
    if (!cli_parse(cli, options) || !check_role(cli, "operator", operator_role) ||
        !check_role(cli, "reader", reader_role))
        return cli_exit(cli);
    if (prints)
        print_script(cli, operator_role, reader_role);
    else if (cli->words[0] || operator_role || reader_role)
        error_set(&cli->error, ERROR_REFUSED,
                  "init grants nothing itself: a plan, --operator and --reader need --print");
    else
        create_tables(cli);
    return cli_exit(cli);
}

const Command init_command = {
    "init", "[PLAN]", "Create the control tables, or print their DDL and grants", 0, 1, TAKES_SETTINGS, init};
