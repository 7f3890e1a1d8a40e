/* How A and B travel from global memory. */
#include "plan/passes.h"
#include "plan/swizzle.h"

enum { MOST_BOX_LINES = 256 /* cuTensorMapEncodeTiled */, MOST_FALLBACK_LOADS = 15 };

/* Most inputs are converted on their way into LDS. Those that are narrow to save traffic stay so
 * until they are multiplied. */
const ElementType *plan_lds_type(const Problem *problem, int operand) {
    const ElementType *stored = problem->types[operand];
    if (problem->mma_types[operand]->bits == 6) {
        return type_get(TYPE_SLOTTED);
    }
    return stored->bits == 4 || plan_is_packed(problem, operand) ? stored
                                                                 : problem->mma_types[operand];
}

const char *plan_route_name(Route route) {
    static const char *const names[] = {
        [ROUTE_REGISTERS] = "registers", [ROUTE_ELEMENTS] = "elements",
        [ROUTE_ASYNC] = "async",         [ROUTE_TMA] = "tma",
        [ROUTE_GATHERED] = "gathered",   [ROUTE_PACKED] = "packed"};
    return names[route];
}

bool plan_check_vector(const Plan *plan, int operand, int least, int most, const char *why,
                       Refusal *refusal) {
    const int vector = plan->choices.vector[operand];
    if (vector >= least && vector <= most && vector == low_bit(vector)) {
        return true;
    }
    const KeyId key = (KeyId)(KEY_VECTOR_A + operand);
    if (least == most) {
        return refuse(refusal, HURDLE_ACCESS, key, "%s must be %d, not %d: %s", key_name(key), most,
                      vector, why);
    }
    return refuse(refusal, HURDLE_ACCESS, key,
                  "%s must be a power of two from %d to %d, not %d: %s", key_name(key), least, most,
                  vector, why);
}

static bool check_whole_chunks(const Plan *plan, int operand, const char *why, Refusal *refusal) {
    const int whole = chunk_elements(plan->problem->types[operand]);
    return plan_check_vector(plan, operand, whole, whole, why, refusal);
}

static void start_side(Plan *plan, int operand) {
    const Problem *problem = plan->problem;
    const int k = plan->choices.tile[CKRT_K];
    const int kept = plan_is_sparse(problem, operand) ? 2 : 1;
    const int bits = problem->types[operand]->bits;
    const bool gathered = plan_is_gathered(problem, operand);
    Side *side = &plan->memory.sides[operand];
    *side = (Side){
        .mn_major = plan_is_mn_major(problem, operand),
        .buffer = plan->target->buffer_loads && !plan->choices.fallback && !gathered,
        .realigned = plan_is_reordered(problem, operand),
        .lds_type = plan->loop == LOOP_SPECIALISED ? problem->types[operand]
                                                   : plan_lds_type(problem, operand),
        .stages = plan->choices.stages,
        .halves = operand == CKRT_B ? plan->tiling.halves : 1,
    };
    side->rows = plan->choices.tile[operand] / side->halves;
    side->k_bits = side->lds_type->bits / kept;
    side->copy.lines = side->mn_major ? k : side->rows;
    side->copy.line_bytes = (side->mn_major ? side->rows : k / kept) * bits / 8;
    side->lds_mn_major =
        side->mn_major && (instruction_reads_lds(&plan->choices.mma) ||
                           plan_read_instruction(plan, side->lds_type->bits, true));
    side->swizzle.line_bytes =
        side->lds_mn_major ? side->rows * type_bytes(side->lds_type) : k * side->k_bits / 8;
}

/* A thread that transposes what it loads takes enough rows to write a long vector of K. */
static int access_depth(const Plan *plan, const Side *side, int threads) {
    const int loads = side->copy.lines * side->copy.line_bytes / side->copy.load_bytes;
    const int most = min_int(chunk_elements(side->lds_type), plan->choices.tile[CKRT_K]);
    int depth = ceil_div(32, side->lds_type->bits);
    while (depth < most && loads >= 2 * depth * threads && loads % (2 * depth * threads) == 0) {
        depth *= 2;
    }
    return depth;
}

static bool copy_by_threads(Plan *plan, int operand, Refusal *refusal) {
    const ElementType *stored = plan->problem->types[operand];
    Side *side = &plan->memory.sides[operand];
    Copy *copy = &side->copy;
    const int widest = (int)low_bit(copy->line_bytes * 8 / stored->bits | chunk_elements(stored));
    if (!plan_check_vector(plan, operand, least_vector(stored), widest,
                           "an access has at most 16 bytes, and lies within the tile", refusal)) {
        return false;
    }
    const int threads = plan->tiling.waves * plan->target->wave_lanes;
    const int vector = plan->choices.vector[operand];
    const bool transposes = side->mn_major && !side->lds_mn_major;
    copy->load_bytes = vector * stored->bits / 8;
    copy->depth = transposes ? access_depth(plan, side, threads) : 1;
    copy->write_bytes =
        min_int((transposes ? copy->depth : vector) * side->lds_type->bits / 8, CHUNK_BYTES);

    const int line_loads = copy->line_bytes / copy->load_bytes;
    copy->line_threads = (int)low_bit(line_loads | threads);
    copy->line_accesses = line_loads / copy->line_threads;
    copy->pass_lines = threads / copy->line_threads * copy->depth;
    copy->accesses = ceil_div(copy->lines, copy->pass_lines) * copy->line_accesses;
    copy->overhangs = copy->lines % copy->pass_lines != 0;
    if (plan->choices.fallback &&
        side->halves * copy->accesses * copy->depth > MOST_FALLBACK_LOADS &&
        !plan_is_sparse(plan->problem, operand) && !side->panels && stored->bits != 6) {
        side->route = ROUTE_ELEMENTS;
    }
    return true;
}

