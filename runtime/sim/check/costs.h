/* What one access costs the memory system. */
#ifndef SIM_CHECK_COSTS_H
#define SIM_CHECK_COSTS_H

#include "check/footprint.h"

typedef struct {
    unsigned cycles;    /* that the banks are busy */
    unsigned conflicts; /* those of them that bank conflicts add */
} sim_bank_cost;

/* The last few patterns of addresses, which kernels repeat with other offsets. Starts as {0}. */
typedef struct {
    struct {
        sim_footprint where;
        sim_access_kind kind;
        sim_bank_cost cost;
    } patterns[8];
    unsigned count;
} sim_bank_memo;

sim_bank_cost sim_count_bank_cycles(const sim_arch *arch, sim_bank_memo *memo,
                                    const sim_footprint *where, sim_access_kind kind);

/* Lists the addresses of the distinct cache lines that are touched, and returns their count. */
unsigned sim_list_lines(const sim_arch *arch, const sim_reach *reach,
                        uint64_t lines[2 * SIM_LANES]);

#endif
