/* Trials on a device whose memory is the host's, and whose kernel is a plain loop or the mock of
 * cuBLASLt. That reaches types and layouts whatever kernels exist. */
#include "bench/peer.h"
#include "device/case_text.h"
#include "driver/backend.h"
#include "host_kernel.h"
#include "support.h"
#include "verify/cases.h"
#include "verify/trial.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int host_allocate(void **address, size_t bytes) {
    *address = malloc(bytes);
    return *address ? 0 : DRIVER_OUT_OF_MEMORY;
}

static int host_release(void *address) {
    free(address);
    return 0;
}

static int copies;

static int host_copy(void *to, const void *from, size_t bytes) {
    ++copies;
    memcpy(to, from, bytes);
    return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the driver declares it so. */
static int host_download(void *to, void *from, size_t bytes) {
    return host_copy(to, from, bytes);
}

static int host_wait(void *stream) {
    return stream != NULL;
}

/* It points into itself. */
typedef struct Host {
    Plan plan;
    const Plan *kernels[1];
    TargetPlan target_plan;
    DeviceContext context;
    Arena arena;
    Trial trial;
    HostKernel kernel;
} Host;

static Host *open_host(void **state, const char *keys, bool simulated) {
    Arena *arena = &((Fixture *)*state)->arena;
    const char *arch = strstr(keys, "tf32") ? "gfx942" : "gfx950";
    OperationPlan *operation = support_operation(arena, arch, keys);
    const uint32_t tile_n = operation->problem->extras.c_scale ? 256 : 8;
    Host *host = ARENA_NEW(arena, Host, 1);
    host->plan =
        (Plan){.target = target_find(arch),
               .problem = operation->problem,
               .choices.stages = 1,
               .entry = {.tile = {4, tile_n, 8}, .cluster = {1, 1}, .threads = 64, .resident = 1}};
    host->kernels[0] = &host->plan;
    host->target_plan = (TargetPlan){
        .target = host->plan.target, .kernels = host->kernels, .operations = operation};
    host->context = (DeviceContext){.plan = &host->target_plan,
                                    .jobs = 1,
                                    .device = {.ckrt = {.simulated = simulated, .cus = 4},
                                               .driver = {.allocate = host_allocate,
                                                          .release = host_release,
                                                          .upload = host_copy,
                                                          .download = host_download,
                                                          .copy = host_download,
                                                          .synchronize = host_wait}}};
    /* A peer is held to the device's own HIP runtime, which the mock is. */
    host->context.device.ckrt.driver = ARENA_NEW(arena, struct ckrt_driver, 1);
    host->context.device.ckrt.driver->library = dlopen(MOCK_GPU, RTLD_LAZY);
    host->context.device.ckrt.file = MOCK_GPU;
    return host;
}

static void begin(Host *host, TrialSpec spec) {
    if (trial_begin(&host->trial, &host->context, &host->arena, &spec) != VERDICT_RIGHT) {
        fail_msg("%s", host->trial.message);
    }
    host->kernel = (HostKernel){host->plan.problem, host->trial.stage.call, FAULT_NONE};
    assert_int_equal(ckrt_resolve(host->target_plan.operations->table, &host->kernel.call),
                     CKRT_OK);
}

static Host *begin_words(void **state, const char *keys, bool simulated, TrialSpec spec,
                         const char *words) {
    Host *host = open_host(state, keys, simulated);
    assert_null(case_parse(&((Fixture *)*state)->arena, words, host->plan.problem, &spec.test));
    begin(host, spec);
    return host;
}

static void end(Host *host) {
    trial_end(&host->trial);
    device_free_spares(&host->context.device);
    arena_free(&host->arena);
}

static void compute(const Host *host) {
    const Sample *sample = &host->trial.sample;
    for (const Region *region = sample->written; region < sample->written + sample->written_count;
         ++region) {
        for (int64_t row = 0; row < region->count[CKRT_M]; ++row) {
            host_kernel_row(&host->kernel, region->plane, region->first[CKRT_M] + row,
                            region->first[CKRT_N], region->count[CKRT_N]);
        }
    }
}

static bool passes(Host *host) {
    return trial_check_output(&host->trial) == VERDICT_RIGHT &&
           trial_check_inputs(&host->trial) == VERDICT_RIGHT;
}

static const char *const problems[] = {
    "type = f64\nlayout = ccc\nepilogue = alpha | beta | gelu",
    "type = tf32\nlayout = rrr",
    "a_type = f32\nb_type = i8\ncompute_type = bf16\nlayout = crr",
    "type = i8\nlayout = rcc",
    "type = i8\nc_type = i8\nscale = channel\nepilogue = bias | quantize",
    "type = bf16\npreshuffle = yes\nk = 21\nepilogue = bias | save | swiglu | mul | bias_m",
    "type = f16\nlayout = crc\ngrouped = yes\nepilogue = mul_m | bias | add | beta | save",
    "type = bf16\nsparse = a\nlayout = crr\nepilogue = tanh | add",
    "type = fp8\nsparse = b\ngrouped = yes\na_scale = channel\nb_scale = tensor",
    "type = fp8\nscale = block\ngrouped = yes\npreshuffle = yes",
    "type = fp8\nc_type = fp8\nk = 5\nepilogue = swiglu | quantize_block",
    "a_type = bf16\nb_type = i4\nb_scale = group\ngroup_size = 32\npreshuffle = yes",
    "a_type = e5m2\nb_type = fp4\nscale = mx\nepilogue = relu",
};

/* Each case is also spelt, and read back. */
static void check_case(void **state, Host *host, const Case *test, size_t turn) {
    Arena *arena = &((Fixture *)*state)->arena;
    const char *words = case_spell(arena, test, host->plan.problem);
    Case read = {.shape = test->shape};
    assert_null(case_parse(arena, words, host->plan.problem, &read));
    assert_string_equal(case_spell(arena, &read, host->plan.problem), words);
    const int64_t *extent = test->shape.extent;
    host->context.device.ckrt.simulated =
        turn % 3 != 0 || extent[0] * extent[1] * (extent[2] + 8) > 20000;
    for (Pass pass = 0; pass < PASS_COUNT; ++pass) {
        begin(host, (TrialSpec){.test = read, .pass = pass, .budget = 1e3});
        compute(host);
        if (!passes(host)) {
            fail_msg("%s %s: %s", shape_spell(arena, &test->shape), words, host->trial.message);
        }
        end(host);
    }
}

static void right_results_pass_on_each_kernels_own_cases(void **state) {
    for (size_t i = 0; i < COUNT_OF(problems); ++i) {
        Host *host = open_host(state, problems[i], true);
        size_t count = 0;
        const Case *cases = cases_for_kernel(&((Fixture *)*state)->arena, &host->plan,
                                             host->target_plan.operations, 4, &count);
        assert_true(count > 20);
        for (size_t j = 0; j < count; ++j) {
            if (!cases[j].vast) {
                check_case(state, host, &cases[j], i + j);
            }
        }
    }
}

static void a_refused_variation_costs_no_case(void **state) {
    Arena *arena = &((Fixture *)*state)->arena;
    Host *host = open_host(state, "type = fp8\nscale = block", true);
    size_t counts[2];
    for (int limited = 0; limited < 2; ++limited) {
        /* Transposed scales of more rows than this have too long a step. */
        host->plan.entry.access[host->plan.problem->extras.scales[CKRT_A]].max_ld =
            limited ? 15 : 0;
        cases_for_kernel(arena, &host->plan, host->target_plan.operations, 4, &counts[limited]);
    }
    assert_int_equal(counts[1], counts[0]);
}

static void expect_fault(Host *host, const char *message) {
    assert_false(passes(host));
    assert_says(host->trial.message, message);
    end(host);
}

static void the_exact_pass_sees_one_dropped_product_in_any_problem(void **state) {
    for (size_t i = 0; i < COUNT_OF(problems); ++i) {
        Host *host = open_host(state, problems[i], false);
        const int64_t k = host->plan.problem->fixed[CKRT_K];
        /* With so many rows and columns, a sparse operand is not all zeros at the last k. */
        begin(host,
              (TrialSpec){.test.shape = {.extent = {24, 24, k ? k : 1000}}, .budget = INFINITY});
        host->kernel.fault = FAULT_DROPPED_PRODUCT;
        compute(host);
        expect_fault(host, "expected");
    }
}

static void each_planted_fault_is_named(void **state) {
    static const struct {
        Fault fault;
        const char *keys, *words, *message;
    } plants[] = {
        {FAULT_DROPPED_PRODUCT, "type = bf16", "", "c[0, "},
        {FAULT_FIRST_SCALE, "type = fp8\nscale = block", "a_scale.across", "c["},
        {FAULT_FIRST_SCALE, "type = fp4\nscale = mx", "", "c["},
        {FAULT_FIRST_SCALE, "a_type = f16\nb_type = i4\nb_scale = group", "b_zero", "c["},
        {FAULT_FIRST_PLANE, "type = f16", "batch=3", "c[1, 0, "},
        {FAULT_FIRST_PLANE, "type = f16\ngrouped = yes", "rows=2,0,3", "c[2, "},
        {FAULT_READS_OLD_C, "type = f16\nepilogue = beta", "beta=0", "nan"},
        {FAULT_SWAPPED_HALVES, "type = f16\nepilogue = swiglu", "", "c["},
        {FAULT_NO_SAVE, "type = f16\nepilogue = save | relu", "", "as if never written"},
    };
    for (size_t i = 0; i < COUNT_OF(plants) * PASS_COUNT; ++i) {
        const TrialSpec spec = {
            .test.shape = {.extent = {6, 10, 300}}, .pass = (Pass)(i % 2), .budget = INFINITY};
        Host *host = begin_words(state, plants[i / 2].keys, false, spec, plants[i / 2].words);
        host->kernel.fault = plants[i / 2].fault;
        compute(host);
        expect_fault(host, plants[i / 2].message);
    }
}

static const char *const padded = "a.ld=40 b.ld=42 c.ld=44 a.offset=2 b.offset=4 c.offset=6";

static void stray_writes_are_placed(void **state) {
    static const struct {
        int operand;
        int64_t plane, line, index;
        const char *message;
    } strays[] = {
        {CKRT_C, 0, 3, 31, "c at batch 0, row 3, element 31, which is in the gap"},
        {CKRT_C, 0, 9, 0, "c at batch 0, row 9, element 0, which is past the end"},
        {CKRT_C, 1, 9, 0, "c at batch 1, row 9, element 0, which is past the end"},
        {CKRT_C, 0, 0, -1, "c at 2 bytes before its start"},
        {CKRT_A, 1, 5, 6, "a at batch 1, row 5, element 6"},
        {CKRT_B, 0, 30, 40, "b at column 30, element 40, which is in the gap"},
    };
    for (size_t i = 0; i < COUNT_OF(strays); ++i) {
        Host *host = begin_words(
            state, "type = bf16", false, (TrialSpec){.test.shape = {.extent = {9, 31, 33}}},
            "a.ld=40 b.ld=42 c.ld=44 c.offset=6 batch=2 c.stride=400 b.stride=0");
        compute(host);
        host_kernel_put(&host->kernel, strays[i].operand, strays[i].plane, strays[i].line,
                        strays[i].index, 1.0078125);
        expect_fault(host, strays[i].message);
    }
    /* Beside the first chosen tile, which is the last of C. */
    Host *host = begin_words(state, "type = f16", true,
                             (TrialSpec){.test.shape = {.extent = {1000, 1000, 8}}}, "");
    compute(host);
    host_kernel_put(&host->kernel, CKRT_C, 0, 999, 991, 1);
    expect_fault(host, "c at row 999, element 991");
    /* In a row that no group has. */
    host = begin_words(state, "type = f16\ngrouped = yes", false,
                       (TrialSpec){.test.shape = {.extent = {9, 5, 8}}}, "rows=4,0,3");
    compute(host);
    host_kernel_put(&host->kernel, CKRT_C, 0, 7, 2, 1);
    expect_fault(host, "c at row 7, element 2");
}

static void many_small_batches_move_in_few_copies(void **state) {
    const TrialSpec spec = {.test.shape = {.extent = {2, 3, 3}}};
    copies = 0;
    end(begin_words(state, "type = bf16\nbatch_pointers = yes", false, spec, "batch=5000"));
    Host *host = begin_words(state, "type = bf16", false, spec,
                             "batch=5000 a.stride=7 b.stride=300 c.stride=128");
    assert_in_range(copies, 1, 20);
    compute(host);
    host_kernel_put(&host->kernel, CKRT_C, 4321, 40, 1, 1);
    expect_fault(host, "c at batch 4321, row 40, element 1, which is past the end");
}

/* The second M takes the first one's B, and the others must not. */
static void kept_weights_serve_only_their_own_cases(void **state) {
    static const Case tests[] = {{.shape = {.extent = {3, 32, 64}}},
                                 {.shape = {.extent = {7, 32, 64}}},
                                 {.shape = {.extent = {7, 34, 64}}},
                                 {.shape = {.extent = {7, 34, 96}}},
                                 {.shape = {.extent = {7, 34, 96}}, .batch = 2}};
    for (size_t p = 0; p < COUNT_OF(problems); ++p) {
        Host *host = open_host(state, problems[p], false);
        Weights weights = {0};
        for (size_t i = 0; i < PASS_COUNT * COUNT_OF(tests); ++i) {
            TrialSpec spec = {.test = tests[i / PASS_COUNT],
                              .pass = (Pass)(i % PASS_COUNT),
                              .budget = INFINITY,
                              .weights = &weights};
            const int64_t fixed_k = host->plan.problem->fixed[CKRT_K];
            spec.test.shape.extent[CKRT_K] = fixed_k ? fixed_k : spec.test.shape.extent[CKRT_K];
            const unsigned char *before = weights.lines[spec.pass][CKRT_B].bytes;
            begin(host, spec);
            assert_true(i / PASS_COUNT != 1 ||
                        (before && before == weights.lines[spec.pass][CKRT_B].bytes));
            compute(host);
            assert_true(passes(host));
            *(unsigned char *)host->trial.stage.buffers[CKRT_B].address ^= 1;
            assert_int_equal(trial_check_inputs(&host->trial), VERDICT_WRONG);
            end(host);
        }
        weights_free(&weights);
    }
}

static void remembering_right_results_lets_no_wrong_one_pass(void **state) {
    const TrialSpec spec = {
        .test.shape = {.extent = {9, 31, 33}}, .budget = INFINITY, .remembers = true};
    Host *host = begin_words(state, "type = bf16", false, spec, "c.ld=45");
    /* Each element of C and of its gaps in turn, with a right result between any two. */
    for (int64_t turn = 0; turn < INT64_C(2) * 9 * 45; ++turn) {
        assert_int_equal(trial_reset(&host->trial), VERDICT_RIGHT);
        compute(host);
        if (turn % 2) {
            host_kernel_put(&host->kernel, CKRT_C, 0, turn / 2 / 45, turn / 2 % 45, 0.5);
        }
        assert_int_equal(trial_check_output(&host->trial),
                         turn % 2 ? VERDICT_WRONG : VERDICT_RIGHT);
    }
    assert_int_equal(host->trial.right_count, 1);
    end(host);
}

static void a_write_beside_the_workspace_is_seen(void **state) {
    static const int64_t sizes[] = {1000, 5000001};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); ++i) {
        Host *host = begin_words(state, "type = f16", false,
                                 (TrialSpec){.test.shape = {.extent = {2, 2, 2}}}, "");
        compute(host);
        const int64_t size = sizes[i / 2];
        assert_int_equal(stage_set_workspace(&host->trial.stage, (size_t)size, 1), CKRT_OK);
        unsigned char *bytes = host->trial.stage.call.workspace;
        assert_int_equal(bytes[0] & bytes[999], 0xff);
        memset(bytes, 0, (size_t)size);
        assert_true(passes(host));
        bytes[i % 2 ? size : -1] = 0;
        expect_fault(host, "missed the workspace");
    }
}

