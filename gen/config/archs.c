#include "config/archs.h"

#include "base/map.h"
#include "base/text.h"
#include "hw/spellings.h"

#include <string.h>

#define BETWEEN_NAMES ",; \t\n"

static void report_unknown(Arena *arena, Phrase name, bool after_semicolon, Diagnostics *diag) {
    Text known = {0};
    for (size_t i = 0; i < target_count(); ++i) {
        const Target *target = target_get(i);
        text_format(&known, "%s%s (%s)", i ? ", " : "", target->name, target->product);
    }
    diag_error(diag, name.at, "unknown arch '%s'", name.text);
    diag_note(diag, name.at, "the archs are %s", text_finish(&known, arena));
    if (name.at.source && (after_semicolon || strchr(name.text, '#'))) {
        diag_note(diag, name.at, "a comment needs a blank before it");
    }
}

const Target **archs_parse(Arena *arena, Phrase list, size_t *count, Diagnostics *diag) {
    const Target **targets = NULL;
    const int errors = diag->errors;
    unsigned found = 0;
    Map names = {0};
    *count = 0;
    for (size_t start = strspn(list.text, BETWEEN_NAMES); list.text[start];) {
        const size_t end = start + strcspn(list.text + start, BETWEEN_NAMES);
        const Phrase name = span_part(arena, list, start, end);
        const Target *target = spelling_target(name.text);
        if (!target && !spelling_is_branding(name.text)) {
            report_unknown(arena, name, start > 1 && strncmp(list.text + start - 2, "; ", 2) == 0,
                           diag);
        } else if (target && list.at.source && map_add(&names, arena, name.text, target)) {
            /* Two names may mean one target, but in a config the same name twice is a slip. */
            diag_error(diag, name.at, "%s is listed twice", name.text);
        } else if (target && !(found & target->bit)) {
            found |= target->bit;
            ARENA_PUSH(arena, targets, *count, target);
        }
        start = end + strspn(list.text + end, BETWEEN_NAMES);
    }
    if (*count == 0 && diag->errors == errors) {
        report_unknown(arena, list, false, diag);
    }
    return targets;
}
