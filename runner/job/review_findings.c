/* What would surprise a DBA. */
#include "base/text.h"
#include "job/review.h"
#include "sql/access.h"

constexpr int MOST_TABLES_FOLLOWED = 100;

/* A table that loses rows, and the condition for them; NULL if SQL cannot say. */
typedef struct {
    const Table *table;
    const char *condition;
} Emptied;

static const char *quoted_list(const Job *job, const GPtrArray *names)
{
    GPtrArray *quoted = arena_list(job->arena);
    FOR_EACH (const char, name, names)
        g_ptr_array_add(quoted, (void *)session_quote(job->session, job->arena, name));
    return arena_join(job->arena, quoted, ", ");
}

static bool is_listed(const Review *review, const Table *table)
{
    FOR_EACH (const Capture, capture, review->fix->images->captures) {
        if (capture->is_listed && g_str_equal(capture->table->sql, table->sql))
            return true;
    }
    return false;
}

static void check_reference_index(Review *review, const ForeignKey *key, const Table *child)
{
    GPtrArray *columns = arena_list(review->job->arena);
    FOR_EACH (const char, name, key->child_columns)
        g_ptr_array_add(columns, (void *)catalog_match_column(child->columns, name));
    if (!target_index(child, columns))
        review_note(review, "index", "no index on %s (%s), a foreign key to %s: each deleted row scans that table",
                    child->name, arena_join(review->job->arena, key->child_columns, ", "), key->parent_table);
}

static void note_reference(Review *review, const ForeignKey *key, const Table *child, int64_t rows)
{
    const char *some = rows < 0 ? "rows" : text_counted(review->job->arena, rows, "row");
    if (key->on_delete == REFERENCE_CASCADE)
        review_note(review, "cascade", "the delete cascades from %s to %s of %s", key->parent_table, some, child->name);
    else if (is_listed(review, child) && !g_str_equal(key->parent_table, child->name))
        review_note(review, "cascade", "the plan also deletes %s of %s", some, child->name);
    else if (key->on_delete != REFERENCE_RESTRICT)
        review_note(review, "cascade", "the delete sets %s to %s in %s of %s",
                    arena_join(review->job->arena, key->child_columns, ", "),
                    key->on_delete == REFERENCE_SET_NULL ? "NULL" : "its default", some, child->name);
    else if (rows)
        review_note(
            review, "foreign_key",
            "table %s refers to the rows to delete (%s), so their keys will fail unless delete.children lists it",
            child->name, some);
}

static void follow_reference(Review *review, const Emptied *parent, const ForeignKey *key, GPtrArray *emptied)
{
    const Job *job = review->job;
    const Table *child = catalog_read(job->session, job->arena, key->child_schema, key->child_table, nullptr);
    if (!child) {
        review_note(review, "foreign_key", "table %s refers to %s, and this login may not see it", key->child_table,
                    key->parent_table);
        return;
    }
    const char *condition =
        parent->condition
            ? arena_printf(job->arena, "(%s) IN (SELECT %s FROM %s WHERE %s)", quoted_list(job, key->child_columns),
                           quoted_list(job, key->parent_columns), parent->table->sql, parent->condition)
            : nullptr;
    int64_t rows = -1;
    if (condition &&
        !session_int(job->session, &rows, nullptr, "SELECT count(*) FROM %s WHERE %s", child->sql, condition))
        rows = -1;
    check_reference_index(review, key, child);
    note_reference(review, key, child, rows);
    if (key->on_delete != REFERENCE_CASCADE && !(key->on_delete == REFERENCE_RESTRICT && is_listed(review, child)))
        return;
    /* Counting a table by its first route alone keeps the sum a lower bound. */
    FOR_EACH (const Emptied, known, emptied) {
        if (g_str_equal(known->table->sql, child->sql))
            return;
    }
    Emptied *next = arena_struct(job->arena, Emptied);
    *next = (Emptied){child, condition};
    g_ptr_array_add(emptied, next);
    review_need(review, child, NEED_SELECT)->rows = rows;
    review->deleted += MAX(rows, 0);
}

void review_follow_deletes(Review *review)
{
    const PlanAction *action = &review->job->plan->action;
    if (action->kind != ACTION_DELETE && !action->sync_deletes && !action->truncate)
        return;
    const bool is_plain = action->kind == ACTION_DELETE;
    Emptied root = {review->source->target.table, action->truncate ? "1 = 1" : is_plain ? review->picked : nullptr};
    GPtrArray *emptied = arena_list(review->job->arena);
    g_ptr_array_add(emptied, &root);
    review->deleted = is_plain ? review->count : 0;
    for (guint i = 0; i < MIN(emptied->len, MOST_TABLES_FOLLOWED); i++) {
        const Emptied *parent = emptied->pdata[i];
        if (parent->table->children_hidden)
            review_note(review, "hidden", "tables that this login may not see could refer to %s, and cascade from it",
                        parent->table->name);
        FOR_EACH (const ForeignKey, key, parent->table->children)
            follow_reference(review, parent, key, emptied);
    }
}

