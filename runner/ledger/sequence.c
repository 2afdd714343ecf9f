#include "ledger/sequence.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "sql/moment.h"

#define PATIENCE (60 * G_TIME_SPAN_SECOND)

constexpr int FIRST_PAUSE_MICROSECONDS = 1000;
constexpr int LONGEST_PAUSE_MICROSECONDS = 32000;

enum {
    AT_NAME,
    AT_FORMAT,
    AT_START,
    AT_MAX,
    AT_RESETS,
    AT_PERIOD,
    AT_NEXT,
    AT_TODAY,
};

/* A sequence with its row as it was read, which a draw must find unchanged. */
typedef struct {
    Sequence sequence;
    int64_t period, next_value;
} Reading;

static Reading *read_row(Arena *arena, const Rows *rows, size_t row, Error **error)
{
    const Value *date = rows_value(rows, row, AT_TODAY);
    Moment today;
    if (!moment_parse(date->data, date->length, &today)) {
        error_set(error, ERROR_FATAL, "cannot read the server's date \"%s\"", date->data);
        return nullptr;
    }
    Reading *reading = arena_struct(arena, Reading);
    reading->period = rows_int(rows, row, AT_PERIOD);
    reading->next_value = rows_int(rows, row, AT_NEXT);
    Sequence *sequence = &reading->sequence;
    *sequence = (Sequence){
        .name = arena_copy(arena, rows_text(rows, row, AT_NAME)),
        .format = arena_copy(arena, rows_text(rows, row, AT_FORMAT)),
        .start = rows_int(rows, row, AT_START),
        .max = rows_int(rows, row, AT_MAX),
        .resets_yearly = g_str_equal(rows_text(rows, row, AT_RESETS), "yearly"),
        .year = (int)MAX(today.year, reading->period),
    };
    sequence->next = sequence->resets_yearly && today.year > reading->period ? sequence->start : reading->next_value;
    const int month = today.year < sequence->year ? 1 : today.month;
    return serial_parse(arena, sequence->format, sequence->year, month, &sequence->serial, error) ? reading : nullptr;
}

static GPtrArray *read_rows(const Ledger *ledger, Arena *arena, const char *condition, Error **error)
{
    GPtrArray *readings = arena_list(arena);
    if (!ledger->exists)
        return readings;
    g_autoptr(Rows) rows = session_query(ledger->session, error,
                                         "SELECT name, format, start_value, max_value, resets, period, next_value, "
                                         "CURRENT_DATE FROM %s WHERE %s ORDER BY name",
                                         ledger->sequence, condition);
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        Reading *reading = read_row(arena, rows, row, error);
        if (!reading)
            return nullptr;
        g_ptr_array_add(readings, reading);
    }
    return rows ? readings : nullptr;
}

GPtrArray *sequence_list(const Ledger *ledger, Arena *arena, Error **error)
{
    return read_rows(ledger, arena, "1 = 1", error);
}

int64_t sequence_left(const Sequence *sequence)
{
    return MAX(MIN(sequence->max, serial_limit(&sequence->serial)) - sequence->next + 1, 0);
}

static bool is_name(const char *name)
{
    return g_utf8_validate(name, -1, nullptr) && g_regex_match_simple("^\\w[\\w.-]{0,199}\\z", name, 0, 0);
}

static bool check_definition(Arena *arena, const Sequence *sequence, Error **error)
{
    if (!is_name(sequence->name)) {
        error_set(error, ERROR_REFUSED, "\"%s\" cannot name a sequence", sequence->name);
        return error_hint(error, "Use up to 200 letters, digits, underscores, dots and hyphens.");
    }
    Serial serial;
    if (!serial_parse(arena, sequence->format, 0, 0, &serial, error))
        return false;
    if (sequence->resets_yearly && !serial.has_year) {
        error_set(error, ERROR_REFUSED, "format \"%s\" has no year, so its numbers would repeat after the reset",
                  sequence->format);
        return error_hint(error, "Put %%Y or %%y into it, or leave --reset out.");
    }
    if (sequence->start > sequence->max)
        return error_set(error, ERROR_REFUSED, "the start %" PRId64 " is above the maximum %" PRId64, sequence->start,
                         sequence->max);
    return sequence->start <= serial_limit(&serial) ||
           error_set(error, ERROR_REFUSED, "the start %" PRId64 " is too wide for the format \"%s\"", sequence->start,
                     sequence->format);
}

