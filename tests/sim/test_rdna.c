/* What RDNA's guides say of instructions and forms that compilers seldom emit, and how HIP shows
 * these devices. */
#include "snippet.h"

#include <string.h>

/* The body leaves a value in v3. The input's bytes count from 0, modulo 256. */
typedef struct Value {
    const char *body;
    unsigned lane;
    uint32_t expected;
} Value;

static void expect_values(Fixture *fixture, const char *arch, const Value *values, size_t count) {
    static uint8_t input[SNIPPET_BUFFER_BYTES];
    static uint32_t output[SNIPPET_BUFFER_BYTES / 4];
    for (size_t i = 0; i < sizeof input; ++i) {
        input[i] = (uint8_t)i;
    }
    Snippets snippets = {.arch = arch};
    for (size_t i = 0; i < count; ++i) {
        snippets_add(
            &snippets,
            arena_format(&fixture->arena,
                         "v_mov_b32 v3, 0x11112222; %s; s_wait_idle; s_mov_b32 exec_lo, -1;"
                         "global_store_b32 v1, v3, s[6:7]",
                         values[i].body));
    }
    snippets_load(&snippets, fixture);
    unsigned failures = 0;
    for (unsigned i = 0; i < count; ++i) {
        const char *report =
            snippets_run(&snippets, i, (SnippetRun){.input = input, .output = output});
        if (report || output[values[i].lane] != values[i].expected) {
            print_error("%s on %s gives 0x%x, not 0x%x\n%s\n", values[i].body, arch,
                        output[values[i].lane], values[i].expected, report ? report : "");
            ++failures;
        }
    }
    snippets_free(&snippets);
    assert_int_equal(failures, 0);
}

#define BUFFER(word_3, bytes) "s_mov_b32 s11, " word_3 "; s_mov_b32 s10, " bytes ";"
#define RAW(bytes) BUFFER("0x31004000", bytes) "s_mov_b32 s12, 8;"
#define FILL(value) ".irp r, 8, 9, 10, 11, 12, 13, 14, 15; v_mov_b32 v\\r, " value "; .endr;"

/* clang-format off */
static void values_on_both(void **state) {
    static const Value values[] = {
        {RAW("16") "buffer_load_b32 v3, v1, s[8:11], s12 offen", 1, 0x0f0e0d0c},
        {RAW("16") "buffer_load_b32 v3, v1, s[8:11], s12 offen", 2, 0},
        {RAW("15") "buffer_load_b64 v[3:4], v2, s[8:11], s12 offen", 0, 0x0b0a0908},
        {RAW("15") "buffer_load_b64 v[2:3], v2, s[8:11], s12 offen", 0, 0},
        /* CDNA's raw descriptor means a structured buffer here, and its stride is 0. */
        {BUFFER("0x20000", "256") "buffer_load_b32 v3, v1, s[8:11], null offen", 1, 0},
        {BUFFER("0x21004000", "1") "buffer_load_b32 v3, v1, s[8:11], null offen", 1, 0x07060504},
        {BUFFER("0x11004000", "2") "s_or_b32 s9, s9, 0x80000; buffer_load_b32 v3, v0, s[8:11], null idxen", 1, 0x0b0a0908},
        {BUFFER("0x11004000", "2") "s_or_b32 s9, s9, 0x80000; buffer_load_b32 v3, v0, s[8:11], null idxen", 2, 0},
        {"global_load_d16_hi_i8 v3, v1, s[4:5] offset:128", 0, 0xff802222},
        {"ds_store_b32 v1, v0; ds_load_u16_d16 v3, v1", 5, 0x11110005},
        {"v_mov_b32 v4, 7; v_dual_mov_b32 v3, v4 :: v_dual_mov_b32 v4, v3; v_sub_nc_u32 v3, v4, v3", 0, 0x1111221b},
        {"s_mov_b32 exec_lo, 1; v_permlanex16_b32 v3, v0, 3, 0 op_sel:[1,0]", 0, 19},
        {"s_mov_b32 exec_lo, 1; v_permlanex16_b32 v3, v0, 3, 0 op_sel:[0,1]", 0, 0},
        {"s_mov_b32 exec_lo, 1; v_mov_b32_dpp v3, v0 dpp8:[6,0,0,0,0,0,0,0] fi:1", 0, 6},
        {"s_mov_b32 exec_lo, 1; v_mov_b32_dpp v3, v0 dpp8:[6,0,0,0,0,0,0,0]", 0, 0},
        {"v_add3_u32_e64_dpp v3, v0, v0, v1 row_xmask:1", 4, 25},
        {"v_readlane_b32 s12, v0, 37; v_mov_b32 v3, s12", 0, 5},
        {"v_mov_b32 v4, 9; s_mov_b32 m0, 2; v_movrels_b32 v3, v2", 0, 9},
        {"s_mov_b32 m0, 1; v_movreld_b32 v2, v0", 6, 6},
        {"s_mov_b32 s12, 0x40003c00; s_cvt_hi_f32_f16 s12, s12; s_fmamk_f32 s12, s12, 0x40400000, s12; v_mov_b32 v3, s12", 0, 0x41000000},
        {"s_mov_b32 s12, -1; s_add_f16 s12, 1.0, 0.5; v_mov_b32 v3, s12", 0, 0x3e00},
        {"v_mov_b32 v4, 0x40003c00; v_dot2_f32_f16 v3, v4, 2.0, 0 op_sel_hi:[1,0,1]", 0, 0x40c00000},
    };
    expect_values(*state, "gfx1151", values, COUNT_OF(values));
    expect_values(*state, "gfx1201", values, COUNT_OF(values));
}

