/* Lists of launches that were timed on a device. docs/testing.md gives their format. */
#ifndef TESTS_BENCH_TIMING_ROWS_H
#define TESTS_BENCH_TIMING_ROWS_H

#include "base/diag.h"
#include "jit/elf.h"
#include "timing/model.h"
#include "timing/profile.h"

typedef struct RowBuffer {
    size_t size;
    ckrt_bytes opening; /* The rest is zeros. */
} RowBuffer;

/* The address of a place in a buffer, which goes into the arguments. */
typedef struct Pointer {
    size_t at, buffer, offset;
} Pointer;

/* With no symbol, it is a memset of `fill`'s buffer up to its offset. */
typedef struct RowLaunch {
    ckrt_bytes object, arguments;
    const char *symbol;
    unsigned groups[3], threads[3], lds_bytes;
    Pointer *pointers, fill;
    size_t pointer_count;
} RowLaunch;

/* One call: some launches, one after another, and the time that they took together. */
typedef struct Row {
    Location at;
    const sim_arch *arch;
    unsigned cus;
    const char *kernel;
    bool is_assembly;
    bool is_measured; /* Its label does not say that it is modelled. */
    bool is_held_out; /* About half of the kernels are, with all of their rows. */
    int64_t m, n, k;
    double us;
    RowBuffer *buffers;
    RowLaunch *launches;
    sim_profile *profiles; /* one for each launch, once it has been traced */
    size_t buffer_count, launch_count;
} Row;

/* Starts as {0}. */
typedef struct Rows {
    Row *items;
    size_t count;
} Rows;

/* Adds a file's rows, but for those with no time or no launches. Reports every error. */
void rows_read(Rows *rows, Arena *arena, const char *path, Diagnostics *diag);

/* By device, kernel and time. */
void rows_sort(Rows *rows);

/* An index into sim_devices. */
static inline size_t row_device(const Row *row) {
    return sim_device_index(row->arch, row->cus);
}

static inline unsigned band_of(int64_t m) {
    return (m > 128) + (unsigned)(m > 1024);
}

#endif
