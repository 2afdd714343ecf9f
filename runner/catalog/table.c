/* Questions about a table that has been read. */
#include "catalog/catalog.h"

#include "base/text.h"

const Column *catalog_match_column(const GPtrArray *columns, const char *written)
{
    FOR_EACH (const Column, column, columns) {
        if (strcmp(column->name, written) == 0)
            return column;
    }
    g_autofree char *wanted = g_utf8_strdown(written, -1);
    const Column *match = nullptr;
    FOR_EACH (const Column, column, columns) {
        g_autofree char *name = g_utf8_strdown(column->name, -1);
        if (strcmp(name, wanted) != 0)
            continue;
        if (match)
            return nullptr;
        match = column;
    }
    return match;
}

const Column *catalog_column(const Table *table, const char *written, Error **error)
{
    const Column *match = catalog_match_column(table->columns, written);
    if (match)
        return match;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Column, column, table->columns)
        g_ptr_array_add(names, (void *)column->name);
    error_set(error, ERROR_REFUSED, "column \"%s\" is not in table \"%s\"", written, table->name);
    text_suggest(error, written, names);
    return nullptr;
}

static bool has_nullable(const GPtrArray *columns)
{
    FOR_EACH (const Column, column, columns) {
        if (column->nullable)
            return true;
    }
    return false;
}

const GPtrArray *catalog_identity(const Table *table)
{
    const GPtrArray *narrowest = nullptr;
    FOR_EACH (const Index, index, table->indexes) {
        if (index->unique && index->primary)
            return index->columns;
        if (index->unique && !has_nullable(index->columns) && (!narrowest || index->columns->len < narrowest->len))
            narrowest = index->columns;
    }
    return narrowest;
}

static gboolean same_name(const void *a, const void *b)
{
    return strcmp(((const Column *)a)->name, ((const Column *)b)->name) == 0;
}

static bool lies_within(const GPtrArray *inner, const GPtrArray *outer)
{
    FOR_EACH (const Column, column, inner) {
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)outer, column, same_name, nullptr))
            return false;
    }
    return true;
}

bool catalog_is_unique(const Table *table, const GPtrArray *columns)
{
    FOR_EACH (const Index, index, table->indexes) {
        if (index->unique && lies_within(index->columns, columns))
            return true;
    }
    return false;
}

bool catalog_has_trigger(const Table *table, TriggerEvent events)
{
    FOR_EACH (const Trigger, trigger, table->triggers) {
        if (trigger->events & events)
            return true;
    }
    return table->triggers_hidden;
}
