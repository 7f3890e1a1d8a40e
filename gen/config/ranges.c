#include "config/ranges.h"

#include "base/separators.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct Scanner {
    Phrase span;
    size_t index;
    Diagnostics *diag;
} Scanner;

static Location skip_blanks(Scanner *scanner) {
    scanner->index += strspn(scanner->span.text + scanner->index, " \n");
    return span_location(scanner->span, scanner->index);
}

static bool accept(Scanner *scanner, const char *token) {
    skip_blanks(scanner);
    const bool found = starts_with(scanner->span.text + scanner->index, token);
    scanner->index += found ? strlen(token) : 0;
    return found;
}

static bool scan_number(Scanner *scanner, int64_t least, int64_t most, int64_t *number) {
    const Location at = skip_blanks(scanner);
    const char *digits = scanner->span.text + scanner->index;
    const size_t size = strspn(digits, "0123456789");
    if (size == 0) {
        diag_error(scanner->diag, at, "expected a whole number");
        return false;
    }
    if (separator_size(scanner->span.text, scanner->index + size)) {
        return separator_report(scanner->diag, scanner->span.at, scanner->span.text,
                                scanner->index + size);
    }
    if (size > 1 && digits[0] == '0') {
        diag_error(scanner->diag, at, "write numbers with no leading zero");
        return false;
    }
    *number = 0;
    for (size_t i = 0; i < size && *number <= most; ++i) {
        *number = *number * 10 + (digits[i] - '0');
    }
    if (*number < least || *number > most) {
        diag_error(scanner->diag, at, "%.*s is not from %" PRId64 " to %" PRId64, (int)size, digits,
                   least, most);
        return false;
    }
    scanner->index += size;
    return true;
}

static bool scan_range(Scanner *scanner, RangeRules rules, Range *range) {
    const Location at = skip_blanks(scanner);
    if (!scan_number(scanner, rules.least, rules.most, &range->first)) {
        return false;
    }
    range->last = range->first;
    range->step = 1;
    if (!accept(scanner, "..")) {
        return true;
    }
    if (!scan_number(scanner, rules.least, rules.most, &range->last) ||
        (accept(scanner, "step") && !scan_number(scanner, 1, rules.most, &range->step))) {
        return false;
    }
    if (range->last < range->first) {
        diag_error(scanner->diag, at, "this range is empty; did you mean %" PRId64 "..%" PRId64 "?",
                   range->last, range->first);
        return false;
    }
    range->last = range_floor(*range, range->last);
    return true;
}

static bool refuse_rest(Scanner *scanner, RangeRules rules, bool too_few) {
    const Location at = skip_blanks(scanner);
    const char *rest = scanner->span.text + scanner->index;
    if (*rest == '-') {
        diag_error(scanner->diag, at, "unexpected '-'; a range is written 1..8");
    } else if (rules.count > 1 && (too_few || *rest == 'x')) {
        diag_error(scanner->diag, at, "expected %d numbers with an 'x' between them", rules.count);
    } else {
        diag_error(scanner->diag, at, "unexpected '%s' after the number", rest);
    }
    return false;
}

bool ranges_parse(Phrase span, RangeRules rules, Range *ranges, Diagnostics *diag) {
    Scanner scanner = {.span = span, .diag = diag};
    for (int i = 0; i < rules.count; ++i) {
        if (i > 0 && !accept(&scanner, "x") && !accept(&scanner, "*")) {
            return refuse_rest(&scanner, rules, true);
        }
        if (!scan_range(&scanner, rules, &ranges[i])) {
            return false;
        }
    }
    skip_blanks(&scanner);
    return !span.text[scanner.index] || refuse_rest(&scanner, rules, false);
}

int64_t range_size(Range range) {
    return (range.last - range.first) / range.step + 1;
}

int64_t range_floor(Range range, int64_t value) {
    return value - (value - range.first) % range.step;
}

int64_t range_ceiling(Range range, int64_t value) {
    return value + (range.last - value) % range.step;
}

int64_t range_at_share(Range range, double share) {
    const double first = (double)range.first;
    const double end = (double)(range.last + range.step);
    const int64_t value = (int64_t)(first * pow(end / first, share));
    return value < range.last ? range_floor(range, value) : range.last;
}
