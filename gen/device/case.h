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
    const int64_t *rows;    /* of each group; NULL shares M out evenly */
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

/* Of one batch or group. */
int64_t case_rows(const Case *test, const Problem *problem, int64_t plane);

/* "16x4096x4096" */
const char *shape_spell(Arena *arena, const Shape *shape);

/* All but the shape, as --with takes it: "batch=3 a.ld=72 b.stride=0". "" for a plain case. */
const char *case_spell(Arena *arena, const Case *test, const Problem *problem);
/* The reverse, into a case that has its shape. Returns NULL, or what is wrong with the words. */
const char *case_parse(Arena *arena, const char *words, const Problem *problem, Case *test);

#endif
