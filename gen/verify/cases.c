#include "verify/cases.h"

#include "base/whole.h"
#include "device/format.h"
#include "dispatch/common.h"
#include "verify/case_list.h"
#include "verify/reference.h"
#include "verify/sample.h"

#include <string.h>

/* A tile group has 8 tiles, and chips have up to 8 XCDs. */
enum { MANY = 65536 + 77 };

/* At, under and over a tile, in all dimensions at once and in each alone. */
static void add_edges(CaseList *list) {
    const int64_t *multiple = list->multiple;
    const int64_t m = list->block[CKRT_M];
    const int64_t n = list->block[CKRT_N];
    const int64_t k = list->tile[CKRT_K];
    case_add(list, TIGHT, m + multiple[CKRT_M], n + multiple[CKRT_N], k + multiple[CKRT_K]);
    case_add(list, PADDED, m, n, k);
    case_add(list, PADDED, m - multiple[CKRT_M], n, k);
    case_add(list, PADDED, m, n - multiple[CKRT_N], k);
    case_add(list, PADDED, m, n, k - multiple[CKRT_K]);
}

static void add_small(CaseList *list) {
    const int64_t *tile = list->tile;
    case_add(list, PADDED, 1, 1, 1);
    case_add(list, TIGHT, 2, 4, 3);
    if (list->operation->problem->sparse != SPARSE_NONE) {
        case_add(list, PADDED, 9, 10, 6); /* Half of the last group of four keeps two values. */
    }
    if (list->plan->entry.access[CKRT_A].min_ld || list->plan->entry.access[CKRT_B].min_ld) {
        /* The vectors of a whole K tile come as near to the end of a matrix as they ever may. */
        case_add(list, TIGHT, 1, 1, tile[CKRT_K] + 1);
    }
    case_add(list, PADDED, tile[CKRT_M] / 2 + 1, tile[CKRT_N] + 1, 0);
    case_add(list, PADDED, 0, tile[CKRT_N], tile[CKRT_K]);
    case_add(list, PADDED, tile[CKRT_M], 0, tile[CKRT_K]);
}

/* Every length of the pipeline's start and tail. Their edges fall all over the tile, where waves,
 * instructions and vectors end. */
static void add_depths(CaseList *list) {
    const int64_t *tile = list->tile;
    const int64_t most = 2 * (int64_t)list->plan->choices.stages + 2;
    for (int64_t k_tiles = 1; k_tiles <= most; ++k_tiles) {
        Case whole = case_sketch(list, tile[CKRT_M], tile[CKRT_N], k_tiles * tile[CKRT_K]);
        Case ragged =
            case_sketch(list, tile[CKRT_M] * k_tiles / (most + 1) + k_tiles % 3,
                        tile[CKRT_N] * (most + 1 - k_tiles) / (most + 1) + k_tiles,
                        k_tiles * tile[CKRT_K] - 1 - k_tiles * 11 % ((tile[CKRT_K] - 1) | 1));
        whole.splits = ragged.splits =
            plan_shares_tiles(&list->plan->choices) && !list->plan->entry.split.splits;
        case_place(list, PADDED, ragged);
        case_place(list, TIGHT, whole);
    }
}

/* Several blocks of scales each way, the last ones partial. */
static void add_blocks(CaseList *list) {
    const Problem *problem = list->operation->problem;
    const Scaling *scales = problem->scales;
    const int64_t k = greatest(scales[CKRT_A].block_k, scales[CKRT_B].block_k);
    if (k > 0 || problem->extras.c_scale || problem->sparse != SPARSE_NONE) {
        case_add(list, PADDED, 19,
                 (problem->gated ? 4 : 2) * greatest(scales[CKRT_B].block_rows, SCALE_BLOCK_SIDE) +
                     24,
                 4 * greatest(k, SCALE_BLOCK_SIDE) + 40);
    }
}

