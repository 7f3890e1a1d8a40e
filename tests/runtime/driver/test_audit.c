/* CKRT_CHECK and CKRT_LOG, on both mock drivers, whose device memory is the host's. */
#include "calls.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { M = 6, N = 4, K = 8, GROUPS = 3 };

/* An operation that runs the toy's fallback, and a good call of it with its lists. */
typedef struct Routed {
    Call call;
    Mock mock;
    ckrt_library *library;
    void *stream;
    int32_t rows[GROUPS], a_index[M], c_index[M];
    uintptr_t pointers[CKRT_MAX_OPERANDS][GROUPS];
} Routed;

static const char *driver;

static ckrt_status try_open(void **state, ckrt_library **library) {
    const Toy *toy = &((Fixture *)*state)->toy;
    const ckrt_options options = {.size = sizeof options, .driver = driver, .never_compile = true};
    return ckrt_open(&toy->table, &toy->code, 1, &options, library);
}

/* Each pointer has a page of its own, and a later batch lies lower. */
static void fill_arrays(Routed *routed) {
    ckrt_problem *problem = &routed->call.problem;
    const ckrt_operation *operation = &routed->call.described->operation;
    problem->pointer_alignment = 8;
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        if (operation->operands[i].by_pointer) {
            for (uintptr_t batch = 0; batch < GROUPS; ++batch) {
                routed->pointers[i][batch] = (uintptr_t)problem->tensors[i].data - batch * 4096;
            }
            problem->tensors[i].data = routed->pointers[i];
        }
    }
}

static Routed *open_library(void **state, Routed *routed, const char *variable) {
    static const uint32_t kernels[] = {TOY_FALLBACK};
    ckrt_operation *operation = &((Fixture *)*state)->toy.operations[TOY_GEMM];
    *operation = routed->call.described->operation;
    operation->kernels = kernels;
    operation->kernel_count = 1;
    routed->call.problem.batch = GROUPS;
    fill_arrays(routed);
    const Mock mock = mock_load(driver);
    memset(mock.state->ranges, 0, sizeof mock.state->ranges);
    mock.thread()->stream = NULL;
    routed->mock = mock;
    setenv(variable, "1", 1);
    assert_ok(try_open(state, &routed->library));
    unsetenv(variable);
    return routed;
}

static Routed *open_routed(void **state, const char *keys, const char *variable) {
    Fixture *fixture = *state;
    Routed *routed = ARENA_NEW(&fixture->arena, Routed, 1);
    *routed = (Routed){
        .call = start_call(
            state, arena_format(&fixture->arena, "type = f16; grouped = yes; %s", keys), M, N, K),
        .rows = {2, 0, 3},
        .a_index = {7, 0, 7, 2, 1, INT32_MAX},
        .c_index = {4, 3, 0, 9, 1, 4},
    };
    Call *call = &routed->call;
    tensor(call, "b")->stride = CKRT_BROADCAST;
    tensor(call, "rows")->data = routed->rows;
    tensor(call, "a_index")->data = routed->a_index;
    tensor(call, "c_index")->data = routed->c_index;
    return open_library(state, routed, variable);
}

static Routed *open_pointers(void **state) {
    Routed *routed = ARENA_NEW(&((Fixture *)*state)->arena, Routed, 1);
    routed->call = start_call(state, "type = f16; batch_pointers = yes; epilogue = add", M, N, K);
    return open_library(state, routed, "CKRT_CHECK");
}

static uintptr_t *pointers(Routed *routed, const char *name) {
    return routed->pointers[operand_named(routed->call.described, name)];
}

static ckrt_status launch(const Routed *routed) {
    const unsigned before = routed->mock.thread()->launches;
    const ckrt_status status =
        ckrt_launch(routed->library, TOY_GEMM, &routed->call.problem, routed->stream);
    assert_true(status == CKRT_OK || routed->mock.thread()->launches == before);
    assert_int_equal(routed->mock.thread()->last_error, 0);
    return status;
}

#define assert_caught(routed, part) assert_refused(launch(routed), CKRT_BAD_ARGUMENT, part)

/* What a launch with this outcome writes to stderr. */
static const char *heard(void **state, const Routed *routed, ckrt_status outcome) {
    Fixture *fixture = *state;
    char *text = ARENA_NEW(&fixture->arena, char, 1024);
    const int file = open(fixture_path(fixture, "stderr"), O_RDWR | O_CREAT | O_TRUNC, 0600);
    const int saved = dup(STDERR_FILENO);
    if (file < 0 || saved < 0) {
        abort();
    }
    dup2(file, STDERR_FILENO);
    const ckrt_status status = launch(routed);
    dup2(saved, STDERR_FILENO);
    assert_true(pread(file, text, 1023, 0) >= 0);
    close(saved);
    close(file);
    assert_int_equal(status, outcome);
    return text;
}

