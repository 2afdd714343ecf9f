/* Memory that is freed all at once. SQL is composed of many short strings, and descriptions of many small structs. */
#pragma once

#include <glib.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Takes over `pointer`, which may be NULL, and returns it. */
void *arena_keep(Arena *arena, void *pointer, GDestroyNotify destroy);
void *arena_alloc(Arena *arena, size_t size); /* zeroed */
#define arena_struct(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
char *arena_copy(Arena *arena, const char *text); /* NULL stays NULL */
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An empty list that does not own its items. */
GPtrArray *arena_list(Arena *arena);
void arena_add(Arena *arena, GPtrArray *strings, const char *format, ...) G_GNUC_PRINTF(3, 4);
char *arena_join(Arena *arena, const GPtrArray *strings, const char *separator);

/* Visits each item of a list of pointers: `FOR_EACH(const Column, column, table->columns)`. */
#define FOR_EACH(Type, item, list)                                                                                     \
    for (Type *item = nullptr, *const *item##_at = (Type *const *)(list)->pdata;                                       \
         (list)->len && item##_at < (Type *const *)(list)->pdata + (list)->len && ((item = *item##_at), 1);            \
         item##_at++)
