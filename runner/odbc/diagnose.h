/* A driver's diagnostics as an Error. Private to odbc/. */
#pragma once

#include "odbc/handle.h"

/* The handle's error in the database's own words, with its class. */
Error *diagnose_read(DbProduct product, SQLSMALLINT handle_type, SQLHANDLE handle);

/* Whether a call on `statement` that returned `result` really succeeded. SQL_NO_DATA is success. */
bool diagnose_check(Db *db, SQLHSTMT statement, SQLRETURN result, Error **error);

/* Rewords a failure to connect, so that it says which step failed and what to do. Returns false. */
bool diagnose_connecting(const Address *address, Error **error);
