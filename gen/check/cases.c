#include "check/cases.h"

#include <inttypes.h>
#include <string.h>

/* Rasters walk tiles in groups of 8, and chips have up to 8 dies. */
enum { RASTER_GROUP = 8, ANY_ALIGNMENT = 4096 };

typedef enum Spacing {
    TIGHT,  /* lines as close as the kernel's alignment allows */
    PADDED, /* a gap after each line, and nothing better aligned than the kernel asks */
} Spacing;

typedef struct CaseList {
    Arena *arena;
    const Plan *plan;
    const ckrt_operation *operation;
    int64_t tile[CKRT_DIMS];
    int64_t block[2]; /* the extents of a cluster's tiles */
    int64_t step[CKRT_DIMS];
    Case *cases;
    size_t count;
} CaseList;

static int64_t round_up(int64_t value, int64_t step) {
    return (value + step - 1) / step * step;
}

static int64_t at_least_one(int64_t value) {
    return value > 1 ? value : 1;
}

ckrt_problem case_problem(const Case *test, const ckrt_operation *operation) {
    ckrt_problem problem = {0};
    memcpy(problem.extent, test->shape.extent, sizeof problem.extent);
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        const int64_t offset_bytes = test->offset[i] * operation->operands[i].element_bits / 8;
        const uintptr_t address = (uintptr_t)(ANY_ALIGNMENT + offset_bytes);
        problem.tensors[i] = (ckrt_tensor){.data = (const void *)address, .ld = test->ld[i]};
    }
    return problem;
}

const char *shape_spell(Arena *arena, const Shape *shape) {
    return arena_format(arena, "%" PRId64 "x%" PRId64 "x%" PRId64, shape->extent[CKRT_M],
                        shape->extent[CKRT_N], shape->extent[CKRT_K]);
}

/* In elements. */
static int64_t alignment(const CaseList *list, uint32_t operand) {
    const int64_t bytes = at_least_one(list->plan->entry.access[operand].align_bytes);
    return at_least_one(bytes * 8 / list->operation->operands[operand].element_bits);
}

static Case make_case(const CaseList *list, Spacing spacing, int64_t m, int64_t n, int64_t k) {
    Case test = {.shape = {{m, n, k}}};
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        test.shape.extent[dim] = round_up(test.shape.extent[dim], list->step[dim]);
    }
    for (uint32_t i = 0; i < list->operation->operand_count; ++i) {
        const int64_t unit = alignment(list, i);
        const int64_t inner = test.shape.extent[list->operation->operands[i].inner];
        const int64_t units = round_up(inner, unit) / unit;
        test.ld[i] = unit * (spacing == PADDED ? (units + 1 + i) | 1 : units);
        test.offset[i] = spacing == PADDED ? unit : 0;
    }
    return test;
}

static bool same_case(const Case *a, const Case *b) {
    return memcmp(&a->shape, &b->shape, sizeof a->shape) == 0 &&
           memcmp(a->ld, b->ld, sizeof a->ld) == 0 &&
           memcmp(a->offset, b->offset, sizeof a->offset) == 0;
}

static void keep(CaseList *list, Case test) {
    for (size_t i = 0; i < list->count; ++i) {
        if (same_case(&list->cases[i], &test)) {
            return;
        }
    }
    ckrt_problem problem = case_problem(&test, list->operation);
    if (ckrt_resolve(list->operation, &problem) == CKRT_OK &&
        ckrt_accepts(list->operation, &list->plan->entry, &problem, NULL, 0)) {
        ARENA_PUSH(list->arena, list->cases, list->count, test);
    }
}

static void add(CaseList *list, Spacing spacing, int64_t m, int64_t n, int64_t k) {
    keep(list, make_case(list, spacing, m, n, k));
}

static void add_small(CaseList *list) {
    const int64_t *tile = list->tile;
    add(list, TIGHT, 1, 1, 1);
    add(list, PADDED, 1, 1, 1);
    add(list, TIGHT, 2, 4, 3);
    add(list, PADDED, tile[CKRT_M] + 1, tile[CKRT_N] + 1, 0);
    add(list, PADDED, 0, tile[CKRT_N], tile[CKRT_K]);
    add(list, PADDED, tile[CKRT_M], 0, tile[CKRT_K]);
}

/* Under, at and over a size, in each dimension alone and in all at once. */
static void add_edges(CaseList *list, int64_t m, int64_t n, int64_t k) {
    const int64_t *step = list->step;
    add(list, TIGHT, m, n, k);
    add(list, PADDED, m, n, k);
    for (int sign = -1; sign <= 1; sign += 2) {
        const int64_t near_m = m + sign * step[CKRT_M];
        const int64_t near_n = n + sign * step[CKRT_N];
        const int64_t near_k = k + sign * step[CKRT_K];
        add(list, PADDED, near_m, n, k);
        add(list, PADDED, m, near_n, k);
        add(list, PADDED, m, n, near_k);
        add(list, TIGHT, near_m, near_n, near_k);
    }
}

