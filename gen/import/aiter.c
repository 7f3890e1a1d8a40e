/* What each column means is as AITER's tuners and their PyTorch references have it. */
#include "import/aiter.h"

#include "hw/spellings.h"
#include "import/aiter_table.h"

#include <string.h>
#include <strings.h>

/* The columns of a GEMM's file do not tell its scales. AITER tells them by the file's name. */
typedef struct GemmKind {
    bool plain, a8w8, a4w4;
    bool block, e8m0, packed, assembly, fp8, i8;
} GemmKind;

static bool take_word(GemmKind *kind, const char *word) {
    const struct {
        const char *words;
        bool *flag;
    } meanings[] = {
        {"bf16", &kind->plain},       {"a8w8", &kind->a8w8},    {"a4w4", &kind->a4w4},
        {"blockscale", &kind->block}, {"mxscale", &kind->e8m0}, {"bpreshuffle", &kind->packed},
        {"asm", &kind->assembly},     {"fp8", &kind->fp8},      {"i8 int8", &kind->i8},
    };
    for (size_t i = 0; i < COUNT_OF(meanings); ++i) {
        if (import_among(word, meanings[i].words)) {
            *meanings[i].flag = true;
            return true;
        }
    }
    return import_among(word, "batched gemm");
}

static GemmKind read_kind(Importer *importer, const char *path) {
    const char *given = importer->request->kind;
    const char *slash = strrchr(path, '/');
    GemmKind kind = {0};
    for (const char *next = given   ? given
                            : slash ? slash + 1
                                    : path;
         *next; next += strspn(next, "_-. ")) {
        const char *word = arena_copy(importer->arena, next, strcspn(next, "_-. "));
        if (!take_word(&kind, word) && given) {
            diag_error(importer->diag, NOWHERE,
                       "--kind has the unknown word '%s'; it takes a name such as a8w8_blockscale",
                       word);
        }
        next += strlen(word);
    }
    return kind;
}

static const char *after_dot(const char *text) {
    const char *dot = strrchr(text, '.');
    return dot ? dot + 1 : text;
}

/* AITER's fp8 is the chip's own, whichever form the tuning chip had. */
static const char *read_type(AiterTable *table, const char *column, const char *otherwise) {
    static const char *const names[][2] = {
        {"bf16", "bfloat16 bf16"},
        {"f16", "float16 half fp16 f16"},
        {"f32", "float32 float fp32 f32"},
        {"fp8", "float8_e4m3fn float8_e4m3fnuz fp8"},
        {"i8", "int8 i8"},
        {"i4", "int4 i4x2"},
        {"fp4", "float4_e2m1fn_x2 fp4x2"},
    };
    const Phrase *cell = table_cell(table, column);
    for (size_t i = 0; cell && i < COUNT_OF(names); ++i) {
        if (import_among(after_dot(cell->text), names[i][1])) {
            return names[i][0];
        }
    }
    if (cell) {
        table_reject(table, cell, column, "a type such as torch.bfloat16");
    }
    return otherwise;
}

static const char *eight_bit_type(AiterTable *table, GemmKind kind) {
    const bool only_i8 = !kind.block && (kind.assembly || table_cell(table, "b"));
    return read_type(table, "q_dtype_w",
                     kind.fp8 != kind.i8 ? (kind.fp8 ? "fp8" : "i8")
                     : kind.block        ? "fp8"
                     : only_i8           ? "i8"
                                         : NULL);
}

/* A and B are alike in every GEMM. The type is NULL where nothing tells it. */
static ImportedInput gemm_input(Importer *importer, AiterTable *table, GemmKind kind) {
    if (kind.a8w8 && kind.a4w4) {
        return (ImportedInput){0};
    }
    if (table_cell(table, "dtype") && !kind.a8w8 && !kind.a4w4) {
        return (ImportedInput){.type = read_type(table, "dtype", "bf16"),
                               .scale = table_flag(table, "scaleAB") ? SCALE_TENSOR : SCALE_NONE};
    }
    if (kind.a4w4) {
        return (ImportedInput){.type = "fp4", .scale = SCALE_MX};
    }
    if (kind.a8w8) {
        return (ImportedInput){.type = eight_bit_type(table, kind),
                               .scale = kind.block || kind.e8m0 ? SCALE_BLOCK : SCALE_CHANNEL,
                               .scale_type = kind.e8m0 ? "e8m0" : NULL,
                               .rows = 128,
                               .k = 128};
    }
    const bool quantised = kind.fp8 || kind.i8 || kind.block || kind.e8m0 ||
                           table_cell(table, "q_dtype_w") || table_flag(table, "scaleAB");
    return (ImportedInput){.type = quantised        ? NULL
                                   : importer->type ? importer->type
                                   : kind.plain     ? "bf16"
                                                    : NULL};
}

