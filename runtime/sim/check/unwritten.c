#include "check/state.h"

#include "isa/bits.h"
#include "isa/transfer.h"

#include <inttypes.h>

void sim_unwritten_start(sim_wave *wave) {
    sim_unwritten *self = &wave->checks->unwritten;
    sim_plane *planes = self->twin.v;
    self->twin = *wave;
    self->twin.v = planes;
    self->twin.is_twin = true;
    self->running = false;
    self->bad_lanes = 0;
    const int all = sim_check_is_on(wave->group->launch, SIM_FAULT_UNWRITTEN) ? 0xff : 0;
    memset(&self->differs, all, sizeof self->differs);
    memset(&self->untouched, all, sizeof self->untouched);
    memset(self->scratch, all, (size_t)wave->group->launch->scratch_bytes * SIM_LANES);
}

void sim_unwritten_give(sim_wave *wave, unsigned reg) {
    if (wave->checks) {
        sim_set_put(&wave->checks->unwritten.differs, reg, false);
        sim_set_put(&wave->checks->unwritten.untouched, reg, false);
    }
}

static uint32_t *value_of(sim_wave *wave, unsigned reg) {
    return reg < SIM_V0 ? &wave->s[reg] : wave->v[reg - SIM_V0];
}

static size_t size_of(const sim_wave *wave, unsigned reg) {
    return sizeof(uint32_t) * (reg < SIM_V0 ? 1 : sim_lane_span(wave->lanes));
}

static void prepare_registers(sim_wave *wave, const sim_span *spans, unsigned count) {
    sim_unwritten *self = &wave->checks->unwritten;
    SIM_EACH_REGISTER(reg, spans, count) {
        if (sim_set_has(&self->untouched, reg)) {
            memset(value_of(&self->twin, reg), 0, size_of(wave, reg));
        } else if (!sim_set_has(&self->differs, reg)) {
            memcpy(value_of(&self->twin, reg), value_of(wave, reg), size_of(wave, reg));
        }
    }
}

static sim_origin origin_of(const sim_wave *wave, unsigned reg) {
    const sim_unwritten *self = &wave->checks->unwritten;
    return sim_set_has(&self->untouched, reg)
               ? (sim_origin){.inst = wave->inst, .kind = SIM_FROM_REGISTER, .place = reg}
               : self->origins[reg];
}

/* Must come before the instruction changes a register. */
static void wake_twin(sim_wave *wave, sim_origin origin) {
    sim_unwritten *self = &wave->checks->unwritten;
    if (!self->running) {
        prepare_registers(wave, wave->inst->reads, wave->inst->read_count);
        prepare_registers(wave, wave->inst->writes, wave->inst->write_count);
    }
    self->running = true;
    self->origin = origin;
}

static bool report(sim_wave *wave, uint64_t lane, const char *what, sim_origin origin) {
    char source[96];
    if (origin.kind == SIM_FROM_REGISTER) {
        snprintf(source, sizeof source, "%s", sim_name_register(origin.place).text);
    } else if (origin.kind == SIM_FROM_GLOBAL) {
        snprintf(source, sizeof source, "offset %" PRIu64 " of an allocation of %" PRIu64 " bytes",
                 origin.place, origin.block_bytes);
    } else {
        snprintf(source, sizeof source, "byte %" PRIu64 " of %s", origin.place,
                 origin.kind == SIM_FROM_LDS ? "LDS" : "scratch");
    }
    return sim_wave_fail(wave, SIM_FAULT_UNWRITTEN, lane,
                         "%s depends on something that was never written, such as %s"
                         "\n  that was read %s",
                         what, source, sim_describe(wave, origin.inst).text);
}

/* The lanes in which `bits` of the register differ. */
static uint64_t differing_lanes(sim_wave *wave, unsigned reg, uint32_t bits) {
    sim_unwritten *self = &wave->checks->unwritten;
    if (!sim_set_has(&self->differs, reg)) {
        return 0;
    }
    const uint32_t *own = value_of(wave, reg);
    const uint32_t *other = value_of(&self->twin, reg);
    uint64_t lanes = 0;
    for (unsigned lane = 0; lane < sim_lane_span(wave->lanes); ++lane) {
        const unsigned at = reg < SIM_V0 ? 0 : lane;
        lanes |= (uint64_t)(((own[at] ^ other[at]) & bits) != 0) << lane;
    }
    return lanes;
}

static bool check_address(sim_wave *wave, sim_span operand, uint64_t active) {
    SIM_EACH_REGISTER(reg, &operand, 1) {
        const uint64_t lanes = differing_lanes(wave, reg, UINT32_MAX) & active;
        if (lanes) {
            return report(wave, reg < SIM_V0 ? SIM_NO_LANE : (uint64_t)sim_lowest_bit(lanes),
                          reg / 2 == SIM_EXEC / 2 ? "its set of active lanes" : "its address",
                          origin_of(wave, reg));
        }
    }
    return true;
}

