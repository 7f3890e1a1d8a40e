/* Packs arguments and enqueues launches, both just as the table describes them. */
#include "driver/submit.h"

#include <string.h>

/* Where in a call the value of each kind of field lies, and how far on that of the next index. */
#define CKRT_SOURCE(member, pitch) \
    {offsetof(ckrt_call, member), pitch, sizeof(((ckrt_call *)NULL)->member)}
static const struct {
    uint32_t offset;
    uint16_t pitch, bytes;
} field_sources[] = {
    [CKRT_FIELD_POINTER] = CKRT_SOURCE(problem.tensors[0].data, sizeof(ckrt_tensor)),
    [CKRT_FIELD_LD] = CKRT_SOURCE(problem.tensors[0].ld, sizeof(ckrt_tensor)),
    [CKRT_FIELD_STRIDE] = CKRT_SOURCE(problem.tensors[0].stride, sizeof(ckrt_tensor)),
    [CKRT_FIELD_STEP] = CKRT_SOURCE(problem.tensors[0].step, sizeof(ckrt_tensor)),
    [CKRT_FIELD_EXTENT] = CKRT_SOURCE(problem.extent[0], sizeof(int64_t)),
    [CKRT_FIELD_F32] = CKRT_SOURCE(floats[0], sizeof(float)),
    [CKRT_FIELD_F64] = CKRT_SOURCE(problem.scalars[0], sizeof(double)),
    [CKRT_FIELD_BATCH] = CKRT_SOURCE(batch, 0),
    [CKRT_FIELD_BLOCKS] = CKRT_SOURCE(geometry.blocks[0], sizeof(uint32_t)),
    [CKRT_FIELD_WORKGROUPS] = CKRT_SOURCE(geometry.workgroups, 0),
    [CKRT_FIELD_SPLITS] = CKRT_SOURCE(geometry.splits, 0),
    [CKRT_FIELD_WHOLE] = CKRT_SOURCE(geometry.whole, 0),
    [CKRT_FIELD_COUNTERS] = CKRT_SOURCE(use.counters, 0),
    [CKRT_FIELD_PARTIALS] = CKRT_SOURCE(use.partials, 0),
    [CKRT_FIELD_COPY] = CKRT_SOURCE(use.copies[0], sizeof(void *)),
    [CKRT_FIELD_TOTALS] = CKRT_SOURCE(use.totals, 0),
    [CKRT_FIELD_UNITS] = CKRT_SOURCE(launch_units, 0),
    [CKRT_FIELD_THREADS] = CKRT_SOURCE(launch_threads, 0),
};

static uint32_t edge_rows(const ckrt_call *call, uint32_t input) {
    const ckrt_access *access = &call->kernel->access[input];
    const bool halved = input == CKRT_B && call->operation->gated && !call->operation->interleaved;
    const uint64_t rows = (uint64_t)call->problem.extent[input] >> halved;
    return (uint32_t)(rows % access->tile_rows) % access->box_outer;
}

static ckrt_status pack_tensor_map(const ckrt_call *call, const ckrt_field *field, void *map) {
    const uint32_t index = field->index;
    const ckrt_device *device = &call->library->device;
    const ckrt_operand *operand = &call->operation->operands[index];
    ckrt_operand reordered;
    ckrt_access access = call->kernel->access[index];
    ckrt_tensor tensor = call->problem.tensors[index];
    if (field->kind == CKRT_FIELD_EDGE_MAP) {
        access.box_outer = edge_rows(call, index);
    }
    if (tensor.data == NULL || access.box_outer == 0) {
        return CKRT_OK;
    }
    const ckrt_size size = ckrt_size_of(call->operation, &call->problem);
    if (index == CKRT_A && call->operation->k_index != 0) {
        /* That copy is K-major, and each batch has its own. */
        reordered = *operand;
        reordered.outer = CKRT_M;
        reordered.inner = CKRT_K;
        operand = &reordered;
        tensor.stride = operand->strided;
    }
    if (index <= CKRT_B && access.realigned_bytes != 0) {
        const ckrt_lines lines = ckrt_lines_of(operand, &size);
        const int64_t align = CKRT_REALIGN_BYTES / access.realigned_bytes;
        tensor.data = call->use.copies[index];
        tensor.ld = (lines.inner + align - 1) / align * align;
        tensor.stride = tensor.stride != 0 ? lines.outer * tensor.ld : 0;
    }
    return device->driver->backend->map_tensor(device, operand, &access, &tensor, &size, map);
}