static bool report_open_kind(Importer *importer, Location at, GemmKind kind) {
    diag_error(importer->diag, at,
               "neither the columns nor the file's name tell the types and scales");
    diag_note(importer->diag, at, "%s",
              kind.a8w8 && !kind.a4w4
                  ? "add a column q_dtype_w, or give --kind a8w8_fp8 or a8w8_int8"
                  : "give --kind: bf16, a8w8, a8w8_bpreshuffle, a8w8_blockscale, "
                    "a8w8_blockscale_bpreshuffle or a4w4_blockscale");
    return false;
}

/* Returns false if no row of this file can be read. */
static bool read_gemm(Importer *importer, AiterTable *table, GemmKind kind, Gathering *gathering) {
    Imported operation = {.at = table->row.cells->at};
    const int64_t m = table_count(table, "M", 1);
    const int64_t n = table_count(table, "N", 1);
    const int64_t k = table_count(table, "K", 1);
    const int64_t batch = table_cell(table, "b") ? table_count(table, "B", 1) : 0;
    const ImportedInput input = gemm_input(importer, table, kind);
    const bool has_bias = table_flag(table, "bias");
    const bool packed =
        table_cell(table, "bpreshuffle") ? table_flag(table, "bpreshuffle") : kind.packed;
    if (!input.type) {
        return !table->row_is_bad && report_open_kind(importer, table->at, kind);
    }
    const bool has_dtype = table_cell(table, "dtype") != NULL;
    const char *usual = imported_is_wide(input.type) ? input.type
                        : importer->type             ? importer->type
                                                     : "bf16";
    const char *c_type = read_type(table, "outdtype", usual);
    if (table->row_is_bad) {
        return true;
    }
    if (has_dtype ? kind.a8w8 || kind.a4w4 || table_cell(table, "q_dtype_w")
                  : input.scale && table_cell(table, "scaleAB")) {
        diag_error(importer->diag, table->at,
                   "these columns are those of AITER's bf16 GEMM, but the name or another column "
                   "says otherwise");
        return false;
    }
    if (!imported_is_wide(input.type) && !table_cell(table, "outdtype")) {
        import_remark(importer, "The file gives no type for C, so it is %s. --type changes that.",
                      usual);
    }
    imported_set_inputs(importer, &operation, &input, &input, c_type);
    operation.keys[KEY_PRESHUFFLE] = packed ? "yes" : NULL;
    operation.keys[WORD_BATCHES] = batch ? "" : NULL;
    operation.keys[KEY_EPILOGUE] = has_bias ? "bias" : NULL;
    if (has_bias && kind.assembly) {
        operation.keys[KEY_BIAS_TYPE] = "f32";
    } else if (has_bias && imported_is_wide(input.type) && strcmp(input.type, c_type) != 0) {
        operation.keys[KEY_BIAS_TYPE] = input.type;
    }
    Gathered *section = gathering_add(importer->arena, gathering, &operation);
    shapes_add(importer->arena, &section->shapes, extent_of(m), n, k);
    if (batch) {
        extents_add(&section->counts, extent_of(batch));
    }
    return true;
}

static bool scale_inputs(Importer *importer, const Phrase *cell, ImportedInput *a,
                         ImportedInput *b) {
    const char *word = after_dot(cell->text);
    const bool in_32s = import_among(word, "per_1x32");
    if (in_32s && strcmp(a->type, "bf16") == 0 && strcmp(b->type, "i4") == 0) {
        *b = (ImportedInput){.type = "i4", .scale = SCALE_GROUP, .scale_type = "bf16", .k = 32};
        return true;
    }
    b->scale = import_among(word, "per_Tensor")              ? SCALE_TENSOR
               : import_among(word, "per_Token")             ? SCALE_CHANNEL
               : import_among(word, "per_1x128 per_128x128") ? SCALE_BLOCK
               : in_32s && import_among(b->type, "fp8 fp4")  ? SCALE_MX
                                                             : SCALE_NONE;
    if (b->scale == SCALE_NONE
            ? !import_among(word, "No") || !imported_is_wide(a->type) || !imported_is_wide(b->type)
            : imported_is_wide(b->type)) {
        return import_refuse(
            importer, cell->at,
            "q_type = %s with tokens of %s and weights of %s: ckgen does not know those scales",
            cell->text, a->type, b->type);
    }
    b->rows = b->k = 128;
    a->scale = imported_is_wide(a->type) ? SCALE_NONE : b->scale;
    for (int i = 0; i < 2; ++i) {
        ImportedInput *input = i ? b : a;
        input->type =
            input->scale == SCALE_MX && strcmp(input->type, "fp8") == 0 ? "e4m3" : input->type;
    }
    return true;
}

