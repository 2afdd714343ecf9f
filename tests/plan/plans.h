/* Plans in a test's folder. */
#pragma once

#include <glib/gstdio.h>

#include "plan/plan.h"
#include "support/fixture.h"

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, nullptr})
#define UPDATE "table = 't', where = 'a = 1', update = { a = '2' }, "

static inline const char *save(Fixture *f, const char *name, const char *text)
{
    g_remove(fixture_path(f, name));
    return write_file(f, name, "%s", text);
}

static inline Plan *kept_plan(Fixture *f, Plan *plan, Error **error)
{
    assert_ok(plan != nullptr, error);
    return arena_keep(f->arena, plan, (GDestroyNotify)plan_free);
}

static inline Plan *plan_of_file(Fixture *f, const char *source, const char *const *settings)
{
    g_autoptr(Error) error = nullptr;
    return kept_plan(f, plan_read(save(f, "plans/fix.lua", source), settings, &error), &error);
}

static inline Plan *plan_of(Fixture *f, const char *fields)
{
    return plan_of_file(f, arena_printf(f->arena, "return { %s }", fields), nullptr);
}

static inline Plan *restored(Fixture *f, const Plan *plan, const char *const *settings)
{
    g_autoptr(Error) error = nullptr;
    g_autofree char *stored = plan_store(plan);
    assert_true(g_str_is_ascii(stored));
    return kept_plan(f, plan_restore(stored, settings, &error), &error);
}

/* The message and the hint. */
static inline const char *refusal_of_file(Fixture *f, const char *source, const char *const *settings)
{
    g_autoptr(Error) error = nullptr;
    g_autoptr(Plan) plan = plan_read(save(f, "plans/fix.lua", source), settings, &error);
    if (plan)
        fail_test("this was accepted: %s", source);
    assert_int_equal(error->class, ERROR_REFUSED);
    return arena_printf(f->arena, "%s\n%s", error->message, error->hint ? error->hint : "");
}
