/* Sources: LLVM's AMDGPUUsage for target IDs; NVIDIA's table of compute capabilities. */
#include "hw/spellings.h"

#include "base/arena.h"
#include "base/text.h"

#include <string.h>

enum { MOST_SPELLINGS = 28, LONGEST_WORD = 64 };

typedef struct TargetNames {
    const char *target;
    const char *names[MOST_SPELLINGS];
} TargetNames;

static const TargetNames target_names[] = {
    {"gfx908", {"mi100", "cdna1"}},
    {"gfx90a", {"mi200", "mi210", "mi250", "mi250x", "mi250x/mi250", "cdna2"}},
    {"gfx942", {"mi300", "mi300a", "mi300x", "mi308", "mi308x", "mi325", "mi325x", "cdna3"}},
    {"gfx950", {"mi350", "mi350x", "mi355", "mi355x", "cdna4"}},
    {"gfx1100", {"rdna3", "navi31", "7900", "7900xt", "7900xtx", "7900gre", "w7900", "w7800"}},
    {"gfx1101", {"navi32", "7800", "7800xt", "7700", "7700xt", "w7700", "v710"}},
    {"gfx1102", {"navi33", "7600", "7600xt", "w7600", "w7500"}},
    {"gfx1103", {"phoenix", "780m", "760m", "740m"}},
    {"gfx1150", {"strix_point", "890m", "880m"}},
    {"gfx1151", {"rdna3.5", "strix_halo", "8060s", "8050s", "8040s"}},
    {"gfx1152", {"860m", "840m"}},
    {"gfx1153", {"820m"}},
    {"gfx1200", {"navi44", "9060", "9060xt"}},
    {"gfx1201", {"rdna4", "navi48", "9070", "9070xt", "9070gre", "r9700"}},
    {"sm_80", {"80",  "8.0",  "86",   "8.6",  "87",    "8.7",   "89",    "8.9",  "ampere",
               "ada", "a100", "a800", "a2",   "a10",   "a10g",  "a16",   "a30",  "a40",
               "l4",  "l20",  "l40",  "l40s", "a4000", "a5000", "a6000", "3090", "4090"}},
    {"sm_90a", {"90", "90a", "9.0", "9.0a", "hopper", "h100", "h200", "h800", "h20", "gh200"}},
};

static const char *const target_prefixes[] = {
    "hipv4-", "hip-", "amdgcn-amd-amdhsa--", "compute_", "sm_", "sm", "rtx", "rx", NULL};

/* Code objects are compiled for either state of each feature, and hold machine code. */
static const char *const target_suffixes[] = {":sramecc+", ":sramecc-", ":xnack+", ":xnack-",
                                              "-xnack+",   "-xnack-",   "-real",   "-virtual",
                                              "+ptx",      NULL};

static const char *const brands[] = {
    "amd", "instinct", "nvidia", "geforce", "rtx",   "ti",       "oam",   "vf",     "pcie",
    "nvl", "sxm",      "sxm4",   "sxm5",    "hbm2e", "hbm3",     "hbm3e", "radeon", "rx",
    "xt",  "xtx",      "gre",    "pro",     "ai",    "graphics", NULL};

typedef struct TypeNames {
    TypeId type;
    bool mx; /* then the first name is ours */
    const char *names[MOST_SPELLINGS];
} TypeNames;

static const TypeNames type_names[] = {
    {TYPE_F64, .names = {"fp64", "float64", "double"}},
    {TYPE_F32, .names = {"fp32", "float32", "float", "single"}},
    {TYPE_TF32, .names = {"xf32", "tfloat32"}},
    {TYPE_F16, .names = {"fp16", "float16", "half"}},
    {TYPE_BF16, .names = {"bfloat16", "bfp16", "bhalf", "nv_bfloat16", "hip_bfloat16"}},
    {TYPE_I32, .names = {"int32", "int", "s32"}},
    {TYPE_I8, .names = {"int8", "s8", "qint8"}},
    {TYPE_I4, .names = {"int4", "s4", "int4b", "pk_i4", "pk_int4"}},
    {TYPE_FP4, .names = {"f4", "e2m1", "float4_e2m1fn_x2", "float4_e2m1fn", "float4_e2m1",
                         "float_e2m1", "fp4_e2m1", "f4e2m1fn", "fp4x2", "pk_fp4"}},
    {TYPE_E4M3, .names = {"e4m3fn", "float8_e4m3fn", "fp8_e4m3", "fp8_e4m3fn", "f8e4m3fn",
                          "float_e4m3", "float8e4nv", "fp8e4nv", "nv_fp8_e4m3", "f8_ocp"}},
    {TYPE_E5M2, .names = {"float8_e5m2", "fp8_e5m2", "f8e5m2", "float_e5m2", "float8e5", "fp8e5",
                          "nv_fp8_e5m2", "bf8_ocp"}},
    {TYPE_E4M3FNUZ, .names = {"float8_e4m3fnuz", "fp8_e4m3fnuz", "f8e4m3fnuz", "float8e4b8",
                              "fp8e4b8", "f8_fnuz", "fp8_fnuz"}},
    {TYPE_E5M2FNUZ, .names = {"float8_e5m2fnuz", "fp8_e5m2fnuz", "f8e5m2fnuz", "float8e5b16",
                              "fp8e5b16", "bf8_fnuz"}},
    {TYPE_E2M3, .names = {"fp6", "f6", "fp6_e2m3", "float6_e2m3fn", "f6e2m3fn"}},
    {TYPE_E3M2, .names = {"bf6", "fp6_e3m2", "float6_e3m2fn", "f6e3m2fn"}},
    {TYPE_FP8, .names = {"f8", "float8"}},
    {TYPE_BF8, .names = {"bfloat8"}},
    {TYPE_FP4, true, {"mxfp4", "mxf4", "mxfp4_e2m1"}},
    {TYPE_E2M3, true, {"mxfp6", "mxf6", "mxfp6_e2m3"}},
    {TYPE_E3M2, true, {"mxbf6", "mxfp6_e3m2"}},
    {TYPE_E4M3, true, {"mxfp8", "mxf8", "mxfp8_e4m3"}},
    {TYPE_E5M2, true, {"mxbf8", "mxfp8_e5m2"}},
};

