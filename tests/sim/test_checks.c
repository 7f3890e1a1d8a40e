/* The checks within one workgroup. Each fault stands beside its nearest correct kernel. */
#include "snippet.h"

#define EXPECT(pairs) expect_pairs(*state, pairs, COUNT_OF(pairs))
#define LOAD(reg) "global_load_dword " reg ", v1, s[4:5];"
#define STORE(reg) "global_store_dword v1, " reg ", s[6:7];"
#define LDS_WAIT "s_waitcnt lgkmcnt(0);"
#define TO_LDS "s_mov_b32 m0, 0; s_nop 0; buffer_load_dword v1, s[8:11], 0 offen lds;"
#define SECOND_WAVE "s_cmp_eq_u32 s3, 1; s_cbranch_scc0 1f;"
/* v3 is the address of the same lane in the other of two waves. */
#define OTHER "v_xor_b32 v3, 256, v1;"

/* clang-format off */
static void bounds(void **state) {
    static const Pair pairs[] = {
        {"gfx942", "v_mov_b32 v3, {32764|32765}; global_load_dword v4, v3, s[4:5]",
         "it loads 4 bytes at offset 32765 of an allocation of 32768 bytes", 1, 1},
        {"gfx942", "global_store_dword v1, v0, s[6:7] {|offset:-4}", "stores 4 bytes at offset -4", 1, 1},
        {"gfx942", "{|s_mov_b64 s[4:5], 0;}" LOAD("v3"), "which is in no allocation", 1, 1},
        {"gfx942", "ds_write_b32 v1, v0 offset:{3840|3844}", "at 4096 of LDS, which has 4096", 1, 1},
        {"gfx942", "scratch_store_dword v2, v0, off offset:{12|16}", "at 16 of scratch", 1, 1},
        {"gfx942", "{|ds_gws_init v0 gds}", "cksim does not know", 1, 1},
        {"gfx942", "{|s_trap 2}", "the kernel trapped", 1, 1},
    };
    EXPECT(pairs);
}

static void waits(void **state) {
    static const Pair pairs[] = {
        {"gfx942", LOAD("v3") "{s_waitcnt vmcnt(0)|};" STORE("v3"), "it reads v3 while a load", 1, 1},
        {"gfx942", LOAD("v3") LOAD("v4") "s_waitcnt vmcnt({1|2});" STORE("v3"), "vmcnt(1) must", 1, 1},
        {"gfx942", LOAD("v3") "{" STORE("v0") "|} s_waitcnt vmcnt(1);" STORE("v3"), "vmcnt(0) must", 1, 1},
        {"gfx942", LOAD("v3") "{" LOAD("v3") "|v_mov_b32 v3, 0}", "it writes v3", 1, 1},
        {"gfx942", LOAD("v3") "s_waitcnt {vmcnt|lgkmcnt}(0); ds_read_b32 v3, v1", "it writes v3", 1, 1},
        {"gfx942", LOAD("v3") ".rept {63|62};" LOAD("v4") ".endr;" STORE("v3"), "vmcnt(62)", 1, 1},
        {"gfx942", "s_mov_b64 exec, 1;" LOAD("v3") "s_mov_b64 exec, {2|3}; v_mov_b32 v3, 0", "lane 0", 1, 1},
        {"gfx942", "ds_write_b32 v1, v0; ds_read_b32 v3, v1; ds_read_b32 v4, v1; s_waitcnt lgkmcnt(1);"
         STORE("{v3|v4}"), "lgkmcnt(0) must", 1, 1},
        /* Scalar loads return in any order. */
        {"gfx942", "s_load_dword s12, s[4:5], 0; s_load_dword s13, s[4:5], 4; s_waitcnt lgkmcnt({0|1});"
         "v_mov_b32 v3, s12", "it reads s12", 1, 1},
        {"gfx942", TO_LDS "{s_waitcnt vmcnt(0)|}; ds_read_b32 v3, v1", "byte 0 of LDS while a load", 1, 1},
        {"gfx942", TO_LDS "ds_write_b32 v1, v0 offset:{256|252}", "it writes byte 252 of LDS", 1, 1},
    };
    EXPECT(pairs);
}

