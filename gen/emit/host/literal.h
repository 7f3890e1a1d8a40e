/* Bytes, spelt as C string literals. */
#ifndef EMIT_HOST_LITERAL_H
#define EMIT_HOST_LITERAL_H

#include "base/text.h"

/* Appends one literal for each line of the bytes, or part of a long line, with a newline between
 * them. Joined, they give the same bytes under any C compiler. */
void literal_spell(Text *out, const void *bytes, size_t size);

#endif
