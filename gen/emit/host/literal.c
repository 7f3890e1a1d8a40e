#include "emit/host/literal.h"

#include <stdbool.h>

enum { LINE_BYTES = 120, LONGEST_ESCAPE = 4 };

static char *spell_byte(char *out, unsigned char byte, bool after_question_mark,
                        bool before_digit) {
    /* Two question marks could begin a trigraph. */
    if (byte == '"' || byte == '\\' || byte == '\n' || (byte == '?' && after_question_mark)) {
        *out++ = '\\';
        *out++ = (char)(byte == '\n' ? 'n' : byte);
    } else if (byte >= ' ' && byte <= '~') {
        *out++ = (char)byte;
    } else {
        /* An octal escape needs its leading zeros only where it would take in the next byte. */
        *out++ = '\\';
        for (int shift = 6; shift >= 0; shift -= 3) {
            if (before_digit || shift == 0 || byte >> shift) {
                *out++ = (char)('0' + (byte >> shift & 7));
            }
        }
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
            const unsigned char next = taken + 1 < size ? from[taken + 1] : 0;
            end = spell_byte(end, from[taken], last == '?', next >= '0' && next <= '9');
            last = from[taken++];
        }
        *end++ = '"';
        if (taken < size) {
            *end++ = '\n';
        }
        text_resize(out, (size_t)(end - out->bytes));
    } while (taken < size);
}
