#include "sql/session.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "odbc/standard.h"
#include "sql/dialect.h"

#define PATIENCE (60 * G_TIME_SPAN_SECOND)
#define BATCH_PATIENCE (300 * G_TIME_SPAN_MILLISECOND)
#define NO_MODE (-1)

struct Session {
    const Address *address;
    SessionAccess access;
    GPtrArray *set_up; /* owned statements */

    Db *db;
    Dialect dialect;
    char *preamble; /* what goes before each transaction's first statement */
    int switched_mode;

    bool in_transaction;
    bool failed;
    TransactionMode mode;
    GString *unsent;
};

static Dialect dialect_of(DbProduct product)
{
    switch (product) {
    case DB_SQLITE:
        return sqlite_dialect;
    case DB_POSTGRESQL:
        return postgresql_dialect;
    case DB_MARIADB:
        return mariadb_dialect;
    case DB_MYSQL:
        return mysql_dialect();
    default:
        return generic_dialect;
    }
}

/* One round trip. Fills `rows` if it is given, else `changed`. */
static bool send_once(Session *session, const char *sql, int64_t *changed, Rows **rows, Error **error)
{
    if (!session->db)
        return error_set(error, ERROR_CONNECTION, "cannot reach %s", address_display(session->address));
    if (!session->in_transaction)
        g_string_assign(session->unsent, session->preamble);
    g_autoptr(GString) text = g_string_append(g_string_new(session->unsent->str), sql);
    g_string_truncate(session->unsent, 0);
    if (session->dialect.is_generic) {
        g_autofree char *now = g_strdup_printf("%" PRId64, g_get_real_time());
        g_string_replace(text, CLIENT_CLOCK, now, 0);
    }
    if (!rows)
        return db_exec(session->db, text->str, changed, error);
    *rows = db_query(session->db, text->str, error);
    return *rows != nullptr;
}

static bool send_patiently(Session *session, int64_t patience, const char *sql, int64_t *changed, Rows **rows,
                           Error **error)
{
    const int64_t deadline = g_get_monotonic_time() + patience;
    for (;;) {
        g_autoptr(Error) failure = nullptr;
        if (send_once(session, sql, changed, rows, &failure))
            return true;
        if (failure->class != ERROR_CONTENTION || g_get_monotonic_time() >= deadline || interrupt_requested()) {
            session->failed = session->in_transaction;
            return error_move(error, &failure);
        }
        g_usleep((gulong)g_random_int_range(1000, 10000));
    }
}

static bool send_statement(Session *session, const char *sql, int64_t *changed, Rows **rows, Error **error)
{
    return send_patiently(session, session->in_transaction ? 0 : PATIENCE, sql, changed, rows, error);
}

/* Where there is one writer, BEGIN and COMMIT are what wait for others, and both may be repeated. */
static bool send_boundary(Session *session, const GPtrArray *statements, Error **error)
{
    const int64_t patience = session->mode & TRANSACTION_BATCH ? BATCH_PATIENCE : PATIENCE;
    FOR_EACH (const char, statement, statements) {
        if (!send_patiently(session, session->dialect.single_writer ? patience : 0, statement, nullptr, nullptr, error))
            return false;
    }
    return true;
}

static bool apply_set_up(Session *session, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Dialect *dialect = &session->dialect;
    GPtrArray *preamble = arena_list(arena);
    if (dialect->localise && session->access == SESSION_READER)
        arena_add(arena, preamble, "%s; ", dialect->read_only);
    FOR_EACH (const char, statement, session->set_up) {
        if (dialect->localise)
            arena_add(arena, preamble, "%s; ", dialect->localise(arena, statement));
        else if (!db_exec(session->db, statement, nullptr, error))
            return false;
    }
    g_free(session->preamble);
    session->preamble = g_strdup(arena_join(arena, preamble, ""));
    return true;
}

bool session_reconnect(Session *session, const Address *address, Error **error)
{
    g_clear_pointer(&session->db, db_close);
    session->address = address ? address : session->address;
    session->in_transaction = false;
    session->switched_mode = NO_MODE;
    session->db = db_connect(session->address, error);
    if (!session->db)
        return false;
    session->dialect = dialect_of(db_product(session->db));
    if (apply_set_up(session, error) && session->dialect.greet(session->db, &session->dialect, session->access, error))
        return true;
    g_clear_pointer(&session->db, db_close);
    return false;
}

