#include "lua/queries.h"

#include "base/text.h"
#include "lua/tables.h"
#include "lua/values.h"

constexpr int MAX_ROWS = 50000;
constexpr int MAX_QUERIES = 100000; /* ends a loop that spends its time in the database */
constexpr int MAX_SUM_LENGTH = 15;

[[noreturn]] static void raise_failure(lua_State *lua, Error *failure, Arena *scratch)
{
    if (failure->class == ERROR_CONNECTION || failure->class == ERROR_STOPPED || failure->class == ERROR_FATAL) {
        Suite *suite = suite_of(lua);
        error_move(&suite->host_error, &failure);
        sandbox_abort(lua, "%s", suite->host_error->message);
    }
    arena_keep(scratch, failure, (GDestroyNotify)error_free);
    sandbox_raise(lua, "%s%s%s%s%s", failure->message, failure->detail ? "\n" : "",
                  failure->detail ? failure->detail : "", failure->hint ? "\nhint: " : "",
                  failure->hint ? failure->hint : "");
}

const Rows *queries_run(lua_State *lua, const char *link, size_t max_rows, Arena **scratch)
{
    Suite *suite = suite_of(lua);
    luaL_checktype(lua, 1, LUA_TSTRING);
    sandbox_check_time(lua);
    if (++suite->queries > MAX_QUERIES)
        sandbox_abort(lua, "a validation may run at most %d queries; is there a loop without end?", MAX_QUERIES);

    const int count = lua_gettop(lua);
    *scratch = sandbox_scratch(lua);
    Value *values = arena_alloc(*scratch, (size_t)count * sizeof *values);
    for (int i = 0; i < count; i++) {
        if (!values_read(lua, i + 1, *scratch, &values[i]))
            sandbox_raise(lua, "the query's parameter %d is %s; give a number, a string, a boolean or db.null", i,
                          values_describe(lua, i + 1, *scratch));
    }
    if (values[0].kind != VALUE_TEXT)
        sandbox_raise(lua, "the query is not UTF-8 text");

    const ValidationHost *host = suite->validation->host;
    const ValidationQuery query = {link, values[0].data, values + 1, (size_t)count - 1, max_rows};
    Error *failure = nullptr;
    sandbox_leave(lua);
    Rows *rows = host->query(host->context, &query, &failure);
    sandbox_return(lua);
    if (!rows)
        raise_failure(lua, failure, *scratch);
    arena_keep(*scratch, rows, (GDestroyNotify)rows_free);
    if (rows_width(rows) == 0)
        sandbox_raise(lua, "the statement is not a query");
    return rows;
}

/* Servers make the SUM of integers a decimal, which Lua's == would never find equal to an integer. */
static void push_answer(lua_State *lua, const Value *value)
{
    const bool whole = value->kind == VALUE_DECIMAL && value->length <= MAX_SUM_LENGTH &&
                       strspn(value->data, "-" G_CSET_DIGITS) == value->length;
    values_push(lua, whole ? &(Value){VALUE_INTEGER, value->data, value->length} : value);
}

static const Rows *run_for_db(lua_State *lua, size_t max_rows, Arena **scratch)
{
    if (lua_istable(lua, 1)) /* db.link("replica"):value(...) */
        lua_remove(lua, 1);
    return queries_run(lua, lua_tostring(lua, lua_upvalueindex(2)), max_rows, scratch);
}

static const Rows *run_for_one_row(lua_State *lua)
{
    Arena *scratch;
    const Rows *rows = run_for_db(lua, 2, &scratch);
    if (rows_count(rows) > 1)
        sandbox_raise(lua, "the query gave more than one row; narrow it, or use db.rows");
    return rows;
}

static void check_names(lua_State *lua, const Rows *rows)
{
    for (size_t column = 0; column < rows_width(rows); column++) {
        for (size_t other = 0; other < column; other++) {
            if (strcmp(rows_name(rows, column), rows_name(rows, other)) == 0)
                sandbox_raise(lua, "the query has two columns named \"%s\"; rename one with AS",
                              rows_name(rows, column));
        }
    }
}

static int query_value(lua_State *lua)
{
    const Rows *rows = run_for_one_row(lua);
    if (rows_width(rows) > 1)
        sandbox_raise(lua, "the query gave %zu columns; select one, or use db.row", rows_width(rows));
    lua_pushnil(lua);
    if (rows_count(rows) > 0)
        push_answer(lua, rows_value(rows, 0, 0));
    return 1;
}

static int query_row(lua_State *lua)
{
    const Rows *rows = run_for_one_row(lua);
    check_names(lua, rows);
    lua_pushnil(lua);
    if (rows_count(rows) > 0)
        values_push_row(lua, rows, 0, push_answer);
    return 1;
}

static int query_rows(lua_State *lua)
{
    Arena *scratch;
    const Rows *rows = run_for_db(lua, MAX_ROWS + 1, &scratch);
    if (rows_count(rows) > MAX_ROWS)
        sandbox_raise(lua, "the query gave more than %s rows; count or compare them in SQL",
                      text_count(scratch, MAX_ROWS));
    check_names(lua, rows);
    lua_createtable(lua, (int)rows_count(rows), 0);
    for (size_t row = 0; row < rows_count(rows); row++) {
        values_push_row(lua, rows, row, push_answer);
        lua_rawseti(lua, -2, (lua_Integer)row + 1);
    }
    return 1;
}

/* Their second upvalue is the link's name, or nil. */
static void add_queries(lua_State *lua, Suite *suite, const char *link)
{
    static const luaL_Reg functions[] = {
        {"value", query_value}, {"row", query_row}, {"rows", query_rows}, {nullptr, nullptr}};
    lua_pushlightuserdata(lua, suite);
    lua_pushstring(lua, link);
    luaL_setfuncs(lua, functions, 2);
    tables_make_strict(lua, -1, link ? "a link" : "db");
}

static int open_link(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, lua_istable(lua, 1) ? 2 : 1);
    lua_newtable(lua);
    add_queries(lua, suite_of(lua), name);
    return 1;
}

void queries_open(lua_State *lua, Suite *suite)
{
    static const luaL_Reg functions[] = {{"link", open_link}, {nullptr, nullptr}};
    lua_getfield(lua, LUA_REGISTRYINDEX, "db");
    add_queries(lua, suite, nullptr);
    suite_add_functions(lua, suite, functions);
    lua_pop(lua, 1);
}
