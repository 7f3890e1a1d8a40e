#include "timing/trace.h"

#include "check/costs.h"
#include "isa/bits.h"
#include "timing/classify.h"

#include <stdlib.h>

enum { L1_SLOTS = 2048, L1_LINES = 256, PROBE_LINES = 64, STRETCH_LINES = 1024 };
enum { PAIR_BYTES = 256, PAIR_SLOTS = 4096 };
enum { CODE_LINE_BYTES = 128, CODE_LINES = 2048, SCALAR_LINE_BYTES = 64, SCALAR_LINES = 16 };

/* A wave's last read of a place that another workgroup may change. */
typedef struct {
    const sim_inst *inst;
    uint64_t address;
    size_t step;
    uint64_t writes; /* of its workgroup by then; a loop that changes memory is no spin */
} poll;

typedef struct {
    poll poll;
    uint64_t multiplied;          /* matrix instructions */
    uint32_t accesses, completed; /* of global memory: issued, and waited for */
    uint64_t scalar_lines[SCALAR_LINES];
    bool fetched[CODE_LINES];
} wave_state;

/* A miss in some 256 bytes, and which of which wave's accesses it was. */
typedef struct {
    uint32_t tag;
    uint32_t access, wave;
} pair_miss;

/* What starts again with each workgroup. */
typedef struct {
    bool is_neighbour, is_cut;
    bool multiplied;
    bool signalled; /* since its last matrix instruction */
    unsigned waits;
    uint32_t misses;
    uint32_t l1_lines; /* its share of L1, which holds the lines of so many of its last misses */
    struct {
        uint32_t tag, miss;
    } l1[L1_SLOTS];
} group_state;

typedef struct sim_group_trace {
    sim_group_steps steps;
    sim_step step; /* of the present instruction */
    group_state state;
    wave_state waves[SIM_MAX_WAVES];
    pair_miss pairs[PAIR_SLOTS]; /* only of a neighbour */
    sim_bank_memo banks;
} sim_group_trace;

bool sim_trace_listens(const sim_inst *inst, const sim_arch *arch) {
    return sim_inst_listens(inst) && (inst->flags & SIM_ATOMIC || sim_is_coherent(inst, arch));
}

static bool communicates(const sim_inst *inst, const sim_arch *arch) {
    return inst->flags & (SIM_LOADS | SIM_STORES | SIM_ATOMIC) &&
           inst->opcode->unit != SIM_UNIT_LDS &&
           (inst->flags & SIM_ATOMIC || sim_is_coherent(inst, arch));
}

bool sim_trace_group_create(sim_group *group) {
    group->trace = calloc(1, sizeof *group->trace);
    return group->trace != NULL;
}

void sim_trace_group_free(sim_group *group) {
    if (group->trace) {
        sim_steps_free(&group->trace->steps);
        free(group->trace);
    }
}

void sim_trace_group_start(sim_group *group) {
    const sim_launch *launch = group->launch;
    const sim_trace *all = launch->trace;
    const unsigned xcds = launch->settings.arch->xcds;
    sim_group_trace *self = group->trace;
    for (unsigned i = 0; i < launch->waves; ++i) {
        self->steps.waves[i].count = 0;
    }
    memset(self->waves, 0, launch->waves * sizeof self->waves[0]);
    memset(&self->state, 0, sizeof self->state);
    const uint64_t at_once =
        SIM_MIN(launch->group_count - all->profile.idle_groups, launch->capacity);
    self->state.l1_lines =
        L1_LINES /
        (uint32_t)SIM_MAX((at_once + launch->settings.cus - 1) / launch->settings.cus, 1);
    self->state.is_neighbour = all->neighbours * xcds < launch->capacity &&
                               (all->pass == SIM_TRACE_NEIGHBOURS ||
                                (all->pass == SIM_TRACE_GRID && group->turn % xcds == 0));
    if (self->state.is_neighbour) {
        memset(self->pairs, 0, sizeof self->pairs);
    }
}

static void keep_first(sim_group *group, sim_role role) {
    sim_trace *all = group->launch->trace;
    sim_group_steps *kept = &all->profile.roles[role];
    all->out_of_memory |= sim_steps_length(kept) == 0 &&
                          !sim_steps_copy(kept, &group->trace->steps, role != SIM_IDLE);
}

