/* A workgroup: how its waves start (LLVM's AMDGPUUsage, "Initial Kernel Execution State"), take
 * turns and meet at barriers. */
#include "check/check.h"

#include "isa/bits.h"
#include "timing/trace.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SLICE_INSTRUCTIONS = 256 };

sim_group *sim_group_create(sim_launch *launch) {
    sim_group *group = calloc(1, sizeof *group);
    if (!group) {
        return NULL;
    }
    group->launch = launch;
    group->lds = malloc(launch->lds_bytes + 16);
    bool whole = group->lds != NULL;
    for (unsigned i = 0; i < launch->waves; ++i) {
        sim_wave *wave = &group->waves[i];
        wave->v = aligned_alloc(64, SIM_PLANES * sizeof(sim_plane));
        wave->scratch = malloc((size_t)launch->scratch_bytes * SIM_LANES + 1);
        whole = whole && wave->v && wave->scratch;
    }
    if (!whole ||
        !(launch->trace ? sim_trace_group_create(group) : sim_check_group_create(group))) {
        sim_group_free(group);
        return NULL;
    }
    return group;
}

void sim_group_free(sim_group *group) {
    if (!group) {
        return;
    }
    sim_check_group_free(group);
    sim_trace_group_free(group);
    for (unsigned i = 0; i < SIM_MAX_WAVES; ++i) {
        free(group->waves[i].v);
        free(group->waves[i].scratch);
    }
    free(group->lds);
    free(group);
}

static void give(sim_wave *wave, unsigned *reg, uint64_t value, unsigned count) {
    for (unsigned i = 0; i < count && *reg < SIM_EXEC + 2; ++i) {
        sim_unwritten_give(wave, *reg);
        wave->s[(*reg)++] = (uint32_t)(value >> 32 * i);
    }
}

static void give_user_registers(sim_wave *wave) {
    const sim_launch *launch = wave->group->launch;
    const sim_descriptor *descriptor = &launch->request.kernel->descriptor;
    /* By bit of the descriptor's properties. The scratch descriptor is swizzled, with ADD_TID. */
    const struct {
        unsigned bit, count;
        uint64_t value;
    } inputs[] = {
        {0, 2, 1ULL << 63},
        {0, 2, 1ULL << 55 | UINT32_MAX},
        {1, 2, launch->packet_address},
        {2, 2, 0},
        {3, 2, launch->packet_address + SIM_PACKET_BYTES},
        {4, 2, 0},
        {5, 2, 0},
        {6, 1, launch->scratch_bytes},
    };
    unsigned reg = 0;
    for (size_t i = 0; i < SIM_COUNT(inputs); ++i) {
        if (descriptor->properties >> inputs[i].bit & 1) {
            give(wave, &reg, inputs[i].value, inputs[i].count);
        }
    }
    sim_reader preloaded = {.data = launch->arguments->data, .bytes = launch->arguments->bytes};
    sim_read_part(&preloaded, SIM_PACKET_BYTES + 4ULL * (descriptor->preload >> 7));
    for (unsigned i = 0; i < (descriptor->preload & 31U); ++i) {
        give(wave, &reg, sim_read_number(&preloaded, 4), 1);
    }
}

/* RDNA4 has them in ttmp7 to ttmp9, with the wave's own number. */
static void give_group_ids_in_temporaries(sim_wave *wave) {
    const uint32_t *id = wave->group->id;
    unsigned reg = SIM_TTMP + 7;
    give(wave, &reg, id[2] << 16 | (id[1] & 0xffff), 1);
    give(wave, &reg, 1U << 30 | wave->index << 25, 1);
    give(wave, &reg, id[0], 1);
}

