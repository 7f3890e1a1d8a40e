/* The compiler in the loop. A plan is compiled, and an operation that has a kernel with a flaw is
 * planned again with that finding, until all that it gets has been read.
 *
 * An operation's outcome depends only on its own keys and on the compiler, so one that is settled
 * alone gets the kernels that it would get in a whole build. Nothing smaller can be settled alone:
 * its kernels are chosen as a set, and dispatch weighs them all. */
#ifndef BUILD_SETTLE_H
#define BUILD_SETTLE_H

#include "build/compile.h"

/* Replaces the plan with one whose kernels have all been compiled, and have their real occupancy.
 */
Status settle_plan(Compilation *compilation, const LibraryPlan **plan);

#endif
