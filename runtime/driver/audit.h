/* The checks of CKRT_CHECK, which need the driver or the device's memory. They take a device that
 * has been entered. */
#ifndef CKRT_DRIVER_AUDIT_H
#define CKRT_DRIVER_AUDIT_H

#include "dispatch/problem.h"
#include "driver/library.h"

/* A call that has passed ckrt_check_call() and ckrt_check_workspace(), and is not empty. */
typedef struct ckrt_audit {
    ckrt_library *library;
    const ckrt_operation *operation;
    const ckrt_problem *problem;
    size_t workspace_bytes; /* that it uses */
    void *stream;
} ckrt_audit;

ckrt_status ckrt_audit_call(const ckrt_audit *audit);

/* Refuses a span that leaves the allocation in which it begins, if the driver knows that one. */
ckrt_status ckrt_audit_span(const ckrt_device *device, const char *name, ckrt_byte_span span);

/* Room for `count` items of `size` bytes, all zero. The caller frees it. */
ckrt_status ckrt_audit_allocate(size_t count, size_t size, void **list);
/* Waits for the stream, and copies the start of an operand to the host. The caller frees the list,
 * whatever the status. It stays NULL if the operand is. */
ckrt_status ckrt_audit_fetch(const ckrt_audit *audit, uint32_t operand, size_t count, size_t size,
                             void **list);

/* What one pointer of an operand's array points to; or with a `batch` of -1, the array itself. */
typedef struct ckrt_pointee {
    ckrt_region region;
    ckrt_byte_span span;
    uint32_t operand;
    int32_t batch;
    bool written;
} ckrt_pointee;

typedef struct ckrt_pointees {
    ckrt_pointee *items;
    size_t count;
} ckrt_pointees;

/* Fetches the call's arrays of pointers, and checks each pointer by itself. `rows` is NULL, or the
 * groups' counts; an empty group is left out. The caller frees the items, whatever the status. */
ckrt_status ckrt_fetch_pointees(const ckrt_audit *audit, const int32_t *rows,
                                ckrt_pointees *pointees);

typedef struct ckrt_pointee_name {
    char text[96];
} ckrt_pointee_name;
ckrt_pointee_name ckrt_name_pointee(const ckrt_audit *audit, const ckrt_pointee *pointee);

/* These wait for the stream. The first checks the groups' counts, and for groups of rows their
 * indices and pointers too. The second checks the pointers of any other call that has arrays of
 * them. */
ckrt_status ckrt_audit_groups(const ckrt_audit *audit);
ckrt_status ckrt_audit_pointers(const ckrt_audit *audit);

#endif