static void give_system_registers(sim_wave *wave) {
    const sim_launch *launch = wave->group->launch;
    const uint32_t rsrc2 = launch->request.kernel->descriptor.rsrc2;
    unsigned reg = rsrc2 >> 1 & 31;
    if (wave->arch->generation == SIM_RDNA4) {
        give_group_ids_in_temporaries(wave);
    } else {
        for (unsigned axis = 0; axis < 3; ++axis) {
            give(wave, &reg, wave->group->id[axis], rsrc2 >> (7 + axis) & 1);
        }
    }
    give(wave, &reg, (uint64_t)(wave->index == 0) << 31 | launch->waves, rsrc2 >> 10 & 1);
    give(wave, &reg, 0, rsrc2 & !wave->arch->architected_scratch);
    reg = SIM_EXEC;
    give(wave, &reg, sim_low_bits(launch->threads - wave->index * wave->arch->lanes) & wave->lanes,
         2);
}

static void give_thread_ids(sim_wave *wave) {
    const sim_launch_request *request = &wave->group->launch->request;
    const unsigned axes = SIM_MIN((request->kernel->descriptor.rsrc2 >> 11 & 3) + 1, 3);
    const bool packed = wave->arch->packed_thread_ids;
    for (unsigned i = 0; i < (packed ? 1 : axes); ++i) {
        memset(wave->v[i], 0, sizeof(sim_plane));
        sim_unwritten_give(wave, SIM_V0 + i);
    }
    for (unsigned lane = 0; lane < wave->arch->lanes; ++lane) {
        unsigned rest = wave->index * wave->arch->lanes + lane;
        for (unsigned axis = 0; axis < axes; rest /= request->threads[axis++]) {
            wave->v[packed ? 0 : axis][lane] |= rest % request->threads[axis]
                                                << (packed ? 10 * axis : 0);
        }
    }
}

/* RDNA4 always clamps NaN to 0, and has other uses for the bits of the older two modes. */
static uint32_t first_mode(const sim_arch *arch, uint32_t rsrc1) {
    const uint32_t older =
        (rsrc1 >> 21 & 1 ? SIM_MODE_DX10_CLAMP : 0U) | (rsrc1 >> 23 & 1 ? SIM_MODE_IEEE : 0U);
    return (rsrc1 >> 12 & 0xff) | (rsrc1 >> 26 & 1 ? SIM_MODE_FP16_OVERFLOW : 0U) |
           (arch->generation == SIM_RDNA4 ? SIM_MODE_DX10_CLAMP : older);
}

static void start_wave(sim_group *group, unsigned index) {
    const sim_launch *launch = group->launch;
    const sim_kernel *kernel = launch->request.kernel;
    const uint32_t *grid = launch->request.groups;
    sim_wave *wave = &group->waves[index];
    *wave = (sim_wave){
        .mode = first_mode(launch->settings.arch, kernel->descriptor.rsrc1),
        .lanes = sim_low_bits(launch->settings.arch->lanes),
        .v = wave->v,
        .inst = launch->entry,
        .next = launch->entry,
        .arch = launch->settings.arch,
        .module_address = sim_block_address(kernel->module->block),
        .portable = launch->settings.portable,
        .index = index,
        .xcd = (unsigned)((group->id[0] +
                           grid[0] * (group->id[1] + (uint64_t)grid[1] * group->id[2])) %
                          launch->settings.arch->xcds),
        .scratch = wave->scratch,
        .group = group,
        .checks = wave->checks,
    };
    const sim_code *code = launch->code;
    memset(wave->s, 0xff, SIM_SCC * sizeof wave->s[0]);
    wave->s[SIM_SCC] = 1;
    memset(wave->v, 0xff, (code->calls ? 256 : code->vgprs) * sizeof(sim_plane));
    memset(wave->v + 256, 0xff, (code->calls ? 256 : code->agprs) * sizeof(sim_plane));
    memset(wave->scratch, 0xff, (size_t)launch->scratch_bytes * SIM_LANES);
}

void sim_group_start(sim_group *group, uint64_t turn) {
    const sim_launch *launch = group->launch;
    group->turn = turn;
    group->instructions = 0;
    sim_launch_locate(launch, turn, group->id);
    memset(group->lds, 0xff, launch->lds_bytes);
    for (unsigned i = 0; i < launch->waves; ++i) {
        start_wave(group, i);
    }
    (launch->trace ? sim_trace_group_start : sim_check_group_start)(group);
    for (sim_wave *wave = group->waves; wave < group->waves + launch->waves; ++wave) {
        give_user_registers(wave);
        give_system_registers(wave);
        give_thread_ids(wave);
    }
}

