/* Floats and bytes as text. */
#pragma once

#include <glib.h>

constexpr int FLOAT_TEXT_SIZE = G_ASCII_DTOSTR_BUF_SIZE;

/* The fewest digits that give `number` again, as a float if `single`; or NaN, Infinity or -Infinity. Returns `text`. */
const char *spell_float(double number, bool single, char text[FLOAT_TEXT_SIZE]);
/* Appends two hex digits for each byte. */
void spell_hex(GString *text, const char *bytes, size_t length);
/* Appends the bytes that `digits` spell. False unless they are pairs of hex digits. */
bool unspell_hex(GString *bytes, const char *digits, size_t length);
/* The digits of a 64-bit signed integer, without a plus sign or leading zeros. */
bool is_spelled_integer(const char *text, size_t length);
