/* A launch's limits, its argument segment and its dispatch packet. */
#include "exec/machine.h"

#include "timing/model.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_ARGUMENT_BYTES = 1 << 20,
    MAX_SCRATCH_BYTES = 128 << 10,
    DYNAMIC_STACK_BYTES = 16 << 10,
};

/* hsa_kernel_dispatch_packet_t, from the HSA runtime specification. */
typedef struct {
    uint16_t header, dimensions;
    uint16_t threads[4];
    uint32_t grid_threads[3];
    uint32_t scratch_bytes, lds_bytes;
    uint64_t kernel_object, arguments, reserved, signal;
} dispatch_packet;

static bool refuse(const sim_launch *launch, sim_error *error, hipError_t status,
                   const char *format, ...) SIM_PRINTF(4, 5);

static bool refuse(const sim_launch *launch, sim_error *error, hipError_t status,
                   const char *format, ...) {
    sim_fail(error, status, "cannot launch %s: ", launch->request.kernel->name);
    va_list list;
    va_start(list, format);
    sim_error_add_list(error, format, list);
    va_end(list);
    return false;
}

static bool check_shape(sim_launch *launch, sim_error *error) {
    const sim_launch_request *request = &launch->request;
    const sim_kernel *kernel = request->kernel;
    uint64_t threads = 1;
    launch->group_count = 1;
    for (unsigned axis = 0; axis < 3; ++axis) {
        const uint64_t groups = request->groups[axis];
        const uint32_t side = request->threads[axis];
        if (groups == 0 || side == 0 || side > SIM_MAX_THREADS || groups * side > UINT32_MAX ||
            __builtin_mul_overflow(launch->group_count, groups, &launch->group_count)) {
            return refuse(launch, error, hipErrorInvalidConfiguration,
                          "along %c it has %" PRIu64 " workgroups of %" PRIu32 " threads; a "
                          "workgroup takes 1 to 1024, and a grid 1 to 2^32 - 1 threads",
                          "xyz"[axis], groups, side);
        }
        if (kernel->required_threads[axis] && kernel->required_threads[axis] != side) {
            return refuse(launch, error, hipErrorInvalidConfiguration,
                          "it requires %" PRIu32 " threads along %c, not %" PRIu32,
                          kernel->required_threads[axis], "xyz"[axis], side);
        }
        threads *= side;
    }
    const uint32_t limit = kernel->max_threads && kernel->max_threads < SIM_MAX_THREADS
                               ? kernel->max_threads
                               : SIM_MAX_THREADS;
    launch->threads = (unsigned)threads;
    launch->waves = (launch->threads - 1) / launch->settings.arch->lanes + 1;
    return threads <= limit ||
           refuse(launch, error, hipErrorInvalidConfiguration,
                  "a workgroup has %" PRIu64 " threads; the kernel's limit is %" PRIu32, threads,
                  limit);
}

