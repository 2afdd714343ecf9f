#include "step/sync.h"

static bool prepare(Fix *fix G_GNUC_UNUSED, Session *session G_GNUC_UNUSED, Error **error)
{
    return error_set(error, ERROR_REFUSED, "this action is not built yet");
}

const Action sync_action = {.prepare = prepare};
