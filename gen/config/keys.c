#include "config/keys.h"

#include "base/text.h"
#include "ckrt_table.h"

#include <inttypes.h>

#define SCALES {"none", "tensor", "channel", "block", "group", "mx"}
#define SCALE_TYPES                                                                \
    .choices = {"f32", "f16", "bf16", "e8m0", "e4m3"}, .types = (const TypeId[]) { \
        TYPE_F32, TYPE_F16, TYPE_BF16, TYPE_E8M0, TYPE_E4M3                        \
    }
#define VECTOR .least = 1, .most = 32, .power_of_two = true

/* clang-format off */
static const KeyInfo keys[WORD_COUNT] = {
    [WORD_TYPE] = {"type", FORM_TYPE, .help = "sets a_type and b_type together"},
    [KEY_A_TYPE] = {"a_type", FORM_TYPE, .help = "the elements of A"},
    [KEY_B_TYPE] = {"b_type", FORM_TYPE, .help = "the elements of B"},
    [KEY_C_TYPE] = {"c_type", FORM_TYPE, .help = "the elements of C; follows from A's by default"},
    [KEY_COMPUTE_TYPE] = {"compute_type", FORM_TYPE,
        .help = "the type that the matrix instruction takes; derived by default"},
    [KEY_LAYOUT] = {"layout", FORM_LAYOUT,
        .help = "row- or column-major, for A (MxK), B (KxN) and C (MxN); rcr by default"},
    [KEY_N] = {"n", FORM_COUNT, .least = 1, .most = MAX_EXTENT, .help = "fixes N when generating"},
    [KEY_K] = {"k", FORM_COUNT, .least = 1, .most = MAX_EXTENT, .help = "fixes K when generating"},
    [KEY_PRESHUFFLE] = {"preshuffle", FORM_YES_NO,
        .help = "B is packed beforehand, so that it can go straight to registers"},
    [KEY_SPARSE] = {"sparse", FORM_CHOICE, .choices = {"none", "a", "b"},
        .help = "the operand that is 2:4 sparse along K"},
    [WORD_SCALE] = {"scale", FORM_CHOICE, .choices = SCALES,
        .help = "sets a_scale and b_scale, for each operand of under 16 bits"},
    [KEY_A_SCALE] = {"a_scale", FORM_CHOICE, .choices = SCALES,
        .help = "how much of A shares a scale"},
    [KEY_B_SCALE] = {"b_scale", FORM_CHOICE, .choices = SCALES,
        .help = "how much of B shares a scale"},
    [KEY_A_SCALE_TYPE] = {"a_scale_type", FORM_CHOICE, SCALE_TYPES,
        .help = "the type of A's scales; follows from a_scale by default"},
    [KEY_B_SCALE_TYPE] = {"b_scale_type", FORM_CHOICE, SCALE_TYPES,
        .help = "the type of B's scales; follows from b_scale by default"},
    [KEY_GROUP_SIZE] = {"group_size", FORM_COUNT, .least = 16, .most = MAX_DIM, .multiple = 16,
        .help = "the elements along K that share a group's scale; 128 by default"},
    [KEY_BLOCK_SIZE] = {"block_size", FORM_DIMS, .dims = 2, .axes = "NxK", .example = "128x128", .multiple = 16,
        .help = "the block of B that shares a scale, 128x128 by default; A's blocks are 1xK"},
    [KEY_ZERO_POINTS] = {"zero_points", FORM_CHOICE, .choices = {"none", "a", "b", "both"},
        .help = "the zero points that calls will pass; any others go to a fallback"},
    [KEY_REORDER_K] = {"reorder_k", FORM_YES_NO,
        .help = "the call's k_index says which column of A meets each row of B, as GPTQ's desc_act needs"},
    [KEY_GROUPED] = {"grouped", FORM_YES_NO, .choices = {"no", "yes", "k"},
        .help = "many problems in one launch, which share out the rows of A, or with k the depth"},
    [KEY_BATCH_POINTERS] = {"batch_pointers", FORM_YES_NO,
        .help = "each tensor of a batch or group is an array of pointers, and has no stride"},
    [KEY_EPILOGUE] = {"epilogue", FORM_EPILOGUE, .help = "ops applied to C before it is stored"},
    [KEY_GATE_LAYOUT] = {"gate_layout", FORM_CHOICE, .choices = {"halves", "interleaved"},
        .help = "whether a gated op finds its gates in the first half of N, or in the even columns"},
    [KEY_BIAS_TYPE] = {"bias_type", FORM_CHOICE, .choices = {"f32", "f16", "bf16"},
        .types = (const TypeId[]){TYPE_F32, TYPE_F16, TYPE_BF16},
        .help = "the type of the epilogue's vectors, such as bias; follows from C's by default"},
    [KEY_C_SCALE_TYPE] = {"c_scale_type", FORM_CHOICE, SCALE_TYPES,
        .help = "the type of the scales that quantize_block writes; f32 by default"},
    [KEY_C_BLOCK_SIZE] = {"c_block_size", FORM_COUNT, .least = 16, .most = 128, .power_of_two = true,
        .help = "the elements of a row of C that share one; 128 by default"},
    [KEY_BATCH_INVARIANT] = {"batch_invariant", FORM_YES_NO,
        .help = "a row's bits do not depend on M"},
    [KEY_SUBNORMALS] = {"subnormals", FORM_CHOICE, .choices = {"keep", "flush"},
        .help = "flush: subnormal f16 inputs may count as 0 where that is faster; keep by default"},
    [WORD_SHAPES] = {"shapes", FORM_SHAPES,
        .help = "the sizes that matter; they steer choice and tests, and forbid nothing"},
    [WORD_BATCHES] = {"batches", FORM_COUNT, .least = 1, .most = INT32_MAX,
        .help = "the counts of batches that matter, for each of `shapes`; they forbid nothing"},
    [WORD_GROUPS] = {"groups", FORM_COUNT, .least = 1, .most = INT32_MAX,
        .help = "the same for the counts of groups, with grouped = yes or k"},

    [WORD_EXPERTS] = {"experts", FORM_COUNT, .least = 1, .most = CKRT_MAX_EXPERTS,
        .help = "the routed experts whose weights a call has"},
    [WORD_TOP_K] = {"top_k", FORM_COUNT, .least = 1, .most = CKRT_MAX_TOP_K,
        .help = "the experts that each token is routed to"},
    [WORD_HIDDEN] = {"hidden", FORM_COUNT, .least = 1, .most = 1 << 24,
        .help = "the elements of a token"},
    [WORD_INTERMEDIATE] = {"intermediate", FORM_COUNT, .least = 1, .most = 1 << 24,
        .help = "the elements between an expert's two products, after the gate"},
    [WORD_SHARED_EXPERTS] = {"shared_experts", FORM_COUNT, .least = 0, .most = 16,
        .help = "so many more experts, after the routed ones, take every token; 0 by default"},
    [WORD_ACTIVATION] = {"activation", FORM_EPILOGUE,
        .help = "the ops between the two products, one of them gated; swiglu by default"},
    [WORD_TOKENS] = {"tokens", FORM_COUNT, .least = 1, .most = 1 << 24,
        .help = "the counts of tokens that matter, 1..8192 by default; they forbid nothing"},

    [KEY_TILE] = {"tile", FORM_DIMS, .dims = 3, .axes = "MxNxK", .example = "256x256x64",
        .help = "the block of C that a workgroup computes, and its K tile"},
    [KEY_WAVES] = {"waves", FORM_DIMS, .dims = 2, .axes = "MxN", .example = "2x4",
        .help = "the waves that share a tile; on sm_90a, the consumer warps that take one tile"},
    [KEY_K_WAVES] = {"k_waves", FORM_COUNT, .least = 1, .most = 16,
        .help = "so many sets of `waves` each multiply a share of every K tile, and add up in LDS"},
    [KEY_MMA] = {"mma", FORM_DIMS, .dims = 3, .axes = "MxNxK", .example = "16x16x16",
        .help = "the shape of the matrix instruction"},
    [KEY_PAD_M] = {"pad_m", FORM_YES_NO, .help = "no: M must be a multiple of the tile's"},
    [KEY_PAD_N] = {"pad_n", FORM_YES_NO, .help = "no: N must be a multiple of the tile's"},
    [KEY_PAD_K] = {"pad_k", FORM_YES_NO, .help = "no: K must be a multiple of the tile's"},
    [KEY_VECTOR_A] = {"vector_a", FORM_COUNT, VECTOR,
        .help = "the elements in one access to A; with wgmma, under 16 bytes means a copy first"},
    [KEY_VECTOR_B] = {"vector_b", FORM_COUNT, VECTOR,
        .help = "the elements in one access to B; with wgmma, under 16 bytes means a copy first"},
    [KEY_VECTOR_C] = {"vector_c", FORM_COUNT, VECTOR,
        .help = "the elements in one access to C; on NVIDIA, dispatch enforces the alignment"},
    [KEY_SCHEDULER] = {"scheduler", FORM_CHOICE,
        .choices = {"default", "intrawave", "interwave", "pingpong"},
        .help = "the order of work inside the main loop; with wgmma, pingpong has two warpgroups"},
    [KEY_STAGES] = {"stages", FORM_COUNT, .least = 1, .most = 64,
        .help = "the LDS buffers that the main loop cycles through"},
    [KEY_PACKED_ROUTE] = {"packed_route", FORM_CHOICE, .choices = {"registers", "lds"},
        .help = "whether a preshuffled B goes straight to registers, or through LDS"},
    [KEY_TRANSPOSE_C] = {"transpose_c", FORM_YES_NO,
        .help = "swaps the matrix instruction's operands, which transposes its result"},
    [KEY_STORE] = {"store", FORM_CHOICE, .choices = {"direct", "cshuffle"},
        .help = "whether C is stored from registers, or passes through LDS"},
    [KEY_GRID] = {"grid", FORM_CHOICE, .choices = {"tiled", "persistent", "splitk", "streamk"},
        .help = "how tiles are handed to workgroups"},
    [KEY_SPLIT_K] = {"split_k", FORM_COUNT, .least = 1, .most = MAX_DIM,
        .help = "the workgroups that share a tile's K"},
    [KEY_REDUCTION] = {"reduction", FORM_CHOICE, .choices = {"separate", "ordered", "unordered", "cluster"},
        .help = "how the partial sums are added, with grid = splitk or streamk"},
    [KEY_RASTER] = {"raster", FORM_CHOICE, .choices = {"m", "n"},
        .help = "the direction in which tiles are walked"},
    [KEY_CLUSTER] = {"cluster", FORM_DIMS, .dims = 2, .axes = "MxN", .example = "2x1",
        .help = "the workgroups that share their loads, at most 8 (sm_90a)"},
    [KEY_FALLBACK] = {"fallback", FORM_YES_NO,
        .help = "adds a general kernel that runs only where no other can; yes by default"},
    [KEY_MAX_KERNELS] = {"max_kernels", FORM_COUNT, .least = 1, .most = 256,
        .help = "how many kernels the planner may choose for an operation and arch; 24 by default"},
};
/* clang-format on */

