#include "source/target.h"

#include "sql/dialect.h"
#include "sql/updating.h"

bool target_check_table(const Table *table, Error **error)
{
    if (table->engine) {
        error_set(error, ERROR_REFUSED, "table \"%s\" uses the %s engine, which cannot roll back", table->name,
                  table->engine);
        return error_hint(error, "Convert it to InnoDB first.");
    }
    if (table->is_view) {
        error_set(error, ERROR_REFUSED, "\"%s\" is a view", table->name);
        return error_hint(error, "Name the table that holds its rows. A view may serve in `from.query`.");
    }
    if (table->has_heirs) {
        error_set(error, ERROR_REFUSED, "other tables inherit from \"%s\", so no key of it is unique", table->name);
        return error_hint(error, "Write a plan for each of those tables.");
    }
    return true;
}

bool target_check_writing(Session *session, const Table *table, Error **error)
{
    return updating_check_table(session, table->schema, table->name,
                                catalog_has_trigger(table, TRIGGER_INSERT | TRIGGER_UPDATE), error);
}

static bool check_key(const Target *target, Arena *arena, Error **error)
{
    if (catalog_is_unique(target->table, target->key))
        return true;
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const Column, column, target->key)
        g_ptr_array_add(names, (void *)column->name);
    error_set(error, ERROR_REFUSED, "key (%s) is not unique in table \"%s\": no unique index covers it",
              arena_join(arena, names, ", "), target->table->name);
    return error_hint(error, "Name the columns of a primary key or a unique index, so that one key is one row.");
}

bool target_find(Session *session, Arena *arena, const Plan *plan, Target *target, Error **error)
{
    *target = (Target){nullptr, arena_list(arena)};
    if (!plan->table)
        return true;
    if (!(target->table = catalog_find(session, arena, plan->table, error)) ||
        !target_check_table(target->table, error))
        return false;
    FOR_EACH (const char, name, plan->key) {
        const Column *column = catalog_column(target->table, name, error);
        if (!column)
            return false;
        if (g_ptr_array_find(target->key, column, nullptr))
            return error_set(error, ERROR_REFUSED, "key names column \"%s\" twice", column->name);
        g_ptr_array_add(target->key, (void *)column);
    }
    if (plan->key->len)
        return check_key(target, arena, error);
    const GPtrArray *identity = catalog_identity(target->table);
    if (!identity && plan->action.kind == ACTION_INSERT)
        return true;
    if (!identity) {
        error_set(error, ERROR_REFUSED, "table \"%s\" has no primary key", target->table->name);
        return error_hint(error, "Name the columns of a unique index with `key`.");
    }
    g_ptr_array_extend(target->key, (GPtrArray *)identity, nullptr, nullptr);
    return true;
}

bool target_reopen(Session *session, Arena *arena, const Stage *stage, Target *target, Error **error)
{
    *target = (Target){nullptr, arena_list(arena)};
    if (!stage->target_name)
        return true;
    target->table = catalog_read(session, arena, stage->target_schema, stage->target_name, error);
    if (!target->table || !target_check_table(target->table, error))
        return false;
    if (stage->by_line)
        return true;
    FOR_EACH (const StageColumn, key, stage->keys) {
        const Column *column = catalog_column(target->table, key->column->name, error);
        if (!column)
            return false;
        if (column->family != key->column->family)
            return error_set(error, ERROR_REFUSED, "key column \"%s\" was %s when it was staged and is now %s",
                             column->name, key->column->type, column->type);
        g_ptr_array_add(target->key, (void *)column);
    }
    return check_key(target, arena, error);
}

const char *target_index(const Table *table, const GPtrArray *columns)
{
    const char *best = nullptr;
    guint best_score = 0;
    FOR_EACH (const Index, index, table->indexes) {
        guint leading = 0;
        while (leading < index->columns->len &&
               g_ptr_array_find((GPtrArray *)columns, index->columns->pdata[leading], nullptr))
            leading++;
        const bool finds_one = index->unique && leading == index->columns->len;
        const guint score = finds_one ? G_MAXUINT - !index->primary : leading;
        if (leading > 0 && score > best_score) {
            best = index->name;
            best_score = score;
        }
    }
    return best;
}

const char *target_from(const Session *session, Arena *arena, const Table *table, const GPtrArray *columns)
{
    return dialect_table(session, arena, table->sql, table->alias, columns ? target_index(table, columns) : nullptr);
}

const char *target_column(const Session *session, Arena *arena, const Table *table, const Column *column)
{
    return arena_printf(arena, "%s.%s", table->alias, session_quote(session, arena, column->name));
}

GPtrArray *target_columns(const Session *session, Arena *arena, const Table *table, const GPtrArray *columns)
{
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const Column, column, columns)
        g_ptr_array_add(names, (void *)target_column(session, arena, table, column));
    return names;
}

const char *target_match(const Session *session, Arena *arena, const Table *table, const GPtrArray *columns,
                         const GPtrArray *values)
{
    GPtrArray *parts = arena_list(arena);
    for (guint i = 0; i < columns->len; i++)
        arena_add(arena, parts, "%s = %s", target_column(session, arena, table, columns->pdata[i]),
                  (const char *)values->pdata[i]);
    return arena_join(arena, parts, " AND ");
}
