#include "config/commas.h"

#include "base/separators.h"

#include <stdlib.h>
#include <string.h>

/* Of the digits and commas from `start` to `end`, which have no blank among them. 14,336 could be
 * one number. 16,32,64,128 could not, and is in order, as lists are. 4096,14,336 is neither. */
static size_t find_in_chain(const char *text, size_t start, size_t end) {
    size_t first = 0;
    bool one_number = true;
    bool rises = true;
    bool falls = true;
    double previous = strtod(text + start, NULL);
    for (size_t i = start; i + 1 < end; ++i) {
        if (text[i] == ',') {
            const bool separates = separator_size(text, i) > 0;
            const double next = strtod(text + i + 1, NULL);
            first = separates && !first ? i : first;
            one_number &= separates;
            rises &= next >= previous;
            falls &= next <= previous;
            previous = next;
        }
    }
    return one_number || !(rises || falls) ? first : 0;
}

static size_t find_among_counts(const char *text) {
    size_t found = 0;
    for (size_t start = 0; text[start] && !found;) {
        start += strcspn(text + start, "0123456789");
        const size_t end = start + strspn(text + start, "0123456789,");
        found = find_in_chain(text, start, end);
        start = end;
    }
    return found;
}

static int count_extents(const char *part) {
    int count = 1;
    for (; *part && *part != ','; ++part) {
        count += *part == 'x' || *part == '*';
    }
    return count;
}

/* A list's comma has a whole product on each side. */
static size_t find_among_products(const char *text, int extents) {
    const char *part = text;
    for (const char *comma = strchr(text, ','); comma; comma = strchr(part, ',')) {
        if (separator_size(text, (size_t)(comma - text)) &&
            (count_extents(part) < extents || count_extents(comma + 1) < extents)) {
            return (size_t)(comma - text);
        }
        part = comma + 1;
    }
    return 0;
}

bool commas_check(Phrase value, const KeyInfo *info, Diagnostics *diag) {
    const bool counts = info->form == FORM_COUNT;
    if (!counts && info->form != FORM_DIMS && info->form != FORM_SHAPES) {
        return true;
    }
    const size_t certain = separator_find_certain(value.text);
    const size_t comma =
        certain  ? certain
        : counts ? find_among_counts(value.text)
                 : find_among_products(value.text, info->form == FORM_DIMS ? info->dims : 3);
    if (comma) {
        separator_report(diag, value.at, value.text, comma);
    }
    if (comma && counts && !certain) {
        diag_note(diag, span_location(value, comma), "for a list, put a blank after each comma");
    }
    return !comma;
}