static Session *new_session(SessionAccess access)
{
    Session *session = g_new0(Session, 1);
    session->access = access;
    session->unsent = g_string_new(nullptr);
    session->set_up = g_ptr_array_new_with_free_func(g_free);
    return session;
}

Session *session_open(const Address *address, SessionAccess access, Error **error)
{
    g_autoptr(Session) session = new_session(access);
    return session_reconnect(session, address, error) ? g_steal_pointer(&session) : nullptr;
}

Session *session_like(const Session *session, SessionAccess access)
{
    Session *copy = new_session(access);
    copy->address = session->address;
    copy->dialect = session->dialect;
    FOR_EACH (const char, statement, session->set_up)
        g_ptr_array_add(copy->set_up, g_strdup(statement));
    return copy;
}

Session *session_clone(const Session *session, const Address *address, SessionAccess access, Error **error)
{
    g_autoptr(Session) copy = session_like(session, access);
    return session_reconnect(copy, address, error) ? g_steal_pointer(&copy) : nullptr;
}

void session_close(Session *session)
{
    if (!session)
        return;
    session_rollback(session);
    g_clear_pointer(&session->db, db_close);
    g_ptr_array_unref(session->set_up);
    g_string_free(session->unsent, true);
    g_free(session->preamble);
    g_free(session);
}

bool session_set_up(Session *session, const GPtrArray *statements, Error **error)
{
    FOR_EACH (const char, statement, statements)
        g_ptr_array_add(session->set_up, g_strdup(statement));
    /* A new connection puts batchfix's own settings after the plan's, and the query tries those sent with it. */
    return statements->len == 0 ||
           (session_reconnect(session, nullptr, error) && session_exec(session, error, "SELECT 1"));
}

const Dialect *session_dialect(const Session *session)
{
    return &session->dialect;
}

const Address *session_address(const Session *session)
{
    return session->address;
}

Db *session_db(const Session *session)
{
    return session->db;
}

bool session_can_guard(const Session *session)
{
    return session->dialect.guards_commit;
}

bool session_in_transaction(const Session *session)
{
    return session->in_transaction;
}

bool session_send_later(Session *session, const char *statement, Error **error)
{
    if (!session->dialect.pipelines || !session->in_transaction)
        return send_statement(session, statement, nullptr, nullptr, error);
    g_string_append_printf(session->unsent, "%s; ", statement);
    return true;
}

static bool begin_in_sql(Session *session, TransactionMode mode, Error **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Dialect *dialect = &session->dialect;
    GPtrArray *statements = arena_list(arena);
    if (dialect->switch_mode && (int)mode != session->switched_mode)
        arena_add(arena, statements, "%s", dialect->switch_mode(arena, dialect, mode));
    session->mode = dialect->guards_commit ? mode : mode & ~TRANSACTION_GUARDED;
    dialect->begin(arena, dialect,
                   session->access == SESSION_READER ? session->mode | TRANSACTION_SNAPSHOT : session->mode,
                   statements);
    session->switched_mode = NO_MODE;
    if (dialect->pipelines)
        g_string_printf(session->unsent, "%s; %s", arena_join(arena, statements, "; "), session->preamble);
    else if (!send_boundary(session, statements, error))
        return false;
    session->switched_mode = (int)mode;
    return true;
}

static bool begin_in_odbc(Session *session, TransactionMode mode, Error **error)
{
    session->mode = session->access == SESSION_READER ? mode | TRANSACTION_SNAPSHOT : mode;
    if (!session->db)
        return error_set(error, ERROR_CONNECTION, "cannot reach %s", address_display(session->address));
    const bool reads = session->mode & TRANSACTION_SNAPSHOT;
    const Isolation usual = reads ? ISOLATION_REPEATABLE_READ : ISOLATION_READ_COMMITTED;
    if (!db_begin(session->db, session->dialect.single_writer ? ISOLATION_SERIALIZABLE : usual, error))
        return false;
    if (!reads || !session->dialect.read_only || db_exec(session->db, session->dialect.read_only, nullptr, error))
        return true;
    db_end(session->db, false, nullptr);
    return false;
}