static void the_lattice_crosses_every_tile(void **state) {
    for (int64_t tile = 0; tile < 12; ++tile) {
        const TrialSpec spec = {
            .test.shape = {.extent = {9, 31, 33}}, .pass = PASS_RANDOM, .budget = 1};
        Host *host = begin_words(state, "type = bf16", false, spec, padded);
        assert_true(host->trial.sample.share < 0.05);
        compute(host);
        host->kernel.fault = FAULT_DROPPED_PRODUCT;
        for (int64_t m = tile / 4 * 4; m < least(tile / 4 * 4 + 4, 9); ++m) {
            host_kernel_row(&host->kernel, 0, m, tile % 4 * 8, least(8, 31 - tile % 4 * 8));
        }
        expect_fault(host, "before rounding");
    }
}

static void each_peer_is_given_every_layout_rightly(void **state) {
    static const struct {
        const PeerLibrary *library;
        Sparse pruned;
    } peers[] = {{&peer_cublaslt, SPARSE_NONE},
                 {&peer_hipblaslt, SPARSE_NONE},
                 {&peer_cusparselt, SPARSE_A},
                 {&peer_cusparselt, SPARSE_B}};
    for (size_t i = 0; i < COUNT_OF(peers) * 8; ++i) {
        const size_t layout = i % 8;
        const PeerLibrary *library = peers[i / 8].library;
        assert_int_equal(setenv(library->variable, MOCK_GPU, 1), 0);
        const TrialSpec spec = {
            .test = {.shape = {.extent = {9, 31, 33}}, .pruned = peers[i / 8].pruned}};
        const char *keys =
            arena_format(&((Fixture *)*state)->arena, "type = bf16\nc_type = f32\nlayout = %c%c%c",
                         "rc"[layout & 1], "rc"[layout >> 1 & 1], "rc"[layout >> 2]);
        Host *host = begin_words(state, keys, false, spec, padded);
        Peer peer;
        PeerProblem prepared = {.peer = &peer,
                                .problem = host->plan.problem,
                                .call = &host->kernel.call,
                                .pruned = spec.test.pruned,
                                .copies = 2};
        assert_int_equal(peer_open(host->trial.arena, library, &host->context.device, &peer),
                         CKRT_OK);
        assert_int_equal(peer_prepare(&prepared), CKRT_OK);
        assert_int_equal(trial_reset(&host->trial), VERDICT_RIGHT);
        assert_int_equal(peer_launch(&prepared, 0, 1, &host->kernel.call), CKRT_OK);
        assert_true(passes(host));
        peer_forget(&prepared);
        peer_close(&peer);
        end(host);
    }
}

