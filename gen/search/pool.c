/* The kernels worth weighing: for each tile its cheapest plan, and the variants of that one whose
 * worth depends on the shape. */
#include "plan/store/store.h"
#include "search/fit.h"
#include "search/search.h"

#include <string.h>

typedef struct Filling {
    Arena *arena;
    const Request *request;
    Pool *pool;
} Filling;

void pool_add(Arena *arena, Pool *pool, const Plan *plan) {
    Plan *kept = ARENA_NEW(arena, Plan, 1);
    *kept = *plan;
    ARENA_PUSH(arena, pool->plans, pool->count, kept);
}

/* A kernel that came out badly is joined by the next best with its tile, cluster and grid. */
static void add(const Filling *filling, const Plan *plan) {
    pool_add(filling->arena, filling->pool, plan);
    if (!findings_fault(filling->request->findings, plan)) {
        return;
    }
    const Spec keys = plan_keys(plan);
    Spec spec = *filling->request->spec;
    spec.keys[KEY_GRID] = keys.keys[KEY_GRID];
    spec.keys[KEY_REDUCTION] = keys.keys[KEY_REDUCTION];
    Request request = *filling->request;
    request.spec = &spec;
    request.substitutes = true;
    Plan next = {0};
    if (search_tile(&request, plan->choices.tile, plan->choices.cluster, &next, NULL)) {
        pool_add(filling->arena, filling->pool, &next);
    }
}

static bool is_given(const Filling *filling, KeyId key) {
    return filling->request->spec->keys[key].given;
}

/* Sharing a copy pays where it is large. */
static void add_with_clusters(const Filling *filling, const Plan *plan) {
    static const int clusters[][2] = {{2, 1}, {1, 2}, {3, 1}, {1, 3},
                                      {4, 1}, {1, 4}, {2, 2}, {4, 2}};
    enum { PAIRS = 2, IN_LINE = 6, LEAST_SHARED_LINES = 48 };
    const int *tile = plan->choices.tile;
    add(filling, plan);
    if (plan->loop != LOOP_SPECIALISED || is_given(filling, KEY_CLUSTER) ||
        min_int(tile[CKRT_M], tile[CKRT_N]) < LEAST_SHARED_LINES) {
        return;
    }
    /* Pairs are enough where the multiplies take longer than the copies. Ping-pong warpgroups with
     * an unaligned C wait for their stores, and would hold a larger cluster up. */
    const bool uneven =
        plan->memory.output.path == STORE_PATH_SECTORS && plan->tiling.pingpong_groups > 1;
    const double fetching = (double)plan->entry.cost.k_tile_l2 + plan->entry.cost.k_tile_ragged;
    const size_t count = uneven || plan_matrix_cycles(plan) > fetching * 0.75 ? PAIRS
                         : plan_reduces_in_cluster(&plan->choices)            ? IN_LINE
                                                                              : COUNT_OF(clusters);
    Plan trial = *plan;
    for (size_t i = 0; i < count; ++i) {
        memcpy(trial.choices.cluster, clusters[i], sizeof clusters[i]);
        if (plan_fit(&trial, NULL)) {
            add(filling, &trial);
        }
    }
}

/* The cheapest plan with this one's tile, and with `spec` in place of the request's. */
static void add_variant(const Filling *filling, const Plan *plan, const Spec *spec) {
    Request request = *filling->request;
    request.spec = spec;
    request.specialised = true;
    Plan variant = {0};
    if (search_tile(&request, plan->choices.tile, plan->choices.cluster, &variant, NULL)) {
        add_with_clusters(filling, &variant);
    }
}

/* Each ping-pong group is one warpgroup, whose registers leave room only for some stores. */
static void add_pingpong(const Filling *filling, const Plan *plan) {
    if (store_suits_pingpong(plan) && !plan->memory.promotes && !is_given(filling, KEY_SCHEDULER) &&
        !is_given(filling, KEY_WAVES)) {
        Spec spec = *filling->request->spec;
        spec.keys[KEY_SCHEDULER] = (Setting){.given = true, .number = SCHEDULER_PINGPONG};
        spec.keys[KEY_WAVES] = (Setting){.given = true, .dims = {1, 1}};
        spec.keys[KEY_WAVES].dims[plan_first(&plan->choices)] = WGMMA_WARPS;
        add_variant(filling, plan, &spec);
    }
}

/* Tries the same kernel with K split. A warp-specialised pipeline's store and stages may have to
 * change. */
