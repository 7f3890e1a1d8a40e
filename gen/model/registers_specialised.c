/* Shares a CU's registers out between the ring's producer and its consumers. */
#include "model/registers.h"

enum {
    SPECIALISED_ALLOWANCE = 28,
    CHORES_ALLOWANCE = 16,
    PRODUCER_REGISTERS = 24,
    SEARCHING_PRODUCER_REGISTERS = 40
};

/* Atoms side by side along C's lines share those, and ptxas keeps each line's address and mask. */
static int line_registers(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const bool shared = output->path == STORE_PATH_DIRECT && output->accumulator_run == 1 &&
                        plan->tiling.atoms[output->inner] > 1;
    return shared ? 3 * plan->choices.mma.n / 4 : 0;
}

/* The producer is one warp, unless it has to give registers away: that takes four. */
void registers_budget_specialised(Plan *plan) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    const int groups = plan_consumers(plan) / WGMMA_WARPS;
    registers->estimate =
        registers_of_accumulators(plan) +
        max_int(registers_of_scales(plan), registers_of_epilogue(plan) + line_registers(plan)) +
        SPECIALISED_ALLOWANCE;
    registers->waves_per_simd = groups + 1;
    registers->limit = registers_limit(target, registers->waves_per_simd);
    /* ptxas holds each single instruction to the limit that the kernel starts with. */
    const int atom = digits_size(&plan->tiling.accumulators.element);
    if (registers->estimate + PARTIALS_ALLOWANCE > registers->limit && groups > 1 &&
        atom + SPECIALISED_ALLOWANCE <= registers->limit) {
        const int pool = registers->limit * registers->waves_per_simd;
        const bool searches = plan->problem->grouped || plan->choices.grid == GRID_STREAMK;
        registers->producer_limit = searches ? SEARCHING_PRODUCER_REGISTERS : PRODUCER_REGISTERS;
        registers->limit = (pool - registers->producer_limit) / groups / GRANULE * GRANULE;
    }
    Output *output = &plan->memory.output;
    const int spare = registers->limit - registers_of_accumulators(plan) -
                      registers_of_scales(plan) - SPECIALISED_ALLOWANCE - CHORES_ALLOWANCE;
    if (output->path == STORE_PATH_TMA && plan_looks_ahead(plan)) {
        output->deferred = max_int(0, min_int(output->turns, spare / (output->strip / 4)));
    }
    const int producers = registers->producer_limit ? WGMMA_WARPS : 1;
    plan->entry.threads = (uint32_t)((plan_consumers(plan) + producers) * target->wave_lanes);
}
