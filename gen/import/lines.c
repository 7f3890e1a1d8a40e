#include "import/lines.h"

#include "base/text.h"
#include "hw/instructions.h"
#include "hw/spellings.h"

#include <string.h>

/* One of CK's values means one of ours. Where `ours` is NULL, it has no counterpart, but leaves
 * the result alone. */
typedef struct Meaning {
    CkKey key;
    KeyId word;
    const char *theirs;
    const char *ours;
} Meaning;

static const Meaning meanings[] = {
    {CK_PIPELINE, KEY_STAGES, "compv3", "1"},
    {CK_PIPELINE, KEY_STAGES, "computev3", "1"},
    {CK_PIPELINE, KEY_STAGES, "compv4", "2"},
    {CK_PIPELINE, KEY_STAGES, "computev4", "2"},
    {CK_PIPELINE, KEY_STAGES, "compv5", NULL},
    {CK_PIPELINE, KEY_STAGES, "compv6", NULL},
    {CK_PIPELINE, KEY_STAGES, "mem", NULL},
    {CK_PIPELINE, KEY_STAGES, "memory", NULL},
    {CK_PIPELINE, KEY_PRESHUFFLE, "preshufflev1", "yes"},
    {CK_PIPELINE, KEY_PRESHUFFLE, "preshufflev2", "yes"},
    {CK_SCHEDULER, KEY_SCHEDULER, "default", "default"},
    {CK_SCHEDULER, KEY_SCHEDULER, "intrawave", "intrawave"},
    {CK_SCHEDULER, KEY_SCHEDULER, "interwave", "interwave"},
    {CK_EPILOGUE, KEY_STORE, "default", "direct"},
    {CK_EPILOGUE, KEY_STORE, "defaultgemm2depilogue", "direct"},
    {CK_EPILOGUE, KEY_STORE, "cshuffle", "cshuffle"},
    {CK_PERSISTENT, KEY_GRID, "false", "tiled"},
    {CK_PERSISTENT, KEY_GRID, "true", "persistent"},
    {CK_REDUCTION, KEY_REDUCTION, "atomic", "unordered"},
    {CK_REDUCTION, KEY_REDUCTION, "linear", "ordered"},
    {CK_REDUCTION, KEY_REDUCTION, "reduction", "ordered"},
    {CK_REDUCTION, KEY_REDUCTION, "tree", "ordered"},
    {CK_PAD + 0, KEY_PAD_M, "false", "no"},
    {CK_PAD + 0, KEY_PAD_M, "true", "yes"},
    {CK_PAD + 1, KEY_PAD_N, "false", "no"},
    {CK_PAD + 1, KEY_PAD_N, "true", "yes"},
    {CK_PAD + 2, KEY_PAD_K, "false", "no"},
    {CK_PAD + 2, KEY_PAD_K, "true", "yes"},
    {CK_SPARSE, KEY_SPARSE, "false", "none"},
    {CK_SPARSE, KEY_SPARSE, "true", "a"},
};

static void add(Importer *importer, Line *line, Alternative alternative) {
    if (!map_add(&line->known, importer->arena, alternative.text, alternative.text)) {
        ARENA_PUSH(importer->arena, line->alternatives, line->count, alternative);
    }
}

void lines_add(Importer *importer, Lines *lines, int word, const char *text) {
    add(importer, &lines->words[word], (Alternative){.text = text});
}

static void lose(Importer *importer, const CkSetting *setting, const CkValue *value,
                 const char *why) {
    import_lose(importer, value->at, "%s = %s: %s", setting->name, value->word, why);
}

/* NULL for a value that we do not know. */
static const Meaning *find_meaning(CkKey key, const char *word) {
    for (const Meaning *meaning = meanings; meaning < meanings + COUNT_OF(meanings); ++meaning) {
        if (meaning->key == key && strcmp(meaning->theirs, word) == 0) {
            return meaning;
        }
    }
    return NULL;
}

/* On the archs that we have, only CK's mx_gemm has these pipelines. */
static bool is_for_mx(CkKey key, const char *word) {
    return key == CK_PIPELINE &&
           (starts_with(word, "comp_async") || strcmp(word, "weight_preshuffle") == 0);
}