static void allocate(const Routed *routed, int range, const void *start, size_t bytes) {
    routed->mock.state->ranges[range].start = (uintptr_t)start;
    routed->mock.state->ranges[range].bytes = bytes;
}

static void counts_are_not_negative_and_stay_within_m(void **state) {
    Routed *routed = open_routed(state, "", "CKRT_CHECK");
    assert_string_equal(heard(state, routed, CKRT_OK), "");
    routed->rows[1] = -1;
    assert_caught(routed, "rows[1] is -1");
    routed->rows[1] = 2;
    assert_caught(routed, "rows adds up to 7, but m is 6");
    routed->rows[0] = routed->rows[1] = INT32_MAX;
    assert_caught(routed, "rows adds up to 4294967297");
    memset(routed->rows, 0, sizeof routed->rows);
    assert_ok(launch(routed));
    ckrt_close(routed->library);
}

static void no_row_is_written_twice_but_any_may_be_skipped(void **state) {
    Routed *routed = open_routed(state, "", "CKRT_CHECK");
    routed->c_index[3] = 3;
    assert_caught(routed, "c_index[1] and c_index[3] are both 3");
    routed->a_index[1] = -1;
    assert_ok(launch(routed));
    routed->c_index[0] = routed->c_index[2] = INT32_MIN;
    assert_ok(launch(routed));
    routed->c_index[3] = routed->c_index[4] = -1;
    assert_ok(launch(routed));
    ckrt_close(routed->library);
}

static void k_index_names_columns_of_a(void **state) {
    Routed *routed = open_routed(state, "reorder_k = yes", "CKRT_CHECK");
    int32_t order[GROUPS][K] = {{7, 6, 5, 4, 3, 2, 1, 0}};
    tensor(&routed->call, "k_index")->data = order;
    tensor(&routed->call, "k_index")->stride = K;
    assert_ok(launch(routed));
    order[2][5] = K;
    assert_caught(routed, "k_index[5] is 8 in matrix 2, but a has the columns from 0 to 7");
    order[0][1] = -1;
    assert_caught(routed, "k_index[1] is -1 in matrix 0");
    ckrt_close(routed->library);
}

static void an_index_stays_within_its_columns(void **state) {
    Routed *routed = open_routed(state, "layout = ccr", "CKRT_CHECK");
    tensor(&routed->call, "a")->ld = 8;
    assert_ok(launch(routed));
    tensor(&routed->call, "a")->ld = 7;
    assert_caught(routed,
                  "a_index[2] is 7, and with that row the columns of a, whose starts are 7");
    tensor(&routed->call, "a")->ld = 8;
    tensor(&routed->call, "c")->ld = INT64_C(1) << 60;
    assert_caught(routed, "c_index[3] is 9, and with that row c does not fit in memory");
    ckrt_close(routed->library);
}

static void tensors_stay_within_their_allocations(void **state) {
    Routed *routed = open_routed(state, "", "CKRT_CHECK");
    const char *c = tensor(&routed->call, "c")->data;
    allocate(routed, 0, tensor(&routed->call, "b")->data, 63);
    assert_caught(routed, "b (0x20000000000) spans 64 bytes, but its allocation ends after 63");
    allocate(routed, 0, c, 80);
    assert_ok(launch(routed));
    routed->c_index[3] = 10;
    assert_caught(routed, "c_index[3] is 10, and with that row c (0x30000000000) spans 88 bytes");

    /* Only CUDA says whether two mappings are one buffer. */
    allocate(routed, 0, c, 4096);
    routed->c_index[3] = 512;
    assert_caught(routed, "ends after 4096");
    allocate(routed, 1, c + 4096, 4096);
    assert_int_equal(launch(routed) == CKRT_OK, strcmp(driver, MOCK_ROCM6) == 0);
    ckrt_close(routed->library);
}

