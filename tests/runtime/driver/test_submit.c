/* What reaches the driver for batches, scalars, shared tiles and realigned copies. */
#include "allocations.h"
#include "driver/device.h"
#include "fixture.h"
#include "plan/launches.h"

#include <stdio.h>
#include <string.h>

enum { SLOT_BYTES = 3072, TILES = 6, SPLITS = 4, WORKSPACE = 0x500001, ALIGNED = 0x500100 };

static const char *const drivers[] = {MOCK_ROCM6, MOCK_CUDA};

typedef struct Argument {
    uintptr_t counters, partials;
    int64_t stride, step;
    double wide;
    float narrow;
    uint32_t batch, splits, whole;
} Argument;

static const ckrt_field fields[] = {
    {CKRT_FIELD_COUNTERS, 0, offsetof(Argument, counters)},
    {CKRT_FIELD_PARTIALS, 0, offsetof(Argument, partials)},
    {CKRT_FIELD_STRIDE, CKRT_C, offsetof(Argument, stride)},
    {CKRT_FIELD_STEP, CKRT_A, offsetof(Argument, step)},
    {CKRT_FIELD_F64, 1, offsetof(Argument, wide)},
    {CKRT_FIELD_F32, 2, offsetof(Argument, narrow)},
    {CKRT_FIELD_BATCH, 0, offsetof(Argument, batch)},
    {CKRT_FIELD_SPLITS, 0, offsetof(Argument, splits)},
    {CKRT_FIELD_WHOLE, 0, offsetof(Argument, whole)},
};

static ckrt_status try_open(const Toy *toy, const char *driver, int device,
                            ckrt_library **library) {
    const ckrt_options options = {.size = sizeof options, .driver = driver, .never_compile = true};
    return ckrt_open(&toy->table, &toy->code, device, &options, library);
}

/* The toy, with its small kernel splitting K. */
static Toy *splitting_toy(void **state, ckrt_reduction reduction) {
    Toy *toy = &((Fixture *)*state)->toy;
    toy->operations[TOY_GEMM].scalar_count = 3;
    for (size_t t = 0; t < COUNT_OF(toy->targets); ++t) {
        ckrt_kernel *kernel = &toy->kernels[t][TOY_SMALL];
        kernel->grid = CKRT_GRID_SPLITK;
        kernel->split = (ckrt_split){reduction, 0, SLOT_BYTES, 4};
        const LaunchNeeds needs = reduction == CKRT_REDUCE_SEPARATE
                                      ? (LaunchNeeds){.sum_workgroups = 3, .sum_threads = 128}
                                      : (LaunchNeeds){.zeroes = reduction != CKRT_REDUCE_CLUSTER};
        plan_launches(toy->arena, needs, kernel);
        kernel->overlaps = toy->targets[t].api == CKRT_API_CUDA;
        kernel->fields = fields;
        kernel->field_count = COUNT_OF(fields);
        kernel->argument_bytes = sizeof(Argument);
    }
    return toy;
}

static ckrt_problem splitting_problem(void) {
    ckrt_problem problem = toy_problem(20, 48, 4096);
    problem.batch = 3;
    problem.tensors[CKRT_A].stride = problem.tensors[CKRT_B].stride = CKRT_BROADCAST;
    problem.tensors[CKRT_C].stride = 1000;
    problem.scalars[1] = problem.scalars[2] = 0.1;
    problem.splits = SPLITS;
    problem.workspace = (void *)WORKSPACE;
    return problem;
}

static void assert_argument(const MockThread *seen) {
    Argument argument;
    memcpy(&argument, seen->argument, sizeof argument);
    assert_true(argument.counters == ALIGNED && argument.partials == ALIGNED + 256);
    assert_true(argument.stride == 1000 && argument.step == 1);
    assert_true(argument.wide == 0.1 && argument.narrow == 0.1F);
    assert_true(argument.batch == 3 && argument.splits == SPLITS && argument.whole == 0);
}

