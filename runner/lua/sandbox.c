#include "lua/sandbox.h"

#include <locale.h>
#include <stdlib.h>
#include <time.h>

#include "base/text.h"
#include "lua/library.h"

constexpr int MAX_BYTES = SANDBOX_MEGABYTES * 1024 * 1024;
constexpr int LARGE_BLOCK_BYTES = 64 * 1024;
constexpr int MAX_PRINTED_BYTES = 2000;
constexpr int MAX_MESSAGE_BYTES = 8000;
constexpr int HOOK_INSTRUCTIONS = 200;
constexpr int CLOCK_INTERVAL_MICROSECONDS = 10000;

struct Sandbox {
    lua_State *lua;
    size_t bytes;
    locale_t own_locale, outer_locale; /* order, case and the decimal point must not depend on the host */

    double budget;      /* in seconds */
    double deadline;    /* on the thread's processor clock; 0 until that was first read */
    double left_at;     /* the same clock at sandbox_leave */
    int64_t next_check; /* that clock is slow to read, so the wall clock says when to; 0 before the first check */

    bool aborted;
    GString *message, *printed;
};

Sandbox *sandbox_of(lua_State *lua)
{
    return *(Sandbox **)lua_getextraspace(lua);
}

static double processor_seconds(void)
{
    struct timespec now = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool out_of_time(Sandbox *sandbox)
{
    const int64_t now = g_get_monotonic_time();
    if (now < sandbox->next_check)
        return false;
    if (sandbox->next_check) {
        const double used = processor_seconds();
        if (sandbox->deadline == 0)
            sandbox->deadline = used + sandbox->budget;
        if (used > sandbox->deadline)
            return true;
    }
    sandbox->next_check = now + CLOCK_INTERVAL_MICROSECONDS;
    return false;
}

static void on_instructions(lua_State *lua, [[maybe_unused]] lua_Debug *event)
{
    sandbox_check_time(lua);
}

static void hook_every(lua_State *lua, int instructions)
{
    lua_sethook(lua, on_instructions, LUA_MASKCOUNT, instructions);
}

static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    Sandbox *sandbox = context;
    const size_t others = sandbox->bytes - (block ? old_size : 0);
    if (size == 0) {
        free(block);
        sandbox->bytes = others;
        return nullptr;
    }
    const bool fits = size <= MAX_BYTES - others;
    /* One instruction may copy megabytes, or collect all garbage. */
    if ((!fits || size >= LARGE_BLOCK_BYTES) && sandbox->lua && out_of_time(sandbox))
        hook_every(sandbox->lua, 1);
    void *moved = fits ? realloc(block, size) : nullptr;
    if (moved)
        sandbox->bytes = others + size;
    return moved;
}

static void append_position(lua_State *lua, GString *text)
{
    lua_Debug frame;
    for (int level = 0; lua_getstack(lua, level, &frame) && lua_getinfo(lua, "Sl", &frame); level++) {
        if (frame.currentline > 0 && strcmp(frame.source, SANDBOX_BUILT_IN) != 0) {
            g_string_append_printf(text, "%s:%d: ", frame.source + 1, frame.currentline);
            return;
        }
    }
}

G_GNUC_PRINTF(2, 0) static void set_message(lua_State *lua, const char *format, va_list arguments)
{
    Sandbox *sandbox = sandbox_of(lua);
    if (sandbox->aborted)
        return;
    append_position(lua, g_string_truncate(sandbox->message, 0));
    g_string_append_vprintf(sandbox->message, format, arguments);
}

[[noreturn]] static void raise_message(lua_State *lua)
{
    lua_pushstring(lua, sandbox_of(lua)->message->str);
    lua_error(lua);
    abort();
}

void sandbox_raise(lua_State *lua, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(lua, format, arguments);
    va_end(arguments);
    raise_message(lua);
}

void sandbox_abort(lua_State *lua, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(lua, format, arguments);
    va_end(arguments);
    /* From now on every instruction raises, also the one after a pcall. */
    sandbox_of(lua)->aborted = true;
    hook_every(lua, 1);
    raise_message(lua);
}

bool sandbox_aborted(lua_State *lua)
{
    return sandbox_of(lua)->aborted;
}

void sandbox_check_time(lua_State *lua)
{
    Sandbox *sandbox = sandbox_of(lua);
    if (sandbox->aborted || out_of_time(sandbox))
        sandbox_abort(lua, "the Lua code ran too long (the limit is %g s); is there a loop without end?",
                      sandbox->budget);
}

void sandbox_leave(lua_State *lua)
{
    Sandbox *sandbox = sandbox_of(lua);
    sandbox->left_at = processor_seconds();
    if (sandbox->deadline == 0)
        sandbox->deadline = sandbox->left_at + sandbox->budget;
    uselocale(sandbox->outer_locale);
}

void sandbox_return(lua_State *lua)
{
    Sandbox *sandbox = sandbox_of(lua);
    uselocale(sandbox->own_locale);
    sandbox->deadline += processor_seconds() - sandbox->left_at;
}

