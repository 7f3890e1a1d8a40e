/* What reaches the driver. The toy's targets match device 1 of both mocks. */
#include "allocations.h"
#include "driver/cuda_api.h"
#include "fixture.h"

#include <pthread.h>
#include <string.h>

static const char *const drivers[] = {MOCK_ROCM6, MOCK_CUDA};

static ckrt_status try_open(void **state, const char *driver, int device, ckrt_library **library) {
    const Toy *toy = &((Fixture *)*state)->toy;
    ckrt_options options = {.size = sizeof options, .driver = driver, .never_compile = true};
    return ckrt_open(&toy->table, &toy->code, device, &options, library);
}

static ckrt_library *open_toy(void **state, const char *driver) {
    ckrt_library *library = NULL;
    assert_ok(try_open(state, driver, 1, &library));
    return library;
}

static ToyArgument last_argument(const Mock *mock) {
    ToyArgument argument;
    memcpy(&argument, mock->thread()->argument, sizeof argument);
    return argument;
}

static void packs_the_argument_and_the_grid(void **state) {
    for (size_t i = 0; i < COUNT_OF(drivers); ++i) {
        Mock mock = mock_load(drivers[i]);
        ckrt_library *library = open_toy(state, mock.path);
        assert_int_equal(mock.state->modules, 3);
        ckrt_problem problem = toy_problem(8000, 4100, 72);
        problem.tensors[CKRT_B].ld = 80;
        assert_ok(ckrt_launch(library, TOY_GEMM, &problem, &problem));

        const MockThread *seen = mock.thread();
        ToyArgument argument = last_argument(&mock);
        assert_string_equal(seen->kernel, "large");
        assert_true(seen->device == 1 && seen->threads == 384 && seen->lds_bytes == 200000);
        assert_ptr_equal(seen->stream, &problem);
        assert_int_equal(seen->workgroups, i == 0 ? 304 : 132);
        assert_int_equal(argument.workgroups, seen->workgroups);
        assert_true(argument.blocks[0] == 32 && argument.blocks[1] == 17);
        assert_true(argument.ld[0] == 72 && argument.ld[1] == 80 && argument.ld[2] == 4100);
        assert_memory_equal(argument.extent, problem.extent, sizeof problem.extent);
        for (int operand = 0; operand < 3; ++operand) {
            assert_ptr_equal(argument.pointers[operand], problem.tensors[operand].data);
        }
        ckrt_close(library);
        assert_true(mock.state->modules == 0 && mock.state->contexts == 0);
    }
}

static void encodes_tensor_maps(void **state) {
    Mock mock = mock_load(MOCK_CUDA);
    ckrt_library *library = open_toy(state, mock.path);
    ckrt_problem problem = toy_problem(300, 500, 72);
    problem.tensors[CKRT_B].ld = 80;
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &problem, NULL));
    const unsigned type = CKRT_CU_TENSOR_MAP_DATA_TYPE_UINT16;
    const MockTensorMap expected[] = {
        {.address = problem.tensors[0].data,
         .sizes = {72, 300, 1},
         .stride_bytes = 144,
         .batch_stride_bytes = 144,
         .box = {64, 128, 1},
         .type = type,
         .swizzle = CKRT_CU_TENSOR_MAP_SWIZZLE_128B},
        {.address = problem.tensors[1].data,
         .sizes = {72, 500, 1},
         .stride_bytes = 160,
         .batch_stride_bytes = 160,
         .box = {32, 256, 1},
         .type = type,
         .swizzle = CKRT_CU_TENSOR_MAP_SWIZZLE_64B},
    };
    ToyArgument argument = last_argument(&mock);
    assert_memory_equal(argument.maps[0], &expected[0], sizeof expected[0]);
    assert_memory_equal(argument.maps[1], &expected[1], sizeof expected[1]);

    const unsigned char zeros[sizeof argument.maps] = {0};
    problem = (ckrt_problem){.extent = {300, 500, 0}, .tensors[CKRT_C] = problem.tensors[CKRT_C]};
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &problem, NULL));
    argument = last_argument(&mock);
    assert_memory_equal(argument.maps, zeros, sizeof zeros);

    ((Fixture *)*state)->toy.kernels[1][TOY_LARGE].access[CKRT_B].box_outer = 512;
    problem = toy_problem(300, 500, 72);
    assert_refused(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &problem, NULL),
                   CKRT_DRIVER_FAILED, "large: cannot map b");
    assert_int_equal(mock.thread()->current, -1);
    ckrt_close(library);
}