static void assert_submits(const Toy *toy, const char *driver, ckrt_reduction reduction) {
    const Mock mock = mock_load(driver);
    MockThread *seen = mock.thread();
    ckrt_library *library = NULL;
    assert_ok(try_open(toy, mock.path, 1, &library));
    seen->launches = seen->zeroings = 0;
    ckrt_problem problem = splitting_problem();
    problem.cut_short = true; /* Its counters then stay in the workspace. */
    const size_t slots = reduction == CKRT_REDUCE_UNORDERED ? TILES : TILES * SPLITS;
    problem.workspace_bytes = 256 + 256 + slots * SLOT_BYTES - 1;
    assert_refused(ckrt_launch_kernel(library, TOY_GEMM, TOY_SMALL, &problem, NULL),
                   CKRT_BAD_ARGUMENT, "but small needs");
    assert_true(seen->launches == 0 && seen->zeroings == 0);

    ++problem.workspace_bytes;
    ckrt_problem crowded = problem;
    crowded.tensors[CKRT_C].data = (void *)(WORKSPACE + problem.workspace_bytes - 1);
    assert_refused(ckrt_launch_kernel(library, TOY_GEMM, TOY_SMALL, &crowded, NULL),
                   CKRT_BAD_ARGUMENT, "bytes of workspace (0x500001), which overlap c");
    const size_t allocations = allocations_so_far();
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_SMALL, &problem, &problem));
    assert_int_equal(allocations_so_far(), allocations);
    assert_argument(seen);
    assert_int_equal(seen->overlaps, driver == drivers[1]);
    if (reduction == CKRT_REDUCE_SEPARATE) {
        assert_string_equal(seen->kernel, "small_sum");
        assert_true(seen->launches == 2 && seen->zeroings == 0);
        assert_true(seen->workgroups == TILES * 3 && seen->threads == 128);
    } else {
        assert_true(seen->launches == 1 && seen->workgroups == TILES * SPLITS);
        assert_true(seen->zeroings == 1 && seen->launches_before == 0);
        assert_true(seen->zeroed == ALIGNED && seen->zeroed_on == &problem);
        assert_int_equal(seen->zeroed_bytes,
                         256 + (reduction == CKRT_REDUCE_UNORDERED ? TILES * SLOT_BYTES : 0));
    }

    seen->launches = seen->zeroings = 0;
    problem.splits = 1;
    problem.workspace_bytes = 0;
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_SMALL, &problem, NULL));
    assert_true(seen->launches == 1 && seen->zeroings == 0 && seen->workgroups == TILES);
    ckrt_close(library);
}

static void each_reduction_enqueues_what_it_needs(void **state) {
    for (ckrt_reduction reduction = 0; reduction <= CKRT_REDUCE_UNORDERED; ++reduction) {
        for (size_t i = 0; i < COUNT_OF(drivers); ++i) {
            assert_submits(splitting_toy(state, reduction), drivers[i], reduction);
        }
    }
}

static uintptr_t counters_for(ckrt_library *library, const MockThread *seen, uintptr_t workspace,
                              int64_t batch) {
    ckrt_problem problem = splitting_problem();
    problem.batch = batch;
    problem.tensors[CKRT_C].data = (void *)((uintptr_t)1 << 32);
    problem.workspace = (void *)((workspace + 2) << 32);
    problem.workspace_bytes = (size_t)1 << 30;
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_SMALL, &problem, NULL));
    Argument argument;
    memcpy(&argument, seen->argument, sizeof argument);
    return argument.counters;
}

static void each_workspace_keeps_a_bank_of_counters(void **state) {
    enum { BANKS = 128, BANK_BYTES = 16384 };
    for (size_t i = 0; i < COUNT_OF(drivers); ++i) {
        const Mock mock = mock_load(drivers[i]);
        MockThread *seen = mock.thread();
        ckrt_library *library = NULL;
        assert_ok(try_open(splitting_toy(state, CKRT_REDUCE_ORDERED), mock.path, 1, &library));
        assert_int_equal(seen->zeroed_bytes, BANKS * BANK_BYTES);
        const uintptr_t first = seen->zeroed;
        bool taken[BANKS] = {0};
        seen->zeroings = 0;
        for (uintptr_t workspace = 0; workspace < BANKS; ++workspace) {
            const uintptr_t counters = counters_for(library, seen, workspace, 3);
            const uintptr_t bank = (counters - first) / BANK_BYTES;
            assert_true(bank < BANKS && !taken[bank] && counters == first + bank * BANK_BYTES);
            taken[bank] = true;
            assert_int_equal(counters_for(library, seen, workspace, 512), counters);
        }
        assert_int_equal(seen->zeroings, 0);

        /* One more workspace, or one more tile than a bank has counters for, clears its own. */
        assert_int_equal(counters_for(library, seen, BANKS, 3), (uintptr_t)(BANKS + 2) << 32);
        assert_int_equal(counters_for(library, seen, 0, 513), (uintptr_t)2 << 32);
        assert_int_equal(seen->zeroings, 2);
        ckrt_close(library);
        assert_int_equal(mock.state->allocations, 0);
    }
}

