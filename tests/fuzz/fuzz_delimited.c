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
        .null = data[0] & 8 ? "\\N" : nullptr,
        .encoding = data[0] & 16 ? "UTF-16" : nullptr,
        .date_format = data[0] & 32 ? "DDMMYY" : nullptr,
        .separator = data[0] & 64 ? ' ' : 0,
    };
    read_through(data + 1, size - 1, &format, data[0] & 128 ? &known : nullptr);
    return 0;
}