void sim_wave_jump(sim_wave *wave, uint64_t offset) {
    sim_error error;
    const sim_code *code =
        sim_module_code(wave->group->launch->request.kernel->module, offset, &error);
    const sim_inst *target = code ? sim_code_at(code, offset) : NULL;
    if (target) {
        wave->next = target;
    } else {
        sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE,
                      "it jumps to 0x%" PRIx64 ", where no instruction starts", offset);
    }
}

/* On a small chip, a persistent workgroup has a larger share of the work. */
static uint64_t instruction_limit(const sim_settings *settings) {
    const uint64_t usual = 200000000;
    const uint64_t usual_cus = 100;
    return settings->instruction_limit ? settings->instruction_limit
           : settings->cus < usual_cus ? usual * usual_cus / settings->cus
                                       : usual;
}

static void run_wave(sim_wave *wave) {
    sim_group *group = wave->group;
    const uint64_t start = wave->clock;
    while (wave->state == SIM_RUNNING) {
        const sim_inst *inst = wave->next;
        sim_note_executed(inst);
        wave->inst = sim_wave_resolve(wave, inst);
        wave->next = inst + 1;
        if (group->trace) {
            sim_trace_execute(wave);
        } else {
            sim_check_execute(wave, inst);
        }
        ++wave->clock;
        group->progress += inst->opcode->unit == SIM_UNIT_MATRIX;
        if (wave->next != inst + 1 && wave->clock - start >= SLICE_INSTRUCTIONS) {
            break;
        }
    }
    group->instructions += wave->clock - start;
    const uint64_t limit = instruction_limit(&group->launch->settings);
    if (group->instructions > limit && wave->state != SIM_FAULTED) {
        sim_wave_fail(wave, SIM_FAULT_LIMIT, SIM_NO_LANE,
                      "the workgroup has not ended after %" PRIu64
                      " instructions; CKSIM_LIMIT sets the limit",
                      limit);
    }
}

/* A barrier pairs arrivals by count, and does not wait for waves that have ended. */
sim_group_state sim_group_run(sim_group *group) {
    const unsigned waves = group->launch->waves;
    unsigned counts[SIM_FAULTED + 1] = {0};
    for (unsigned i = 0; i < waves; ++i) {
        run_wave(&group->waves[i]);
        if (group->waves[i].state == SIM_FAULTED) {
            return SIM_GROUP_FAULTED;
        }
        ++counts[group->waves[i].state];
    }
    if (counts[SIM_ENDED] == waves) {
        if (group->trace) {
            sim_trace_group_end(group);
        }
        return SIM_GROUP_ENDED;
    }
    if (counts[SIM_RUNNING]) {
        return SIM_GROUP_RUNNING;
    }
    if (group->checks && !sim_check_barrier(group)) {
        return SIM_GROUP_FAULTED;
    }
    for (unsigned i = 0; i < waves; ++i) {
        if (group->waves[i].state == SIM_AT_BARRIER) {
            group->waves[i].state = SIM_RUNNING;
        }
    }
    return SIM_GROUP_RUNNING;
}

static uint64_t mix(uint64_t hash, const uint32_t *dwords, size_t count) {
    for (size_t i = 0; i < count; i += 2) {
        hash = (hash ^ hash >> 29 ^ dwords[i] ^ (uint64_t)dwords[i + 1] << 32) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

uint64_t sim_group_hash(const sim_group *group) {
    const sim_code *code = group->launch->code;
    uint64_t hash = 0;
    for (unsigned i = 0; i < group->launch->waves; ++i) {
        const sim_wave *wave = &group->waves[i];
        hash = mix(hash + 4 * wave->next->offset + wave->state, wave->s, SIM_V0);
        hash = mix(hash, wave->v[0], (size_t)(code->calls ? 256 : code->vgprs) * SIM_LANES);
        hash = mix(hash, wave->v[256], (size_t)(code->calls ? 256 : code->agprs) * SIM_LANES);
    }
    return hash;
}