static void splits_that_meet_in_a_cluster_need_no_workspace(void **state) {
    const Mock mock = mock_load(MOCK_CUDA);
    MockThread *seen = mock.thread();
    ckrt_library *library = NULL;
    assert_ok(try_open(splitting_toy(state, CKRT_REDUCE_CLUSTER), mock.path, 1, &library));
    ckrt_problem problem = splitting_problem();
    seen->launches = seen->zeroings = 0;
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_SMALL, &problem, NULL));
    assert_true(seen->launches == 1 && seen->zeroings == 0 && seen->cluster == SPLITS);
    problem.splits = 0;
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_SMALL, &problem, NULL));
    assert_true(seen->cluster == CKRT_MAX_CLUSTER && seen->workgroups == TILES * seen->cluster);
    ckrt_close(library);
}

static void a_missing_companion_fails_the_open(void **state) {
    const Mock mock = mock_load(MOCK_ROCM6);
    ckrt_library *library = NULL;
    mock.state->missing_kernel = "small_sum";
    assert_refused(try_open(splitting_toy(state, CKRT_REDUCE_SEPARATE), mock.path, 1, &library),
                   CKRT_DRIVER_FAILED,
                   "cannot load small: for its function small_sum, hipModuleGetFunction failed");
    mock.state->missing_kernel = "small_zero";
    assert_refused(try_open(splitting_toy(state, CKRT_REDUCE_ORDERED), mock.path, 1, &library),
                   CKRT_DRIVER_FAILED, "for its function small_zero");
    mock.state->missing_kernel = NULL;
    assert_int_equal(mock.state->modules, 0);
}

/* The generator makes no such list, so the runtime can only be following the rows. */
static void any_list_of_launches_is_walked_in_order(void **state) {
    static const ckrt_field own[] = {{CKRT_FIELD_THREADS, 0, 0}, {CKRT_FIELD_EXTENT, CKRT_K, 8}};
    static const ckrt_launch_row rows[] = {
        {.threads = 256},
        {.suffix = "_first", .threads = 32, .workgroups = {4, 3}},
        {.suffix = "_unneeded", .threads = 64, .unit = CKRT_UNIT_SHARED_TILE},
        {.suffix = "_last",
         .threads = 96,
         .workgroups = {2, 5},
         .fields = own,
         .field_count = COUNT_OF(own),
         .argument_bytes = 16},
    };
    Toy *toy = &((Fixture *)*state)->toy;
    toy->kernels[0][TOY_SMALL].launches = rows;
    toy->kernels[0][TOY_SMALL].launch_count = COUNT_OF(rows);
    const Mock mock = mock_load(MOCK_ROCM6);
    MockThread *seen = mock.thread();
    ckrt_library *library = NULL;
    assert_ok(try_open(toy, mock.path, 1, &library));
    const ckrt_problem problem = toy_problem(16, 336, 72);
    seen->launches = 0;
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_SMALL, &problem, NULL));
    assert_int_equal(seen->launches, 3);
    assert_string_equal(seen->earlier_kernel, "small_first");
    assert_string_equal(seen->kernel, "small_last");
    assert_true(seen->workgroups == 20 && seen->threads == 96);
    assert_memory_equal(seen->argument, ((uint64_t[]){1920, 72}), 16);
    ckrt_close(library);

    toy->kernels[0][TOY_SMALL].launch_count = 0;
    assert_refused(try_open(toy, mock.path, 1, &library), CKRT_WRONG_VERSION, "no launch");
}

static MockTensorMap map_of(const MockThread *seen, size_t input) {
    MockTensorMap map;
    memcpy(&map, seen->argument + offsetof(ToyArgument, maps) + 128 * input, sizeof map);
    return map;
}