static void refuse_value(Importer *importer, CkKey key, const CkSetting *setting,
                         const CkValue *value) {
    Text known = {0};
    for (size_t i = 0; i < COUNT_OF(meanings); ++i) {
        if (meanings[i].key == key) {
            text_format(&known, "%s%s", known.size ? ", " : "", meanings[i].theirs);
        }
    }
    diag_error(importer->diag, value->at, "%s = %s %s", setting->name, value->word,
               is_for_mx(key, value->word)
                   ? "is for a GEMM with MX scales; import makes only a plain one"
                   : "is unknown, and may change what is computed");
    diag_note(importer->diag, value->at, "ckgen takes %s", text_finish(&known, importer->arena));
}

static void check_values(Importer *importer, const CkConfig *ck, CkKey key) {
    const CkSetting *setting = &ck->settings[key];
    for (size_t i = 0; i < setting->count; ++i) {
        if (!find_meaning(key, setting->values[i].word)) {
            refuse_value(importer, key, setting, &setting->values[i]);
        }
    }
}

static void translate(Importer *importer, const CkConfig *ck, CkKey key, Lines *lines) {
    const CkSetting *setting = &ck->settings[key];
    for (size_t i = 0; i < setting->count; ++i) {
        const CkValue *value = &setting->values[i];
        const Meaning *meaning = find_meaning(key, value->word);
        if (meaning && meaning->ours) {
            add(importer, &lines->words[meaning->word],
                (Alternative){.text = meaning->ours, .setting = setting, .value = value});
        } else if (meaning) {
            lose(importer, setting, value, "ckgen has nothing that corresponds");
        }
    }
}

/* A wrong guess at a type or a layout would compute something else, so these are errors. */
static void read_types(Importer *importer, const CkSetting *setting, int word, Lines *lines) {
    for (size_t i = 0; i < setting->count; ++i) {
        const ElementType *type = type_find(setting->values[i].word);
        if (type) {
            lines_add(importer, lines, word, type->name);
        } else {
            diag_error(importer->diag, setting->values[i].at, "unknown type '%s'",
                       setting->values[i].word);
        }
    }
}

/* Sets one bit for "r", and the next for "c". */
static unsigned read_orders(Importer *importer, const CkSetting *setting, unsigned otherwise) {
    unsigned orders = 0;
    for (size_t i = 0; i < setting->count; ++i) {
        const char *word = setting->values[i].word;
        if (strcmp(word, "r") != 0 && strcmp(word, "c") != 0) {
            diag_error(importer->diag, setting->values[i].at, "a layout is \"r\" or \"c\"");
        }
        orders |= word[0] == 'r' ? 1 : 2;
    }
    return orders ? orders : otherwise;
}

static void read_layouts(Importer *importer, const CkSetting *settings, Lines *lines) {
    const unsigned a = read_orders(importer, &settings[0], 1);
    const unsigned b = read_orders(importer, &settings[1], 2);
    const unsigned c = read_orders(importer, &settings[2], 1);
    for (unsigned i = 0; i < 8; ++i) {
        if (a >> (i >> 2) & b >> (i >> 1 & 1) & c >> (i & 1) & 1) {
            lines_add(importer, lines, KEY_LAYOUT,
                      arena_format(importer->arena, "%c%c%c", "rc"[i >> 2], "rc"[i >> 1 & 1],
                                   "rc"[i & 1]));
        }
    }
}

int lines_type_word(const Lines *lines) {
    return lines->words[KEY_A_TYPE].count ? KEY_A_TYPE : WORD_TYPE;
}

const char *lines_c_type(const char *type) {
    const ElementType *a = type_find(type);
    return a && a->bits <= 8 && a->exponent_bits ? "f16" : NULL;
}

static void choose_c_type(Importer *importer, Lines *lines) {
    const Line *types = &lines->words[lines_type_word(lines)];
    size_t count = 0;
    for (size_t i = 0; i < types->count; ++i) {
        count += lines_c_type(types->alternatives[i].text) != NULL;
    }
    if (count > 0 && count == types->count) {
        lines_add(importer, lines, KEY_C_TYPE, lines_c_type(types->alternatives->text));
    }
    lines->c_by_type = count > 0 && count < types->count;
}

