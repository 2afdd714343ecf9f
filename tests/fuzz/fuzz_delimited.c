/* The first byte chooses the options; the rest is the file. */
#include "text_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const char *names[] = {"a", "b", "id"};
    const GPtrArray known = {(void **)names, G_N_ELEMENTS(names)};
    const TextFormat format = {
        .no_header = data[0] & 1,
        .no_quote = data[0] & 2,
        .trim = data[0] & 4,
        .null = data[0] & 8 ? "\\N" : NULL,
        .encoding = data[0] & 16 ? "UTF-16" : NULL,
        .date_format = data[0] & 32 ? "DDMMYY" : NULL,
        .separator = data[0] & 64 ? ' ' : 0,
    };
    read_through(data + 1, size - 1, &format, data[0] & 128 ? &known : NULL);
    return 0;
}
