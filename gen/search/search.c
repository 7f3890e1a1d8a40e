/* Tries the values that each key on auto could take, and keeps the plan that costs least. */
#include "search/search.h"

#include "plan/store/store.h"
#include "search/fit.h"

#include <math.h>
#include <string.h>

enum {
    MOST_AUTO_SPECIALISED_STAGES = 8,
    MOST_AUTO_ASYNC_STAGES = 4,
    MOST_FITTING = 16,
    WEIGHING_K = 4096
};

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

/* Says whether B is widened between LDS and that instruction. */
static bool widens_b_for(const Problem *problem, const Instruction *mma) {
    const ElementType *held =
        mma->family == FAMILY_WGMMA ? problem->types[CKRT_B] : plan_lds_type(problem, CKRT_B);
    return held != problem->mma_types[CKRT_B];
}

/* Throughput counts most, but a small tile often runs with its CU half empty. */
static double score_of(const Plan *plan, bool alone) {
    const ckrt_kernel *entry = &plan->entry;
    const double steps = (double)WEIGHING_K / entry->tile[CKRT_K];
    const double busy = steps * entry->cost.k_tile_busy + entry->cost.tile_busy;
    const double latency = steps * entry->cost.k_tile_latency + entry->cost.tile_latency;
    if (alone) {
        return fmax(busy, latency) + entry->cost.round;
    }
    return fmax(busy, latency / entry->resident) + entry->cost.round +
           (plan->loop == LOOP_SPECIALISED ? 0 : 0.25 * latency);
}

/* A wgmma's N only decides how many columns it takes at once. No shape sends a call from wgmma to
 * the fallback because of its M, so that one may differ. */
static bool keeps_order(const Search *search) {
    const Order *order = search->request->order;
    const Choices *choices = &search->trial.choices;
    if (!order || (choices->fallback && order->mma.family == FAMILY_WGMMA) ||
        (choices->mma.name == order->mma.name && choices->tile[CKRT_K] == order->tile_k &&
         max_int(choices->split_k, 1) == max_int(order->split_k, 1))) {
        return true;
    }
    return refuse(search->refusal, HURDLE_INSTRUCTION, KEY_TILE,
                  "with batch_invariant, all kernels must sum as the first does: with %s, %d of K "
                  "in a tile and split_k = %d",
                  order->mma.name, order->tile_k, max_int(order->split_k, 1));
}

static bool weigh(Search *search) {
    if (!keeps_order(search) || !plan_fit(&search->trial, search->refusal)) {
        return false;
    }
    const Findings *findings = search->request->substitutes ? search->request->findings : NULL;
    const double score = score_of(&search->trial, search->request->alone) *
                         findings_penalty(findings, &search->trial);
    if (score < search->best_score) {
        search->best_score = score;
        *search->best = search->trial;
    }
    return true;
}

/* A warp-specialised pipeline takes as many stages as fit, unless a preloaded matrix wants their
 * room. The multistage loop may do better with fewer, and more waves. */
static bool try_stages(Search *search) {
    const Target *target = search->trial.target;
    Choices *choices = &search->trial.choices;
    const bool specialised = choices->mma.family == FAMILY_WGMMA;
    int64_t stage_bits = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Problem *problem = search->trial.problem;
        stage_bits +=
            (int64_t)choices->tile[operand] * choices->tile[CKRT_K] *
            (specialised ? problem->types[operand] : plan_lds_type(problem, operand))->bits *
            (!plan_is_packed(problem, operand) || choices->packed_in_lds) /
            (plan_is_sparse(problem, operand) ? 2 : 1);
    }
    const int room = (int)((int64_t)target->lds_bytes * 8 / stage_bits);
    const int useful = specialised            ? MOST_AUTO_SPECIALISED_STAGES
                       : target->async_copies ? MOST_AUTO_ASYNC_STAGES
                                              : 2;
    const int most = max_int(2, min_int(room, useful));
    const int least = given_or(search, KEY_STAGES, specialised ? max_int(2, most - 2) : 1);
    bool fits = false;
    for (int stages = given_or(search, KEY_STAGES, most); stages >= least; --stages) {
        choices->stages = stages;
        if (weigh(search)) {
            fits = true;
            if (specialised && store_late_strips(&search->trial) == 0) {
                break;
            }
        }
    }
    return fits;
}

