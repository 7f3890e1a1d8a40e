/* Swizzles, which keep the lanes that LDS serves together on different banks. */
#ifndef PLAN_SWIZZLE_H
#define PLAN_SWIZZLE_H

#include "plan/plan.h"

/* The byte at which a chunk of a row lies. */
int swizzle_place(const Swizzle *swizzle, int row, int chunk);

/* The cycles lost to bank conflicts when a wave reads fragments of `fragment_rows` rows, with lane
 * l at row l % fragment_rows and chunk l / fragment_rows. */
int swizzle_conflicts(const Target *target, const Swizzle *swizzle, int fragment_rows);

/* The simplest swizzle with the fewest such conflicts. It repeats within `fragment_rows`, so all of
 * a lane's fragments lie at constant offsets from its first. */
Swizzle swizzle_derive(const Target *target, int row_bytes, int fragment_rows);

/* The one that TMA and wgmma apply to rows of 32, 64 or 128 bytes. */
Swizzle swizzle_of_tma(int row_bytes);

#endif
