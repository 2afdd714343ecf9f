#include "job/effects.h"

typedef struct {
    const Fix *fix;
    Session *session;
    Arena *arena;
    GPtrArray *sentences;
} Effects;

static void note(const Effects *effects, const char *sentence)
{
    if (!g_ptr_array_find_with_equal_func(effects->sentences, sentence, g_str_equal, nullptr))
        g_ptr_array_add(effects->sentences, (void *)sentence);
}

static void note_table(const Effects *effects, const Table *table, TriggerEvent events)
{
    Arena *arena = effects->arena;
    FOR_EACH (const Trigger, trigger, table->triggers) {
        if (trigger->events & events)
            note(effects, arena_printf(arena,
                                       "trigger \"%s\" of \"%s\" fires: a rollback does not undo what it does outside "
                                       "the transaction, nor a backout what it does elsewhere",
                                       trigger->name, table->name));
    }
    if (table->triggers_hidden)
        note(effects, arena_printf(arena, "this login cannot see whether \"%s\" has triggers", table->name));
    /* A single writer needs no counter outside its transaction. */
    FOR_EACH (const Column, column, table->columns) {
        if (column->identity && events & TRIGGER_INSERT && !session_dialect(effects->session)->single_writer)
            note(effects, arena_printf(arena, "numbers that inserts draw from the sequence of \"%s\".\"%s\" stay used",
                                       table->name, column->name));
    }
}

static bool is_captured(const Fix *fix, const Table *table)
{
    const Capture wanted = {.schema = table->schema, .name = table->name};
    FOR_EACH (const Capture, capture, fix->images->captures) {
        if (capture_same_table(capture, &wanted))
            return true;
    }
    return false;
}

static void note_sequences(const Effects *effects, const char *sql)
{
    const Syntax *syntax = &session_dialect(effects->session)->syntax;
    if (scanner_mentions(syntax, sql, "nextval") || scanner_mentions(syntax, sql, "setval") ||
        (scanner_mentions(syntax, sql, "NEXT") && scanner_mentions(syntax, sql, "VALUE")))
        note(effects, "the plan's SQL uses a sequence, which a rollback does not set back");
}

static void note_statement(const Effects *effects, const char *statement)
{
    Arena *arena = effects->arena;
    const Syntax *syntax = &session_dialect(effects->session)->syntax;
    const char *verb = scanner_verb(arena, syntax, statement);
    const TriggerEvent events = g_str_equal(verb, "UPDATE")   ? TRIGGER_UPDATE
                                : g_str_equal(verb, "DELETE") ? TRIGGER_DELETE
                                                              : TRIGGER_INSERT | TRIGGER_UPDATE | TRIGGER_DELETE;
    note_sequences(effects, statement);
    if (g_str_equal(verb, "CALL"))
        note(effects, "a procedure is called: what it does to sequences, or outside the database, stays");
    const GPtrArray *names = scanner_written_tables(arena, syntax, statement);
    FOR_EACH (const char, name, names) {
        const Table *table = catalog_find(effects->session, arena, name, nullptr); /* it may be an alias */
        if (!table)
            continue;
        note_table(effects, table, events);
        if (effects->fix->plan->backout != BACKOUT_NONE && !is_captured(effects->fix, table))
            note(effects,
                 arena_printf(arena, "no capture covers \"%s\", so its rows are not %s", table->name,
                              effects->fix->plan->backout == BACKOUT_SQL ? "compared" : "compared or backed out"));
    }
}

static void note_scripts(const Effects *effects, const GPtrArray *scripts)
{
    const GPtrArray *statements = names_split(effects->session, effects->arena, "", scripts, nullptr);
    for (guint i = 0; statements && i < statements->len; i++)
        note_statement(effects, statements->pdata[i]);
}

static TriggerEvent events_of(RowChange changes)
{
    return (changes & ROW_UPDATED ? TRIGGER_UPDATE : 0) | (changes & ROW_DELETED ? TRIGGER_DELETE : 0) |
           (changes & ROW_INSERTED ? TRIGGER_INSERT : 0);
}

GPtrArray *effects_list(const Fix *fix, Session *session, Arena *arena)
{
    const Effects effects = {fix, session, arena, arena_list(arena)};
    const PlanAction *action = &fix->plan->action;
    FOR_EACH (const Capture, capture, fix->images->captures) {
        /* The user's own statements say better than a capture what happens to its table. */
        if (action->statements->len == 0)
            note_table(&effects, capture->table, events_of(capture->changes));
        else
            note_table(&effects, capture->table, TRIGGER_UPDATE | TRIGGER_DELETE);
        if (capture->archive)
            note_table(&effects, capture->archive, TRIGGER_INSERT);
    }
    if (fix->target.table && fix->images->captures->len == 0)
        note_table(&effects, fix->target.table, TRIGGER_INSERT | TRIGGER_UPDATE | TRIGGER_DELETE);
    FOR_EACH (const PlanPair, assignment, action->assignments)
        note_sequences(&effects, assignment->text);
    note_scripts(&effects, action->statements);
    note_scripts(&effects, fix->plan->backout_statements);
    return effects.sentences;
}
