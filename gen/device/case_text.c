#include "device/case_text.h"

#include "base/text.h"
#include "device/tensor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *shape_spell(Arena *arena, const Shape *shape) {
    return arena_format(arena, "%" PRId64 "x%" PRId64 "x%" PRId64, shape->extent[CKRT_M],
                        shape->extent[CKRT_N], shape->extent[CKRT_K]);
}

static void spell_count(Text *text, const char *owner, const char *key, int64_t count) {
    if (count) {
        text_format(text, " %s%s=%" PRId64, owner, key, count == BROADCAST ? 0 : count);
    }
}

static void spell_flag(Text *text, const char *owner, const char *key, bool set) {
    if (set) {
        text_format(text, " %s%s", owner, key);
    }
}

const char *case_spell(Arena *arena, const Case *test, const Problem *problem) {
    Text text = {0};
    spell_count(&text, "", "batch", test->counts ? 0 : test->batch);
    for (int64_t i = 0; test->counts && i < test->batch; ++i) {
        text_format(&text, "%s%" PRId64,
                    i                    ? ","
                    : problem->grouped_k ? " depths="
                                         : " rows=",
                    test->counts[i]);
    }
    spell_count(&text, "", "splits", test->splits);
    spell_count(&text, "", "cus", test->cus);
    spell_count(&text, "", "repeats", test->repeats);
    spell_flag(&text, "", "beta=0", test->zero_beta);
    spell_flag(&text, "", "skips", test->skips);
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const Placement *place = &test->places[i];
        const char *name = problem->operands[i].name;
        spell_flag(&text, name, "", place->given);
        spell_flag(&text, name, ".across", place->across);
        spell_flag(&text, name, ".alias", place->alias);
        spell_flag(&text, name, ".tiny", place->magnitude == MAGNITUDE_TINY);
        spell_flag(&text, name, ".huge", place->magnitude == MAGNITUDE_HUGE);
        spell_count(&text, name, ".ld", place->ld);
        spell_count(&text, name, ".offset", place->offset);
        spell_count(&text, name, ".stride", place->stride);
    }
    const bool any = text.size > 0;
    return text_finish(&text, arena) + any;
}

/* Reads digits up to a comma or the end, and returns what follows them; NULL if there are none. */
static const char *read_count(const char *text, int64_t most, int64_t *count) {
    char *end = NULL;
    *count = strtoll(text, &end, 10);
    return *text >= '0' && *text <= '9' && *count <= most && (!*end || *end == ',') ? end : NULL;
}

static bool parse_counts(Arena *arena, const char *list, Case *test) {
    int64_t *rows = NULL;
    size_t count = 0;
    for (const char *at = list - 1; at == list - 1 || *at;) {
        int64_t value = 0;
        if (!(at = read_count(at + 1, INT32_MAX, &value))) {
            return false;
        }
        ARENA_PUSH(arena, rows, count, value);
    }
    test->counts = rows;
    test->batch = (int64_t)count;
    return true;
}

static bool parse_count(const char *word, const char *key, int64_t most, int64_t *count) {
    const size_t size = strlen(key);
    int64_t value = 0;
    const char *end = strncmp(word, key, size) == 0 ? read_count(word + size, most, &value) : NULL;
    if (end && !*end) {
        *count = value;
    }
    return end && !*end;
}

static bool parse_flag(const char *word, const char *key, bool *flag) {
    *flag |= strcmp(word, key) == 0;
    return strcmp(word, key) == 0;
}

static bool parse_placement(const char *word, Placement *place) {
    if (parse_count(word, ".stride=", MAX_EXTENT, &place->stride)) {
        place->stride = place->stride ? place->stride : BROADCAST;
        return true;
    }
    const bool tiny = strcmp(word, ".tiny") == 0;
    if (tiny || strcmp(word, ".huge") == 0) {
        place->magnitude = tiny ? MAGNITUDE_TINY : MAGNITUDE_HUGE;
        return true;
    }
    return parse_flag(word, "", &place->given) || parse_flag(word, ".across", &place->across) ||
           parse_flag(word, ".alias", &place->alias) ||
           parse_count(word, ".ld=", MAX_EXTENT, &place->ld) ||
           parse_count(word, ".offset=", 1 << 20, &place->offset);
}

static bool parse_word(Arena *arena, const char *word, const Problem *problem, Case *test) {
    int64_t count = 0;
    const char *counts = problem->grouped_k ? "depths=" : "rows=";
    if (problem_has_groups(problem) && starts_with(word, counts)) {
        return parse_counts(arena, word + strlen(counts), test);
    }
    if (parse_count(word, "splits=", UINT16_MAX, &count)) {
        test->splits = (uint32_t)count;
        return true;
    }
    if (parse_count(word, "cus=", UINT16_MAX, &count)) {
        test->cus = (uint32_t)count;
        return true;
    }
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const size_t size = strlen(problem->operands[i].name);
        if (strncmp(word, problem->operands[i].name, size) == 0 &&
            parse_placement(word + size, &test->places[i])) {
            return true;
        }
    }
    return (!test->counts && parse_count(word, "batch=", 1 << 24, &test->batch)) ||
           parse_count(word, "repeats=", 1 << 24, &test->repeats) ||
           parse_flag(word, "beta=0", &test->zero_beta) ||
           (problem->grouped && parse_flag(word, "skips", &test->skips));
}

const char *case_parse(Arena *arena, const char *words, const Problem *problem, Case *test) {
    for (words += strspn(words, " "); *words; words += strspn(words, " ")) {
        const char *word = arena_copy(arena, words, strcspn(words, " "));
        if (!parse_word(arena, word, problem, test)) {
            return arena_format(
                arena,
                "cannot use '%s'; the words are batch=, splits=, cus=, repeats=, beta=0, "
                "rows= and skips, or depths=, for groups, and for an operand such as a: a.ld=, "
                "a.offset=, "
                "a.stride=, a.across, a.alias, a.tiny, a.huge, or its bare name if it is optional",
                word);
        }
        words += strlen(word);
    }
    int64_t sum = 0;
    for (int64_t i = 0; test->counts && i < test->batch; ++i) {
        sum += test->counts[i];
    }
    if (sum > test->shape.extent[case_grouped_dim(problem)]) {
        return arena_format(arena, "the %s add up to %" PRId64 ", which is more than %c",
                            problem->grouped_k ? "depths" : "rows", sum,
                            problem->grouped_k ? 'K' : 'M');
    }
    return tensors_check(arena, problem, test);
}
