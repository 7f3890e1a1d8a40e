/* Tries the values that each key on auto could take, and keeps the plan that costs least. */
#include "plan/search.h"

#include "plan/passes.h"

#include <math.h>
#include <string.h>

enum { MOST_AUTO_RING_STAGES = 8, WEIGHING_K = 4096 };

typedef struct Search {
    const Request *request;
    Plan trial;
    Plan *best;
    double best_score;
    Refusal *refusal;
} Search;

/* The value of a key, or `otherwise` where it is on auto. */
static int given_or(const Search *search, KeyId key, int otherwise) {
    const Setting *setting = &search->request->spec->keys[key];
    return setting->given ? (int)(setting->number < INT32_MAX ? setting->number : INT32_MAX)
                          : otherwise;
}

/* Throughput counts most, but a small tile often runs with its CU half empty. */
static double score_of(const ckrt_kernel *entry) {
    const double steps = (double)WEIGHING_K / entry->tile[CKRT_K];
    const double busy = steps * entry->cost.step_busy + entry->cost.tile_busy;
    const double latency = steps * entry->cost.step_latency + entry->cost.tile_latency;
    return fmax(busy, latency / entry->resident) + 0.25 * latency;
}

static bool weigh(Search *search) {
    if (!plan_fit(&search->trial, search->refusal)) {
        return false;
    }
    const double score = score_of(&search->trial.entry);
    if (score < search->best_score) {
        search->best_score = score;
        *search->best = search->trial;
    }
    return true;
}

/* A ring takes as many stages as fit. The staged loop may do better with one, and more waves. */
static void try_stages(Search *search) {
    Choices *choices = &search->trial.choices;
    const bool ring = choices->mma.family == FAMILY_WGMMA;
    const int step_bytes = type_bytes(search->trial.problem->fed[CKRT_A]);
    const int64_t stage_bytes = (int64_t)(choices->tile[CKRT_M] + choices->tile[CKRT_N]) *
                                choices->tile[CKRT_K] * step_bytes;
    const int room = (int)(search->trial.target->lds_bytes / stage_bytes);
    const int most = ring ? max_int(2, min_int(room, MOST_AUTO_RING_STAGES)) : 2;
    const int least = given_or(search, KEY_STAGES, ring ? max_int(2, most - 1) : 1);
    for (int stages = given_or(search, KEY_STAGES, most); stages >= least; --stages) {
        choices->stages = stages;
        if (weigh(search) && ring) {
            return;
        }
    }
}

static void try_stores(Search *search) {
    Choices *choices = &search->trial.choices;
    const int widest = search->request->widest[CKRT_C];
    const int last = choices->mma.family == FAMILY_WGMMA ? STORE_CSHUFFLE : STORE_DIRECT;
    for (int store = given_or(search, KEY_STORE, STORE_DIRECT);
         store <= given_or(search, KEY_STORE, last); ++store) {
        const LaneMap sums = plan_sums_map(&choices->mma, choices->transpose_c);
        const int run = store == STORE_DIRECT ? lane_map_run(&sums) : widest;
        choices->store = (Store)store;
        choices->vector[CKRT_C] = given_or(search, KEY_VECTOR_C, min_int(run, widest));
        try_stages(search);
    }
}

/* Unless its N is given, a wgmma spans as much of a warp's stretch as it can. */
static void try_width(Search *search, const Instruction *mma) {
    Choices *choices = &search->trial.choices;
    const Setting *given = &search->request->spec->keys[KEY_MMA];
    choices->mma = *mma;
    if (mma->family == FAMILY_WGMMA) {
        const int second = choices->transpose_c ? CKRT_M : CKRT_N;
        const int stretch = choices->tile[second] / choices->waves[second];
        int n = max_int(WGMMA_N_STEP, min_int(stretch / WGMMA_N_STEP * WGMMA_N_STEP, mma->n));
        while (n > WGMMA_N_STEP && stretch % n != 0) {
            n -= WGMMA_N_STEP;
        }
        choices->mma = instruction_narrowed(mma, given->given ? given->dims[1] : n);
    }
    try_stores(search);
}

static void try_waves(Search *search, const Instruction *mma) {
    static const int counts[][2] = {{2, 2}, {1, 4}, {4, 1}, {2, 4}, {4, 2}, {1, 8},
                                    {8, 1}, {1, 2}, {2, 1}, {1, 1}, {4, 4}};
    const Setting *given = &search->request->spec->keys[KEY_WAVES];
    for (size_t i = 0; i < (given->given ? 1 : COUNT_OF(counts)); ++i) {
        memcpy(search->trial.choices.waves, given->given ? given->dims : counts[i],
               sizeof counts[i]);
        try_width(search, mma);
    }
}

/* A square instruction costs the same either way round, so the longer run along C's rows decides.
 */
static void try_instruction(Search *search, const Instruction *mma) {
    Choices *choices = &search->trial.choices;
    const bool mfma = mma->family == FAMILY_MFMA;
    const bool ring = mma->family == FAMILY_WGMMA;
    const LaneMap plain = plan_sums_map(mma, false);
    const LaneMap swapped = plan_sums_map(mma, true);
    const int better = lane_map_run(&swapped) > lane_map_run(&plain);

    choices->scheduler =
        (Scheduler)given_or(search, KEY_SCHEDULER,
                            mfma && !choices->fallback ? SCHEDULER_INTRAWAVE : SCHEDULER_DEFAULT);
    choices->grid =
        (Grid)given_or(search, KEY_GRID, ring || choices->fallback ? GRID_PERSISTENT : GRID_TILED);
    for (int transpose = given_or(search, KEY_TRANSPOSE_C, ring ? 0 : better);
         transpose <= given_or(search, KEY_TRANSPOSE_C, ring ? 1 : better); ++transpose) {
        choices->transpose_c = transpose;
        try_waves(search, mma);
    }
}

