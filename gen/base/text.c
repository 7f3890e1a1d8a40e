#include "base/text.h"

#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 128 };

void text_reserve(Text *text, size_t size) {
    if (text->capacity - text->size > size) {
        return;
    }
    if (size > SIZE_MAX / 4 - text->size) {
        memory_exhausted();
    }
    size_t capacity = text->capacity ? 2 * text->capacity : FIRST_CAPACITY;
    if (capacity <= text->size + size) {
        capacity = text->size + size + 1;
    }
    text->bytes = memory_resize(text->bytes, capacity);
    text->capacity = capacity;
    text->bytes[text->size] = '\0';
}

void text_resize(Text *text, size_t size) {
    text->size = size;
    if (text->bytes) {
        text->bytes[size] = '\0';
    }
}

void text_append(Text *text, const char *bytes, size_t size) {
    if (size) {
        text_reserve(text, size);
        memcpy(text->bytes + text->size, bytes, size);
        text_resize(text, text->size + size);
    }
}

void text_add(Text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_add_char(Text *text, char byte) {
    text_append(text, &byte, 1);
}

void text_repeat(Text *text, char byte, size_t count) {
    text_reserve(text, count);
    memset(text->bytes + text->size, byte, count);
    text_resize(text, text->size + count);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_vformat(Text *text, const char *format, va_list arguments) {
    text_reserve(text, 0);
    const size_t room = text->capacity - text->size;
    va_list again;
    va_copy(again, arguments);
    const int size = vsnprintf(text->bytes + text->size, room, format, again);
    va_end(again);
    if (size < 0) {
        memory_exhausted();
    }
    if ((size_t)size >= room) {
        text_reserve(text, (size_t)size);
        vsnprintf(text->bytes + text->size, (size_t)size + 1, format, arguments);
    }
    text->size += (size_t)size;
}

const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}

void text_clear(Text *text) {
    text_resize(text, 0);
}

void text_free(Text *text) {
    free(text->bytes);
    *text = (Text){0};
}

char *text_finish(Text *text, Arena *arena) {
    char *copy = arena_copy(arena, text->bytes, text->size);
    text_free(text);
    return copy;
}