static const char *const type_prefixes[] = {
    "torch.", "numpy.", "np.",  "jnp.",      "ml_dtypes.", "tl.",
    "at::",   "c10::",  "ck::", "ck_tile::", "cutlass::",  NULL};
static const char *const type_suffixes[] = {"_t", NULL};

typedef struct ValueNames {
    const char *value;
    const char *names[MOST_SPELLINGS];
} ValueNames;

/* A token is a row of A, and a channel is a column of B. One word serves for both. */
static const ValueNames value_names[] = {
    {"none", {"no", "false", "off"}},
    {"tensor", {"per_tensor", "tensorwise"}},
    {"channel",
     {"per_channel", "channelwise", "token", "per_token", "tokenwise", "per_row", "rowwise",
      "ptpc"}},
    {"block", {"per_block", "blockwise", "blockscale"}},
    {"group", {"per_group", "groupwise"}},
    {"mx", {"microscaling", "per_1x32", "mxfp4", "mxfp8"}},
};

/* Both lists end in NULL. False if the word is too long to be any name. */
static bool find_stem(const char *word, const char *const *prefixes, const char *const *suffixes,
                      char stem[LONGEST_WORD + 1]) {
    for (; *prefixes; ++prefixes) {
        word += starts_with(word, *prefixes) ? strlen(*prefixes) : 0;
    }
    size_t size = strlen(word);
    for (const char *const *suffix = suffixes; *suffix;) {
        const size_t cut = strlen(*suffix);
        const bool found = size > cut && strncmp(word + size - cut, *suffix, cut) == 0;
        size -= found ? cut : 0;
        suffix = found ? suffixes : suffix + 1;
    }
    if (size <= LONGEST_WORD) {
        memcpy(stem, word, size);
        stem[size] = '\0';
    }
    return size <= LONGEST_WORD;
}

/* `_`, `-` and blanks make no difference between letters. A sign does. */
static bool is_same(const char *one, const char *other) {
    if (*one == '-') {
        return false;
    }
    for (;; ++one, ++other) {
        one += strspn(one, "_- ");
        other += strspn(other, "_- ");
        if (*one != *other || !*one) {
            return *one == *other;
        }
    }
}

static bool is_among(const char *word, const char *const *names) {
    while (*names && !is_same(word, *names)) {
        ++names;
    }
    return *names != NULL;
}

bool spelling_is_branding(const char *word) {
    const size_t digits = strspn(word, "0123456789");
    return is_among(word, brands) || (digits > 0 && strcmp(word + digits, "gb") == 0);
}

const Target *spelling_target(const char *word) {
    char stem[LONGEST_WORD + 1];
    if (!find_stem(word, target_prefixes, target_suffixes, stem)) {
        return NULL;
    }
    /* As in a100-sxm4-80gb. */
    for (char *dash = strrchr(stem, '-'); dash && spelling_is_branding(dash + 1);
         dash = strrchr(stem, '-')) {
        *dash = '\0';
    }
    for (size_t i = 0; i < COUNT_OF(target_names); ++i) {
        if (is_among(stem, target_names[i].names)) {
            return target_find(target_names[i].target);
        }
    }
    return target_find(stem);
}

TypeSpelling spelling_type(const char *word) {
    char stem[LONGEST_WORD + 1];
    if (!find_stem(word, type_prefixes, type_suffixes, stem)) {
        return (TypeSpelling){0};
    }
    for (const TypeNames *row = type_names; row < type_names + COUNT_OF(type_names); ++row) {
        const ElementType *type = type_get(row->type);
        if (is_among(stem, row->names) || (!row->mx && is_same(stem, type->name))) {
            return (TypeSpelling){type, row->mx ? row->names[0] : NULL};
        }
    }
    return (TypeSpelling){0};
}

void spelling_suggest_type(Suggestion *suggestion) {
    for (const TypeNames *row = type_names; row < type_names + COUNT_OF(type_names); ++row) {
        suggest_consider(suggestion, type_get(row->type)->name);
        for (const char *const *name = row->names; *name; ++name) {
            suggest_consider(suggestion, *name);
        }
    }
}

bool spelling_means(const char *word, const char *value) {
    for (size_t i = 0; i < COUNT_OF(value_names); ++i) {
        if (strcmp(value_names[i].value, value) == 0 && is_among(word, value_names[i].names)) {
            return true;
        }
    }
    return is_same(word, value);
}

const ElementType *type_find(const char *name) {
    const TypeSpelling spelling = spelling_type(name);
    return spelling.mx_name ? NULL : spelling.type;
}
