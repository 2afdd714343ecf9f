#include "support/unsupported.h"

#include "support/asserts.h"

typedef struct {
    const char *reason;
    const char *tests; /* a regular expression for the start of "name/engine" */
} Gap;

static const Gap generic_gaps[] = {
    {"the generic dialect cannot see triggers",
     "a_trigger_that_ends_the_transaction_ends_the_rehearsal|what_a_trigger_wrote_is_the_after_image|it_names_what_would_surprise"},
    {"with the generic dialect, `check` tries neither privileges nor a plan's statements",
     "it_knows_a_missing_procedure|a_reader_can_check|a_plan_that_cannot_work_exits_2"},
    {"the generic dialect refuses ids ahead of their sequence, and tables that replace rows",
     "given_ids_move_the_sequence|a_constraint_that_replaces_rows|on_conflict_replace_loses_no_row"},
    {"the generic dialect knows neither the server's sessions nor how to limit a wait for a lock",
     "active_sessions|tune_changes_threads_and_rate|a_locked_table_is_a_wait_and_no_stall/(postgresql|mariadb)|a_locked_row_that_only_the_plans_sql_knows"},
    {"the generic dialect refuses floats, time zones and types beyond the standard",
     "a_value_that_only_the_server_refuses_has_its_line/postgresql|the_overlap_is_exact|a_link_is_read_from_its_mark"},
    {"the generic dialect prints no roles",
     "its_commands_work_with_the_least_grants|operators_share_a_run|the_least_grants_serve"},
    {"the generic dialect finds no schemas on this database",
     "names_match_as_unquoted_ones_and_may_carry_a_schema/sqlite|a_table_spelled_otherwise_is_loaded_once/sqlite|(schema_holds_all_that_batchfix_creates|a_captured_delete_stops_where_children_are_out_of_sight)/mariadb"},
    {"MariaDB and SQLite read a whole table for each standard UPDATE or DELETE with EXISTS",
     "(the_demo|the_images_of_a_large_run_can_be_joined)/(mariadb|sqlite)"},
    {"the generic dialect is refused on MySQL", ".*/mysql"},
    {},
};

static bool is_generic(void)
{
    return g_strcmp0(g_getenv("BATCHFIX_DIALECT"), "generic") == 0;
}

void skip_unless_supported(const char *test)
{
    for (const Gap *gap = generic_gaps; is_generic() && gap->reason; gap++) {
        if (g_regex_match_simple(gap->tests, test, G_REGEX_ANCHORED, 0))
            skip_test("%s", gap->reason);
    }
}

void skip_if_refused(const char *messages)
{
    static const char *const refusals[][2] = {
        {"the generic dialect cannot", "floats, time zones and types beyond the standard"},
        {"cannot keep the plan's SQL from committing", "to rehearse a plan's own statements"},
        {"cannot tell which keys it gives", "to back out rows whose keys the server made"},
    };
    for (size_t i = 0; is_generic() && i < G_N_ELEMENTS(refusals); i++) {
        if (strstr(messages, refusals[i][0]))
            skip_test("the generic dialect refuses %s", refusals[i][1]);
    }
}
