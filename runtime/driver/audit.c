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

/* Waiting would break a capture, and the lists that a replay reads do not exist yet. */
ckrt_status ckrt_audit_call(const ckrt_audit *audit) {
    ckrt_library *library = audit->library;
    const ckrt_device *device = &library->device;
    const ckrt_operation *operation = audit->operation;
    ckrt_status status = audit_allocations(audit);
    if (status != CKRT_OK || !(operation->grouped || operation->batch_pointers)) {
        return status;
    }
    bool capturing = false;
    status = device->driver->backend->is_capturing(device, audit->stream, &capturing);
    if (status != CKRT_OK) {
        return status;
    }
    if (!capturing) {
        return operation->grouped ? ckrt_audit_groups(audit) : ckrt_audit_pointers(audit);
    }
    if (!atomic_exchange(&library->has_met_capture, true)) {
        fprintf(stderr,
                "ckrt: %s_%s is being captured, and CKRT_CHECK cannot see the rows, indices and "
                "pointers of a graph's replays; run without graphs to check those\n",
                library->table->name, operation->name);
    }
    return CKRT_OK;
}
