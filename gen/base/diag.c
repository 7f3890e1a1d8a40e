#include "base/diag.h"

#include "base/text.h"
#include "base/utf8.h"

#include <stdbool.h>
#include <string.h>

/* Of a longer line, only the part around the caret is shown. */
enum { CONTEXT_BYTES = 120 };

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t line_start(Location at) {
    size_t start = at.offset;
    while (start > 0 && at.source->text[start - 1] != '\n') {
        --start;
    }
    return start;
}

static size_t line_end(Location at) {
    const char *text = at.source->text;
    size_t end = at.offset;
    while (end < at.source->size && text[end] != '\n' && text[end] != '\r') {
        ++end;
    }
    return end;
}

size_t diag_line_number(Location at) {
    size_t line = 1;
    for (size_t i = 0; i < at.offset; ++i) {
        line += at.source->text[i] == '\n';
    }
    return line;
}

/* A user's bytes must not steer the terminal: control characters and stray bytes become '?'.
 * With `blank`, adds white space of the same width instead. Returns the count of characters. */
static size_t add_printable(Text *out, const char *text, size_t size, bool blank) {
    size_t characters = 0;
    for (size_t i = 0; i < size; ++characters) {
        uint32_t code = 0;
        const size_t bytes = utf8_decode(text + i, size - i, &code);
        if (code == '\t' || code == '\n') {
            text_add_char(out, text[i]);
        } else if (blank) {
            text_add_char(out, ' ');
        } else if (code < ' ' || (code >= 0x7f && code < 0xa0)) {
            text_add_char(out, '?');
        } else {
            text_append(out, text + i, bytes);
        }
        i += bytes ? bytes : 1;
    }
    return characters;
}

static void add_place(Text *out, Location at) {
    if (!at.source) {
        text_add(out, "ckgen");
        return;
    }
    const size_t start = line_start(at);
    Text before = {0};
    const size_t column = add_printable(&before, at.source->text + start, at.offset - start, true);
    text_free(&before);
    add_printable(out, at.source->path, strlen(at.source->path), false);
    text_format(out, ":%zu:%zu", diag_line_number(at), column + 1);
}

static void add_caret(Text *out, Location at) {
    const char *text = at.source->text;
    size_t start = line_start(at);
    size_t end = line_end(at);
    const char *cut_before = "";
    const char *cut_after = "";
    if (at.offset - start > CONTEXT_BYTES) {
        start = at.offset - CONTEXT_BYTES / 2;
        while (start < at.offset && continues_character(text[start])) {
            ++start;
        }
        cut_before = "...";
    }
    if (end - at.offset > CONTEXT_BYTES) {
        end = at.offset + CONTEXT_BYTES;
        while (end > at.offset && continues_character(text[end])) {
            --end;
        }
        cut_after = "...";
    }
    text_add(out, cut_before);
    add_printable(out, text + start, end - start, false);
    text_format(out, "%s\n", cut_after);
    text_repeat(out, ' ', strlen(cut_before));
    add_printable(out, text + start, at.offset - start, true);
    text_add(out, "^\n");
}

PRINTF_LIKE(4, 0)
static void report(const Diagnostics *diag, Location at, bool is_error, const char *format,
                   va_list arguments) {
    if (!diag->stream || diag->errors > DIAG_MAX_PRINTED_ERRORS) {
        return;
    }
    if (at.source && at.offset > at.source->size) {
        at.offset = at.source->size;
    }
    Text message = {0};
    Text out = {0};
    text_vformat(&message, format, arguments);
    add_place(&out, at);
    text_add(&out, is_error ? ": error: " : ": note: ");
    add_printable(&out, message.bytes, message.size, false);
    text_add_char(&out, '\n');
    if (is_error && at.source) {
        add_caret(&out, at);
    }
    fputs(text_string(&out), diag->stream);
    text_free(&out);
    text_free(&message);
}

void diag_verror(Diagnostics *diag, Location at, const char *format, va_list arguments) {
    if (diag->errors == DIAG_MAX_PRINTED_ERRORS) {
        diag_note(diag, NOWHERE, "only the first %d errors are shown", DIAG_MAX_PRINTED_ERRORS);
    }
    ++diag->errors;
    report(diag, at, true, format, arguments);
}

void diag_error(Diagnostics *diag, Location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_verror(diag, at, format, arguments);
    va_end(arguments);
}

void diag_note(Diagnostics *diag, Location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(diag, at, false, format, arguments);
    va_end(arguments);
}
