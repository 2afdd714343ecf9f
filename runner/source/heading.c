#include "source/heading.h"

#include "base/text.h"
#include "source/data.h"
#include "textfile/names.h"

static GPtrArray *target_names(const Source *source, bool with_generated)
{
    GPtrArray *names = arena_list(source->arena);
    for (guint i = 0; source->target.table && i < source->target.table->columns->len; i++) {
        const Column *column = source->target.table->columns->pdata[i];
        if (with_generated || !column->generated)
            g_ptr_array_add(names, (void *)column->name);
    }
    return names;
}

/* The columns that the plan itself names. */
static GPtrArray *stated_names(const Source *source)
{
    GPtrArray *names = arena_list(source->arena);
    g_ptr_array_extend(names, source->plan->key, nullptr, nullptr);
    FOR_EACH (const PlanPair, type, source->plan->source.types) {
        if (name_find(names, type->name) == NAME_MISSING)
            g_ptr_array_add(names, (void *)type->name);
    }
    return names;
}

GPtrArray *heading_expected(const Source *source)
{
    GPtrArray *names = target_names(source, true);
    g_ptr_array_extend(names, stated_names(source), nullptr, nullptr);
    FOR_EACH (const PlanPair, column, source->plan->source.columns)
        g_ptr_array_add(names, (void *)column->name);
    return names;
}

/* "Refund Amount" becomes what can follow a colon: refund_amount. */
static const char *as_placeholder(Arena *arena, const char *name)
{
    g_autoptr(GRegex) gaps = g_regex_new("[^\\p{L}\\p{N}_]+", 0, 0, nullptr);
    g_autofree char *spaced = g_regex_replace_literal(gaps, name, -1, 0, " ", 0, nullptr);
    g_strdelimit(g_strstrip(spaced), " ", '_');
    return *spaced ? arena_keep(arena, g_ascii_strdown(spaced, -1), g_free) : name;
}

static bool refuse_absent(Arena *arena, const GPtrArray *names, const char *option, const char *name, Error **error)
{
    error_set(error, ERROR_REFUSED, "`%s` names \"%s\", which is not a column of the file", option, name);
    error_hint(error, "Its columns are: %s.", arena_join(arena, names, ", "));
    return text_suggest(error, name, names);
}

/* A file of rejected rows has the new names already, and lacks what was left out. */
static bool apply_columns(const Source *source, const GPtrArray *names, GPtrArray *renamed, Error **error)
{
    FOR_EACH (const PlanPair, column, source->plan->source.columns) {
        int place = name_find(names, column->name);
        guint64 position = 0;
        if (place < 0 && g_ascii_string_to_unsigned(column->name, 10, 1, names->len, &position, nullptr))
            place = (int)position - 1;
        if (place >= 0)
            renamed->pdata[place] = (void *)column->text;
        else if (column->text && name_find(names, column->text) < 0)
            return refuse_absent(source->arena, names, "columns", column->name, error);
    }
    return true;
}

static bool name_by_position(const Source *source, GPtrArray *renamed, Error **error)
{
    const GPtrArray *all = target_names(source, true);
    const GPtrArray *names = all->len == renamed->len ? all : target_names(source, false);
    if (names->len != renamed->len) {
        error_set(error, ERROR_REFUSED, "the file has no header, and %u columns for the %u of the table", renamed->len,
                  names->len);
        return error_hint(error, "Name them in order with `columns` (--columns id,name,...).");
    }
    memcpy((void *)renamed->pdata, (const void *)names->pdata, names->len * sizeof(void *));
    return true;
}

