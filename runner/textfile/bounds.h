/* What no text file may exceed. */
#pragma once

enum {
    TEXT_MEGABYTE = 1024 * 1024,
    TEXT_MAX_FIELD_BYTES = 64 * TEXT_MEGABYTE, /* also an attachment */
    TEXT_MAX_RECORD_BYTES = 128 * TEXT_MEGABYTE,
    TEXT_MAX_COLUMNS = 4096,
    TEXT_MAX_TITLE_ROWS = 50,
    TEXT_SHOWN_CHARACTERS = 60, /* of a value in a message */
};
