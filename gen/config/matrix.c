/* Alternatives, multiplied out: problem keys into operations, and kernel keys into candidates. The
 * last key varies fastest. */
#include "config/section.h"

#include "base/text.h"
#include "config/layer.h"

#include <ctype.h>

/* `type` comes before the other problem keys, and `scale` after them. So do their parts of names.
 */
enum { PROBLEM_AXES = KEY_FIRST_KERNEL + 2 };

static int axis_word(int axis) {
    return axis == 0 ? WORD_TYPE : axis == PROBLEM_AXES - 1 ? WORD_SCALE : axis - 1;
}

static double count_of(const Section *section, int word) {
    return section->values[word] ? section->values[word]->count : 1;
}

static double count_problems(const Section *section) {
    double count = 1;
    for (int axis = 0; axis < PROBLEM_AXES; ++axis) {
        count *= count_of(section, axis_word(axis));
    }
    return count;
}

double section_operation_count(const Section *section) {
    return count_problems(section) * (section->is_layer ? CKRT_PRODUCTS : 1);
}

double section_candidate_count(const Section *section) {
    double count = 1;
    for (int key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        count *= count_of(section, key);
    }
    return count;
}

/* Takes the lowest digit off `index`. */
static Setting pick(const Section *section, int word, size_t *index) {
    const Values *values = section->values[word];
    if (!values) {
        return (Setting){0};
    }
    const Setting setting = values_get(values, *index % (size_t)values->count);
    *index /= (size_t)values->count;
    return setting;
}

Spec config_candidate(const Operation *operation, size_t index) {
    Spec spec = operation->problem;
    for (int key = KEY_FALLBACK - 1; key >= KEY_FIRST_KERNEL && operation->alternatives; --key) {
        spec.keys[key] = pick(operation->alternatives, key, &index);
    }
    return spec;
}

/* "bias | clamp(-0.5, 6)" becomes "_bias_clamp_m0p5_6". */
static void add_name_part(Text *name, const char *value) {
    bool separate = true;
    for (const char *c = value; *c; ++c) {
        const char byte = (char)(*c == '-' ? 'm' : *c == '.' ? 'p' : *c);
        if (isalnum((unsigned char)byte)) {
            text_add(name, separate ? "_" : "");
            text_add_char(name, byte);
        }
        separate = !isalnum((unsigned char)byte);
    }
}

static const char *name_operation(Arena *arena, const Section *section, const Setting *settings) {
    Text name = {0};
    text_add(&name, section->name);
    for (int axis = 0; axis < PROBLEM_AXES; ++axis) {
        const int word = axis_word(axis);
        const int key = word == WORD_TYPE ? KEY_A_TYPE : word == WORD_SCALE ? KEY_A_SCALE : word;
        if (count_of(section, word) > 1) {
            const Setting *setting = &settings[word];
            add_name_part(&name,
                          setting->text ? setting->text : key_spell(arena, (KeyId)key, setting));
        }
    }
    return text_finish(&name, arena);
}

static const KeyId operands[][2] = {{KEY_A_TYPE, KEY_A_SCALE}, {KEY_B_TYPE, KEY_B_SCALE}};

/* A type such as mxfp4 names its scales too, and so outranks a scale from [defaults]. */
static bool imply_scales(const Section *section, Setting *settings, Diagnostics *diag) {
    for (size_t i = 0; i < COUNT_OF(operands); ++i) {
        const Setting *type = &settings[operands[i][0]];
        const KeyId key = operands[i][1];
        Setting *scale = &settings[key];
        if (!type->text) {
            continue;
        }
        if (scale->given && scale->number != SCALE_MX &&
            !section->inherits[section->values[key] ? (int)key : WORD_SCALE]) {
            diag_error(diag, scale->at, "%s has mx scales, and can have no others", type->text);
            return false;
        }
        *scale = (Setting){.given = true, .at = type->at, .number = SCALE_MX};
    }
    return true;
}