static bool refuse_unmatched(const Source *source, const char *name, Error **error)
{
    const GPtrArray *names = target_names(source, false);
    const char *nearest = text_nearest(name, names);
    error_set(error, ERROR_REFUSED, "column \"%s\" is not in table \"%s\"", name, source->target.table->name);
    error_detail(error, "The table has: %s.", arena_join(source->arena, names, ", "));
    return error_hint(
        error, "%sRename it or leave it out with `columns`: --columns %s, or --columns %s.",
        nearest ? arena_printf(source->arena, "Did you mean \"%s\"? ", nearest) : "",
        text_shell_word(source->arena, arena_printf(source->arena, "%s=%s", name, nearest ? nearest : "NAME")),
        text_shell_word(source->arena, arena_printf(source->arena, "%s=false", name)));
}

static bool resolve(const Source *source, const char *name, Heading *heading, Error **error)
{
    const GPtrArray *own = target_names(source, true), *stated = stated_names(source);
    const bool is_written = data_is_written(source->plan);
    int place = name_find(own, name);
    if (place == NAME_AMBIGUOUS) {
        error_set(error, ERROR_REFUSED, "column \"%s\" could be several columns of table \"%s\"", name,
                  source->target.table->name);
        return error_hint(error, "Spell it exactly as the table does, or say which it is with `columns` (--columns).");
    }
    if (place >= 0) {
        const Column *column = source->target.table->columns->pdata[place];
        /* An export has generated columns too. */
        const bool is_computed = column->generated && !g_ptr_array_find(source->target.key, column, nullptr);
        heading->name = is_written && is_computed ? nullptr : column->name;
        return true;
    }
    place = name_find(stated, name);
    heading->name = place >= 0 ? stated->pdata[place] : as_placeholder(source->arena, name);
    return place >= 0 || !is_written || data_is_mentioned(source, heading->name) ||
           refuse_unmatched(source, name, error);
}

static bool check_distinct(const GPtrArray *names, const GPtrArray *headings, Error **error)
{
    const Heading *last = headings->pdata[headings->len - 1];
    for (guint i = 0; last->name && i + 1 < headings->len; i++) {
        if (g_strcmp0(((const Heading *)headings->pdata[i])->name, last->name) == 0) {
            error_set(error, ERROR_REFUSED, "columns \"%s\" and \"%s\" both stand for \"%s\"",
                      (const char *)names->pdata[i], (const char *)names->pdata[headings->len - 1], last->name);
            return error_hint(error, "Rename one, or leave it out with `columns` (--columns).");
        }
    }
    return true;
}

static bool mark_attachments(const Source *source, const GPtrArray *names, const GPtrArray *headings, Error **error)
{
    GPtrArray *resolved = arena_list(source->arena);
    FOR_EACH (const Heading, heading, headings)
        g_ptr_array_add(resolved, (void *)(heading->name ? heading->name : ""));
    FOR_EACH (const char, name, source->plan->source.attach) {
        const int place = name_find(resolved, name) >= 0 ? name_find(resolved, name) : name_find(names, name);
        if (place < 0)
            return refuse_absent(source->arena, names, "attach", name, error);
        Heading *heading = headings->pdata[place];
        heading->attach = heading->name != nullptr;
    }
    return true;
}

GPtrArray *heading_match(const Source *source, const TextReader *reader, Error **error)
{
    const PlanSource *from = &source->plan->source;
    const GPtrArray *names = text_reader_names(reader);
    GPtrArray *renamed = arena_list(source->arena), *headings = arena_list(source->arena);
    FOR_EACH (const char, name, names)
        g_ptr_array_add(renamed, arena_copy(source->arena, name));
    const bool is_nameless = from->format.no_header && !from->format.layout && from->columns->len == 0;
    if (!(is_nameless ? name_by_position(source, renamed, error) : apply_columns(source, names, renamed, error)))
        return nullptr;
    FOR_EACH (const char, name, renamed) {
        Heading *heading = arena_struct(source->arena, Heading);
        g_ptr_array_add(headings, heading);
        if ((name && !resolve(source, name, heading, error)) || !check_distinct(names, headings, error))
            return nullptr;
    }
    return mark_attachments(source, names, headings, error) ? headings : nullptr;
}