static void set_store(Search *search, Store store) {
    const Problem *problem = search->trial.problem;
    Choices *choices = &search->trial.choices;
    /* A wave may have under a chunk of an 8-bit C side by side. */
    const int side = plan_inner(problem);
    const int sharers = choices->waves[side];
    const int most = store == STORE_DIRECT
                         ? plan_accumulator_vector(problem, &choices->mma, choices->transpose_c)
                         : (int)low_bit(max_int(choices->tile[side] / sharers, 1));
    const int widest =
        min_int(max_int(1, most / problem_fold(problem)), search->request->widest[CKRT_C]);
    const bool any_m =
        problem->batch_invariant && side == CKRT_M && choices->mma.family == FAMILY_WGMMA;
    choices->store = store;
    choices->vector[CKRT_C] = given_or(search, KEY_VECTOR_C, any_m ? 1 : widest);
}

/* The multistage loop's other choices hardly depend on the store: see try_other_store(). */
static void try_stores(Search *search) {
    const bool specialised = search->trial.choices.mma.family == FAMILY_WGMMA;
    /* Where the epilogue rules a direct store out, that refusal would hide the true one. */
    const bool direct = store_may_be_direct(search->trial.problem, NULL);
    for (int store = given_or(search, KEY_STORE, direct ? STORE_DIRECT : STORE_CSHUFFLE);
         store <= given_or(search, KEY_STORE, STORE_CSHUFFLE); ++store) {
        set_store(search, (Store)store);
        if (try_stages(search) && !specialised) {
            return;
        }
    }
}

static void try_other_store(Search *search) {
    if (!search->request->spec->keys[KEY_STORE].given && search->best->loop == LOOP_MULTISTAGE) {
        search->trial.choices = search->best->choices;
        set_store(search, STORE_CSHUFFLE);
        weigh(search);
    }
}

/* Unless its N is given, a wgmma spans as much of a warp's stretch as it can. */
static void try_width(Search *search, const Instruction *mma) {
    Choices *choices = &search->trial.choices;
    const Setting *given = &search->request->spec->keys[KEY_MMA];
    choices->mma = *mma;
    if (mma->family == FAMILY_WGMMA) {
        const int second = choices->transpose_c ? CKRT_M : CKRT_N;
        const Problem *problem = search->trial.problem;
        const int halves = second == CKRT_N ? problem_halves(problem) : 1;
        const int stretch = choices->tile[second] / choices->waves[second] / halves;
        /* Accumulators that are promoted need room for one more atom. */
        const int most =
            (problem->mma_types[CKRT_A]->bits == 8 && problem->accumulator->id == TYPE_F32) ||
                    problem_scales_in(problem, SCALED_AS_PROMOTED)
                ? SCALE_BLOCK_SIDE
                : mma->n;
        int n = max_int(WGMMA_N_STEP, min_int(stretch / WGMMA_N_STEP * WGMMA_N_STEP, most));
        while (n > WGMMA_N_STEP && stretch % n != 0) {
            n -= WGMMA_N_STEP;
        }
        choices->mma = instruction_narrowed(mma, given->given ? given->dims[1] : n);
    }
    try_stores(search);
}

/* Where no reason is wanted, this spares most of the passes. */
static bool may_fit(const Search *search, const Instruction *mma) {
    enum { MOST_ACCUMULATORS = 256 };
    const Choices *choices = &search->trial.choices;
    const int64_t waves = (int64_t)choices->waves[CKRT_M] * choices->waves[CKRT_N];
    if ((int64_t)choices->tile[CKRT_M] * choices->tile[CKRT_N] >
        waves * search->trial.target->wave_lanes * MOST_ACCUMULATORS) {
        return false;
    }
    if (mma->family == FAMILY_WGMMA) {
        return choices->waves[plan_first(choices)] % WGMMA_WARPS == 0;
    }
    return waves == low_bit(waves) && choices->tile[CKRT_M] / mma->m >= choices->waves[CKRT_M] &&
           choices->tile[CKRT_N] / mma->m >= choices->waves[CKRT_N];
}

