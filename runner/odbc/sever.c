#include "odbc/sever.h"

#include <glib.h>
#include <sys/socket.h>
#include <unistd.h>

void sever_connections(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/dev/fd", 0, nullptr);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        const int number = (int)g_ascii_strtoll(name, nullptr, 10);
        int keeps_alive = 0; /* as the drivers' sockets do */
        socklen_t size = sizeof keeps_alive;
        if (number > STDERR_FILENO && getsockopt(number, SOL_SOCKET, SO_KEEPALIVE, &keeps_alive, &size) == 0 &&
            keeps_alive)
            shutdown(number, SHUT_RDWR);
    }
}
