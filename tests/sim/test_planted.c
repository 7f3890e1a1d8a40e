/* Breaks generated kernels, one way for each check, and expects `ckgen verify` to say so. The edits
 * match machine instructions, so they outlive changes to the templates. */
#include "snippet.h"

#include <stdlib.h>

typedef struct Fault {
    const char *edit;   /* for sed -E, on the kernel's assembly */
    const char *report; /* the start of cksim's */
    const char *detail;
} Fault;

typedef struct Subject {
    const char *arch, *keys, *shape, *environment;
} Subject;

static const char *verify(Fixture *fixture, const Subject *subject, const char *edit, int status) {
    setenv("PLANTER_EDIT", edit, 1);
    return fixture_run(fixture, status,
                       "rm -rf planted && XDG_CACHE_HOME=$PWD/planted %s '%s' verify subject.ini "
                       "--plain --device sim --shape %s --compiler '%s'",
                       subject->environment, CKGEN_PROGRAM, subject->shape, PLANTER);
}

static void expect_caught(Fixture *fixture, const Subject *subject, const Fault *faults,
                          size_t count) {
    setenv("PLANTER_CLANG", find_clang(fixture, subject->arch), 1);
    setenv("PLANTER_FOLDER", fixture->folder, 1);
    fixture_write(fixture, "subject.ini",
                  arena_format(&fixture->arena,
                               "[library]\nname = subject\narch = %s\n"
                               "[gemm.product]\ntype = bf16\nfallback = no\n%s\n",
                               subject->arch, subject->keys));
    assert_says(verify(fixture, subject, "", 0), "passed");
    for (const Fault *fault = faults; fault < faults + count; ++fault) {
        const char *said = verify(fixture, subject, fault->edit, 1);
        assert_says(said, fault->report);
        assert_says(said, fault->detail);
        assert_says(said, ", workgroup (");
        assert_says(said, ".hip:");
    }
}

/* For where an edit changes the count of LDS instructions. */
#define NO_PARTIAL_LDS_WAITS "s/lgkmcnt\\([0-9]+\\)/lgkmcnt(0)/;"
/* Puts code before each such instruction. \1 and \2 are its descriptor's first and last register.
 */
#define BEFORE(opcode, code) "s/^\\s*" opcode ".* s\\[([0-9]+):([0-9]+)\\].*/" code "\\n&/"
#define WHOLE_FILE ":more; $!{N; b more};"

static void faults_of_one_tile(void **state) {
    static const Subject subject = {
        "gfx942", "tile = 64x64x64\nwaves = 2x2\nstages = 1\ngrid = tiled", "100x128x256", ""};
    /* clang-format off */
    static const Fault faults[] = {
        {BEFORE("buffer_load", "s_mov_b32 s[\\2-1], 0x7fffffff"), "access out of bounds", "of an allocation of"},
        {BEFORE("buffer_load", "s_mov_b32 s[\\2-1], 6"), "ambiguous range check", "devices and the guides differ"},
        {"s/(amdhsa_group_segment_fixed_size) .*/\\1 1024/", "LDS access out of bounds", "which has 1024"},
        {NO_PARTIAL_LDS_WAITS "s/ds_write.*/s_nop 0/", "use of an unwritten value", "of LDS"},
        {"s/(v_mfma.*, [av])\\[[0-9]+:[0-9]+\\]/\\1[252:255]/", "use of an unwritten value", "252\n"},
        {"s/s_waitcnt vmcnt.*/s_nop 0/", "missing s_waitcnt", "vmcnt("},
        {"s/s_waitcnt lgkmcnt\\([1-9].*/s_nop 0/", "missing s_waitcnt", "lgkmcnt("},
        {"s/s_barrier/s_nop 0/", "LDS race", "with no barrier since"},
        {WHOLE_FILE "s/s_waitcnt lgkmcnt\\(0\\)\\n((\\s*[;.][^\\n]*\\n)*\\s*s_barrier)/s_nop 0\\n\\1/g",
         "LDS race", "with no s_waitcnt before the barrier"},
        /* The first wave alone meets one more barrier. */
        {"s/^gemm_\\w+:/&\\nv_readfirstlane_b32 s101, v0/;"
         "s/^\\s*s_endpgm/s_cmp_eq_u32 s101, 0\\ns_cbranch_scc0 1f\\ns_barrier\\n1: &/",
         "unmatched barrier", "ended without reaching it"},
        /* As inline assembly would, it takes a sum at once. */
        {"s/^\\s*v_mfma\\w+ ([av])\\[([0-9]+).*/&\\nds_write_b32 v0, \\1\\2/", "too few wait states", "v_mfma"},
        /* The waves store their rows of C over each other's. */
        {"s/^\\s*global_store\\w+ v\\[([0-9]+).*/v_and_b32 v\\1, ~0x3000, v\\1\\n&/",
         "race between waves", "with no barrier since"},
        /* Neighbouring tiles of C fall on each other. */
        {BEFORE("buffer_store", "s_andn2_b32 s\\1, s\\1, 0x80") ";" BEFORE("global_store", "s_andn2_b32 s\\1, s\\1, 0x80") ";"
         "s/^\\s*global_store\\w+ v\\[([0-9]+).*/v_and_b32 v\\1, ~0x80, v\\1\\n&/",
         "race between workgroups", "nothing orders the two"},
    };
    /* clang-format on */
    expect_caught(*state, &subject, faults, COUNT_OF(faults));
}

