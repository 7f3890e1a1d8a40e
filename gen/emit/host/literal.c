#include "emit/host/literal.h"

#include <stdbool.h>

enum { LINE_BYTES = 120, LONGEST_ESCAPE = 4 };

static char *spell_byte(char *out, unsigned char byte, bool after_question_mark) {
    /* Two question marks could begin a trigraph. */
    if (byte == '"' || byte == '\\' || byte == '\n' || (byte == '?' && after_question_mark)) {
        *out++ = '\\';
        *out++ = (char)(byte == '\n' ? 'n' : byte);
    } else if (byte >= ' ' && byte <= '~') {
        *out++ = (char)byte;
    } else {
        *out++ = '\\';
        *out++ = (char)('0' + (byte >> 6));
        *out++ = (char)('0' + (byte >> 3 & 7));
        *out++ = (char)('0' + (byte & 7));
    }
    return out;
}

void literal_spell(Text *out, const void *bytes, size_t size) {
    const unsigned char *from = bytes;
    size_t taken = 0;
    do {
        text_reserve(out, LINE_BYTES + LONGEST_ESCAPE + sizeof "\"\"\n");
        char *line = out->bytes + out->size;
        char *end = line;
        *end++ = '"';
        for (unsigned char last = 0; taken < size && last != '\n' && end - line < LINE_BYTES;) {
            end = spell_byte(end, from[taken], last == '?');
            last = from[taken++];
        }
        *end++ = '"';
        if (taken < size) {
            *end++ = '\n';
        }
        text_resize(out, (size_t)(end - out->bytes));
    } while (taken < size);
}
