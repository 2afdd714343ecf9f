/* The first bytes are the starts and lengths of three fields; the rest is the file. */
#include "text_target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    constexpr int LAYOUT_BYTES = 6;
    if (size < LAYOUT_BYTES)
        return 0;
    FixedField fields[] = {{"a", data[0], data[1]}, {"b", data[2], data[3]}, {"c", data[4], data[5]}};
    void *pointers[] = {&fields[0], &fields[1], &fields[2]};
    GPtrArray layout = {pointers, G_N_ELEMENTS(pointers)};
    read_through(data + LAYOUT_BYTES, size - LAYOUT_BYTES, &(TextFormat){.layout = &layout}, nullptr);
    return 0;
}
