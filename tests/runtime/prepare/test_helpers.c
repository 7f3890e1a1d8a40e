/* test_helpers ARCH...: the helper kernels give the bytes that the host's versions do, on a GPU or
 * on cksim. For an arch with neither, they are only compiled. */
#include "../../plan/planning.h"
#include "device/context.h"
#include "device/format.h"
#include "fixture.h"

#include <math.h>

enum { GUARD_BYTES = 64, ROUNDS = 6, MOST_TWINS = 4 };

/* Of the combinations, each target keeps those that it can do. */
static const char sections[] =
    "type = f64, f32, tf32, f16, i8\npreshuffle = yes\nlayout = rcr, rrr\n"
    "[gemm.nibbles]\na_type = f16\nb_type = i4\npreshuffle = yes\n"
    "[gemm.narrow]\ntype = i8, fp8, bf8\nscale = channel, block\nlayout = rcr, ccr\n"
    "[gemm.whole]\ntype = i8, fp4\nscale = tensor\n"
    "[gemm.mx]\ntype = mxfp4, mxfp8, mxfp6, mxbf6\n"
    "[gemm.sparse_nibbles]\na_type = f16\nb_type = i4, fp4\nsparse = none, b\n"
    "[gemm.groups]\ntype = fp4\nscale = group\ngroup_size = 16, 48\na_scale_type = e4m3, f16\n"
    "[gemm.wide]\ntype = i8\na_scale = channel, block\nb_scale = block\nblock_size = 128x256\n"
    "a_scale_type = bf16\n"
    "[gemm.sparse]\ntype = bf16, i8, fp8\nsparse = none, a, b\nlayout = rrr, ccr\n"
    "[defaults]\nshapes = 64x64x256\nwaves = 2x2\ngrid = tiled\nfallback = no\n";

/* The same bytes on the host and on the device, with guards on both sides. */
typedef struct Twin {
    unsigned char *host, *device;
    size_t bytes, start;
} Twin;

typedef struct Bench {
    Arena arena;
    const char *program, *arch;
    const ckrt_table *table;
    Device device;
    ckrt_library *library;
    uint64_t seed;
    Twin twins[MOST_TWINS];
    size_t twin_count;
    int refusals;
} Bench;

static int64_t draw_below(Bench *bench, int64_t bound) {
    return draw(&bench->seed, (uint32_t)bound);
}

static Twin *add_twin(Bench *bench, size_t bytes, size_t offset_bytes) {
    Twin *twin = &bench->twins[bench->twin_count++];
    *twin = (Twin){.start = GUARD_BYTES + offset_bytes};
    twin->bytes = twin->start + bytes + GUARD_BYTES;
    twin->host = arena_alloc(&bench->arena, twin->bytes, 1);
    for (size_t i = 0; i < twin->bytes; ++i) {
        twin->host[i] = (unsigned char)draw_below(bench, 256);
    }
    assert_ok(device_allocate(&bench->device, twin->bytes, (void **)&twin->device));
    return twin;
}

static void *inside(const Twin *twin, bool on_device) {
    return (on_device ? twin->device : twin->host) + twin->start;
}

static void upload_twins(Bench *bench) {
    for (const Twin *twin = bench->twins; twin < bench->twins + bench->twin_count; ++twin) {
        assert_ok(DEVICE_CALL(&bench->device, upload, twin->device, twin->host, twin->bytes));
    }
}

static unsigned char *download_twin(Bench *bench, const Twin *twin) {
    unsigned char *image = arena_alloc(&bench->arena, twin->bytes, 1);
    assert_ok(device_finish(&bench->device));
    assert_ok(DEVICE_CALL(&bench->device, download, image, twin->device, twin->bytes));
    return image;
}

static void compare_and_drop_twins(Bench *bench, const char *name) {
    for (size_t t = 0; t < bench->twin_count; ++t) {
        const Twin *twin = &bench->twins[t];
        const unsigned char *image = download_twin(bench, twin);
        for (size_t i = 0; i < twin->bytes; ++i) {
            if (image[i] != twin->host[i]) {
                fail_msg("%s on %s: byte %zd of buffer %zu is 0x%02x, and on the host 0x%02x", name,
                         bench->arch, (ptrdiff_t)(i - twin->start), t, image[i], twin->host[i]);
            }
        }
        device_release(&bench->device, twin->device);
    }
    bench->twin_count = 0;
}

typedef struct Spacing {
    int64_t rows, k, batch, ld, stride, offset;
} Spacing;

/* Even rounds are aligned, and the last needs several turns of each workgroup on a small device. */
static Spacing draw_layout(Bench *bench, bool across_k, int bits, int round) {
    Spacing layout = {.batch = 1 + round % 3};
    layout.rows = round == ROUNDS - 1 ? 150 : 1 + draw_below(bench, 40);
    layout.k = 1 + draw_below(bench, round == 2 ? 3000 : 400);
    const int64_t inner = across_k ? layout.rows : layout.k;
    const int64_t unit = bits == 6 ? 4 : 2;
    layout.ld = round % 2 ? (inner + 2 * unit - 1) / unit * unit : (inner + 31) / 32 * 32;
    layout.stride = layout.ld * ((across_k ? layout.k : layout.rows) + 1);
    layout.offset = round % 2;
    return layout;
}

