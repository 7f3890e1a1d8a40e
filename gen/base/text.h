/* A growing string. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"

/* Starts as {0}. */
typedef struct Text {
    char *bytes;
    size_t size;
    size_t capacity;
} Text;

void text_append(Text *text, const char *bytes, size_t size);
void text_add(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Never NULL; ends in NUL; valid until the text changes. */
const char *text_string(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);
/* Copies the text into the arena, and frees it. */
char *text_finish(Text *text, Arena *arena);

#endif
