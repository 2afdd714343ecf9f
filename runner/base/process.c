#include "base/process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

/* Fields of /proc/PID/stat, counted from the one after the command's name. */
constexpr int STAT_STATE = 0;
constexpr int STAT_START_TIME = 19;

static char *read_file(Arena *arena, const char *path)
{
    char *content = nullptr;
    return g_file_get_contents(path, &content, nullptr, nullptr) ? arena_keep(arena, content, g_free) : nullptr;
}

const char *process_machine(Arena *arena)
{
    char *boot = read_file(arena, "/proc/sys/kernel/random/boot_id");
    g_autofree char *space = g_file_read_link("/proc/self/ns/pid", nullptr);
    return boot && space ? arena_printf(arena, "%s %s", g_strchomp(boot), space) : "";
}

static const char *stat_field(Arena *arena, pid_t process, guint field)
{
    const char *stat = read_file(arena, arena_printf(arena, "/proc/%d/stat", process));
    const char *name_end = stat ? strrchr(stat, ')') : nullptr;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", 0);
    return g_strv_length(fields) > field ? arena_copy(arena, fields[field]) : "";
}

const char *process_birth(Arena *arena, pid_t process)
{
    return stat_field(arena, process, STAT_START_TIME);
}

bool process_is_frozen(Arena *arena, pid_t process)
{
    return g_ascii_strcasecmp(stat_field(arena, process, STAT_STATE), "T") == 0;
}

bool process_has_ended(Arena *arena, pid_t process, const char *birth)
{
    if (kill(process, 0) != 0 && errno == ESRCH)
        return true;
    const char *born = process_birth(arena, process);
    return *born && (!g_str_equal(born, birth) || g_str_equal(stat_field(arena, process, STAT_STATE), "Z"));
}