static void a_batch_is_the_third_axis_of_a_map(void **state) {
    const Mock mock = mock_load(MOCK_CUDA);
    ckrt_library *library = NULL;
    assert_ok(try_open(&((Fixture *)*state)->toy, mock.path, 1, &library));
    ckrt_problem problem = toy_problem(300, 500, 72);
    problem.batch = 70000;
    problem.cus = 10;
    problem.tensors[CKRT_A].stride = 30000;
    problem.tensors[CKRT_B].stride = CKRT_BROADCAST;
    problem.tensors[CKRT_C].stride = 150000;
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &problem, NULL));
    assert_int_equal(mock.thread()->workgroups, 10);
    const MockTensorMap maps[] = {map_of(mock.thread(), CKRT_A), map_of(mock.thread(), CKRT_B)};
    assert_true(maps[0].sizes[2] == 70000 && maps[0].batch_stride_bytes == 60000);
    assert_int_equal(maps[1].sizes[2], 1);
    problem.batch = 2;
    problem.tensors[CKRT_A].stride = INT64_C(1) << 39;
    assert_refused(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &problem, NULL), CKRT_NO_KERNEL,
                   "stride_a (549755813888) is 2^40 bytes or more");
    ckrt_close(library);
}

static void a_packed_b_is_mapped_in_panels(void **state) {
    Toy *toy = &((Fixture *)*state)->toy;
    ckrt_access *access = &toy->kernels[1][TOY_LARGE].access[CKRT_B];
    access->panel_rows = 16;
    access->box_outer = 128;
    access->box_inner = 32;
    const Mock mock = mock_load(MOCK_CUDA);
    ckrt_library *library = NULL;
    assert_ok(try_open(toy, mock.path, 1, &library));
    const ckrt_problem problem = toy_problem(300, 496, 72);
    assert_ok(ckrt_launch_kernel(library, TOY_GEMM, TOY_LARGE, &problem, NULL));
    const MockTensorMap map = map_of(mock.thread(), CKRT_B);
    assert_memory_equal(map.sizes, ((uint64_t[]){32, 31, 9, 1}), sizeof map.sizes);
    assert_memory_equal(map.box, ((uint32_t[]){32, 8, 4, 1}), sizeof map.box);
    assert_int_equal(map.stride_bytes, 16 * 72 * 2);
    assert_int_equal(map.chunk_stride_bytes, 256);
    ckrt_close(library);
}

/* The toy, with its large kernel taking any A and B by way of copies. */
static Toy *realigning_toy(void **state) {
    Toy *toy = &((Fixture *)*state)->toy;
    ckrt_kernel *kernel = &toy->kernels[1][TOY_LARGE];
    kernel->multiple[CKRT_K] = 1;
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        kernel->access[input].align_bytes = kernel->access[input].realigned_bytes = 2;
    }
    plan_launches(toy->arena, (LaunchNeeds){.dynamic_lds_bytes = 200000}, kernel);
    return toy;
}

static void copies_are_made_first_and_lie_in_the_workspace(void **state) {
    enum { M = 300, N = 500, K = 1001, BATCH = 3, PITCH_BYTES = 2048 };
    const Mock mock = mock_load(MOCK_CUDA);
    MockThread *seen = mock.thread();
    ckrt_library *library = NULL;
    assert_ok(try_open(realigning_toy(state), mock.path, 1, &library));
    ckrt_problem problem = toy_problem(M, N, K);
    problem.batch = BATCH;
    problem.tensors[CKRT_A].stride = (int64_t)M * K;
    problem.tensors[CKRT_B].stride = CKRT_BROADCAST;
    problem.tensors[CKRT_C].stride = (int64_t)M * N;
    problem.workspace = (void *)WORKSPACE;
    assert_ok(ckrt_workspace(library, TOY_GEMM, &problem, &problem.workspace_bytes));
    seen->launches = seen->zeroings = 0;
    assert_ok(ckrt_launch(library, TOY_GEMM, &problem, NULL));
    assert_true(seen->launches == 2 && seen->zeroings == 0);
    assert_string_equal(seen->earlier_kernel, "large_realign");
    assert_true(seen->earlier_threads == REALIGN_THREADS && seen->earlier_lds_bytes == 0);
    assert_string_equal(seen->kernel, "large");

    const MockTensorMap a = map_of(seen, CKRT_A);
    const MockTensorMap b = map_of(seen, CKRT_B);
    assert_true(a.sizes[0] == K && a.sizes[1] == M && a.sizes[2] == BATCH && b.sizes[2] == 1);
    assert_true(a.stride_bytes == PITCH_BYTES && b.stride_bytes == PITCH_BYTES);
    assert_int_equal(a.batch_stride_bytes, M * PITCH_BYTES);
    assert_int_equal((uintptr_t)a.address, ALIGNED);
    assert_in_range((uintptr_t)b.address, ALIGNED + BATCH * M * PITCH_BYTES,
                    WORKSPACE + problem.workspace_bytes - (size_t)N * PITCH_BYTES);
    ckrt_close(library);
}

