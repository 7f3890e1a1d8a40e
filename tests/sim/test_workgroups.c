/* The checks in global memory: between workgroups, under several orders, and between waves. */
#include "snippet.h"

#include <stdio.h>

/* clang-format off */
#define WAIT "s_waitcnt vmcnt(0);"
/* Each of four workgroups writes a part, and one lane takes a ticket. The last reads part 0 and 3. */
#define WRITE_PART(bits) "s_lshl_b32 s12, s2, 10; v_add_u32 v3, s12, v1; global_store_dword v3, v0, s[6:7] " bits ";"
#define TICKET(bit, before, after)                                                            \
    "s_cmp_eq_u32 s3, 0; s_cbranch_scc0 1f; s_mov_b64 exec, 1;" before "v_mov_b32 v4, 1;"     \
    "global_atomic_add v4, v2, v4, s[4:5] " bit ";" WAIT after "ds_write_b32 v2, v4;"         \
    "s_waitcnt lgkmcnt(0); s_mov_b64 exec, -1; 1:; s_barrier; ds_read_b32 v4, v2;"            \
    "s_waitcnt lgkmcnt(0); v_cmp_eq_u32 vcc, 3, v4; s_cbranch_vccnz 2f; s_endpgm; 2:;"
#define READ_PARTS(bits) \
    "global_load_dword v5, v1, s[6:7] " bits "; global_load_dword v6, v1, s[6:7] offset:3072 " bits
#define RELEASE "buffer_wbl2 sc1;" WAIT
#define ACQUIRE "buffer_inv sc1;"
#define PLAIN_TICKET TICKET("sc0", "", "")

/* Waits until the counter reaches s12. */
#define SPIN "3:; global_load_dword v4, v2, s[4:5] sc1;" WAIT "v_cmp_gt_u32 vcc, s12, v4; s_cbranch_vccnz 3b;"
#define ARRIVE "s_mov_b64 exec, 1; v_mov_b32 v4, 1; global_atomic_add v2, v4, s[4:5];"

static const Pair pairs[] = {
    {"gfx942", "v_mov_b32 v3, {1|s2}; global_store_dword v1, v3, s[6:7]", "wrote, and nothing orders the two", 2, 1},
    {"gfx942", "s_mov_b64 exec, 1; v_mov_b32 v3, s2; global_store_{byte|short} v3, v3, s[6:7]", "race between", 2, 1},
    {"gfx942", "s_lshl_b32 s12, s2, 8; v_add_u32 v3, s12, v1; global_load_dword v4, {v3|v1}, s[4:5];"
     "global_store_dword v3, v0, s[4:5]", "race between workgroups", 2, 1},
    {"gfx942", "global_atomic_add_f32 v1, v0, s[4:5]; {|global_load_dword v3, v1, s[4:5]}", "race between", 2, 1},
    {"gfx942", WRITE_PART("") "{" RELEASE "|" WAIT "} s_barrier;" PLAIN_TICKET ACQUIRE READ_PARTS(""), "with no release", 4, 2},
    {"gfx942", WRITE_PART("") "buffer_wbl2 sc1; {" WAIT "|} s_barrier;" PLAIN_TICKET ACQUIRE READ_PARTS(""), "with no release", 4, 2},
    {"gfx942", WRITE_PART("") "buffer_wbl2 {sc1|sc0};" WAIT "s_barrier;" PLAIN_TICKET ACQUIRE READ_PARTS(""), "with no release", 4, 2},
    {"gfx942", WRITE_PART("") RELEASE "{s_barrier|};" PLAIN_TICKET ACQUIRE READ_PARTS(""), "nothing orders the two", 4, 2},
    {"gfx942", WRITE_PART("") RELEASE "s_barrier;" PLAIN_TICKET "{" ACQUIRE "|}" READ_PARTS(""), "no acquire follows", 4, 2},
    /* One lane may fence for its workgroup, but must acquire after it has its ticket. */
    {"gfx942", WRITE_PART("") "s_barrier;" TICKET("sc0", RELEASE "{|" ACQUIRE "}", "{" ACQUIRE "|}") READ_PARTS(""),
     "no acquire follows", 4, 2},
    {"gfx942", WRITE_PART("{sc1|}") WAIT "s_barrier;" PLAIN_TICKET READ_PARTS("sc1"), "with no release", 4, 2},
    /* A flag, raised by a store. */
    {"gfx942", "s_cmp_eq_u32 s2, 0; s_cbranch_scc0 1f;" WRITE_PART("") "{" RELEASE "|} v_mov_b32 v4, 1;"
     "global_store_dword v2, v4, s[4:5] sc1; s_endpgm; 1:; s_mov_b32 s12, 1;" SPIN ACQUIRE
     "global_load_dword v5, v1, s[6:7]", "possibly stale data", 3, 1},
    {"gfx942", ARRIVE "s_mov_b32 s12, {3|4};" SPIN, "the wave loops for ever", 3, 1},
    {"gfx90a", WRITE_PART("") "{" WAIT "|} s_barrier;" TICKET("glc", "", "") "buffer_wbinvl1_vol;" READ_PARTS(""),
     "with no release before its signal (s_waitcnt)", 4, 2},
    {"gfx90a", WRITE_PART("") WAIT "s_barrier;" TICKET("glc", "", "") READ_PARTS("{glc|}"), "no acquire follows", 4, 2},
};

