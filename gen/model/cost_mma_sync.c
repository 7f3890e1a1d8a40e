/* The cost of the staged loop on NVIDIA. A step along K loads three units of a CU: the matrix
 * units, LDS and the path from the L2. The busiest sets the pace, and a share of the others fails
 * to hide behind it. */
#include "model/cost.h"

#include <math.h>

static const double UNHIDDEN_SHARE = 0.25;

static double overlapped(double a, double b, double c) {
    const double most = fmax(a, fmax(b, c));
    return most + UNHIDDEN_SHARE * (a + b + c - most);
}

ckrt_cost cost_mma_sync(const Plan *plan) {
    const Target *target = plan->target;
    const Tiling *tiling = &plan->tiling;
    const Memory *memory = &plan->memory;
    double loads = 0;
    double read_bytes = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &memory->sides[operand];
        loads += cost_loads(plan, operand);
        if (side->route != ROUTE_PACKED) {
            read_bytes += cost_reads(plan, operand) * side->reader.bytes;
        }
    }
    const double lanes = (double)tiling->waves * target->wave_lanes;
    const double lds = (lanes * read_bytes + memory->stage_bytes) / cost_lds_rate(target);
    const double fetch = fmax(cost_fetch_cycles(plan), loads * lanes / ADDRESSES_PER_CYCLE);
    /* Scales cost each step a round of addresses and loads, however deep it is. */
    const double stalls = ((plan->choices.stages == 1 ? 2 : 1) + 3 * memory->scale_operand_count) *
                          BARRIER_STALL_CYCLES;
    const bool async = memory->sides[CKRT_A].route == ROUTE_ASYNC;
    const bool scale_operands =
        memory->sides[CKRT_B].route == ROUTE_PACKED || memory->scale_operand_count > 0;
    double ahead = async && !scale_operands ? plan->choices.stages - 1 : 1;
    if (memory->sides[CKRT_A].route == ROUTE_ELEMENTS ||
        memory->sides[CKRT_B].route == ROUTE_ELEMENTS) {
        ahead = 4 / loads;
    }
    /* A wave that has its SIMD to itself has no other to cover its stalls. */
    const bool alone = tiling->waves * (int)plan->entry.resident <= target->simds;

    const double multiply = plan_multiply_cycles(plan);
    const double others = fmax(lds, cost_rework_cycles(plan));
    const double busy = overlapped(multiply * tiling->waves / target->simds, others, fetch);
    const double own = overlapped(multiply * ceil_div(tiling->waves, target->simds), others, fetch);
    return (ckrt_cost){
        .k_tile_busy = (uint32_t)(busy * (alone ? 1.25 : 1.0) + stalls / 2),
        .k_tile_latency =
            (uint32_t)(overlapped(own, (double)target->load_latency_cycles / ahead, 0) + stalls),
        .tile_busy = (uint32_t)cost_store_cycles(plan),
        .tile_latency = (uint32_t)(cost_store_cycles(plan) + 2 * target->load_latency_cycles),
    };
}
