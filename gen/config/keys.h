/* The keys of a [gemm.NAME] or [moe.NAME] section, and the values that they can hold. */
#ifndef CONFIG_KEYS_H
#define CONFIG_KEYS_H

#include "base/diag.h"
#include "hw/types.h"

#include <stdint.h>

/* `type` and `scale` are shorthands, and `shapes`, `batches` and `groups` are no settings: none of
 * them has an id. */
typedef enum KeyId {
    /* Problem keys: what is computed. */
    KEY_A_TYPE,
    KEY_B_TYPE,
    KEY_C_TYPE,
    KEY_COMPUTE_TYPE,
    KEY_LAYOUT,
    KEY_N,
    KEY_K,
    KEY_PRESHUFFLE,
    KEY_SPARSE,
    KEY_A_SCALE,
    KEY_B_SCALE,
    KEY_A_SCALE_TYPE,
    KEY_B_SCALE_TYPE,
    KEY_GROUP_SIZE,
    KEY_BLOCK_SIZE,
    KEY_ZERO_POINTS,
    KEY_REORDER_K,
    KEY_GROUPED,
    KEY_BATCH_POINTERS,
    KEY_EPILOGUE,
    KEY_GATE_LAYOUT,
    KEY_BIAS_TYPE,
    KEY_C_SCALE_TYPE,
    KEY_C_BLOCK_SIZE,
    KEY_BATCH_INVARIANT,
    KEY_SUBNORMALS,
    /* Kernel keys: how. */
    KEY_TILE,
    KEY_WAVES,
    KEY_K_WAVES,
    KEY_MMA,
    KEY_PAD_M,
    KEY_PAD_N,
    KEY_PAD_K,
    KEY_VECTOR_A,
    KEY_VECTOR_B,
    KEY_VECTOR_C,
    KEY_SCHEDULER,
    KEY_STAGES,
    KEY_PACKED_ROUTE,
    KEY_TRANSPOSE_C,
    KEY_STORE,
    KEY_GRID,
    KEY_SPLIT_K,
    KEY_REDUCTION,
    KEY_RASTER,
    KEY_CLUSTER,
    /* These take no alternatives, and are found among the problem's settings. */
    KEY_FALLBACK,
    KEY_MAX_KERNELS,
    KEY_COUNT,
    KEY_FIRST_KERNEL = KEY_TILE,
} KeyId;

/* A layout has one bit for each column-major matrix. */
enum { LAYOUT_A_COLUMNS = 1, LAYOUT_B_COLUMNS = 2, LAYOUT_C_COLUMNS = 4 };

typedef enum Sparse { SPARSE_NONE, SPARSE_A, SPARSE_B } Sparse;
typedef enum Scale {
    SCALE_NONE,
    SCALE_TENSOR,
    SCALE_CHANNEL,
    SCALE_BLOCK,
    SCALE_GROUP,
    SCALE_MX
} Scale;
typedef enum GateLayout { GATE_HALVES, GATE_INTERLEAVED } GateLayout;
typedef enum Subnormals { SUBNORMALS_KEEP, SUBNORMALS_FLUSH } Subnormals;
typedef enum Scheduler {
    SCHEDULER_DEFAULT,
    SCHEDULER_INTRAWAVE,
    SCHEDULER_INTERWAVE,
    SCHEDULER_PINGPONG
} Scheduler;
typedef enum Store { STORE_DIRECT, STORE_CSHUFFLE } Store;
typedef enum Grid { GRID_TILED, GRID_PERSISTENT, GRID_SPLITK, GRID_STREAMK } Grid;
typedef enum Reduction {
    REDUCTION_SEPARATE,
    REDUCTION_ORDERED,
    REDUCTION_UNORDERED,
    REDUCTION_CLUSTER
} Reduction;
typedef enum Raster { RASTER_M, RASTER_N } Raster;

/* One value of one key. */
typedef struct Setting {
    bool given; /* false for a key that is absent or `auto` */
    Location at;
    /* A count, 0 or 1, a TypeId, layout bits, or one of the enums above. */
    int64_t number;
    int dims[3];      /* tile and mma (3), the others (2); each from 1 to 65536 */
    const char *text; /* an epilogue; or the name of a type that implies mx scales */
    const struct Epilogue *epilogue;
} Setting;

/* One value for every key: one point of a config's matrix. */
typedef struct Spec {
    Setting keys[KEY_COUNT];
} Spec;

/* The words that may stand before an `=`: the keys, and then these. */
enum {
    WORD_TYPE = KEY_COUNT,
    WORD_SCALE,
    WORD_SHAPES,
    WORD_BATCHES,
    WORD_GROUPS,
    /* These are a layer's. It needs the first four, and only `tokens` takes a list. */
    WORD_EXPERTS,
    WORD_TOP_K,
    WORD_HIDDEN,
    WORD_INTERMEDIATE,
    WORD_SHARED_EXPERTS,
    WORD_ACTIVATION,
    WORD_TOKENS,
    WORD_COUNT,
    WORD_FIRST_OF_LAYER = WORD_EXPERTS,
};

typedef enum Grouping { GROUPED_NOT, GROUPED_M, GROUPED_K } Grouping;

typedef enum KeyForm {
    FORM_TYPE,
    FORM_LAYOUT,
    FORM_COUNT,
    FORM_YES_NO, /* or a third word, which follows those two in `choices` */
    FORM_CHOICE,
    FORM_DIMS,
    FORM_EPILOGUE,
    FORM_SHAPES,
} KeyForm;

enum { MAX_DIM = 65536, MAX_CHOICES = 6 };
#define MAX_EXTENT ((int64_t)1 << 40)

typedef struct KeyInfo {
    const char *name;
    KeyForm form;
    const char *help;
    const char *choices[MAX_CHOICES + 1]; /* They follow their enum, and end in NULL. */
    int64_t least, most;                  /* A count lies within these. */
    bool power_of_two;
    int64_t multiple; /* If this is not 0, it divides a count, or the last of the dims. */
    int dims;
    const char *axes, *example; /* A key of dims has these. */
    const TypeId *types;        /* Where the choices name types, these are they. */
} KeyInfo;

/* `word` is a KeyId, or one of the words after them. */
const KeyInfo *key_info(int word);
/* What the key can hold, in words: "yes or no". */
const char *key_values(Arena *arena, int word);

const char *key_name(KeyId key);
/* This is for a key whose choices name types. */
const ElementType *key_type_or(const Spec *spec, KeyId key, const ElementType *otherwise);
/* A value as a clean config would spell it: "256x256x64", "yes", "bf16". */
const char *key_spell(Arena *arena, KeyId key, const Setting *setting);

/* The given keys from `first` to before `end`: "tile = 64x64x32, stages = 2". */
const char *keys_spell(Arena *arena, const Spec *spec, KeyId first, KeyId end);

#endif
