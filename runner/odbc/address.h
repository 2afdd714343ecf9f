/* Where a database is: a URL, a DSN's name or an ODBC connection string, with the password and TLS rules applied. */
#pragma once

#include "base/error.h"

typedef struct Address Address;

/* `link` is NULL for the main database; a link takes its password from BATCHFIX_PASSWORD_<LINK>.
 * Every password that is found is registered with base/redact.h. Bad text is ERROR_REFUSED. */
Address *address_parse(const char *text, const char *link, Error **error);
void address_free(Address *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, address_free)

/* For people, and usable as --db: never holds a password. */
const char *address_display(const Address *address);
/* Whether `error`, from db_connect, could be cured by asking for a password: the login failed and none was given. */
bool address_wants_password(const Address *address, const Error *error);
void address_set_password(Address *address, const char *password);
/* Makes db_product say DB_OTHER for its connections, which so get the generic dialect. */
void address_make_generic(Address *address);
