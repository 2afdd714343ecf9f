/* --format, for commands that can print their result in several ways. */
#pragma once

#include "cli/cli.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_PROMETHEUS,
    FORMAT_TAP,
    FORMAT_JUNIT,
} Format;

#define FORMAT_BIT(format) (1U << (format))

/* Reads `text`, which may be NULL, and --json. Text and JSON are always allowed, and so are those in `further`. */
bool format_choose(Cli *cli, const char *text, unsigned further, Format *format);
