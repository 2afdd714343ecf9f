/* The time axis leaves out the time in which no runner was there, so that a backout a week later does not flatten the
 * fix into a line. */
#include "report/chart.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "report/words.h"

#define LEAST_GAP (G_TIME_SPAN_SECOND / 50)

constexpr int COLUMNS = 170;
constexpr int COLUMN_WIDTH = 4;
constexpr int LEFT = 76;
constexpr int TOP = 20;
constexpr int WIDTH = COLUMNS * COLUMN_WIDTH;
constexpr int HEIGHT = 150;
constexpr int LABEL_WIDTH = 130;
constexpr int TICKS = 4;
constexpr int LONGEST_REASON = 120;

typedef struct {
    int64_t began_at, ended_at, moved;
    bool reverts;
    const char *waiting_for;
    int64_t offset;      /* of its beginning, on the axis */
    bool begins_sitting; /* no runner was there just before */
} Sample;

typedef struct {
    Arena *arena;
    Sample *samples;
    size_t count;
    int64_t span; /* of the axis */
    GPtrArray *parts;
} Chart;

static void lay_out(Chart *chart, const Rows *rows)
{
    int64_t reached = 0, skipped = 0;
    for (size_t i = 0; i < chart->count; i++) {
        Sample *sample = &chart->samples[i];
        *sample = (Sample){.began_at = rows_int(rows, i, 0),
                           .ended_at = MAX(rows_int(rows, i, 1), rows_int(rows, i, 0) + 1),
                           .moved = rows_int(rows, i, 2),
                           .reverts = g_str_equal(rows_text(rows, i, 3), "backout"),
                           .waiting_for = rows_text(rows, i, 4)};
        sample->begins_sitting = sample->began_at > reached + LEAST_GAP;
        skipped += MAX(sample->began_at - reached, 0);
        sample->offset = sample->began_at - skipped;
        reached = MAX(reached, sample->ended_at);
    }
    chart->span = reached - skipped;
}

static int x_of(const Chart *chart, int64_t offset)
{
    return LEFT + (int)((double)offset / (double)chart->span * WIDTH);
}

/* Keys a second in each column, of the fix and of the backout. */
static double spread(const Chart *chart, double rates[2][COLUMNS])
{
    const double step = (double)chart->span / COLUMNS;
    double peak = 1;
    for (const Sample *sample = chart->samples; sample < chart->samples + chart->count; sample++) {
        const double from = (double)sample->offset, length = (double)(sample->ended_at - sample->began_at);
        for (int i = (int)(from / step); i < COLUMNS && i * step < from + length; i++) {
            const double share = (MIN(from + length, (i + 1) * step) - MAX(from, i * step)) / step;
            rates[sample->reverts][i] += share * (double)sample->moved * G_TIME_SPAN_SECOND / length;
            peak = MAX(peak, rates[sample->reverts][i]);
        }
    }
    return peak;
}

static void draw_rates(Chart *chart)
{
    Arena *arena = chart->arena;
    double rates[2][COLUMNS] = {};
    const double peak = spread(chart, rates), unit = 2 * pow(10, MAX(floor(log10(peak / 2)), 0));
    const double top = ceil(peak / unit) * unit;
    for (int half = 0; half <= 2; half++) {
        const int y = TOP + HEIGHT - half * HEIGHT / 2;
        arena_add(arena, chart->parts,
                  "<path class=\"grid\" d=\"M%d %dh%d\"/><text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>", LEFT,
                  y, WIDTH, LEFT - 6, y + 4, text_count(arena, (int64_t)top * half / 2));
    }
    for (int reverts = 0; reverts < 2; reverts++) {
        g_autoptr(GString) path = g_string_new(nullptr);
        for (int i = 0; i < COLUMNS; i++)
            g_string_append_printf(path, "V%dh%d", TOP + HEIGHT - (int)lround(rates[reverts][i] / top * HEIGHT),
                                   COLUMN_WIDTH);
        arena_add(arena, chart->parts, "<path class=\"%s\" d=\"M%d %d%sV%dz\"/>", reverts ? "backout" : "fix", LEFT,
                  TOP + HEIGHT, path->str, TOP + HEIGHT);
    }
}