/* More forms than are kept come round twice, each time at other addresses. */
static void a_kept_map_gets_its_own_address(void **state) {
    Mock mock = mock_load(MOCK_CUDA);
    ckrt_library *library = open_toy(state, mock.path);
    for (int i = 0; i < 800; ++i) {
        const int form = i / 2 % 200;
        ckrt_problem problem = toy_problem(300 + form / 2, 500, 72);
        problem.tensors[CKRT_A].ld = 72 + 8 * (form % 2);
        problem.tensors[CKRT_A].data = (const char *)problem.tensors[CKRT_A].data + 16 * (size_t)i;
        const unsigned before = mock.thread()->encodings;
        assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &problem, NULL));
        const ToyArgument argument = last_argument(&mock);
        MockTensorMap map;
        memcpy(&map, argument.maps[0], sizeof map);
        assert_ptr_equal(map.address, problem.tensors[CKRT_A].data);
        assert_int_equal(map.sizes[1], problem.extent[CKRT_M]);
        assert_int_equal(map.stride_bytes, 2 * problem.tensors[CKRT_A].ld);
        assert_true(i % 2 == 0 || mock.thread()->encodings <= before + 1);
    }
    assert_true(mock.thread()->encodings < 800);
    ckrt_close(library);
}

static void a_ragged_map_reaches_each_row_before_an_end(void **state) {
    Mock mock = mock_load(MOCK_CUDA);
    ((Fixture *)*state)->toy.kernels[1][TOY_LARGE].access[CKRT_A].ragged = true;
    ckrt_library *library = open_toy(state, mock.path);
    const ckrt_problem problem = toy_problem(300, 500, 72);
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &problem, NULL));
    const ToyArgument argument = last_argument(&mock);
    MockTensorMap map;
    memcpy(&map, argument.maps[0], sizeof map);
    const uint64_t end = 100;
    for (uint64_t row = 0; row < 2 * end; ++row) {
        const uint64_t at = CKRT_RAGGED_ROWS - end + row;
        assert_int_equal(at * map.stride_bytes + end * map.chunk_stride_bytes +
                             CKRT_RAGGED_ROWS * map.batch_stride_bytes,
                         row * 144);
        assert_int_equal(at < map.sizes[1], row < end);
    }
    assert_true(map.sizes[2] > CKRT_RAGGED_ROWS && map.sizes[3] > CKRT_RAGGED_ROWS);
    ckrt_close(library);
}

static void an_empty_result_launches_nothing(void **state) {
    Mock mock = mock_load(MOCK_ROCM6);
    ckrt_library *library = open_toy(state, mock.path);
    unsigned before = mock.thread()->launches;
    const char *name = NULL;
    assert_ok(ckrt_launch(library, TOY_GEMM, &(ckrt_problem){.extent = {0, 7, 7}}, NULL));
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, 0, &(ckrt_problem){.extent = {7, 0, 7}}, NULL));
    assert_ok(ckrt_kernel_name(library, TOY_GEMM, &(ckrt_problem){0}, &name));
    assert_string_equal(name, "");
    assert_int_equal(mock.thread()->launches, before);
    ckrt_close(library);
}

static void queries_and_refusals(void **state) {
    Mock mock = mock_load(MOCK_ROCM6);
    ckrt_library *library = open_toy(state, mock.path);
    const ckrt_status bad = CKRT_BAD_ARGUMENT;
    ckrt_problem odd = toy_problem(5, 5, 5);
    const char *name = NULL;
    size_t bytes = 1;
    assert_ok(ckrt_kernel_name(library, TOY_GEMM, &odd, &name));
    assert_string_equal(name, "fallback");
    ckrt_problem sizes = {.extent = {-1, 5, 5}};
    assert_refused(ckrt_workspace_bound(library, TOY_GEMM, &sizes, &bytes), CKRT_BAD_ARGUMENT,
                   "m is -1");
    assert_int_equal(bytes, 0);
    assert_refused(ckrt_workspace(library, TOY_GEMM, &sizes, &bytes), bad, "m is -1");
    assert_refused(ckrt_workspace(library, TOY_GEMM, &odd, NULL), bad, "bytes is NULL");
    assert_refused(ckrt_launch(NULL, TOY_GEMM, &odd, NULL), bad, "library is NULL");
    assert_refused(ckrt_launch(library, TOY_GEMM, NULL, NULL), bad, "problem is NULL");
    assert_refused(ckrt_launch(library, TOY_OPERATIONS, &odd, NULL), bad, "operation is 2");
    assert_refused(ckrt_launch(library, TOY_ABSENT, &odd, NULL), CKRT_NO_KERNEL, "does not exist");
    assert_refused(ckrt_launch_kernel(library, TOY_GEMM, TOY_UNUSED, &odd, NULL), bad,
                   "kernel is 3");
    assert_refused(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &odd, NULL), CKRT_NO_KERNEL,
                   "large cannot run this problem: k (5)");
    mock.state->fail_launches = true;
    assert_refused(ckrt_launch(library, TOY_GEMM, &odd, NULL), CKRT_DRIVER_FAILED,
                   "fallback: hipModuleLaunchKernel failed with error 1 (mock error)");
    mock.state->fail_launches = false;
    assert_int_equal(mock.thread()->current, 0);
    ckrt_close(library);
}

