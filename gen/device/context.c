#include "device/context.h"

#include "device/case_text.h"

#include <string.h>

static const ckrt_compiler *need_compiler(const ContextRequest *request, DeviceContext *context) {
    const ckrt_compiler *compiler =
        request->found ? request->found
                       : context_find_compiler(request, context->plan, &context->device);
    if (!compiler) {
        context->missing = arena_format(request->arena, "%s", ckrt_last_error());
    }
    return compiler;
}

/* The compiler serves one target, so the build is given no other. */
static BuildRequest build_request_of(const ContextRequest *request, const TargetPlan *target,
                                     const ckrt_compiler *compiler) {
    return (BuildRequest){.plan = plan_narrowed(request->arena, request->plan, target, NULL),
                          .templates = request->templates,
                          .jobs = request->jobs,
                          .found = compiler,
                          .keeps_going = request->keeps_going,
                          .allows_hazards = request->allows_hazards,
                          .compiled = request->compiled,
                          .listener = request->listener};
}

/* A build compiles for the target's own arch, even where the device is a later chip. */
Status context_settle(ContextRequest *request, DeviceContext *context) {
    if (!(request->found = need_compiler(request, context))) {
        return STATUS_NO_TOOL;
    }
    if (request->plain) {
        return STATUS_DONE;
    }
    ckrt_compiler compiler = *request->found;
    snprintf(compiler.arch, sizeof compiler.arch, "%s", context->plan->table->arch);
    const BuildRequest build_request = build_request_of(request, context->plan, &compiler);
    const Status status =
        build_settled_plan(request->arena, &build_request, request->diag, &request->plan);
    context->plan = request->plan->targets;
    return status;
}

static Status compile(const ContextRequest *request, DeviceContext *context) {
    const ckrt_target *table = context->plan->table;
    const ckrt_compiler *compiler = need_compiler(request, context);
    if (!compiler) {
        return STATUS_NO_TOOL;
    }
    BuildRequest build_request = build_request_of(request, context->plan, compiler);
    build_request.arch = ckrt_device_arch_for(&context->device.ckrt, table->api, table->arch);
    build_request.only = request->only ? request->only : context->plan->kernels;
    build_request.only_count = request->only ? request->only_count : context->plan->kernel_count;
    Build build;
    const Status status = build_library(request->arena, &build_request, request->diag, &build);
    if (status != STATUS_DONE) {
        return status;
    }
    context->built = build.targets;
    return STATUS_DONE;
}

static Status load(const ContextRequest *request, DeviceContext *context) {
    const ckrt_device *device = &context->device.ckrt;
    const char *arch = context->plan->target->name;
    const ckrt_options options = {.size = sizeof options,
                                  .api = device->api,
                                  .never_compile = true,
                                  .driver = context->device.driver_path};
    if (ckrt_open(&context->built->table, &context->built->code, device->ordinal, &options,
                  &context->library) != CKRT_OK) {
        diag_error(request->diag, NOWHERE, "cannot load the %s kernels: %s", arch,
                   ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    if (device->simulated && request->device == DEVICE_AUTO) {
        diag_note(request->diag, NOWHERE, "no %s GPU here; using the simulator, cksim", arch);
    }
    return STATUS_DONE;
}

Status context_open_device(const ContextRequest *request, const TargetPlan *target,
                           DeviceContext *context) {
    *context = (DeviceContext){.plan = target, .jobs = request->jobs};
    if (device_open(request->arena, target->target, request->device, request->program,
                    &context->device) != CKRT_OK) {
        context->missing = arena_format(request->arena, "%s", ckrt_last_error());
        return STATUS_NO_TOOL;
    }
    return STATUS_DONE;
}

Status context_load(const ContextRequest *request, DeviceContext *context) {
    const Status status = compile(request, context);
    return status == STATUS_DONE ? load(request, context) : status;
}

Status context_open(const ContextRequest *request, const TargetPlan *target,
                    DeviceContext *context) {
    Status status = context_open_device(request, target, context);
    if (status == STATUS_DONE && (status = context_load(request, context)) != STATUS_DONE) {
        device_close(&context->device);
    }
    return status;
}

void context_unload(DeviceContext *context) {
    if (!context->device.lost) {
        ckrt_close(context->library);
    }
    context->library = NULL;
    context->built = NULL;
}

void context_close(DeviceContext *context) {
    context_unload(context);
    device_close(&context->device);
}

ckrt_status context_search_compiler(const ContextRequest *request, const TargetPlan *target,
                                    const Device *device, ckrt_compiler *compiler) {
    const ckrt_target *table = target->table;
    ckrt_search search =
        build_compiler_search(request->compiler, table->api,
                              ckrt_device_arch_for(&device->ckrt, table->api, table->arch));
    search.device = &device->ckrt;
    return ckrt_compiler_find(&search, compiler);
}

const ckrt_compiler *context_find_compiler(const ContextRequest *request, const TargetPlan *target,
                                           const Device *device) {
    ckrt_compiler *compiler = ARENA_NEW(request->arena, ckrt_compiler, 1);
    return context_search_compiler(request, target, device, compiler) == CKRT_OK ? compiler : NULL;
}

const TargetPlan *context_gpu_target(const ContextRequest *request) {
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

uint32_t context_find_kernel(const TargetPlan *target, const char *name) {
    uint32_t index = 0;
    while (index < target->kernel_count && strcmp(target->kernels[index]->entry.name, name) != 0) {
        ++index;
    }
    return index;
}

bool context_dispatch(const ContextRequest *request, const TargetPlan *target, uint32_t operation,
                      const Case *test, uint32_t cus, uint32_t *kernel) {
    if (case_select(target, operation, test, cus, kernel)) {
        return true;
    }
    diag_error(request->diag, NOWHERE, "cannot run %s: %s",
               shape_spell(request->arena, &test->shape), ckrt_last_error());
    return false;
}