static void draw_ticks(Chart *chart)
{
    for (int tick = 1; tick <= TICKS; tick++) {
        const int x = LEFT + WIDTH * tick / TICKS;
        arena_add(chart->arena, chart->parts,
                  "<path class=\"grid\" d=\"M%d %dv5\"/><text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>", x,
                  TOP + HEIGHT, x, TOP + HEIGHT + 17, tick == TICKS ? "end" : "middle",
                  text_duration(chart->arena, (double)chart->span * tick / TICKS / G_TIME_SPAN_SECOND));
    }
}

static void draw_sittings(Chart *chart)
{
    int free_from = 0;
    for (const Sample *sample = chart->samples; sample < chart->samples + chart->count; sample++) {
        const int x = x_of(chart, sample->offset);
        if (!sample->begins_sitting)
            continue;
        arena_add(chart->arena, chart->parts, "<path class=\"sitting\" d=\"M%d %dv%d\"/>", x, TOP - 4, HEIGHT + 4);
        if (x < free_from || x > LEFT + WIDTH - LABEL_WIDTH)
            continue;
        arena_add(chart->arena, chart->parts, "<text x=\"%d\" y=\"%d\">%s</text>", x, TOP - 6,
                  words_time(chart->arena, sample->began_at));
        free_from = x + LABEL_WIDTH;
    }
}

/* Every throttled runner begins by waiting an instant for a first reading, which would shade a whole sample. */
static bool is_wait(const Sample *sample)
{
    return sample->waiting_for && !(sample->moved && g_str_has_suffix(sample->waiting_for, "first reading"));
}

/* Gives the legend's entries for them. */
static const char *draw_waits(Chart *chart)
{
    Arena *arena = chart->arena;
    GPtrArray *reasons = arena_list(arena);
    for (const Sample *sample = chart->samples; sample < chart->samples + chart->count; sample++) {
        if (!is_wait(sample))
            continue;
        const int x = x_of(chart, sample->offset);
        const char *reason = words_markup(arena, words_cut(arena, sample->waiting_for, LONGEST_REASON));
        arena_add(arena, chart->parts,
                  "<rect class=\"wait\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"><title>%s</title></rect>", x, TOP,
                  MAX(x_of(chart, sample->offset + sample->ended_at - sample->began_at) - x, 0) + 1, HEIGHT, reason);
        /* A reason's figures change from one sample to the next. */
        const size_t stem = strcspn(sample->waiting_for, G_CSET_DIGITS);
        bool is_new = true;
        for (const Sample *other = chart->samples; is_new && other < sample; other++)
            is_new = !is_wait(other) || strncmp(other->waiting_for, sample->waiting_for, stem) != 0;
        if (is_new)
            g_ptr_array_add(reasons, (void *)reason);
    }
    return reasons->len ? arena_printf(arena, "<span><i class=\"wait\"></i>waiting for %s</span>",
                                       arena_join(arena, reasons, "; "))
                        : "<span>no waits</span>";
}

const char *chart_html(const Ledger *ledger, Arena *arena, int64_t run_id, Error **error)
{
    g_autoptr(Rows) rows = session_query(ledger->session, error,
                                         "SELECT began_at, ended_at, moved, direction, waiting_for FROM %s "
                                         "WHERE run_id = %" PRId64 " ORDER BY began_at",
                                         ledger->sample, run_id);
    if (!rows || rows_count(rows) == 0)
        return rows ? "<p>No key has moved yet.</p>" : nullptr;
    Chart chart = {arena, arena_alloc(arena, rows_count(rows) * sizeof(Sample)), rows_count(rows), 0,
                   arena_list(arena)};
    lay_out(&chart, rows);
    const char *waits = draw_waits(&chart);
    draw_rates(&chart);
    draw_ticks(&chart);
    draw_sittings(&chart);
    bool reverts = false;
    for (size_t i = 0; i < chart.count; i++)
        reverts = reverts || chart.samples[i].reverts;
    return arena_printf(
        arena,
        "<figure><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Keys a second over time\">\n"
        "<text transform=\"rotate(-90)\" x=\"-%d\" y=\"10\" text-anchor=\"middle\">keys a second</text>\n%s\n</svg>\n"
        "<figcaption><span><i class=\"fix\"></i>fix</span>%s%s"
        "<span>a dashed line marks each start (UTC)</span></figcaption></figure>",
        LEFT + WIDTH + 4, TOP + HEIGHT + 24, TOP + HEIGHT / 2, arena_join(arena, chart.parts, "\n"),
        reverts ? "<span><i class=\"backout\"></i>backout</span>" : "", waits);
}
