/* Models a kernel's cost in cycles, by which the planner and dispatch rank kernels.
 *
 * A step along K loads three units of a CU: the matrix units, LDS and the path from the L2. The
 * busiest sets the pace, and a share of the others fails to hide behind it. */
#include "plan/passes.h"

#include <math.h>

enum {
    BARRIER_STALL_CYCLES = 80,
    CACHE_LINE_BYTES = 128,
    ADDRESSES_PER_CYCLE = 4, /* a CU takes a load's lanes at this rate, whatever their width */
    SECTOR_BYTES = 32,
    PARTIAL_SECTOR_CYCLES = 12,
    CLUSTER_BYTES_PER_CYCLE = 7, /* at which a tile is gathered from other CUs and finished */
};
static const double UNHIDDEN_SHARE = 0.25;

static double overlapped(double a, double b, double c) {
    const double most = fmax(a, fmax(b, c));
    return most + UNHIDDEN_SHARE * (a + b + c - most);
}

static double lds_bytes_per_cycle(const Target *target) {
    return target->lds_banks * 4.0;
}

/* Of one wave, in one step. */
static double multiply_cycles(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const Instruction *mma = &plan->choices.mma;
    const int side_by_side = mma->family == FAMILY_MMA_SYNC ? mma->m / mma->n : 1;
    return (double)tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] * tiling->slices * tiling->parts *
           side_by_side * mma->cycles;
}

double plan_matrix_cycles(const Plan *plan) {
    return multiply_cycles(plan) * plan->tiling.waves / plan->target->simds;
}

/* Of a side, in one step. */
static double row_bytes(const Plan *plan, const Side *side) {
    return plan->choices.tile[CKRT_K] * side->k_bits / 8.0;
}

/* A line shorter than a cache line fetches that more than once. Waves that share a packed B's
 * columns each load them, and mostly meet in the L1. */
static double fetch_cycles(const Plan *plan) {
    double bytes = 0;
    for (const Side *side = plan->memory.sides; side < plan->memory.sides + 2; ++side) {
        const Copy *copy = &side->copy;
        const double waste = side->route == ROUTE_PACKED
                                 ? sqrt(plan->choices.waves[CKRT_M])
                                 : fmax(1.0, (double)CACHE_LINE_BYTES / copy->line_bytes);
        bytes += (double)side->halves * copy->lines * copy->line_bytes * waste /
                 max_int(copy->sharers, 1);
    }
    return bytes / plan->target->l2_bytes_per_cycle;
}

/* C, and those that move as it does. */
static int matrices_of(const Problem *problem) {
    int count = 0;
    for (uint32_t i = CKRT_C; i < problem->operand_count; ++i) {
        count += problem->operands[i].form == CKRT_FORM_MATRIX;
    }
    return count;
}

static double store_cycles(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const double sums = (double)plan->choices.tile[CKRT_M] * plan->choices.tile[CKRT_N];
    const double element_bytes = type_bytes(plan->problem->types[CKRT_C]);
    const double bytes = sums / plan->tiling.halves * element_bytes;
    const double lds = lds_bytes_per_cycle(plan->target);
    if (output->exit == EXIT_TMA) {
        return 3 * bytes / lds;
    }
    if (plan_meets_in_cluster(&plan->choices)) {
        return sums * type_bytes(plan->problem->accumulator) / CLUSTER_BYTES_PER_CYCLE;
    }
    const double lanes = bytes / (output->run * element_bytes);
    if (output->rotates) { /* each line of a patch ends in two partial sectors */
        return lanes / 16 + PARTIAL_SECTOR_CYCLES * 2 * sums / output->patch[output->inner];
    }
    if (output->exit != EXIT_DIRECT) {
        return 2 * sums * type_bytes(plan->problem->accumulator) / lds +
               fmax(bytes / SECTOR_BYTES / 2, lanes / ADDRESSES_PER_CYCLE / 2);
    }
    return matrices_of(plan->problem) * fmax(bytes / SECTOR_BYTES * 2, lanes / ADDRESSES_PER_CYCLE);
}

/* For which a step keeps the vector units of a CU busy, beside the matrix units. */
static double rework_cycles(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const int *tile = plan->choices.tile;
    double operations = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        const double elements = (double)tile[operand] * tile[CKRT_K];
        if (side->held != plan->problem->fed[operand]) {
            operations += 2 * elements * plan->choices.waves[1 - operand];
        } else if (side->held != plan->problem->types[operand]) {
            operations += 4 * elements;
        }
        operations += side->across != side->lds_across ? elements : 0;
    }
    if (plan->memory.promotes) {
        operations +=
            (double)tile[CKRT_M] * tile[CKRT_N] *
            (plan->loop == LOOP_RING ? ceil_div(tile[CKRT_K], SCALE_BLOCK_SIDE) : tiling->slices);
    }
    return operations / (plan->target->simds * (plan->target->wave_lanes == 64 ? 16 : 32));
}