static void lds_races(void **state) {
    static const Pair pairs[] = {
        {"gfx942", OTHER "ds_write_b32 v1, v0;" LDS_WAIT "{s_barrier|}; ds_read_b32 v4, v3", "with no barrier since", 1, 2},
        {"gfx942", OTHER "ds_write_b32 v1, v0; {" LDS_WAIT "|} s_barrier; ds_read_b32 v4, v3",
         "which wave 1 wrote with no s_waitcnt before the barrier", 1, 2},
        {"gfx942", OTHER "ds_read_b32 v4, v3; {" LDS_WAIT "|} s_barrier; ds_write_b32 v1, v0",
         "which wave 1 read with no s_waitcnt", 1, 2},
        /* A wait that comes late is good after the next barrier. */
        {"gfx942", OTHER "ds_write_b32 v1, v0; s_barrier;" LDS_WAIT "{s_barrier|}; ds_read_b32 v4, v3", "LDS race", 1, 2},
        {"gfx942", "ds_write_b8 v0, v0; ds_read_{u8|u16} v4, v0", "LDS race", 1, 16},
        {"gfx942", "v_mov_b32 v3, {7|s3}; ds_write_b32 v2, v3", "it writes byte 0, which wave 0 wrote", 1, 2},
        {"gfx942", "ds_write_b32 v1, v2;" LDS_WAIT "s_barrier; ds_add_u32 v2, v0;" LDS_WAIT
         "{s_barrier|}; ds_read_b32 v3, v2", "LDS race", 1, 4},
        {"gfx942", OTHER "s_lshl_b32 m0, s3, 8; s_nop 0; buffer_load_dword v1, s[8:11], 0 offen lds; s_barrier;"
         "s_waitcnt {vmcnt|lgkmcnt}(0); s_barrier; ds_read_b32 v4, v3", "wrote with no s_waitcnt", 1, 2},
        {"gfx942", "ds_read_b32 v4, v1;" LDS_WAIT "{s_barrier|};" SECOND_WAVE TO_LDS "1:", "read with no barrier since", 1, 2},
        /* Ping-pong: barriers pair by count, wherever they are. */
        {"gfx942", OTHER "s_cmp_eq_u32 s3, 0; s_cbranch_scc1 1f; s_barrier; ds_read_b32 v4, v3; 1:;"
         "ds_write_b32 v1, v0;" LDS_WAIT "s_barrier; {s_cbranch_scc0 2f; s_barrier; 2:|}",
         "barrier number 2, but wave 0", 1, 2},
        {"gfx942", "s_cmp_eq_u32 s3, 0; s_cbranch_scc1 1f; s_barrier; 1:", NULL, 1, 2},
        {"gfx942", "s_cmp_eq_u32 s3, 0; 1:; {|s_cbranch_scc1 1b}; s_barrier",
         "the barrier at which 3 other waves wait cannot complete", 1, 4},
    };
    EXPECT(pairs);
}

#define ONES "v_mov_b32 v4, 1; v_mov_b32 v5, 1; v_mov_b32 v6, 1; v_mov_b32 v7, 1;"
#define ROW_0_UNWRITTEN "s_mov_b64 exec, -2;" ONES "s_mov_b64 exec, -1; v_mov_b32 v6, 1; v_mov_b32 v7, 1; s_nop 4;"

