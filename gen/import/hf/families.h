/* What config.json does not say of a model, and what its code in transformers does. */
#ifndef IMPORT_HF_FAMILIES_H
#define IMPORT_HF_FAMILIES_H

#include "base/json_read.h"

/* A checkpoint's names for its modules. Those that it stores as one have one name. */
typedef struct ModuleNames {
    const char *root, *layers, *head;
    const char *attention, *q, *k, *v, *out;
    const char *mlp, *gate, *up, *down; /* A NULL gate means that there is none. */
    const char *experts, *expert[3];
    const char *shared; /* Its modules are named as an expert's. */
} ModuleNames;

typedef enum FamilyTrait {
    TRAIT_EXPERTS = 1 << 0,
    TRAIT_LATENT = 1 << 1,          /* MLA */
    TRAIT_INDEXER = 1 << 2,         /* DeepSeek's sparse attention */
    TRAIT_DELTA_NET = 1 << 3,       /* Most layers have linear attention, and q has a gate. */
    TRAIT_SHARED_GATE = 1 << 4,     /* A sigmoid weighs the shared expert. */
    TRAIT_CONV1D = 1 << 5,          /* Unless quantised, a layer's weights are [in][out]. */
    TRAIT_EXPERTS_IN_OUT = 1 << 6,  /* The same holds for its experts'. */
    TRAIT_CLAMPED = 1 << 7,         /* gpt-oss's experts and router */
    TRAIT_GELU_IS_TANH = 1 << 8,    /* "gelu" means the approximation. */
    TRAIT_F32_LOGITS = 1 << 9,      /* of the router */
    TRAIT_F32_ROUTER = 1 << 10,     /* Its weights are of f32 too. */
    TRAIT_SPARSE_MIXER = 1 << 11,   /* Phi's routing */
    TRAIT_WIDE_EXPERTS = 1 << 12,   /* Their size is intermediate_size. */
    TRAIT_WEIGHS_FIRST = 1 << 13,   /* The routing weights multiply the tokens, as in Llama 4. */
    TRAIT_GLOBAL_HEADS = 1 << 14,   /* Layers of full attention have heads of their own. */
    TRAIT_EXPERTS_BESIDE = 1 << 15, /* A layer with experts keeps its dense block. */
} FamilyTrait;

typedef struct Family {
    const char *model_types; /* with blanks between them */
    const ModuleNames *names;
    unsigned traits;
    /* Each names the setting that turns a bias on; "" means always, and NULL never. */
    const char *qkv_bias, *out_bias, *mlp_bias, *head_bias;
    const char *type;     /* Its releases have this, and do not say so; or NULL. */
    const char *defaults; /* They are the members of a JSON object, with ' for each quote. */
} Family;

/* NULL if there is none. */
const Family *family_find(const char *model_type);

const JsonValue *family_defaults(Arena *arena, const Family *family);

#endif
