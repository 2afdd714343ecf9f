#include "lua/sandbox.h"
#include "support/asserts.h"

#define SHORT_BUDGET 0.02
#define LONG_BUDGET 60

static int run_source(lua_State *lua)
{
    sandbox_load(lua, "t.lua", lua_touserdata(lua, 1));
    lua_call(lua, 0, 0);
    return 0;
}

static Error *run_for(const char *source, double seconds)
{
    Error *error = nullptr;
    g_autoptr(Sandbox) sandbox = sandbox_new(&error);
    assert_ok(sandbox != nullptr, &error);
    sandbox_call(sandbox, run_source, (void *)source, seconds, &error);
    return error;
}

static void assert_runs(const char *source)
{
    g_autoptr(Error) error = run_for(source, LONG_BUDGET);
    assert_ok(!error, &error);
}

static void assert_fails(const char *source, const char *part)
{
    g_autoptr(Error) error = run_for(source, LONG_BUDGET);
    assert_contains(error ? error->message : source, error ? part : "(an error)");
}

static void has_no_way_out([[maybe_unused]] void **state)
{
    assert_fails("\nos.getenv('HOME')", "t.lua:2: \"os\" is not available in the sandbox");
    assert_runs("for _, name in ipairs { 'io', 'os', 'debug', 'package', 'dofile', 'loadfile', 'load', 'coroutine' } do"
                "  assert(rawget(_G, name) == nil, name) end assert(string.dump == nil)");
    assert_fails("require 'io'", "only \"checks\"");
    assert_fails("\033Lua", "binary chunk");
    assert_fails("x = tostrng(1)", "\"tostrng\" is not defined; did you mean \"tostring\"?");
    assert_fails("setmetatable({}, { __gc = function() end })", "__gc is not available");

    g_autoptr(Error) error = run_for("print('seen', 1, db.null) error('stop')", LONG_BUDGET);
    assert_string_equal(error->detail, "printed: seen 1 NULL");
}

static void ends_every_endless_loop([[maybe_unused]] void **state)
{
    static const char *const loops[] = {
        "spin()",
        "::again:: goto again",
        "while true do pcall(spin) end",
        "return pcall(spin)",
        "while true do xpcall(spin, spin) end",
        "local x <close> = setmetatable({}, { __close = spin }) spin()",
        "error(setmetatable({}, { __tostring = spin }))",
        "table.sort({ 1, 2, 3 }, spin)",
        "local s = ('x'):rep(4000000) while true do local _ = s .. s end",
        "while true do pcall(string.rep, 'x', 1e9) end",
        "while true do table.move({}, 1, 1000000, 2) end",
        "('a'):rep(200):find(('a*'):rep(30) .. 'b')",
        "('a'):rep(200):match(('(.-)'):rep(30) .. 'b')",
        "('a'):rep(60):gsub(('a?'):rep(60) .. ('a'):rep(60) .. 'b', '')",
        "for _ in ('('):rep(3000000):gmatch('%b()') do end",
        "('a'):rep(4000000):find(('a'):rep(2000000) .. 'b', 1, true)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(loops); i++) {
        g_autofree char *source = g_strconcat("local function spin() while true do end end; ", loops[i], nullptr);
        g_autoptr(Error) error = run_for(source, SHORT_BUDGET);
        assert_contains(error ? error->message : loops[i], "t.lua:1: the Lua code ran too long");
        assert_true(error_is(error, ERROR_STATEMENT));
    }
    assert_runs("assert((''):rep(math.maxinteger) == '')");
    assert_fails("table.move({}, 1, math.maxinteger - 1, 1)", "too many items");
    assert_fails("table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, 1)", "__len");
}

static void caps_memory([[maybe_unused]] void **state)
{
    assert_fails("local s = 'x' while true do s = s .. s end", "more than 32 MB of memory");
    assert_fails("local t = {} for i = 1, 1e9 do t[i] = i end", "more than 32 MB of memory");
    assert_runs("for i = 1, 100 do local _ = ('x'):rep(1000000) end");
}