/* A buffer of scales is refilled twice. The second case's shares of K start inside a block. */
static void add_windows(CaseList *list) {
    const Memory *memory = &list->plan->memory;
    int64_t k_tiles = 0;
    for (int i = 0; i < memory->scale_operand_count; ++i) {
        k_tiles = greatest(k_tiles, memory->scale_operands[i].buffer.k_tiles);
    }
    const bool splits =
        list->plan->entry.grid == CKRT_GRID_SPLITK && !list->plan->entry.split.splits;
    for (int64_t parts = 1; k_tiles > 0 && parts <= 2; ++parts) {
        Case test =
            case_sketch(list, 19, 24, parts * (2 * k_tiles + 3) * list->tile[CKRT_K] - 37 * parts);
        test.splits = splits ? (uint32_t)parts : 0;
        case_place(list, parts == 1 ? PADDED : TIGHT, test);
    }
}

static void add_magnitudes(CaseList *list, int64_t k, Magnitude a, uint32_t other, Magnitude b) {
    Case test = case_sketch(list, 19, 24, k);
    test.places[CKRT_A].magnitude = a;
    test.places[other].magnitude = b;
    list->kind_start = list->count;
    case_place(list, TIGHT, test);
}

/* Integer accumulators that pass 24 bits and then 31, subnormal f16, and weights that lie outside
 * the range of the type that they are widened to. */
static void add_extremes(CaseList *list) {
    const Problem *problem = list->operation->problem;
    const int64_t k = list->tile[CKRT_K];
    const uint32_t b_scale = (uint32_t)problem->extras.scales[CKRT_B];
    if (reference_sums_integers(problem)) {
        const double product =
            format_largest(problem->types[CKRT_A]) * format_largest(problem->types[CKRT_B]);
        add_magnitudes(list, (int64_t)(0x1p25 / product), MAGNITUDE_HUGE, CKRT_B, MAGNITUDE_HUGE);
        if (product > 0x1p13 && problem->sparse == SPARSE_NONE) {
            add_magnitudes(list, (int64_t)(0x1p31 / product), MAGNITUDE_HUGE, CKRT_B,
                           MAGNITUDE_HUGE);
        }
    } else if (problem->scales[CKRT_B].place == SCALED_AS_WIDENED) {
        add_magnitudes(list, k, MAGNITUDE_HUGE, b_scale, MAGNITUDE_TINY);
        add_magnitudes(list, k, MAGNITUDE_TINY, b_scale, MAGNITUDE_HUGE);
    } else if (problem->mma_types[CKRT_A]->id == TYPE_F16 && !problem->may_flush) {
        add_magnitudes(list, k, MAGNITUDE_TINY, CKRT_B, MAGNITUDE_USUAL);
        add_magnitudes(list, k, MAGNITUDE_USUAL, CKRT_B, MAGNITUDE_TINY);
        if (problem->types[CKRT_A]->id == TYPE_F16 && problem->types[CKRT_B]->id == TYPE_F16) {
            add_magnitudes(list, k, MAGNITUDE_HUGE, CKRT_B, MAGNITUDE_TINY);
        }
    }
}

static void add_grids(CaseList *list) {
    static const int64_t counts[][2] = {{TILE_GROUP + 1, TILE_GROUP + 3},
                                        {2, 3},
                                        {2 * TILE_GROUP + 3, 3},
                                        {2, 2 * (int64_t)TILE_GROUP}};
    for (size_t i = 0; i < COUNT_OF(counts); ++i) {
        case_add(list, i % 2 ? TIGHT : PADDED,
                 counts[i][0] * list->block[CKRT_M] - (int64_t)(i % 3),
                 counts[i][1] * list->block[CKRT_N] - (int64_t)(i % 4), list->tile[CKRT_K]);
    }
}

static bool may_broadcast(const Problem *problem, uint32_t index) {
    const ckrt_operand *operand = &problem->operands[index];
    return !operand->written && (operand->strided || operand->by_pointer);
}

