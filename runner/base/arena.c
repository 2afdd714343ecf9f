#include "base/arena.h"

typedef struct {
    void *pointer;
    GDestroyNotify destroy;
} Kept;

struct Arena {
    GArray *kept;
};

Arena *arena_new(void)
{
    Arena *arena = g_new(Arena, 1);
    arena->kept = g_array_new(false, false, sizeof(Kept));
    return arena;
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    for (guint i = arena->kept->len; i-- > 0;) {
        const Kept *kept = &g_array_index(arena->kept, Kept, i);
        kept->destroy(kept->pointer);
    }
    g_array_unref(arena->kept);
    g_free(arena);
}

void *arena_keep(Arena *arena, void *pointer, GDestroyNotify destroy)
{
    const Kept kept = {pointer, destroy};
    if (pointer)
        g_array_append_val(arena->kept, kept);
    return pointer;
}

void *arena_alloc(Arena *arena, size_t size)
{
    return arena_keep(arena, g_malloc0(size), g_free);
}

char *arena_copy(Arena *arena, const char *text)
{
    return arena_keep(arena, g_strdup(text), g_free);
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_keep(arena, text, g_free);
}

GPtrArray *arena_list(Arena *arena)
{
    return arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

void arena_add(Arena *arena, GPtrArray *strings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(strings, arena_keep(arena, g_strdup_vprintf(format, arguments), g_free));
    va_end(arguments);
}

char *arena_join(Arena *arena, const GPtrArray *strings, const char *separator)
{
    GString *joined = g_string_new(nullptr);
    for (guint i = 0; i < strings->len; i++) {
        if (i > 0)
            g_string_append(joined, separator);
        g_string_append(joined, strings->pdata[i]);
    }
    return arena_keep(arena, g_string_free(joined, false), g_free);
}