static void values_on_rdna3(void **state) {
    static const Value values[] = {
        {BUFFER("0x30000000", "256") "buffer_load_b32 v3, v1, s[8:11], null offen", 1, 0},
        {"v_add_nc_u16 v3.h, v3.l, v0.l", 1, 0x22232222},
        {"v_swap_b16 v3.h, v3.l", 0, 0x22221111},
        {FILL("0x3c003c00") "v_mov_b32 v16, 0x40001234; v_wmma_f16_16x16x16_f16 v[16:23], v[8:15], v[8:15], v[16:23] op_sel:[0,0,1];"
         "v_mov_b32 v3, v16", 0, 0x4c801234},
    };
    expect_values(*state, "gfx1100", values, COUNT_OF(values));
}

static void values_on_rdna4(void **state) {
    static const Value values[] = {
        {".long 0x7f063903", 0, 0x22222222}, /* v_mov_b16 v3.h, v3.l, which this assembler cannot spell */
        {"s_load_i8 s12, s[4:5], 131; s_wait_kmcnt 0; v_mov_b32 v3, s12", 0, 0xffffff83},
        {"s_mov_b32 exec_lo, 0; v_s_rcp_f32 s12, 4.0; s_mov_b32 exec_lo, 1; v_mov_b32 v3, s12", 0, 0x3e800000},
        {"v_mov_b32 v4, 0x7e00; v_cvt_f32_fp8_e64 v3, v4 byte_sel:1", 0, 0x43e00000},
        {"v_cvt_pk_fp8_f32 v3, 0x7f800000, 1.0", 0, 0x1111387f},
        {"s_setreg_imm32_b32 hwreg(1, 23, 1), 1; v_cvt_pk_fp8_f32 v3, 0x7f800000, 1.0", 0, 0x1111387e},
        {"v_lshlrev_b32 v4, 4, v0; global_load_tr_b128 v[3:6], v4, s[4:5]", 9, 0x93928382},
        {"v_lshlrev_b32 v4, 3, v0; global_load_tr_b64 v[2:3], v4, s[4:5]", 9, 0x79716961},
        /* 8 even products are -2, and 8 odd ones 1; C is -|4|. */
        {FILL("0x3c003c00") ".irp r, 8, 9, 10, 11; v_mov_b32 v\\r, 0x3c004000; .endr; .irp r, 16, 17, 18, 19, 20, 21, 22, 23; v_mov_b32 v\\r, 4.0; .endr;"
         "v_wmma_f32_16x16x16_f16 v[16:23], v[8:11], v[12:15], v[16:23] neg_lo:[1,0,1] neg_hi:[0,0,1]; v_mov_b32 v3, v16", 0, 0xc1400000},
        {FILL("0x7fffffff") "v_wmma_i32_16x16x16_iu8 v[16:23], v[8:9], v[8:9], v[8:15] clamp; v_mov_b32 v3, v16", 0, 0x7fffffff},
        {FILL("0x3c003c00") "v_wmma_f16_16x16x16_f16 v[3:6], v[8:11], v[8:11], 1.0", 0, 0x4c404c40},
    };
    expect_values(*state, "gfx1201", values, COUNT_OF(values));
}
/* clang-format on */

