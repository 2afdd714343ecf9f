/* application URL ROWS: prints "ready", updates 200 random rows of t a second until standard input ends, and prints the
 * 99th percentile of their latency in milliseconds. Exits 1 after any error.
 *
 * Latency counts from when an update was due, so that those that queue behind a blocked one count too. */
#include <stdatomic.h>
#include <stdio.h>

#include "odbc/db.h"

constexpr int CLIENTS = 8;
constexpr int MICROSECONDS_APART = G_USEC_PER_SEC / 200;

typedef struct {
    int rows;
    int64_t start;
    _Atomic int64_t end;
    _Atomic int64_t next; /* the number of the next update */
} Schedule;

typedef struct {
    Schedule *schedule;
    Db *db;
    GArray *latencies;
    Error *error;
    GThread *thread;
} Client;

static void *update_rows(void *pointer)
{
    Client *client = pointer;
    Schedule *schedule = client->schedule;
    for (;;) {
        int64_t due = schedule->start + schedule->next++ * MICROSECONDS_APART;
        int64_t wait = due - g_get_monotonic_time();
        if (wait > 0)
            g_usleep((gulong)wait);
        if (due > schedule->end)
            return nullptr;
        g_autofree char *update = g_strdup_printf("UPDATE t SET touched = touched + INTERVAL '1' SECOND WHERE id = %d",
                                                  g_random_int_range(1, schedule->rows + 1));
        if (!db_exec(client->db, update, nullptr, &client->error))
            return nullptr;
        int64_t latency = g_get_monotonic_time() - due;
        g_array_append_val(client->latencies, latency);
    }
}

static int compare_latencies(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static int report(const Error *error)
{
    fprintf(stderr, "application: %s\n", error->message);
    return 1;
}

static int print_p99(Client *clients)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(int64_t));
    const Error *error = nullptr;
    for (Client *client = clients; client < clients + CLIENTS; client++) {
        g_thread_join(client->thread);
        db_close(client->db);
        g_array_append_vals(all, client->latencies->data, client->latencies->len);
        error = error ? error : client->error;
    }
    if (error)
        return report(error);
    g_array_sort(all, compare_latencies);
    int64_t p99 = g_array_index(all, int64_t, (all->len * 99 + 99) / 100 - 1);
    printf("%.3f\n", (double)p99 / 1000);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    g_autoptr(Error) error = nullptr;
    g_autoptr(Address) address = address_parse(argv[1], nullptr, &error);
    Schedule schedule = {.rows = (int)g_ascii_strtoll(argv[2], nullptr, 10), .end = INT64_MAX};
    Client clients[CLIENTS];
    for (Client *client = clients; client < clients + CLIENTS; client++) {
        *client = (Client){.schedule = &schedule,
                           .db = address ? db_connect(address, &error) : nullptr,
                           .latencies = g_array_new(false, false, sizeof(int64_t))};
        if (!client->db)
            return report(error);
    }
    schedule.start = g_get_monotonic_time();
    for (Client *client = clients; client < clients + CLIENTS; client++)
        client->thread = g_thread_new("client", update_rows, client);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) {
    }
    schedule.end = g_get_monotonic_time();
    return print_p99(clients);
}
