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
    const int side_by_side = plan->choices.mma.family == FAMILY_MMA_SYNC ? 2 : 1;
    return (double)tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] * tiling->slices * tiling->parts *
           side_by_side * plan->choices.mma.cycles;
}

double plan_matrix_cycles(const Plan *plan) {
    return multiply_cycles(plan) * plan->tiling.waves / plan->target->simds;
}

/* A step shorter than a cache line fetches each line more than once. */
static double fetch_cycles(const Plan *plan) {
    const Memory *memory = &plan->memory;
    double bytes = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        bytes += (double)plan->choices.tile[operand] * memory->row_bytes /
                 max_int(memory->copies[operand].sharers, 1);
    }
    return bytes * sqrt(fmax(1.0, (double)CACHE_LINE_BYTES / memory->row_bytes)) /
           plan->target->l2_bytes_per_cycle;
}

static double store_cycles(const Plan *plan) {
    const int element_bytes = type_bytes(plan->problem->types[CKRT_C]);
    const double bytes =
        (double)plan->choices.tile[CKRT_M] * plan->choices.tile[CKRT_N] * element_bytes;
    if (plan->choices.store == STORE_CSHUFFLE) {
        return 2 * bytes / lds_bytes_per_cycle(plan->target);
    }
    const double lanes = bytes / (plan->choices.vector[CKRT_C] * element_bytes);
    return fmax(bytes / SECTOR_BYTES * 2, lanes / ADDRESSES_PER_CYCLE);
}

static ckrt_cost cost_staged(const Plan *plan) {
    const Target *target = plan->target;
    const Tiling *tiling = &plan->tiling;
    const Memory *memory = &plan->memory;
    const double lanes = (double)tiling->waves * target->wave_lanes;
    const double pieces = memory->copies[CKRT_A].pieces + memory->copies[CKRT_B].pieces;
    const double read_bytes =
        lanes * (tiling->atoms[CKRT_M] + tiling->atoms[CKRT_N]) * tiling->slices * CHUNK_BYTES;
    const double lds = (read_bytes + memory->stage_bytes) / lds_bytes_per_cycle(target);
    const double fetch = fmax(fetch_cycles(plan), pieces * lanes / ADDRESSES_PER_CYCLE);
    const double stalls = (plan->choices.stages == 1 ? 2 : 1) * BARRIER_STALL_CYCLES;
    /* A wave that has its SIMD to itself has no other to cover its stalls. */
    const bool alone = tiling->waves * (int)plan->entry.resident <= target->simds;

    /* In accumulation registers, clang keeps moving small atoms about (counted in its output). */
    const bool moves =
        plan->registers.sums_apart && (!target->separate_accumulators || plan->choices.mma.m < 32);

    const double multiply = multiply_cycles(plan) * (moves ? 1.3 : 1.0);
    const double busy = overlapped(multiply * tiling->waves / target->simds, lds, fetch);
    const double own = overlapped(multiply * ceil_div(tiling->waves, target->simds), lds, fetch);
    return (ckrt_cost){
        .step_busy = (uint32_t)(busy * (alone ? 1.25 : 1.0) + stalls / 2),
        .step_latency = (uint32_t)(overlapped(own, target->load_latency_cycles, 0) + stalls),
        .tile_busy = (uint32_t)store_cycles(plan),
        .tile_latency = (uint32_t)(store_cycles(plan) + 2 * target->load_latency_cycles),
    };
}

static ckrt_cost cost_ring(const Plan *plan) {
    const Target *target = plan->target;
    const Tiling *tiling = &plan->tiling;
    const Instruction *mma = &plan->choices.mma;
    const double groups = (double)tiling->waves / WGMMA_WARPS;
    const double read_bytes = groups * tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] *
                              (mma->m + mma->n) * plan->memory.row_bytes;
    const double busy = overlapped(multiply_cycles(plan) * groups,
                                   read_bytes / lds_bytes_per_cycle(target), fetch_cycles(plan));
    const double latency = (double)target->load_latency_cycles / (plan->choices.stages - 1);
    return (ckrt_cost){
        .step_busy = (uint32_t)(busy + BARRIER_STALL_CYCLES / groups),
        .step_latency = (uint32_t)latency,
        .tile_busy = (uint32_t)store_cycles(plan),
        .tile_latency = (uint32_t)(store_cycles(plan) + target->load_latency_cycles),
    };
}

void plan_cost(Plan *plan) {
    plan->entry.cost = plan->loop == LOOP_RING ? cost_ring(plan) : cost_staged(plan);
}
