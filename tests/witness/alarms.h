/* The alarms that AITER's kernels deserve. docs/testing.md shows why each is true. */
#ifndef TESTS_WITNESS_ALARMS_H
#define TESTS_WITNESS_ALARMS_H

#include "product.h"

enum { MAX_ALARMS = 16 };

/* Starts as {0}. It counts kernels. */
typedef struct Tally {
    int kernels, right, quiet, failures;
    int alarms[MAX_ALARMS];
    unsigned raised; /* by the present kernel, a bit for each alarm */
    bool any_right;  /* likewise */
} Tally;

typedef bool Attempt(Product *product, const void *context);

/* Makes an attempt with all checks on. After a true alarm it starts again without that check, so
 * that the others have their say and the product is compared. Any other failure is printed. */
void tally_attempt(Tally *tally, const char *kernel, Attempt *attempt, const void *context);
void tally_end_kernel(Tally *tally);
void tally_print(const Tally *tally);

#endif
