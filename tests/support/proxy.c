#include "support/proxy.h"

#include <arpa/inet.h>
#include <errno.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <string.h>
#include <sys/select.h>
#include <unistd.h>

constexpr int CHUNK_BYTES = 65536;

typedef struct Connection Connection;

typedef struct {
    Connection *connection;
    int from, to;
    pthread_t thread;
} Direction;

struct Connection {
    Proxy *proxy;
    Direction requests, answers;
    bool awaits_answer; /* further bytes from the client belong to the same request */
    bool doomed;        /* `fault` strikes at the next answer */
    ProxyFault fault;
    bool stalled;
    int open_directions;
};

typedef struct {
    int64_t due;
    size_t length;
    char bytes[];
} Chunk;

struct Proxy {
    int listener, port, server_port;
    int64_t delay;
    pthread_t acceptor;

    pthread_mutex_t lock; /* guards what follows, and the connections' state */
    pthread_cond_t released;
    GPtrArray *connections;
    int64_t requests;
    bool refusing;
    ProxyFault fault;
    char *words;
    int64_t countdown; /* 0 unless armed */
    bool struck;
};

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static void cut(Connection *connection)
{
    if (connection->open_directions > 0) {
        shutdown(connection->requests.from, SHUT_RDWR);
        shutdown(connection->requests.to, SHUT_RDWR);
    }
    connection->stalled = false;
    pthread_cond_broadcast(&connection->proxy->released);
}

static bool holds_words(const Chunk *chunk, const char *words)
{
    size_t length = strlen(words);
    for (size_t at = 0; at + length <= chunk->length; at++) {
        bool ends = at + length == chunk->length || !g_ascii_isalpha(chunk->bytes[at + length]);
        if (ends && memcmp(chunk->bytes + at, words, length) == 0)
            return true;
    }
    return false;
}

static void strike(Connection *connection)
{
    connection->doomed = false;
    connection->proxy->struck = true;
    if (connection->fault == PROXY_CUT_BEFORE || connection->fault == PROXY_CUT_AFTER)
        cut(connection);
    else
        connection->stalled = true;
}

/* MariaDB's COM_STMT_CLOSE, which the server does not answer. */
static bool only_closes_a_statement(const Chunk *chunk)
{
    return chunk->length == 9 && memcmp(chunk->bytes, "\x05\0\0\0\x19", 5) == 0;
}

static void see_request(Connection *connection, const Chunk *chunk)
{
    if (only_closes_a_statement(chunk))
        return;
    Proxy *proxy = connection->proxy;
    bool is_new = !connection->awaits_answer;
    connection->awaits_answer = true;
    proxy->requests += is_new;
    if (proxy->countdown == 0 || !(proxy->words ? holds_words(chunk, proxy->words) : is_new))
        return;
    if (--proxy->countdown > 0)
        return;
    connection->fault = proxy->fault;
    connection->doomed = true;
    if (proxy->fault == PROXY_CUT_BEFORE || proxy->fault == PROXY_STALL_BEFORE)
        strike(connection);
}

static void see_answer(Connection *connection)
{
    connection->awaits_answer = false;
    if (connection->doomed)
        strike(connection);
}

static void wait_while_stalled(Connection *connection)
{
    while (connection->stalled)
        pthread_cond_wait(&connection->proxy->released, &connection->proxy->lock);
}

static bool forward(Direction *direction, const Chunk *chunk)
{
    Connection *connection = direction->connection;
    pthread_mutex_lock(&connection->proxy->lock);
    if (direction == &connection->requests)
        see_request(connection, chunk);
    else
        see_answer(connection);
    wait_while_stalled(connection);
    pthread_mutex_unlock(&connection->proxy->lock);
    return send(direction->to, chunk->bytes, chunk->length, MSG_NOSIGNAL) == (ssize_t)chunk->length;
}

/* Waits for bytes until `next`, unless NULL, is due. */
static bool is_readable(int socket, const Chunk *next)
{
    if (!next)
        return true;
    int64_t wait = next->due - g_get_monotonic_time();
    if (wait <= 0)
        return false;
    g_assert(socket < FD_SETSIZE);
    fd_set sockets;
    FD_ZERO(&sockets);
    FD_SET(socket, &sockets);
    struct timeval timeout = {wait / G_USEC_PER_SEC, wait % G_USEC_PER_SEC};
    return select(socket + 1, &sockets, nullptr, nullptr, &timeout) > 0;
}

static bool receive(const Direction *direction, GQueue *queue)
{
    Chunk *chunk = g_malloc(sizeof *chunk + CHUNK_BYTES);
    ssize_t length = recv(direction->from, chunk->bytes, CHUNK_BYTES, 0);
    if (length <= 0) {
        g_free(chunk);
        return false;
    }
    chunk->length = (size_t)length;
    chunk->due = g_get_monotonic_time() + direction->connection->proxy->delay;
    g_queue_push_tail(queue, chunk);
    return true;
}

static void finish(Connection *connection)
{
    pthread_mutex_lock(&connection->proxy->lock);
    wait_while_stalled(connection);
    cut(connection);
    if (--connection->open_directions == 0) {
        close(connection->requests.from);
        close(connection->requests.to);
    }
    pthread_mutex_unlock(&connection->proxy->lock);
}

