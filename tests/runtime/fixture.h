/* What the runtime's tests share: a small table, a temporary folder, and a compiler that is a
 * script. */
#ifndef TESTS_RUNTIME_FIXTURE_H
#define TESTS_RUNTIME_FIXTURE_H

#include "base/arena.h"
#include "ckrt_table.h"
#include "mock_driver.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_contains(text, part) expect_part(text, part, __FILE__, __LINE__)
#define assert_ok(call) expect_status(call, CKRT_OK, "", __FILE__, __LINE__)
#define assert_refused(call, status, part) expect_status(call, status, part, __FILE__, __LINE__)
void expect_part(const char *text, const char *part, const char *file, int line);
void expect_status(ckrt_status got, ckrt_status wanted, const char *part, const char *file,
                   int line);

enum { TOY_LARGE, TOY_SMALL, TOY_FALLBACK, TOY_UNUSED, TOY_KERNELS };
enum { TOY_GEMM, TOY_ABSENT, TOY_OPERATIONS };
enum { TOY_OBJECT_BYTES = 65 };

/* The argument of every toy kernel. Only CUDA's large and small ones have the maps. */
typedef struct ToyArgument {
    const void *pointers[3];
    int64_t ld[3];
    int64_t extent[3];
    uint32_t blocks[2], workgroups;
    _Alignas(128) unsigned char maps[2][128];
} ToyArgument;

/* A 16-bit rcr GEMM on gfx942 and on sm_90a, with stand-ins for code objects. It points into
 * itself. */
typedef struct Toy {
    Arena *arena;
    ckrt_kernel kernels[2][TOY_KERNELS];
    ckrt_operation operations[TOY_OPERATIONS];
    ckrt_target targets[2];
    ckrt_table table;
    unsigned char object[TOY_OBJECT_BYTES]; /* an ELF header, and the marker 'E' */
    ckrt_code objects[2 * TOY_KERNELS];
    ckrt_code_list code;
} Toy;

/* Dense, at addresses that are well aligned and never read. */
ckrt_problem toy_problem(int64_t m, int64_t n, int64_t k);

/* A test's state. The cache and TMPDIR are under its folder, and the environment is put back after.
 */
typedef struct Fixture {
    Arena arena;
    const char *folder;
    char **environment;
    Toy toy;
} Fixture;

int fixture_setup(void **state);
int fixture_teardown(void **state);
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

const char *fixture_path(Fixture *fixture, const char *name);
/* The paths of a folder's entries, sorted. */
const char **fixture_list(Fixture *fixture, const char *name, size_t *count);

/* Writes bin/NAME, which claims to be that version of clang. For each kernel it runs `action`, and
 * then writes a stand-in object whose marker is the version's last character. */
const char *fixture_compiler(Fixture *fixture, const char *name, const char *version,
                             const char *action);
/* How many kernels such compilers have begun since the last call, apart from trials. */
size_t fixture_compiles(Fixture *fixture);

typedef struct Mock {
    const char *path;
    MockThread *(*thread)(void);
    MockState *state;
} Mock;

Mock mock_load(const char *path);

uint64_t random_next(uint64_t *seed);

#endif