static void take_usual_type(Importer *importer, const CkConfig *ck, Lines *lines) {
    for (CkKey side = 0; side < 2; ++side) {
        if (ck->settings[CK_TYPE + side].name) {
            diag_error(importer->diag, ck->settings[CK_TYPE + side].at, "%s needs %s beside it",
                       ck_key_name(CK_TYPE + side), ck_key_name(CK_TYPE + 1 - side));
            return;
        }
    }
    diag_note(importer->diag, NOWHERE, "the JSON names no type, so f16 is taken; see --type");
    lines_add(importer, lines, WORD_TYPE, "f16");
}

void lines_of_problem(Importer *importer, const CkConfig *ck, Lines *lines) {
    const Line *words = lines->words;
    for (size_t i = 0; i < COUNT_OF(meanings); ++i) {
        if (i == 0 || meanings[i].key != meanings[i - 1].key) {
            check_values(importer, ck, meanings[i].key);
        }
    }
    if (words[WORD_TYPE].count == 0) {
        read_types(importer, &ck->settings[CK_ALL_TYPES], WORD_TYPE, lines);
        for (int operand = 0; operand < 3; ++operand) {
            read_types(importer, &ck->settings[CK_TYPE + operand], KEY_A_TYPE + operand, lines);
        }
    }
    if (!importer->diag->errors && !words[WORD_TYPE].count &&
        !(words[KEY_A_TYPE].count && words[KEY_B_TYPE].count)) {
        take_usual_type(importer, ck, lines);
    }
    if (words[KEY_C_TYPE].count == 0) {
        choose_c_type(importer, lines);
    }
    if (words[KEY_LAYOUT].count == 0) {
        read_layouts(importer, &ck->settings[CK_LAYOUT], lines);
    }
    translate(importer, ck, CK_SPARSE, lines);
    for (size_t i = 0; i < ck->shape_count; ++i) {
        lines_add(importer, lines, WORD_SHAPES, ck->shapes[i]);
    }
}

/* The sizes from `*next` on: a range where three or more are evenly spaced, and otherwise one. */
static const char *take_run(Arena *arena, const CkSetting *sizes, size_t *next) {
    const CkValue *first = &sizes->values[*next];
    const size_t left = sizes->count - *next;
    size_t count = 2;
    while (count < left &&
           first[count].number - first[count - 1].number == first[1].number - first[0].number) {
        ++count;
    }
    *next += count > 2 ? count : 1;
    return count > 2 ? arena_format(arena, "%d..%d step %d", first->number, first[count - 1].number,
                                    first[1].number - first->number)
                     : first->word;
}

static void add_products(Importer *importer, const CkSetting *sizes, int dims, const char *before,
                         Line *line) {
    for (size_t next = 0; next < sizes->count;) {
        const char *text = arena_format(importer->arena, "%s%s%s", before, *before ? " x " : "",
                                        take_run(importer->arena, sizes, &next));
        if (dims == 1) {
            add(importer, line, (Alternative){.text = text});
        } else {
            add_products(importer, sizes + 1, dims - 1, text, line);
        }
    }
}

static bool takes_type(const Instruction *mma, const Target *target, const ElementType *type) {
    const bool is_generic = type->id == TYPE_FP8 || type->id == TYPE_BF8;
    const ElementType *own = type_get(mma->a);
    return instruction_on(mma, target) && mma->family == FAMILY_MFMA &&
           mma->form != INSTRUCTION_SPARSE &&
           (is_generic ? own->bits == 8 && own->id != TYPE_I8 : own == type);
}

static size_t index_of(const CkSetting *sizes, int size) {
    size_t index = 0;
    while (index < sizes->count && sizes->values[index].number != size) {
        ++index;
    }
    return index;
}

/* CK makes a warp tile of one or more instructions along K, the deepest that fit. */
static bool is_deepest(const Instruction *mma, const Target *target, const ElementType *type,
                       int warp_k) {
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *other = instruction_get(i);
        if (takes_type(other, target, type) && other->m == mma->m && other->n == mma->n &&
            other->k > mma->k && warp_k % other->k == 0) {
            return false;
        }
    }
    return warp_k % mma->k == 0;
}