/* Each input is broadcast in one of the first two. The last has more batches than a grid's axis. */
static void add_batches(CaseList *list) {
    const Problem *problem = list->operation->problem;
    const int64_t *tile = list->tile;
    for (uint32_t variant = 0; !problem->grouped && variant < 2; ++variant) {
        Case test = case_sketch(list, tile[CKRT_M] / 2 + (variant ? 0 : tile[CKRT_M]),
                                tile[CKRT_N] - 3, 2 * tile[CKRT_K] + 5);
        test.batch = 2 + variant;
        for (uint32_t i = 0; i < problem->operand_count; ++i) {
            test.places[i].stride = may_broadcast(problem, i) && i % 2 == variant ? BROADCAST : 0;
        }
        case_place(list, variant ? TIGHT : PADDED, test);
    }
    Case many = case_sketch(list, 1, 2, 1);
    const int64_t *extent = many.shape.extent;
    many.batch = MANY;
    many.vast = true;
    if (!problem_has_groups(problem) &&
        (extent[0] + 16) * (extent[1] + 16) + (extent[0] + extent[1]) * extent[2] < 1024) {
        for (uint32_t i = CKRT_B; i < problem->operand_count; ++i) {
            many.places[i].stride = problem->operands[i].written ? 0 : BROADCAST;
        }
        many.places[CKRT_A].stride = problem->sparse == SPARSE_A ? BROADCAST : 0;
        case_place(list, TIGHT, many);
    }
}

/* Each batch has tensors of its own, and a workgroup that takes several tiles crosses batches. With
 * a K of 0, the arrays of the factors are NULL. */
static void add_pointers(CaseList *list) {
    const int64_t *tile = list->tile;
    const ckrt_grid grid = list->plan->entry.grid;
    for (int64_t variant = 0; list->operation->problem->batch_pointers && variant < 3; ++variant) {
        Case test =
            case_sketch(list, tile[CKRT_M] / 2 + 1, variant == 1 ? tile[CKRT_N] + 2 : tile[CKRT_N],
                        variant < 2 ? tile[CKRT_K] + 3 * variant : 0);
        test.batch = 5 - variant;
        test.cus = grid == CKRT_GRID_PERSISTENT || grid == CKRT_GRID_STREAMK;
        case_place(list, variant == 1 ? TIGHT : PADDED, test);
    }
}

static void add_rows(CaseList *list, const int64_t *rows, int64_t groups, int64_t spare,
                     bool broadcast) {
    const Problem *problem = list->operation->problem;
    int64_t *kept = ARENA_NEW(list->arena, int64_t, (size_t)groups);
    int64_t m = spare;
    for (int64_t i = 0; i < groups; ++i) {
        kept[i] = round_up(rows[i], list->multiple[CKRT_M]);
        m += kept[i];
    }
    Case test = case_sketch(list, m, list->tile[CKRT_N] - 2, list->tile[CKRT_K] + 9);
    test.batch = groups;
    test.counts = kept;
    Tensor tensors[CKRT_MAX_OPERANDS];
    tensors_describe(problem, &test, tensors);
    for (uint32_t i = 0; broadcast && i < problem->operand_count; ++i) {
        test.places[i].stride = tensors[i].has_planes ? BROADCAST : 0;
    }
    case_place(list, spare % 2 ? TIGHT : PADDED, test);
}

/* Four in a row meet every mix of indices. */
static void add_groups(CaseList *list) {
    enum { EXPERTS = 300 };
    if (!list->operation->problem->grouped) {
        return;
    }
    const int64_t m = list->block[CKRT_M];
    int64_t sparse[EXPERTS] = {[63] = 2, [64] = 1, [257] = 3};
    for (int64_t variant = 0; variant < 4; ++variant) {
        add_rows(list, (const int64_t[]){m + 1 - variant, 0, 1 + variant}, 3, variant * 7,
                 variant == 3);
    }
    add_rows(list, (const int64_t[]){0, 0}, 2, m, false);
    add_rows(list, (const int64_t[]){0, m, 0, 0}, 4, 2 * m, false);
    add_rows(list, (const int64_t[]){162, 0, 2577, 446, 0, 83}, 6, 0, false);
    add_rows(list, sparse, list->operation->problem->fixed[CKRT_K] ? 65 : EXPERTS, 1, true);
}