static void unwritten_values(void **state) {
    static const Pair pairs[] = {
        {"gfx942", "v_add_u32 v3, v0, {v0|v9};" STORE("v3"), "never written, such as v9", 1, 1},
        {"gfx942", "v_and_b32 v3, {0|1}, v9;" STORE("v3"), "what it sends to memory", 1, 1},
        {"gfx942", "v_{and_b32|mul_f32} v3, 0, v9;" STORE("v3"), "such as v9", 1, 1},
        {"gfx942", "v_lshlrev_b32 v3, 16, v9; global_store_short{|_d16_hi} v1, v3, s[6:7]", "such as v9", 1, 1},
        {"gfx942", "s_mov_b64 exec, 5; v_mov_b32 v3, 1; s_mov_b64 exec, {4|6};" STORE("v3"), "lane 1", 1, 1},
        {"gfx942", "v_and_b32 v3, 4, {v0|v9}; ds_write_b32 v3, v0", "its address depends", 1, 1},
        {"gfx942", "s_cmp_eq_u32 {s2|s20}, 0; s_cbranch_scc1 1f; s_nop 0; 1:", "the branch depends", 1, 1},
        {"gfx942", "v_cmpx_eq_u32 vcc, 0, {v0|v9};" STORE("v0"), "its set of active lanes", 1, 1},
        {"gfx942", "ds_write_{b32|b16} v1, v0; ds_read_b32 v3, v1;" LDS_WAIT STORE("v3"), "byte 2 of LDS", 1, 1},
        {"gfx942", "ds_write_b32 v1, {v0|v9}; ds_read_b32 v3, v1;" LDS_WAIT STORE("v3"), "such as v9", 1, 1},
        {"gfx942", "ds_write_b32 v1, v0; v_mov_b32 v4, v1; ds_read2_b32 v[4:5], v4 offset1:64;" LDS_WAIT
         STORE("{v4|v5}"), "byte 256 of LDS", 1, 1},
        {"gfx942", "{scratch_store_dword v2, v0, off|}; scratch_load_dword v3, v2, off; s_waitcnt vmcnt(0);"
         STORE("v3"), "byte 0 of scratch", 1, 1},
        {"gfx942", "global_load_dword v3, v1, s[{4:5|6:7}] offset:512; s_waitcnt vmcnt(0);" STORE("v3"),
         "offset 512 of an allocation of 32768 bytes", 1, 1},
        {"gfx942", "{|s_mov_b64 s[8:9], s[6:7];}" TO_LDS "s_waitcnt vmcnt(0); ds_read_b32 v3, v1;" LDS_WAIT
         STORE("v3"), "offset 0 of an allocation", 1, 1},
        {"gfx942", "global_atomic_{swap|add} v1, v0, s[6:7]", "the atomic's result", 1, 1},
        /* Lane 0 of A feeds only row 0 of D, which is in the first of its registers. */
        {"gfx942", ROW_0_UNWRITTEN "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], 0; s_nop 7;"
         STORE("{v9|v8}"), "such as v4", 1, 1},
    };
    EXPECT(pairs);
}

#define F16 "v_mfma_f32_16x16x16_f16 "
#define OLD_F16 "v_mfma_f32_16x16x16f16 "
#define FIRST(name, d) ONES "s_nop 1;" name d ", v[4:5], v[6:7], 0;"
#define PACKED_FMA(second, modifiers) "v_pk_fma_f32 v[12:13], v[4:5], " second ", v[6:7] " modifiers
#define SWAP_32 "v_permlane32_swap_b32 v4, v5;"
#define SWAP_16 "v_permlane16_swap_b32 v4, v6;"

static void wait_states(void **state) {
    static const Pair pairs[] = {
        {"gfx908", OLD_F16 "a[0:3], v[4:5], v[6:7], a[0:3];" "s_nop {9|8}; v_accvgpr_read_b32 v3, a0", "needs 10 ", 1, 1},
        {"gfx908", ONES "v_accvgpr_write_b32 a0, 0; s_nop {2|1}; v_accvgpr_read_b32 v3, a0", "needs 3 ", 1, 1},
        {"gfx90a", FIRST(OLD_F16, "v[8:11]") "s_nop {10|9};" STORE("v8"), "needs 11 ", 1, 1},
        {"gfx90a", FIRST("v_mfma_f64_16x16x4f64 ", "v[8:15]") "s_nop 15; s_nop {1|0};" STORE("v8"), "needs 18 ", 1, 1},
        {"gfx942", FIRST(F16, "v[8:11]") "s_nop {6|5}; v_mov_b32 v3, v11",
         "needs 7 after an instruction that it depends on, and has 6", 1, 1},
        {"gfx942", FIRST(F16, "v[8:11]") F16 "v[12:15], v[4:5], v[6:7], v[{8:11|10:13}]", "needs 5 ", 1, 1},
        {"gfx942", FIRST(F16, "v[8:11]") F16 "v[12:15], v[{4:5|8:9}], v[6:7], 0", "needs 7 ", 1, 1},
        {"gfx942", ONES "s_nop {1|0};" F16 "v[8:11], v[4:5], v[6:7], 0", "needs 2 ", 1, 1},
        {"gfx942", F16 "v[12:15], v[4:5], v[6:7], v[8:11]; s_nop {2|1}; v_mov_b32 v8, 0", "needs 3 ", 1, 1},
        /* Two more matrix instructions take as long as the wait. */
        {"gfx942", FIRST(F16, "v[8:11]") ".rept {2|1};" F16 "v[12:15], v[4:5], v[6:7], 0; .endr;"
         "v_mov_b32 v3, v8", "needs 7 ", 1, 1},
        /* Only the second way into the loop's head is too short. */
        {"gfx942", "s_mov_b32 s12, 2; 1:; v_mov_b32 v3, v8;" FIRST(F16, "v[8:11]") "s_nop {3|2};"
         "s_sub_u32 s12, s12, 1; s_cmp_eq_u32 s12, 0; s_cbranch_scc0 1b", "needs 7 ", 1, 1},
        {"gfx942", "v_readfirstlane_b32 s12, v2; s_nop {4|3}; buffer_load_dword v3, v1, s[8:11], s12 offen", "needs 5 ", 1, 1},
        {"gfx942", "s_mov_b32 m0, 0; {s_nop 0|}; global_load_lds_dword v1, s[4:5]", "needs 1 ", 1, 1},
        {"gfx942", "v_mov_b32 v3, v0; s_nop {1|0}; v_mov_b32_dpp v4, v3 row_shr:1", "needs 2 ", 1, 1},
        {"gfx942", "v_exp_f32 v3, v0; {s_nop 0|}; v_add_f32 v4, v3, v3", "needs 1 ", 1, 1},
        {"gfx942", ONES "global_store_dwordx4 v2, v[4:7], s[6:7]; s_nop {1|0}; v_mov_b32 v5, 0", "needs 2 ", 1, 1},
        {"gfx942", "v_cmpx_eq_u32 vcc, 1, v0; s_nop {3|1}; v_readfirstlane_b32 s12, v0", "needs 4 ", 1, 1},
        {"gfx950", FIRST(F16, "v[8:11]") "s_nop {7|6};" STORE("v8"), "needs 8 ", 1, 1},
        {"gfx950", FIRST(F16, "v[8:11]") "s_nop {7|0};" PACKED_FMA("v[8:9]", ""), "needs 8 ", 1, 1},
        {"gfx950", ONES "s_nop 1;" SWAP_32 "{s_nop 1|};" SWAP_16, "needs 2 ", 1, 1},
    };
    EXPECT(pairs);
}

