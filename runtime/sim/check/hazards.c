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
    bool exec_replaced = false;
    find_times(wave, steps, times);
    for (uint64_t back = 1; back <= steps && times[0] - times[back] <= SIM_HAZARD_WINDOW; ++back) {
        const sim_inst *first = earlier(hazards, back);
        const unsigned between = times[0] - times[back] - 1;
        const unsigned needed = sim_wait_states_needed(wave->arch, first, inst);
        exec_replaced |= sim_replaces_exec(first);
        if (between >= needed) {
            continue;
        }
        const bool tolerated =
            between >= sim_wait_states_tolerated(wave->arch, first, inst, needed, exec_replaced);
        if (!sim_wave_fail(wave, tolerated ? SIM_FAULT_HAZARD_STRICT : SIM_FAULT_HAZARD,
                           SIM_NO_LANE,
                           "it needs %u after an instruction that it depends on, and has %u"
                           "\n  that instruction is %s",
                           needed, between, sim_describe(wave, first).text)) {
            return false;
        }
    }
    return true;
}

/* gfx950 may read the high dword of a packed f32 source as zero, while any wave of the CU has a
 * matrix instruction in flight. Devices have shown it for op_sel:[0,1] with that source in vector
 * registers (ROCm/rocMLIR pull request 2459). The other forms that bring a later source's high
 * dword to the low result are only avoided by newer toolchains. */
static bool check_packed_f32(sim_wave *wave, const sim_inst *inst) {
    const int32_t op_sel = inst->modifiers.op_sel;
    const bool crossed = (op_sel & 3) == 2;
    if (!wave->arch->misreads_packed_f32 || !sim_is_packed_f32(inst) ||
        !(crossed || (inst->operand_count == 4 && op_sel & 6))) {
        return true;
    }
    const bool shown =
        crossed && sim_is_vector(&inst->operands[2]) && wave->group->launch->code->multiplies;
    return sim_wave_fail(
        wave, shown ? SIM_FAULT_PACKED_F32 : SIM_FAULT_PACKED_F32_STRICT, SIM_NO_LANE,
        "with this op_sel, %s may read source %d as zero while the CU runs a matrix "
        "instruction; the target feature -packed-fp32-ops avoids it",
        wave->arch->name, op_sel & 2 ? 1 : 2);
}

void sim_hazards_start(sim_wave *wave) {
    const sim_launch *launch = wave->group->launch;
    wave->checks->hazards = (sim_hazards){.conditions = (uint64_t)launch->settings.checks_off << 1 |
                                                        launch->code->multiplies};
}

bool sim_hazards_check(sim_wave *wave, const sim_inst *inst) {
    sim_hazards *hazards = &wave->checks->hazards;
    const uint64_t mixed = (uintptr_t)inst * 0x9e3779b97f4a7c15;
    /* Three bits a step: an instruction leaves the key just after it leaves the window. */
    hazards->key = (hazards->key << 3) + (mixed ^ mixed >> 32);
    hazards->recent[hazards->count % SIM_HAZARD_RING] = inst;
    /* Two paths are remembered, as the head of a loop has two. */
    const uint64_t key = hazards->key ^ hazards->conditions;
    _Atomic uint64_t *paths = inst->clean_paths;
    const uint64_t last = atomic_load_explicit(&paths[0], memory_order_relaxed);
    if (key != last && key != atomic_load_explicit(&paths[1], memory_order_relaxed)) {
        if (!examine(wave, inst) || !check_packed_f32(wave, inst)) {
            return false;
        }
        atomic_store_explicit(&paths[1], last, memory_order_relaxed);
        atomic_store_explicit(&paths[0], key, memory_order_relaxed);
    }
    ++hazards->count;
    return true;
}
