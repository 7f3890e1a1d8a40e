/* The checks on RDNA. Each fault stands beside its nearest correct kernel. */
#include "snippet.h"

#define EXPECT(pairs) expect_pairs(*state, pairs, COUNT_OF(pairs))
#define LOAD(reg) "global_load_b32 " reg ", v1, s[4:5];"
#define STORE(reg) "global_store_b32 v1, " reg ", s[6:7];"
#define IDLE "s_wait_idle;"
#define SIGNAL "s_barrier_signal -1;"
#define WAIT "s_barrier_wait -1;"
/* v3 is the address of the same lane in the other of two waves. */
#define OTHER "v_xor_b32 v3, 128, v1;"
#define READ_OTHER "global_load_b32 v4, v3, s[6:7] "

/* clang-format off */
static void waits(void **state) {
    static const Pair pairs[] = {
        {"gfx1100", LOAD("v3") LOAD("v4") "s_waitcnt vmcnt({1|2});" STORE("v3"), "s_waitcnt vmcnt(1) must", 1, 1},
        /* Stores have a counter of their own, and so have atomics with no result. */
        {"gfx1100", LOAD("v3") "{" LOAD("v4") "|" STORE("v0") "} s_waitcnt vmcnt(1);" STORE("v3"), "vmcnt(0) must", 1, 1},
        {"gfx1100", LOAD("v3") "global_atomic_add_u32 {v4, v1, v2, s[4:5] glc|v1, v2, s[4:5]}; s_waitcnt vmcnt(1);" STORE("v3"), "vmcnt(0) must", 1, 1},
        {"gfx1100", LOAD("v3") "s_waitcnt_{vm|vs}cnt null, 0;" STORE("v3"), "it reads v3", 1, 1},
        {"gfx1100", "ds_store_b32 v1, v0; ds_load_b32 v3, v1; .rept {63|62}; ds_load_b32 v4, v1; .endr;" STORE("v3"), "lgkmcnt(62)", 1, 1},
        {"gfx1100", LOAD("v3") LOAD("v3"), NULL, 1, 1},
        {"gfx1100", LOAD("v3") "{s_waitcnt vmcnt(0)|}; v_dual_mov_b32 v4, 0 :: v_dual_mov_b32 v5, v3", "it reads v3", 1, 1},
        {"gfx1100", "v_mov_b32 v3, 0; global_load_d16_b16 v3, v1, s[4:5]; global_store_{d16_hi_|}b16 v1, v3, s[6:7]", "it reads v3", 1, 1},
        {"gfx1201", LOAD("v3") LOAD("v4") "s_wait_loadcnt {1|2};" STORE("v3"), "s_wait_loadcnt 1 must", 1, 1},
        {"gfx1201", LOAD("v3") "s_wait_{load|store}cnt_dscnt 0;" STORE("v3"), "s_wait_loadcnt 0 must", 1, 1},
        {"gfx1201", "ds_store_b32 v1, v0; ds_load_b32 v3, v1; s_wait_loadcnt_dscnt {0x100|1};" STORE("v3"), "s_wait_dscnt 0 must", 1, 1},
        {"gfx1201", "s_load_b32 s12, s[4:5], 0; s_wait_{km|ds}cnt 0; v_mov_b32 v3, s12", "s_wait_kmcnt 0 must", 1, 1},
        {"gfx1201", LOAD("v3") "global_{inv|wb} scope:SCOPE_DEV; s_wait_loadcnt 1;" STORE("v3"), "s_wait_loadcnt 0 must", 1, 1},
        {"gfx1201", LOAD("v3") "{s_wait_loadcnt 0|};" LOAD("v3"), "it writes v3", 1, 1},
        {"gfx1201", "global_load_d16_b16 v3, v1, s[4:5]; global_load_d16_{hi_|}b16 v3, v1, s[4:5]", "it writes v3", 1, 1},
    };
    EXPECT(pairs);
}

