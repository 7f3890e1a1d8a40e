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

/* Waits for the stream, and checks a grouped call's counts and indices. */
ckrt_status ckrt_audit_groups(const ckrt_audit *audit);

#endif
