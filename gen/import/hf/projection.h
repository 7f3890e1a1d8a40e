/* From a model's linear modules to the products of one tensor-parallel shard. */
#ifndef IMPORT_HF_PROJECTION_H
#define IMPORT_HF_PROJECTION_H

#include "import/gathering.h"
#include "import/hf/families.h"
#include "import/hf/quantization.h"
#include "import/hf/settings.h"

enum { PROJECTION_MAX_PARTS = 4 };

typedef struct HfModel {
    Importer *importer;
    Gathering *gathering;
    HfSettings settings;
    const char *model_type;
    const Family *family;
    Quantization quantization;

    int64_t hidden, ranks;
    Range tokens;
    int layer; /* It is being read; -1 stands for what follows the layers. */
} HfModel;

typedef struct ProjectionPart {
    const char *module;
    int64_t n; /* in one shard */
} ProjectionPart;

/* The modules of a block that take the same input, side by side along N. */
typedef struct Projection {
    const char *name, *comment;
    const char *block;
    ProjectionPart parts[PROJECTION_MAX_PARTS];
    const char *fused; /* vLLM calls them this together. */
    Role role;
    int64_t k; /* in one shard */
    bool replicated, splits_k;
    bool bias;
    const char *op; /* It ends the epilogue, or is NULL. */
    bool gated;
    const char *c_type; /* NULL stands for the model's type. */
} Projection;

bool hf_has(const HfModel *model, FamilyTrait trait);

/* Whether a bias is there, by the rule that Family has for it. */
bool hf_bias(const HfModel *model, const char *rule);

/* This layer's item of a list of words, or NULL if there is no such list. */
const char *hf_of_layer(const HfModel *model, const char *keys);

/* The scheme of a module in the current layer. `block` and `fused` may be NULL. */
Scheme projection_scheme(const HfModel *model, const char *block, const char *name,
                         const char *fused, Role role);

/* One shard of the size between two products, of which the second has this scheme. */
int64_t projection_shard(const HfModel *model, int64_t size, const Scheme *second);

/* Narrows the scales until each part and each shard starts with its own. False after a refusal. */
bool projection_fit(const HfModel *model, const Projection *projection, Scheme *scheme);

/* Sets the keys of the types and the scales. */
Imported projection_operation(const HfModel *model, const Projection *projection,
                              const Scheme *scheme);

/* Adds the projection's ops to `epilogue` or to `activation`. */
void projection_add_ops(const HfModel *model, const Projection *projection, const Scheme *scheme,
                        int word, Imported *operation);

/* Notes that the current layer has the operation. */
Gathered *projection_gather(const HfModel *model, const Imported *operation);

/* Does all of that. Parts whose schemes differ become products of their own. */
void projection_add(const HfModel *model, const Projection *projection);

/* The op of the model's activation function. NULL after an error. */
const char *projection_activation(const HfModel *model);

/* Adds the two products of a feed-forward block, as NAME_up and NAME_down. */
void projection_add_mlp(const HfModel *model, const char *name, const char *block, int64_t size);

#endif
