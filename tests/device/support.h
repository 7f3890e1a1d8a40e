/* What the tests of devices and of the kernels share. */
#ifndef TESTS_CHECK_SUPPORT_H
#define TESTS_CHECK_SUPPORT_H

#include "search/library.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_says(text, part) expect_says(text, part, __FILE__, __LINE__)
void expect_says(const char *text, const char *part, const char *file, int line);

/* The problem of a section's keys on one arch, and its row of the table, whether or not a kernel
 * can be planned for it. */
OperationPlan *support_operation(Arena *arena, const char *arch, const char *keys);

/* A group's state: a temporary folder, which is the working one and holds the cache. */
typedef struct Fixture {
    Arena arena;
    const char *folder;
} Fixture;

int fixture_setup(void **state);
int fixture_teardown(void **state);

void fixture_write(Fixture *fixture, const char *path, const char *text);
const char *fixture_read(Fixture *fixture, const char *path);

/* Runs a shell command, expects that exit status, and returns both of its streams. $CKGEN is the
 * program. */
#define fixture_run(fixture, status, ...) \
    expect_command(fixture, __FILE__, __LINE__, status, __VA_ARGS__)
const char *expect_command(Fixture *fixture, const char *file, int line, int status,
                           const char *format, ...) PRINTF_LIKE(5, 6);

#endif
