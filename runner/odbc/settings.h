/* The attributes of an ODBC connection string, in front of those of the DSN that it names. Keys have no case. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct Settings Settings;

/* It lives in `arena`, and so does all that these functions return. */
Settings *settings_new(Arena *arena);
/* No message repeats `text`, which may hold a password. */
bool settings_parse(Settings *settings, const char *text, Error **error);

/* Without its braces; NULL if it is absent or empty. `keys` are its names, such as "PWD|Password". */
const char *settings_get(const Settings *settings, const char *keys);
bool settings_in_braces(const Settings *settings, const char *keys);
/* Replaces it under all its names with the first. `value` is written as it is; NULL only removes. */
void settings_set(Settings *settings, const char *keys, const char *value);
void settings_set_braced(Settings *settings, const char *keys, const char *value);

char *settings_text(const Settings *settings, Arena *arena);
/* Leaves out each attribute that may hold a secret. */
const char *settings_display(const Settings *settings);

/* An entry of odbc.ini or odbcinst.ini, or NULL. */
const char *settings_read_ini(Arena *arena, const char *file, const char *section, const char *key);
GPtrArray *settings_ini_sections(Arena *arena, const char *file);