static void barriers(void **state) {
    static const Pair pairs[] = {
        {"gfx1100", OTHER "ds_store_b32 v1, v0; {s_waitcnt lgkmcnt(0)|}; s_barrier; ds_load_b32 v4, v3", "with no s_waitcnt before the barrier", 1, 2},
        /* Only the last two of 32 waves meet. */
        {"gfx1100", "s_cmp_lt_u32 s3, 30; s_cbranch_scc1 1f;" OTHER "ds_store_b32 v1, v0; ds_load_b32 v4, {v1|v3}; 1:", "which wave 30 read", 1, 32},
        {"gfx1201", OTHER "ds_store_b32 v1, v0; {s_wait_dscnt 0;" SIGNAL "|" SIGNAL "s_wait_dscnt 0;}" WAIT "ds_load_b32 v4, v3",
         "with no s_waitcnt before the barrier", 1, 2},
        {"gfx1201", OTHER "ds_store_b32 v1, v0;" IDLE SIGNAL "{" WAIT "|} ds_load_b32 v4, v3; {|" WAIT "}", "LDS race", 1, 2},
        {"gfx1201", OTHER "{|" SIGNAL "} ds_store_b32 v1, v0;" IDLE "{" SIGNAL "|}" WAIT "ds_load_b32 v4, v3", "with no barrier since", 1, 2},
        /* What lies between the halves is ordered by the next barrier. */
        {"gfx1201", OTHER SIGNAL "ds_store_b32 v1, v0;" IDLE WAIT SIGNAL WAIT "ds_load_b32 v4, v3", NULL, 1, 2},
        {"gfx1201", "{" SIGNAL "|}" WAIT, "a barrier that it has not signalled", 1, 2},
        {"gfx1201", SIGNAL "{" WAIT "|}" SIGNAL WAIT, "signals the barrier again", 1, 2},
        {"gfx1201", "ds_store_b32 v1, v0; s_cmp_eq_u32 s3, {2|0}; s_cbranch_scc1 1f;" SIGNAL WAIT "1:", "ended without reaching it", 1, 2},
    };
    EXPECT(pairs);
}

static void between_waves(void **state) {
    static const Pair pairs[] = {
        {"gfx1100", OTHER STORE("v0") "{s_waitcnt_vscnt null, 0|s_waitcnt vmcnt(0)}; s_barrier; buffer_gl0_inv;" READ_OTHER, "with no wait before the barrier", 1, 2},
        {"gfx1100", OTHER STORE("v0") IDLE "{|buffer_gl0_inv}; s_barrier; {buffer_gl0_inv|};" READ_OTHER, "no acquire follows the barrier", 1, 2},
        {"gfx1100", OTHER STORE("v0") IDLE "s_barrier;" LOAD("v5") "s_barrier;" READ_OTHER "{glc|}", "buffer_gl0_inv or glc loads", 1, 2},
        {"gfx1100 in CU mode", OTHER STORE("v0") "{s_barrier|};" READ_OTHER, "with no barrier since", 1, 2},
        {"gfx1201", OTHER STORE("v0") IDLE SIGNAL WAIT "global_inv scope:SCOPE_{SE|CU};" READ_OTHER, "no acquire follows the barrier", 1, 2},
        {"gfx1201", OTHER STORE("v0") IDLE SIGNAL WAIT READ_OTHER "scope:SCOPE_SE", NULL, 1, 2},
        {"gfx1201 in CU mode", OTHER "{|" SIGNAL "}" STORE("v0") "{" SIGNAL "|}" WAIT READ_OTHER, "with no barrier since", 1, 2},
    };
    EXPECT(pairs);
}

/* Each of two workgroups stores its data, and then one lane takes a ticket. The second to come reads
 * the other's data. */
