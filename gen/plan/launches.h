/* The launches that a call of a kernel enqueues. The runtime walks this list, and knows nothing
 * else of what each function is for. */
#ifndef PLAN_LAUNCHES_H
#define PLAN_LAUNCHES_H

#include "base/arena.h"
#include "ckrt_table.h"

enum { REALIGN_THREADS = 256, CLEAR_THREADS = 64 };
/* A workgroup adds up the strips of so many rows or columns, each in so many threads. */
enum { TOTAL_WIDTH = 32, TOTAL_WAYS = 16 };

/* What the rest of a kernel's row does not say. */
typedef struct LaunchNeeds {
    uint32_t dynamic_lds_bytes;
    bool zeroes;  /* NAME_zero first clears the memory that the kernel updates with atomics */
    bool clears;  /* NAME_clear first sets each amax to zero */
    bool sums[2]; /* NAME_rows and NAME_columns finish the sums for each of those */
    /* If they are not 0, NAME_sum follows with so many workgroups for each shared tile. */
    uint32_t sum_workgroups, sum_threads;
} LaunchNeeds;

void plan_launches(Arena *arena, LaunchNeeds needs, ckrt_kernel *entry);

/* The row of NAME_sum, or one of zeros if the kernel has none. */
ckrt_launch_row plan_sum_launch(const ckrt_kernel *entry);

#endif
