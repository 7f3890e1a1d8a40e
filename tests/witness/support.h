/* What the tests of cksim against outside witnesses share. They use it as any HIP program would. */
#ifndef TESTS_WITNESS_SUPPORT_H
#define TESTS_WITNESS_SUPPORT_H

#include "../device/support.h"
#include "api/hip.h"

#define assert_hip(call) expect_status((int)(call), hipSuccess, "", __FILE__, __LINE__)
/* The call must fail with that status, and a report that holds `part`. */
#define assert_refused(call, status, part) \
    expect_status((int)(call), (int)(status), part, __FILE__, __LINE__)
void expect_status(int status, int expected, const char *part, const char *file, int line);

/* The path of a file in tests/witness/programs. */
const char *witness_program(Fixture *fixture, const char *name);

/* Compiles HIP that needs no header, and returns the code object's path. Skips the test if no clang
 * knows `arch`. */
const char *witness_compile(Fixture *fixture, const char *source_path, const char *arch,
                            const char *flags);

/* Device memory that holds a copy of `bytes`. */
void *witness_upload(const void *bytes, size_t size);

/* The path of a clang that knows the arch. Skips the test if there is none. */
const char *find_clang(Fixture *fixture, const char *arch);

#endif
