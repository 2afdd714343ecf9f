#include "source/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "source/data.h"
#include "source/heading.h"
#include "source/loading.h"

typedef struct {
    GPtrArray *files;    /* LoadedFile */
    GPtrArray *headings; /* a list of Heading for each */
    const GPtrArray *expected;
} Files;

static const TextInput *open_input(const PlanSource *from, Arena *arena, guint index, Error **error)
{
    if (from->inputs)
        return from->inputs->pdata[index];
    return arena_keep(arena, text_input_open(from->files->pdata[index], error), (GDestroyNotify)text_input_free);
}

static bool read_header(Source *source, Files *all, guint index, Error **error)
{
    Arena *arena = source->arena;
    const PlanSource *from = &source->plan->source;
    const TextInput *input = open_input(from, arena, index, error);
    g_autoptr(TextReader) reader = input ? text_reader_new(input, &from->format, all->expected, error) : nullptr;
    if (!reader)
        return false;
    GPtrArray *headings = heading_match(source, reader, error);
    if (!headings)
        return error_prefix(error, "%s", text_input_name(input));
    LoadedFile *file = arena_struct(arena, LoadedFile);
    *file = (LoadedFile){input, arena_list(arena), arena_alloc(arena, headings->len * sizeof(TextColumn)), nullptr};
    const GPtrArray *names = text_reader_names(reader);
    FOR_EACH (const char, name, names)
        g_ptr_array_add(file->names, arena_copy(arena, name));
    StageFile *staged = arena_struct(arena, StageFile);
    *staged = (StageFile){arena_keep(arena, g_utf8_make_valid(text_input_name(input), -1), g_free), "",
                          text_reader_title_rows(reader)};
    g_ptr_array_add(source->stage->files, staged);
    g_ptr_array_add(all->files, file);
    g_ptr_array_add(all->headings, headings);
    return true;
}

static GPtrArray *offer_columns(const Source *source, const GPtrArray *headings)
{
    const Table *table = source->target.table;
    GPtrArray *offered = arena_list(source->arena);
    FOR_EACH (const Heading, heading, headings) {
        if (!heading->name)
            continue;
        const Column *namesake = table ? catalog_match_column(table->columns, heading->name) : nullptr;
        g_ptr_array_add(offered,
                        namesake ? (void *)namesake : data_text_column(source->session, source->arena, heading->name));
    }
    if (!data_needs_lines(source, offered))
        return offered;
    if (source->plan->source.files->len > 1)
        g_ptr_array_add(offered, data_number_column(source->session, source->arena, DATA_FILE_COLUMN));
    g_ptr_array_add(offered, data_number_column(source->session, source->arena, DATA_LINE_COLUMN));
    return offered;
}

static int find_place(const Stage *stage, const GPtrArray *headings, const char *name)
{
    if (stage->by_line && g_str_equal(name, DATA_LINE_COLUMN))
        return PLACE_LINE;
    if (stage->by_line && g_str_equal(name, DATA_FILE_COLUMN))
        return PLACE_FILE;
    for (guint i = 0; i < headings->len; i++) {
        if (g_strcmp0(((const Heading *)headings->pdata[i])->name, name) == 0)
            return (int)i;
    }
    return PLACE_NONE;
}

static bool check_alike(const Source *source, const Files *all, guint index, guint other, Error **error)
{
    const GPtrArray *headings = all->headings->pdata[other];
    FOR_EACH (const Heading, heading, headings) {
        if (!heading->name || find_place(source->stage, all->headings->pdata[index], heading->name) != PLACE_NONE)
            continue;
        error_set(error, ERROR_REFUSED, "%s has no column \"%s\", but %s has",
                  ((const StageFile *)source->stage->files->pdata[index])->name, heading->name,
                  ((const StageFile *)source->stage->files->pdata[other])->name);
        return error_hint(error, "The files of one run need the same columns, in any order.");
    }
    return true;
}

static bool describe(Source *source, Error **error)
{
    Files *all = source->details = arena_struct(source->arena, Files);
    *all = (Files){arena_list(source->arena), arena_list(source->arena), heading_expected(source)};
    source->stage->has_lines = true;
    source->stage->has_rejects = source->plan->source.max_bad_lines > 0;
    for (guint i = 0; i < source->plan->source.files->len; i++) {
        if (!read_header(source, all, i, error) || !check_alike(source, all, i, 0, error) ||
            !check_alike(source, all, 0, i, error))
            return false;
    }
    return data_shape(source, offer_columns(source, all->headings->pdata[0]), nullptr, error) ||
           error_prefix(error, "%s", ((const StageFile *)source->stage->files->pdata[0])->name);
}

static void place_columns(const Source *source, LoadedFile *file, const GPtrArray *headings)
{
    const GPtrArray *types = stage_types(source->arena, stage_columns(source->stage, source->arena));
    file->places = arena_alloc(source->arena, types->len * sizeof(int));
    for (guint i = 0; i < types->len; i++) {
        const Column *type = types->pdata[i];
        const int place = file->places[i] = find_place(source->stage, headings, type->name);
        if (place >= 0)
            file->columns[place] = (TextColumn){type->family, i < source->stage->keys->len || !type->nullable,
                                                ((const Heading *)headings->pdata[place])->attach};
    }
}

static const Files *place_all(const Source *source)
{
    const Files *all = source->details;
    for (guint i = 0; i < all->files->len; i++)
        place_columns(source, all->files->pdata[i], all->headings->pdata[i]);
    return all;
}

static bool load(Source *source, Error **error)
{
    const Files *all = place_all(source);
    return loading_run(source, all->files, all->expected, error);
}

bool file_scan(Source *source, TransferSink sink, void *context, int64_t *bad_lines, Error **error)
{
    const Files *all = place_all(source);
    return loading_scan(source, all->files, all->expected, sink, context, bad_lines, error);
}

const SourceType file_source = {.describe = describe, .load = load};

/* Reading a terminal, or a pipe that nobody writes to, would wait for ever. */
static bool is_at_hand(const char *path)
{
    struct stat status;
    if (g_str_equal(path, "-"))
        return !isatty(STDIN_FILENO);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_staged(const Stage *stage, const char *hash)
{
    FOR_EACH (const StageFile, file, stage->files) {
        if (g_strcmp0(hash, file->sha256) == 0)
            return true;
    }
    return false;
}

bool file_find_changed(const PlanSource *from, const Stage *stage, const char **changed, Error **error)
{
    *changed = nullptr;
    for (guint i = 0; !*changed && i < MIN(from->files->len, stage->files->len); i++) {
        g_autoptr(Arena) arena = arena_new();
        const char *path = from->files->pdata[i];
        const TextInput *input = from->inputs || is_at_hand(path) ? open_input(from, arena, i, nullptr) : nullptr;
        char first = 0;
        if (!input ||
            (!from->inputs && !text_input_folder(input) && text_input_read(input, 0, &first, 1, nullptr) <= 0))
            continue;
        g_autofree char *hash = text_input_sha256(input, error);
        if (!hash)
            return false;
        /* `import` takes its files in any order. */
        if (from->inputs ? !is_staged(stage, hash)
                         : g_strcmp0(hash, ((const StageFile *)stage->files->pdata[i])->sha256) != 0)
            *changed = g_str_equal(path, "-") ? "standard input" : path;
    }
    return true;
}