static bool computes(const Request *request, const Instruction *mma) {
    const TypeId type = request->problem->fed[CKRT_A]->id;
    return instruction_on(mma, request->target) &&
           instruction_multiplies(mma, type, type, INSTRUCTION_DENSE);
}

static bool has_shape(const Instruction *mma, const int dims[3]) {
    const bool n_matches = mma->family == FAMILY_WGMMA
                               ? dims[1] % WGMMA_N_STEP == 0 && dims[1] <= mma->n
                               : dims[1] == mma->n;
    return dims[0] == mma->m && n_matches && dims[2] == mma->k;
}

/* On auto, each family offers its smallest form, at the deepest K. That fits most tiles, and the
 * larger forms are no faster, except where the sums have registers of their own: see cost.c. */
static bool is_preferred(const Request *request, const Instruction *mma) {
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *other = instruction_get(i);
        if (computes(request, other) && other->family == mma->family &&
            ((other->m < mma->m && !request->target->separate_accumulators) ||
             (other->m == mma->m && other->k > mma->k))) {
            return false;
        }
    }
    return !(request->fallback && mma->family == FAMILY_WGMMA);
}

static bool refuse_shape(const Request *request, const int dims[3], Refusal *refusal) {
    char shapes[128] = "";
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *mma = instruction_get(i);
        const size_t used = strlen(shapes);
        if (computes(request, mma)) {
            snprintf(shapes + used, sizeof shapes - used,
                     mma->family == FAMILY_WGMMA ? "%s%dx(8, 16, ... %d)x%d" : "%s%dx%dx%d",
                     used ? ", " : "", mma->m, mma->n, mma->k);
        }
    }
    return refuse(refusal, HURDLE_INSTRUCTION, KEY_MMA,
                  "%s has no %dx%dx%d instruction for %s; it has %s", request->target->name,
                  dims[0], dims[1], dims[2], request->problem->fed[CKRT_A]->name, shapes);
}

bool search_tile(const Request *request, const int tile[CKRT_DIMS], const int cluster[2],
                 Plan *best, Refusal *refusal) {
    Search search = {
        .request = request,
        .trial = {.target = request->target, .problem = request->problem},
        .best = best,
        .best_score = INFINITY,
        .refusal = refusal,
    };
    Choices *choices = &search.trial.choices;
    memcpy(choices->tile, tile, sizeof choices->tile);
    memcpy(choices->cluster, cluster, sizeof choices->cluster);
    choices->fallback = request->fallback;
    choices->raster = (Raster)given_or(&search, KEY_RASTER, RASTER_M);
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        choices->pad[d] = given_or(&search, (KeyId)(KEY_PAD_M + d), true);
    }
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        choices->vector[operand] =
            given_or(&search, (KeyId)(KEY_VECTOR_A + operand), request->widest[operand]);
    }

    const Setting *shape = &request->spec->keys[KEY_MMA];
    bool tried = false;
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *mma = instruction_get(i);
        if (computes(request, mma) &&
            (shape->given ? has_shape(mma, shape->dims) : is_preferred(request, mma))) {
            try_instruction(&search, mma);
            tried = true;
        }
    }
    return tried ? search.best_score < INFINITY : refuse_shape(request, shape->dims, refusal);
}

/* A cluster pays only where the tile is large enough for the L2 to be the limit. */
static void add_tile(Arena *arena, const Request *request, const int tile[CKRT_DIMS], Pool *pool,
                     Refusal *refusal) {
    static const int clusters[][2] = {{1, 1}, {2, 1}, {1, 2}};
    const Setting *given = &request->spec->keys[KEY_CLUSTER];
    const bool may_share = request->target->max_cluster > 1 && !given->given &&
                           min_int(tile[CKRT_M], tile[CKRT_N]) >= 64;
    for (size_t i = 0; i < (may_share ? COUNT_OF(clusters) : 1); ++i) {
        Plan plan;
        if (search_tile(request, tile, given->given ? given->dims : clusters[i], &plan,
                        i == 0 ? refusal : NULL)) {
            ARENA_PUSH(arena, pool->plans, pool->count, plan);
        }
    }
}

bool search_tiles(Arena *arena, const Request *request, Pool *pool, Refusal *refusal) {
    static const int sides[] = {16, 32, 64, 128, 192, 256};
    enum { LEAST_ROW_BYTES = 64, MOST_ROW_BYTES = 512, MOST_STAGE_BYTES = 65536 };
    const size_t before = pool->count;
    const Setting *given = &request->spec->keys[KEY_TILE];
    if (given->given) {
        add_tile(arena, request, given->dims, pool, refusal);
        return pool->count > before;
    }
    for (size_t i = 0; i < COUNT_OF(sides) * COUNT_OF(sides); ++i) {
        const int m = sides[i / COUNT_OF(sides)];
        const int n = sides[i % COUNT_OF(sides)];
        for (int row_bytes = LEAST_ROW_BYTES;
             row_bytes <= MOST_ROW_BYTES && (m + n) * row_bytes <= MOST_STAGE_BYTES;
             row_bytes *= 2) {
            const int tile[] = {m, n, row_bytes / type_bytes(request->problem->fed[CKRT_A])};
            add_tile(arena, request, tile, pool, refusal);
        }
    }
    return pool->count > before;
}