static bool check_resources(sim_launch *launch, sim_error *error) {
    const sim_kernel *kernel = launch->request.kernel;
    const sim_arch *arch = launch->settings.arch;
    if (!sim_arch_runs(arch, kernel->module->elf.target.elf_machine)) {
        return refuse(launch, error, hipErrorNoBinaryForGpu, "it is for %s, but the device is %s",
                      kernel->module->elf.target.name, arch->name);
    }
    if (sim_kernel_lanes(kernel, arch) != arch->lanes) {
        return refuse(launch, error, hipErrorNotSupported,
                      "its waves have 64 lanes; on %s, cksim runs only waves of 32", arch->name);
    }
    if (launch->settings.timing && sim_device_index(arch, launch->settings.cus) == SIM_DEVICES) {
        return refuse(launch, error, hipErrorNotSupported,
                      "cksim has no timing model of %s; time it on a device", arch->name);
    }
    launch->spans_cus = sim_kernel_spans_cus(kernel, arch);
    const uint64_t lds = (uint64_t)kernel->descriptor.lds_bytes + launch->request.dynamic_lds_bytes;
    if (lds > arch->lds_bytes) {
        return refuse(launch, error, hipErrorInvalidValue,
                      "it needs %" PRIu64 " bytes of LDS; %s has %u", lds, arch->name,
                      arch->lds_bytes);
    }
    if (kernel->descriptor.scratch_bytes > MAX_SCRATCH_BYTES) {
        return refuse(launch, error, hipErrorLaunchOutOfResources,
                      "it needs %" PRIu32 " bytes of scratch a lane; the limit is %d",
                      kernel->descriptor.scratch_bytes, MAX_SCRATCH_BYTES);
    }
    launch->lds_bytes = (uint32_t)lds;
    launch->scratch_bytes =
        kernel->descriptor.scratch_bytes + (kernel->dynamic_stack ? DYNAMIC_STACK_BYTES : 0);
    launch->capacity = (uint64_t)launch->settings.cus *
                       sim_kernel_groups_per_cu(kernel, arch, launch->threads, lds);
    return launch->capacity > 0 || refuse(launch, error, hipErrorLaunchOutOfResources,
                                          "%u waves of %u registers do not fit in a CU",
                                          launch->waves, sim_kernel_registers(kernel, arch));
}

static bool check_selection(sim_launch *launch, sim_error *error) {
    const sim_launch_request *request = &launch->request;
    for (size_t i = 0; request->selection && i < request->selection_count; ++i) {
        if (request->selection[i] >= launch->group_count) {
            return refuse(launch, error, hipErrorInvalidValue,
                          "workgroup %" PRIu64 " is selected, but the grid has %" PRIu64,
                          request->selection[i], launch->group_count);
        }
    }
    launch->group_count = request->selection ? request->selection_count : launch->group_count;
    return true;
}

static bool check_arguments(const sim_launch *launch, sim_error *error) {
    const sim_launch_request *request = &launch->request;
    const sim_kernel *kernel = request->kernel;
    if (kernel->argument_bytes > MAX_ARGUMENT_BYTES || request->packed_bytes > MAX_ARGUMENT_BYTES) {
        return refuse(launch, error, hipErrorInvalidValue, "its arguments exceed %d bytes",
                      MAX_ARGUMENT_BYTES);
    }
    uint64_t needed = 0;
    for (size_t i = 0; i < kernel->argument_count; ++i) {
        const sim_argument *argument = &kernel->arguments[i];
        const uint64_t end = (uint64_t)argument->offset + argument->bytes;
        if (end > MAX_ARGUMENT_BYTES) {
            return refuse(launch, error, hipErrorInvalidImage,
                          "the metadata of argument %zu is corrupt", i);
        }
        if (sim_argument_is_hidden(argument)) {
            continue;
        }
        if (request->parameters && !request->parameters[i]) {
            return refuse(launch, error, hipErrorInvalidValue, "kernelParams[%zu] is NULL", i);
        }
        needed = end > needed ? end : needed;
    }
    return request->parameters || request->packed_bytes >= needed ||
           refuse(launch, error, hipErrorInvalidValue,
                  "it takes %" PRIu64 " bytes of arguments, but the launch gives %zu", needed,
                  request->packed_bytes);
}

bool sim_launch_check(sim_launch *launch, sim_error *error) {
    return check_shape(launch, error) && check_resources(launch, error) &&
           check_selection(launch, error) && check_arguments(launch, error);
}

static uint16_t dimensions(const sim_launch_request *request) {
    return request->groups[2] * request->threads[2] > 1   ? 3
           : request->groups[1] * request->threads[1] > 1 ? 2
                                                          : 1;
}

