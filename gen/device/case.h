/* One call that a check makes: its shape, and how its operands lie in memory. */
#ifndef DEVICE_CASE_H
#define DEVICE_CASE_H

#include "search/library.h"

enum { BROADCAST = -1 };

/* Where in its type's range the random pass draws a factor or its scales. */
typedef enum Magnitude { MAGNITUDE_USUAL, MAGNITUDE_TINY, MAGNITUDE_HUGE } Magnitude;

/* In elements. All zeros is a dense, aligned operand, or an optional one that is left out. */
typedef struct Placement {
    int64_t ld;     /* between lines, whichever way they run */
    int64_t offset; /* past an address that suits any kernel */
    int64_t stride; /* between batches or groups; or BROADCAST */
    bool given;     /* an optional operand is there */
    bool across;    /* scales lie transposed */
    bool alias;     /* an input of the epilogue is C itself */
    Magnitude magnitude;
} Placement;

typedef struct Case {
    Shape shape;
    int64_t batch;          /* or the count of groups; 0 means 1 */
    const int64_t *counts;  /* each group's rows or depth; NULL shares M or K out evenly */
    int64_t a_rows, c_rows; /* that A and C have behind an index; 0 leaves it to the check */
    Placement places[CKRT_MAX_OPERANDS];
    uint32_t splits, cus; /* as in ckrt_problem */
    int64_t repeats;      /* further launches, which must give the same bits */
    bool zero_beta;       /* and C starts as NaN */
    bool skips;           /* some entries of each index are negative */
    Sparse pruned;        /* for a peer: this operand is 2:4, though it is stored dense */
    bool vast;            /* spreads an operand over gigabytes, which a small device may lack */
} Case;

static inline int64_t case_planes(const Case *test) {
    return test->batch ? test->batch : 1;
}

/* The dimension that an operation's groups share out. */
static inline ckrt_dim case_grouped_dim(const Problem *problem) {
    return problem->grouped_k ? CKRT_K : CKRT_M;
}

/* A group's share of that. */
static inline int64_t case_count(const Case *test, const Problem *problem, int64_t group) {
    const int64_t all = test->shape.extent[case_grouped_dim(problem)];
    const int64_t groups = case_planes(test);
    return test->counts ? test->counts[group] : all / groups + (group < all % groups);
}

/* These two are of one batch or group. */
static inline int64_t case_rows(const Case *test, const Problem *problem, int64_t plane) {
    return problem->grouped ? case_count(test, problem, plane) : test->shape.extent[CKRT_M];
}

static inline int64_t case_depth(const Case *test, const Problem *problem, int64_t plane) {
    return problem->grouped_k ? case_count(test, problem, plane) : test->shape.extent[CKRT_K];
}

#endif