/* Keeps reading while earlier chunks wait, so that the delay adds latency and takes no bandwidth. */
static void *pump(void *pointer)
{
    Direction *direction = pointer;
    GQueue queue = G_QUEUE_INIT;
    bool reading = true;
    while (reading || queue.length > 0) {
        if (reading && is_readable(direction->from, g_queue_peek_head(&queue))) {
            reading = receive(direction, &queue);
            continue;
        }
        g_autofree Chunk *chunk = g_queue_pop_head(&queue);
        int64_t wait = chunk->due - g_get_monotonic_time();
        if (wait > 0)
            g_usleep((gulong)wait);
        if (!forward(direction, chunk))
            break;
    }
    g_queue_clear_full(&queue, g_free);
    finish(direction->connection);
    return nullptr;
}

static void relay(Proxy *proxy, int client)
{
    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = loopback(proxy->server_port);
    if (proxy->refusing || connect(server, (struct sockaddr *)&address, sizeof address) != 0) {
        close(client);
        close(server);
        return;
    }
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.proxy = proxy,
                               .requests = {.connection = connection, .from = client, .to = server},
                               .answers = {.connection = connection, .from = server, .to = client},
                               .open_directions = 2};
    g_ptr_array_add(proxy->connections, connection);
    pthread_create(&connection->requests.thread, nullptr, pump, &connection->requests);
    pthread_create(&connection->answers.thread, nullptr, pump, &connection->answers);
}

static void join_pumps(const Connection *connection)
{
    pthread_join(connection->requests.thread, nullptr);
    pthread_join(connection->answers.thread, nullptr);
}

static void forget_closed(Proxy *proxy)
{
    for (guint i = proxy->connections->len; i-- > 0;) {
        const Connection *connection = proxy->connections->pdata[i];
        if (connection->open_directions == 0) {
            join_pumps(connection);
            g_ptr_array_remove_index_fast(proxy->connections, i);
        }
    }
}

static void *accept_clients(void *pointer)
{
    Proxy *proxy = pointer;
    for (;;) {
        const int client = accept(proxy->listener, nullptr, nullptr);
        if (client < 0 && errno == EINVAL) /* proxy_free has shut the listener down */
            return nullptr;
        if (client < 0 && errno != EINTR && errno != ECONNABORTED)
            g_error("the proxy cannot accept: %s", g_strerror(errno));
        if (client < 0)
            continue;
        pthread_mutex_lock(&proxy->lock);
        forget_closed(proxy);
        relay(proxy, client);
        pthread_mutex_unlock(&proxy->lock);
    }
}

Proxy *proxy_new(int server_port, int64_t delay_microseconds)
{
    Proxy *proxy = g_new(Proxy, 1);
    *proxy = (Proxy){.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0),
                     .server_port = server_port,
                     .delay = delay_microseconds,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .released = PTHREAD_COND_INITIALIZER,
                     .connections = g_ptr_array_new_with_free_func(g_free)};
    struct sockaddr_in address = loopback(0);
    socklen_t length = sizeof address;
    if (bind(proxy->listener, (struct sockaddr *)&address, length) != 0 || listen(proxy->listener, SOMAXCONN) != 0 ||
        getsockname(proxy->listener, (struct sockaddr *)&address, &length) != 0)
        g_error("the proxy cannot listen: %s", g_strerror(errno));
    proxy->port = ntohs(address.sin_port);
    pthread_create(&proxy->acceptor, nullptr, accept_clients, proxy);
    return proxy;
}

void proxy_free(Proxy *proxy)
{
    shutdown(proxy->listener, SHUT_RDWR);
    pthread_join(proxy->acceptor, nullptr);
    close(proxy->listener);
    proxy_disarm(proxy);
    proxy_cut_all(proxy);
    for (guint i = 0; i < proxy->connections->len; i++)
        join_pumps(proxy->connections->pdata[i]);
    g_ptr_array_unref(proxy->connections);
    g_free(proxy);
}

int proxy_port(const Proxy *proxy)
{
    return proxy->port;
}

void proxy_arm(Proxy *proxy, ProxyFault fault, const char *words, int64_t nth)
{
    pthread_mutex_lock(&proxy->lock);
    g_free(proxy->words);
    proxy->words = g_strdup(words);
    proxy->fault = fault;
    proxy->countdown = nth;
    proxy->struck = proxy->struck && nth == 0;
    pthread_mutex_unlock(&proxy->lock);
}

void proxy_disarm(Proxy *proxy)
{
    proxy_arm(proxy, PROXY_CUT_BEFORE, nullptr, 0);
}

bool proxy_has_struck(Proxy *proxy)
{
    pthread_mutex_lock(&proxy->lock);
    bool struck = proxy->struck;
    pthread_mutex_unlock(&proxy->lock);
    return struck;
}

int64_t proxy_requests(Proxy *proxy)
{
    pthread_mutex_lock(&proxy->lock);
    int64_t requests = proxy->requests;
    pthread_mutex_unlock(&proxy->lock);
    return requests;
}

void proxy_release(Proxy *proxy)
{
    pthread_mutex_lock(&proxy->lock);
    for (guint i = 0; i < proxy->connections->len; i++)
        ((Connection *)proxy->connections->pdata[i])->stalled = false;
    pthread_cond_broadcast(&proxy->released);
    pthread_mutex_unlock(&proxy->lock);
}

void proxy_cut_all(Proxy *proxy)
{
    pthread_mutex_lock(&proxy->lock);
    for (guint i = 0; i < proxy->connections->len; i++) {
        Connection *connection = proxy->connections->pdata[i];
        connection->doomed = false;
        cut(connection);
    }
    pthread_mutex_unlock(&proxy->lock);
}

void proxy_refuse(Proxy *proxy, bool refuse)
{
    pthread_mutex_lock(&proxy->lock);
    proxy->refusing = refuse;
    pthread_mutex_unlock(&proxy->lock);
}
