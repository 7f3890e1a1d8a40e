#include "base/separators.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

enum { GROUP_DIGITS = 3 };

typedef struct Mark {
    const char *bytes, *name;
} Mark;

/* A config's reader has turned each no-break space into two blanks. */
static const Mark marks[] = {
    {",", "comma"},
    {"_", "underscore"},
    {"'", "apostrophe"},
    {"'  ", "apostrophe"},
    {".", "point"},
    {" ", "blank"},
    {"  ", "blank"},
    {"\xc2\xa0", "blank"},
    {"\xe2\x80\x89", "blank"},
    {"\xe2\x80\xaf", "blank"},
};

static size_t digits_before(const char *text, size_t index) {
    size_t count = 0;
    while (count < index && isdigit((unsigned char)text[index - count - 1])) {
        ++count;
    }
    return count;
}

/* NULL unless a digit stands on each side of it. */
static const Mark *mark_at(const char *text, size_t index) {
    for (size_t i = 0; i < COUNT_OF(marks) && index > 0; ++i) {
        const size_t size = strlen(marks[i].bytes);
        if (strncmp(text + index, marks[i].bytes, size) == 0 &&
            isdigit((unsigned char)text[index - 1]) && isdigit((unsigned char)text[index + size])) {
            return &marks[i];
        }
    }
    return NULL;
}

size_t separator_size(const char *text, size_t index) {
    const Mark *mark = mark_at(text, index);
    const size_t size = mark ? strlen(mark->bytes) : 0;
    return mark && digits_before(text, index) <= GROUP_DIGITS &&
                   strspn(text + index + size, DIGITS) == GROUP_DIGITS
               ? size
               : 0;
}

size_t separator_find(const char *text) {
    size_t comma = 0;
    for (size_t i = 0; text[i]; ++i) {
        if (text[i] != '.' && separator_size(text, i)) {
            return i;
        }
        comma = !comma && text[i] == ',' && mark_at(text, i) ? i : comma;
    }
    return comma;
}

size_t separator_find_certain(const char *text) {
    for (size_t i = 0; text[i]; ++i) {
        if (text[i] == ',' && mark_at(text, i) && text[i + 1] == '0' &&
            isdigit((unsigned char)text[i + 2])) {
            return i;
        }
    }
    return 0;
}

bool separator_report(Diagnostics *diag, Location at, const char *text, size_t index) {
    const Mark *mark = mark_at(text, index);
    const size_t size = strlen(mark->bytes);
    size_t start = index - digits_before(text, index);
    while (start > size && mark_at(text, start - size) == mark) {
        start -= size + digits_before(text, start - size);
    }
    size_t end = index;
    while (mark_at(text, end) == mark) {
        end += size + strspn(text + end + size, DIGITS);
    }
    at.offset += index;
    diag_error(diag, at, "the %s in '%.*s' is no part of a number: write %s", mark->name,
               (int)(end - start), text + start,
               text[start] == '0' || (text[index] == ',' && !separator_size(text, index))
                   ? "numbers with no separators, and fractions with a point"
                   : "numbers with no separators");
    return false;
}