/* Lanes 0 to 7 of a wide read are served together on RDNA4, but on RDNA3 lanes 0 to 3 go with 20 to
 * 23. Here each four lanes read the same 64 bytes, but lanes 4 to 7 and 24 to 27 those in the next
 * row of the banks. Lanes 8 to 11 and 28 to 31 are idle. */
static void banks_differ_between_the_families(void **state) {
    static const struct {
        const char *arch;
        uint64_t conflicts;
    } families[] = {{"gfx1100", 2}, {"gfx1201", 1}};
    for (size_t i = 0; i < COUNT_OF(families); ++i) {
        Snippets snippets = {.arch = families[i].arch};
        snippets_add(&snippets,
                     "v_and_b32 v3, 3, v0; v_lshlrev_b32 v3, 4, v3; s_mov_b32 exec_lo, 0xf0000f0;"
                     "v_add_nc_u32 v3, 128, v3; s_mov_b32 exec_lo, 0xffff0ff;"
                     "ds_load_b128 v[4:7], v3");
        snippets_load(&snippets, *state);
        take_counter("lds_cycles");
        assert_null(snippets_run(&snippets, 0, (SnippetRun){0}));
        assert_int_equal(take_counter("lds_conflict_cycles"), families[i].conflicts);
        snippets_free(&snippets);
    }
}

static int attribute(int which) {
    int value = -1;
    assert_hip(hipDeviceGetAttribute(&value, which, 0));
    return value;
}

static void hip_counts_workgroup_processors(void **state) {
    enum { INTEGRATED = 16, THREADS_A_MULTIPROCESSOR = 57, MULTIPROCESSORS = 63, WARP_SIZE = 87 };
    enum { PROPERTIES_BYTES = 1472, ARCH_NAME_AT = 1160 };
    static const struct {
        const char *arch;
        int multiprocessors, integrated;
    } devices[] = {{"gfx1100", 48, 0}, {"gfx1151", 20, 1}, {"gfx1201", 32, 0}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(devices); ++i) {
        char properties[PROPERTIES_BYTES];
        assert_hip(cksim_set_device(devices[i].arch, 0));
        assert_hip(hipGetDevicePropertiesR0600(properties, 0));
        assert_string_equal(properties + ARCH_NAME_AT, devices[i].arch);
        assert_int_equal(attribute(WARP_SIZE), 32);
        assert_int_equal(attribute(MULTIPROCESSORS), devices[i].multiprocessors);
        assert_int_equal(attribute(THREADS_A_MULTIPROCESSOR), 2048);
        assert_int_equal(attribute(INTEGRATED), devices[i].integrated);
    }
}

static void generic_code_runs_on_its_family(void **state) {
    Snippets snippets = {.arch = "gfx11-generic"};
    snippets_add(&snippets, "");
    snippets_load(&snippets, *state);
    assert_null(snippets_run(&snippets, 0, (SnippetRun){0}));
    snippets_free(&snippets);
    assert_hip(cksim_set_device("gfx1201", 0));
    assert_refused(hipModuleLoad(&snippets.module, "snippets.co"), hipErrorNoBinaryForGpu,
                   "the code is for gfx11-generic, but the device is gfx1201");
    assert_hip(cksim_set_device("gfx1153", 0));
    assert_hip(hipModuleLoad(&snippets.module, "snippets.co"));
    assert_null(snippets_run(&snippets, 0, (SnippetRun){0}));
    snippets_free(&snippets);
}

static void times_are_refused(void **state) {
    Snippets snippets = {.arch = "gfx1201"};
    snippets_add(&snippets, "");
    snippets_load(&snippets, *state);
    assert_hip(cksim_set("CKSIM_TIMING", "1"));
    const char *report = snippets_run(&snippets, 0, (SnippetRun){0});
    assert_hip(cksim_set("CKSIM_TIMING", "0"));
    assert_non_null(report);
    assert_says(report, "no timing model of gfx1201");
    assert_int_equal(take_counter("modelled_cycles"), 0);
    snippets_free(&snippets);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_on_both),
        cmocka_unit_test(values_on_rdna3),
        cmocka_unit_test(values_on_rdna4),
        cmocka_unit_test(banks_differ_between_the_families),
        cmocka_unit_test(hip_counts_workgroup_processors),
        cmocka_unit_test(generic_code_runs_on_its_family),
        cmocka_unit_test(times_are_refused),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