static void add_stretches(CaseList *list, const int64_t *depths, int64_t groups, int64_t spare) {
    const int64_t fixed = list->operation->problem->fixed[CKRT_K];
    int64_t *kept = ARENA_NEW(list->arena, int64_t, (size_t)groups);
    int64_t k = 0;
    for (int64_t i = 0; i < groups; ++i) {
        kept[i] = fixed ? least(depths[i], fixed - k) : depths[i];
        k += kept[i];
    }
    const bool few = groups < 8;
    Case test = case_sketch(list, few ? list->tile[CKRT_M] / 2 + 3 : 3,
                            few ? list->tile[CKRT_N] - 2 : 5, k + spare);
    const ckrt_kernel *kernel = &list->plan->entry;
    test.batch = groups;
    test.counts = kept;
    test.cus = kernel->grid == CKRT_GRID_PERSISTENT && few;
    test.splits = kernel->grid == CKRT_GRID_SPLITK && !kernel->split.splits && few ? 3 : 0;
    case_place(list, spare % 2 ? TIGHT : PADDED, test);
}

/* Groups along K start inside K tiles and vectors, are empty, and leave some of K over. */
static void add_k_groups(CaseList *list) {
    enum { EXPERTS = 300 };
    const int64_t k = list->tile[CKRT_K];
    const int64_t stages = list->plan->choices.stages;
    if (list->operation->problem->grouped_k) {
        add_stretches(list, (const int64_t[]){k + 1, 0, 3, (stages + 1) * k - 1, k}, 5, 0);
        add_stretches(list, (const int64_t[]){0, 2 * k + 5, 1, 0}, 4, 7);
        add_stretches(list, (const int64_t[]){0, 0}, 2, k);
        add_stretches(list,
                      (const int64_t[EXPERTS]){[63] = 2, [64] = 1, [257] = 3, [EXPERTS - 1] = 5},
                      EXPERTS, 1);
    }
}

/* Totals are judged only where every tile runs, as it does in a case that is repeated. */
static void add_totals(CaseList *list) {
    const Problem *problem = list->operation->problem;
    for (int64_t variant = 0; plan_has_step(problem, STEP_TOTAL) && variant < 2; ++variant) {
        const int64_t m = variant ? list->tile[CKRT_M] / 2 + 1 : list->block[CKRT_M] + 19;
        Case test = case_sketch(list, problem->grouped ? 2 * m : m,
                                list->block[CKRT_N] + 6 + 2 * variant, 8);
        test.batch = problem->grouped || variant ? 2 : 0;
        test.repeats = 1;
        case_place(list, variant ? TIGHT : PADDED, test);
    }
}

/* These splits are uneven, of one K tile each, or empty. */
static void add_splits(CaseList *list) {
    const int64_t *tile = list->tile;
    const ckrt_kernel *kernel = &list->plan->entry;
    static const uint32_t open[][2] = {{2, 3}, {5, 3}, {3, 3}, {4, 11}, {16, 17}, {0, 32}};
    const uint32_t own = kernel->split.splits;
    for (size_t i = 0; kernel->grid == CKRT_GRID_SPLITK && i < COUNT_OF(open); ++i) {
        const int64_t k_tiles =
            own ? (int64_t[]){own + 1, own, 2 * own + 1, 0, 0, 0}[i] : open[i][1];
        Case test =
            case_sketch(list, i == 0 ? tile[CKRT_M] + 3 : 5, tile[CKRT_N] + (i == 1 ? 7 : -1),
                        k_tiles * tile[CKRT_K] - (int64_t)(i % 2 * 3));
        test.splits = own ? 0 : open[i][0];
        test.batch = i == 2 ? 2 : 0;
        test.repeats = i == 2 ? 2 : 0;
        if (k_tiles > 0) {
            case_place(list, i % 2 ? TIGHT : PADDED, test);
        }
    }
}