const KeyInfo *key_info(int word) {
    return &keys[word];
}

const char *key_name(KeyId key) {
    return keys[key].name;
}

const ElementType *key_type_or(const Spec *spec, KeyId key, const ElementType *otherwise) {
    return spec->keys[key].given ? type_get(keys[key].types[spec->keys[key].number]) : otherwise;
}

static void add_listed(Text *text, const char *word, bool last) {
    text_format(text, "%s%s", text->size == 0 ? "" : last ? " or " : ", ", word);
}

static void add_counts(Arena *arena, Text *text, const KeyInfo *info) {
    if (info->multiple) {
        text_format(text, "a multiple of %" PRId64 " up to %" PRId64, info->multiple, info->most);
        return;
    }
    if (!info->power_of_two) {
        text_format(text, "a count from %" PRId64 " to %" PRId64, info->least, info->most);
        return;
    }
    for (int64_t count = info->least; count <= info->most; count *= 2) {
        add_listed(text, arena_format(arena, "%" PRId64, count), count == info->most);
    }
}

const char *key_values(Arena *arena, int word) {
    const KeyInfo *info = &keys[word];
    Text text = {0};
    switch (info->form) {
    case FORM_TYPE:
        for (TypeId id = 0; id < TYPE_COUNT; ++id) {
            add_listed(&text, type_get(id)->name, id + 1 == TYPE_COUNT);
        }
        break;
    case FORM_LAYOUT:
        return "three letters, each r or c, such as rcr";
    case FORM_COUNT:
        add_counts(arena, &text, info);
        break;
    case FORM_YES_NO:
        return info->choices[0] ? arena_format(arena, "yes, no or %s", info->choices[2])
                                : "yes or no";
    case FORM_CHOICE:
        for (const char *const *choice = info->choices; *choice; ++choice) {
            add_listed(&text, *choice, !choice[1]);
        }
        break;
    case FORM_DIMS:
        text_format(&text, "%s, such as %s", info->axes, info->example);
        if (info->multiple) {
            text_format(&text, ", with K a multiple of %" PRId64, info->multiple);
        }
        break;
    case FORM_EPILOGUE:
        return "none, or a chain of ops, such as bias | clamp(-6, 6)";
    case FORM_SHAPES:
        return "a list of MxNxK, such as 1..8192 x 14336 x 4096";
    }
    return text_finish(&text, arena);
}

