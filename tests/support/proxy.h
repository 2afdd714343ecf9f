/* A TCP proxy between two ports of loopback, which delays connections or breaks one at a chosen point.
 *
 *     Proxy *proxy = proxy_start(f);   // from servers.h; the program now connects through it
 *     proxy_arm(proxy, PROXY_CUT_AFTER, "COMMIT", 3);
 */
#pragma once

#include <stdint.h>

typedef enum {
    PROXY_CUT_BEFORE,   /* the server never gets the request */
    PROXY_CUT_AFTER,    /* the server answers, and the client never hears it */
    PROXY_STALL_BEFORE, /* the same, but both ends stay open and silent until proxy_release */
    PROXY_STALL_AFTER,
} ProxyFault;

typedef struct Proxy Proxy;

/* `delay_microseconds` applies in each direction. */
Proxy *proxy_new(int server_port, int64_t delay_microseconds);
void proxy_free(Proxy *proxy);
int proxy_port(const Proxy *proxy);

/* Strikes once, at the `nth` request from now (counted from 1, over all connections) that holds `words`, or at the nth
 * of any kind if that is NULL. The last word must end there: "COMMIT" is not in "READ COMMITTED". */
void proxy_arm(Proxy *proxy, ProxyFault fault, const char *words, int64_t nth);
void proxy_disarm(Proxy *proxy);
bool proxy_has_struck(Proxy *proxy);
/* The round trips so far, logging in included. */
int64_t proxy_requests(Proxy *proxy);

/* Lets stalled connections go on. */
void proxy_release(Proxy *proxy);
void proxy_cut_all(Proxy *proxy);
/* While set, new connections are closed at once. */
void proxy_refuse(Proxy *proxy, bool refuse);