/* A small tile has too few atoms to keep a CU's SIMDs busy, unless K is shared out too. Only AMD's
 * loops have been timed so, and a config that gives `waves` means those to be all. */
static int most_auto_k_waves(const Search *search, const Instruction *mma) {
    enum { MOST_WAVES = 8, MOST_ELEMENTS = 4096 };
    const Choices *choices = &search->trial.choices;
    const bool suits = instruction_is_amds(mma) && !choices->fallback &&
                       !search->request->spec->keys[KEY_WAVES].given &&
                       (int64_t)choices->tile[CKRT_M] * choices->tile[CKRT_N] <= MOST_ELEMENTS;
    return suits ? max_int(1, MOST_WAVES / choices->waves[CKRT_M] / choices->waves[CKRT_N]) : 1;
}

static void try_routes(Search *search, const Instruction *mma) {
    const bool packed = plan_is_packed(search->trial.problem, CKRT_B);
    if (!packed && search->request->spec->keys[KEY_PACKED_ROUTE].given) {
        refuse(search->refusal, HURDLE_STRATEGY, KEY_PACKED_ROUTE,
               "packed_route is for a B with preshuffle = yes");
        return;
    }
    /* A fallback's tile is narrow enough for registers, unless it has to hold a block of C. */
    const bool narrow = search->request->fallback && search->trial.problem->c_block == 0;
    const int last = given_or(search, KEY_PACKED_ROUTE, packed && !narrow);
    const int first = given_or(search, KEY_PACKED_ROUTE, packed && mma->family == FAMILY_WGMMA);
    for (int route = first; route <= max_int(first, last); ++route) {
        search->trial.choices.packed_in_lds = route;
        try_width(search, mma);
    }
}

static void try_k_waves(Search *search, const Instruction *mma) {
    const int most = given_or(search, KEY_K_WAVES, most_auto_k_waves(search, mma));
    for (int k_waves = given_or(search, KEY_K_WAVES, 1); k_waves <= most; k_waves *= 2) {
        search->trial.choices.k_waves = k_waves;
        try_routes(search, mma);
    }
}

/* Only widening for wgmma has the work for a fourth warpgroup along N. */
static bool has_work_for_waves(const Search *search, const Instruction *mma) {
    return search->trial.choices.waves[CKRT_N] < 4 * WGMMA_WARPS ||
           (mma->family == FAMILY_WGMMA && widens_b_for(search->trial.problem, mma));
}

static void try_waves(Search *search, const Instruction *mma) {
    static const int counts[][2] = {{2, 2}, {1, 4}, {4, 1}, {2, 4}, {4, 2},  {1, 8},  {8, 1},
                                    {1, 2}, {2, 1}, {1, 1}, {4, 4}, {12, 1}, {1, 12}, {1, 16}};
    const Setting *given = &search->request->spec->keys[KEY_WAVES];
    for (size_t i = 0; i < (given->given ? 1 : COUNT_OF(counts)); ++i) {
        memcpy(search->trial.choices.waves, given->given ? given->dims : counts[i],
               sizeof counts[i]);
        if ((given->given || has_work_for_waves(search, mma)) &&
            (search->refusal || may_fit(search, mma))) {
            try_k_waves(search, mma);
        }
    }
}

static Grid auto_grid(const Search *search, const Instruction *mma) {
    const Setting *keys = search->request->spec->keys;
    if (keys[KEY_SPLIT_K].given ? keys[KEY_SPLIT_K].number > 1 : keys[KEY_REDUCTION].given) {
        return GRID_SPLITK;
    }
    return mma->family == FAMILY_WGMMA || search->request->fallback ? GRID_PERSISTENT : GRID_TILED;
}

