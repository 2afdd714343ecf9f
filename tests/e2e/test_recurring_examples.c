/* The example plans for a range of ids, a list of keys, a sync and numbering, run and backed out. */
#include "base/text.h"
#include "support/support.h"

static void check_example(Fixture *f, const char *name, const char *table, const char *query, const char *expected)
{
    const char *before = table_contents(f, table);
    const char *path = source_path(f->arena, arena_printf(f->arena, "plans/%s.lua", name));
    batchfix(f, 0, "run %s --yes", text_shell_word(f->arena, path));
    assert_sql(f, expected, "%s", query);
    batchfix(f, 0, "backout %s --yes", name);
    assert_contents(f, table, before);
}

static void the_examples(Fixture *f)
{
    run_sql_file(f, source_path(f->arena, "scripts/samples/shop.sql"));
    make_twin(f, "product", "twin");
    check_example(f, "discount_id_range", "product",
                  "SELECT id FROM product p JOIN twin t USING (id) WHERE p.price < t.price ORDER BY id", "2\n3\n4");
    check_example(f, "cancel_listed_invoices", "invoice",
                  "SELECT id FROM invoice WHERE state = 'cancelled' ORDER BY id", "4\n7");
    sql(f, "INSERT INTO invoice_old SELECT * FROM invoice WHERE id <= 4");
    check_example(f, "sync_paid_invoices", "invoice_old", "SELECT id FROM invoice_old ORDER BY id", "1\n2\n3\n5\n6\n8");
    batchfix(f, 0, "sequence create former_customer --format 'Former %%04n'");
    check_example(f, "number_customers", "customer",
                  "SELECT id, name FROM customer WHERE name LIKE 'Former%' ORDER BY id",
                  "3|Former 0002\n4|Former 0003\n8|Former 0001");
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_ENGINE(the_examples)};
    return RUN_TESTS(tests);
}