static void a_call_without_room_for_copies_takes_another_kernel(void **state) {
    const Mock mock = mock_load(MOCK_CUDA);
    MockThread *seen = mock.thread();
    ckrt_library *library = NULL;
    assert_ok(try_open(realigning_toy(state), mock.path, 1, &library));
    ckrt_problem problem = toy_problem(300, 500, 1001);
    problem.workspace = (void *)WORKSPACE;
    size_t enough = 0;
    assert_ok(ckrt_workspace(library, TOY_GEMM, &problem, &enough));
    /* Each way round, since the choice for a size is remembered. */
    for (size_t turn = 0; turn < 4; ++turn) {
        const char *name = NULL;
        problem.workspace_bytes = enough - turn % 2;
        seen->launches = 0;
        assert_ok(ckrt_launch(library, TOY_GEMM, &problem, NULL));
        assert_ok(ckrt_kernel_name(library, TOY_GEMM, &problem, &name));
        assert_string_equal(seen->kernel, turn % 2 ? "fallback" : "large");
        assert_string_equal(seen->kernel, name);
        assert_int_equal(seen->launches, 2 - turn % 2);
    }
    size_t bound = 0;
    assert_ok(ckrt_workspace_bound(library, TOY_GEMM, &problem, &bound));
    assert_true(bound >= enough);
    problem.extent[CKRT_M] = 0;
    assert_ok(ckrt_workspace_bound(library, TOY_GEMM, &problem, &bound));
    assert_int_equal(bound, 0);
    ckrt_close(library);
}

static void without_a_fallback_the_bound_has_room_for_copies(void **state) {
    enum { MOST_M = 1000 };
    const Mock mock = mock_load(MOCK_CUDA);
    Toy *toy = realigning_toy(state);
    --toy->operations[TOY_GEMM].kernel_count;
    ckrt_library *library = NULL;
    assert_ok(try_open(toy, mock.path, 1, &library));
    ckrt_problem problem = toy_problem(MOST_M, 500, 1001);
    assert_refused(ckrt_launch(library, TOY_GEMM, &problem, NULL), CKRT_BAD_ARGUMENT,
                   "workspace_bytes is 0, but large needs");
    problem.workspace = (void *)WORKSPACE;
    assert_ok(ckrt_workspace_bound(library, TOY_GEMM, &problem, &problem.workspace_bytes));
    for (int64_t *m = &problem.extent[CKRT_M]; *m > 0; --*m) {
        assert_ok(ckrt_launch(library, TOY_GEMM, &problem, NULL));
    }
    assert_refused(ckrt_workspace_bound(library, TOY_GEMM, &problem, &problem.workspace_bytes),
                   CKRT_BAD_ARGUMENT, "m is 0, but large copies a");
    ckrt_close(library);
}

/* There are more sizes than memos, and each comes back with other alignments and CU counts. */
static void remembering_changes_no_choice(void **state) {
    const Toy *toy = splitting_toy(state, CKRT_REDUCE_ORDERED);
    ckrt_library *library = NULL;
    assert_ok(try_open(toy, mock_load(MOCK_CUDA).path, 1, &library));
    const ckrt_target *target = &toy->targets[1];
    uint64_t seed = 1;
    unsigned chosen[TOY_KERNELS] = {0};
    for (int i = 0; i < 50000; ++i) {
        const uint64_t r = random_next(&seed);
        ckrt_problem problem = toy_problem(1 << r % 13, 48 << (r >> 8) % 8, 4 << (r >> 16) % 12);
        problem.cus = 1 << (r >> 24) % 8;
        problem.splits = (r >> 32) % 2 * SPLITS;
        problem.tensors[CKRT_C].data = (char *)problem.tensors[CKRT_C].data + (r >> 40) % 2 * 2;
        const char *name = NULL;
        uint32_t kernel = 0;
        assert_ok(ckrt_kernel_name(library, TOY_GEMM, &problem, &name));
        assert_ok(ckrt_resolve(target->operations, &problem));
        assert_ok(ckrt_select(target, target->operations, &problem, problem.cus, &kernel));
        assert_string_equal(name, target->kernels[kernel].name);
        ++chosen[kernel];
    }
    assert_true(chosen[TOY_LARGE] > 1000 && chosen[TOY_SMALL] > 1000 &&
                chosen[TOY_FALLBACK] > 1000);
    ckrt_close(library);
}

