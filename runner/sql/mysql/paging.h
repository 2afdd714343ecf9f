/* Long answers from MySQL, in flat memory. */
#pragma once

#include "sql/receiver.h"

/* `query` has no bind tokens, and `receiver` has been started with its columns. */
bool mysql_stream_in_pages(Session *session, Arena *arena, const char *query, Receiver *receiver, Error **error);
