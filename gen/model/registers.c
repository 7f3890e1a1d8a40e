/* A plan cannot fit if its accumulators and live values alone pass the limit. A compiler also keeps
 * addresses, and starts work early, so a tile on auto leaves room for both. `ckgen build` reads
 * what the compiler really took. */
#include "model/registers.h"

#include "plan/store/store.h"

enum {
    GRANULE = 8,            /* Registers are handed out in these. */
    MOST_OF_ONE_KIND = 256, /* An AMD instruction can name so many vector registers, or AGPRs. */
    INDICES = 12,           /* These hold a lane's place in the tile, and temporaries. */
    TILE_LOOP_INDICES = 24, /* These take a workgroup from one tile to the next. */
    SHARE_INDICES = 8,      /* These hold a stream-K share's range, and the slot of its partials. */
    SPECIALISED_INDICES = 14, /* The pipeline's and the tile's are in uniform registers. */
    BESIDE_WGMMA = 28,        /* With fewer beside accumulators in flight, ptxas serialises it. */
    CHORES = 16,              /* A deferred store needs these during the main loop. */
    PARTIALS = 64,            /* These hold partials while they are added up. */
    LASTING_ADDRESSES = 8,    /* So many of a warp-specialised store's outlive their tile. */
    CONVERTING = 24,          /* These hold a fragment that is half widened. */
    BRANCHING = 96,           /* These hold the fragments of an MMA that is done again in f32. */
    PRODUCER = 24,
    SEARCHING_PRODUCER = 40,
};

static int limit_for(const Target *target, int waves_per_simd) {
    return min_int(target->simd_registers / waves_per_simd / target->register_granule *
                       target->register_granule,
                   target->wave_registers);
}

/* AMD has two kinds of registers. Vector instructions cannot reach AGPRs, so accumulators that
 * they scale have to fit the other kind, and any other value that is parked there needs a copy. */
static int need_of(const Plan *plan, int others) {
    const Target *target = plan->target;
    const int accumulators = registers_of_accumulators(plan);
    const int both = accumulators + others;
    if (target->wave_registers <= MOST_OF_ONE_KIND) {
        return both;
    }
    const bool touched = plan->memory.promotes || problem_rescales(plan->problem);
    const int vectors = touched ? both : others;
    if (target->separate_accumulators || accumulators > MOST_OF_ONE_KIND ||
        (touched && both > MOST_OF_ONE_KIND)) {
        return 2 * max_int(accumulators, vectors);
    }
    /* Around the prescaled loop's branch to f32, clang copies all accumulators out of the AGPRs. */
    const int copied = plan_prescales(plan) && both > MOST_OF_ONE_KIND
                           ? 2 * accumulators + max_int(BRANCHING, others * 3 / 4)
                           : 0;
    return max_int(both + max_int(0, others - MOST_OF_ONE_KIND), copied);
}

/* The words of a K tile that a lane converts on their way to LDS. */
static int converted_words(const Plan *plan) {
    int count = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        if (side->route == ROUTE_REGISTERS && side->lds_type != plan->problem->types[operand]) {
            count += side->halves * side->copy.accesses * side->copy.depth *
                     words(plan->choices.vector[operand] * type_bytes(side->lds_type));
        }
    }
    return count;
}

/* Where the loop's order is pinned, a compiler only loses what lies between aligned tuples, which
 * is more where those differ in size, and what a conversion has half done. RDNA aligns none,
 * so there a loop of whole vectors loses only the gaps that are too short for a fragment, and
 * those are few unless its values outnumber the accumulators. */
static int lost_registers(const Plan *plan, Held loop) {
    const Side *a = &plan->memory.sides[CKRT_A];
    const bool packed = plan->memory.sides[CKRT_B].route == ROUTE_PACKED;
    const int fragment_bytes = digits_size(&a->reader.reads) * a->reader.bytes;
    const bool mixed = a->route == ROUTE_REGISTERS && fragment_bytes > CHUNK_BYTES;
    const bool uniform = !plan_widens(plan->problem) && !plan->problem->grouped &&
                         !plan->memory.promotes && plan->problem->sparse == SPARSE_NONE;
    const int scattered = uniform && !packed
                              ? max_int(0, loop.values - registers_of_accumulators(plan))
                              : loop.values;
    const int gaps = plan->target->isa.rdna ? words(fragment_bytes) + scattered * (3 + packed) / 8
                                            : loop.values * (mixed ? 5 : 1 + packed) / 8;
    return gaps + plan_widens(plan->problem) * CONVERTING + converted_words(plan) / 2;
}

