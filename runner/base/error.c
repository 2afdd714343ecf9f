#include "base/error.h"

#define FORMAT_INTO(text, format)                                                                                      \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        char *formatted = g_strdup_vprintf(format, arguments);                                                         \
        va_end(arguments);                                                                                             \
        g_free(text);                                                                                                  \
        (text) = formatted;                                                                                            \
    } while (0)

bool error_set(Error **error, ErrorClass class, const char *format, ...)
{
    if (error) {
        Error *fresh = g_new0(Error, 1);
        fresh->class = class;
        FORMAT_INTO(fresh->message, format);
        error_move(error, &fresh);
    }
    return false;
}

bool error_detail(Error **error, const char *format, ...)
{
    if (error && *error)
        FORMAT_INTO((*error)->detail, format);
    return false;
}

bool error_hint(Error **error, const char *format, ...)
{
    if (error && *error)
        FORMAT_INTO((*error)->hint, format);
    return false;
}

bool error_prefix(Error **error, const char *format, ...)
{
    if (error && *error) {
        g_autofree char *prefix = nullptr;
        g_autofree char *message = (*error)->message;
        FORMAT_INTO(prefix, format);
        (*error)->message = g_strconcat(prefix, ": ", message, nullptr);
    }
    return false;
}

bool error_refuse(Error **error)
{
    if (error && (error_is(*error, ERROR_STATEMENT) || error_is(*error, ERROR_DATA)))
        (*error)->class = ERROR_REFUSED;
    return false;
}

bool error_move(Error **error, Error **source)
{
    if (error) {
        error_free(*error);
        *error = g_steal_pointer(source);
    }
    error_clear(source);
    return false;
}

bool error_is(const Error *error, ErrorClass class)
{
    return error && error->class == class;
}

void error_clear(Error **error)
{
    if (error)
        g_clear_pointer(error, error_free);
}

void error_free(Error *error)
{
    if (!error)
        return;
    g_free(error->message);
    g_free(error->detail);
    g_free(error->hint);
    g_free(error);
}
