#include "textfile/header.h"

#include <inttypes.h>

#include "textfile/bounds.h"
#include "textfile/names.h"

constexpr int LONGEST_NAME_BYTES = 1024;

typedef struct {
    Splitter *splitter;
    const TextInput *input;
    GHashTable *known; /* folded names */
    int64_t first_line;
} Search;

/* The row that looks most like a header when the file is split at one separator. */
typedef struct {
    char separator;
    int64_t line;
    size_t matches;
    size_t filled;
    size_t count;
} Candidate;

/* Excel's first line "sep=;", which it pads with separators when it saves the file again. */
static bool read_separator_line(Search *search, char *separator, Error **error)
{
    SplitRow row;
    if (!splitter_start(search->splitter, 1, ',', error) || !splitter_next(search->splitter, &row, error))
        return false;
    const size_t prefix = strlen("sep=");
    if (row.raw_length <= prefix || g_ascii_strncasecmp(row.raw, "sep=", prefix) != 0)
        return true;
    const char named[] = {row.raw[prefix], '\0'};
    if ((g_ascii_ispunct(*named) || *named == '\t') && *named != '"' &&
        prefix + strspn(row.raw + prefix, named) == row.raw_length) {
        search->first_line = 2;
        if (!*separator)
            *separator = *named;
    }
    return true;
}

static size_t count_matches(const Search *search, const SplitRow *row)
{
    size_t matches = 0;
    for (size_t i = 0; i < row->count && g_hash_table_size(search->known); i++) {
        if (row->fields[i].length > LONGEST_NAME_BYTES)
            continue;
        g_autofree char *folded = name_fold(row->fields[i].data);
        matches += g_hash_table_contains(search->known, folded);
    }
    return matches;
}

/* Errors are left for the reader, which meets them again unless they come from a wrong separator. */
static Candidate try_separator(const Search *search, char separator, int64_t last_line)
{
    Candidate best = {.separator = separator};
    SplitRow row;
    if (!splitter_start(search->splitter, search->first_line, separator, nullptr))
        return best;
    for (int rows = 0; rows <= TEXT_MAX_TITLE_ROWS;) {
        if (!splitter_next(search->splitter, &row, nullptr) || !row.line || row.line > last_line)
            break;
        if (!row.fault && strspn(row.raw, " \t,;|") >= row.raw_length)
            continue;
        const size_t filled = row.fault ? 0 : split_count_filled(&row);
        if (!row.fault && !filled)
            continue;
        const size_t matches = row.fault ? 0 : count_matches(search, &row);
        if (rows++ == 0 || matches > best.matches)
            best = (Candidate){separator, row.line, matches, filled, row.fault ? 0 : row.count};
        if (!g_hash_table_size(search->known) || (matches > 1 && matches == filled))
            break;
    }
    return best;
}

static bool is_better(const Candidate *a, const Candidate *b)
{
    if (a->matches != b->matches)
        return a->matches > b->matches;
    if (a->line != b->line)
        return !b->line || (a->line && a->line < b->line);
    return a->count > b->count;
}

static bool choose_separator(const Search *search, const char *separators, Candidate *best, Error **error)
{
    int splitting = 0;
    int64_t last_line = INT64_MAX;
    *best = (Candidate){.separator = *separators};
    for (const char *separator = separators; *separator; separator++) {
        const Candidate candidate = try_separator(search, *separator, last_line);
        splitting += candidate.count > 1;
        if (is_better(&candidate, best))
            *best = candidate;
        if (best->matches > 1 && best->matches == best->filled)
            last_line = best->line;
    }
    if (best->matches || splitting < 2)
        return true;
    error_set(error, ERROR_REFUSED, "%s: line %" PRId64 ": more than one character could be the separator",
              text_input_name(search->input), best->line);
    return error_hint(error, "Set `separator` (--separator).");
}

static bool refuse_title(const Search *search, int64_t line, const Candidate *header, Error **error)
{
    error_set(error, ERROR_REFUSED, "%s: line %" PRId64 " looks like data, but the header is on line %" PRId64,
              text_input_name(search->input), line, header->line);
    return error_hint(error, "Move the header to the top, or remove the lines above it.");
}

/* A row as wide as the header is taken for data if it begins with a number, or if it is mostly filled and no empty row
 * sets it apart. */
static bool check_title(const Search *search, const Candidate *header, int64_t *title_rows, Error **error)
{
    int64_t suspect = 0;
    SplitRow row;
    if (!splitter_start(search->splitter, search->first_line, header->separator, error))
        return false;
    while (splitter_next(search->splitter, &row, error)) {
        if (!row.line || row.line >= header->line)
            return !suspect || refuse_title(search, suspect, header, error);
        if (row.fault && row.fault != FAULT_STRAY_QUOTE)
            return split_report(&row, search->input, nullptr, error);
        const size_t filled = row.fault ? 1 : split_count_filled(&row);
        *title_rows += filled > 0;
        if (!filled)
            suspect = 0;
        if (!filled || row.fault || !header->filled || row.count < header->filled)
            continue;
        if (row.fields[0].length && strspn(row.fields[0].data, "0123456789") == row.fields[0].length)
            return refuse_title(search, row.line, header, error);
        if (!suspect && filled * 2 > header->filled)
            suspect = row.line;
    }
    return false;
}

bool header_find(Splitter *splitter, const TextInput *input, const TextFormat *format, const GPtrArray *known,
                 HeaderPlace *place, Error **error)
{
    g_autoptr(GHashTable) folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; known && !format->no_header && i < known->len; i++)
        g_hash_table_add(folded, name_fold(known->pdata[i]));
    Search search = {splitter, input, folded, 1};
    char given[] = {format->separator, '\0'};
    Candidate header;
    if (!read_separator_line(&search, given, error) ||
        !choose_separator(&search, *given ? given : ",;\t|", &header, error))
        return false;
    *place = (HeaderPlace){header.separator, header.line, 0};
    if (!header.line) {
        /* No row was found: the file is empty, or an error came first. */
        header.line = INT64_MAX;
    }
    return check_title(&search, &header, &place->title_rows, error);
}