static void note_data(sim_wave *wave, const sim_inst *inst, sim_span operand) {
    sim_unwritten *self = &wave->checks->unwritten;
    const uint32_t bits = (uint32_t)sim_low_bits(8ULL * sim_width_bytes(inst))
                          << (inst->opcode->variant & SIM_HIGH_HALF ? 16 : 0);
    SIM_EACH_REGISTER(reg, &operand, 1) {
        const uint64_t lanes = differing_lanes(wave, reg, bits);
        self->origin = lanes ? origin_of(wave, reg) : self->origin;
        self->bad_lanes |= lanes;
    }
}

static bool check_memory_operands(sim_wave *wave, const sim_inst *inst) {
    const bool vector = inst->flags & SIM_READS_EXEC;
    const uint64_t active = vector ? sim_exec(wave) : SIM_ALL_LANES;
    bool passed =
        (!vector || check_address(wave, (sim_span){SIM_EXEC, 2}, SIM_ALL_LANES)) &&
        (!(inst->flags & SIM_READS_M0) || check_address(wave, (sim_span){SIM_M0, 1}, active));
    for (unsigned i = 0; passed && i < inst->operand_count; ++i) {
        if (sim_is_data_operand(inst, i)) {
            note_data(wave, inst, sim_span_of(&inst->operands[i]));
        } else if (i >= inst->results) {
            passed = check_address(wave, sim_span_of(&inst->operands[i]), active);
        }
    }
    return passed;
}

static unsigned first_differing(const sim_unwritten *self, const sim_span *spans, unsigned count) {
    SIM_EACH_REGISTER(reg, spans, count) {
        if (sim_set_has(&self->differs, reg)) {
            return reg;
        }
    }
    return 0;
}

bool sim_unwritten_before(sim_wave *wave, const sim_inst *inst) {
    sim_unwritten *self = &wave->checks->unwritten;
    if (sim_set_meets(&self->differs, inst->reads, inst->read_count)) {
        wake_twin(wave, origin_of(wave, first_differing(self, inst->reads, inst->read_count)));
        return !(inst->flags & (SIM_LOADS | SIM_STORES | SIM_ATOMIC)) ||
               check_memory_operands(wave, inst);
    }
    if (!sim_set_meets(&self->differs, inst->writes, inst->write_count)) {
        return true;
    }
    if (inst->flags & SIM_KEEPS_HALF ||
        (inst->flags & SIM_READS_EXEC && sim_exec(wave) != wave->lanes)) {
        wake_twin(wave, origin_of(wave, first_differing(self, inst->writes, inst->write_count)));
        return true;
    }
    SIM_EACH_REGISTER(reg, inst->writes, inst->write_count) {
        sim_unwritten_give(wave, reg);
    }
    return true;
}

static void run_twin(sim_wave *wave, const sim_inst *inst) {
    sim_unwritten *self = &wave->checks->unwritten;
    sim_wave *twin = &self->twin;
    if (inst->flags & SIM_ATOMIC) { /* memory must not be updated twice */
        SIM_EACH_REGISTER(reg, inst->writes, inst->write_count) {
            if (reg < SIM_V0) {
                twin->s[reg] = wave->s[reg];
            } else {
                sim_plane_merge(value_of(twin, reg), value_of(wave, reg), sim_exec(wave));
            }
        }
        return;
    }
    twin->mode = wave->mode;
    twin->clock = wave->clock;
    twin->inst = inst;
    twin->next = inst + 1;
    inst->opcode->execute(twin, inst);
    if (inst->opcode->unit == SIM_UNIT_BRANCH && twin->next != wave->next) {
        report(wave, SIM_NO_LANE, "the branch", self->origin);
    }
}

void sim_unwritten_after(sim_wave *wave, const sim_inst *inst) {
    sim_unwritten *self = &wave->checks->unwritten;
    run_twin(wave, inst);
    SIM_EACH_REGISTER(reg, inst->writes, inst->write_count) {
        sim_set_put(&self->untouched, reg, false);
        sim_set_put(&self->differs, reg,
                    memcmp(value_of(wave, reg), value_of(&self->twin, reg), size_of(wave, reg)) !=
                        0);
        self->origins[reg] = self->origin;
    }
    self->running = false;
    self->bad_lanes = 0;
}

static bool check_data(sim_wave *wave, const sim_transfer *transfer) {
    const sim_unwritten *self = &wave->checks->unwritten;
    const uint64_t lanes = self->bad_lanes & transfer->lanes;
    return !lanes ||
           report(wave, (uint64_t)sim_lowest_bit(lanes), "what it sends to memory", self->origin);
}

/* An exchange whose result nobody takes only writes. */
static bool needs_old_value(const sim_inst *inst, const sim_transfer *transfer) {
    return transfer->kind == SIM_LOAD ||
           (transfer->kind == SIM_UPDATE && (inst->results || sim_atomic_of(inst) != SIM_SWAP));
}

/* An atomic on a byte or a short is a compare-and-swap of its dword, whose other bytes pass through
 * unchanged. So there, a dword that is partly written counts as written. */
static bool is_missing(const sim_wave *wave, const sim_transfer *transfer, unsigned missing,
                       unsigned wanted) {
    return transfer->bytes == 4 && wave->group->launch->code->compares_and_swaps ? missing == wanted
                                                                                 : missing != 0;
}

