/* The values that an operand's elements are drawn from. */
#ifndef VERIFY_PALETTE_H
#define VERIFY_PALETTE_H

#include "verify/inputs.h"

enum { PALETTE_BITS = 10, PALETTE_SIZE = 1 << PALETTE_BITS, PALETTE_SHIFTS = 3 };

/* Where values have signs, an odd entry negates the one before it. The two after the last are the
 * zeros of a sparse operand. */
typedef struct Palette {
    double values[PALETTE_SIZE + 2]; /* for A and B, in the MMA type */
    /* In the exact pass, A and B also have their values times 2 and 4, and entry e of their scales
     * is 2 to the power of -(e % shifts). */
    uint64_t codes[PALETTE_SHIFTS][PALETTE_SIZE + 2];
    size_t shifts;
} Palette;

/* Fills data->palettes. */
void palettes_fill(Data *data);

/* Whether an operand's elements have random signs. */
bool palette_has_signs(const Data *data, uint32_t operand);

/* How many products of a sum may stay uncancelled in the exact pass. */
int64_t palette_most_terms(const Problem *problem);

#endif