#define MULTIPLY FIRST(F16, "v[8:11]")

static void packed_f32(void **state) {
    static const Pair pairs[] = {
        {"gfx942", MULTIPLY "v_pk_add_f32 v[12:13], v[4:5], v[6:7] op_sel:[0,1]", NULL, 1, 1},
        {"gfx950", MULTIPLY "v_pk_add_f32 v[12:13], v[4:5], v[6:7] op_sel:[{1,0|0,1}]", "may read source 1 as zero", 1, 1},
        {"gfx950", MULTIPLY "v_pk_mul_f32 v[12:13], v[4:5], v[6:7] op_sel:[{1|0},1]", "misread packed operand", 1, 1},
        {"gfx950", MULTIPLY "v_pk_add_{f16 v12, v4, v6|f32 v[12:13], v[4:5], v[6:7]} op_sel:[0,1]", "misread packed", 1, 1},
        /* Another wave may be multiplying, however long ago this one did. */
        {"gfx950", MULTIPLY ".rept 30; s_nop 15; .endr;" PACKED_FMA("v[6:7]", "op_sel:[{1,0|0,1},0]"), "misread packed", 1, 1},
    };
    EXPECT(pairs);
}

static void strict_checks(void **state) {
    static const Pair pairs[] = {
        {"gfx942", "s_mov_b32 s10, 256; buffer_load_dword v3, v1, s[8:11], {0|4} offen",
         "whether the scalar offset counts", 1, 1},
        {"gfx942", "s_mov_b32 s10, {4|6}; buffer_load_dword v3, v1, s[8:11], 0 offen", "partly in range", 1, 1},
        {"gfx942", "v_mov_b32 v3, {0|0xf00000}; ds_write_b32 v3, v2", "at 15728640 of LDS", 1, 1},
        {"gfx942", "ds_read_b32 v4, v1; {" LDS_WAIT "|} s_barrier;" SECOND_WAVE TO_LDS "1:",
         "which wave 0 read with no s_waitcnt before the barrier", 1, 2},
        {"gfx942", MULTIPLY "s_nop {6|1};" PACKED_FMA("v[8:9]", ""), "this check is strict", 1, 1},
        {"gfx942", "v_cmpx_eq_u32 vcc, 1, v0; s_nop {2|0}; s_mov_b64 exec, -1; v_readfirstlane_b32 s12, v0", "needs 4 ", 1, 1},
        {"gfx950", ONES "s_nop 1;" SWAP_32 "s_nop {1|0};" SWAP_16, "needs 2 ", 1, 1},
        {"gfx950", MULTIPLY PACKED_FMA("v[6:7]", "op_sel:[0,0,{0|1}]"), "may read source 2 as zero", 1, 1},
        {"gfx950", MULTIPLY PACKED_FMA("v[6:7]", "op_sel:[1,{0|1},0]"), "may read source 1 as zero", 1, 1},
        {"gfx950", MULTIPLY PACKED_FMA("s[4:5]", "op_sel:[0,{0|1},0]"), "misread packed", 1, 1},
        /* Only another kernel on the CU could be multiplying. */
        {"gfx950", ONES PACKED_FMA("v[6:7]", "op_sel:[0,{0|1},0]"), "misread packed", 1, 1},
    };
    expect_strict_pairs(*state, pairs, COUNT_OF(pairs));
}
/* clang-format on */