static const char *arch_for(const char *present, const char *arch) {
    static ckrt_device device = {.api = CKRT_API_CUDA};
    snprintf(device.arch, sizeof device.arch, "%s", present);
    const char *found = ckrt_device_arch_for(&device, CKRT_API_CUDA, arch);
    return found ? found : "none";
}

static void sm_80_runs_on_later_chips(void **state) {
    assert_string_equal(arch_for("sm_86", "sm_80"), "sm_80");
    assert_string_equal(arch_for("sm_90a", "sm_80"), "sm_90a");
    assert_string_equal(arch_for("sm_120a", "sm_80"), "sm_120a");
    assert_string_equal(arch_for("sm_75", "sm_80"), "none");
    assert_string_equal(arch_for("sm_100a", "sm_90a"), "none");

    /* The mock's devices are an sm_86 and an sm_90a. */
    Toy *toy = &((Fixture *)*state)->toy;
    toy->targets[0].api = CKRT_API_CUDA;
    toy->targets[0].arch = "sm_80";
    for (size_t i = 0; i < TOY_UNUSED; ++i) {
        toy->objects[i].arch = "sm_80";
    }
    ckrt_library *library = NULL;
    for (int device = 0; device < MOCK_DEVICES; ++device) {
        assert_ok(try_open(toy, MOCK_CUDA, device, &library));
        ckrt_close(library);
    }
    toy->table.target_count = 1;
    toy->code.count = TOY_UNUSED;
    assert_refused(try_open(toy, MOCK_CUDA, 1, &library), CKRT_NO_COMPILER,
                   "large is neither embedded for sm_90a");

    /* The mock takes an image's 65th byte for its marker. */
    static const char ptx[TOY_OBJECT_BYTES + 1] =
        "// Cuda compilation tools, release 12.8, V12.8.93               P";
    const Mock mock = mock_load(MOCK_CUDA);
    toy->table.jit = NULL;
    assert_refused(try_open(toy, MOCK_CUDA, 1, &library), CKRT_NO_COMPILER,
                   "run `ckgen build` again");
    for (size_t i = 0; i < TOY_UNUSED; ++i) {
        toy->objects[i].ptx = ptx;
    }
    mock.state->version = 12080;
    for (int device = 0; device < MOCK_DEVICES; ++device) {
        assert_ok(try_open(toy, MOCK_CUDA, device, &library));
        assert_int_equal(mock.state->last_marker, device == 0 ? 'E' : 'P');
        ckrt_close(library);
    }
    mock.state->version = 12040;
    assert_refused(try_open(toy, MOCK_CUDA, 1, &library), CKRT_NO_COMPILER,
                   "needs a driver for CUDA 12.8, and this one is for 12.4");
    assert_ok(try_open(toy, MOCK_CUDA, 0, &library));
    ckrt_close(library);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_reduction_enqueues_what_it_needs),
        FIXTURE_TEST(each_workspace_keeps_a_bank_of_counters),
        FIXTURE_TEST(splits_that_meet_in_a_cluster_need_no_workspace),
        FIXTURE_TEST(a_missing_companion_fails_the_open),
        FIXTURE_TEST(any_list_of_launches_is_walked_in_order),
        FIXTURE_TEST(a_batch_is_the_third_axis_of_a_map),
        FIXTURE_TEST(a_packed_b_is_mapped_in_panels),
        FIXTURE_TEST(copies_are_made_first_and_lie_in_the_workspace),
        FIXTURE_TEST(a_call_without_room_for_copies_takes_another_kernel),
        FIXTURE_TEST(without_a_fallback_the_bound_has_room_for_copies),
        FIXTURE_TEST(remembering_changes_no_choice),
        FIXTURE_TEST(sm_80_runs_on_later_chips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