bool sequence_create(Ledger *ledger, const Sequence *sequence, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Error) failure = nullptr;
    if (!check_definition(arena, sequence, error) || !ledger_create(ledger, error))
        return false;
    if (session_exec(ledger->session, &failure,
                     "INSERT INTO %s (name, format, start_value, max_value, resets, period, next_value) "
                     "VALUES (%s, %s, %" PRId64 ", %" PRId64 ", '%s', 0, %" PRId64 ")",
                     ledger->sequence, bind_text(arena, sequence->name), bind_text(arena, sequence->format),
                     sequence->start, sequence->max, sequence->resets_yearly ? "yearly" : "never", sequence->start))
        return true;
    if (!g_str_has_prefix(failure->sqlstate, "23"))
        return error_move(error, &failure);
    error_set(error, ERROR_REFUSED, "sequence \"%s\" exists already", sequence->name);
    return error_hint(error, "It never starts over, since its numbers may be in use. Choose another name.");
}

static void refuse_unknown(const Ledger *ledger, Arena *arena, const char *name, Error **error)
{
    const GPtrArray *all = sequence_list(ledger, arena, error);
    if (!all)
        return;
    GPtrArray *names = arena_list(arena);
    FOR_EACH (const Sequence, sequence, all)
        g_ptr_array_add(names, (void *)sequence->name);
    error_set(error, ERROR_REFUSED, "there is no sequence \"%s\"", name);
    error_hint(error, "Create it with `batchfix sequence create %s --format FORMAT`.", text_shell_word(arena, name));
    text_suggest(error, name, names);
}

static void refuse_exhausted(Arena *arena, const Sequence *sequence, int64_t count, Error **error)
{
    const int64_t limit = serial_limit(&sequence->serial);
    error_set(error, ERROR_REFUSED, "sequence \"%s\" is exhausted: %s wanted, %s left, and %s", sequence->name,
              text_counted(arena, count, "number"), text_count(arena, sequence_left(sequence)),
              sequence->max <= limit
                  ? arena_printf(arena, "its maximum is %" PRId64, sequence->max)
                  : arena_printf(arena, "%" PRId64 " is too wide for its format \"%s\"", limit + 1, sequence->format));
    error_hint(error, "No number was taken. Create another sequence, with a format of its own.");
}

static const Reading *read_with_room(const Ledger *ledger, Arena *arena, const char *name, int64_t count, Error **error)
{
    const char *condition = is_name(name) ? arena_printf(arena, "name = %s", bind_text(arena, name)) : "1 = 0";
    const GPtrArray *found = read_rows(ledger, arena, condition, error);
    const Reading *reading = found && found->len ? found->pdata[0] : nullptr;
    if (reading && count <= sequence_left(&reading->sequence))
        return reading;
    if (reading)
        refuse_exhausted(arena, &reading->sequence, count, error);
    else if (found)
        refuse_unknown(ledger, arena, name, error);
    return nullptr;
}

const Sequence *sequence_peek(const Ledger *ledger, Arena *arena, const char *name, int64_t count, Error **error)
{
    const Reading *reading = read_with_room(ledger, arena, name, count, error);
    return reading ? &reading->sequence : nullptr;
}

/* Compare and set, with no transaction that a frozen process could leave open. The period never goes back and the value
 * rises within it, so no state of the row comes twice. */
const Sequence *sequence_draw(const Ledger *ledger, Arena *arena, const char *name, int64_t count, Error **error)
{
    const int64_t deadline = g_get_monotonic_time() + PATIENCE;
    for (int pause = FIRST_PAUSE_MICROSECONDS;; pause = MIN(pause * 2, LONGEST_PAUSE_MICROSECONDS)) {
        const Reading *reading = read_with_room(ledger, arena, name, count, error);
        int64_t taken = 0;
        if (!reading || !session_change(ledger->session, &taken, error,
                                        "UPDATE %s SET period = %d, next_value = %" PRId64
                                        " WHERE name = %s AND period = %" PRId64 " AND next_value = %" PRId64,
                                        ledger->sequence, reading->sequence.year, reading->sequence.next + count,
                                        bind_text(arena, name), reading->period, reading->next_value))
            return nullptr;
        if (taken == 1)
            return &reading->sequence;
        if (g_get_monotonic_time() >= deadline || !interrupt_sleep(g_random_int_range(0, pause))) {
            error_set(error, ERROR_CONTENTION, "others kept drawing from sequence \"%s\"; no number was taken", name);
            return nullptr;
        }
    }
}
