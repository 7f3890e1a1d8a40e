/* The lines of CKRT_LOG. Each is one call of fprintf(), so those of several threads stay whole. */
#include "dispatch/common.h"
#include "driver/library.h"

#include <inttypes.h>
#include <stdio.h>

void ckrt_log_launch(const ckrt_library *library, const ckrt_operation *operation,
                     const ckrt_problem *problem, const ckrt_kernel *kernel,
                     const ckrt_geometry *geometry) {
    char outcome[1024] = "";
    if (kernel == NULL) {
        ckrt_append(outcome, sizeof outcome, "nothing to do");
    } else {
        ckrt_append(outcome, sizeof outcome,
                    "%s, workgroups %" PRIu32 ", splits %" PRIu32 ", workspace_bytes %zu",
                    kernel->name, geometry->workgroups, geometry->splits,
                    ckrt_workspace_bytes(kernel, geometry));
    }
    fprintf(stderr, "ckrt: %s_%s %" PRId64 "x%" PRId64 "x%" PRId64 ", %s %" PRId64 ": %s\n",
            library->table->name, operation->name, problem->extent[CKRT_M], problem->extent[CKRT_N],
            problem->extent[CKRT_K], ckrt_batch_name(operation), problem->batch, outcome);
}

void ckrt_log_helper(const ckrt_library *library, const ckrt_operation *operation,
                     const ckrt_operand *operand, const ckrt_kernel *kernel) {
    fprintf(stderr, "ckrt: %s_%s, preparing %s: %s\n", library->table->name, operation->name,
            operand->name, kernel->name);
}

void ckrt_log_layer(const ckrt_library *library, const ckrt_layer *layer, const ckrt_kernel *kernel,
                    uint64_t workgroups) {
    fprintf(stderr, "ckrt: %s_%s: %s, workgroups %" PRIu64 "\n", library->table->name, layer->name,
            kernel->name, workgroups);
}

ckrt_status ckrt_log_failure(const ckrt_library *library, uint32_t operation, ckrt_status status) {
    if (status != CKRT_OK && library != NULL && library->logs &&
        operation < library->table->operation_count) {
        fprintf(stderr, "ckrt: %s_%s failed: %s\n", library->table->name,
                library->target->operations[operation].name, ckrt_last_error());
    }
    return status;
}