/* v3 is the address of the same lane in the other of two waves. */
#define OTHER "v_xor_b32 v3, 256, v1;"
#define STORE_OWN "global_store_dword v1, v0, s[4:5] offset:1024;"
#define LOAD_OTHER "global_load_dword v5, v3, s[4:5] offset:1024;"
#define IN_WAVE(wave, code) "s_cmp_eq_u32 s3, " #wave "; s_cbranch_scc0 5f;" code "5:;"

static const Pair wave_pairs[] = {
    /* A barrier needs no s_waitcnt. */
    {"gfx942", OTHER STORE_OWN "{s_barrier|};" LOAD_OTHER,
     "race between waves: it writes offset 1280 of an allocation of 32768 bytes, which wave 0 read with no barrier since", 1, 2},
    {"gfx942", OTHER IN_WAVE(0, STORE_OWN) "{s_barrier|" RELEASE ACQUIRE "};" IN_WAVE(1, LOAD_OTHER), "which wave 0 wrote", 1, 2},
    /* The read comes before anything has been stored. */
    {"gfx942", OTHER IN_WAVE(0, LOAD_OTHER WAIT) "{s_barrier|};" IN_WAVE(1, STORE_OWN), "which wave 0 read", 1, 2},
    {"gfx942", OTHER "{" STORE_OWN "s_barrier|s_barrier;" STORE_OWN "};" LOAD_OTHER, "race between waves", 1, 2},
    {"gfx942", OTHER STORE_OWN "s_barrier;" LOAD_OTHER "{s_barrier|};" STORE_OWN, "race between waves", 1, 2},
    {"gfx942", "v_mov_b32 v3, {1|s3}; global_store_dword v2, v3, s[4:5]", "it writes offset 0 ", 1, 2},
    {"gfx942", "v_mov_b32 v3, s3; global_store_{byte|short} v3, v3, s[4:5]", "it writes offset 1 ", 1, 16},
    /* A wave's own read must not hide that of another. */
    {"gfx942", "global_load_dword v4, v2, s[4:5]; {s_barrier|};" IN_WAVE(3, "global_store_dword v2, v2, s[4:5];"), "read with no barrier", 1, 4},
    {"gfx942", "global_atomic_add_f32 v2, v0, s[4:5]; {s_barrier|}; global_load_dword v4, v2, s[4:5]", "race between waves", 1, 4},
    {"gfx950", OTHER "s_lshl_b32 m0, s3, 8;" STORE_OWN "{s_barrier|}; buffer_load_dword v3, s[8:11], 0 offen offset:1024 lds", "race between waves", 1, 2},
    /* The log fills up, and starts again. */
    {"gfx942", OTHER "s_movk_i32 s12, 9000; 6:; global_store_dword v1, v0, s[6:7]; s_sub_u32 s12, s12, 1; s_cbranch_scc0 6b;"
     STORE_OWN "{s_barrier|};" LOAD_OTHER, "race between waves", 1, 2},
    /* A signal needs no release or acquire here, but it must follow the store, and be waited for. */
    {"gfx942", OTHER IN_WAVE(0, "{" STORE_OWN ARRIVE "|" ARRIVE STORE_OWN "} s_endpgm;") "s_mov_b32 s12, 1;" SPIN LOAD_OTHER,
     "it reads offset 1024 ", 1, 2},
    {"gfx942", OTHER IN_WAVE(0, STORE_OWN ARRIVE "s_endpgm;") "global_load_dword v4, v2, s[4:5] sc1; {" WAIT "|}" LOAD_OTHER,
     "which wave 0 wrote", 1, 2},
};
/* clang-format on */