/* C lies some rows into A, whose rows are twice as long as C's. */
static void indices_overlap_exactly_where_their_rows_do(void **state) {
    enum { SHIFT = 3 };
    Routed *routed = open_routed(state, "epilogue = add", "CKRT_CHECK");
    Call *call = &routed->call;
    tensor(call, "c")->data =
        (const void *)((uintptr_t)tensor(call, "a")->data + (uintptr_t)SHIFT * K * 2);
    tensor(call, "add")->data = tensor(call, "c")->data;
    routed->rows[1] = 1;
    uint64_t seed = 3;
    int refused = 0;
    for (int round = 0; round < 2000; ++round) {
        for (int r = 0; r < M; ++r) {
            routed->a_index[r] = (int32_t)(random_next(&seed) % 30) - 3;
            routed->c_index[r] = ((int32_t)(random_next(&seed) % 8) - 1) * M + r;
        }
        bool overlaps = false;
        for (int i = 0; i < M * M; ++i) {
            const int read = i / M;
            const int written = i % M;
            overlaps |= routed->c_index[read] >= 0 && routed->a_index[written] >= 0 &&
                        routed->c_index[written] >= 0 &&
                        routed->a_index[read] == SHIFT + routed->c_index[written] / 2;
        }
        expect_status(launch(routed), overlaps ? CKRT_BAD_ARGUMENT : CKRT_OK,
                      overlaps ? "]) of c is written, but overlaps row " : "", __FILE__, __LINE__);
        refused += overlaps;
    }
    assert_in_range(refused, 500, 1500);
    ckrt_close(routed->library);
}

static void a_capture_goes_on_and_is_told_once_what_is_not_checked(void **state) {
    Routed *routed = open_routed(state, "", "CKRT_CHECK");
    routed->rows[0] = -1;
    routed->stream = routed->mock.state->captured_stream = routed;
    assert_contains(heard(state, routed, CKRT_OK), "toy_x is being captured");
    assert_string_equal(heard(state, routed, CKRT_OK), "");
    allocate(routed, 0, tensor(&routed->call, "b")->data, 63);
    assert_caught(routed, "its allocation ends");
    allocate(routed, 0, NULL, 0);
    routed->mock.state->captured_stream = NULL;
    assert_caught(routed, "rows[0] is -1");
    ckrt_close(routed->library);
}

static void each_pointer_is_aligned_and_stays_within_its_allocation(void **state) {
    Routed *routed = open_pointers(state);
    uintptr_t *b = pointers(routed, "b");
    assert_string_equal(heard(state, routed, CKRT_OK), "");
    b[2] += 2;
    assert_caught(routed, "b[2] (0x1ffffffe002) is not aligned to 8 bytes, as pointer_alignment");
    routed->call.problem.pointer_alignment = 1;
    assert_ok(launch(routed));
    b[2] += 1;
    assert_caught(routed, "is not aligned to 2 bytes, as its elements must be");
    b[2] = 0;
    assert_caught(routed, "b[2] is NULL");
    b[2] = UINTPTR_MAX - 15;
    assert_caught(routed, "does not fit in memory");
    b[2] = b[0];
    allocate(routed, 0, (const void *)b[1], 63);
    assert_caught(routed, "b[1] (0x1fffffff000) spans 64 bytes, but its allocation ends after 63");
    allocate(routed, 0, b, 16);
    assert_caught(routed, "spans 24 bytes, but its allocation ends after 16");
    ckrt_close(routed->library);
}

static void an_output_overlaps_no_array_and_only_its_own_batch_in_place(void **state) {
    Routed *routed = open_pointers(state);
    uintptr_t *c = pointers(routed, "c");
    uintptr_t *add = pointers(routed, "add");
    add[1] = c[1];
    assert_ok(launch(routed));
    add[0] = c[1];
    assert_caught(routed, "c[1] (0x2fffffff000) is written, but overlaps add[0]");
    add[0] = c[0];
    tensor(&routed->call, "add")->ld = N + 4;
    assert_caught(routed, "is written, but overlaps add[1]");
    tensor(&routed->call, "add")->ld = 0;
    c[2] = (uintptr_t)pointers(routed, "a");
    assert_caught(routed, "is written, but overlaps the array a");
    routed->stream = routed->mock.state->captured_stream = routed;
    assert_contains(heard(state, routed, CKRT_OK), "pointers of a graph's replays");
    routed->mock.state->captured_stream = NULL;
    ckrt_close(routed->library);
}