static void a_device_gets_its_vendors_peers_if_they_are_new_enough(void **state) {
    Host *host = open_host(state, "type = bf16", false);
    Device *device = &host->context.device;
    assert_int_equal(unsetenv("CKRT_DRIVER") | setenv("CKGEN_CUBLASLT", MOCK_GPU, 1) |
                         setenv("CKGEN_HIPBLASLT", MOCK_GPU, 1) | setenv("MOCK_OLD_PEER", "1", 1),
                     0);
    device->ckrt.api = CKRT_API_CUDA;
    assert_ptr_equal(peer_library(PEER_DENSE, device), &peer_cublaslt);
    assert_ptr_equal(peer_library(PEER_SPARSE, device), &peer_cusparselt);
    device->ckrt.api = CKRT_API_HIP;
    assert_ptr_equal(peer_library(PEER_DENSE, device), &peer_hipblaslt);
    assert_null(peer_library(PEER_SPARSE, device));
    Peer peer;
    assert_int_equal(peer_open(&host->arena, &peer_hipblaslt, device, &peer), CKRT_WRONG_VERSION);
    assert_says(ckrt_last_error(), "hipBLASLt 0.3.0 is older");
    assert_int_equal(unsetenv("MOCK_OLD_PEER"), 0);
    arena_free(&host->arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_results_pass_on_each_kernels_own_cases),
        cmocka_unit_test(a_refused_variation_costs_no_case),
        cmocka_unit_test(the_exact_pass_sees_one_dropped_product_in_any_problem),
        cmocka_unit_test(each_planted_fault_is_named),
        cmocka_unit_test(stray_writes_are_placed),
        cmocka_unit_test(many_small_batches_move_in_few_copies),
        cmocka_unit_test(kept_weights_serve_only_their_own_cases),
        cmocka_unit_test(remembering_right_results_lets_no_wrong_one_pass),
        cmocka_unit_test(a_write_beside_the_workspace_is_seen),
        cmocka_unit_test(the_lattice_crosses_every_tile),
        cmocka_unit_test(each_peer_is_given_every_layout_rightly),
        cmocka_unit_test(a_device_gets_its_vendors_peers_if_they_are_new_enough),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