void sandbox_print(lua_State *lua, const char *text)
{
    GString *printed = sandbox_of(lua)->printed;
    const size_t length = strlen(text), kept = MIN(length, (size_t)MAX_PRINTED_BYTES);
    g_string_append(printed, text + length - kept);
    if (printed->len > MAX_PRINTED_BYTES)
        g_string_erase(printed, 0, (gssize)(printed->len - MAX_PRINTED_BYTES));
}

const char *sandbox_take_printed(Sandbox *sandbox, Arena *arena)
{
    if (sandbox->printed->len == 0)
        return nullptr;
    const char *text = text_printable(arena, g_strchomp(sandbox->printed->str));
    g_string_truncate(sandbox->printed, 0);
    return text;
}

static int close_scratch(lua_State *lua)
{
    g_clear_pointer((Arena **)lua_touserdata(lua, 1), arena_free);
    return 0;
}

Arena *sandbox_scratch(lua_State *lua)
{
    static const luaL_Reg methods[] = {{"__close", close_scratch}, {"__gc", close_scratch}, {nullptr, nullptr}};
    luaL_checkstack(lua, LUA_MINSTACK, nullptr);
    Arena **slot = lua_newuserdatauv(lua, sizeof *slot, 0);
    *slot = nullptr;
    if (luaL_newmetatable(lua, "scratch"))
        luaL_setfuncs(lua, methods, 0);
    lua_setmetatable(lua, -2);
    lua_toclose(lua, -1);
    *slot = arena_new();
    return *slot;
}

void sandbox_load(lua_State *lua, const char *file, const char *source)
{
    if (luaL_loadbufferx(lua, source, strlen(source), lua_pushfstring(lua, "@%s", file), "t") != LUA_OK)
        lua_error(lua);
    lua_remove(lua, -2);
}

/* The message handler: `error` takes any value. */
static int error_to_text(lua_State *lua)
{
    if (lua_type(lua, 1) != LUA_TSTRING)
        luaL_tolstring(lua, 1, nullptr);
    return 1;
}

static const char *describe_failure(lua_State *lua, int status, Arena *arena)
{
    const char *text = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "an error without a message";
    if (sandbox_aborted(lua))
        text = sandbox_of(lua)->message->str;
    else if (status == LUA_ERRMEM)
        text = arena_printf(arena, "the Lua code needs more than %d MB of memory", SANDBOX_MEGABYTES);
    return text_printable(arena, arena_keep(arena, g_strndup(text, MAX_MESSAGE_BYTES), g_free));
}

const char *sandbox_try(lua_State *lua, Arena *arena)
{
    const int base = lua_gettop(lua);
    lua_pushcfunction(lua, error_to_text);
    lua_insert(lua, base);
    const int status = lua_pcall(lua, 0, 0, base);
    const char *failure = status != LUA_OK || sandbox_aborted(lua) ? describe_failure(lua, status, arena) : nullptr;
    lua_settop(lua, base - 1);
    return failure;
}

static void report_failure(Sandbox *sandbox, int status, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *failure = describe_failure(sandbox->lua, status, arena);
    error_set(error, sandbox->aborted ? ERROR_STATEMENT : ERROR_DATA, "%s", text_line(arena, failure, SIZE_MAX));
    const char *printed = sandbox_take_printed(sandbox, arena);
    if (printed)
        error_detail(error, "printed: %s", printed);
}

bool sandbox_call(Sandbox *sandbox, lua_CFunction function, void *context, double seconds, Error **error)
{
    lua_State *lua = sandbox->lua;
    sandbox->budget = seconds;
    sandbox->deadline = 0;
    sandbox->next_check = 0;
    sandbox->aborted = false;
    g_string_truncate(sandbox->printed, 0);
    hook_every(lua, HOOK_INSTRUCTIONS);

    lua_pushcfunction(lua, error_to_text);
    lua_pushcfunction(lua, function);
    lua_pushlightuserdata(lua, context);
    sandbox->outer_locale = uselocale(sandbox->own_locale);
    const int status = lua_pcall(lua, 1, 0, 1);
    uselocale(sandbox->outer_locale);

    const bool succeeded = status == LUA_OK && !sandbox->aborted;
    if (!succeeded)
        report_failure(sandbox, status, error);
    lua_settop(lua, 0);
    return succeeded;
}

Sandbox *sandbox_new(Error **error)
{
    g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
    sandbox->message = g_string_new(nullptr);
    sandbox->printed = g_string_new(nullptr);
    sandbox->own_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    sandbox->lua = lua_newstate(allocate, sandbox);
    if (!sandbox->own_locale || !sandbox->lua) {
        error_set(error, ERROR_FATAL, "cannot start Lua: out of memory");
        return nullptr;
    }
    *(Sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
    return sandbox_call(sandbox, library_open, nullptr, 1, error) ? g_steal_pointer(&sandbox) : nullptr;
}

void sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    g_clear_pointer(&sandbox->lua, lua_close);
    g_clear_pointer(&sandbox->own_locale, freelocale);
    g_string_free(sandbox->message, true);
    g_string_free(sandbox->printed, true);
    g_free(sandbox);
}