/* TMA has no gather. A warpgroup takes a panel's rows in passes, a chunk for each thread. */
static void gather_by_producer(const Plan *plan, Side *side) {
    Copy *copy = &side->copy;
    side->route = ROUTE_GATHERED;
    copy->sharers = 1;
    copy->box_lines = copy->lines;
    copy->load_bytes = CHUNK_BYTES;
    copy->line_threads = side->swizzle.line_bytes / CHUNK_BYTES;
    copy->pass_lines = WGMMA_WARPS * plan->target->wave_lanes / copy->line_threads;
    copy->accesses = ceil_div(copy->lines, copy->pass_lines);
}

static bool copy_through_map(Plan *plan, int operand, Refusal *refusal) {
    Side *side = &plan->memory.sides[operand];
    Copy *copy = &side->copy;
    /* Whether there is room for a copy depends on M, and groups have rows anywhere. */
    const Problem *problem = plan->problem;
    const int whole = chunk_elements(problem->types[operand]);
    const bool may_realign = !problem_has_groups(problem) && !problem->batch_invariant &&
                             !plan_is_sparse(problem, operand) && !side->realigned &&
                             problem->types[operand]->bits >= 8;
    if (!plan_check_vector(plan, operand, may_realign ? 1 : whole, whole,
                           "TMA moves aligned 16-byte chunks", refusal)) {
        return false;
    }
    side->realigned |= plan->choices.vector[operand] < whole;
    /* An instruction's rows have to start a panel. */
    const Instruction *mma = &plan->choices.mma;
    const int rows = operand == plan_first(&plan->choices) ? mma->m : mma->n;
    const int span_bytes = side->mn_major ? rows * type_bytes(side->lds_type) : copy->line_bytes;
    const int panel_bytes = (int)low_bit(span_bytes | TMA_WIDEST_PANEL_BYTES);
    if (panel_bytes < TMA_NARROWEST_PANEL_BYTES) {
        return refuse(refusal, HURDLE_ACCESS, KEY_MMA,
                      "in this layout, wgmma's N must be a multiple of 16, not %d", rows);
    }
    side->route = ROUTE_TMA;
    side->swizzle = swizzle_of_tma(panel_bytes);
    copy->panels = copy->line_bytes / panel_bytes;
    if (plan_is_gathered(problem, operand)) {
        gather_by_producer(plan, side);
        return true;
    }
    copy->sharers = plan->choices.cluster[1 - operand];
    /* A box starts at a multiple of 128 bytes in LDS. The last share may overlap the one before. */
    copy->box_lines =
        aligned_up(ceil_div(copy->lines, copy->sharers), TMA_WIDEST_PANEL_BYTES / panel_bytes);
    /* An H100 takes several times as long for a line of zeros as for one from the L2. */
    copy->stops_at_edge = !side->mn_major;
    if (copy->box_lines > MOST_BOX_LINES) {
        return refuse(refusal, HURDLE_ACCESS, KEY_TILE,
                      "the tile needs copies of %d rows of %c; TMA moves at most %d",
                      copy->box_lines, "AB"[operand], MOST_BOX_LINES);
    }
    return true;
}

/* AMD writes a wave's chunks one after the other, so they have to be neighbours in LDS. */
static bool suits_async(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const Copy *copy = &side->copy;
    const bool in_order = copy->line_accesses == 1 && !copy->overhangs &&
                          copy->line_threads <= plan->target->wave_lanes;
    return side->route == ROUTE_PACKED ||
           (side->route == ROUTE_REGISTERS && copy->load_bytes == CHUNK_BYTES &&
            side->mn_major == side->lds_mn_major &&
            side->lds_type == plan->problem->types[operand] &&
            (!plan->target->buffer_loads || (side->buffer && in_order)));
}

static bool choose_async(Plan *plan, Refusal *refusal) {
    const int stages = plan->choices.stages;
    const bool possible =
        plan->target->async_copies && suits_async(plan, CKRT_A) && suits_async(plan, CKRT_B);
    if (!possible && stages > 2) {
        return refuse(refusal, HURDLE_ACCESS, KEY_STAGES,
                      "stages = %d is of no use where loads wait in registers, as these do on %s: "
                      "at most 2 K tiles wait in LDS",
                      stages, plan->target->name);
    }
    for (Side *side = plan->memory.sides; side < plan->memory.sides + 2; ++side) {
        if (possible && stages > 1 && side->route == ROUTE_REGISTERS) {
            side->route = ROUTE_ASYNC;
            /* On AMD, each wave copies rows that are neighbours. */
            side->copy.pass_lines /= plan->target->buffer_loads ? plan->tiling.waves : 1;
        }
    }
    return true;
}