#define PUBLISH "s_lshl_b32 s12, s2, 7; v_add_nc_u32 v3, s12, v1; global_store_b32 v3, v0, s[6:7];"
#define TICKET(returns) \
    "s_mov_b32 exec_lo, 1; v_mov_b32 v4, 1; global_atomic_add_u32 v4, v2, v4, s[4:5] " returns "; s_mov_b32 exec_lo, -1;"
#define IF_SECOND "v_readfirstlane_b32 s14, v4; s_cmp_eq_u32 s14, 0; s_cbranch_scc1 1f; v_xor_b32 v3, 128, v3;"
#define TICKET_11 TICKET("glc") "s_waitcnt vmcnt(0);" IF_SECOND
#define TICKET_12 TICKET("th:TH_ATOMIC_RETURN scope:SCOPE_DEV") "s_wait_loadcnt 0;" IF_SECOND

static void between_workgroups(void **state) {
    static const Pair pairs[] = {
        {"gfx1100", PUBLISH "s_waitcnt_{vs|vm}cnt null, 0;" TICKET_11 "buffer_gl1_inv; buffer_gl0_inv;" READ_OTHER "; 1:", "(s_waitcnt_vscnt)", 2, 1},
        {"gfx1100", PUBLISH IDLE TICKET_11 "{buffer_gl1_inv|}; buffer_gl0_inv;" READ_OTHER "; 1:", "no acquire follows the signal", 2, 1},
        {"gfx1100", PUBLISH IDLE TICKET_11 "buffer_gl1_inv; {buffer_gl0_inv|};" READ_OTHER "; 1:", "no acquire follows the signal", 2, 1},
        {"gfx1100", "v_mov_b32 v3, {0|s2};" STORE("v3"), "race between workgroups", 2, 1},
        {"gfx1201", PUBLISH "s_wait_{store|load}cnt 0;" TICKET_12 READ_OTHER "scope:SCOPE_DEV; 1:", "(s_wait_storecnt)", 2, 1},
        {"gfx1201", PUBLISH IDLE TICKET_12 "global_inv scope:SCOPE_{DEV|SE};" READ_OTHER "; 1:", "with SCOPE_DEV", 2, 1},
        {"gfx1201", PUBLISH IDLE TICKET_12 READ_OTHER "scope:SCOPE_{DEV|SE}; 1:", "with SCOPE_DEV", 2, 1},
    };
    EXPECT(pairs);
}

#define FILL ".irp r, 8, 9, 10, 11, 12, 13, 14, 15; v_mov_b32 v\\r, 0; .endr;"
#define WMMA "v_wmma_f32_16x16x16_f16 "
#define FIRST_11 FILL WMMA "v[16:23], v[8:15], v[8:15], 0;"
#define FIRST_12 FILL WMMA "v[16:23], v[8:11], v[8:11], 0;"

static void hazards_and_operands(void **state) {
    static const Pair pairs[] = {
        {"gfx1100", FIRST_11 "{v_nop|s_nop 7};" WMMA "v[24:31], v[16:23], v[8:15], 0", "the last matrix instruction's result", 1, 1},
        {"gfx1100", FIRST_11 WMMA "v[24:31], v[8:15], {v[8:15], v[16:23]|v[16:23], 0}", "v_nop or another", 1, 1},
        {"gfx1100", "v_cmpx_gt_u32 99, v0; {v_mov_b32 v4, v0|v_nop}; v_permlanex16_b32 v3, v0, 0, 0", "follows a v_cmpx", 1, 1},
        {"gfx1100", FILL "v_and_b32 v9, {15|31}, v0;" WMMA "v[16:23], v[8:15], v[8:15], 0", "must repeat A from lanes 0 to 15, but v9", 1, 1},
        /* The assembler refuses the second, which reads v0 and v4. */
        {"gfx1100", ".long 0xca100100, {0x06060101|0x06060104}", "read v0 and v4, which lie in one bank", 1, 1},
        {"gfx1201", FIRST_12 "{v_mov_b32 v3, 0|s_delay_alu instid0(VALU_DEP_1)};" WMMA "v[24:31], v[8:11], v[20:23], 0", "v_nop or another", 1, 1},
        {"gfx1201", FIRST_12 "v_swmmac_f32_16x16x32_f16 v[24:31], v[8:11], v[8:15], {v8|v16}", "A, B or index", 1, 1},
        {"gfx1201", FILL WMMA "v[{16:23|12:19}], v[8:11], v[12:15], 0", "its result overlaps B", 1, 1},
    };
    EXPECT(pairs);
}

