#include "config/values.h"

#include "config/commas.h"
#include "config/limits.h"
#include "config/ranges.h"
#include "hw/spellings.h"

#include <string.h>

/* What stands between two commas: one value, or the product of some ranges. */
typedef struct Run {
    Setting setting;
    Range ranges[3];
    int range_count;
    double first_index;
} Run;

typedef struct ValueReader {
    Arena *arena;
    Diagnostics *diag;
    const EpilogueOps *ops;
    int word;
    const KeyInfo *info;
    Phrase span;
} ValueReader;

static bool refuse_value(const ValueReader *reader, const char *nearest) {
    const char *text = reader->span.text;
    diag_error(reader->diag, reader->span.at, "'%s' is no value of %s%s", text, reader->info->name,
               nearest ? arena_format(reader->arena, "; did you mean '%s'?", nearest) : "");
    if (strpbrk(text, ";#")) {
        diag_note(reader->diag, reader->span.at, "a comment needs a blank before it");
    } else if (strchr(text, ' ')) {
        diag_note(reader->diag, reader->span.at, "alternatives need commas between them");
    }
    return false;
}

static bool is_input_type(int word) {
    return word == WORD_TYPE || word == KEY_A_TYPE || word == KEY_B_TYPE;
}

static bool read_type(const ValueReader *reader, Setting *setting) {
    const TypeSpelling spelling = spelling_type(reader->span.text);
    if (strcmp(reader->span.text, "nvfp4") == 0) {
        refuse_value(reader, NULL);
        diag_note(
            reader->diag, reader->span.at,
            "NVFP4 is b_type = fp4, with b_scale = group, group_size = 16, b_scale_type = e4m3 "
            "and epilogue = alpha");
        return false;
    }
    if (!spelling.type) {
        Suggestion suggestion = {.word = reader->span.text};
        spelling_suggest_type(&suggestion);
        return refuse_value(reader, suggestion.nearest);
    }
    setting->number = spelling.type->id;
    setting->text = spelling.mx_name;
    return !spelling.mx_name || is_input_type(reader->word) || refuse_value(reader, NULL);
}

static bool read_layout(const ValueReader *reader, Setting *setting) {
    const char *text = reader->span.text;
    if (strlen(text) != 3 || strspn(text, "rc") != 3) {
        return refuse_value(reader, NULL);
    }
    setting->number = (text[0] == 'c') * LAYOUT_A_COLUMNS + (text[1] == 'c') * LAYOUT_B_COLUMNS +
                      (text[2] == 'c') * LAYOUT_C_COLUMNS;
    return true;
}

/* `words` ends in NULL. */
static bool read_word(const ValueReader *reader, const char *const *words, Setting *setting) {
    Suggestion suggestion = {.word = reader->span.text};
    for (setting->number = 0; words[setting->number]; ++setting->number) {
        if (spelling_means(suggestion.word, words[setting->number])) {
            return true;
        }
        suggest_consider(&suggestion, words[setting->number]);
    }
    return refuse_value(reader, suggestion.nearest);
}

static bool read_yes_no(const ValueReader *reader, Setting *setting) {
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    const char *third = reader->info->choices[2];
    if (third && spelling_means(reader->span.text, third)) {
        setting->number = 2;
        return true;
    }
    const bool sound = read_word(reader, words, setting);
    setting->number %= 2;
    return sound;
}

static bool check_multiples(const ValueReader *reader, Range range) {
    const int64_t unit = reader->info->multiple;
    if (unit && (range.first % unit != 0 || (range_size(range) > 1 && range.step % unit != 0))) {
        return refuse_value(reader, NULL);
    }
    return true;
}

static bool read_count(const ValueReader *reader, Run *run) {
    const RangeRules rules = {.count = 1, .least = reader->info->least, .most = reader->info->most};
    run->range_count = 1;
    if (!ranges_parse(reader->span, rules, run->ranges, reader->diag)) {
        return false;
    }
    const Range range = run->ranges[0];
    for (int64_t n = range.first; reader->info->power_of_two && n <= range.last; n += range.step) {
        if (n & (n - 1)) {
            return refuse_value(reader, NULL);
        }
    }
    return check_multiples(reader, range);
}

static bool read_dims(const ValueReader *reader, Run *run) {
    const RangeRules rules = {.count = reader->info->dims, .least = 1, .most = MAX_DIM};
    run->range_count = rules.count;
    return ranges_parse(reader->span, rules, run->ranges, reader->diag) &&
           check_multiples(reader, run->ranges[rules.count - 1]);
}

static bool read_epilogue(const ValueReader *reader, Setting *setting) {
    setting->given = strcmp(reader->span.text, "none") != 0;
    if (setting->given) {
        setting->epilogue = epilogue_parse(reader->arena, reader->span, reader->ops, reader->diag);
        setting->text = setting->epilogue ? epilogue_text(reader->arena, setting->epilogue) : NULL;
    }
    return !setting->given || setting->epilogue;
}

