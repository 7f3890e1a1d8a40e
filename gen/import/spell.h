/* The lines that every imported config has. */
#ifndef IMPORT_SPELL_H
#define IMPORT_SPELL_H

#include "base/text.h"

/* `targets` are TargetBits. */
void spell_library(Text *out, const char *name, unsigned targets);

/* Adds one of the items that a key lists, on a new line if the last one is full. */
void spell_item(Text *out, int word, const char *item, size_t index, size_t count);

#endif
