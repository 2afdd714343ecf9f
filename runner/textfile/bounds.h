/* What no text file may exceed. */
#pragma once

constexpr int TEXT_MEGABYTE = 1024 * 1024;
constexpr int TEXT_MAX_FIELD_BYTES = 64 * TEXT_MEGABYTE; /* also an attachment */
constexpr int TEXT_MAX_RECORD_BYTES = 128 * TEXT_MEGABYTE;
constexpr int TEXT_MAX_COLUMNS = 4096;
constexpr int TEXT_MAX_TITLE_ROWS = 50;
constexpr int TEXT_SHOWN_CHARACTERS = 60; /* of a value in a message */