static Twin *add_matrices(Bench *bench, const Spacing *layout, int bits) {
    return add_twin(bench, (size_t)(layout->batch * layout->stride * bits / 8),
                    (size_t)(layout->offset * ((bits + 7) / 8)));
}

/* The device's answer is the host's, to the letter. */
static void pack_both(Bench *bench, uint32_t operation, uint32_t input,
                      const ckrt_pack_args args[2], bool only_checks) {
    const ckrt_status status =
        (only_checks ? ckrt_check_host : ckrt_pack_host)(bench->table, operation, input, &args[0]);
    const char *said =
        status == CKRT_OK ? "" : arena_format(&bench->arena, "%s", ckrt_last_error());
    assert_true(status == CKRT_OK || strstr(said, "is not 2:4 sparse"));
    assert_refused((only_checks ? ckrt_check : ckrt_pack)(bench->library, operation, input,
                                                          &args[1], bench->device.stream),
                   status, said);
    bench->refusals += status != CKRT_OK;
}

/* Zeros of both signs, so that few fours have over two others. */
static void thin_out(Bench *bench, const ElementType *type, const Twin *source, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
        const int64_t choice = draw_below(bench, 32);
        if (choice > 3) {
            format_put(type, inside(source, false), i,
                       choice == 4 ? UINT64_C(1) << (type->bits - 1) : 0);
        }
    }
}

static void try_packing(Bench *bench, const OperationPlan *plan, uint32_t operation, uint32_t input,
                        int round) {
    const ckrt_preparation *preparation = &plan->table->prepare[input];
    const ElementType *type = plan->problem->types[input];
    const bool sparse = preparation->kind == CKRT_PREPARE_COMPRESS;
    const Spacing layout = draw_layout(bench, preparation->across_k, type->bits, round);
    ckrt_pack_args args[2] = {{.size = sizeof args[0],
                               .m = layout.rows,
                               .n = layout.rows,
                               .k = layout.k,
                               .batch = layout.batch,
                               .ld_source = layout.ld,
                               .stride_source = layout.stride,
                               .fp8_form = plan->table->fp8_form}};
    ckrt_pack_sizes sizes;
    assert_ok(ckrt_pack_size(bench->table, operation, input, &args[0], &sizes));
    const Twin *source = add_matrices(bench, &layout, type->bits);
    const Twin *packed = add_twin(bench, args[0].packed_bytes = sizes.packed_bytes, 0);
    const Twin *positions = add_twin(bench, args[0].positions_bytes = sizes.positions_bytes, 0);
    if (sparse && round % 3 != 0) {
        thin_out(bench, type, source, layout.batch * layout.stride);
    }
    upload_twins(bench);
    args[1] = args[0];
    for (int side = 0; side < 2; ++side) {
        args[side].source = inside(source, side);
        args[side].packed = inside(packed, side);
        args[side].positions = inside(positions, side);
    }
    pack_both(bench, operation, input, args, false);
    if (sparse) {
        for (int side = 0; side < 2; ++side) {
            args[side].prune = true;
            args[side].pruned = round < 4 ? inside(source, side) : NULL;
        }
        pack_both(bench, operation, input, args, false);
        pack_both(bench, operation, input, args, true);
    }
    compare_and_drop_twins(bench, plan->table->name);
}

/* Each stretch of the source has a size of its own; in round 0 some are not finite. */
static void fill_bf16(Bench *bench, uint16_t *source, int64_t count, int round) {
    int64_t exponent = 0;
    for (int64_t i = 0; i < count; ++i) {
        exponent = i % 300 == 0 ? draw_below(bench, 255) : exponent;
        const int64_t own = exponent - draw_below(bench, 20);
        source[i] = (uint16_t)((source[i] & 0x807f) | (own > 0 ? own : 0) << 7);
        if (round == 0 && draw_below(bench, 500) == 0) {
            source[i] = i % 2 ? 0xff80 : 0x7fc1;
        }
    }
}

/* Where both sides have NaN, they need not have the same one. */
static void excuse_nans(Bench *bench, const Twin *twin, const ElementType *type) {
    const unsigned char *image = download_twin(bench, twin) + twin->start;
    for (int64_t i = 0; format_bytes(type, i + 1) <= (int64_t)(twin->bytes - twin->start); ++i) {
        const uint64_t theirs = format_get(type, image, i);
        if (isnan(format_decode(type, theirs)) &&
            isnan(format_decode(type, format_get(type, inside(twin, false), i)))) {
            format_put(type, inside(twin, false), i, theirs);
        }
    }
}

