/* The way out of a call that will never return. */
#pragma once

/* Cuts every TCP connection of this process to a database, so that each call on one fails with ERROR_CONNECTION. ODBC
 * shows no socket, so a single one cannot be picked. */
void sever_connections(void);