/* Elsewhere it starts much of its loading, converting and multiplying early. Hopper has no mma.sync
 * for 8-bit floats, so ptxas turns those fragments into f16. */
static int early_registers(const Plan *plan, Held loop) {
    const bool packed = plan->memory.sides[CKRT_B].route == ROUTE_PACKED;
    const bool halves = plan->choices.mma.family == FAMILY_MMA_SYNC &&
                        plan->problem->mma_types[CKRT_A]->bits == 8 &&
                        plan->choices.mma.d == TYPE_F32;
    return loop.values * 5 / 8 + halves * (loop.values * 3 / 2 + CONVERTING) +
           plan_widens(plan->problem) * (1 + packed) * CONVERTING / 2 + 3 * converted_words(plan) +
           plan->memory.promotes * registers_of_accumulators(plan) / 2;
}

/* The workgroup that adds a tile's partials up may load all of a batch before it adds any. */
static int gathered_partials(const Plan *plan) {
    const bool adds =
        plan_shares_tiles(&plan->choices) && plan->choices.reduction == REDUCTION_ORDERED;
    return adds * registers_of_accumulators(plan) *
           (plan->registers.partials_at_once + plan->target->separate_accumulators);
}

/* Around a loop over tiles, clang keeps each access's place in the tile beside its offset. The
 * indices of that loop have room for the first of them. */
static int tile_loop_indices(const Plan *plan) {
    int accesses = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        accesses +=
            side->buffer && side->route == ROUTE_REGISTERS ? side->halves * side->copy.accesses : 0;
    }
    return plan_repeats(&plan->choices) ? max_int(TILE_LOOP_INDICES, accesses) : 0;
}

static void budget_multistage(Plan *plan, Held loop, Held store) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    const bool repeats = plan_repeats(&plan->choices);
    const int indices = INDICES + tile_loop_indices(plan) +
                        (plan->choices.grid == GRID_STREAMK ? SHARE_INDICES : 0);
    const int looping = loop.values + loop.addresses;
    registers->estimate = need_of(plan, max_int(looping, 2 * store.values) + indices);
    /* What depends on the lane alone is computed before the first tile, and stays to the last. */
    const bool pinned = plan->choices.scheduler == SCHEDULER_INTRAWAVE;
    const int in_loop = looping + (pinned ? lost_registers : early_registers)(plan, loop) +
                        repeats * store.addresses;
    const int in_store = max_int(store.values + store.addresses, gathered_partials(plan));
    registers->most = need_of(plan, indices + !pinned * GRANULE +
                                        max_int(in_loop, in_store + repeats * loop.addresses));
    registers->waves_per_simd = ceil_div(plan->tiling.waves, target->simds);
    /* Held to half of the registers, clang keeps the accumulators with the rest and never moves
     * them. */
    if (registers->waves_per_simd == 1 && registers->most <= limit_for(target, 2)) {
        registers->waves_per_simd = 2;
    }
    registers->limit = limit_for(target, registers->waves_per_simd);
    if (registers->limit > MOST_OF_ONE_KIND) {
        registers->estimate = registers->most; /* With that much room, clang does keep it all. */
    }
    registers->uses_agprs = target->separate_accumulators || registers->limit > MOST_OF_ONE_KIND;
    /* Left alone, ptxas takes far more than it needs, and fewer warps hide each other's stalls. */
    const int wanted = max_int(registers->estimate * 3 / 2 + TILE_LOOP_INDICES, registers->most);
    const int roomy = aligned_up(min_int(wanted, registers->limit), GRANULE);
    const int waves =
        target->simd_registers / max_int(roomy, target->simd_registers / 4) * target->simds;
    registers->least_resident =
        max_int(1, min_int(waves / aligned_up(plan->tiling.waves, 2),
                           target->lds_bytes / (plan->memory.lds_bytes + 1024)));
    plan->entry.threads = (uint32_t)(plan->tiling.waves * target->wave_lanes);
}

/* A loop that promotes has few accumulators in flight, but a store of single elements takes the
 * room that this leaves. */
static int specialised_indices(const Plan *plan) {
    return plan->memory.promotes && plan->choices.vector[CKRT_C] > 1 ? SPECIALISED_INDICES
                                                                     : BESIDE_WGMMA;
}