bool session_begin(Session *session, TransactionMode mode, Error **error)
{
    g_assert(!session->in_transaction);
    if (!(session->dialect.begin ? begin_in_sql : begin_in_odbc)(session, mode, error))
        return false;
    session->in_transaction = true;
    session->failed = false;
    return true;
}

static bool send_commit(Session *session, Error **error)
{
    /* A driver may report success for a commit on a connection that it knows to be lost. */
    if (!session->dialect.end)
        return db_exec(session->db, "SELECT 1", nullptr, error) &&
               db_end(session->db, !(session->mode & TRANSACTION_SNAPSHOT), error);
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *statements = arena_list(arena);
    session->dialect.end(arena, &session->dialect, session->mode, true, statements);
    return send_boundary(session, statements, error);
}

bool session_commit(Session *session, Error **error)
{
    g_assert(session->in_transaction);
    const bool committed = session->failed ? error_set(error, ERROR_FATAL, "cannot commit after a failed statement")
                                           : send_commit(session, error);
    if (committed)
        session->in_transaction = false;
    session_rollback(session);
    return committed;
}

void session_rollback(Session *session)
{
    if (!session->in_transaction)
        return;
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *statements = arena_list(arena);
    if (session->dialect.end)
        session->dialect.end(arena, &session->dialect, session->mode, false, statements);
    else if (session->db)
        db_end(session->db, false, nullptr);
    g_string_truncate(session->unsent, 0);
    /* The server may have rolled back already, and a lost connection shows at the next statement. */
    FOR_EACH (const char, statement, statements)
        send_once(session, statement, nullptr, nullptr, nullptr);
    session->in_transaction = false;
}

bool session_return_to(Session *session, const char *savepoint)
{
    const char *keep_warning = session->dialect.keep_warning;
    session->failed = !session_exec(session, nullptr, "ROLLBACK TO SAVEPOINT %s", savepoint) ||
                      (keep_warning && !session_exec(session, nullptr, "%s", keep_warning));
    return !session->failed;
}

bool session_finish(Session *session, bool succeeded, Error **error)
{
    if (succeeded)
        return session_commit(session, error);
    session_rollback(session);
    return false;
}

#define COMPOSE(sql, format)                                                                                           \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    g_autofree char *sql = g_strdup_vprintf(format, arguments);                                                        \
    va_end(arguments)

bool session_exec(Session *session, Error **error, const char *format, ...)
{
    COMPOSE(sql, format);
    return send_statement(session, sql, nullptr, nullptr, error);
}

bool session_change(Session *session, int64_t *changed, Error **error, const char *format, ...)
{
    COMPOSE(sql, format);
    return send_statement(session, sql, changed, nullptr, error);
}

Rows *session_query(Session *session, Error **error, const char *format, ...)
{
    COMPOSE(sql, format);
    Rows *rows = nullptr;
    send_statement(session, sql, nullptr, &rows, error);
    return rows;
}

bool session_int(Session *session, int64_t *value, Error **error, const char *format, ...)
{
    COMPOSE(sql, format);
    g_autoptr(Rows) rows = nullptr;
    if (!send_statement(session, sql, nullptr, &rows, error))
        return false;
    *value = rows_count(rows) ? rows_int(rows, 0, 0) : 0;
    return true;
}

const char *session_quote(const Session *session, Arena *arena, const char *name)
{
    const char quote = session->dialect.quote;
    GString *quoted = g_string_append_c(g_string_new(nullptr), quote);
    for (const char *at = name; *at; at++) {
        if (*at == quote)
            g_string_append_c(quoted, quote);
        g_string_append_c(quoted, *at);
    }
    return arena_keep(arena, g_string_free(g_string_append_c(quoted, quote), false), g_free);
}

const char *session_qualify(const Session *session, Arena *arena, const char *schema, const char *name)
{
    const char *quoted = session_quote(session, arena, name);
    return schema ? arena_printf(arena, "%s.%s", session_quote(session, arena, schema), quoted) : quoted;
}
