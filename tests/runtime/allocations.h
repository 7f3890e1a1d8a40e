/* Counts every allocation of this thread, libc's own included. */
#ifndef TESTS_ALLOCATIONS_H
#define TESTS_ALLOCATIONS_H

#include <stddef.h>

size_t allocations_so_far(void);

#endif
