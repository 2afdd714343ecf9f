/* delay PORT MICROSECONDS: prints the port of a proxy to PORT on loopback, and serves until standard input ends. */
#include <glib.h>
#include <stdio.h>

#include "support/proxy.h"

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    Proxy *proxy = proxy_new((int)g_ascii_strtoll(argv[1], nullptr, 10), g_ascii_strtoll(argv[2], nullptr, 10));
    printf("%d\n", proxy_port(proxy));
    fflush(stdout);
    while (getchar() != EOF) {
    }
    proxy_free(proxy);
    return 0;
}
