#include "import/csv.h"

#include "base/text.h"

#include <string.h>

/* The bytes of the blank at `text`, which may be a no-break space; otherwise 0. */
static size_t blank_size(const char *text, char separator) {
    return *text == ' ' || (*text == '\t' && separator != '\t') ? 1
           : strncmp(text, "\xc2\xa0", 2) == 0                  ? 2
                                                                : 0;
}

static const char *skip_blanks(const char *text, char separator) {
    while (blank_size(text, separator)) {
        text += blank_size(text, separator);
    }
    return text;
}

static const char *trimmed(Arena *arena, const char *text) {
    text = skip_blanks(text, 0);
    size_t size = 0;
    for (const char *next = text; *next; next = skip_blanks(next + 1, 0)) {
        size = (size_t)(next + 1 - text);
    }
    return arena_copy(arena, text, size);
}

/* Returns what follows the closing quote, or NULL if there is none. */
static const char *read_quoted(const char *next, Text *cell) {
    for (++next; *next; ++next) {
        if (next[0] == '"' && next[1] != '"') {
            return next + 1;
        }
        next += *next == '"';
        text_add_char(cell, *next);
    }
    return NULL;
}

static bool read_row(Arena *arena, CsvReader *reader, CsvRow *row, Diagnostics *diag) {
    const char *start = reader->source->text;
    const char *next = start + reader->offset;
    const char found = next[strcspn(next, ",;\t\n")];
    *row = (CsvRow){.separator = (char)(reader->separator               ? reader->separator
                                        : found == ';' || found == '\t' ? found
                                                                        : ',')};
    for (size_t count = 0;; ++next) {
        Text cell = {0};
        next = skip_blanks(next, row->separator);
        const Location at = {reader->source, (size_t)(next - start)};
        if (*next == '"' && !(next = read_quoted(next, &cell))) {
            diag_error(diag, at, "this quote is never closed");
            text_free(&cell);
            return false;
        }
        const size_t size = strcspn(next, (const char[]){row->separator, '\n', 0});
        text_append(&cell, next, size);
        next += size;
        const char *text = trimmed(arena, text_finish(&cell, arena));
        ARENA_PUSH(arena, row->cells, count, (Phrase){.text = text, .at = at});
        row->count = *text ? count : row->count;
        if (*next != row->separator) {
            reader->offset = (size_t)(next - start) + (*next == '\n');
            return true;
        }
    }
}

bool csv_next(Arena *arena, CsvReader *reader, CsvRow *row, Diagnostics *diag) {
    while (reader->offset < reader->source->size && read_row(arena, reader, row, diag)) {
        if (row->count > 0) {
            return true;
        }
    }
    return false;
}
