/* A shared library that passes for a GPU and for cuBLASLt. cksim does its work, and a clock of its
 * own says how long that took, so every time is known beforehand. */
#ifndef TESTS_CHECK_MOCK_GPU_H
#define TESTS_CHECK_MOCK_GPU_H

#include <stddef.h>

enum { MOCK_KERNEL_US = 500, MOCK_BEST_PEER_US = 1000, MOCK_BEST_PEER_CHOICE = 2 };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are declarators. */
#define EXPORT(Result, name, parameters) \
    Result name parameters;              \
    Result name parameters

/* Runs `work` on a copy of `data`: now, or at each replay if a capture is open. */
int mock_enqueue(int (*work)(void *data), const void *data, size_t size, double us);

#endif
