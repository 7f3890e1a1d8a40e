/* Estimates a lane's registers, so that a kernel that would spill is refused before it is compiled.
 * The allowances are fitted to what clang and ptxas use; tests/kernels checks them. */
#include "plan/passes.h"

enum {
    REGISTER_BYTES = 4,
    GRANULE = 8,            /* registers are handed out in these */
    MOST_OF_ONE_KIND = 256, /* an AMD instruction names this many vector registers, or sums */
    STAGED_ALLOWANCE = 16,  /* for indices and temporaries */
    PERSISTENT_ALLOWANCE = 24,
    RING_ALLOWANCE = 40,
    PRODUCER_REGISTERS = 40,
};

static int sum_registers(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    return tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] * digits_size(&tiling->sums.element) *
           type_bytes(plan->problem->accumulator) / REGISTER_BYTES;
}

static int copy_registers(const Plan *plan, const Copy *copy) {
    const int data = copy->pieces * ceil_div(copy->piece_bytes, REGISTER_BYTES);
    const int global_addresses = copy->pieces / copy->row_pieces * (plan->memory.buffers ? 1 : 4);
    /* One serves all passes that are a whole swizzle apart. */
    const int lds_addresses =
        min_int(copy->pieces, copy->row_pieces * max_int(1, plan->tiling.atom[CKRT_M] /
                                                                (int)low_bit(copy->pass_rows)));
    return data + global_addresses + lds_addresses;
}

static int staged_registers(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const int fragment = CHUNK_BYTES / REGISTER_BYTES;
    const int fragments = plan_live_fragments(tiling) * fragment;
    const int read_addresses = 2 * min_int(tiling->slices, 4);
    return fragments + read_addresses + copy_registers(plan, &plan->memory.copies[CKRT_A]) +
           copy_registers(plan, &plan->memory.copies[CKRT_B]) + STAGED_ALLOWANCE +
           (plan->choices.grid == GRID_PERSISTENT ? PERSISTENT_ALLOWANCE : 0);
}

static int limit_for(const Target *target, int waves_per_simd) {
    return min_int(target->simd_registers / waves_per_simd / GRANULE * GRANULE,
                   target->wave_registers);
}

/* Past 256 in all, the sums have to live in registers of their own kind. */
static int need_of(const Target *target, int sums, int others) {
    const bool apart = target->separate_accumulators || max_int(sums, others) > MOST_OF_ONE_KIND;
    return apart && target->wave_registers > MOST_OF_ONE_KIND ? 2 * max_int(sums, others)
                                                              : sums + others;
}

static void budget_staged(Plan *plan) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    registers->estimate = need_of(target, sum_registers(plan), staged_registers(plan));
    registers->waves_per_simd = ceil_div(plan->tiling.waves, target->simds);
    /* Held to half of the registers, clang keeps the sums with the rest and never moves them. */
    if (registers->waves_per_simd == 1 && registers->estimate <= limit_for(target, 2)) {
        registers->waves_per_simd = 2;
    }
    registers->limit = limit_for(target, registers->waves_per_simd);
    registers->sums_apart = target->separate_accumulators || registers->limit > MOST_OF_ONE_KIND;
    plan->entry.threads = (uint32_t)(plan->tiling.waves * target->wave_lanes);
}

/* The producer is one warp, unless it has to give registers away: that takes four. */
static void budget_ring(Plan *plan) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    const int groups = plan->tiling.waves / WGMMA_WARPS;
    registers->estimate = sum_registers(plan) + RING_ALLOWANCE;
    registers->waves_per_simd = groups + 1;
    registers->limit = limit_for(target, registers->waves_per_simd);
    if (registers->estimate > registers->limit && groups > 1) {
        const int pool = registers->limit * registers->waves_per_simd;
        registers->producer_limit = PRODUCER_REGISTERS;
        registers->limit = (pool - PRODUCER_REGISTERS) / groups / GRANULE * GRANULE;
    }
    const int producers = registers->producer_limit ? WGMMA_WARPS : 1;
    plan->entry.threads = (uint32_t)((plan->tiling.waves + producers) * target->wave_lanes);
}

bool plan_registers(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Registers *registers = &plan->registers;
    plan->registers = (Registers){0};
    (plan->loop == LOOP_RING ? budget_ring : budget_staged)(plan);
    if (registers->estimate <= registers->limit) {
        return true;
    }
    return refuse_excess(
        refusal, HURDLE_REGISTERS, (double)registers->limit / registers->estimate, KEY_TILE,
        "tile %dx%dx%d with waves %dx%d needs about %d registers a lane; %s has "
        "%d for so many waves",
        choices->tile[CKRT_M], choices->tile[CKRT_N], choices->tile[CKRT_K], choices->waves[CKRT_M],
        choices->waves[CKRT_N], registers->estimate, plan->target->name, registers->limit);
}