/* This is held to marking every element. C's rows have gaps, in which other matrices may lie. */
static void pointers_overlap_exactly_where_their_matrices_do(void **state) {
    enum { STARTS = 96, LDC = 3 * N, START = 4096 };
    Routed *routed = open_pointers(state);
    tensor(&routed->call, "c")->ld = LDC;
    uint64_t seed = 7;
    int refused = 0;
    for (int round = 0; round < 2000; ++round) {
        int writes[STARTS * N + M * LDC] = {0};
        bool overlaps = false;
        for (int batch = 0; batch < GROUPS; ++batch) {
            const uintptr_t first = random_next(&seed) % STARTS * N;
            pointers(routed, "c")[batch] = START + 2 * first;
            for (uintptr_t i = 0; i < (uintptr_t)M * N; ++i) {
                overlaps |= writes[first + i / N * LDC + i % N]++ != 0;
            }
        }
        for (int batch = 0; batch < GROUPS; ++batch) {
            const uintptr_t first = random_next(&seed) % STARTS * N * 3;
            pointers(routed, "b")[batch] = START + 2 * first;
            for (uintptr_t i = first; i < first + (uintptr_t)N * K && i < COUNT_OF(writes); ++i) {
                overlaps |= writes[i] != 0;
            }
        }
        expect_status(launch(routed), overlaps ? CKRT_BAD_ARGUMENT : CKRT_OK,
                      overlaps ? "is written, but overlaps" : "", __FILE__, __LINE__);
        refused += overlaps;
    }
    assert_in_range(refused, 500, 1500);
    ckrt_close(routed->library);
}

static void only_groups_with_rows_need_their_pointers(void **state) {
    Routed *routed = open_routed(state, "batch_pointers = yes", "CKRT_CHECK");
    uintptr_t *b = pointers(routed, "b");
    b[1] = 0;
    assert_ok(launch(routed));
    routed->rows[0] = routed->rows[1] = 1;
    assert_caught(routed, "b[1] is NULL");
    b[1] = (uintptr_t)tensor(&routed->call, "c")->data + (uintptr_t)9 * N * 2;
    assert_caught(routed, "of c is written, but overlaps b[1]");
    b[1] += (uintptr_t)N * 2;
    assert_ok(launch(routed));
    ckrt_close(routed->library);
}

static void the_log_has_a_line_for_each_call(void **state) {
    Routed *routed = open_routed(state, "epilogue = alpha", "CKRT_LOG");
    routed->rows[0] = -1;
    assert_contains(heard(state, routed, CKRT_BAD_ARGUMENT), "ckrt: toy_x failed: alpha is 0");
    routed->call.problem.scalars_set = true;
    assert_string_equal(
        heard(state, routed, CKRT_OK),
        "ckrt: toy_x 6x4x8, groups 3: fallback, workgroups 3, splits 1, workspace_bytes 0\n");
    routed->call.problem.extent[CKRT_M] = 0;
    assert_string_equal(heard(state, routed, CKRT_OK),
                        "ckrt: toy_x 0x4x8, groups 3: nothing to do\n");
    ckrt_close(routed->library);
}

static void a_switch_is_1_or_0(void **state) {
    ckrt_library *library = NULL;
    setenv("CKRT_CHECK", "0", 1);
    assert_ok(try_open(state, &library));
    ckrt_close(library);
    setenv("CKRT_LOG", "off", 1);
    assert_refused(try_open(state, &library), CKRT_BAD_ARGUMENT, "CKRT_LOG is 'off'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(counts_are_not_negative_and_stay_within_m),
        FIXTURE_TEST(no_row_is_written_twice_but_any_may_be_skipped),
        FIXTURE_TEST(k_index_names_columns_of_a),
        FIXTURE_TEST(an_index_stays_within_its_columns),
        FIXTURE_TEST(tensors_stay_within_their_allocations),
        FIXTURE_TEST(indices_overlap_exactly_where_their_rows_do),
        FIXTURE_TEST(a_capture_goes_on_and_is_told_once_what_is_not_checked),
        FIXTURE_TEST(each_pointer_is_aligned_and_stays_within_its_allocation),
        FIXTURE_TEST(an_output_overlaps_no_array_and_only_its_own_batch_in_place),
        FIXTURE_TEST(pointers_overlap_exactly_where_their_matrices_do),
        FIXTURE_TEST(only_groups_with_rows_need_their_pointers),
        FIXTURE_TEST(the_log_has_a_line_for_each_call),
        FIXTURE_TEST(a_switch_is_1_or_0),
    };
    driver = MOCK_ROCM6;
    const int failed = cmocka_run_group_tests_name("HIP", tests, NULL, NULL);
    driver = MOCK_CUDA;
    return failed + cmocka_run_group_tests_name("CUDA", tests, NULL, NULL);
}
