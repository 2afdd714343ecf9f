/* The user's tables that keep copies of deleted rows. */
#pragma once

#include "step/capture.h"
#include "step/step.h"

/* Makes the table `written` the capture's archive, if it can hold its rows whole. */
bool archive_attach(Capture *capture, Session *session, Arena *arena, const char *written, Error **error);
/* The same check for a stored capture, before a backout. */
bool archive_check(const Capture *capture, Error **error);

bool archive_copy_images(Batch *batch, const Capture *capture, const char *filter, Error **error);
/* Locks and copies the rows of `join`. */
bool archive_copy_rows(Batch *batch, const Table *table, const Table *archive, const Join *join, int64_t *copied,
                       Error **error);

/* Finds the keys that have a row in the archive which is not the copy that the fix made. */
bool archive_find_edited(Batch *batch, const Capture *capture, const Keys *keys, Keys *edited, Error **error);
/* Takes the fix's copies out again. */
bool archive_remove(Batch *batch, const Capture *capture, const Keys *keys, Error **error);