/* Edges inside a tile, where waves, instructions and vectors end. */
static void add_inner_edges(CaseList *list) {
    const int64_t *tile = list->tile;
    for (int64_t i = 1; i < 8; ++i) {
        add(list, PADDED, tile[CKRT_M] * i / 8 + i % 3, tile[CKRT_N] * (8 - i) / 8 + i,
            tile[CKRT_K] * i / 8 + 8 - i);
    }
}

/* Every length of the pipeline's start and tail, with a whole last step and with a ragged one. */
static void add_depths(CaseList *list) {
    const int64_t *tile = list->tile;
    for (int64_t steps = 1; steps <= 2 * (int64_t)list->plan->choices.stages + 2; ++steps) {
        const int64_t k = steps * tile[CKRT_K];
        add(list, TIGHT, tile[CKRT_M], tile[CKRT_N], k);
        add(list, PADDED, tile[CKRT_M] - 1, tile[CKRT_N] - 1, k - 1 - steps * 11 % tile[CKRT_K]);
    }
}

static void add_grids(CaseList *list) {
    static const int64_t counts[][2] = {{2, 3},
                                        {RASTER_GROUP, 2},
                                        {RASTER_GROUP + 1, RASTER_GROUP + 3},
                                        {2 * RASTER_GROUP + 3, 3},
                                        {3, 2 * RASTER_GROUP + 1}};
    for (size_t i = 0; i < COUNT_OF(counts); ++i) {
        add(list, i % 2 ? TIGHT : PADDED, counts[i][0] * list->block[CKRT_M] - (int64_t)(i % 3),
            counts[i][1] * list->block[CKRT_N] - (int64_t)(i % 4), list->tile[CKRT_K]);
    }
}

/* Some workgroups take three tiles and some four. The first two depths are no multiple of the
 * stages, so each tile starts elsewhere in their ring. */
static void add_turns(CaseList *list, uint32_t cus) {
    const ckrt_kernel *kernel = &list->plan->entry;
    const int64_t cluster = list->block[CKRT_M] / list->tile[CKRT_M] * //
                            (list->block[CKRT_N] / list->tile[CKRT_N]);
    const int64_t resident = at_least_one(cus * at_least_one(kernel->resident) / cluster);
    const int64_t across = RASTER_GROUP + 5;
    const int64_t down = 3 * resident / across + 1;
    const int64_t stages = list->plan->choices.stages;
    const int64_t m = down * list->block[CKRT_M];
    const int64_t n = across * list->block[CKRT_N];
    add(list, TIGHT, m, n, list->tile[CKRT_K]);
    add(list, PADDED, m - 3, n - 5, (2 * stages + 1) * list->tile[CKRT_K] - 7);
    add(list, TIGHT, m - list->tile[CKRT_M], n - list->tile[CKRT_N], stages * list->tile[CKRT_K]);
    add(list, TIGHT, m, n, 0);
}

/* One operand at a time has lines so far apart that offsets pass 32 bits, or as far apart as the
 * kernel allows. */
static void add_vast(CaseList *list) {
    const int64_t *tile = list->tile;
    for (uint32_t i = 0; i < list->operation->operand_count; ++i) {
        const ckrt_dim outer = list->operation->operands[i].outer;
        int64_t extent[CKRT_DIMS] = {tile[CKRT_M], tile[CKRT_N], tile[CKRT_K] + 1};
        extent[outer] = 2 * tile[outer] + 1;
        Case test = make_case(list, PADDED, extent[CKRT_M], extent[CKRT_N], extent[CKRT_K]);
        const int64_t max_ld = list->plan->entry.access[i].max_ld;
        const int64_t ld = (INT64_C(1) << 32) / (2 * tile[outer]);
        const int64_t unit = alignment(list, i);
        test.ld[i] = max_ld && max_ld < ld + unit ? max_ld / unit * unit : round_up(ld, unit);
        test.vast = true;
        keep(list, test);
    }
}

Case *cases_for_kernel(Arena *arena, const Plan *plan, const ckrt_operation *operation,
                       uint32_t cus, size_t *count) {
    const ckrt_kernel *kernel = &plan->entry;
    CaseList list = {.arena = arena, .plan = plan, .operation = operation};
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        list.tile[dim] = kernel->tile[dim];
        list.step[dim] = at_least_one(kernel->multiple[dim]);
    }
    for (int dim = CKRT_M; dim <= CKRT_N; ++dim) {
        list.block[dim] = list.tile[dim] * at_least_one(kernel->cluster[dim]);
    }
    add_small(&list);
    add_edges(&list, list.tile[CKRT_M], list.tile[CKRT_N], list.tile[CKRT_K]);
    add_edges(&list, list.block[CKRT_M], list.block[CKRT_N], list.tile[CKRT_K]);
    add_inner_edges(&list);
    add_depths(&list);
    add_grids(&list);
    if (kernel->grid == CKRT_GRID_PERSISTENT) {
        add_turns(&list, cus);
    }
    add_vast(&list);
    *count = list.count;
    return list.cases;
}