/* After taking its ticket, each part waits for the other two. */
#define SPIN                                                                                     \
    "s/^\\s*global_atomic_add (v[0-9]+), (v[0-9]+), v[0-9]+, (s\\[[0-9:]+\\]).*/"                \
    "v_mov_b32 v254, \\2\\n&\\n1: global_load_dword v255, v254, \\3 sc1\\ns_waitcnt vmcnt(0)\\n" \
    "v_cmp_gt_u32 s[100:101], 3, v255\\ns_cmp_lg_u64 s[100:101], 0\\ns_cbranch_scc1 1b/"

static void faults_of_split_k(void **state) {
#define SPLIT "tile = 64x64x64\nwaves = 2x2\ngrid = splitk\nsplit_k = 3\nreduction = "
    static const Subject several_l2s = {"gfx942", SPLIT "ordered", "100x128x1024", ""};
    static const Subject one_l2 = {"gfx90a", SPLIT "ordered", "100x128x1024", ""};
    static const Subject one_cu = {"gfx942", SPLIT "unordered", "512x512x384", "CKSIM_CUS=1"};
    /* clang-format off */
    static const Fault on_several[] = {
        {"s/(buffer_store.*) sc1/\\1/", "possibly stale data", "with no release"},
        {"s/(buffer_load.*) sc1/\\1/", "possibly stale data", "no acquire follows"},
        /* Every part takes itself for the last. */
        {"s/^\\s*global_atomic_add (v[0-9]+),.*/&\\ns_waitcnt vmcnt(0)\\nv_mov_b32 \\1, 2/", "race between workgroups", "nothing orders the two"},
    };
    static const Fault on_one[] = {{"s/(buffer_load.*) glc/\\1/", "possibly stale data", "buffer_wbinvl1_vol"}};
    static const Fault waits[] = {{SPIN, "deadlock", "cannot start"}};
    /* clang-format on */
    expect_caught(*state, &several_l2s, on_several, COUNT_OF(on_several));
    expect_caught(*state, &one_l2, on_one, COUNT_OF(on_one));
    /* A counter that stays where it is spoils the next launch. */
    assert_says(verify(*state, &one_l2, "s/global_store_dword v.*/s_nop 0/", 1), "random pass");
    expect_caught(*state, &one_cu, waits, COUNT_OF(waits));
    /* Where all fit, the same waiting is sound. */
    const Subject roomy = {"gfx942", SPLIT "unordered", "100x128x1024", "CKSIM_CUS=12"};
    assert_says(verify(*state, &roomy, SPIN, 0), "passed");
}

/* The first wave counts the launches in a global variable, with a plain load and store. */
#define COUNT_LAUNCHES                                                                             \
    "s/^gemm_\\w+:/&\\nv_readfirstlane_b32 s101, v0/;"                                             \
    "s/^\\s*s_endpgm/s_cmp_eq_u32 s101, 0\\ns_cbranch_scc0 1f\\ns_waitcnt 0\\ns_mov_b64 exec, "    \
    "1\\ns_getpc_b64 s[0:1]\\n"                                                                    \
    "s_add_u32 s0, s0, launches@rel32@lo+4\\ns_addc_u32 s1, s1, launches@rel32@hi+12\\nv_mov_b32 " \
    "v0, 0\\n"                                                                                     \
    "global_load_dword v1, v0, s[0:1]\\ns_waitcnt 0\\nv_add_u32 v1, 1, v1\\nglobal_store_dword "   \
    "v0, v1, s[0:1]\\n1: &/;"                                                                      \
    "$a .data\\n.p2align 2\\nlaunches: .long 0"

static void faults_of_two_streams(void **state) {
    static const char keys[] = "tile = 64x64x64\nwaves = 2x2\nstages = 1\ngrid = tiled";
    static const Subject two_streams = {"gfx942", keys, "64x64x128 --with repeats=2", ""};
    static const Subject one_stream = {"gfx942", keys, "64x64x128", ""};
    static const Fault shares[] = {
        {COUNT_LAUNCHES, "race between streams", "no event or synchronisation"}};
    expect_caught(*state, &two_streams, shares, COUNT_OF(shares));
    assert_says(verify(*state, &one_stream, COUNT_LAUNCHES, 0), "passed");
}

/* verify turns the strict checks on, and CKSIM_CHECKS takes from those. */
static void faults_of_packed_f32(void **state) {
#define AT_END(op_sel)                                                                      \
    "s/^\\s*s_endpgm/s_nop 15\\ns_waitcnt 0\\nv_pk_fma_f32 v[0:1], v[0:1], v[0:1], v[0:1] " \
    "op_sel:" op_sel "\\n&/"
    static const char keys[] = "tile = 64x64x64\nwaves = 2x2\nstages = 1\ngrid = tiled";
    static const Subject subject = {"gfx950", keys, "64x64x128", "CKSIM_CHECKS=-hazard"};
    static const Subject lenient = {"gfx950", keys, "64x64x128", "CKSIM_CHECKS=-strict"};
    static const Fault faults[] = {
        {AT_END("[0,1,0]"), "misread packed operand", "source 1"},
        {AT_END("[0,0,1]"), "misread packed operand", "this check is strict"},
    };
    expect_caught(*state, &subject, faults, COUNT_OF(faults));
    assert_says(verify(*state, &lenient, faults[1].edit, 0), "passed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_of_one_tile),
        cmocka_unit_test(faults_of_split_k),
        cmocka_unit_test(faults_of_two_streams),
        cmocka_unit_test(faults_of_packed_f32),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