static bool meet_unwritten(sim_wave *wave, const sim_transfer *transfer, uint64_t lane,
                           sim_origin origin) {
    if (transfer->kind == SIM_UPDATE) {
        return report(wave, lane, "the atomic's result", origin);
    }
    wake_twin(wave, origin);
    return true;
}

static uint8_t *differences_of(const sim_wave *wave, sim_space space) {
    return space == SIM_LDS ? wave->group->checks->lds_differences
                            : wave->checks->unwritten.scratch;
}

static bool read_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where) {
    const uint8_t *differences = differences_of(wave, transfer->space);
    const sim_origin stored = wave->group->checks->stored_origin;
    SIM_EACH_LANE(lane, where->lanes) {
        unsigned missing = 0;
        for (uint32_t i = 0; i < where->bytes; ++i) {
            missing |= (unsigned)(differences[where->offsets[lane] + i] != 0) << i;
        }
        if (is_missing(wave, transfer, missing, (1U << where->bytes) - 1)) {
            const sim_origin own = {wave->inst, (sim_origin_kind)transfer->space,
                                    transfer->addresses[lane] + (unsigned)sim_lowest_bit(missing),
                                    0};
            return meet_unwritten(wave, transfer, lane, stored.inst ? stored : own);
        }
    }
    return true;
}

bool sim_unwritten_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where) {
    uint8_t *differences = differences_of(wave, transfer->space);
    if (transfer->kind == SIM_UPDATE && !check_data(wave, transfer)) {
        return false;
    }
    if (!needs_old_value(wave->inst, transfer)) {
        sim_map_clear_bits(differences, where, 0xff);
        return true;
    }
    return !sim_map_has_bits(differences, where, 0xff) || read_local(wave, transfer, where);
}

bool sim_unwritten_global(sim_wave *wave, const sim_reach *reach) {
    const sim_transfer *transfer = reach->transfer;
    const sim_block *block = reach->block;
    if (transfer->kind != SIM_LOAD && !check_data(wave, transfer)) {
        return false;
    }
    if (block->kind != SIM_BLOCK_DEVICE || !needs_old_value(wave->inst, transfer)) {
        return true;
    }
    for (const sim_piece *piece = reach->pieces; piece < reach->pieces + reach->count; ++piece) {
        const unsigned missing =
            piece->mask &
            ~(unsigned)atomic_load_explicit(&block->written[piece->granule], memory_order_relaxed);
        if (is_missing(wave, transfer, missing, piece->mask)) {
            const uint64_t offset =
                piece->granule * SIM_GRANULE_BYTES + (unsigned)sim_lowest_bit(missing);
            return meet_unwritten(wave, transfer, piece->lane,
                                  (sim_origin){wave->inst, SIM_FROM_GLOBAL, offset, block->bytes});
        }
    }
    return true;
}

static void replay_load(const sim_transfer *transfer, uint64_t lane, const uint8_t *place,
                        const uint8_t *differences) {
    uint8_t bytes[16] = {0};
    for (unsigned i = 0; i < transfer->bytes; ++i) {
        bytes[i] = place[i] ^ differences[i];
    }
    for (size_t i = 0; i < (transfer->bytes + 3) / 4; ++i) {
        memcpy(&transfer->data[i][lane], bytes + 4 * i, 4);
    }
}

static bool replay_store(const sim_transfer *transfer, uint64_t lane, const uint8_t *place,
                         uint8_t *differences) {
    uint8_t any = 0;
    for (unsigned i = 0; i < transfer->bytes; ++i) {
        differences[i] = place[i] ^ (uint8_t)(transfer->data[i / 4][lane] >> 8 * (i % 4));
        any |= differences[i];
    }
    return any != 0;
}

static void replay_global(const sim_transfer *transfer, const sim_block *block,
                          uint8_t *const *places) {
    SIM_EACH_LANE(lane, transfer->kind == SIM_LOAD ? transfer->lanes : 0) {
        const uint64_t offset = (uint64_t)(places[lane] - block->data);
        uint8_t differences[SIM_LANES] = {0};
        SIM_EACH_LANE(i, sim_low_bits(transfer->bytes)) {
            differences[i] = sim_block_is_written(block, offset + i) ? 0 : 0xff;
        }
        replay_load(transfer, lane, places[lane], differences);
    }
}

void sim_unwritten_replay(sim_wave *twin, const sim_transfer *transfer, const sim_block *block,
                          uint8_t *const *places) {
    if (block) {
        replay_global(transfer, block, places);
        return;
    }
    const uint8_t *memory = transfer->space == SIM_LDS ? twin->group->lds : twin->scratch;
    SIM_EACH_LANE(lane, transfer->lanes) {
        uint8_t *differences = differences_of(twin, transfer->space) + (places[lane] - memory);
        if (transfer->kind == SIM_LOAD) {
            replay_load(transfer, lane, places[lane], differences);
        } else if (replay_store(transfer, lane, places[lane], differences)) {
            twin->group->checks->stored_origin = twin->checks->unwritten.origin;
        }
    }
}