static char order_letter(const Setting *setting, int columns_bit) {
    return setting->number & columns_bit ? 'c' : 'r';
}

const char *key_spell(Arena *arena, KeyId key, const Setting *setting) {
    const KeyInfo *info = &keys[key];
    const int *dims = setting->dims;
    if (!setting->given) {
        return info->form == FORM_EPILOGUE ? "none" : "auto";
    }
    switch (info->form) {
    case FORM_TYPE:
        return type_get((TypeId)setting->number)->name;
    case FORM_LAYOUT:
        return arena_format(arena, "%c%c%c", order_letter(setting, LAYOUT_A_COLUMNS),
                            order_letter(setting, LAYOUT_B_COLUMNS),
                            order_letter(setting, LAYOUT_C_COLUMNS));
    case FORM_YES_NO:
        return setting->number > 1 ? info->choices[setting->number]
               : setting->number   ? "yes"
                                   : "no";
    case FORM_CHOICE:
        return info->choices[setting->number];
    case FORM_DIMS:
        return info->dims == 3 ? arena_format(arena, "%dx%dx%d", dims[0], dims[1], dims[2])
                               : arena_format(arena, "%dx%d", dims[0], dims[1]);
    case FORM_EPILOGUE:
        return setting->text;
    default:
        return arena_format(arena, "%" PRId64, setting->number);
    }
}

const char *keys_spell(Arena *arena, const Spec *spec, KeyId first, KeyId end) {
    Text text = {0};
    for (KeyId key = first; key < end; ++key) {
        if (spec->keys[key].given) {
            text_format(&text, "%s%s = %s", text.size ? ", " : "", key_name(key),
                        key_spell(arena, key, &spec->keys[key]));
        }
    }
    return text_finish(&text, arena);
}
