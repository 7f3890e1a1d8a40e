/* What a config file holds: the library, and the operations that its sections make. */
#ifndef CONFIG_OPERATIONS_H
#define CONFIG_OPERATIONS_H

#include "ckrt_table.h"
#include "config/keys.h"
#include "config/limits.h"
#include "config/ranges.h"
#include "config/tuning.h"
#include "hw/targets.h"

/* A layer of experts. Its two products are operations of their own, and neighbours. */
typedef struct Layer {
    const char *name;
    int experts, shared_experts, top_k;
    int64_t hidden, intermediate;
    const Range *tokens;
    size_t token_count;
} Layer;

/* Each token makes so many rows of the products. */
static inline int layer_slots(const Layer *layer) {
    return layer->top_k + layer->shared_experts;
}

static inline int layer_groups(const Layer *layer) {
    return layer->experts + layer->shared_experts;
}

/* One C function of the library: a section, with one value chosen for each problem key. */
typedef struct Operation {
    const char *name;    /* "mlp_up", or "mlp_up_bf16" where the section makes several */
    const char *section; /* "mlp_up"; the operations of one section are neighbours */
    Location at;         /* The section's header stands here. */
    /* The problem keys, `fallback` and `max_kernels`. a_type and b_type are always given. */
    Spec problem;
    const ShapeRange *shapes;
    size_t shape_count;
    const Range *batches; /* `batches`, or `groups` if the operation is grouped */
    size_t batch_count;
    size_t candidate_count; /* the product of the kernel keys' alternatives; at least 1 */
    const struct Section *alternatives;
    const Layer *layer; /* Unless this is NULL, the operation is its product number `product`. */
    int product;
} Operation;

/* What its section's header begins with. */
static inline const char *operation_kind(const Operation *operation) {
    return operation->layer ? "moe" : "gemm";
}

typedef struct Config {
    const Source *source;
    const char *name; /* a C identifier */
    const Target **targets;
    size_t target_count;
    Operation *operations;
    size_t operation_count;
    const char *tuning_path;    /* NULL if it names none */
    Tuning tuning;              /* The caller may load it from there. */
    const struct Config *whole; /* the config as it was read, if the caller has narrowed this one */
} Config;

/* The layer that this operation begins, if the config has its other product too; or NULL. */
static inline const Layer *config_layer_at(const Config *config, size_t index) {
    const Operation *operation = &config->operations[index];
    return index + 1 < config->operation_count && operation[1].layer == operation->layer
               ? operation->layer
               : NULL;
}

/* The problem, with one combination of the kernel keys' alternatives. */
Spec config_candidate(const Operation *operation, size_t index);

#endif