static void unwritten_values(void **state) {
    static const Pair pairs[] = {
        {"gfx1100", "v_mov_b16 v3.l, 1; {v_mov_b16 v3.h, 1|};" STORE("v3"), "such as v3", 1, 1},
        {"gfx1100", "global_load_d16_b16 v3, v1, s[4:5];" IDLE "global_store_b{16|32} v1, v3, s[6:7]", "such as v3", 1, 1},
        {"gfx1100", "v_dual_mov_b32 v4, v9 :: v_dual_mov_b32 v5, v0;" STORE("{v5|v4}"), "such as v9", 1, 1},
        {"gfx1100", "s_mov_b32 vcc_{lo|hi}, 0; s_cbranch_vccz 1f; s_nop 0; 1:", "the branch depends", 1, 1},
        /* RDNA4 has the workgroup's number only in ttmp9. */
        {"gfx1201", "v_mov_b32 v3, {ttmp9|s12};" STORE("v3"), "such as s12", 1, 1},
    };
    EXPECT(pairs);
}

#define EXP "v_exp_f32 v3, v2;"
#define USE "v_add_f32 v4, v3, v3"

static void strict_hazards(void **state) {
    static const Pair pairs[] = {
        {"gfx1100", EXP "{s_waitcnt_depctr 0xfff|s_delay_alu instid0(TRANS32_DEP_1)};" USE, "depctr_va_vdst(0) must", 1, 1},
        {"gfx1100", EXP ".rept {6|5}; v_mov_b32 v5, 0; .endr;" USE, "transcendental", 1, 1},
        {"gfx1100", EXP ".rept {2|1}; v_exp_f32 v5, v2; .endr;" USE, "transcendental", 1, 1},
        {"gfx1100", EXP "{ds_store_b32 v1, v0|}; v_dual_mov_b32 v4, 0 :: v_dual_mov_b32 v5, v3", "transcendental", 1, 1},
        {"gfx1151", EXP USE, NULL, 1, 1},
        {"gfx1201", "v_mov_b32 v3, s2; s_mov_b32 s3, 1; {s_wait_alu 0xfffe|}; s_mov_b32 s12, s3", "depctr_sa_sdst(0) must", 1, 1},
        {"gfx1201", "v_mov_b32 v3, {s4|s2}; v_readfirstlane_b32 s3, v0; v_mov_b32 v3, s3", "depctr_va_sdst(0) must", 1, 1},
        {"gfx1201", ".rept 2; v_cmp_eq_u32 vcc_lo, 0, v0; s_wait_alu {0xfffd|0xf1fe}; v_cndmask_b32 v3, v0, v1, vcc_lo; .endr",
         "depctr_va_vcc(0) must", 1, 1},
        {"gfx1201", "v_mov_b32 v3, vcc_lo; v_cmp_eq_u32 vcc_lo, 0, v0; s_mov_b32 {vcc_hi|s12}, 1; v_cndmask_b32 v3, v0, v1, vcc_lo",
         "depctr_va_vcc(0) must", 1, 1},
    };
    expect_strict_pairs(*state, pairs, COUNT_OF(pairs));
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits),
        cmocka_unit_test(barriers),
        cmocka_unit_test(between_waves),
        cmocka_unit_test(between_workgroups),
        cmocka_unit_test(hazards_and_operands),
        cmocka_unit_test(unwritten_values),
        cmocka_unit_test(strict_hazards),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
