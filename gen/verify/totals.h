/* What the totals of an epilogue should be. They can only be judged where all of C is compared. */
#ifndef VERIFY_TOTALS_H
#define VERIFY_TOTALS_H

#include "verify/data.h"

/* Of each element of one total, in all planes. */
typedef struct Tally {
    double value, error, magnitude, count;
} Tally;

Tally *tallies_make(Arena *arena, const Tensor *total);

/* Takes in some values of one row of the problem. */
void tallies_add(Tally *tallies, const Tensor *total, int64_t plane, int64_t row,
                 const int64_t *columns, const Estimate *values, int count);

/* Counts the elements of a plane that a launch writes: rows that no group has are left alone. */
int64_t tallies_length(const Data *data, const Tensor *total);

Estimate tally_estimate(const Tally *tallies, const Tensor *total, int64_t plane, int64_t element);

#endif
