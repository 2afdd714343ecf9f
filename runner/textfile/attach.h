/* Files that become values. */
#pragma once

#include "base/error.h"

/* Replaces `bytes` with the content of the regular file at `path`, which is relative to `folder` and must lie inside
 * it, also once symbolic links are followed. Any fault is ERROR_REFUSED. */
bool attach_read(const char *folder, const char *path, GString *bytes, Error **error);
