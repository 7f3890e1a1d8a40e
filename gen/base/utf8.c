#include "base/utf8.h"

#include <iconv.h>

enum { LONGEST_CHARACTER_BYTES = 4, LAST_CODE_POINT = 0x10ffff };

/* Converts as much as is well formed and has room, and takes that off both sizes. */
static void convert(const char *to, const char *from, const void *in, size_t *in_size, void *out,
                    size_t *room) {
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter != -1) {
        char *source = (char *)in;
        char *target = out;
        iconv(converter, &source, in_size, &target, room);
        iconv_close(converter);
    }
}

bool utf8_append_from(Text *text, const char *encoding, const void *bytes, size_t size) {
    const size_t most = LONGEST_CHARACTER_BYTES * size;
    size_t room = most;
    text_reserve(text, room);
    convert("UTF-8", encoding, bytes, &size, text->bytes + text->size, &room);
    text_resize(text, text->size + most - room);
    return size == 0;
}

void utf8_append(Text *text, uint32_t code_point) {
    utf8_append_from(text, "WCHAR_T", &(wchar_t){(wchar_t)code_point}, sizeof(wchar_t));
}

size_t utf8_decode(const char *text, size_t size, uint32_t *code_point) {
    if (size > 0 && (unsigned char)text[0] < 0x80) {
        *code_point = (unsigned char)text[0];
        return 1;
    }
    wchar_t code = 0;
    size_t left = size;
    size_t room = sizeof code;
    convert("WCHAR_T", "UTF-8", text, &left, &code, &room);
    if (room != 0 || code > LAST_CODE_POINT) {
        return 0;
    }
    *code_point = (uint32_t)code;
    return size - left;
}
