#include "device/context.h"

#include <string.h>

static Status compile(const RigRequest *request, Rig *rig) {
    const ckrt_target *table = rig->plan->table;
    const ckrt_compiler *compiler =
        request->found ? request->found : rig_find_compiler(request, rig->plan, &rig->device);
    if (!compiler) {
        rig->missing = arena_format(request->arena, "%s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    const BuildRequest build_request = {
        .plan = request->plan,
        .arch = ckrt_device_arch_for(&rig->device.ckrt, table->api, table->arch),
        .templates = request->templates,
        .jobs = request->jobs,
        .found = compiler,
        .keeps_going = request->keeps_going,
        .only = request->only ? request->only : rig->plan->kernels,
        .only_count = request->only ? request->only_count : rig->plan->kernel_count};
    Build build;
    const Status status = build_library(request->arena, &build_request, request->diag, &build);
    if (status != STATUS_DONE) {
        return status;
    }
    rig->built = &build.targets[rig->plan - request->plan->targets];
    return STATUS_DONE;
}

static Status load(const RigRequest *request, Rig *rig) {
    const ckrt_device *device = &rig->device.ckrt;
    const char *arch = rig->plan->target->name;
    const ckrt_options options = {.size = sizeof options,
                                  .api = device->api,
                                  .never_compile = true,
                                  .driver = rig->device.driver_path};
    if (ckrt_open(&rig->built->table, &rig->built->code, device->ordinal, &options,
                  &rig->library) != CKRT_OK) {
        diag_error(request->diag, NOWHERE, "cannot load the %s kernels: %s", arch,
                   ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    if (device->simulated && request->device == DEVICE_AUTO) {
        diag_note(request->diag, NOWHERE, "no %s GPU here; using the simulator, cksim", arch);
    }
    return STATUS_DONE;
}

Status rig_open_device(const RigRequest *request, const TargetPlan *target, Rig *rig) {
    *rig = (Rig){.plan = target, .jobs = request->jobs};
    if (device_open(request->arena, target->target, request->device, request->program,
                    &rig->device) != CKRT_OK) {
        rig->missing = arena_format(request->arena, "%s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    return STATUS_DONE;
}

Status rig_load(const RigRequest *request, Rig *rig) {
    const Status status = compile(request, rig);
    return status == STATUS_DONE ? load(request, rig) : status;
}

Status rig_open(const RigRequest *request, const TargetPlan *target, Rig *rig) {
    Status status = rig_open_device(request, target, rig);
    if (status == STATUS_DONE && (status = rig_load(request, rig)) != STATUS_DONE) {
        device_close(&rig->device);
    }
    return status;
}

void rig_unload(Rig *rig) {
    if (!rig->device.lost) {
        ckrt_close(rig->library);
    }
    rig->library = NULL;
    rig->built = NULL;
}

void rig_close(Rig *rig) {
    rig_unload(rig);
    device_close(&rig->device);
}

ckrt_status rig_search_compiler(const RigRequest *request, const TargetPlan *target,
                                const Device *device, ckrt_compiler *compiler) {
    const ckrt_target *table = target->table;
    ckrt_search search =
        build_compiler_search(request->compiler, table->api,
                              ckrt_device_arch_for(&device->ckrt, table->api, table->arch));
    search.device = &device->ckrt;
    return ckrt_compiler_find(&search, compiler);
}

const ckrt_compiler *rig_find_compiler(const RigRequest *request, const TargetPlan *target,
                                       const Device *device) {
    ckrt_compiler *compiler = ARENA_NEW(request->arena, ckrt_compiler, 1);
    return rig_search_compiler(request, target, device, compiler) == CKRT_OK ? compiler : NULL;
}

const TargetPlan *rig_gpu_target(const RigRequest *request) {
    const TargetPlan *found = NULL;
    for (size_t i = 0; i < request->plan->target_count; ++i) {
        const TargetPlan *target = &request->plan->targets[i];
        Device device;
        if (device_open(request->arena, target->target, DEVICE_GPU, request->program, &device) ==
            CKRT_OK) {
            const bool own = strcmp(device.ckrt.arch, target->target->name) == 0;
            device_close(&device);
            if (own) {
                return target;
            }
            found = found ? found : target;
        }
    }
    return found;
}

uint32_t rig_find_kernel(const TargetPlan *target, const char *name) {
    uint32_t index = 0;
    while (index < target->kernel_count && strcmp(target->kernels[index]->entry.name, name) != 0) {
        ++index;
    }
    return index;
}

bool rig_dispatch(const RigRequest *request, const TargetPlan *target, uint32_t operation,
                  const Case *test, uint32_t cus, uint32_t *kernel) {
    if (case_select(target, operation, test, cus, kernel)) {
        return true;
    }
    diag_error(request->diag, NOWHERE, "cannot run %s: %s",
               shape_spell(request->arena, &test->shape), ckrt_last_error());
    return false;
}
