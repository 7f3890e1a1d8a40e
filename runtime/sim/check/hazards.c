/* A verdict depends only on the last few instructions, so each path to an instruction is examined
 * once, and then remembered by its hash. */
#include "check/state.h"

#include "isa/bits.h"
#include "isa/matrix.h"

static const sim_inst *earlier(const sim_hazards *hazards, uint64_t steps) {
    return hazards->recent[(hazards->count - steps) % SIM_HAZARD_RING];
}

/* When each of the last `steps` instructions issued, and the present one (at index 0), in wait
 * states. A matrix instruction stalls until the one before it has left the unit. */
static void find_times(const sim_wave *wave, uint64_t steps, unsigned *times) {
    unsigned now = 0;
    unsigned matrix_free = 0;
    for (uint64_t back = steps + 1; back-- > 0;) {
        const sim_inst *inst = earlier(&wave->checks->hazards, back);
        if (inst->opcode->unit == SIM_UNIT_MATRIX) {
            now = SIM_MAX(now, matrix_free);
            matrix_free = now + sim_matrix_passes(inst, wave->arch);
        }
        times[back] = now;
        now += sim_wait_states(inst);
    }
}

static bool examine(sim_wave *wave, const sim_inst *inst) {
    const sim_hazards *hazards = &wave->checks->hazards;
    const uint64_t steps = SIM_MIN(hazards->count, SIM_HAZARD_WINDOW);
    unsigned times[SIM_HAZARD_WINDOW + 1] = {0};
    find_times(wave, steps, times);
    for (uint64_t back = 1; back <= steps && times[0] - times[back] <= SIM_HAZARD_WINDOW; ++back) {
        const sim_inst *first = earlier(hazards, back);
        const unsigned between = times[0] - times[back] - 1;
        const unsigned needed = sim_wait_states_needed(wave->arch, first, inst);
        if (between < needed) {
            return sim_wave_fail(wave, SIM_FAULT_HAZARD, SIM_NO_LANE,
                                 "it needs %u after an instruction that it depends on, and has %u"
                                 "\n  that instruction is %s",
                                 needed, between, sim_describe(wave, first).text);
        }
    }
    return true;
}

bool sim_hazards_check(sim_wave *wave, const sim_inst *inst) {
    if (!sim_check_is_on(wave->group->launch, SIM_FAULT_HAZARD)) {
        return true;
    }
    sim_hazards *hazards = &wave->checks->hazards;
    const uint64_t mixed = (uintptr_t)inst * 0x9e3779b97f4a7c15;
    /* Three bits a step: an instruction leaves the key just after it leaves the window. */
    hazards->key = (hazards->key << 3) + (mixed ^ mixed >> 32);
    hazards->recent[hazards->count % SIM_HAZARD_RING] = inst;
    /* Two paths are remembered, as the head of a loop has two. */
    _Atomic uint64_t *paths = inst->clean_paths;
    const uint64_t last = atomic_load_explicit(&paths[0], memory_order_relaxed);
    if (hazards->key != last &&
        hazards->key != atomic_load_explicit(&paths[1], memory_order_relaxed)) {
        if (!examine(wave, inst)) {
            return false;
        }
        atomic_store_explicit(&paths[1], last, memory_order_relaxed);
        atomic_store_explicit(&paths[0], hazards->key, memory_order_relaxed);
    }
    ++hazards->count;
    return true;
}