static void races_between_waves(void **state) {
    expect_pairs(*state, wave_pairs, COUNT_OF(wave_pairs));
}

static void set_seed(unsigned seed) {
    char text[16];
    snprintf(text, sizeof text, "%u", seed);
    assert_hip(cksim_set("CKSIM_SEED", text));
}

static void races_and_stale_reads(void **state) {
    for (unsigned seed = 0; seed < 4; ++seed) {
        set_seed(seed);
        expect_pairs(*state, pairs, COUNT_OF(pairs));
    }
}

/* Long enough that two host threads are both at work when the race comes. */
#define DAWDLE(turns)                                                                            \
    "s_mov_b32 s13, " #turns "; 4:; s_sub_u32 s13, s13, 1; s_cmp_eq_u32 s13, 0; s_cbranch_scc0 " \
    "4b;"

static void host_threads_hide_no_race(void **state) {
    static const Pair slow[] = {
        /* Both read before the first reader writes. */
        {"gfx942",
         "s_lshl_b32 s12, s2, 8; v_add_u32 v3, s12, v1;"
         "global_load_dword v4, {v3|v1}, s[4:5];" DAWDLE(
             100000) "global_store_dword v3, v0, s[4:5]",
         "race between workgroups", 2, 1},
    };
    assert_hip(cksim_set("CKSIM_THREADS", "2"));
    for (unsigned seed = 0; seed < 4; ++seed) {
        set_seed(seed);
        expect_pairs(*state, slow, COUNT_OF(slow));
    }
}

/* With 16 waves of 128 registers, a CU holds one workgroup. */
static void a_grid_that_waits_must_fit(void **state) {
    Snippets snippets = {.arch = "gfx942"};
    snippets_add(&snippets, ARRIVE "s_movk_i32 s12, 5 * 16;" SPIN);
    snippets_load(&snippets, *state);
    const SnippetRun run = {.groups = 5, .waves = 16};
    assert_hip(cksim_set("CKSIM_CUS", "5"));
    assert_null(snippets_run(&snippets, 0, run));
    assert_hip(cksim_set("CKSIM_CUS", "4"));
    assert_says(snippets_run(&snippets, 0, run),
                "4 CUs hold 4 workgroups, which all wait, so the other 1 cannot start");
    snippets_free(&snippets);
}

static void the_seed_decides_the_order(void **state) {
    enum { GROUPS = 37 };
    Snippets snippets = {.arch = "gfx942"};
    snippets_add(&snippets, "s_mov_b64 exec, 1; v_mov_b32 v4, 4; v_mov_b32 v5, s2;"
                            "global_atomic_add v4, v2, v4, s[4:5] sc0;" WAIT
                            "global_store_dword v4, v5, s[6:7]");
    snippets_load(&snippets, *state);
    static const unsigned seeds[] = {0, 1, 2, 1};
    static uint32_t orders[COUNT_OF(seeds)][SNIPPET_BUFFER_BYTES / 4];
    for (size_t i = 0; i < COUNT_OF(seeds); ++i) {
        set_seed(seeds[i]);
        assert_null(snippets_run(&snippets, 0, (SnippetRun){GROUPS, .output = orders[i]}));
        uint64_t seen = 0;
        for (uint32_t turn = 0; turn < GROUPS; ++turn) {
            assert_true(seeds[i] || orders[i][turn] == turn);
            seen |= 1ULL << orders[i][turn];
        }
        assert_int_equal(seen, (1ULL << GROUPS) - 1);
    }
    assert_memory_not_equal(orders[1], orders[2], sizeof orders[1]);
    assert_memory_equal(orders[1], orders[3], sizeof orders[1]);
    snippets_free(&snippets);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(races_between_waves),        cmocka_unit_test(races_and_stale_reads),
        cmocka_unit_test(host_threads_hide_no_race),  cmocka_unit_test(a_grid_that_waits_must_fit),
        cmocka_unit_test(the_seed_decides_the_order),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
