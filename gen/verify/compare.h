/* Fetched outputs against the reference, with its error carried through the epilogue. */
#ifndef VERIFY_COMPARE_H
#define VERIFY_COMPARE_H

#include "verify/sample.h"

/* Names the first wrong element of the sample, and counts them all; NULL if none is wrong.
 * `images` has one for each operand that is written. `error_rate` is reference_error_rate(), or
 * more. */
const char *compare_outputs(Arena *arena, const Data *data, const Sample *sample,
                            const Buffer *buffers, unsigned char *const *images, double error_rate);

#endif
