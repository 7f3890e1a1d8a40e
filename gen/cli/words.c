#include "cli/words.h"

#include "base/files.h"
#include "base/separators.h"
#include "device/fit.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void words_offer(Words *words, const char *name) {
    words->items[words->count++] = (Word){.name = name};
}

void words_offer_scalars(Words *words, const Problem *problem) {
    for (uint32_t i = 0; i < problem->scalar_count; ++i) {
        words_offer(words, problem->scalar_names[i]);
    }
}

/* Returns the count of words if there is none. */
static size_t find_word(const Words *words, const char *name) {
    size_t index = 0;
    while (index < words->count && strcmp(words->items[index].name, name) != 0) {
        ++index;
    }
    return index;
}

static void note_names(const Words *words) {
    Text known = {0};
    for (size_t i = 0; i < words->count; ++i) {
        text_format(&known, "%s%s", i ? ", " : "", words->items[i].name);
    }
    diag_note(words->invocation->diag, NOWHERE, "the operation takes %s", text_string(&known));
    text_free(&known);
}

void words_take(Words *words) {
    const Invocation *invocation = words->invocation;
    for (size_t i = 1; i < invocation->operand_count; ++i) {
        const char *word = invocation->operands[i];
        const size_t size = strcspn(word, "=");
        const size_t index = find_word(words, arena_copy(invocation->arena, word, size));
        const bool known = index < words->count;
        if (!known || !word[size] || !word[size + 1]) {
            diag_error(invocation->diag, NOWHERE, "'%s' %s; write it like %s=%c.npy", word,
                       known ? "has no value" : "names no input", words->items->name,
                       words->items->name[0] - 'a' + 'A');
            if (!known) {
                note_names(words);
            }
        } else if (words->items[index].value) {
            diag_error(invocation->diag, NOWHERE, "%s is given twice", words->items[index].name);
        } else {
            words->items[index].value = word + size + 1;
        }
    }
}

const char *words_value(const Words *words, const char *name) {
    const size_t index = find_word(words, name);
    return index < words->count ? words->items[index].value : NULL;
}

/* Text that overflows a double is no number, though "inf" is one. */
static bool parse_number(const char *text, double *number) {
    char *end = NULL;
    errno = 0;
    *number = strtod(text, &end);
    return *end == '\0' && (errno != ERANGE || fpclassify(*number) == FP_SUBNORMAL);
}

/* Returns whether the text is a number but for a separator. */
static bool report_separator(const Invocation *invocation, const char *text) {
    const size_t mark = text[strspn(text, "0123456789,._' +-e")] ? 0 : separator_find(text);
    if (mark) {
        separator_report(invocation->diag, NOWHERE, text, mark);
    }
    return mark != 0;
}

void words_read_scalars(const Words *words, const Problem *problem, double *scalars) {
    const Invocation *invocation = words->invocation;
    for (uint32_t i = 0; i < problem->scalar_count; ++i) {
        const char *name = problem->scalar_names[i];
        const char *value = words_value(words, name);
        if (!value || !parse_number(value, &scalars[i])) {
            if (!value || !report_separator(invocation, value)) {
                diag_error(invocation->diag, NOWHERE, "run needs a number for %s, such as %s=0.5",
                           name, name);
            }
            continue;
        }
        const char *fault = fit_fault(invocation->arena, problem->scalar,
                                      fit_epilogue_role(problem, FIT_SCALE), scalars[i]);
        if (fault) {
            diag_error(invocation->diag, NOWHERE, "%s is %s, but %s", name, value, fault);
        }
    }
}

/* A number stands for an array with no axes. */
void words_read_array(Words *words, const char *name, bool needed, UserArray *input) {
    const Invocation *invocation = words->invocation;
    input->path = words_value(words, name);
    if (!input->path) {
        if (needed) {
            diag_error(invocation->diag, NOWHERE, "run needs %s=FILE.npy", name);
        }
        return;
    }
    Word *word = &words->items[find_word(words, name)];
    if (parse_number(input->path, &word->number) && access(input->path, F_OK) != 0) {
        input->array = (NpyArray){.kind = 'f',
                                  .item_bytes = sizeof(double),
                                  .data = (const unsigned char *)&word->number};
        return;
    }
    if (access(input->path, F_OK) != 0 && report_separator(invocation, input->path)) {
        return;
    }
    claims_read(invocation->claims, input->path);
    const int error = files_read(input->path, FILES_NO_LIMIT, &word->file);
    const char *fault = error ? strerror(error)
                              : npy_parse(invocation->arena, text_string(&word->file),
                                          word->file.size, &input->array);
    if (fault) {
        diag_error(invocation->diag, NOWHERE, "cannot read %s from %s: %s", name, input->path,
                   fault);
    }
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; ++i) {
        text_free(&words->items[i].file);
    }
}
