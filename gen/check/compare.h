/* A fetched C against the reference. */
#ifndef CHECK_COMPARE_H
#define CHECK_COMPARE_H

#include "check/buffer.h"

/* Names the first wrong element of the sample, and counts them all; NULL if none is wrong.
 * `error_rate` is reference_error_rate(), or more. */
const char *compare_result(Arena *arena, const Data *data, const Sample *sample,
                           const Buffer *result, const unsigned char *image, double error_rate);

#endif
