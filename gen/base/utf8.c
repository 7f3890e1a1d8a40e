#include "base/utf8.h"

size_t utf8_decode(const char *text, size_t size, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint32_t lead = size ? (unsigned char)text[0] : 0xff;
    if (lead < 0x80) {
        *code_point = lead;
        return 1;
    }
    const size_t bytes = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead >= 0xf8 || bytes > size) {
        return 0;
    }
    uint32_t code = lead & (0x7fU >> bytes);
    for (size_t i = 1; i < bytes; ++i) {
        const uint32_t byte = (unsigned char)text[i];
        if ((byte & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (byte & 0x3f);
    }
    if (code < smallest[bytes] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
        return 0;
    }
    *code_point = code;
    return bytes;
}

void utf8_append(Text *text, uint32_t code_point) {
    static const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    text_add_char(text, (char)(leads[following] | code_point >> (6 * following)));
    while (following-- > 0) {
        text_add_char(text, (char)(0x80 | ((code_point >> (6 * following)) & 0x3f)));
    }
}