static void try_quantizing(Bench *bench, const OperationPlan *plan, uint32_t operation, int round) {
    const Scaling *scaling = &plan->problem->scales[CKRT_A];
    const ElementType *type = plan->problem->types[CKRT_A];
    const Spacing layout =
        draw_layout(bench, plan->table->prepare[CKRT_A].across_k, type->bits, round);
    const int64_t scale_count = layout.rows * ((layout.k + 15) / 16) + 1;
    const Twin *source = add_matrices(bench, &layout, 16);
    const Twin *a = add_matrices(bench, &layout, type->bits);
    const Twin *scales = add_twin(bench, sizeof(float) * (size_t)(layout.batch * scale_count), 0);
    fill_bf16(bench, inside(source, false), layout.batch * layout.stride, round);
    upload_twins(bench);
    for (int side = 0; side < 2; ++side) {
        const ckrt_quantize_args args = {.size = sizeof args,
                                         .m = layout.rows,
                                         .k = layout.k,
                                         .batch = layout.batch,
                                         .source = inside(source, side),
                                         .ld_source = layout.ld,
                                         .stride_source = layout.stride,
                                         .a = inside(a, side),
                                         .lda = layout.ld,
                                         .stride_a = layout.stride,
                                         .a_scale = inside(scales, side),
                                         .ld_a_scale = round % 2,
                                         .step_a_scale = round % 2 * layout.rows,
                                         .stride_a_scale = scale_count,
                                         .fp8_form = plan->table->fp8_form};
        assert_ok(side ? ckrt_quantize(bench->library, operation, &args, bench->device.stream)
                       : ckrt_quantize_host(bench->table, operation, &args));
    }
    if (round == 0 || scaling->type->bits < 32) {
        excuse_nans(bench, a, type);
        excuse_nans(bench, scales, scaling->type);
    }
    compare_and_drop_twins(bench, plan->table->name);
}

static int try_operations(Bench *bench, const TargetPlan *target) {
    int tried = 0;
    for (uint32_t i = 0; i < bench->table->operation_count; ++i) {
        const OperationPlan *plan = &target->operations[i];
        for (uint32_t turn = 0; turn < 2 * ROUNDS; ++turn) {
            const ckrt_preparation *preparation = &plan->table->prepare[turn % 2];
            if (preparation->helper != 0 && preparation->kind >= CKRT_PREPARE_QUANTIZE_ROWS) {
                try_quantizing(bench, plan, i, (int)turn / 2);
            } else if (preparation->helper != 0) {
                try_packing(bench, plan, i, turn % 2, (int)turn / 2);
            }
            tried += preparation->helper != 0;
        }
    }
    return tried;
}

static void the_device_agrees_with_the_host(void **state) {
    Bench *bench = *state;
    const Planned planned = plan_section(&bench->arena, bench->arch, sections);
    assert_string_equal(planned.messages, "");
    const Target *target = planned.target->target;
    const bool present =
        device_open(&bench->arena, target, DEVICE_AUTO, bench->program, &bench->device) == CKRT_OK;
    assert_true(present || target->dialect->cuda_driver);
    const BuildRequest request = {.plan = planned.library,
                                  .jobs = 2,
                                  .only = (const Plan *[]){NULL},
                                  .only_count = 1,
                                  .arch = present ? ckrt_device_arch_for(&bench->device.ckrt,
                                                                         planned.target->table->api,
                                                                         target->name)
                                                  : NULL};
    Build build;
    Diagnostics diag = {.stream = stderr};
    assert_int_equal(build_library(&bench->arena, &request, &diag, &build), STATUS_DONE);
    if (build.targets->missing) {
        print_message("skipped: %s\n", build.targets->missing);
        skip();
    }
    for (size_t i = planned.target->kernel_count; i < planned.target->table->kernel_count; ++i) {
        assert_int_equal(build.targets->kernels[i].reading.resources.scratch_bytes, 0);
    }
    if (!present) {
        print_message("skipped: %zu helpers compile, but there is no %s GPU to run them\n",
                      planned.target->helper_count, target->name);
        skip();
    }
    const ckrt_options options = {.size = sizeof options, .driver = bench->device.driver_path};
    bench->table = &build.targets->table;
    assert_ok(ckrt_open(bench->table, &build.targets->code, bench->device.ckrt.ordinal, &options,
                        &bench->library));
    const int tried = try_operations(bench, planned.target);
    print_message("%s: %zu helpers agree in %d cases and %d refusals, on %s\n", target->name,
                  planned.target->helper_count, tried, bench->refusals, bench->device.ckrt.name);
    assert_true(tried >= 10 * ROUNDS);
    ckrt_close(bench->library);
    device_close(&bench->device);
}

int main(int argc, char **argv) {
    setenv("CKSIM_CUS", "1", 0);
    int failed = argc < 2;
    for (int i = 1; i < argc; ++i) {
        Bench bench = {.program = argv[0], .arch = argv[i], .seed = 31};
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(the_device_agrees_with_the_host, &bench)};
        failed |= cmocka_run_group_tests_name(argv[i], tests, NULL, NULL);
        arena_free(&bench.arena);
    }
    return failed;
}
