/* INI syntax: sections, and keys with values. It knows nothing of their meaning. */
#ifndef CONFIG_INI_H
#define CONFIG_INI_H

#include "base/diag.h"

#include <stdbool.h>

/* A piece of the file, trimmed and in lower case. Comments and quotes inside it have become blanks,
 * so text[i] lies at `at` + i. */
typedef struct Phrase {
    const char *text;
    Location at;
} Phrase;

typedef struct IniEntry {
    Phrase key;
    Phrase value; /* its text is NULL if it is malformed, which has been reported */
} IniEntry;

typedef struct IniSection {
    Phrase name;
    IniEntry *entries;
    size_t entry_count;
    bool malformed; /* a line of it could not be read, so a key may seem to be missing */
} IniSection;

typedef struct Ini {
    IniSection *sections;
    size_t section_count;
} Ini;

/* Takes a source from encoding_decode(). Reports each bad line, and goes on. */
Ini ini_parse(Arena *arena, const Source *source, Diagnostics *diag);

/* The bytes from `start` up to `end`, trimmed. */
Phrase span_part(Arena *arena, Phrase span, size_t start, size_t end);
Location span_location(Phrase span, size_t index);

/* Splits at each separator outside parentheses. There is at least one part. */
Phrase *span_split(Arena *arena, Phrase span, char separator, size_t *count);

#endif
