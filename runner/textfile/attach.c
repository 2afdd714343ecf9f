#include "textfile/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "textfile/bounds.h"

static bool cannot_read(const char *path, Error **error)
{
    return error_set(error, ERROR_REFUSED, "cannot read the attachment \"%s\": %s", path, g_strerror(errno));
}

static bool refuse_outside(const char *path, Error **error)
{
    error_set(error, ERROR_REFUSED, "the attachment \"%s\" is not a path inside the input's folder", path);
    return error_hint(error, "Copy it into that folder, and give its path from there.");
}

/* What follows `root` in `path`, or NULL if it lies elsewhere. */
static const char *below(const char *root, const char *path)
{
    const size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return strncmp(path, root, length) == 0 && path[length] == '/' ? path + length + 1 : nullptr;
}

/* Follows no link, so one that was put in place after the path was checked leads nowhere. */
static int open_below(const char *root, const char *relative)
{
    g_auto(GStrv) steps = g_strsplit(relative, "/", -1);
    int descriptor = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (char **step = steps; *step && descriptor >= 0; step++) {
        const int folder = descriptor;
        descriptor = openat(folder, *step, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        const int cause = errno;
        close(folder);
        errno = cause;
    }
    return descriptor;
}

static bool read_whole(int descriptor, const char *path, GString *bytes, Error **error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return cannot_read(path, error);
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_REFUSED, "the attachment \"%s\" is not a regular file", path);
    if (status.st_size > TEXT_MAX_FIELD_BYTES)
        return error_set(error, ERROR_REFUSED, "the attachment \"%s\" is larger than the limit of %d MB", path,
                         TEXT_MAX_FIELD_BYTES / TEXT_MEGABYTE);
    g_string_set_size(bytes, (gsize)status.st_size);
    for (size_t done = 0; done < bytes->len;) {
        const ssize_t count = read(descriptor, bytes->str + done, bytes->len - done);
        if (count < 0)
            return cannot_read(path, error);
        if (count == 0)
            return error_set(error, ERROR_REFUSED, "the attachment \"%s\" changed while it was being read", path);
        done += (size_t)count;
    }
    return true;
}

bool attach_read(const char *folder, const char *path, GString *bytes, Error **error)
{
    if (strlen(path) >= PATH_MAX)
        return error_set(error, ERROR_REFUSED, "the value is too long to be the path of an attachment");
    g_autofree char *root = realpath(folder, nullptr);
    if (!root)
        return cannot_read(path, error);
    g_autofree char *written = g_canonicalize_filename(path, root);
    if (g_path_is_absolute(path) || !below(root, written))
        return refuse_outside(path, error);
    g_autofree char *real = realpath(written, nullptr);
    if (!real)
        return cannot_read(path, error);
    const char *relative = below(root, real);
    if (!relative)
        return refuse_outside(path, error);
    const int descriptor = open_below(root, relative);
    if (descriptor < 0)
        return cannot_read(path, error);
    const bool done = read_whole(descriptor, path, bytes, error);
    close(descriptor);
    return done;
}