static inline void pack_value(const ckrt_call *call, const ckrt_field *field,
                              unsigned char *place) {
    const char *value = (const char *)call + field_sources[field->kind].offset +
                        (size_t)field->index * field_sources[field->kind].pitch;
    if (field_sources[field->kind].bytes == sizeof(uint64_t)) {
        memcpy(place, value, sizeof(uint64_t));
    } else {
        memcpy(place, value, sizeof(uint32_t));
    }
}

static ckrt_status pack_argument(const ckrt_call *call, const ckrt_field *fields, uint32_t count,
                                 unsigned char *argument, size_t bytes) {
    memset(argument, 0, bytes);
    for (const ckrt_field *field = fields; count > 0; ++field, --count) {
        if (field->kind != CKRT_FIELD_TENSOR_MAP && field->kind != CKRT_FIELD_EDGE_MAP) {
            pack_value(call, field, argument + field->offset_bytes);
            continue;
        }
        const ckrt_status status = pack_tensor_map(call, field, argument + field->offset_bytes);
        if (status != CKRT_OK) {
            return status;
        }
    }
    return CKRT_OK;
}

static uint32_t count_workgroups(const ckrt_call *call, const ckrt_launch_row *row) {
    const uint64_t workgroups = ckrt_scale(call->units[row->unit], row->workgroups);
    return (uint32_t)(row->most_per_cu == 0
                          ? workgroups
                          : ckrt_min(workgroups, call->units[CKRT_UNIT_CU] * row->most_per_cu));
}

static ckrt_status launch_with_own_argument(ckrt_call *call, const ckrt_launch_row *row,
                                            ckrt_packet packet) {
    const ckrt_device *device = &call->library->device;
    _Alignas(128) unsigned char argument[CKRT_MAX_ARGUMENT_BYTES];
    call->launch_units = call->units[row->unit];
    call->launch_threads = (uint64_t)packet.workgroups * packet.threads;
    packet.argument = argument;
    packet.argument_bytes = row->argument_bytes;
    const ckrt_status status =
        pack_argument(call, row->fields, row->field_count, argument, row->argument_bytes);
    return status == CKRT_OK ? device->driver->backend->launch(device, &packet) : status;
}

static inline ckrt_status submit_row(ckrt_call *call, uint32_t index, ckrt_packet *packet) {
    const ckrt_device *device = &call->library->device;
    const ckrt_kernel *kernel = call->kernel;
    const ckrt_launch_row *row = &kernel->launches[index];
    packet->function = call->slot->functions[index];
    packet->workgroups = count_workgroups(call, row);
    packet->threads = row->threads;
    packet->lds_bytes = row->dynamic_lds_bytes;
    packet->cluster = row->clusters_splits ? call->geometry.splits * ckrt_cluster_size(kernel) : 0;
    return row->field_count == 0 ? device->driver->backend->launch(device, packet)
                                 : launch_with_own_argument(call, row, *packet);
}

ckrt_status ckrt_submit_unit(ckrt_call *call, ckrt_unit unit, void *stream) {
    for (uint32_t i = 0; i < call->kernel->launch_count; ++i) {
        if (call->kernel->launches[i].unit == unit) {
            return submit_row(call, i, &(ckrt_packet){.stream = stream});
        }
    }
    return ckrt_fail(CKRT_BAD_ARGUMENT, "%s lacks a launch that its reduction needs",
                     call->kernel->name);
}

ckrt_status ckrt_submit(ckrt_call *call, void *argument, void *stream) {
    const ckrt_kernel *kernel = call->kernel;
    _Alignas(128) unsigned char packed[CKRT_MAX_ARGUMENT_BYTES];
    ckrt_packet packet;
    packet.overlaps = kernel->overlaps;
    packet.argument = argument != NULL ? argument : packed;
    packet.argument_bytes = kernel->argument_bytes;
    packet.stream = stream;
    ckrt_status status =
        pack_argument(call, kernel->fields, kernel->field_count, packed, kernel->argument_bytes);
    for (uint32_t i = 0; status == CKRT_OK && i < kernel->launch_count; ++i) {
        status =
            call->units[kernel->launches[i].unit] != 0 ? submit_row(call, i, &packet) : CKRT_OK;
    }
    return status == CKRT_OK ? CKRT_OK
                             : ckrt_fail(status, "%s: %s", kernel->name, ckrt_last_error());
}
