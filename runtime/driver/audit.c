/* Holds a call's tensors to their allocations, and says when what lies on the device can be
 * checked. */
#include "driver/audit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

ckrt_status ckrt_audit_allocate(size_t count, size_t size, void **list) {
    *list = calloc(count + 1, size);
    if (*list == NULL) {
        ckrt_fail(CKRT_NO_MEMORY, "out of memory");
        return CKRT_NO_MEMORY;
    }
    return CKRT_OK;
}

ckrt_status ckrt_audit_fetch(const ckrt_audit *audit, uint32_t operand, size_t count, size_t size,
                             void **list) {
    const ckrt_device *device = &audit->library->device;
    void *from = (void *)audit->problem->tensors[operand].data;
    *list = NULL;
    const ckrt_status status = from != NULL ? ckrt_audit_allocate(count, size, list) : CKRT_OK;
    return *list != NULL
               ? device->driver->backend->fetch(device, *list, from, count * size, audit->stream)
               : status;
}

ckrt_status ckrt_audit_span(const ckrt_device *device, const char *name, ckrt_byte_span span) {
    const uintptr_t end =
        span.begin == span.end
            ? UINTPTR_MAX
            : device->driver->backend->allocation_end(device, span.begin, span.end);
    if (span.end <= end) {
        return CKRT_OK;
    }
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "%s (%p) spans %" PRIuPTR " bytes, but its allocation ends after %" PRIuPTR,
                     name, (void *)span.begin, span.end - span.begin, end - span.begin);
}

static ckrt_status audit_allocations(const ckrt_audit *audit) {
    const ckrt_device *device = &audit->library->device;
    const uintptr_t workspace = (uintptr_t)audit->problem->workspace;
    ckrt_status status = ckrt_audit_span(
        device, "workspace", (ckrt_byte_span){workspace, workspace + audit->workspace_bytes});
    for (uint32_t i = 0; status == CKRT_OK && i < audit->operation->operand_count; ++i) {
        if (audit->problem->tensors[i].data != NULL) {
            const ckrt_region region = ckrt_operand_region(audit->operation, audit->problem, i);
            status = ckrt_audit_span(device, audit->operation->operands[i].name,
                                     ckrt_region_span(&region));
        }
    }
    return status;
}

static ckrt_status check_k_index(const ckrt_audit *audit, const int32_t *start, int64_t batch) {
    const ckrt_device *device = &audit->library->device;
    const int64_t k = audit->problem->extent[CKRT_K];
    void *list = NULL;
    ckrt_status status = ckrt_audit_allocate((size_t)k, sizeof *start, &list);
    if (status == CKRT_OK) {
        status = device->driver->backend->fetch(device, list, (void *)start,
                                                (size_t)k * sizeof *start, audit->stream);
    }
    const int32_t *index = list;
    for (int64_t i = 0; status == CKRT_OK && i < k; ++i) {
        if (index[i] < 0 || index[i] >= k) {
            status = ckrt_fail(CKRT_BAD_ARGUMENT,
                               "k_index[%" PRId64 "] is %" PRId32 " in matrix %" PRId64
                               ", but a has the columns from 0 to %" PRId64,
                               i, index[i], batch, k - 1);
        }
    }
    free(list);
    return status;
}

/* An empty group's pointer may be NULL. */
static ckrt_status audit_k_indices(const ckrt_audit *audit) {
    const uint32_t operand = audit->operation->k_index;
    const ckrt_tensor *tensor = &audit->problem->tensors[operand];
    const bool by_pointer = audit->operation->operands[operand].by_pointer;
    const int64_t count = by_pointer || tensor->stride != 0 ? audit->problem->batch : 1;
    void *list = NULL;
    ckrt_status status =
        by_pointer ? ckrt_audit_fetch(audit, operand, (size_t)count, sizeof(void *), &list)
                   : CKRT_OK;
    for (int64_t i = 0; status == CKRT_OK && tensor->data != NULL && i < count; ++i) {
        const int32_t *start = list != NULL ? ((const int32_t **)list)[i]
                                            : (const int32_t *)tensor->data + i * tensor->stride;
        status = start != NULL ? check_k_index(audit, start, i) : CKRT_OK;
    }
    free(list);
    return status;
}

/* Waiting would break a capture, and the lists that a replay reads do not exist yet. */
ckrt_status ckrt_audit_call(const ckrt_audit *audit) {
    ckrt_library *library = audit->library;
    const ckrt_device *device = &library->device;
    const ckrt_operation *operation = audit->operation;
    ckrt_status status = audit_allocations(audit);
    if (status != CKRT_OK ||
        !(ckrt_has_groups(operation) || operation->batch_pointers || operation->k_index != 0)) {
        return status;
    }
    bool capturing = false;
    status = device->driver->backend->is_capturing(device, audit->stream, &capturing);
    if (status != CKRT_OK) {
        return status;
    }
    if (!capturing) {
        status = ckrt_has_groups(operation) ? ckrt_audit_groups(audit) : CKRT_OK;
        if (status == CKRT_OK && operation->batch_pointers && !operation->grouped) {
            status = ckrt_audit_pointers(audit);
        }
        return status == CKRT_OK && operation->k_index != 0 ? audit_k_indices(audit) : status;
    }
    if (!atomic_exchange(&library->has_met_capture, true)) {
        fprintf(stderr,
                "ckrt: %s_%s is being captured, and CKRT_CHECK cannot see the rows, indices and "
                "pointers of a graph's replays; run without graphs to check those\n",
                library->table->name, operation->name);
    }
    return CKRT_OK;
}