static bool read_run(const ValueReader *reader, Run *run) {
    run->setting.at = reader->span.at;
    run->setting.given = strcmp(reader->span.text, "auto") != 0;
    if (!run->setting.given) {
        return true;
    }
    switch (reader->info->form) {
    case FORM_TYPE:
        return read_type(reader, &run->setting);
    case FORM_LAYOUT:
        return read_layout(reader, &run->setting);
    case FORM_COUNT:
        return read_count(reader, run);
    case FORM_YES_NO:
        return read_yes_no(reader, &run->setting);
    case FORM_CHOICE:
        return read_word(reader, reader->info->choices, &run->setting);
    case FORM_DIMS:
        return read_dims(reader, run);
    default:
        return read_epilogue(reader, &run->setting);
    }
}

static bool add_run(const ValueReader *reader, Values *values) {
    Run run = {.first_index = values->count};
    if (!read_run(reader, &run)) {
        return false;
    }
    double count = 1;
    for (int i = 0; i < run.range_count; ++i) {
        count *= (double)range_size(run.ranges[i]);
    }
    values->count += count;
    ARENA_PUSH(reader->arena, values->runs, values->run_count, run);
    if (reader->word > WORD_SHAPES && run.setting.given) {
        ARENA_PUSH(reader->arena, values->ranges, values->range_count, run.ranges[0]);
    }
    return true;
}

static bool add_shape(const ValueReader *reader, Values *values) {
    const RangeRules rules = {.count = 3, .least = 1, .most = MAX_EXTENT};
    Range ranges[3];
    if (!ranges_parse(reader->span, rules, ranges, reader->diag)) {
        return false;
    }
    const ShapeRange shape = {
        .m = ranges[0], .n = ranges[1], .k = ranges[2], .at = reader->span.at};
    ARENA_PUSH(reader->arena, values->shapes, values->shape_count, shape);
    values->count = 1;
    return true;
}

static bool add_part(const ValueReader *reader, bool alone, Values *values) {
    if (!*reader->span.text) {
        diag_error(reader->diag, reader->span.at, "expected a value before this comma");
        return false;
    }
    const bool is_auto = strcmp(reader->span.text, "auto") == 0;
    if (is_auto && !alone && (is_input_type(reader->word) || reader->word >= WORD_SHAPES)) {
        diag_error(reader->diag, reader->span.at, "in %s, auto cannot be part of a list",
                   reader->info->name);
        return false;
    }
    values->is_auto = is_auto && alone;
    return reader->word == WORD_SHAPES && !is_auto ? add_shape(reader, values)
                                                   : add_run(reader, values);
}

static bool has_few_ranges(const Values *values, Diagnostics *diag) {
    size_t count = 0;
    for (size_t i = 0; i < values->shape_count; ++i) {
        const ShapeRange *shape = &values->shapes[i];
        count += range_size(shape->m) > 1 || range_size(shape->n) > 1 || range_size(shape->k) > 1;
        if (count > CONFIG_MAX_SHAPE_RANGES) {
            diag_error(diag, shape->at, "too many of these shapes hold a range; the limit is %d",
                       CONFIG_MAX_SHAPE_RANGES);
            return false;
        }
    }
    return true;
}

Phrase *values_split(Arena *arena, Phrase list, size_t *count) {
    Phrase *parts = span_split(arena, list, ',', count);
    *count -= *count > 1 && !*parts[*count - 1].text;
    return parts;
}

const Values *values_parse(Arena *arena, int word, const IniEntry *entry, const EpilogueOps *ops,
                           Diagnostics *diag) {
    Values *values = ARENA_NEW(arena, Values, 1);
    *values = (Values){.word = word, .at = entry->key.at, .sound = entry->value.text != NULL};
    ValueReader reader = {
        .arena = arena, .diag = diag, .ops = ops, .word = word, .info = key_info(word)};
    values->sound = values->sound && commas_check(entry->value, reader.info, diag);
    size_t count = 0;
    const Phrase *parts = values->sound ? values_split(arena, entry->value, &count) : NULL;
    for (size_t i = 0; i < count; ++i) {
        reader.span = parts[i];
        if (!add_part(&reader, count == 1, values) && values->sound) {
            values->sound = false;
            if (reader.info->form != FORM_EPILOGUE) {
                diag_note(diag, parts[i].at, "%s takes %s", reader.info->name,
                          key_values(arena, word));
            }
        }
    }
    values->sound &= has_few_ranges(values, diag);
    const bool single = (word >= KEY_FALLBACK && word < KEY_COUNT) ||
                        (word >= WORD_FIRST_OF_LAYER && word != WORD_TOKENS);
    if (parts && single && values->count > 1) {
        diag_error(diag, parts[count > 1].at, "%s takes no alternatives", reader.info->name);
        values->sound = false;
    }
    return values;
}

static const Run *find_run(const Values *values, size_t index) {
    size_t low = 0;
    for (size_t high = values->run_count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (values->runs[middle].first_index <= (double)index) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return &values->runs[low];
}

Setting values_get(const Values *values, size_t index) {
    const Run *run = find_run(values, index);
    Setting setting = run->setting;
    int64_t rest = (int64_t)index - (int64_t)run->first_index;
    for (int i = run->range_count - 1; i >= 0; --i) {
        const Range range = run->ranges[i];
        const int64_t number = range.first + rest % range_size(range) * range.step;
        rest /= range_size(range);
        if (run->range_count == 1) {
            setting.number = number;
        } else {
            setting.dims[i] = (int)number;
        }
    }
    return setting;
}
