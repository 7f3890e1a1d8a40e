/* What one K tile asks of a CU, counted in one walk over the main loop's operations. Nothing here
 * is fitted. */
#ifndef MODEL_WORKLOAD_H
#define MODEL_WORKLOAD_H

#include "plan/operations.h"
#include "plan/plan.h"

/* Lists the plan's main loop, of whichever kind. Returns false if the list is too long. */
bool model_loop(const Plan *plan, Schedule *loop);

/* The shortest way from a load to its use is so many iterations, less `lost` of one. */
typedef struct Lead {
    int iterations; /* 0 if there is no such load */
    double lost;
} Lead;

/* The counts are of one wave, but for those of the L2. */
typedef struct Workload {
    double matrix_cycles;
    double mmas, vector, memory; /* instructions, where `memory` includes LDS */
    double read_bytes[2];        /* of each operand, from LDS */
    double written_bytes;        /* to LDS */
    double written_words;        /* of a lane, with one for each write's address */
    double write_cover;          /* the matrix cycles between the barriers around those writes */
    double loads, load_lines, scale_loads, scale_lines;
    double gathered_lines; /* a wave's share of those that the producer gathers */
    double barriers;
    double drains;         /* The wave waits for its own MMAs so many times. */
    double drained_vector; /* These vector instructions then run while it has no MMA under way. */
    double hasty_reads;    /* It waits for so many whole latencies of LDS. */
    double round_trips;    /* It waits for so many of the memory, with nothing else to do. */
    Lead copies, packed, scales; /* Loads go to LDS, or else to the registers that an MMA takes. */

    double own_bytes;      /* that the workgroup asks the L2 for */
    double received_bytes; /* that others of its cluster ask for */
    double repeated_bytes; /* of a packed B, that other waves have just loaded */
} Workload;

Workload workload_of(const Plan *plan, const Schedule *loop);

#endif