static void a_failed_open_holds_nothing(void **state) {
    Toy *toy = &((Fixture *)*state)->toy;
    Mock mock = mock_load(MOCK_CUDA);
    ckrt_library *library = NULL;
    assert_refused(try_open(state, mock.path, 0, &library), CKRT_NO_KERNEL,
                   "CUDA device 0 (Mock 0) is sm_86, but toy was generated for gfx942, sm_90a");
    mock.state->missing_kernel = "small";
    assert_refused(try_open(state, mock.path, 1, &library), CKRT_DRIVER_FAILED,
                   "cannot load small");
    mock.state->missing_kernel = NULL;
    toy->objects[4].size = 40;
    assert_refused(try_open(state, mock.path, 1, &library), CKRT_COMPILE_FAILED,
                   "the embedded small");
    toy->kernels[1][TOY_SMALL].argument_bytes = 300;
    assert_refused(try_open(state, mock.path, 1, &library), CKRT_WRONG_VERSION, "a field outside");
    assert_refused(ckrt_open(&toy->table, NULL, 1, &(ckrt_options){0}, &library), CKRT_BAD_ARGUMENT,
                   "options.size is 0");
    ++toy->table.layout;
    assert_refused(try_open(state, mock.path, 1, &library), CKRT_WRONG_VERSION, "layout");
    assert_null(library);
    assert_true(mock.state->modules == 0 && mock.state->contexts == 0);
    assert_int_equal(mock.thread()->current, -1);
}

typedef struct Caller {
    pthread_t thread;
    const Mock *mock;
    ckrt_library *library;
    int64_t m;
    int current; /* the device that it has made current */
    bool sound;
} Caller;

static void *call_repeatedly(void *argument) {
    Caller *caller = argument;
    MockThread *seen = caller->mock->thread();
    seen->current = caller->current;
    size_t allocations = allocations_so_far();
    bool sound = true;
    for (int64_t k = 1; k <= 2000; ++k) {
        ckrt_problem problem = toy_problem(caller->m, 4800, k);
        sound = sound && ckrt_launch(caller->library, TOY_GEMM, &problem, caller) == CKRT_OK;
        ToyArgument got = last_argument(caller->mock);
        sound = sound && got.extent[CKRT_M] == caller->m && got.extent[CKRT_K] == k &&
                seen->stream == caller && seen->device == 1 && seen->current == caller->current;

        problem.extent[caller->m % 2] = -1;
        sound = sound && ckrt_launch(caller->library, TOY_GEMM, &problem, caller) != CKRT_OK &&
                ckrt_last_error()[0] == "mn"[caller->m % 2];
    }
    caller->sound = sound && allocations_so_far() == allocations;
    return NULL;
}

static void threads_launch_without_allocating_and_keep_their_device(void **state) {
    for (int cuda = 0; cuda < 2; ++cuda) {
        Mock mock = mock_load(drivers[cuda]);
        size_t allocations = allocations_so_far();
        ckrt_library *library = open_toy(state, mock.path);
        assert_true(allocations_so_far() > allocations);
        Caller callers[8];
        for (int i = 0; i < 8; ++i) {
            callers[i] = (Caller){.mock = &mock,
                                  .library = library,
                                  .m = 1 + 999LL * i,
                                  .current = cuda ? i % 3 - 1 : i % 2};
            assert_int_equal(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]),
                             0);
        }
        for (int i = 0; i < 8; ++i) {
            pthread_join(callers[i].thread, NULL);
        }
        for (int i = 0; i < 8; ++i) {
            assert_true(callers[i].sound);
        }
        ckrt_close(library);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(packs_the_argument_and_the_grid),
        FIXTURE_TEST(encodes_tensor_maps),
        FIXTURE_TEST(a_kept_map_gets_its_own_address),
        FIXTURE_TEST(a_ragged_map_reaches_each_row_before_an_end),
        FIXTURE_TEST(an_empty_result_launches_nothing),
        FIXTURE_TEST(queries_and_refusals),
        FIXTURE_TEST(a_failed_open_holds_nothing),
        FIXTURE_TEST(threads_launch_without_allocating_and_keep_their_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
