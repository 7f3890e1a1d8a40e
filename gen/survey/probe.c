#include "survey/probe.h"

#include "driver/backend.h"
#include "emit/kernel/helper.h"
#include "emit/kernel/prune.h"

#include <string.h>

static bool is_wanted(const Instruction *instruction, const ProbeMma *wanted,
                      const Target *target) {
    const TypeId fp8 = target->fnuz ? TYPE_E4M3FNUZ : TYPE_E4M3;
    const TypeId type = wanted->type == TYPE_FP8 ? fp8 : wanted->type;
    return instruction_on(instruction, target) && instruction->a == type &&
           instruction->b == type && instruction->form == wanted->form &&
           (!wanted->k || instruction->k == wanted->k) &&
           (wanted->wgmma ? instruction->family == FAMILY_WGMMA : instruction->m == 16);
}

/* The result has no name if the target lacks it. */
static Instruction find_instruction(const ProbeMma *wanted, const Target *target) {
    Instruction found = {0};
    for (size_t i = 0; wanted && i < instruction_count(); ++i) {
        const Instruction *instruction = instruction_get(i);
        if (is_wanted(instruction, wanted, target) && instruction->k > found.k) {
            found = *instruction;
        }
    }
    return found;
}

bool probe_suits(const Probe *probe, const Target *target) {
    return (!probe->suits || probe->suits(target)) &&
           (!probe->mma || find_instruction(probe->mma, target).name);
}

uint32_t probe_threads(const Probe *probe, const Target *target) {
    return (probe->waves ? probe->waves : 1) * (uint32_t)target->wave_lanes;
}

static int held_by_a_lane(const Instruction *instruction, Role role) {
    const Layout map = instruction_map(instruction, role);
    return digits_size(&map.element);
}

static void describe_instruction(Value *mma, const Instruction *instruction) {
    const int bits = type_get(instruction->a)->bits;
    const bool sparse = instruction->form == INSTRUCTION_SPARSE;
    value_set_string(mma, "spelling", instruction->spelling);
    value_set_int(mma, "k", instruction->k);
    value_set_int(mma, "bits", bits);
    value_set_bool(mma, "repeats", instruction_repeats_inputs(instruction));
    value_set_bool(mma, "reads_lds", instruction_reads_lds(instruction));
    if (instruction_is_amds(instruction)) {
        value_set_string(mma, "carrier", instruction->carrier);
        value_set_int(mma, "carrier_bytes", instruction->carrier_bytes);
        value_set_int(mma, "a_words", held_by_a_lane(instruction, ROLE_A) * bits / 32);
        value_set_int(mma, "b_words", held_by_a_lane(instruction, ROLE_B) * bits / 32);
        value_set_int(mma, "sum_count", held_by_a_lane(instruction, ROLE_D));
        value_set_string(mma, "sums", instruction->d == TYPE_I32 ? "int" : "float");
        value_set_bool(mma, "sparse", sparse);
        value_set_bool(mma, "scaled", instruction->form == INSTRUCTION_SCALED);
    }
}

const char *probe_source(Arena *arena, Templates *templates, const Probe *probe,
                         const Target *target) {
    const Instruction instruction = find_instruction(probe->mma, target);
    Value *root = emit_helper_values(arena, target, PROBE_KERNEL, probe_threads(probe, target));
    value_set_bool(root, "avoids_packed_f32", false);
    value_set_bool(root, "overlaps", probe->overlaps);
    if (instruction.name) {
        describe_instruction(value_set_record(root, "mma"), &instruction);
    }
    Text whole = {0};
    Text pruned = {0};
    const bool sound = templates_call(templates, "survey/probes.tpl", probe->macro, root, &whole);
    prune_source(arena, text_finish(&whole, arena), &pruned);
    const char *source = text_finish(&pruned, arena);
    return sound ? source : NULL;
}

static ckrt_status run_loaded(ProbeRun *run) {
    Device *device = run->device;
    if (!run->probe->provokes || !device->ckrt.simulated) {
        return run->probe->run(run);
    }
    ckrt_status status = device_set_simulator(device, "CKSIM_CHECKS", "none");
    status = status == CKRT_OK ? run->probe->run(run) : status;
    device_check_strictly(run->arena, device);
    return status;
}

ckrt_status probe_run(ProbeRun *run, const void *object) {
    const ckrt_device *device = &run->device->ckrt;
    const ckrt_backend *backend = device->driver->backend;
    run->instruction = find_instruction(run->probe->mma, run->target);
    ckrt_status status = backend->load(device, object, &run->module);
    if (status == CKRT_OK) {
        status = backend->find(device, run->module, PROBE_KERNEL, 0, &run->function);
    }
    status = status == CKRT_OK ? run_loaded(run) : status;
    device_release(run->device, run->argument.in);
    device_release(run->device, run->argument.out);
    if (run->module && !run->device->lost) {
        backend->unload(device, run->module);
    }
    return status;
}

ckrt_status probe_allocate(ProbeRun *run, const void *data, size_t in_bytes, size_t out_bytes) {
    ProbeArgument *argument = &run->argument;
    ckrt_status status = device_allocate(run->device, in_bytes, &argument->in);
    if (status == CKRT_OK && data) {
        status = DEVICE_CALL(run->device, upload, argument->in, data, in_bytes);
    }
    if (status == CKRT_OK) {
        status = device_allocate(run->device, out_bytes, &argument->out);
    }
    return status != CKRT_OK ? status
                             : DEVICE_CALL(run->device, upload, argument->out,
                                           arena_alloc(run->arena, out_bytes, 1), out_bytes);
}

ckrt_status probe_enqueue(void *run, int index) {
    (void)index;
    ProbeRun *own = run;
    const ckrt_packet packet = {.function = own->function,
                                .workgroups = own->argument.workgroups,
                                .threads = probe_threads(own->probe, own->target),
                                .overlaps = own->probe->overlaps,
                                .argument = &own->argument,
                                .argument_bytes = sizeof own->argument,
                                .stream = own->device->stream};
    return own->device->ckrt.driver->backend->launch(&own->device->ckrt, &packet);
}

const uint32_t *probe_launch(ProbeRun *run, uint32_t workgroups, const void *data, size_t in_bytes,
                             size_t out_words) {
    uint32_t *words = ARENA_NEW(run->arena, uint32_t, out_words);
    const size_t bytes = out_words * sizeof *words;
    run->argument.workgroups = workgroups;
    const bool ran = probe_allocate(run, data, in_bytes, bytes) == CKRT_OK &&
                     probe_enqueue(run, 0) == CKRT_OK && device_finish(run->device) == CKRT_OK &&
                     DEVICE_CALL(run->device, download, words, run->argument.out, bytes) == CKRT_OK;
    return ran ? words : NULL;
}

ckrt_status probe_conclude(ProbeRun *run, const char *found, const char *expected) {
    run->found = found;
    run->expected = expected;
    run->holds = strcmp(found, expected) == 0;
    return CKRT_OK;
}