static ckrt_cost cost_staged(const Plan *plan) {
    const Target *target = plan->target;
    const Tiling *tiling = &plan->tiling;
    const Memory *memory = &plan->memory;
    double loads = 0;
    double read_bytes = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &memory->sides[operand];
        const double reads =
            (double)tiling->atoms[operand] * tiling->slices * digits_size(&side->reader.reads);
        const bool packed = side->route == ROUTE_PACKED;
        loads += packed ? reads * side->reader.bytes / CHUNK_BYTES
                        : side->halves * side->copy.pieces * side->copy.depth;
        read_bytes += packed ? 0 : reads * side->reader.bytes;
    }
    const double lanes = (double)tiling->waves * target->wave_lanes;
    const double lds = (lanes * read_bytes + memory->stage_bytes) / lds_bytes_per_cycle(target);
    const double fetch = fmax(fetch_cycles(plan), loads * lanes / ADDRESSES_PER_CYCLE);
    /* Scales cost each step a round of addresses and loads, however deep it is. */
    const double stalls =
        ((plan->choices.stages == 1 ? 2 : 1) + 3 * memory->stream_count) * BARRIER_STALL_CYCLES;
    const bool async = memory->sides[CKRT_A].route == ROUTE_ASYNC;
    const bool streams = memory->sides[CKRT_B].route == ROUTE_PACKED || memory->stream_count > 0;
    double ahead = async && !streams ? plan->choices.stages - 1 : 1;
    if (memory->sides[CKRT_A].route == ROUTE_ELEMENTS ||
        memory->sides[CKRT_B].route == ROUTE_ELEMENTS) {
        ahead = 4 / loads;
    }
    /* A wave that has its SIMD to itself has no other to cover its stalls. */
    const bool alone = tiling->waves * (int)plan->entry.resident <= target->simds;

    /* In accumulation registers, clang keeps moving small atoms about (counted in its output). */
    const bool moves =
        plan->registers.sums_apart && (!target->separate_accumulators || plan->choices.mma.m < 32);

    const double multiply = multiply_cycles(plan) * (moves ? 1.3 : 1.0);
    const double others = fmax(lds, rework_cycles(plan));
    const double busy = overlapped(multiply * tiling->waves / target->simds, others, fetch);
    const double own = overlapped(multiply * ceil_div(tiling->waves, target->simds), others, fetch);
    return (ckrt_cost){
        .step_busy = (uint32_t)(busy * (alone ? 1.25 : 1.0) + stalls / 2),
        .step_latency =
            (uint32_t)(overlapped(own, (double)target->load_latency_cycles / ahead, 0) + stalls),
        .tile_busy = (uint32_t)store_cycles(plan),
        .tile_latency = (uint32_t)(store_cycles(plan) + 2 * target->load_latency_cycles),
    };
}

/* Fitted to an H100: see docs/planner.md. */
static ckrt_cost cost_ring(const Plan *plan) {
    enum {
        LDS_BYTES_PER_CYCLE = 150,
        SPARSE_LDS_BYTES_PER_CYCLE = 115,
        COPY_LATENCY_CYCLES = 1000,
        STEP_STALL_CYCLES = 16
    };
    const Tiling *tiling = &plan->tiling;
    const Instruction *mma = &plan->choices.mma;
    const Side *sides = plan->memory.sides;
    const int first = plan_first(&plan->choices);
    const double groups = (double)tiling->waves / WGMMA_WARPS;
    const double read_bytes =
        groups * tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] *
        (mma->m * row_bytes(plan, &sides[first]) + mma->n * row_bytes(plan, &sides[1 - first]));
    /* A lone group of warps cannot hide a wait for its own multiplies. */
    const double drain =
        plan->memory.promotes && groups == 1 ? rework_cycles(plan) + BARRIER_STALL_CYCLES : 0;
    const double multiply = multiply_cycles(plan) * groups + drain;
    /* Sparse multiplies are bound by LDS, and leave the copies little of its time. */
    const bool sparse = mma->form == INSTRUCTION_SPARSE;
    const double lds = (read_bytes + plan->memory.copied_bytes) /
                       (sparse ? SPARSE_LDS_BYTES_PER_CYCLE : LDS_BYTES_PER_CYCLE);
    const double busy = fmax(multiply, lds) + lds / 32 + STEP_STALL_CYCLES / groups;
    /* A stage is taken while it is filled, multiplied, and until the next multiply has started. */
    const double round_trip = COPY_LATENCY_CYCLES + (sparse ? lds : lds / 2) + 2 * busy;
    return (ckrt_cost){
        .step_busy = (uint32_t)busy,
        .step_latency = (uint32_t)(round_trip / plan->choices.stages),
        .step_fetch = (uint32_t)fetch_cycles(plan),
        .tile_busy = (uint32_t)store_cycles(plan),
        .tile_latency = (uint32_t)store_cycles(plan),
    };
}

/* Counters need a memset, which holds a launch up for longer than a kernel that may overlap it. */
static void cost_sharing(Plan *plan) {
    enum { PART_BYTES_PER_CYCLE = 19 };
    const Target *target = plan->target;
    const bool overlapped_sum =
        target->overlaps_launches && plan->choices.reduction == REDUCTION_SEPARATE;
    plan->entry.cost.part_busy = plan->entry.sharing.slot_bytes / PART_BYTES_PER_CYCLE;
    plan->entry.cost.part_latency =
        (uint32_t)target->load_latency_cycles * (overlapped_sum ? 1 : 4);
}

void plan_cost(Plan *plan) {
    const Target *target = plan->target;
    ckrt_cost *cost = &plan->entry.cost;
    *cost = plan->loop == LOOP_RING ? cost_ring(plan) : cost_staged(plan);
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const int bits =
            plan->problem->types[operand]->bits / (plan_is_sparse(plan->problem, operand) ? 2 : 1);
        cost->input_read[operand] =
            (uint32_t)(0x1p16 * bits / 8 * target->cus / target->dram_bytes_per_cycle);
    }
    if (plan_shares_tiles(&plan->choices) && !plan_meets_in_cluster(&plan->choices)) {
        cost_sharing(plan);
    }
}
