/* Shares a CU's registers out between the ring's producer and its consumers. */
#include "plan/registers.h"

enum { RING_ALLOWANCE = 28, CHORES_ALLOWANCE = 16, PRODUCER_REGISTERS = 40 };

/* The producer is one warp, unless it has to give registers away: that takes four. */
void registers_budget_ring(Plan *plan) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    const int groups = plan->tiling.waves / WGMMA_WARPS;
    registers->estimate = registers_of_sums(plan) +
                          max_int(registers_of_streams(plan), registers_of_epilogue(plan)) +
                          RING_ALLOWANCE;
    registers->waves_per_simd = groups + 1;
    registers->limit = registers_limit(target, registers->waves_per_simd);
    if (registers->estimate + PARTS_ALLOWANCE > registers->limit && groups > 1) {
        const int pool = registers->limit * registers->waves_per_simd;
        registers->producer_limit = PRODUCER_REGISTERS;
        registers->limit = (pool - PRODUCER_REGISTERS) / groups / GRANULE * GRANULE;
    }
    Output *output = &plan->memory.output;
    const int spare = registers->limit - registers_of_sums(plan) - registers_of_streams(plan) -
                      RING_ALLOWANCE - CHORES_ALLOWANCE;
    if (output->exit == EXIT_TMA && plan_looks_ahead(plan)) {
        output->deferred =
            max_int(0, min_int(output->turns - output->patches, spare / output->runs));
    }
    const int producers = registers->producer_limit ? WGMMA_WARPS : 1;
    plan->entry.threads = (uint32_t)((plan->tiling.waves + producers) * target->wave_lanes);
}