static void expect_whole_place(void **state, bool old_dwarf) {
    Snippets snippets = {.arch = "gfx90a", .old_dwarf = old_dwarf};
    snippets_add(&snippets, "s_cmp_eq_u32 s2, 2; s_cbranch_scc0 1f; v_cmpx_eq_u32 vcc, 69, v0;"
                            "global_load_dword v3, v1, s[4:5]; v_mov_b32 v4, v3; 1:");
    snippets_load(&snippets, *state);
    const char *report = snippets_run(&snippets, 0, (SnippetRun){.groups = 3, .waves = 2});
    assert_non_null(report);
    assert_says(report, "\n  kernel k0, workgroup (2, 0, 0), wave 1, lane 5\n");
    assert_says(report, "snippets.s:18: v_mov_b32_e32 v4, v3\n  the load is at 0x");
    assert_says(report, "snippets.s:17: global_load_dword v3, v1, s[4:5]");
    snippets_free(&snippets);
}

static void a_report_gives_the_whole_place(void **state) {
    expect_whole_place(state, false);
    expect_whole_place(state, true);
}

static void checks_can_be_turned_off(void **state) {
    Snippets snippets = {.arch = "gfx942"};
    snippets_add(&snippets, "ds_read_b32 v3, v1 offset:8192;" STORE("v3"));
    snippets_load(&snippets, *state);
    const SnippetRun run = {0};
    assert_says(snippets_run(&snippets, 0, run), "LDS access out of bounds");
    assert_hip(cksim_set("CKSIM_CHECKS", "-lds_bounds"));
    assert_says(snippets_run(&snippets, 0, run), "missing s_waitcnt");
    assert_hip(cksim_set("CKSIM_CHECKS", "none,unwritten"));
    assert_null(snippets_run(&snippets, 0, run));
    assert_refused(cksim_set("CKSIM_CHECKS", "-races"), hipErrorInvalidValue, "lds_race, barrier");
    assert_hip(cksim_set("CKSIM_CHECKS", "all"));
    snippets_free(&snippets);
}

static void a_name_covers_its_strict_part(void **state) {
    static const struct {
        const char *checks;
        bool reports;
    } lists[] = {
        {"-range", false},     {"none,lds_bounds", true}, {"all,-lds_bounds", false},
        {"none,strict", true}, {"all,-strict", false},    {"strict,-hazard,-range", true},
    };
    Snippets snippets = {.arch = "gfx942"};
    snippets_add(&snippets, "v_mov_b32 v3, 0xf00000; ds_write_b32 v3, v2");
    snippets_load(&snippets, *state);
    for (size_t i = 0; i < COUNT_OF(lists); ++i) {
        assert_hip(cksim_set("CKSIM_CHECKS", lists[i].checks));
        assert_int_equal(snippets_run(&snippets, 0, (SnippetRun){0}) != NULL, lists[i].reports);
    }
    snippets_free(&snippets);
}

static void an_endless_kernel_stops(void **state) {
    Snippets snippets = {.arch = "gfx942"};
    snippets_add(&snippets, "1:; s_add_u32 s2, s2, 1; s_branch 1b");
    snippets_load(&snippets, *state);
    assert_hip(cksim_set("CKSIM_LIMIT", "50000"));
    assert_says(snippets_run(&snippets, 0, (SnippetRun){0}), "after 50000 instructions");
    snippets_free(&snippets);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds),
        cmocka_unit_test(waits),
        cmocka_unit_test(lds_races),
        cmocka_unit_test(unwritten_values),
        cmocka_unit_test(wait_states),
        cmocka_unit_test(packed_f32),
        cmocka_unit_test(strict_checks),
        cmocka_unit_test(a_name_covers_its_strict_part),
        cmocka_unit_test(a_report_gives_the_whole_place),
        cmocka_unit_test(checks_can_be_turned_off),
        cmocka_unit_test(an_endless_kernel_stops),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