static bool choose_grid(Search *search, const Instruction *mma) {
    Choices *choices = &search->trial.choices;
    const int splits = given_or(search, KEY_SPLIT_K, 0);
    choices->grid = (Grid)given_or(search, KEY_GRID, (int)auto_grid(search, mma));
    choices->split_k = splits > 1 || choices->grid == GRID_SPLITK ? splits : 0;
    /* Only a second kernel can scale a block of C that several waves share. */
    const Problem *problem = search->trial.problem;
    const bool has_blocks = problem->c_block != 0 && !epilogue_sums(&problem->epilogue);
    choices->reduction = (Reduction)given_or(search, KEY_REDUCTION,
                                             has_blocks ? REDUCTION_SEPARATE : REDUCTION_ORDERED);
    return plan_shares_tiles(choices) || !search->request->spec->keys[KEY_REDUCTION].given ||
           refuse(search->refusal, HURDLE_STRATEGY, KEY_REDUCTION,
                  "a reduction needs grid = splitk or streamk: other grids share no tiles");
}

static bool computes(const Request *request, const Instruction *mma, bool transposed) {
    const ElementType *const *mma_types = request->problem->mma_types;
    return instruction_on(mma, request->target) && mma->k <= problem_promoted_k(request->problem) &&
           instruction_multiplies(mma, mma_types[transposed]->id, mma_types[!transposed]->id,
                                  problem_form(request->problem));
}

/* A square instruction costs the same either way round, so the longer run along C decides. */
static bool is_worth_trying(const Search *search, const Instruction *mma, bool transposed) {
    const Problem *problem = search->request->problem;
    const Setting *given = &search->request->spec->keys[KEY_TRANSPOSE_C];
    if (given->given) {
        return transposed == (given->number != 0);
    }
    if (problem->sparse != SPARSE_NONE) {
        return transposed == (problem->sparse == SPARSE_B);
    }
    /* mma.sync wants its first operand's words in an order that only widening gives for free, and
     * wgmma takes no other operand from registers. */
    if (!instruction_is_amds(mma) && widens_b_for(problem, mma)) {
        return transposed;
    }
    const int gain =
        plan_accumulator_vector(problem, mma, true) - plan_accumulator_vector(problem, mma, false);
    return mma->family == FAMILY_WGMMA || transposed == (gain > 0);
}

static void try_instruction(Search *search, const Instruction *mma) {
    Choices *choices = &search->trial.choices;
    const bool hinted = instruction_is_amds(mma) && !choices->fallback;
    choices->scheduler = (Scheduler)given_or(search, KEY_SCHEDULER,
                                             hinted ? SCHEDULER_INTRAWAVE : SCHEDULER_DEFAULT);
    if (!choose_grid(search, mma)) {
        return;
    }
    for (int transposed = 0; transposed <= 1; ++transposed) {
        if (computes(search->request, mma, transposed) &&
            is_worth_trying(search, mma, transposed)) {
            choices->transpose_c = transposed;
            try_waves(search, mma);
        }
    }
}

static bool has_shape(const Instruction *mma, const int dims[3]) {
    const bool n_matches = mma->family == FAMILY_WGMMA
                               ? dims[1] % WGMMA_N_STEP == 0 && dims[1] <= mma->n
                               : dims[1] == mma->n;
    return dims[0] == mma->m && n_matches && dims[2] == mma->k;
}

/* Among instructions of one family that fit the tile's K, the faster and then the smaller and then
 * the deeper is better. Larger ones only gain where accumulators have registers of their own, or
 * beside prescaling. */
static bool outdoes(const Request *request, const Instruction *one, const Instruction *other) {
    const int faster =
        one->m * one->n * one->k * other->cycles - other->m * other->n * other->k * one->cycles;
    if (faster != 0 || one->m == other->m) {
        return faster > 0 || (faster == 0 && one->k > other->k);
    }
    return one->m < other->m && !request->target->separate_accumulators &&
           !problem_prescales(request->problem, request->target);
}

