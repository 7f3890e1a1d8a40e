/* The outline of the multistage loop: which multiplies hide which memory accesses. schedule.c turns
 * it into operations. */
#ifndef PLAN_MULTISTAGE_PHASES_H
#define PLAN_MULTISTAGE_PHASES_H

#include "plan/multistage/queries.h"

enum { MAX_PHASES = 512, MOST_IN_FLIGHT = 63 /* that vmcnt can name */ };

typedef struct Span {
    int first, end;
} Span;

static inline int span_size(Span span) {
    return span.end - span.first;
}

/* How a K tile's work is cut up. A multiply is the MMAs of one atom over a chain of k-blocks, and a
 * read fetches an atom's fragments for a chain. A unit is so many rows of atoms, counted chain
 * after chain, whose fragments fit the registers beside the accumulators. */
typedef struct Cut {
    int depth, chains; /* A K tile has `chains` of `depth` k-blocks. */
    int unit_rows, units;
    int column_reads; /* Each chain has so many reads of B, and then those of A. */
    /* Each of B's fragments is read again as soon as it has been used, and so is held only once.
     * Units then go column by column, which gives that read the most time. */
    bool in_place;
    int lag; /* Products are promoted so many multiplies later. */
} Cut;

/* A stretch of the loop, whose memory instructions hide behind its multiplies. Multiplies, reads
 * and the accesses of copies are each numbered through a whole K tile. */
typedef struct Phase {
    bool after_copies; /* It first waits for this wave's loads of the next K tile. */
    bool after_reads;  /* It waits for all its reads at once, which saves waiting for each. */
    bool after_barrier;
    bool advances; /* From here on, the next stage is the current one. */
    Span multiplies;
    Span reads;
    Span writes; /* These are of the next K tile. Beside reads, they equal `loads`. */
    Span loads;
    int ahead;    /* The loads are for the K tile so many after the one being multiplied. */
    bool refills; /* They go to the current stage, whose B has been read, and not to the spare. */
} Phase;

typedef struct Outline {
    Cut cut;
    int accesses;
    bool refills; /* B is loaded again behind a barrier of its own. */
    bool b_first; /* B's accesses are needed sooner, and so are numbered before A's. */
    int count;
    Phase phases[MAX_PHASES];
} Outline;

/* Returns false if the phases are too many. */
bool outline_loop(const Plan *plan, Outline *outline);

/* This part of outline_loop() spreads the loads of scheduler = intrawave over the phases. */
void outline_spread_loads(const Plan *plan, Outline *outline);

#endif
