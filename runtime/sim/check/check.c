#include "check/check.h"

#include "check/state.h"

#include <inttypes.h>
#include <stdlib.h>

bool sim_check_launch_create(sim_launch *launch, sim_memory *memory) {
    sim_launch_checks *checks = launch->checks = calloc(1, sizeof *checks);
    if (!checks) {
        return false;
    }
    const bool signals = launch->code->communicates;
    checks->stamps.count = signals ? SIM_MAX_EVENTS : launch->group_count;
    checks->stamps.first = atomic_fetch_add(&memory->stamps_used, checks->stamps.count) + 1;
    checks->ordering.signals = calloc(signals ? SIM_SIGNAL_SLOTS : 1, sizeof(sim_knowledge));
    checks->views = calloc(launch->memory.count + 1, sizeof *checks->views);
    return checks->ordering.signals && checks->views;
}

void sim_check_launch_free(sim_launch *launch) {
    if (launch->checks) {
        for (size_t i = 0; launch->checks->views && i < launch->memory.count; ++i) {
            sim_view_free(launch->checks->views[i]);
        }
        free((void *)launch->checks->views);
        free(launch->checks->ordering.events);
        free(launch->checks->ordering.signals);
        free(launch->checks);
    }
}

static bool create_wave(sim_wave *wave, size_t scratch_bytes) {
    wave->checks = malloc(sizeof *wave->checks);
    if (!wave->checks) {
        return false;
    }
    sim_unwritten *unwritten = &wave->checks->unwritten;
    unwritten->twin.v = aligned_alloc(64, SIM_PLANES * sizeof(sim_plane));
    unwritten->scratch = malloc(scratch_bytes * SIM_LANES + 1);
    return unwritten->twin.v && unwritten->scratch;
}

bool sim_check_group_create(sim_group *group) {
    const sim_launch *launch = group->launch;
    sim_group_checks *checks = group->checks = calloc(1, sizeof *checks);
    if (!checks) {
        return false;
    }
    checks->lds.readers = calloc(launch->lds_bytes + 1, 1);
    checks->lds.writers = calloc(launch->lds_bytes + 1, 1);
    checks->lds_differences = malloc(launch->lds_bytes + 1);
    checks->waves = sim_wave_log_create();
    bool whole =
        checks->lds.readers && checks->lds.writers && checks->lds_differences && checks->waves;
    for (unsigned i = 0; whole && i < launch->waves; ++i) {
        whole = create_wave(&group->waves[i], launch->scratch_bytes);
    }
    return whole;
}

void sim_check_group_free(sim_group *group) {
    sim_launch *launch = group->launch;
    for (sim_wave *wave = group->waves; wave < group->waves + launch->waves && wave->checks;
         ++wave) {
        free(wave->checks->unwritten.twin.v);
        free(wave->checks->unwritten.scratch);
        free(wave->checks);
    }
    if (!group->checks) {
        return;
    }
    pthread_mutex_lock(&launch->lock);
    for (unsigned i = 0; launch->request.counters && i < SIM_COUNTER_COUNT; ++i) {
        launch->request.counters[i] += group->checks->counters[i];
    }
    pthread_mutex_unlock(&launch->lock);
    free(group->checks->lds.readers);
    free(group->checks->lds.writers);
    free(group->checks->lds_differences);
    sim_wave_log_free(group->checks->waves);
    free(group->checks);
}

void sim_check_group_start(sim_group *group) {
    const sim_launch *launch = group->launch;
    for (sim_wave *wave = group->waves; wave < group->waves + launch->waves; ++wave) {
        sim_wave_checks *checks = wave->checks;
        memset(checks, 0, offsetof(sim_wave_checks, hazards));
        sim_hazards_start(wave);
        sim_waits_start(&checks->waits);
        checks->ordering = (sim_ordering){0};
        sim_unwritten_start(wave);
        for (size_t i = 0; i < SIM_COUNT(checks->lds); ++i) {
            checks->lds[i].count = checks->lds[i].retired = 0;
        }
    }
    sim_lds_races_restart(group);
    sim_wave_log_clear(group->checks->waves);
    memset(group->checks->lds_differences, 0xff, launch->lds_bytes);
    group->checks->stored_origin.inst = NULL;
    group->checks->barriers = 0;
    ++group->checks->counters[SIM_COUNT_WORKGROUPS];
}

