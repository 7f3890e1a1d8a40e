/* The cost of the ring, fitted to an H100: see docs/planner.md. */
#include "plan/cost.h"

#include <math.h>

/* Of a side, in one step. */
static double row_bytes(const Plan *plan, const Side *side) {
    return plan->choices.tile[CKRT_K] * side->k_bits / 8.0;
}

ckrt_cost cost_ring(const Plan *plan) {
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
        plan->memory.promotes && groups == 1 ? cost_rework_cycles(plan) + BARRIER_STALL_CYCLES : 0;
    const double multiply = cost_multiply_cycles(plan) * groups + drain;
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
        .step_fetch = (uint32_t)cost_fetch_cycles(plan),
        .tile_busy = (uint32_t)cost_store_cycles(plan),
        .tile_latency = (uint32_t)cost_store_cycles(plan),
    };
}
