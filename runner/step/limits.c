#include "step/limits.h"

bool limits_check(const Fix *fix, const Session *session, Error **error)
{
    if (!session_dialect(session)->is_generic)
        return true;
    FOR_EACH (const Capture, capture, fix->images->captures) {
        FOR_EACH (const ImageColumn, image, capture->columns) {
            if (image->column->family != TYPE_OTHER)
                continue;
            error_set(error, ERROR_REFUSED,
                      "the generic dialect cannot keep an exact image of column \"%s\" of table \"%s\"",
                      image->column->name, capture->name);
            error_detail(error, "Its type, \"%s\", is not a standard one.", image->column->type);
            return error_hint(error, "Use the database's own dialect if it has one, or say backout = false.");
        }
    }
    return true;
}
