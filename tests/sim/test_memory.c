/* What memory instructions move, what they are counted as, and what memory they cost the host. */
#include "snippet.h"

#include <string.h>
#include <sys/resource.h>

#define WAIT "s_waitcnt vmcnt(0) lgkmcnt(0);"
#define WIDE "v_lshlrev_b32 v3, 4, v0;"
#define TO_LDS(load) "s_movk_i32 m0, 512; s_nop 0;" load ";" WAIT
/* The first 512 bytes of the input, in LDS. */
#define FILL_LDS                                                            \
    "v_lshlrev_b32 v3, 3, v0; global_load_dwordx2 v[4:5], v3, s[4:5];" WAIT \
    "ds_write_b64 v3, v[4:5];"

/* Byte i of the input is i modulo 251. */
static uint32_t input_at(unsigned offset) {
    uint32_t dword = 0;
    for (unsigned i = 0; i < 4; ++i) {
        dword |= (offset + i) % 251 << 8 * i;
    }
    return dword;
}

typedef struct Move {
    const char *body; /* leaves its result in v8 */
    unsigned lane;
    uint32_t expected;
} Move;

static void instructions_move_the_right_bytes(void **state) {
    /* clang-format off */
    const Move moves[] = {
        /* The range check is for each dword. */
        {"s_movk_i32 s10, 24;" WIDE "buffer_load_dwordx4 v[8:11], v3, s[8:11], 0 offen", 1, input_at(16)},
        {"s_movk_i32 s10, 24;" WIDE "buffer_load_dwordx4 v[6:9], v3, s[8:11], 0 offen", 1, 0},
        {"s_movk_i32 s10, 4; buffer_store_dword v0, v1, s[8:11], 0 offen; global_load_dword v8, v1, s[4:5]", 1, input_at(4)},
        /* The scalar offset counts in it, and a dword that is partly in range is out. */
        {"s_movk_i32 s10, 24; buffer_load_dword v8, v1, s[8:11], 16 offen", 1, input_at(20)},
        {"s_movk_i32 s10, 24; buffer_load_dword v8, v1, s[8:11], 16 offen", 2, 0},
        {"s_movk_i32 s10, 24; buffer_store_dword v0, v1, s[8:11], 16 offen; global_load_dword v8, v1, s[4:5]", 6, input_at(24)},
        {"s_movk_i32 s10, 7; buffer_load_dword v8, v1, s[8:11], 0 offen", 1, 0},
        {"v_mov_b32 v3, 0xf00000; ds_write_b32 v3, v1; ds_read_b32 v8, v3", 1, 0},
        {"buffer_load_dword v8, v1, s[8:11], 64 offen offset:8", 3, input_at(84)},
        {"global_load_sbyte v8, v1, s[4:5]", 40, 0xffffffa0},
        {"global_load_short_d16_hi v8, v1, s[4:5]", 1, 0x05040000},
        /* A load to LDS lands lane after lane, and its offset moves both ends. */
        {TO_LDS("buffer_load_dword v1, s[8:11], 0 offen offset:8 lds") "ds_read_b32 v8, v1 offset:520", 5, input_at(28)},
        {WIDE "v_xor_b32 v4, 16, v3;" TO_LDS("buffer_load_dwordx4 v4, s[8:11], 0 offen lds") "ds_read_b32 v8, v3 offset:524", 2, input_at(60)},
        {WIDE TO_LDS("global_load_lds_dwordx4 v3, s[4:5]") "ds_read_b32 v8, v1 offset:512", 9, input_at(36)},
        {"s_movk_i32 s10, 8;" TO_LDS("buffer_load_dword v1, s[8:11], 0 offen lds") "ds_read_b32 v8, v1 offset:512", 2, 0},
        /* Lane 21 gets short 1 of lanes 17 and 21, or byte 5 of lanes 16, 18, 20 and 22. */
        {FILL_LDS "ds_read_b64_tr_b16 v[8:9], v3", 21, 171U << 24 | 170 << 16 | 139 << 8 | 138},
        {FILL_LDS "ds_read_b64_tr_b8 v[8:9], v3", 21, 181U << 24 | 165 << 16 | 149 << 8 | 133},
        {FILL_LDS "ds_read2st64_b32 v[8:9], v1 offset0:1", 3, input_at(268)},
        {"global_atomic_add v8, v2, v0, s[4:5] sc0", 4, input_at(0) + 6},
        {"v_mov_b32 v8, 1; buffer_atomic_umin v8, v1, s[8:11], 0 offen; global_load_dword v8, v1, s[4:5]", 7, 1},
        {"v_mov_b32 v4, 0.5; global_store_dword v2, v2, s[4:5]; global_atomic_add_f32 v2, v4, s[4:5];"
         "global_load_dword v8, v2, s[4:5]", 0, 0x42000000},
        {"v_mov_b32 v4, 0x3f803e80; global_store_dword v2, v2, s[4:5]; global_atomic_pk_add_bf16 v2, v4, s[4:5];"
         "global_load_dword v8, v2, s[4:5]", 0, 0x42804180},
    };
    /* clang-format on */
    static unsigned char input[SNIPPET_BUFFER_BYTES];
    static uint32_t output[SNIPPET_BUFFER_BYTES / 4];
    for (unsigned i = 0; i < sizeof input; ++i) {
        input[i] = (unsigned char)input_at(i);
    }
    Fixture *fixture = *state;
    Snippets snippets = {.arch = "gfx950"};
    for (size_t i = 0; i < COUNT_OF(moves); ++i) {
        snippets_add(&snippets,
                     arena_format(&fixture->arena, "%s;" WAIT "global_store_dword v1, v8, s[6:7]",
                                  moves[i].body));
    }
    snippets_load(&snippets, fixture);
    for (unsigned i = 0; i < COUNT_OF(moves); ++i) {
        const char *report =
            snippets_run(&snippets, i, (SnippetRun){.input = input, .output = output});
        if (report || output[moves[i].lane] != moves[i].expected) {
            fail_msg("%s\ngave %#x, not %#x\n%s", moves[i].body, output[moves[i].lane],
                     moves[i].expected, report ? report : "");
        }
    }
    snippets_free(&snippets);
}