static int k_tile_bytes(const Side *side) {
    return side->halves * side->copy.lines * side->copy.line_bytes;
}

/* A sparse operand's rows are half as long as the other's. Where that is half a cache line, the L2
 * would send every line twice, and the L2 is what bounds a sparse loop. */
static void pair_k_tiles(Plan *plan, int operand) {
    Side *side = &plan->memory.sides[operand];
    const Side *other = &plan->memory.sides[1 - operand];
    const int bytes = other->stages * k_tile_bytes(other) + PAIRED_STAGES * 2 * k_tile_bytes(side);
    if (plan_is_sparse(plan->problem, operand) && side->buffer && side->route == ROUTE_ASYNC &&
        other->route == ROUTE_ASYNC && 2 * side->copy.line_bytes == CACHE_LINE_BYTES &&
        bytes <= plan->target->lds_bytes) {
        side->paired = true;
        side->stages = PAIRED_STAGES;
        side->swizzle.line_bytes = side->copy.line_bytes = CACHE_LINE_BYTES;
        side->copy.line_threads *= 2;
        side->copy.pass_lines /= 2;
    }
}

/* With no swizzle, wgmma reads eight rows of a chunk from 128 neighbouring bytes. */
static bool copy_packed_through_map(Plan *plan, Refusal *refusal) {
    Side *side = &plan->memory.sides[CKRT_B];
    const int chunks = side->copy.line_bytes / CHUNK_BYTES;
    const int sharers = plan->choices.cluster[CKRT_M];
    if (chunks % sharers != 0) {
        return refuse(refusal, HURDLE_ACCESS, KEY_CLUSTER,
                      "%d workgroups cannot share out the %d chunks along K of a preshuffled B",
                      sharers, chunks);
    }
    side->route = ROUTE_TMA;
    side->panels = true;
    side->swizzle = (Swizzle){.line_bytes = CHUNK_BYTES};
    side->copy = (Copy){.lines = chunks,
                        .line_bytes = side->rows * CHUNK_BYTES,
                        .sharers = sharers,
                        .box_lines = chunks / sharers};
    return true;
}

static bool route_packed(Plan *plan, Refusal *refusal) {
    Side *side = &plan->memory.sides[CKRT_B];
    const bool specialised = plan->loop == LOOP_SPECIALISED;
    if (!specialised && !plan->choices.packed_in_lds) {
        side->route = ROUTE_PACKED;
        return true;
    }
    if (side->rows % PACKED_ROWS != 0) {
        return refuse(refusal, HURDLE_ACCESS, KEY_TILE,
                      "a preshuffled B reaches LDS in panels of %d columns, which do not fill %d",
                      PACKED_ROWS, side->rows);
    }
    if (specialised) {
        return copy_packed_through_map(plan, refusal);
    }
    side->panels = true;
    side->copy.lines = side->rows / PACKED_ROWS * side->copy.line_bytes / CHUNK_BYTES;
    side->swizzle.line_bytes = side->copy.line_bytes = PACKED_ROWS * CHUNK_BYTES;
    return copy_by_threads(plan, CKRT_B, refusal);
}

static bool plan_side(Plan *plan, int operand, Refusal *refusal) {
    start_side(plan, operand);
    if (plan_is_packed(plan->problem, operand)) {
        return check_whole_chunks(plan, operand, "a packed B lies in 16-byte chunks", refusal) &&
               route_packed(plan, refusal);
    }
    return (plan->loop == LOOP_SPECIALISED ? copy_through_map : copy_by_threads)(plan, operand,
                                                                                 refusal);
}

/* Positions follow a permutation of K only if each lane gives those of its own values. */
static bool gives_own_positions(const Instruction *mma) {
    return digits_size_along(&mma->maps[ROLE_COMPANION]->lane, AXIS_COLUMN) ==
           digits_size_along(&mma->maps[ROLE_A]->lane, AXIS_COLUMN);
}

bool plan_inputs(Plan *plan, Refusal *refusal) {
    const Problem *problem = plan->problem;
    if (problem->sparse != SPARSE_NONE && plan->tiling.permutes_k &&
        !gives_own_positions(&plan->choices.mma)) {
        refuse(refusal, HURDLE_ACCESS, KEY_SPARSE,
               "on %s, a sparse operand cannot meet one that is widened in registers",
               plan->target->name);
        refusal_offer(refusal, KEY_PRESHUFFLE, "no");
        refusal_offer(refusal, KEY_SPARSE, "none");
        return refusal_offer(refusal, WORD_TYPE, problem->mma_types[CKRT_A]->name);
    }
    if (!plan_side(plan, CKRT_A, refusal) || !plan_side(plan, CKRT_B, refusal) ||
        (plan->loop == LOOP_MULTISTAGE && !choose_async(plan, refusal))) {
        return false;
    }
    pair_k_tiles(plan, CKRT_A);
    pair_k_tiles(plan, CKRT_B);
    return true;
}