void sim_trace_group_end(sim_group *group) {
    sim_trace *all = group->launch->trace;
    const group_state *state = &group->trace->state;
    all->had_work = state->is_cut || state->multiplied || !all->multiplies;
    all->neighbours += state->is_neighbour && all->had_work;
    if (!all->had_work) {
        keep_first(group, SIM_IDLE);
        all->profile.idle_groups += all->pass == SIM_TRACE_GRID;
    } else if (all->pass == SIM_TRACE_SAMPLES || all->pass == SIM_TRACE_GRID) {
        all->out_of_memory |= !sim_census_add(&all->census, &group->trace->steps);
        if (state->signalled) {
            keep_first(group, state->waits ? SIM_NEXT_AWAITED : SIM_FIRST_AWAITED);
        }
    }
}

/* The workgroup has shown all that is wanted of it. */
static void cut_short(sim_group *group) {
    group->trace->state.is_cut = true;
    for (unsigned i = 0; i < group->launch->waves; ++i) {
        group->waves[i].state = SIM_ENDED;
    }
}

static void append(sim_wave *wave, sim_step step) {
    sim_wave_steps *steps = &wave->group->trace->steps.waves[wave->index];
    if (steps->count < steps->capacity || sim_steps_reserve(steps, steps->count + 1)) {
        steps->steps[steps->count++] = step;
    } else {
        wave->group->launch->trace->out_of_memory = true;
    }
}

void sim_trace_execute(sim_wave *wave) {
    const sim_inst *inst = wave->inst;
    const sim_inst *next = wave->next;
    sim_group_trace *self = wave->group->trace;
    wave_state *own = &self->waves[wave->index];
    sim_trace *all = wave->group->launch->trace;
    if (all->may_listen && communicates(inst, wave->arch)) {
        all->communicates = true;
        cut_short(wave->group);
        return;
    }
    bool *fetched = &own->fetched[inst->offset / CODE_LINE_BYTES % CODE_LINES];
    if (!*fetched) {
        *fetched = true;
        append(wave, (sim_step){.kind = SIM_STEP_FETCH});
    }
    self->step = (sim_step){0};
    if (inst->opcode->unit != SIM_UNIT_MATRIX) {
        inst->opcode->execute(wave, inst);
    } else {
        ++own->multiplied;
        self->state.multiplied = true;
        self->state.signalled = false;
        if (all->pass == SIM_TRACE_PROBES) {
            cut_short(wave->group);
        }
    }
    const sim_step step = sim_classify(wave, inst, next, self->step);
    own->accesses += step.kind >= SIM_STEP_LOAD;
    if (step.kind == SIM_STEP_WAIT && own->accesses - own->completed > step.vmcnt) {
        own->completed = own->accesses - step.vmcnt;
    }
    append(wave, step);
}

static uint64_t hash_of(uint64_t offset) {
    const uint64_t mixed = offset * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15 >> 16;
}

/* Returns 0 for a line that has been asked for. A new one counts for a little more than 1, since
 * other new lines find their bit set by chance. */
static double ask_l2(sim_trace *all, uint64_t hash) {
    const uint64_t bit = hash % SIM_L2_FILTER_BITS;
    if (all->filter[bit / 8] >> bit % 8 & 1) {
        return 0;
    }
    all->filter[bit / 8] |= (uint8_t)(1U << bit % 8);
    return 1 / (1 - all->filter_bits_set++ / SIM_L2_FILTER_BITS);
}

/* Whether another line of the same 256 bytes has missed, and may still be in flight. */
static bool completes_pair(const sim_wave *wave, unsigned source, uint64_t offset) {
    sim_group_trace *self = wave->group->trace;
    const uint64_t hash = hash_of(offset / PAIR_BYTES * PAIR_BYTES + source);
    const uint32_t tag = (uint32_t)(hash / PAIR_SLOTS) | 1;
    pair_miss *last = &self->pairs[hash % PAIR_SLOTS];
    const bool found = last->tag == tag && last->access >= self->waves[last->wave].completed;
    *last = (pair_miss){found ? 0 : tag, self->waves[wave->index].accesses, wave->index};
    return found;
}

/* Coherent and non-temporal loads always miss L1, and coherent ones pass an XCD's L2 too ("Memory
 * Scope and Temporal Control" in the CDNA3 guide). Lines go by their place in the source, so that
 * times do not depend on addresses. */