/* The read of a 16x16 instruction's operand from rows of 128 bytes: row l % 16, chunk l / 16. */
#define FRAGMENT(swizzle)                                                                       \
    "v_and_b32 v3, 15, v0; v_lshrrev_b32 v4, 4, v0; v_and_b32 v5, " swizzle ", v0;"             \
    "v_xor_b32 v4, v4, v5; v_lshl_or_b32 v3, v3, 3, v4; v_lshlrev_b32 v3, 4, v3; ds_read_b128 " \
    "v[4:7], v3"

static void work_is_counted(void **state) {
    static const struct {
        const char *arch, *body, *counter;
        uint64_t expected;
    } counts[] = {
        {"gfx942", "ds_read_b32 v4, v1", "lds_cycles", 2},
        {"gfx942", "ds_read_b32 v4, v2", "lds_conflict_cycles", 0},
        {"gfx942", WIDE "ds_write_b32 v3, v0", "lds_conflict_cycles", 6},
        {"gfx942", FRAGMENT("0"), "lds_conflict_cycles", 24},
        {"gfx942", FRAGMENT("7"), "lds_cycles", 8},
        {"gfx950", FRAGMENT("0"), "lds_conflict_cycles", 12},
        {"gfx950", FRAGMENT("7"), "lds_cycles", 4},
        {"gfx942", ".rept 3; global_load_dword v4, v1, s[4:5]; .endr", "global_bytes_read", 768},
        {"gfx942", ".rept 3; global_load_dword v4, v1, s[4:5]; .endr", "global_bytes_read_distinct",
         256},
        {"gfx942", WIDE "global_store_dword v3, v0, s[6:7] offset:64",
         "global_bytes_in_cache_lines", 1152},
        {"gfx942", "s_mov_b32 s12, 5; 1:; s_sub_u32 s12, s12, 1; s_cbranch_scc0 1b",
         "branch_instructions", 6},
    };
    for (size_t i = 0; i < COUNT_OF(counts); ++i) {
        Snippets snippets = {.arch = counts[i].arch};
        snippets_add(&snippets, counts[i].body);
        snippets_load(&snippets, *state);
        take_counter(counts[i].counter);
        assert_null(snippets_run(&snippets, 0, (SnippetRun){0}));
        assert_int_equal(take_counter(counts[i].counter), counts[i].expected);
        snippets_free(&snippets);
    }
}

static void float_atomics_in_managed_memory_are_reported_before_gfx942(void **state) {
    static const char *const archs[] = {"gfx908", "gfx90a", "gfx942"};
    for (size_t i = 0; i < COUNT_OF(archs); ++i) {
        Snippets snippets = {.arch = archs[i]};
        const unsigned floats = snippets_add(&snippets, "global_atomic_add_f32 v1, v2, s[4:5]");
        const unsigned integers = snippets_add(&snippets, "global_atomic_add v1, v2, s[4:5]");
        snippets_load(&snippets, *state);
        assert_null(snippets_run(&snippets, floats, (SnippetRun){0}));
        assert_null(snippets_run(&snippets, integers, (SnippetRun){.managed = true}));
        const char *report = snippets_run(&snippets, floats, (SnippetRun){.managed = true});
        assert_true(i < 2 ? report && strstr(report, "lost atomic") : !report);
        snippets_free(&snippets);
    }
}

static long peak_kilobytes(void) {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

static void memory_is_mapped_as_it_is_touched(void **state) {
    (void)state;
    const long before = peak_kilobytes();
    const size_t bytes = (size_t)64 << 30;
    char *memory = NULL;
    assert_hip(hipMalloc((void **)&memory, bytes));
    for (size_t offset = 0; offset < bytes; offset += bytes / 64) {
        assert_hip(hipMemset(memory + offset, 1, 4096));
    }
    assert_hip(hipFree(memory));
    assert_in_range(peak_kilobytes() - before, 0, 16 << 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_mapped_as_it_is_touched),
        cmocka_unit_test(instructions_move_the_right_bytes),
        cmocka_unit_test(work_is_counted),
        cmocka_unit_test(float_atomics_in_managed_memory_are_reported_before_gfx942),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