/* A flat access's result waits where its address took it. On RDNA, compilers also count on its
 * place in the other queue. RDNA3's invalidations take none. */
static void issue(sim_wave *wave, const sim_inst *inst) {
    if (inst->flags & SIM_FENCE && wave->arch->generation == SIM_RDNA3) {
        return;
    }
    const bool flat_to_lds = wave->checks->spaces & 1 << SIM_LDS && !(inst->flags & SIM_TO_LDS);
    const bool in_lds = inst->opcode->unit == SIM_UNIT_LDS || flat_to_lds;
    const sim_queue global = sim_global_queue(wave->arch, inst);
    sim_waits_issue(wave, inst, in_lds ? SIM_QUEUE_LDS : global);
    if (sim_is_rdna(wave->arch) && inst->opcode->name[0] == 'f') {
        ++wave->checks->waits.issued[in_lds ? global : SIM_QUEUE_LDS];
    }
}

static void note_tickets(sim_tickets *to, const sim_waits *waits) {
    memcpy(to->issued, waits->issued, sizeof to->issued);
    memcpy(to->done, waits->done, sizeof to->done);
}

/* A barrier orders what a wave did before it arrived. s_barrier arrives and waits; RDNA4 has an
 * instruction for each, and they must take turns. A lone wave's barriers do nothing. */
static void follow_barrier(sim_wave *wave, const sim_inst *inst) {
    sim_wave_checks *checks = wave->checks;
    const bool arrives = inst->flags & SIM_ARRIVES;
    if (arrives == checks->arrived && wave->group->launch->waves > 1) {
        sim_wave_fail(wave, SIM_FAULT_BARRIER, SIM_NO_LANE,
                      arrives ? "the wave signals the barrier again, without having waited for it"
                              : "the wave waits for a barrier that it has not signalled");
    }
    if (arrives || !checks->arrived) {
        note_tickets(&checks->on_arrival, &checks->waits);
        checks->arrived = true;
    }
}

void sim_check_execute(sim_wave *wave, const sim_inst *in_code) {
    const sim_inst *inst = wave->inst;
    sim_wave_checks *checks = wave->checks;
    const sim_unit unit = inst->opcode->unit;
    const bool in_time = sim_is_rdna(wave->arch) ? sim_rdna_hazards_check(wave, in_code) &&
                                                       sim_rdna_operands_check(wave, inst)
                                                 : sim_hazards_check(wave, in_code);
    if (!in_time ||
        (sim_sets_meet(&checks->waits.loading, &inst->registers) && !sim_waits_check(wave, inst)) ||
        (sim_sets_meet(&checks->unwritten.differs, &inst->registers) &&
         !sim_unwritten_before(wave, inst))) {
        return;
    }
    checks->spaces = 0;
    inst->opcode->execute(wave, inst);
    if (checks->unwritten.running && wave->state != SIM_FAULTED) {
        sim_unwritten_after(wave, inst);
    }
    ++wave->group->checks->counters[unit];
    if (unit == SIM_UNIT_CONTROL) {
        sim_waits_wait(&checks->waits, &inst->modifiers);
        if (inst->flags & SIM_ARRIVES || wave->state == SIM_AT_BARRIER) {
            follow_barrier(wave, inst);
        }
    } else if (unit == SIM_UNIT_SMEM || unit >= SIM_UNIT_LDS) {
        issue(wave, inst);
    }
}

void sim_wave_fence(sim_wave *wave, sim_fence fence) {
    if (wave->checks && !wave->is_twin) {
        sim_ordering_fence(wave, fence);
        if (fence == SIM_INVALIDATE_L0 || fence == SIM_INVALIDATE_ALL) {
            wave->checks->invalidated_after = wave->group->checks->barriers;
        }
    }
}

static uint64_t bytes_of(const sim_transfer *transfer) {
    return (uint64_t)__builtin_popcountll(transfer->lanes) * transfer->bytes;
}

