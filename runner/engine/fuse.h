/* A limit on statements that are always short, and that are tried again if their connection is lost. */
#pragma once

#include <glib.h>

typedef struct Fuse Fuse;

/* Until it is put out, all connections are severed whenever HANG_SECONDS have passed. */
Fuse *fuse_light(void);
void fuse_put_out(Fuse *fuse);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fuse, fuse_put_out)
