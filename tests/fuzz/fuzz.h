/* What each fuzz target defines, for libFuzzer and for replay.c. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "base/diag.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(truth) ((truth) ? (void)0 : (fputs("untrue: " #truth "\n", stderr), abort()))

/* An input as text. Its messages are formatted, since a caret may be wrong too, and thrown away. */
typedef struct FuzzInput {
    Arena arena;
    Source source;
    Diagnostics diag;
    char *messages;
    size_t message_bytes;
} FuzzInput;

void fuzz_begin(FuzzInput *input, const uint8_t *data, size_t size);
void fuzz_end(FuzzInput *input);

#endif
