#include "source/file.h"

static bool describe(Source *source G_GNUC_UNUSED, Error **error)
{
    return error_set(error, ERROR_REFUSED, "this source is not built yet");
}

const SourceType file_source = {.describe = describe};
