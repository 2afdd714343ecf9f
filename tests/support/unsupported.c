#include "support/unsupported.h"

#include "support/asserts.h"

typedef struct {
    const char *reason;
    const char *tests; /* a regular expression for the start of "name/engine" */
} Gap;

static const Gap generic_gaps[] = {
    {"the generic dialect refuses floats, time zones and types beyond the standard",
     "timestamps_a_microsecond_apart/postgresql|doubles_one_bit_apart|values_of_mixed_types|"
     "a_composite_key_with_enum_and_bit"},
    {"the generic dialect does not rehearse a plan's own statements",
     "finds_a_way_back_that_is_not_exact|does_not_call_exact_what_it_cannot_compare|"
     "names_effects_that_outlive_the_rollback"},
    {"the generic dialect cannot see triggers", "a_trigger_that_ends_the_transaction_ends_the_rehearsal"},
    {"the generic dialect finds no schemas on this database",
     "names_match_as_unquoted_ones_and_may_carry_a_schema/sqlite|schema_holds_all_that_batchfix_creates/mariadb"},
    {"MariaDB reads a whole table for each standard UPDATE or DELETE with EXISTS", "the_demo/mariadb"},
    {"the generic dialect is refused on MySQL", ".*/mysql"},
    {0},
};

static void skip_gaps(const Gap *gaps, const char *test)
{
    for (; gaps->reason; gaps++) {
        if (g_regex_match_simple(gaps->tests, test, G_REGEX_ANCHORED, 0))
            skip_test("%s", gaps->reason);
    }
}

void skip_unless_supported(const char *test)
{
    if (g_strcmp0(g_getenv("BATCHFIX_DIALECT"), "generic") == 0)
        skip_gaps(generic_gaps, test);
}
