/* Any operation as plain loops over the host's memory. It reads a call as the manual defines one,
 * and shares nothing with the checks but the number formats and the epilogue's expressions. */
#ifndef TESTS_CHECK_HOST_KERNEL_H
#define TESTS_CHECK_HOST_KERNEL_H

#include "search/library.h"

typedef enum Fault {
    FAULT_NONE,
    FAULT_DROPPED_PRODUCT, /* the last one */
    FAULT_FIRST_SCALE,     /* all of K takes the scales of its first block */
    FAULT_FIRST_PLANE,     /* every batch or group takes the first B */
    FAULT_READS_OLD_C,     /* even where beta is 0 */
    FAULT_SWAPPED_HALVES,
    FAULT_NO_SAVE,
} Fault;

typedef struct HostKernel {
    const Problem *problem;
    ckrt_problem call; /* resolved */
    Fault fault;
} HostKernel;

/* Computes `count` columns of one row of the problem, from column `first` of C on. */
void host_kernel_row(const HostKernel *kernel, int64_t plane, int64_t row, int64_t first,
                     int64_t count);

/* Element `index` of line `line`. */
void host_kernel_put(const HostKernel *kernel, int operand, int64_t plane, int64_t line,
                     int64_t index, double value);

#endif