/* Those that are not listed are zero. */
static uint64_t hidden_value(const sim_launch *launch, sim_reader kind) {
    const sim_launch_request *request = &launch->request;
    const struct {
        const char *kind;
        uint64_t value;
    } values[] = {
        {"hidden_block_count_x", request->groups[0]},
        {"hidden_block_count_y", request->groups[1]},
        {"hidden_block_count_z", request->groups[2]},
        {"hidden_group_size_x", request->threads[0]},
        {"hidden_group_size_y", request->threads[1]},
        {"hidden_group_size_z", request->threads[2]},
        {"hidden_grid_dims", dimensions(request)},
        {"hidden_dynamic_lds_size", request->dynamic_lds_bytes},
        {"hidden_hostcall_buffer", launch->hostcall ? sim_hostcall_address(launch->hostcall) : 0},
        {"hidden_shared_base", SIM_LDS_APERTURE},
        {"hidden_private_base", SIM_SCRATCH_APERTURE},
    };
    for (size_t i = 0; i < SIM_COUNT(values); ++i) {
        if (sim_reader_equals(kind, values[i].kind)) {
            return values[i].value;
        }
    }
    return 0;
}

static bool prepare_hostcall(sim_launch *launch, sim_memory *memory, sim_error *error) {
    const sim_kernel *kernel = launch->request.kernel;
    const uint64_t groups =
        launch->capacity < launch->group_count ? launch->capacity : launch->group_count;
    for (size_t i = 0; i < kernel->argument_count; ++i) {
        if (sim_reader_equals(kernel->arguments[i].kind, "hidden_hostcall_buffer")) {
            launch->hostcall = sim_hostcall_create(memory, groups * launch->waves, error);
            return launch->hostcall != NULL;
        }
    }
    return true;
}

static void write_arguments(const sim_launch *launch, uint8_t *segment) {
    const sim_launch_request *request = &launch->request;
    if (request->packed) {
        memcpy(segment, request->packed, request->packed_bytes);
    }
    for (size_t i = 0; i < request->kernel->argument_count; ++i) {
        const sim_argument *argument = &request->kernel->arguments[i];
        if (sim_argument_is_hidden(argument)) {
            const uint64_t value = hidden_value(launch, argument->kind);
            memcpy(segment + argument->offset, &value, argument->bytes < 8 ? argument->bytes : 8);
        } else if (request->parameters) {
            memcpy(segment + argument->offset, request->parameters[i], argument->bytes);
        }
    }
}

static uint64_t segment_bytes(const sim_launch_request *request) {
    const sim_kernel *kernel = request->kernel;
    uint64_t bytes = kernel->argument_bytes > request->packed_bytes ? kernel->argument_bytes
                                                                    : request->packed_bytes;
    for (size_t i = 0; i < kernel->argument_count; ++i) {
        const uint64_t end = (uint64_t)kernel->arguments[i].offset + kernel->arguments[i].bytes;
        bytes = end > bytes ? end : bytes;
    }
    return (bytes + 127) / 64 * 64; /* compilers widen the last scalar load */
}

bool sim_launch_pack_arguments(sim_launch *launch, sim_memory *memory, sim_error *error) {
    const sim_launch_request *request = &launch->request;
    dispatch_packet packet = {.dimensions = dimensions(request),
                              .scratch_bytes = launch->scratch_bytes,
                              .lds_bytes = launch->lds_bytes};
    launch->arguments = sim_memory_allocate(memory, sizeof packet + segment_bytes(request),
                                            SIM_BLOCK_ARGUMENTS, error);
    if (!launch->arguments || !prepare_hostcall(launch, memory, error)) {
        return false;
    }
    launch->packet_address = sim_block_address(launch->arguments);
    packet.arguments = launch->packet_address + sizeof packet;
    for (unsigned axis = 0; axis < 3; ++axis) {
        packet.threads[axis] = (uint16_t)request->threads[axis];
        packet.grid_threads[axis] = request->groups[axis] * request->threads[axis];
    }
    _Static_assert(sizeof packet == SIM_PACKET_BYTES, "the packet's layout is fixed");
    memcpy(launch->arguments->data, &packet, sizeof packet);
    write_arguments(launch, launch->arguments->data + sizeof packet);
    return true;
}
