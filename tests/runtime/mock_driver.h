/* What the mock HIP and CUDA drivers saw. Each has two devices, and refuses what the real one's
 * documentation says that it refuses. */
#ifndef TESTS_MOCK_DRIVER_H
#define TESTS_MOCK_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOCK_DEVICES = 2, MOCK_ARGUMENT_BYTES = 1024, MOCK_ERROR = 1, MOCK_RANGES = 2 };

/* The mock's form of a tensor map: the arguments that made it. */
typedef struct MockTensorMap {
    const void *address;
    uint64_t sizes[4];
    uint64_t stride_bytes, batch_stride_bytes, chunk_stride_bytes;
    uint32_t box[4];
    unsigned type, swizzle;
} MockTensorMap;

/* One for each thread. */
typedef struct MockThread {
    int current;                 /* the device, or -1 for no context */
    unsigned last_error;         /* HIP's */
    unsigned launches, zeroings; /* NAME_zero counts only as the latter */
    unsigned encodings;          /* of tensor maps */
    /* Of the last zeroing; `launches_before` it. */
    uintptr_t zeroed;
    size_t zeroed_bytes;
    unsigned launches_before;
    void *zeroed_on;
    /* Of the launch before the last. */
    char earlier_kernel[128];
    unsigned earlier_threads, earlier_lds_bytes;
    /* Of the last launch. */
    char kernel[128];
    int device;
    unsigned workgroups, threads, lds_bytes;
    bool overlaps;
    unsigned cluster; /* 0 if the launch gave none */
    void *stream;
    unsigned char argument[MOCK_ARGUMENT_BYTES];
} MockThread;

typedef struct MockState {
    int modules, contexts, allocations; /* that are held */
    int version;                        /* in the driver's own form */
    bool fail_launches;
    void *captured_stream; /* if not NULL, it is being captured */
    struct {
        uintptr_t start;
        size_t bytes;
    } ranges[MOCK_RANGES]; /* the only allocations whose bounds the driver tells */
    const char *missing_kernel;
    unsigned char last_marker; /* the byte after the ELF header of the last object loaded */
} MockState;

MockThread *mock_thread(void);
MockState *mock_state(void);

#endif
