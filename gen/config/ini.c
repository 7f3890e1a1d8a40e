#include "config/ini.h"

#include "base/separators.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \n"

typedef struct IniReader {
    Arena *arena;
    Diagnostics *diag;
    char *text; /* the source, plain */
    Phrase whole;
    Ini ini;
    bool reported_stray_key;
} IniReader;

Location span_location(Phrase span, size_t index) {
    return (Location){.source = span.at.source, .offset = span.at.offset + index};
}

Phrase span_part(Arena *arena, Phrase span, size_t start, size_t end) {
    while (end > start && strchr(BLANKS, span.text[end - 1])) {
        --end;
    }
    while (start < end && strchr(BLANKS, span.text[start])) {
        ++start;
    }
    return (Phrase){.text = arena_copy(arena, span.text + start, end - start),
                    .at = span_location(span, start)};
}

Phrase *span_split(Arena *arena, Phrase span, char separator, size_t *count) {
    Phrase *parts = NULL;
    *count = 0;
    long depth = 0;
    for (size_t start = 0, i = 0;; ++i) {
        const char byte = span.text[i];
        depth += (byte == '(') - (byte == ')');
        if (!byte || (byte == separator && depth <= 0)) {
            ARENA_PUSH(arena, parts, *count, span_part(arena, span, start, i));
            start = i + 1;
        }
        if (!byte) {
            return parts;
        }
    }
}

/* What word processors and web pages put in place of ASCII. Each keeps its length. */
static void replace_lookalike(char *text) {
    static const char *const pairs[][2] = {
        {"\xc2\xa0", "  "},       {"\xc3\x97", "x "},      {"\xe2\x80\x9c", "\"  "},
        {"\xe2\x80\x9d", "\"  "}, {"\xe2\x80\x98", "'  "}, {"\xe2\x80\x99", "'  "},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); ++i) {
        const size_t size = strlen(pairs[i][0]);
        if (strncmp(text, pairs[i][0], size) == 0) {
            memcpy(text, pairs[i][1], size);
        }
    }
}

/* A copy of the same length, in lower case, with spaces for tabs and comments. */
static char *make_plain(Arena *arena, const Source *source) {
    char *text = arena_copy(arena, source->text, source->size);
    bool in_comment = false;
    for (char *c = text; *c; ++c) {
        if ((unsigned char)*c >= 0x80) {
            replace_lookalike(c);
        }
        if (*c == '\n') {
            in_comment = false;
        } else if (*c == ';' || *c == '#') {
            in_comment = in_comment || c == text || strchr(BLANKS, c[-1]);
        }
        const bool blank = in_comment || (isspace((unsigned char)*c) && *c != '\n');
        *c = (char)(blank ? ' ' : tolower((unsigned char)*c));
    }
    return text;
}

static size_t line_end(const IniReader *reader, size_t start) {
    return start + strcspn(reader->text + start, "\n");
}

static size_t skip_blanks(const IniReader *reader, size_t start) {
    return start + strspn(reader->text + start, BLANKS);
}

static bool blank_out_quotes(const IniReader *reader, size_t start, size_t end) {
    for (char *c = reader->text + start; c < reader->text + end; ++c) {
        if ((*c == '"' || *c == '\'') &&
            !separator_size(reader->text, (size_t)(c - reader->text))) {
            char *closing = memchr(c + 1, *c, (size_t)(reader->text + end - c - 1));
            if (!closing) {
                diag_error(reader->diag, span_location(reader->whole, (size_t)(c - reader->text)),
                           "this quote is never closed");
                return false;
            }
            *c = *closing = ' ';
        }
    }
    return true;
}

static void read_header(IniReader *reader, size_t start, size_t end) {
    const size_t closing = start + strcspn(reader->text + start, "]\n");
    const size_t rest = closing + 1;
    const Phrase name = span_part(reader->arena, reader->whole, start + 1, closing);
    if (closing == end) {
        diag_error(reader->diag, span_location(name, strlen(name.text)), "expected ']'");
    } else if (rest + strspn(reader->text + rest, " ") < end) {
        diag_error(reader->diag, span_location(reader->whole, skip_blanks(reader, rest)),
                   "a section's header stands alone on its line");
    }
    ARENA_PUSH(reader->arena, reader->ini.sections, reader->ini.section_count,
               (IniSection){.name = name});
}

/* The colons of gfx942:xnack- and of ck::half_t follow no key. */
static bool holds_key_or_header(const char *line) {
    const char *mark = line + strcspn(line, "[=:\n");
    if (*mark != ':') {
        return *mark == '[' || *mark == '=';
    }
    const size_t letters = strspn(mark + 1, "abcdefghijklmnopqrstuvwxyz");
    return mark[1] != ':' &&
           !(letters > 0 && (mark[1 + letters] == '+' || mark[1 + letters] == '-'));
}

/* A value goes on to the next line after an `=`, a comma or a bar, unless a key or a header stands
 * there. */
static size_t value_end(const IniReader *reader, size_t end) {
    const char *text = reader->text;
    for (;;) {
        size_t last = end - 1;
        while (text[last] == ' ') {
            --last;
        }
        const size_t next = skip_blanks(reader, end);
        const size_t next_end = line_end(reader, next);
        if (!strchr("=:,|", text[last]) || next == next_end || holds_key_or_header(text + next)) {
            return end;
        }
        end = next_end;
    }
}

static void add_entry(IniReader *reader, IniEntry entry) {
    if (reader->ini.section_count > 0) {
        IniSection *section = &reader->ini.sections[reader->ini.section_count - 1];
        ARENA_PUSH(reader->arena, section->entries, section->entry_count, entry);
    } else if (!reader->reported_stray_key) {
        reader->reported_stray_key = true;
        diag_error(reader->diag, entry.key.at, "'%s' stands before the first section",
                   entry.key.text);
        diag_note(reader->diag, entry.key.at, "a config begins with a header such as [library]");
    }
}

/* Returns the end of what it read. */
static size_t read_entry(IniReader *reader, size_t start, size_t end) {
    const size_t equals = start + strcspn(reader->text + start, "=:\n");
    if (equals == end || equals == start) {
        diag_error(reader->diag, span_location(reader->whole, start),
                   "expected 'key = value', or a [section]");
        if (reader->ini.section_count > 0) {
            reader->ini.sections[reader->ini.section_count - 1].malformed = true;
        }
        return end;
    }
    end = value_end(reader, end);
    const bool sound = blank_out_quotes(reader, start, end);
    IniEntry entry = {.key = span_part(reader->arena, reader->whole, start, equals),
                      .value = span_part(reader->arena, reader->whole, equals + 1, end)};
    if (!*entry.value.text) {
        diag_error(reader->diag, entry.value.at, "'%s' has no value", entry.key.text);
    }
    if (!sound || !*entry.value.text) {
        entry.value.text = NULL;
    }
    add_entry(reader, entry);
    return end;
}

Ini ini_parse(Arena *arena, const Source *source, Diagnostics *diag) {
    IniReader reader = {.arena = arena, .diag = diag, .text = make_plain(arena, source)};
    reader.whole = (Phrase){.text = reader.text, .at = {.source = source}};
    for (size_t start = skip_blanks(&reader, 0); reader.text[start];) {
        size_t end = line_end(&reader, start);
        if (reader.text[start] == '[') {
            read_header(&reader, start, end);
        } else {
            end = read_entry(&reader, start, end);
        }
        start = skip_blanks(&reader, end);
    }
    return reader.ini;
}
