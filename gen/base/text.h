/* A growing string. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"

#include <stdbool.h>
#include <string.h>

/* Starts as {0}. */
typedef struct Text {
    char *bytes;
    size_t size;
    size_t capacity;
} Text;

void text_append(Text *text, const char *bytes, size_t size);
void text_add(Text *text, const char *string);
void text_add_char(Text *text, char byte);
void text_repeat(Text *text, char byte, size_t count);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vformat(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* Makes room for `size` more bytes. */
void text_reserve(Text *text, size_t size);
/* Keeps the first `size` bytes, which the text must have room for. */
void text_resize(Text *text, size_t size);
/* Never NULL; ends in NUL; valid until the text changes. */
const char *text_string(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);
/* Copies the text into the arena, and frees it. */
char *text_finish(Text *text, Arena *arena);

static inline bool starts_with(const char *string, const char *start) {
    return strncmp(string, start, strlen(start)) == 0;
}

#endif
