/* A config file, read and checked: the library, and the operations that its sections make. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "config/keys.h"
#include "config/tuning.h"
#include "hw/targets.h"

/* Past these, a config is refused before anything is built. A combination is one operation with one
 * choice of its kernel keys, on one arch. */
enum {
    CONFIG_MAX_NAME_BYTES = 64,
    CONFIG_MAX_SHAPE_RANGES = 1000, /* in one list; each is sampled at up to hundreds of points */
    CONFIG_MAX_OPERATIONS = 10000,
    CONFIG_MAX_COMBINATIONS = 1000000,
};

/* first, first + step, ... up to last, which is one of them. */
typedef struct Range {
    int64_t first, last, step;
} Range;

typedef struct ShapeRange {
    Range m, n, k;
    Location at;
} ShapeRange;

/* One C function of the library: a section, with one value chosen for each problem key. */
typedef struct Operation {
    const char *name;    /* "mlp_up", or "mlp_up_bf16" where the section makes several */
    const char *section; /* "mlp_up"; the operations of one section are neighbours */
    Location at;         /* of the section's header */
    /* The problem keys and `fallback`. a_type and b_type are always given. */
    Spec problem;
    const ShapeRange *shapes;
    size_t shape_count;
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
    Tuning tuning;              /* which the caller may load from there */
    const struct Config *whole; /* the config as it was read, if the caller has narrowed this one */
} Config;

/* Reports every error, and returns whatever was sound, so that the planner can add its own errors
 * to the same run: the caller looks at diag->errors. Never NULL. */
Config *config_load(Arena *arena, const char *path, Diagnostics *diag);
Config *config_parse(Arena *arena, const Source *source, Diagnostics *diag);

/* Whether an operation is the last that its section makes. */
bool config_ends_section(const Config *config, size_t operation);

/* The problem, with one combination of the kernel keys' alternatives. */
Spec config_candidate(const Operation *operation, size_t index);

#endif