static void leaves_patterns_as_they_are([[maybe_unused]] void **state)
{
    assert_runs("assert(('  a b '):match('^%s*(.-)%s*$') == 'a b')"
                "assert(('f(a(b))c'):match('%b()') == '(a(b))')"
                "assert(('THE (quick) fox'):find('%f[%a]%l+') == 6)"
                "assert(('abab'):match('(ab)%1') == 'ab')"
                "assert(('a]-b'):gsub('[]%-]', '') == 'ab')"
                "assert(('abc'):gsub('', '.') == '.a.b.c.')"
                "assert(('a.c'):find('.', -2, true) == 2)"
                "assert(('x,'):rep(50000):match('^(.-),(.-),(.-),(.-),(.-),') == 'x')");
    assert_fails("('a'):find('[a')", "malformed pattern");
    assert_runs("local signs = 'ab()[]%^$*+-?.1f' for _ = 1, 20000 do"
                "  local pattern = ('.'):rep(math.random(0, 8)):gsub('.', function()"
                "    local i = math.random(#signs) return signs:sub(i, i) end)"
                "  pcall(string.gsub, 'aab(a)b]', pattern, '') end");
}

static void is_the_same_everywhere([[maybe_unused]] void **state)
{
    assert_runs("local t, seen = { 'x', b = 1, ab = 1, a = 1, [10] = 1, [2.5] = 1, [true] = 1 }, ''"
                "for k in pairs(t) do seen = seen .. tostring(k) .. ' ' t.b = nil end "
                "for k in next, t do seen = seen .. tostring(k) .. ' ' t[k] = nil end "
                "assert(seen == ('1 2.5 10 a ab true '):rep(2), seen) assert(next(t) == nil)");
    g_autoptr(Error) first = run_for("math.randomseed() error(math.random(1 << 50))", LONG_BUDGET);
    g_autoptr(Error) second = run_for("math.randomseed() error(math.random(1 << 50))", LONG_BUDGET);
    assert_string_equal(first->message, second->message);
}

static void has_exact_decimals([[maybe_unused]] void **state)
{
    assert_runs("local d = decimal "
                "assert(d('0.1') + '0.2' == d('0.30')) assert('1' - d('0.9') == d(0.1))"
                "assert(tostring(3 * d('19.99')) == '59.97') assert('=' .. -d('1.50') == '=-1.50')"
                "assert(tostring(d('19.99') * 1.1) == '21.989') assert(tostring((d(10) / 3):round(2)) == '3.33')"
                "assert(d(7) // 2 == d(3) and d(-7) % 2 == d(1))"
                "assert(d('1.5') < 2 and 1 <= d('1.0') and d('9007199254740993') > 9007199254740992)"
                "assert(d('2.00'):equals(2) and (2):equals('2.0') and d(1) ~= db.null)"
                "assert(tostring((2.675):round(2)) == '2.68' and tostring((-5):abs()) == '5')"
                "assert(tonumber(d('2.5')) == 2.5 and math.type(tonumber(d(2))) == 'integer')");
    assert_fails("return decimal('12,5')", "\"12,5\" is not a number");
    assert_fails("return decimal(1) + db.null", "db.null is not a number");
    assert_fails("return decimal(1) < {}", "{} is not a number");
    assert_fails("return decimal(1) / 0", "division by zero");
    assert_fails("local d = decimal(7) while true do d = d * d end", "more than 1000 digits");
    assert_fails("return decimal(1):rond(2)", "did you mean \"round\"?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(has_no_way_out),
        cmocka_unit_test(ends_every_endless_loop),
        cmocka_unit_test(caps_memory),
        cmocka_unit_test(leaves_patterns_as_they_are),
        cmocka_unit_test(is_the_same_everywhere),
        cmocka_unit_test(has_exact_decimals),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
