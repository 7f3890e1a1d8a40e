#include "timing/trace.h"

#include "check/costs.h"
#include "isa/bits.h"
#include "isa/matrix.h"

#include <stdlib.h>

enum { SLOT_CYCLES = 4, SLEEP_CYCLES = 64, NO_WAIT = 255 };
enum { L1_SLOTS = 4096, L1_LINES = 256, STRETCH_LINES = 2048 };
/* The opcodes in bits 31:16 of SOPP instructions. */
enum { S_SLEEP = 0xbf8e, S_SETPRIO = 0xbf8f };

/* A wave's last read of a place that another workgroup may change. */
typedef struct {
    const sim_inst *inst;
    uint64_t address;
    size_t step;
} poll;

typedef struct sim_group_trace {
    sim_group_steps steps;
    sim_step step; /* of the present instruction */
    poll polls[SIM_MAX_WAVES];
    bool is_neighbour;
    uint64_t misses;
    /* L1 holds the lines of its last L1_LINES misses. */
    struct {
        uint64_t line, miss;
    } l1[L1_SLOTS];
    sim_bank_memo banks;
} sim_group_trace;

bool sim_trace_group_create(sim_group *group) {
    group->trace = calloc(1, sizeof *group->trace);
    return group->trace != NULL;
}

void sim_steps_free(sim_group_steps *steps) {
    for (unsigned i = 0; i < SIM_MAX_WAVES; ++i) {
        free(steps->waves[i].steps);
    }
}

void sim_trace_group_free(sim_group *group) {
    if (group->trace) {
        sim_steps_free(&group->trace->steps);
        free(group->trace);
    }
}

void sim_trace_group_start(sim_group *group) {
    const sim_launch *launch = group->launch;
    sim_group_trace *self = group->trace;
    for (unsigned i = 0; i < SIM_MAX_WAVES; ++i) {
        self->steps.waves[i].count = 0;
        self->polls[i].inst = NULL;
    }
    self->is_neighbour = !launch->trace->whole || (group->turn < launch->trace->neighbours_end &&
                                                   group->turn % launch->settings.arch->xcds == 0);
    self->misses = 0;
    memset(self->l1, 0, sizeof self->l1);
}

static size_t length_of(const sim_group_steps *steps) {
    size_t length = 0;
    for (unsigned i = 0; i < SIM_MAX_WAVES; ++i) {
        length += steps->waves[i].count;
    }
    return length;
}

void sim_trace_group_end(sim_group *group) {
    sim_trace *all = group->launch->trace;
    sim_group_steps *own = &group->trace->steps;
    const size_t length = length_of(own);
    if (group->turn == 0 ||
        (length > length_of(&all->first) && length > length_of(&all->longest))) {
        sim_group_steps *kept = group->turn == 0 ? &all->first : &all->longest;
        const sim_group_steps old = *kept;
        *kept = *own;
        *own = old;
    }
}

static sim_step control_step(const sim_wave *wave, const sim_inst *inst) {
    const sim_modifiers *counts = &inst->modifiers;
    const uint32_t opcode = inst->words[0] >> 16;
    if (wave->state == SIM_AT_BARRIER) {
        return (sim_step){.kind = SIM_STEP_BARRIER};
    }
    if (counts->vmcnt >= 0 || counts->lgkmcnt >= 0) {
        return (sim_step){.kind = SIM_STEP_WAIT,
                          .vmcnt = counts->vmcnt < 0 ? NO_WAIT : (uint8_t)counts->vmcnt,
                          .lgkmcnt = counts->lgkmcnt < 0 ? NO_WAIT : (uint8_t)counts->lgkmcnt};
    }
    if (opcode == S_SETPRIO) {
        return (sim_step){.kind = SIM_STEP_PRIORITY, .dwords = inst->words[0] & 3};
    }
    const unsigned asleep = opcode == S_SLEEP ? SLEEP_CYCLES * (inst->words[0] & 127) : 0;
    return (sim_step){.kind = SIM_STEP_IDLE,
                      .cycles = (uint16_t)(asleep + SLOT_CYCLES * sim_wait_states(inst))};
}

static sim_step_kind memory_kind(const sim_inst *inst) {
    if (inst->opcode->unit == SIM_UNIT_LDS) {
        return inst->flags & (SIM_STORES | SIM_ATOMIC) ? SIM_STEP_LDS_WRITE : SIM_STEP_LDS_READ;
    }
    return inst->flags & SIM_LOADS    ? SIM_STEP_LOAD
           : inst->flags & SIM_STORES ? SIM_STEP_STORE
           : inst->flags & SIM_ATOMIC ? SIM_STEP_ATOMIC
                                      : SIM_STEP_FENCE;
}

/* `step` holds what the instruction's accesses have cost. */
static sim_step finish_step(const sim_wave *wave, const sim_inst *inst, const sim_inst *next,
                            sim_step step) {
    switch (inst->opcode->unit) {
    case SIM_UNIT_CONTROL:
        return control_step(wave, inst);
    case SIM_UNIT_BRANCH:
        return (sim_step){.kind = wave->next == next ? SIM_STEP_IDLE : SIM_STEP_JUMP,
                          .cycles = SLOT_CYCLES};
    case SIM_UNIT_SALU:
        return (sim_step){.kind = SIM_STEP_SCALAR};
    case SIM_UNIT_SMEM:
        return (sim_step){.kind = SIM_STEP_SCALAR_LOAD};
    case SIM_UNIT_VALU:
        return (sim_step){.kind = SIM_STEP_VECTOR,
                          .cycles =
                              inst->flags & SIM_TRANSCENDENTAL ? 4 * SLOT_CYCLES : SLOT_CYCLES};
    case SIM_UNIT_MATRIX:
        return (sim_step){.kind = SIM_STEP_MATRIX,
                          .cycles = (uint16_t)(SLOT_CYCLES * sim_matrix_passes(inst, wave->arch))};
    default:
        step.kind = (uint8_t)memory_kind(inst);
        step.dwords = SIM_MAX(step.dwords, 1);
        return step;
    }
}