static void add_sharing(const Filling *filling, const Plan *plan, Grid grid, Reduction reduction) {
    Plan trial = *plan;
    trial.choices.grid = grid;
    trial.choices.reduction = reduction;
    if (plan->loop == LOOP_SPECIALISED) {
        static const KeyId kept[] = {KEY_WAVES, KEY_TRANSPOSE_C, KEY_GRID, KEY_REDUCTION};
        const Spec keys = plan_keys(&trial);
        Spec spec = *filling->request->spec;
        for (size_t i = 0; i < COUNT_OF(kept); ++i) {
            spec.keys[kept[i]] = keys.keys[kept[i]];
        }
        add_variant(filling, plan, &spec);
    } else if (plan_fit(&trial, NULL)) {
        add(filling, &trial);
    }
}

/* Small tiles make many rounds, of which a ragged one costs little. The host cannot know which
 * round is the last of a grouped launch. */
static bool may_stream(const Plan *plan) {
    enum { LEAST_ELEMENTS = 128 * 128 };
    const int *tile = plan->choices.tile;
    return (int64_t)tile[CKRT_M] * tile[CKRT_N] >= LEAST_ELEMENTS &&
           !problem_has_groups(plan->problem);
}

static void add_with_variants(const Filling *filling, const Plan *plan) {
    add_with_clusters(filling, plan);
    add_pingpong(filling, plan);
    if (!is_given(filling, KEY_GRID) && !is_given(filling, KEY_SPLIT_K) &&
        !is_given(filling, KEY_REDUCTION) &&
        !(is_given(filling, KEY_TILE) && filling->request->guesses)) {
        add_sharing(filling, plan, GRID_SPLITK,
                    plan->loop == LOOP_SPECIALISED ? REDUCTION_CLUSTER : REDUCTION_ORDERED);
        add_sharing(filling, plan, GRID_SPLITK, REDUCTION_SEPARATE);
        if (may_stream(plan)) {
            add_sharing(filling, plan, GRID_STREAMK, REDUCTION_SEPARATE);
        }
    }
}

static bool differs(const Choices *one, const Choices *other) {
    return one->stages != other->stages || one->k_waves != other->k_waves ||
           one->packed_in_lds != other->packed_in_lds || one->store != other->store ||
           memcmp(one->waves, other->waves, sizeof one->waves) != 0;
}

/* Where a CU holds several workgroups, a small product may still have only one for each. */
static void add_tile(const Filling *filling, const int tile[CKRT_DIMS], Refusal *refusal) {
    Request request = *filling->request;
    const Setting *given = &request.spec->keys[KEY_CLUSTER];
    const int *cluster = given->given ? given->dims : (const int[]){1, 1};
    Plan plan = {0};
    if (!search_tile(&request, tile, cluster, &plan, refusal)) {
        return;
    }
    add_with_variants(filling, &plan);
    Plan lone = {0};
    request.alone = true;
    const bool weighs_shapes = !is_given(filling, KEY_TILE) || !request.guesses;
    if (plan.entry.resident > 1 && weighs_shapes &&
        search_tile(&request, tile, cluster, &lone, NULL) &&
        differs(&plan.choices, &lone.choices)) {
        add_with_variants(filling, &lone);
    }
}

/* A tile that the config names is refused only if it cannot fit. */
static void add_named_tile(const Filling *filling, Refusal *refusal) {
    const int *tile = filling->request->spec->keys[KEY_TILE].dims;
    const size_t before = filling->pool->count;
    add_tile(filling, tile, NULL);
    if (filling->pool->count == before) {
        Request tight = *filling->request;
        tight.room = ROOM_TIGHT;
        add_tile(&(Filling){filling->arena, &tight, filling->pool}, tile, refusal);
    }
}

static void add_rows(const Filling *filling, int m, int n, int row_bytes, Refusal *refusal) {
    const ElementType *const *mma_types = filling->request->problem->mma_types;
    const int tile[] = {
        m, n, row_bytes * 8 / max_int(slot_bits(mma_types[CKRT_A]), slot_bits(mma_types[CKRT_B]))};
    add_tile(filling, tile, refusal);
}

/* One side is a multiple of wgmma's M. The other comes in fine steps, so that the tiles can just
 * fill the device. A K tile has a cache line of each row, or more where that leaves enough stages.
 */
