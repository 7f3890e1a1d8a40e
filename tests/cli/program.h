#ifndef TESTS_CLI_PROGRAM_H
#define TESTS_CLI_PROGRAM_H

#include "heard.h"

/* Runs the program, expects that status, and gives all that it printed. */
#define ckgen(status, ...) fixture_run(*state, status, "\"$CKGEN\" " __VA_ARGS__)
#define shell(...) fixture_run(*state, 0, __VA_ARGS__)

#define SMALL_CONFIG                                 \
    "[library]\nname = lib\narch = gfx90a, gfx942\n" \
    "[defaults]\ntype = f16\nfallback = no\n"        \
    "[gemm.up]\ntile = 64x64x32\n[gemm.down]\ntile = 128x64x32\n"

#endif