static bool append(sim_wave_steps *steps, sim_step step) {
    if (steps->count == steps->capacity) {
        const size_t capacity = 2 * steps->capacity + 1024;
        sim_step *grown = realloc(steps->steps, capacity * sizeof *grown);
        if (!grown) {
            return false;
        }
        steps->steps = grown;
        steps->capacity = capacity;
    }
    steps->steps[steps->count++] = step;
    return true;
}

void sim_trace_execute(sim_wave *wave) {
    const sim_inst *inst = wave->inst;
    const sim_inst *next = wave->next;
    sim_group_trace *self = wave->group->trace;
    self->step = (sim_step){0};
    if (inst->opcode->unit != SIM_UNIT_MATRIX) {
        inst->opcode->execute(wave, inst);
    }
    if (!append(&self->steps.waves[wave->index], finish_step(wave, inst, next, self->step))) {
        wave->group->launch->trace->out_of_memory = true;
    }
}

static uint64_t hash_line(uint64_t line) {
    return line * 0x9e3779b97f4a7c15 >> 32;
}

static void ask_l2(sim_trace *all, uint64_t line) {
    const uint64_t bit = hash_line(line) % SIM_L2_FILTER_BITS;
    ++all->requested_lines;
    all->distinct_lines += !(all->filter[bit / 8] >> bit % 8 & 1);
    all->filter[bit / 8] |= (uint8_t)(1U << bit % 8);
}

static bool misses_l1(sim_group *group, uint64_t line) {
    sim_group_trace *self = group->trace;
    const size_t slot = hash_line(line) % L1_SLOTS;
    if (self->l1[slot].line == line && self->misses - self->l1[slot].miss < L1_LINES) {
        return false;
    }
    self->l1[slot].line = line;
    self->l1[slot].miss = ++self->misses;
    if (self->is_neighbour && self->misses <= STRETCH_LINES) {
        ask_l2(group->launch->trace, line);
    }
    return true;
}

static void note_block(sim_trace *all, const sim_block *block) {
    for (size_t i = 0; i < SIM_COUNT(all->read_blocks); ++i) {
        if (!all->read_blocks[i] || all->read_blocks[i] == block) {
            all->read_blocks[i] = block;
            return;
        }
    }
}

/* How long a wave spins depends on the order in which cksim runs workgroups, so only its last
 * look counts. */
static void forget_spinning(sim_wave *wave, uint64_t address) {
    sim_wave_steps *steps = &wave->group->trace->steps.waves[wave->index];
    poll *last = &wave->group->trace->polls[wave->index];
    if (last->inst == wave->inst && last->address == address) {
        steps->count = last->step;
    }
    *last = (poll){wave->inst, address, steps->count};
}

void sim_trace_global(sim_wave *wave, sim_block *block, const sim_transfer *transfer) {
    sim_group *group = wave->group;
    sim_group_trace *self = group->trace;
    sim_trace *all = group->launch->trace;
    if (sim_inst_listens(wave->inst)) {
        forget_spinning(wave, transfer->addresses[sim_lowest_bit(transfer->lanes)]);
    } else {
        self->polls[wave->index].inst = NULL;
    }
    if (wave->inst->opcode->unit == SIM_UNIT_SMEM) {
        return;
    }
    sim_reach reach;
    uint64_t lines[2 * SIM_LANES];
    sim_reach_find(&reach, block, transfer);
    const unsigned count = sim_list_lines(wave->arch, &reach, lines);
    unsigned misses = 0;
    for (unsigned i = 0; i < count; ++i) {
        misses += transfer->kind != SIM_LOAD || misses_l1(group, lines[i]);
    }
    self->step.lines = (uint8_t)SIM_MIN(self->step.lines + count, UINT8_MAX);
    self->step.misses = (uint8_t)SIM_MIN(self->step.misses + misses, UINT8_MAX);
    self->step.dwords = (uint8_t)SIM_MAX(self->step.dwords, (transfer->bytes + 3) / 4);
    if (transfer->kind == SIM_LOAD) {
        note_block(all, block);
    }
    /* A neighbour has shown all that is wanted of it once it has multiplied its first stretch. */
    if (!all->whole && group->turn && self->misses > STRETCH_LINES) {
        for (unsigned i = 0; i < group->launch->waves; ++i) {
            group->waves[i].state = SIM_ENDED;
        }
    }
}

/* Scratch is taken to stay in L1. */
void sim_trace_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where) {
    sim_group_trace *self = wave->group->trace;
    const unsigned dwords = (transfer->bytes + 3) / 4;
    if (transfer->space == SIM_LDS) {
        const sim_bank_cost cost =
            sim_count_bank_cycles(wave->arch, &self->banks, where, transfer->kind);
        self->step.cycles = (uint16_t)(self->step.cycles + cost.cycles);
    }
    if (!(wave->inst->flags & SIM_TO_LDS)) {
        self->step.dwords = (uint8_t)(self->step.dwords + dwords);
    }
}