static void add_specialised_tiles(const Filling *filling) {
    enum { COARSE = 64, FINE = 16, MOST_SIDE = 256, DEEP_STAGE_BYTES = 40960 };
    Request request = *filling->request;
    request.specialised = true;
    const Filling specialised = {filling->arena, &request, filling->pool};
    const int growth =
        max_int(1, request.problem->mma_types[CKRT_B]->bits / request.problem->types[CKRT_B]->bits);
    for (int m = FINE; m <= MOST_SIDE; m += FINE) {
        for (int n = m % COARSE ? COARSE : FINE; n <= MOST_SIDE; n += m % COARSE ? COARSE : FINE) {
            int row_bytes = CACHE_LINE_BYTES;
            do {
                add_rows(&specialised, m, n, row_bytes, NULL);
                row_bytes *= 2;
            } while ((m + n / growth) * row_bytes <= DEEP_STAGE_BYTES);
        }
    }
}

/* The L2 bounds AMD's sparse loops, where a row of the sparse operand costs half as much as one of
 * the other. So their best tiles are oblong and as large as will fit, and they have more sides. */
static void add_multistage_tiles(const Filling *filling, Refusal *refusal) {
    static const int sides[] = {16, 32, 64, 96, 128, 192, 256, 48, 160, 224, 320, 384, 512};
    enum { DENSE_SIDES = 7 };
    enum { LEAST_ROW_BYTES = 64, MOST_ROW_BYTES = 512, MOST_STAGE_BYTES = 98304 };
    enum { MOST_THIN_ROWS = 64 };
    const bool amd = !filling->request->target->dialect->cuda_driver;
    const Sparse sparse = amd ? filling->request->problem->sparse : SPARSE_NONE;
    const size_t count = sparse == SPARSE_NONE ? DENSE_SIDES : COUNT_OF(sides);
    for (size_t i = 0; i < count * count; ++i) {
        const int m = sides[i / count];
        const int n = sides[i % count];
        const int rows = (sparse == SPARSE_A ? m / 2 : m) + (sparse == SPARSE_B ? n / 2 : n);
        /* Where loads wait in registers, only a deep K tile keeps enough of a thin tile in flight.
         */
        const bool deep = amd && m + n <= MOST_THIN_ROWS;
        for (int row_bytes = LEAST_ROW_BYTES;
             row_bytes <= MOST_ROW_BYTES << deep && rows * row_bytes <= MOST_STAGE_BYTES;
             row_bytes *= 2) {
            add_rows(filling, m, n, row_bytes, refusal);
        }
    }
}

/* Where wgmma fits, mma.sync is never better, unless it saves realigning an input. */
static bool fill(Arena *arena, const Request *request, Pool *pool, Refusal *refusal) {
    const Filling filling = {arena, request, pool};
    const size_t before = pool->count;
    if (is_given(&filling, KEY_TILE)) {
        add_named_tile(&filling, refusal);
        return pool->count > before;
    }
    if (request->target->tensor_maps) {
        add_specialised_tiles(&filling);
    }
    if (pool->count == before || plan_realigns(pool->plans[before])) {
        Request multistage = *request;
        multistage.multistage = pool->count > before;
        add_multistage_tiles(&(Filling){arena, &multistage, pool}, refusal);
    }
    return pool->count > before;
}

/* False where that would leave an operand under a byte, or halve a vector that is given. */
static bool halve(Request *request, int operand, int times) {
    request->widest[operand] >>= times;
    return times == 0 ||
           (!request->spec->keys[KEY_VECTOR_A + operand].given &&
            request->widest[operand] >= least_vector(request->problem->types[operand]));
}

/* The fewest halvings come first. C takes what it can of them, since the loop does not touch it. */
bool pool_fill(Arena *arena, const Request *request, Pool *pool, Refusal *refusal) {
    enum { MOST_HALVINGS = 3 * 4 };
    for (int halvings = 0; halvings <= (request->narrows ? MOST_HALVINGS : 0); ++halvings) {
        for (int of_inputs = 0; of_inputs <= halvings; ++of_inputs) {
            for (int of_a = 0; of_a <= of_inputs; ++of_a) {
                Request narrow = *request;
                if (halve(&narrow, CKRT_A, of_a) && halve(&narrow, CKRT_B, of_inputs - of_a) &&
                    halve(&narrow, CKRT_C, halvings - of_inputs) &&
                    fill(arena, &narrow, pool, refusal)) {
                    return true;
                }
            }
        }
    }
    return false;
}