static bool misses_l1(sim_wave *wave, unsigned source, uint64_t offset) {
    group_state *state = &wave->group->trace->state;
    const uint64_t hash = hash_of(offset + source);
    const size_t slot = hash % L1_SLOTS;
    const uint32_t tag = (uint32_t)(hash / L1_SLOTS) | 1;
    const bool coherent = sim_is_coherent(wave->inst, wave->arch);
    const bool cached = !coherent && !wave->inst->modifiers.nt;
    if (cached && state->l1[slot].tag == tag &&
        state->misses - state->l1[slot].miss < state->l1_lines) {
        return false;
    }
    ++state->misses;
    if (cached) {
        state->l1[slot].tag = tag;
        state->l1[slot].miss = state->misses;
    }
    if (state->is_neighbour && state->misses <= STRETCH_LINES) {
        sim_trace *all = wave->group->launch->trace;
        ++all->requested_lines[source];
        all->distinct_lines[source] += coherent && wave->arch->xcds > 1 ? 1 : ask_l2(all, hash);
        all->paired_lines[source] += completes_pair(wave, source, offset) ? 2 : 0;
    }
    return true;
}

static uint8_t index_of(sim_block **blocks, sim_block *block) {
    uint8_t index = 0;
    while (index + 1 < SIM_SOURCES && blocks[index] && blocks[index] != block) {
        ++index;
    }
    blocks[index] = blocks[index] ? blocks[index] : block;
    return index;
}

/* How long a wave spins depends on the order in which cksim runs workgroups, so only its last
 * look counts. Returns whether it has looked before. */
static bool forget_spinning(sim_wave *wave, uint64_t address) {
    sim_wave_steps *steps = &wave->group->trace->steps.waves[wave->index];
    poll *last = &wave->group->trace->waves[wave->index].poll;
    const bool spins = last->inst == wave->inst && last->address == address &&
                       last->writes == wave->group->global_writes;
    if (spins) {
        steps->count = last->step;
    }
    *last = (poll){wave->inst, address, steps->count, wave->group->global_writes};
    return spins;
}

/* On a device, the workgroups of a round run side by side. So one that polls has to wait if the
 * signal comes from the same round, after about as many matrix instructions as it has issued. An
 * address that had an earlier signal than that is taken for a flag that was raised in good time. */
static void follow_signals(sim_wave *wave, const sim_transfer *transfer, bool polls) {
    const sim_group *group = wave->group;
    sim_trace *all = group->launch->trace;
    group_state *state = &group->trace->state;
    const uint64_t address = transfer->addresses[sim_lowest_bit(transfer->lanes)];
    const uint64_t multiplied = group->trace->waves[wave->index].multiplied;
    const uint64_t round = group->launch->capacity;
    sim_signal *signal = &all->signals[hash_of(address) % SIM_SIGNAL_SLOTS];
    if (polls && signal->address == address && signal->turn != group->turn &&
        signal->turn / round >= group->turn / round && 10 * signal->multiplied >= 9 * multiplied) {
        state->waits = SIM_MAX(state->waits, signal->waits + 1);
        all->profile.waits = SIM_MAX(all->profile.waits, state->waits);
    } else if (!polls && transfer->kind != SIM_LOAD) {
        const uint64_t before = signal->address == address ? signal->multiplied : multiplied;
        *signal = (sim_signal){address, group->turn, SIM_MIN(before, multiplied), state->waits};
        state->signalled = true;
    }
}

static bool is_uniform(const sim_transfer *transfer) {
    const uint64_t first = transfer->addresses[sim_lowest_bit(transfer->lanes)];
    SIM_EACH_LANE(lane, transfer->lanes) {
        if (transfer->addresses[lane] != first) {
            return false;
        }
    }
    return transfer->bytes <= sizeof(uint64_t);
}

static void watch_communication(sim_wave *wave, const sim_transfer *transfer) {
    const sim_inst *inst = wave->inst;
    bool polls = false;
    if (sim_trace_listens(inst, wave->arch)) {
        polls = forget_spinning(wave, transfer->addresses[sim_lowest_bit(transfer->lanes)]) ||
                transfer->kind == SIM_LOAD;
    } else {
        wave->group->trace->waves[wave->index].poll.inst = NULL;
    }
    if (communicates(inst, wave->arch) && is_uniform(transfer)) {
        follow_signals(wave, transfer, polls);
    }
}

