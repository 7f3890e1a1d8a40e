/* UTF-8, by way of iconv. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

/* The bytes of the character that `text` begins with; 0 if it is malformed or cut short. */
size_t utf8_decode(const char *text, size_t size, uint32_t *code_point);
void utf8_append(Text *text, uint32_t code_point);
/* `encoding` is a name that iconv knows. Returns false if the bytes are malformed or cut short. */
bool utf8_append_from(Text *text, const char *encoding, const void *bytes, size_t size);

#endif