static void add_instructions(Importer *importer, const CkSetting *sizes, const Target *target,
                             const ElementType *type, bool *const *used, Lines *lines) {
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *mma = instruction_get(i);
        const size_t m = index_of(&sizes[0], mma->m);
        const size_t n = index_of(&sizes[1], mma->n);
        if (!takes_type(mma, target, type) || m == sizes[0].count || n == sizes[1].count) {
            continue;
        }
        for (size_t k = 0; k < sizes[2].count; ++k) {
            if (is_deepest(mma, target, type, sizes[2].values[k].number)) {
                used[0][m] = used[1][n] = used[2][k] = true;
                lines_add(importer, lines, KEY_MMA,
                          arena_format(importer->arena, "%dx%dx%d", mma->m, mma->n, mma->k));
            }
        }
    }
}

static void read_warp_tiles(Importer *importer, const CkSetting *sizes, unsigned targets,
                            Lines *lines) {
    bool *used[3];
    for (int dim = 0; dim < 3; ++dim) {
        used[dim] = ARENA_NEW(importer->arena, bool, sizes[dim].count);
    }
    const Line *types = &lines->words[lines_type_word(lines)];
    for (size_t t = 0; t < target_count(); ++t) {
        for (size_t i = 0; i < types->count && (targets & target_get(t)->bit); ++i) {
            add_instructions(importer, sizes, target_get(t), type_find(types->alternatives[i].text),
                             used, lines);
        }
    }
    for (int dim = 0; dim < 3; ++dim) {
        for (size_t i = 0; i < sizes[dim].count; ++i) {
            if (!used[dim][i]) {
                lose(importer, &sizes[dim], &sizes[dim].values[i],
                     "no instruction in `ckgen list instructions` makes such a warp tile");
            }
        }
    }
}

/* With stream-K, CK's `persistent` is a form of that, and no grid of its own. */
static void read_grid(Importer *importer, const CkConfig *ck, Lines *lines) {
    const CkSetting *persistent = &ck->settings[CK_PERSISTENT];
    if (!ck->stream_k) {
        translate(importer, ck, CK_PERSISTENT, lines);
        return;
    }
    lines_add(importer, lines, KEY_GRID, "streamk");
    translate(importer, ck, CK_REDUCTION, lines);
    if (persistent->name) {
        import_lose(importer, persistent->at, "%s: ckgen's stream-K has one form",
                    persistent->name);
    }
}

/* Pipelines of both kinds make two operations. */
static void read_preshuffle(Importer *importer, const CkConfig *ck, Lines *lines) {
    const CkSetting *pipelines = &ck->settings[CK_PIPELINE];
    if (ck->preshuffled) {
        lines_add(importer, lines, KEY_PRESHUFFLE, "yes");
        return;
    }
    for (size_t i = 0; i < pipelines->count && lines->words[KEY_PRESHUFFLE].count; ++i) {
        const Meaning *meaning = find_meaning(CK_PIPELINE, pipelines->values[i].word);
        if (meaning && meaning->word != KEY_PRESHUFFLE) {
            lines_add(importer, lines, KEY_PRESHUFFLE, "no");
        }
    }
}

void lines_of_kernel(Importer *importer, const CkConfig *ck, unsigned targets, Lines *lines) {
    static const CkKey worded[] = {CK_PIPELINE, CK_SCHEDULER, CK_EPILOGUE,
                                   CK_PAD,      CK_PAD + 1,   CK_PAD + 2};
    add_products(importer, &ck->settings[CK_TILE], 3, "", &lines->words[KEY_TILE]);
    add_products(importer, &ck->settings[CK_WARPS], 2, "", &lines->words[KEY_WAVES]);
    const CkSetting *along_k = &ck->settings[CK_WARPS + 2];
    for (size_t i = 0; i < along_k->count; ++i) {
        if (along_k->values[i].number != 1) {
            lose(importer, along_k, &along_k->values[i],
                 "import keeps all of K in each wave; set k_waves by hand");
        }
    }
    read_warp_tiles(importer, &ck->settings[CK_WARP_TILE], targets, lines);
    for (size_t i = 0; i < COUNT_OF(worded); ++i) {
        translate(importer, ck, worded[i], lines);
    }
    read_preshuffle(importer, ck, lines);
    read_grid(importer, ck, lines);
}