static void note_triggers(Review *review, const Need *need)
{
    const Table *table = need->table;
    const ActionKind kind = review->job->plan->action.kind;
    const bool is_unknown = kind == ACTION_EACH || kind == ACTION_BATCH;
    const TriggerEvent events =
        (is_unknown || need->privileges & NEED_INSERT ? TRIGGER_INSERT : 0) |
        (is_unknown || need->privileges & NEED_UPDATE ? TRIGGER_UPDATE : 0) |
        (is_unknown || kind == ACTION_DELETE || need->privileges & NEED_DELETE ? TRIGGER_DELETE : 0);
    if (table->triggers_hidden)
        review_note(review, "hidden", "this login may not see whether %s has triggers", table->name);
    FOR_EACH (const Trigger, trigger, table->triggers) {
        GPtrArray *names = arena_list(review->job->arena);
        static const char *const event_names[] = {"INSERT", "UPDATE", "DELETE"};
        for (guint i = 0; i < G_N_ELEMENTS(event_names); i++) {
            if (trigger->events & events & (1U << i))
                g_ptr_array_add(names, (void *)event_names[i]);
        }
        if (names->len)
            review_note(review, "trigger",
                        "trigger %s on %s fires on %s; a backout does not undo what it does elsewhere", trigger->name,
                        table->name, arena_join(review->job->arena, names, ", "));
    }
}

/* A column that the plan writes, so that a grant on single columns is seen to be enough. */
static const Column *written_column(const Review *review, const Table *table)
{
    const PlanAction *action = &review->job->plan->action;
    const char *name = action->assignments->len ? ((const PlanPair *)action->assignments->pdata[0])->name
                       : action->sets->len      ? action->sets->pdata[0]
                                                : nullptr;
    if (name && table == review->source->target.table)
        return catalog_match_column(table->columns, name);
    FOR_EACH (const Column, column, table->columns) {
        if (!column->generated && !column->identity)
            return column;
    }
    return table->columns->pdata[0];
}

static void note_privileges(Review *review, const Need *need)
{
    Arena *arena = review->job->arena;
    Session *session = review->job->session;
    const char *table = need->table->sql,
               *column = session_quote(session, arena, written_column(review, need->table)->name);
    const char *const statements[] = {
        arena_printf(arena, "INSERT INTO %s (%s) SELECT %s FROM %s WHERE 1 = 0", table, column, column, table),
        arena_printf(arena, "UPDATE %s SET %s = %s WHERE 1 = 0", table, column, column),
        arena_printf(arena, "DELETE FROM %s WHERE 1 = 0", table),
    };
    GPtrArray *lacking = arena_list(arena);
    for (guint i = 0; i < G_N_ELEMENTS(statements); i++) {
        g_autoptr(Error) denial = nullptr;
        if (need->privileges & (1U << i) && access_can_try(session, statements[i]) &&
            access_try(session, statements[i], &denial) == TRIAL_DENIED)
            arena_add(arena, lacking, "%.6s", statements[i]);
    }
    if (lacking->len)
        review_note(review, "privilege", "this login lacks the privilege %s on %s, which the fix or its backout needs",
                    arena_join(arena, lacking, ", "), need->table->name);
}

static void note_where_index(Review *review)
{
    const Source *source = review->source;
    if (review->job->plan->source.kind != SOURCE_WHERE)
        return;
    const Syntax *syntax = &session_dialect(source->session)->syntax;
    bool names_a_column = false;
    FOR_EACH (const Column, column, source->target.table->columns)
        names_a_column = names_a_column || scanner_mentions(syntax, source->where, column->name);
    FOR_EACH (const Index, index, source->target.table->indexes) {
        if (index->columns->len &&
            scanner_mentions(syntax, source->where, ((const Column *)index->columns->pdata[0])->name))
            return;
    }
    if (names_a_column)
        review_note(review, "index", "no index begins with a column of `where`, so staging reads all of %s once",
                    source->target.table->name);
}

static void note_update_cascades(Review *review)
{
    const Table *table = review->source->target.table;
    FOR_EACH (const PlanPair, pair, review->job->plan->action.assignments) {
        const Column *column = catalog_match_column(table->columns, pair->name);
        FOR_EACH (const ForeignKey, key, table->children) {
            if (!g_ptr_array_find_with_equal_func(key->parent_columns, column->name, g_str_equal, nullptr))
                continue;
            const bool restricts = key->on_update == REFERENCE_RESTRICT;
            review_note(review, restricts ? "foreign_key" : "cascade", "table %s refers to column %s, so %s",
                        key->child_table, column->name,
                        restricts ? "keys with rows there will fail" : "the update cascades to its rows");
        }
    }
}

static void note_uncaptured(Review *review, const Need *need)
{
    const Plan *plan = review->job->plan;
    if (plan->action.statements->len == 0 || plan->backout != BACKOUT_AUTOMATIC || !need->privileges)
        return;
    FOR_EACH (const Capture, capture, review->fix->images->captures) {
        if (g_str_equal(capture->table->sql, need->table->sql))
            return;
    }
    review_note(review, "backout",
                "the plan's SQL writes %s, which `capture` leaves out, so a backout will not restore it",
                need->table->name);
}

void review_find_surprises(Review *review)
{
    const Job *job = review->job;
    if (job->plan->backout == BACKOUT_NONE)
        review_note(review, "backout", "there is no way back (backout = false)");
    if (job->plan->action.truncate)
        review_note(review, "backout", "the plan empties the table first");
    note_where_index(review);
    note_update_cascades(review);
    FOR_EACH (const Need, need, review->needs) {
        note_triggers(review, need);
        note_uncaptured(review, need);
        note_privileges(review, need);
    }
    if (!access_may_create_tables(job->ledger->session, job->ledger->schema))
        review_note(review, "privilege",
                    "this login lacks the privilege to create the staging table in %s; see `batchfix init --print`",
                    job->ledger->schema);
}