bool sim_check_global(sim_wave *wave, sim_block *block, const sim_transfer *transfer) {
    if (block->kind == SIM_BLOCK_ARGUMENTS) {
        return true;
    }
    sim_reach reach;
    sim_reach_find(&reach, block, transfer);
    const sim_view *view = sim_view_of(wave, block);
    if (!view || !sim_stream_races_check(wave, view, &reach) ||
        !sim_wave_races_check(wave, &reach) ||
        !sim_races_check(wave, sim_view_history(view), &reach) ||
        (sim_check_is_on(wave->group->launch, SIM_FAULT_UNWRITTEN) &&
         !sim_unwritten_global(wave, &reach))) {
        return false;
    }
    for (unsigned i = 0; transfer->kind != SIM_LOAD && i < reach.count; ++i) {
        sim_block_mark_granule(block, reach.pieces[i].granule, reach.pieces[i].mask);
    }
    uint64_t lines[2 * SIM_LANES];
    const uint64_t line_count = sim_list_lines(wave->arch, &reach, lines);
    uint64_t *counters = wave->group->checks->counters;
    counters[SIM_COUNT_LINE_BYTES] += line_count * wave->arch->line_bytes;
    counters[transfer->kind == SIM_LOAD ? SIM_COUNT_BYTES_READ : SIM_COUNT_BYTES_WRITTEN] +=
        bytes_of(transfer);
    return true;
}

bool sim_check_local(sim_wave *wave, const sim_transfer *transfer, const sim_footprint *where) {
    uint64_t *counters = wave->group->checks->counters;
    wave->checks->spaces |= 1U << transfer->space;
    if (transfer->space == SIM_SCRATCH) {
        counters[SIM_COUNT_SCRATCH_BYTES] += bytes_of(transfer);
    } else if (sim_lds_races_check(wave, transfer, where)) {
        const sim_bank_cost cost =
            sim_count_bank_cycles(wave->arch, &wave->group->checks->banks, where, transfer->kind);
        counters[SIM_COUNT_LDS_CYCLES] += cost.cycles;
        counters[SIM_COUNT_LDS_CONFLICT_CYCLES] += cost.conflicts;
    } else {
        return false;
    }
    return !sim_check_is_on(wave->group->launch, SIM_FAULT_UNWRITTEN) ||
           sim_unwritten_local(wave, transfer, where);
}

/* The hardware does not wait for a wave that has ended. That is how a wave with no work leaves
 * early, but one that has shared in the work and then misses a barrier has lost count. */
static bool check_arrivals(sim_group *group) {
    sim_wave *waiting = NULL;
    const sim_wave *missing = NULL;
    for (sim_wave *wave = group->waves + group->launch->waves; wave-- > group->waves;) {
        const sim_lds_log *logs = wave->checks->lds;
        waiting = wave->state == SIM_AT_BARRIER ? wave : waiting;
        missing = wave->state == SIM_ENDED && (logs[0].count || logs[1].count) ? wave : missing;
    }
    return !missing || !waiting ||
           sim_wave_fail(waiting, SIM_FAULT_BARRIER, SIM_NO_LANE,
                         "this is the wave's barrier number %" PRIu64
                         ", but wave %u, which has used LDS, ended without reaching it",
                         group->checks->barriers + 1, missing->index);
}

bool sim_check_barrier(sim_group *group) {
    if (!check_arrivals(group)) {
        return false;
    }
    ++group->checks->barriers;
    for (sim_wave *wave = group->waves; wave < group->waves + group->launch->waves; ++wave) {
        sim_wave_checks *checks = wave->checks;
        if (wave->state == SIM_ENDED) {
            note_tickets(&checks->on_arrival, &checks->waits);
        }
        checks->at_barrier = checks->on_arrival;
    }
    sim_lds_races_restart(group);
    sim_wave_races_barrier(group);
    for (unsigned i = 0; i < group->launch->waves; ++i) {
        group->waves[i].checks->arrived = false;
    }
    if (group->launch->code->communicates) {
        sim_ordering_barrier(group);
    }
    return true;
}
