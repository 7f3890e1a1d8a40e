/* The plan of a whole library: the kernels of each operation on each target, and the dispatch
 * table over them. */
#ifndef SEARCH_LIBRARY_PLAN_H
#define SEARCH_LIBRARY_PLAN_H

#include "config/config.h"
#include "search/findings.h"

/* In one library, on all of its archs. They are counted as they are planned. */
enum { PLAN_MAX_KERNELS = 200000 };

/* A combination of alternatives that cannot be built. */
typedef struct Skipped {
    size_t candidate;
    const char *reason;
} Skipped;

typedef struct OperationPlan {
    const Operation *operation;
    const Problem *problem; /* NULL where the target lacks the operation; `skipped` says why */
    const ckrt_operation *table;
    const struct Order *order; /* batch_invariant holds its kernels to this, unless it is NULL. */
    Skipped *skipped;
    size_t skipped_count;
    uint32_t chosen_count;    /* of its kernels, which come first; a tuning file adds the rest */
    const Findings *findings; /* that steered the choice, or NULL */
} OperationPlan;

/* All that a kernel's plan follows from, at a twentieth of its size. */
typedef struct Recipe {
    const char *name;
    const Problem *problem;
    Choices choices;
    uint32_t index;                  /* It counts among the target's kernels. */
    const ckrt_operation *last_user; /* the latest operation to list it */
} Recipe;

/* A small kernel that prepares an operand, or else does a job for a layer. */
typedef struct Helper {
    ckrt_preparing kind;
    const Layer *layer;
    ckrt_layer_helper job;
    const ElementType *type; /* The operand, or the layer's output, is stored as this. */
    int lds_bytes;
    Scaling scaling; /* A quantiser makes these scales. */
    ckrt_kernel entry;
} Helper;

typedef struct TargetPlan {
    const Target *target;
    const Recipe **recipes; /* in the order of table->kernels */
    const Plan **kernels;   /* likewise; an outline has neither these nor table->kernels */
    size_t kernel_count;
    Helper *helpers; /* in table->kernels, they follow those */
    size_t helper_count;
    OperationPlan *operations; /* in the order of the config's */
    const ckrt_target *table;
} TargetPlan;

typedef struct LibraryPlan {
    const Config *config;
    TargetPlan *targets; /* in the order of the config's */
    size_t target_count;
    /* Complete, but that its kernels have neither source nor source_hash. */
    ckrt_table table;
} LibraryPlan;

/* These two serve an outline too. The name may be a helper's. */
const Plan *plan_kernel(Arena *arena, const TargetPlan *target, size_t index);
const char *plan_kernel_name(const TargetPlan *target, size_t index);

/* "tile = 256x256x64, stages = 2", or the problem's keys where the target lacks the operation. */
const char *plan_skipped_settings(Arena *arena, const OperationPlan *plan, const Skipped *skipped);

/* The findings of the kernels that came out badly, and that the operation does without. */
const Finding **plan_passed_over(Arena *arena, const TargetPlan *target,
                                 const OperationPlan *operation, size_t *count);

typedef struct Shape {
    int64_t extent[CKRT_DIMS];
    int64_t batch; /* or the count of groups; 0 where the config lists none */
} Shape;

/* A resolved problem of this shape, with dense, aligned matrices that must not be touched. */
ckrt_status plan_dense_problem(const ckrt_operation *operation, const Shape *shape,
                               ckrt_problem *problem);
/* The kernel that dispatch picks for that. */
ckrt_status plan_dispatch(const ckrt_target *target, const ckrt_operation *operation,
                          const Shape *shape, uint32_t cus, uint32_t *kernel);

/* Samples an operation's `shapes` without repeats: each range's ends and powers of two, and both
 * sides of each point where dispatch on `cus` CUs changes kernel. None if it lists no shapes. */
Shape *plan_sample_shapes(Arena *arena, const TargetPlan *target, const OperationPlan *operation,
                          uint32_t cus, size_t *count);

#endif