static bool is_preferred(const Request *request, const Instruction *const *fitting, size_t count,
                         const Instruction *mma, int tile_k) {
    for (size_t i = 0; i < count; ++i) {
        const Instruction *other = fitting[i];
        /* On auto, a tile that the better instruction cannot fill is not worth having. */
        const int least_k = request->spec->keys[KEY_TILE].given
                                ? plan_least_k(request->target, request->problem, other)
                                : other->k;
        /* A larger atom gives a lane more scales to hold. */
        const bool costs =
            other->m > mma->m && problem_scales_in(request->problem, SCALED_AS_PROMOTED);
        if (other->family == mma->family && tile_k % least_k == 0 && !costs &&
            outdoes(request, other, mma)) {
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
        if (computes(request, mma, false)) {
            snprintf(shapes + used, sizeof shapes - used,
                     mma->family == FAMILY_WGMMA ? "%s%dx(8, 16, ... %d)x%d" : "%s%dx%dx%d",
                     used ? ", " : "", mma->m, mma->n, mma->k);
        }
    }
    return refuse(refusal, HURDLE_INSTRUCTION, KEY_MMA,
                  "%s has no %dx%dx%d instruction for %s; it has %s", request->target->name,
                  dims[0], dims[1], dims[2], request->problem->mma_types[CKRT_A]->name, shapes);
}

bool search_tile(const Request *request, const int tile[CKRT_DIMS], const int cluster[2],
                 Plan *best, Refusal *refusal) {
    Search search = {
        .request = request,
        .trial = {.target = request->target,
                  .problem =
                      request->fallback ? problem_of_fallback(request->problem) : request->problem},
        .best = best,
        .best_score = INFINITY,
        .refusal = refusal,
    };
    best->loop = LOOP_MULTISTAGE; /* the analyser cannot see that a finite score means it is set */
    Choices *choices = &search.trial.choices;
    memcpy(choices->tile, tile, sizeof choices->tile);
    memcpy(choices->cluster, cluster, sizeof choices->cluster);
    choices->fallback = request->fallback;
    choices->room = request->room;
    choices->raster = (Raster)given_or(&search, KEY_RASTER, RASTER_M);
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        choices->pad[d] = given_or(&search, (KeyId)(KEY_PAD_M + d), true);
    }
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const int line = plan_is_mn_major(request->problem, operand) ? tile[operand] : MAX_DIM;
        choices->vector[operand] = given_or(&search, (KeyId)(KEY_VECTOR_A + operand),
                                            (int)low_bit(request->widest[operand] | line));
    }

    const Instruction *fitting[MOST_FITTING];
    size_t count = 0;
    for (size_t i = 0; i < instruction_count() && count < MOST_FITTING; ++i) {
        const Instruction *mma = instruction_get(i);
        if ((computes(request, mma, false) || computes(request, mma, true)) &&
            !(mma->family == FAMILY_WGMMA ? request->multistage : request->specialised)) {
            fitting[count++] = mma;
        }
    }
    const Setting *shape = &request->spec->keys[KEY_MMA];
    bool tried = false;
    /* wgmma comes last in the table. Where it fits, mma.sync is never better. */
    for (size_t i = count;
         i-- > 0 && !(search.best_score < INFINITY && best->loop == LOOP_SPECIALISED);) {
        if (shape->given ? has_shape(fitting[i], shape->dims)
                         : is_preferred(request, fitting, count, fitting[i], tile[CKRT_K])) {
            try_instruction(&search, fitting[i]);
            tried = true;
        }
    }
    if (search.best_score < INFINITY) {
        try_other_store(&search);
        return true;
    }
    return tried ? false : refuse_shape(request, shape->dims, refusal);
}

Request search_request(const Target *target, const Problem *problem, const Spec *spec) {
    Request request = {.target = target, .problem = problem, .spec = spec};
    for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
        request.widest[operand] = plan_widest_vector(problem, operand);
    }
    if (problem->grouped && plan_is_mn_major(problem, CKRT_A)) {
        request.widest[CKRT_A] = 1;
    }
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        if (plan_starts_anywhere(target, problem, input)) {
            request.widest[input] = 1;
        }
    }
    if (problem->grouped && plan_inner(problem) == CKRT_M) {
        request.widest[CKRT_C] = 1;
    }
    return request;
}