static void trace_scalar(sim_wave *wave, sim_block *block, const sim_transfer *transfer) {
    sim_group_trace *self = wave->group->trace;
    const uint64_t line = transfer->addresses[sim_lowest_bit(transfer->lanes)] / SCALAR_LINE_BYTES;
    uint64_t *held = &self->waves[wave->index].scalar_lines[line % SCALAR_LINES];
    const bool coherent = transfer->kind != SIM_LOAD || sim_is_coherent(wave->inst, wave->arch);
    self->step.misses = *held != line;
    *held = line;
    if (block->kind == SIM_BLOCK_ARGUMENTS) {
        self->step.flags = SIM_STEP_ARGUMENTS;
    } else {
        self->step.flags = coherent ? SIM_STEP_COHERENT : 0;
        self->step.source = index_of(wave->group->launch->trace->sources, block);
    }
}

/* Only neighbouring lanes share a lookup (gpu-strides in RRZE-HPC/gpu-benches). */
static unsigned count_lookups(const sim_arch *arch, const sim_reach *reach) {
    const uint64_t granules = arch->line_bytes / SIM_GRANULE_BYTES;
    unsigned count = 1;
    for (unsigned i = 1; i < reach->count; ++i) {
        count += (reach->pieces[i].granule ^ reach->pieces[i - 1].granule) >= granules;
    }
    return count;
}

static void trace_vector(sim_wave *wave, sim_block *block, const sim_transfer *transfer) {
    sim_step *step = &wave->group->trace->step;
    sim_trace *all = wave->group->launch->trace;
    sim_reach reach;
    uint64_t lines[2 * SIM_LANES];
    sim_reach_find(&reach, block, transfer);
    step->lookups = (uint8_t)SIM_MIN(step->lookups + count_lookups(wave->arch, &reach), UINT8_MAX);
    step->dwords = (uint8_t)SIM_MAX(step->dwords, (transfer->bytes + 3) / 4);
    step->flags = transfer->bytes < 4 ? SIM_STEP_NARROW : 0;
    if (transfer->kind != SIM_LOAD) {
        index_of(all->written, block);
        step->pieces = (uint8_t)SIM_MIN(step->pieces + reach.count, UINT8_MAX);
        return;
    }
    step->source = index_of(all->sources, block);
    const unsigned count = sim_list_lines(wave->arch, &reach, lines);
    unsigned misses = step->misses;
    for (unsigned i = 0; i < count; ++i) {
        misses += misses_l1(wave, step->source, lines[i] - sim_block_address(block));
    }
    step->misses = (uint8_t)SIM_MIN(misses, UINT8_MAX);
}

void sim_trace_global(sim_wave *wave, sim_block *block, const sim_transfer *transfer) {
    sim_trace *all = wave->group->launch->trace;
    const bool is_scalar = wave->inst->opcode->unit == SIM_UNIT_SMEM;
    if (all->pass == SIM_TRACE_GRID) {
        watch_communication(wave, transfer);
    } else if (all->pass == SIM_TRACE_PROBES && block->kind != SIM_BLOCK_ARGUMENTS) {
        all->steered |= is_scalar || is_uniform(transfer);
    }
    (is_scalar ? trace_scalar : trace_vector)(wave, block, transfer);
    const uint32_t misses = wave->group->trace->state.misses;
    if (all->pass == SIM_TRACE_PROBES
            ? misses > PROBE_LINES
            : all->pass == SIM_TRACE_NEIGHBOURS && misses > STRETCH_LINES) {
        cut_short(wave->group);
    }
}

/* Scratch is taken to stay in L1. */
void sim_trace_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where) {
    sim_group_trace *self = wave->group->trace;
    const unsigned dwords = (transfer->bytes + 3) / 4;
    if (transfer->space == SIM_LDS && wave->group->launch->trace->pass != SIM_TRACE_NEIGHBOURS) {
        const sim_bank_cost cost =
            sim_count_bank_cycles(wave->arch, &self->banks, where, transfer->kind);
        self->step.cycles = (uint16_t)(self->step.cycles + cost.cycles);
    }
    if (!(wave->inst->flags & SIM_TO_LDS)) {
        self->step.dwords = (uint8_t)(self->step.dwords + dwords);
    }
}