/* Returns whether `scale` has been honoured. */
static bool apply_shorthands(const Section *section, Setting *settings) {
    bool scaled = false;
    for (size_t i = 0; i < COUNT_OF(operands); ++i) {
        const KeyId type = operands[i][0];
        const KeyId scale = operands[i][1];
        if (!section->values[type]) {
            settings[type] = settings[WORD_TYPE];
        }
        if (!section->values[scale] && type_get((TypeId)settings[type].number)->bits < 16) {
            settings[scale] = settings[WORD_SCALE];
            scaled = true;
        }
    }
    return scaled;
}

/* `has_kind` says whether the section has operations without groups, and with them. */
static void check_batches(const Section *section, const bool has_kind[2], Diagnostics *diag) {
    static const char *const faults[] = {"batches is for operations that are not grouped",
                                         "groups is for operations with grouped = yes or k"};
    for (int grouped = 0; grouped < 2; ++grouped) {
        const int word = grouped ? WORD_GROUPS : WORD_BATCHES;
        const Values *values = section->values[word];
        if (values && !values->is_auto && !section->inherits[word] && !has_kind[grouped]) {
            diag_error(diag, values->at, "%s; did you mean %s?", faults[grouped],
                       key_info(grouped ? WORD_BATCHES : WORD_GROUPS)->name);
        }
    }
}

void section_expand(Arena *arena, const Section *section, Config *config, Diagnostics *diag) {
    const Values *shapes = section->values[WORD_SHAPES];
    const size_t count = (size_t)count_problems(section);
    Location scale_at = NOWHERE;
    bool scaled = false;
    bool has_kind[2] = {false, false};
    for (size_t i = 0; i < count; ++i) {
        Setting settings[WORD_COUNT] = {0};
        size_t index = i;
        for (int axis = PROBLEM_AXES - 1; axis >= 0; --axis) {
            settings[axis_word(axis)] = pick(section, axis_word(axis), &index);
        }
        for (int key = KEY_FALLBACK; key < KEY_COUNT; ++key) {
            settings[key] = pick(section, key, &index);
        }
        const Values *batches =
            section->values[settings[KEY_GROUPED].number ? WORD_GROUPS : WORD_BATCHES];
        has_kind[settings[KEY_GROUPED].number != GROUPED_NOT] = true;
        Operation operation = {.name = name_operation(arena, section, settings),
                               .section = section->name,
                               .at = section->at,
                               .shapes = shapes ? shapes->shapes : NULL,
                               .shape_count = shapes ? shapes->shape_count : 0,
                               .batches = batches ? batches->ranges : NULL,
                               .batch_count = batches ? batches->range_count : 0,
                               .candidate_count = (size_t)section_candidate_count(section),
                               .alternatives = section};
        if (settings[KEY_MAX_KERNELS].number == 1 &&
            (settings[KEY_FALLBACK].number || !settings[KEY_FALLBACK].given)) {
            diag_error(diag, settings[KEY_MAX_KERNELS].at,
                       "max_kernels counts the fallback, so 1 leaves room for nothing else");
            return;
        }
        scaled |= apply_shorthands(section, settings);
        if (!imply_scales(section, settings, diag)) {
            return;
        }
        if (settings[WORD_SCALE].number != SCALE_NONE) {
            scale_at = settings[WORD_SCALE].at;
        }
        for (int key = 0; key < KEY_COUNT; ++key) {
            operation.problem.keys[key] = settings[key];
        }
        if (!section->is_layer) {
            config->operations[config->operation_count++] = operation;
        } else if (!layer_expand(arena, &operation, config, diag)) {
            return;
        }
    }
    check_batches(section, has_kind, diag);
    if (scale_at.source && !scaled && !section->inherits[WORD_SCALE]) {
        diag_error(diag, scale_at,
                   "scale is for operands of under 16 bits, and none here takes it");
        diag_note(diag, scale_at, "a_scale and b_scale each name their operand");
    }
}