static bool set_activation(Importer *importer, const Phrase *cell, Imported *layer) {
    const char *word = after_dot(cell->text);
    if (import_among(word, "Gelu")) {
        layer->keys[WORD_ACTIVATION] = "geglu";
    } else if (import_among(word, "Swiglu")) {
        layer->keys[WORD_ACTIVATION] = "clamped_swiglu(7, 1.702)";
        import_remark(
            importer,
            "AITER's Swiglu is gpt-oss's, here with the limit of 7 that AITER has by default.");
    } else if (import_among(word, "Situv2")) {
        layer->keys[WORD_ACTIVATION] = "situ_glu";
        import_remark(importer,
                      "Situv2's beta and linear_beta are the call's w1_gate_cap and w1_up_cap.");
    } else if (!import_among(word, "Silu")) {
        return import_refuse(importer, cell->at,
                             "act_type = %s: ckgen does not know that activation", cell->text);
    }
    return true;
}

/* Reads all the cells that may rule a layer out, and returns the reason of the first that does. */
static const char *obstacle_of(AiterTable *table) {
    const Phrase *shared = table_cell(table, "shared_expert_id");
    const bool gated = table_flag(table, "use_g1u1");
    const bool weighs_first = table_flag(table, "doweight_stage1");
    const bool padded =
        table_count(table, "hidden_pad", 0) + table_count(table, "intermediate_pad", 0) > 0;
    return !gated         ? "use_g1u1 = 0: a layer's activation has a gate"
           : weighs_first ? "doweight_stage1 = 1: a layer applies the routing weights last, and "
                            "not before the activation"
           : padded ? "hidden_pad or intermediate_pad: a layer skips no padding, so give the sizes "
                      "without it"
           : shared && strcmp(shared->text, "-1") != 0
               ? "shared_expert_id: a layer's shared experts have the type of the others"
               : NULL;
}

static void read_layer(Importer *importer, AiterTable *table, Gathering *gathering) {
    static const struct {
        const char *column;
        int word;
    } sizes[] = {{"model_dim", WORD_HIDDEN},
                 {"inter_dim", WORD_INTERMEDIATE},
                 {"expert", WORD_EXPERTS},
                 {"topk", WORD_TOP_K}};
    Imported layer = {.at = table->row.cells->at, .is_layer = true};
    if (strcmp(table_cell(table, "topk")->text, "-1") == 0) {
        import_refuse(importer, layer.at, "topk = -1, which stands for any: a layer has one top_k");
        return;
    }
    const int64_t tokens = table_count(table, "token", 1);
    for (size_t i = 0; i < COUNT_OF(sizes); ++i) {
        imported_set_count(importer->arena, &layer, sizes[i].word,
                           table_count(table, sizes[i].column, 1));
    }
    const char *type = read_type(table, "dtype", "bf16");
    ImportedInput a = {.type = read_type(table, "q_dtype_a", type)};
    ImportedInput b = {.type = read_type(table, "q_dtype_w", type)};
    const char *obstacle = obstacle_of(table);
    if (table->row_is_bad) {
        return;
    }
    if (!obstacle && strcmp(type, imported_is_wide(a.type) ? a.type : "bf16") != 0) {
        obstacle = "this dtype with this q_dtype_a: a layer takes tokens of its A's type, or "
                   "quantises them from bf16";
    }
    if (obstacle) {
        import_refuse(importer, layer.at, "%s", obstacle);
    } else if (scale_inputs(importer, table_cell(table, "q_type"), &a, &b) &&
               set_activation(importer, table_cell(table, "act_type"), &layer)) {
        import_remark(importer, "Each w1 holds the gates and then their partners. The file tells "
                                "of no biases, so none is added.");
        imported_set_inputs(importer, &layer, &a, &b, type);
        extents_add(&gathering_add(importer->arena, gathering, &layer)->counts, extent_of(tokens));
    }
}

void aiter_read(Importer *importer, const Source *source, Gathering *gathering) {
    const GemmKind kind = read_kind(importer, source->path);
    AiterTable table = {.importer = importer, .reader = {.source = source}};
    import_remark(importer, "Weights and scales lie plain, not as AITER shuffles them. With "
                            "`preshuffle`, _pack_b packs B.");
    while (table_next(&table)) {
        const Phrase *arch = table_cell(&table, "gfx");
        const Target *target = arch ? spelling_target(arch->text) : NULL;
        importer->named_targets |= target ? (unsigned)target->bit : 0;
        if (table.of_layers) {
            read_layer(importer, &table, gathering);
        } else if (!read_gemm(importer, &table, kind, gathering)) {
            break;
        }
    }
    table_free(&table);
}
