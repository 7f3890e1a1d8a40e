/* What a config file holds: the library, and the operations that its sections make. */
#ifndef CONFIG_OPERATIONS_H
#define CONFIG_OPERATIONS_H

#include "config/keys.h"
#include "config/limits.h"
#include "config/ranges.h"
#include "config/tuning.h"
#include "hw/targets.h"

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
} Operation;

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

/* The problem, with one combination of the kernel keys' alternatives. */
Spec config_candidate(const Operation *operation, size_t index);

#endif
