/* The product in f64, a block at a time, and how far a right result may lie from it. */
#ifndef VERIFY_REFERENCE_H
#define VERIFY_REFERENCE_H

#include "verify/data.h"

enum { REFERENCE_SIDE = 128, REFERENCE_DEPTH = 64 };

/* Some rows of A, or some columns of B. */
typedef struct ReferenceSide {
    const int64_t *indices; /* the operand's own, after any index */
    int count;              /* at most REFERENCE_SIDE */
    double norm2[REFERENCE_SIDE], norm4[REFERENCE_SIDE];
    double panel[REFERENCE_DEPTH][REFERENCE_SIDE];
} ReferenceSide;

/* The caller sets `indices` and `count` of both sides. About 260 KB. */
typedef struct Reference {
    ReferenceSide sides[2]; /* along M and N */
    double sums[REFERENCE_SIDE][REFERENCE_SIDE];
} Reference;

void reference_compute(Reference *reference, const Data *data, int64_t plane);

/* These two state what the manual promises, and do not ask the planner what it chose.
 * Whether the sums along K have to be exact integers. */
bool reference_sums_integers(const Problem *problem);
/* Whether the epilogue has to be as accurate as f64. */
bool reference_works_in_f64(const Problem *problem);

/* The error that the types allow, as a share of the largest partial sum. Zero where sums are
 * exact. */
double reference_error_rate(const Data *data, const Target *target);

/* A bound on every partial sum of sums[row][column], in any order of summation. */
double reference_peak(const Reference *reference, int row, int column);

/* Whether some value that the estimate allows rounds to `got`. */
bool reference_allows(const ElementType *type, Estimate estimate, double got);

#endif
