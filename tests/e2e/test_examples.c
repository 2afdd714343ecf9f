/* The demo and every plan in plans/, run and backed out. */
#include "base/text.h"
#include "support/support.h"

static const char *shop_contents(Fixture *f)
{
    static const char *const tables[] = {"product",      "customer",    "invoice",
                                         "invoice_line", "invoice_old", "invoice_line_old"};
    GPtrArray *contents = arena_list(f->arena);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        arena_add(f->arena, contents, "%s:\n%s", tables[i], table_contents(f, tables[i]));
    return arena_join(f->arena, contents, "\n");
}

static const char *open_shop(Fixture *f)
{
    run_sql_file(f, source_path(f->arena, "scripts/samples/shop.sql"));
    return shop_contents(f);
}

static void run_example(Fixture *f, int expected, const char *name)
{
    const char *path = source_path(f->arena, arena_printf(f->arena, "plans/%s.lua", name));
    batchfix(f, expected, "rehearse %s --yes", text_shell_word(f->arena, path));
    batchfix(f, expected, "run %s --yes", text_shell_word(f->arena, path));
    assert_status(f, name, "post=passed");
}

static void assert_backs_out(Fixture *f, const char *name, const char *before)
{
    batchfix(f, 0, "backout %s --yes", name);
    assert_lines_at(name, before, shop_contents(f));
}

static void price_rise(Fixture *f)
{
    const char *before = open_shop(f);
    make_twin(f, "product", "twin");
    run_example(f, 4, "price_rise");
    sql(f, "UPDATE twin SET price = ROUND(price * 1.04, 2) WHERE id IN (1, 2, 3)");
    assert_same_rows(f, "product", "twin");
    assert_sql(f, "5", "SELECT id FROM %s WHERE status = 'FAILED'", plan_stage_table(f, "price_rise"));
    assert_backs_out(f, "price_rise", before);
}

static void merge_customers(Fixture *f)
{
    const char *before = open_shop(f);
    run_example(f, 0, "merge_customers");
    assert_sql(f, "1\n2\n3\n4\n8", "SELECT id FROM customer ORDER BY id");
    assert_sql(f, "1\n3\n1\n2\n1\n2\n1\n4", "SELECT customer_id FROM invoice ORDER BY id");
    assert_backs_out(f, "merge_customers", before);
}

static void archive_invoices(Fixture *f)
{
    const char *before = open_shop(f);
    sql(f, "CREATE TABLE old_invoices AS SELECT * FROM invoice WHERE id <= 3");
    sql(f, "CREATE TABLE old_lines AS SELECT * FROM invoice_line WHERE invoice_id <= 3");
    run_example(f, 0, "archive_invoices");
    assert_same_rows(f, "invoice_old", "old_invoices");
    assert_same_rows(f, "invoice_line_old", "old_lines");
    assert_sql(f, "5|15", "SELECT (SELECT COUNT(*) FROM invoice), (SELECT COUNT(*) FROM invoice_line)");
    assert_backs_out(f, "archive_invoices", before);
}

static void mask_personal_data(Fixture *f)
{
    const char *before = open_shop(f);
    run_example(f, 0, "mask_personal_data");
    assert_sql(f, "3|3@masked.invalid|NULL\n8|8@masked.invalid|NULL",
               "SELECT id, email, phone FROM customer WHERE name = 'Former customer' ORDER BY id");
    assert_backs_out(f, "mask_personal_data", before);
}

static void the_demo(Fixture *f)
{
    fixture_setenv(f, "BATCHFIX_BIN", batchfix_path(f));
    const char *demo = text_shell_word(f->arena, source_path(f->arena, "scripts/demo"));
    assert_exit(program_start(f, "%s '%s'", demo, f->url), 0);
    assert_status(f, "eu_fee_refund", "state=finished completed=2500 pre=passed post=passed");
    const char *summary = "SELECT (SELECT SUM(fee_count) FROM account), (SELECT COUNT(*) FROM ledger),"
                          " (SELECT balance_cents FROM account WHERE id = 2104)";
    assert_sql(f, "10000|15000|100500", "%s", summary);

    assert_exit(program_start(f, "%s '%s'", demo, f->url), 2);
    batchfix(f, 0, "backout eu_fee_refund --yes");
    assert_sql(f, "12500|12500|100000", "%s", summary);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_ENGINE(price_rise),         ON_EVERY_ENGINE(merge_customers), ON_EVERY_ENGINE(archive_invoices),
        ON_EVERY_ENGINE(mask_personal_data), ON_EVERY_ENGINE(the_demo),
    };
    return RUN_TESTS(tests);
}