/* The producer is one warp, unless it gathers or gives registers away, which takes a warpgroup. */
static void budget_specialised(Plan *plan, Held loop, Held store) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    const int groups = plan_consumers(plan) / WGMMA_WARPS;
    const int fixed = registers_of_accumulators(plan) + specialised_indices(plan);
    const int looping = loop.values + loop.addresses;
    registers->estimate = fixed + max_int(looping, 2 * store.values);
    registers->most = fixed + max_int(looping + min_int(store.addresses, LASTING_ADDRESSES),
                                      store.values + store.addresses);
    registers->waves_per_simd = groups + 1;
    registers->limit = limit_for(target, registers->waves_per_simd);
    /* ptxas holds each single instruction to the limit that the kernel starts with. */
    const int atom = digits_size(&plan->tiling.accumulators.element);
    if (max_int(registers->estimate + PARTIALS, registers->most) > registers->limit && groups > 1 &&
        atom + BESIDE_WGMMA <= registers->limit) {
        const int pool = registers->limit * registers->waves_per_simd;
        const bool searches = problem_has_groups(plan->problem) ||
                              plan->choices.grid == GRID_STREAMK ||
                              store_reads_matrices(plan->problem);
        /* One that gathers holds a row for each pass, and has room for so many. */
        const int rows = plan_producer_gathers(plan) ? plan->memory.sides[CKRT_A].copy.accesses : 0;
        registers->producer_limit = (searches ? SEARCHING_PRODUCER : PRODUCER) +
                                    aligned_up(max_int(rows - GRANULE, 0), GRANULE);
        registers->limit = (pool - registers->producer_limit) / groups / GRANULE * GRANULE;
    }
    Output *output = &plan->memory.output;
    if (output->path == STORE_PATH_TMA && !output->preloads_matrix && plan_looks_ahead(plan)) {
        const int spare = registers->limit - fixed - looping - CHORES;
        output->deferred = max_int(0, min_int(output->subtiles, spare / (output->strip / 4)));
    }
    const int producers =
        registers->producer_limit || plan_producer_gathers(plan) ? WGMMA_WARPS : 1;
    plan->entry.threads = (uint32_t)((plan_consumers(plan) + producers) * target->wave_lanes);
}

static int partials_at_once(const Plan *plan) {
    return max_int(1, min_int(PARTIALS / registers_of_accumulators(plan), 8));
}

/* AMD's compiler can park other values in the AGPRs that the accumulators leave. */
static int least_registers(const Plan *plan, Held loop, Held store) {
    const int accumulators = registers_of_accumulators(plan);
    const int all = accumulators + max_int(loop.values, store.values) +
                    (plan->loop == LOOP_SPECIALISED ? specialised_indices(plan) : INDICES);
    const bool two_kinds = plan->target->wave_registers > MOST_OF_ONE_KIND;
    return two_kinds && accumulators > MOST_OF_ONE_KIND ? max_int(all, 2 * accumulators) : all;
}

static bool fits(const Plan *plan, int needed, int limit, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    return needed <= limit ||
           refuse_excess(refusal, HURDLE_REGISTERS, (double)limit / needed, KEY_TILE,
                         "tile %dx%dx%d with waves %dx%d needs about %d registers a lane; %s has "
                         "%d for so many waves",
                         choices->tile[CKRT_M], choices->tile[CKRT_N], choices->tile[CKRT_K],
                         choices->waves[CKRT_M], choices->waves[CKRT_N], needed, plan->target->name,
                         limit);
}

/* Whatever its schedule, `most` is at least this. */
static int surely_needed(const Plan *plan) {
    const Held store = registers_of_store(plan);
    return need_of(plan,
                   INDICES + max_int(registers_of_addresses(plan), store.values + store.addresses));
}

bool registers_fit_accumulators(const Plan *plan, Refusal *refusal) {
    const int limit = limit_for(plan->target, ceil_div(plan->tiling.waves, plan->target->simds));
    /* A refusal that is wanted has to give the whole count. */
    if (!refusal && plan->choices.room == ROOM_AMPLE && plan->loop == LOOP_MULTISTAGE &&
        surely_needed(plan) > limit) {
        return false;
    }
    return plan->choices.room == ROOM_NONE ||
           fits(plan, least_registers(plan, (Held){0}, (Held){0}), limit, refusal);
}

bool plan_registers(Plan *plan, const Schedule *loop, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    Registers *registers = &plan->registers;
    const Held looping = registers_of_loop(plan, loop);
    const Held storing = registers_of_store(plan);
    *registers = (Registers){.least_resident = 1, .partials_at_once = partials_at_once(plan)};
    (plan->loop == LOOP_SPECIALISED ? budget_specialised : budget_multistage)(plan, looping,
                                                                              storing);
    const int needed = choices->room == ROOM_AMPLE   ? registers->most
                       : choices->room == ROOM_TIGHT ? least_registers(plan, looping, storing)
                                                     : 0;
    return fits(plan, needed, registers->limit, refusal);
}