/* On small devices, some workgroups take more tiles than others, and stream-K cuts tiles at every
 * kind of place. Depths that are no multiple of the stages start each tile in another stage.
 */
static void add_small_devices(CaseList *list, uint32_t cus) {
    enum { ALL = UINT16_MAX };
    const ckrt_kernel *kernel = &list->plan->entry;
    const int64_t size =
        greatest(kernel->cluster[CKRT_M], 1) * greatest(kernel->cluster[CKRT_N], 1);
    const int64_t stages = list->plan->choices.stages;
    /* CUs for each workgroup of a cluster, or 0 for all; half rounds of blocks; K tiles; the
     * shares of stream-K, or 0 to leave them to the launch. */
    const int64_t grids[][4] = {{1, 7, stages + 1, 0}, {3, 3, 3, ALL}, {1, 4, 0, ALL},
                                {20, 0, 37, ALL},      {2, 1, 7, ALL}, {0, 5, 1, 0},
                                {5, 1, 7, ALL},        {6, 2, 5, 3},   {9, 2, 64, 0}};
    for (size_t i = 0; i < COUNT_OF(grids); ++i) {
        const int64_t used = grids[i][0] ? grids[i][0] * size : cus;
        const int64_t held = greatest(used * greatest(kernel->resident, 1) / size, 1);
        const int64_t blocks = held * grids[i][1] / 2 + 1;
        const int64_t down = blocks > TILE_GROUP && grids[i][1] != 2 ? TILE_GROUP + 1 : 1;
        Case test =
            case_sketch(list, down * list->block[CKRT_M] - (int64_t)i,
                        divide_up(blocks, down) * list->block[CKRT_N] - (int64_t)i,
                        greatest(grids[i][2] * list->tile[CKRT_K] - (int64_t)(i % 2 * 7), 0));
        test.cus = grids[i][0] ? (uint32_t)least(used, cus) : 0;
        const bool streams = kernel->grid == CKRT_GRID_STREAMK;
        test.splits = streams ? (uint32_t)grids[i][3] : 0;
        test.repeats = streams && grids[i][2] == 7 ? 2 : 0;
        if (streams || (kernel->grid == CKRT_GRID_PERSISTENT && grids[i][1] > 2)) {
            case_place(list, i % 2 ? PADDED : TIGHT, test);
        }
    }
}

/* One matrix at a time has lines so far apart that offsets pass 32 bits, or as far apart as the
 * kernel allows. Then all batches are that far apart. */
static void add_vast(CaseList *list) {
    const Problem *problem = list->operation->problem;
    const int64_t *tile = list->tile;
    Tensor tensors[CKRT_MAX_OPERANDS];
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        const ckrt_dim outer = problem->operands[i].outer;
        int64_t extent[CKRT_DIMS] = {9, 10, tile[CKRT_K] + 1};
        extent[outer] = tile[outer] + 2;
        Case test = case_sketch(list, extent[CKRT_M], extent[CKRT_N], extent[CKRT_K]);
        case_space_out(list, PADDED, &test);
        tensors_describe(problem, &test, tensors);
        const int64_t max_ld = list->plan->entry.access[i].max_ld;
        const int64_t ld = (INT64_C(1) << 32) / greatest(tensors[i].lines - 2, 1);
        const int64_t unit = case_alignment(list, i);
        test.places[i].ld =
            max_ld && max_ld < ld + unit ? max_ld / unit * unit : round_up(ld, unit);
        test.vast = true;
        if (tensors[i].present && tensors[i].has_ld &&
            (i <= CKRT_C || tensors[i].purpose == FOR_MATRIX)) {
            case_keep(list, &test);
        }
    }
    Case test = case_sketch(list, 9, 10, tile[CKRT_K]);
    test.batch = 2;
    case_space_out(list, PADDED, &test);
    tensors_describe(problem, &test, tensors);
    for (uint32_t i = CKRT_A; i <= CKRT_C; ++i) {
        test.places[i].stride =
            tensors[i].has_planes
                ? tensors[i].stride + (INT64_C(1) << 35) / low_bit(tensors[i].type->bits)
                : 0;
    }
    test.vast = true;
    case_keep(list, &test);
}

