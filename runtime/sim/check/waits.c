/* After "Data Dependency Resolution" in the ISA guides. */
#include "check/state.h"

#include "isa/bits.h"
#include "isa/transfer.h"

#include <inttypes.h>

void sim_waits_start(sim_waits *waits) {
    memset(waits, 0, offsetof(sim_waits, loads));
}

static void leave_in_flight(sim_waits *waits, sim_queue queue, uint64_t count) {
    if (waits->issued[queue] - waits->done[queue] > count) {
        waits->done[queue] = waits->issued[queue] - count;
    }
}

void sim_waits_wait(sim_waits *waits, const sim_modifiers *counts) {
    if (counts->vmcnt >= 0) {
        leave_in_flight(waits, SIM_QUEUE_VMEM, (uint64_t)counts->vmcnt);
    }
    if (counts->lgkmcnt >= 0) {
        leave_in_flight(waits, SIM_QUEUE_LDS, (uint64_t)counts->lgkmcnt);
    }
    if (counts->vscnt >= 0) {
        leave_in_flight(waits, SIM_QUEUE_STORES, (uint64_t)counts->vscnt);
    }
    if (counts->kmcnt == 0) {
        leave_in_flight(waits, SIM_QUEUE_SMEM, 0);
    }
}

void sim_waits_issue(sim_wave *wave, const sim_inst *inst, sim_queue queue) {
    sim_waits *waits = &wave->checks->waits;
    sim_pending_load load = {inst, ++waits->issued[queue], SIM_ALL_LANES, queue,
                             sim_halves_moved(inst)};
    if (queue != SIM_QUEUE_SMEM) {
        const bool narrow = queue == SIM_QUEUE_LDS && !sim_is_rdna(wave->arch);
        leave_in_flight(waits, queue, narrow ? SIM_MAX_CDNA_LGKMCNT : SIM_MAX_COUNT);
        load.lanes = sim_exec(wave);
    }
    SIM_EACH_REGISTER(reg, inst->writes, inst->write_count) {
        const sim_pending_load old = waits->loads[reg];
        waits->loads[reg] = load;
        if (sim_set_has(&waits->loading, reg) && old.ticket > waits->done[old.queue]) {
            waits->loads[reg].lanes |= old.lanes;
            waits->loads[reg].halves |= old.halves == 3 ? 3 : 0;
        }
        sim_set_put(&waits->loading, reg, true);
    }
}

/* A load may follow another into the same register if the two complete in order. RDNA4's vector
 * loads count in order, but may write their registers in any. */
static bool follows_in_order(const sim_arch *arch, const sim_inst *inst,
                             const sim_pending_load *load) {
    return load->queue != SIM_QUEUE_SMEM && inst->opcode->unit == load->inst->opcode->unit &&
           (load->queue == SIM_QUEUE_LDS || arch->generation != SIM_RDNA4);
}

/* A load or store may use the half of a register that is not being loaded. The vector unit may not,
 * as it can write both halves back. */
static bool uses_other_half(const sim_inst *inst, const sim_pending_load *load, uint64_t reg,
                            bool writes) {
    return load->halves != 3 && inst->opcode->unit >= SIM_UNIT_LDS &&
           !(sim_halves_moved(inst) & load->halves) &&
           (writes ||
            (inst->flags & SIM_STORES && inst->operands[sim_first_data_operand(inst)].reg == reg));
}

static bool report(sim_wave *wave, uint64_t reg, bool writes, uint64_t lanes) {
    const sim_waits *waits = &wave->checks->waits;
    const sim_pending_load *load = &waits->loads[reg];
    const bool scalar = load->queue == SIM_QUEUE_SMEM;
    static const char *const split_counters[] = {"load", "ds", "km"};
    const uint64_t count = scalar ? 0 : waits->issued[load->queue] - load->ticket;
    char wait[48];
    if (wave->arch->generation == SIM_RDNA4) {
        snprintf(wait, sizeof wait, "s_wait_%scnt %" PRIu64, split_counters[load->queue], count);
    } else {
        snprintf(wait, sizeof wait, "s_waitcnt %s(%" PRIu64 ")",
                 load->queue == SIM_QUEUE_VMEM ? "vmcnt" : "lgkmcnt", count);
    }
    return sim_wave_fail(
        wave, SIM_FAULT_WAITCNT, scalar ? SIM_NO_LANE : (uint64_t)sim_lowest_bit(lanes),
        "it %s %s while a load into it may be in flight; %s must come first\n  the load is %s",
        writes ? "writes" : "reads", sim_name_register(reg).text, wait,
        sim_describe(wave, load->inst).text);
}

static bool check_span(sim_wave *wave, const sim_inst *inst, sim_span span, bool writes) {
    sim_waits *waits = &wave->checks->waits;
    SIM_EACH_LANE(index, sim_set_within(&waits->loading, span)) {
        const uint64_t reg = span.first + index;
        const sim_pending_load *load = &waits->loads[reg];
        if (load->ticket <= waits->done[load->queue]) {
            sim_set_put(&waits->loading, reg, false);
            continue;
        }
        const bool any_lane = reg < SIM_V0 || inst->flags & SIM_IGNORES_EXEC;
        const uint64_t lanes = load->lanes & (any_lane ? SIM_ALL_LANES : sim_exec(wave));
        if (lanes && !(writes && follows_in_order(wave->arch, inst, load)) &&
            !uses_other_half(inst, load, reg, writes) && !report(wave, reg, writes, lanes)) {
            return false;
        }
    }
    return true;
}

bool sim_waits_check(sim_wave *wave, const sim_inst *inst) {
    if (!sim_check_is_on(wave->group->launch, SIM_FAULT_WAITCNT)) {
        return true;
    }
    bool passed = true;
    for (unsigned i = 0; passed && i < inst->read_count; ++i) {
        passed = check_span(wave, inst, inst->reads[i], false);
    }
    for (unsigned i = 0; passed && i < inst->write_count; ++i) {
        passed = check_span(wave, inst, inst->writes[i], true);
    }
    return passed;
}
