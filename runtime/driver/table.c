/* Checks a table once, at open, so that a launch can trust it. */
#include "dispatch/kernel.h"
#include "driver/library.h"

static const char *field_fault(const ckrt_operation *operation, const ckrt_field *field,
                               uint32_t argument_bytes, bool tensor_maps) {
    uint32_t bytes = 8;
    uint32_t indices = operation->operand_count;
    switch (field->kind) {
    case CKRT_FIELD_TENSOR_MAP:
    case CKRT_FIELD_EDGE_MAP:
        bytes = CKRT_TENSOR_MAP_BYTES;
        if (!tensor_maps || field->offset_bytes % 64 != 0) {
            return "a tensor map that is misaligned, or that the driver cannot make";
        }
        break;
    case CKRT_FIELD_POINTER:
    case CKRT_FIELD_LD:
    case CKRT_FIELD_STRIDE:
    case CKRT_FIELD_STEP:
    case CKRT_FIELD_COUNTERS:
    case CKRT_FIELD_PARTIALS:
    case CKRT_FIELD_TOTALS:
    case CKRT_FIELD_UNITS:
    case CKRT_FIELD_THREADS:
        break;
    case CKRT_FIELD_COPY:
        indices = CKRT_B + 1;
        break;
    case CKRT_FIELD_F32:
    case CKRT_FIELD_F64:
        bytes = field->kind == CKRT_FIELD_F32 ? 4 : 8;
        indices = operation->scalar_count;
        break;
    case CKRT_FIELD_EXTENT:
        indices = CKRT_DIMS;
        break;
    case CKRT_FIELD_BLOCKS:
    case CKRT_FIELD_WORKGROUPS:
    case CKRT_FIELD_BATCH:
    case CKRT_FIELD_SPLITS:
    case CKRT_FIELD_WHOLE:
        bytes = 4;
        indices = 2;
        break;
    default:
        return "a field of an unknown kind";
    }
    if (field->index >= indices) {
        return "a field whose index is out of range";
    }
    if ((uint64_t)field->offset_bytes + bytes > argument_bytes) {
        return "a field outside its argument";
    }
    return NULL;
}

static const char *argument_fault(const ckrt_operation *operation, const ckrt_field *fields,
                                  uint32_t count, uint32_t bytes, bool tensor_maps) {
    const char *fault = bytes > CKRT_MAX_ARGUMENT_BYTES ? "too large an argument" : NULL;
    for (uint32_t i = 0; fault == NULL && i < count; ++i) {
        fault = field_fault(operation, &fields[i], bytes, tensor_maps);
    }
    return fault;
}

static const char *launches_fault(const ckrt_operation *operation, const ckrt_kernel *kernel,
                                  bool tensor_maps) {
    const char *fault = kernel->launch_count == 0 ? "a kernel with no launch" : NULL;
    for (uint32_t i = 0; fault == NULL && i < kernel->launch_count; ++i) {
        const ckrt_launch_row *row = &kernel->launches[i];
        fault = row->threads == 0 || row->unit >= CKRT_UNITS
                    ? "a launch with no threads, or of an unknown unit"
                    : argument_fault(operation, row->fields, row->field_count, row->argument_bytes,
                                     tensor_maps);
    }
    return fault;
}

static const char *kernel_fault(const ckrt_operation *operation, const ckrt_kernel *kernel,
                                bool tensor_maps) {
    if (kernel->threads == 0 || kernel->tile[CKRT_M] == 0 || kernel->tile[CKRT_N] == 0 ||
        kernel->tile[CKRT_K] == 0) {
        return "no threads or no tile";
    }
    const ckrt_split *split = &kernel->split;
    if (ckrt_shares_tiles(kernel) &&
        (split->slot_bytes == 0 || split->slot_bytes % CKRT_WORKSPACE_ALIGN != 0)) {
        return "slots that are empty or misaligned";
    }
    for (uint32_t i = 0; i < kernel->field_count; ++i) {
        const uint32_t input = kernel->fields[i].index;
        if (kernel->fields[i].kind == CKRT_FIELD_EDGE_MAP &&
            (input > CKRT_B || !kernel->access[input].tile_rows ||
             !kernel->access[input].box_outer)) {
            return "an edge map with no tile or no box";
        }
    }
    const char *fault = argument_fault(operation, kernel->fields, kernel->field_count,
                                       kernel->argument_bytes, tensor_maps);
    return fault != NULL ? fault : launches_fault(operation, kernel, tensor_maps);
}

ckrt_status ckrt_check_target(const ckrt_table *table, const ckrt_target *target,
                              bool tensor_maps) {
    for (uint32_t i = 0; i < table->operation_count; ++i) {
        const ckrt_operation *operation = &target->operations[i];
        const char *fault = operation->operand_count > CKRT_MAX_OPERANDS ||
                                    operation->scalar_count > CKRT_MAX_SCALARS
                                ? "too many operands"
                                : NULL;
        for (uint32_t j = 0; fault == NULL && j < operation->kernel_count; ++j) {
            uint32_t index = operation->kernels[j];
            fault = index < target->kernel_count
                        ? kernel_fault(operation, &target->kernels[index], tensor_maps)
                        : "an index beyond the target's kernels";
        }
        uint64_t last_helper =
            ckrt_max(operation->prepare[CKRT_A].helper, operation->prepare[CKRT_B].helper);
        for (int j = 0; j < CKRT_LAYER_HELPERS; ++j) {
            last_helper = ckrt_max(last_helper, operation->layer.helpers[j]);
        }
        if (last_helper > target->kernel_count) {
            fault = "a helper beyond the target's kernels";
        }
        if (operation->layer.name != NULL && i + 1 == table->operation_count) {
            fault = "a layer with no second product";
        }
        if (fault != NULL) {
            return ckrt_fail(CKRT_WRONG_VERSION,
                             "the table of %s does not suit this runtime: %s on %s has %s; "
                             "generate the library again",
                             table->name, operation->name, target->arch, fault);
        }
    }
    return CKRT_OK;
}