Case *cases_for_kernel(Arena *arena, const Plan *plan, const OperationPlan *operation, uint32_t cus,
                       size_t *count) {
    void (*const kinds[])(CaseList *) = {
        add_edges,  add_small, add_groups, add_k_groups, add_totals, add_batches,  add_pointers,
        add_splits, add_grids, add_blocks, add_windows,  add_depths, add_extremes, add_vast};
    const ckrt_kernel *kernel = &plan->entry;
    CaseList list = {.arena = arena, .plan = plan, .operation = operation};
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        list.tile[dim] = kernel->tile[dim];
        list.multiple[dim] = greatest(kernel->multiple[dim], 1);
    }
    for (int dim = CKRT_M; dim <= CKRT_N; ++dim) {
        list.block[dim] = list.tile[dim] * greatest(kernel->cluster[dim], 1);
    }
    for (size_t i = 0; i < COUNT_OF(kinds); ++i, list.kind_start = list.count) {
        kinds[i](&list);
    }
    add_small_devices(&list, cus);
    *count = list.count;
    return list.cases;
}

Case case_of_shape(Arena *arena, const Problem *problem, const Shape *shape) {
    static const int64_t sixteenths[] = {3, 0, 9, 4};
    Case test = {.batch = shape->batch > 1 || problem_has_groups(problem) ? shape->batch : 0};
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        test.shape.extent[dim] = shape->extent[dim] ? shape->extent[dim] : problem->fixed[dim];
    }
    if (problem_has_groups(problem) && !shape->batch) {
        const int64_t all = test.shape.extent[case_grouped_dim(problem)];
        int64_t *counts = ARENA_NEW(arena, int64_t, COUNT_OF(sixteenths));
        counts[0] = all;
        for (size_t i = 1; i < COUNT_OF(sixteenths); ++i) {
            counts[i] = all * sixteenths[i] / 16;
            counts[0] -= counts[i];
        }
        test.counts = counts;
        test.batch = COUNT_OF(sixteenths);
    }
    return test;
}

Case *cases_for_dispatch(Arena *arena, const OperationPlan *operation, size_t *count) {
    static const Shape shapes[] = {
        {.extent = {256, 256, 256}}, {.extent = {1, 1, 1}}, {.extent = {67, 129, 133}}};
    const Problem *problem = operation->problem;
    Case *cases = NULL;
    *count = 0;
    for (size_t i = 0; i < COUNT_OF(shapes) + problem->operand_count; ++i) {
        const Shape shape = case_fit_shape(
            problem, i < COUNT_OF(shapes) ? shapes[i] : (Shape){.extent = {32, 64, 64}});
        Case test = case_of_shape(arena, problem, &shape);
        if (i >= COUNT_OF(shapes)) {
            const size_t operand = i - COUNT_OF(shapes);
            const ckrt_operand *own = &problem->operands[operand];
            const bool stays_aligned = own->by_pointer && own->form == CKRT_FORM_PACKED;
            test.places[operand].offset =
                stays_aligned ? 0 : type_byte_group(problem->types[operand]);
            test.places[operand].given = problem->operands[operand].optional;
        }
        test.batch = problem->batch_pointers && !problem_has_groups(problem) ? 3 : test.batch;
        ARENA_PUSH(arena, cases, *count, test);
    }
    return cases;
}
