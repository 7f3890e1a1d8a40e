/* Reads AMD machine code that the real compiler has assembled from snippets. */
#include "base/arena.h"
#include "build/main_loop.h"
#include "fixture.h"
#include "hw/targets.h"
#include "jit/hazards.h"

#include "base/random.h"
#include "base/text.h"
#include "hw/instructions.h"
#include "jit/compiler.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SNIPPETS = 256 };

typedef struct Snippets {
    Arena *arena;
    const Target *target;
    Text source;
    size_t count;
    ckrt_bytes file;
    ckrt_cdna_function functions[MOST_SNIPPETS];
} Snippets;

/* Semicolons part the instructions. */
static void add(Snippets *snippets, const char *code) {
    assert_true(snippets->count < MOST_SNIPPETS);
    text_format(&snippets->source,
                "extern \"C\" __attribute__((global)) void f%zu() { asm volatile(\"",
                snippets->count++);
    for (; *code; ++code) {
        text_append(&snippets->source, *code == ';' ? "\\n" : code, *code == ';' ? 2 : 1);
    }
    text_add(&snippets->source, "\"); }\n");
}

static bool decode(Arena *arena, const Target *target, const ckrt_elf_symbol *symbol,
                   ckrt_cdna_function *function) {
    function->generation = target->isa.generation;
    function->instructions = ARENA_NEW(arena, ckrt_cdna_instruction, ckrt_cdna_room(symbol));
    return ckrt_cdna_decode(symbol, function);
}

static void assemble(Snippets *snippets) {
    ckrt_compiler compiler;
    ckrt_object object;
    const char *source = text_finish(&snippets->source, snippets->arena);
    const ckrt_search search = {.api = CKRT_API_HIP, .arch = snippets->target->name};
    if (ckrt_compiler_find(&search, &compiler) != CKRT_OK) {
        skip();
    }
    if (ckrt_compile(&compiler, "snippets", source, &object) != CKRT_OK) {
        fail_msg("%s", ckrt_object_log(&object));
    }
    snippets->file = (ckrt_bytes){
        (unsigned char *)arena_copy(snippets->arena, object.bytes, object.size), object.size};
    ckrt_object_free(&object);
    size_t found = 0;
    ckrt_elf_symbol symbol;
    for (size_t cursor = 0; ckrt_elf_next_symbol(snippets->file, &cursor, &symbol);) {
        if (symbol.is_function) {
            assert_true(decode(snippets->arena, snippets->target, &symbol,
                               &snippets->functions[strtol(symbol.name + 1, NULL, 10)]));
            ++found;
        }
    }
    assert_int_equal(found, snippets->count);
}

static Snippets *begin(void **state, const char *arch) {
    Arena *arena = &((Fixture *)*state)->arena;
    Snippets *snippets = ARENA_NEW(arena, Snippets, 1);
    snippets->arena = arena;
    snippets->target = target_find(arch);
    return snippets;
}

#define F16 "v_mfma_f32_32x32x8f16 "
#define F32 "v_mfma_f32_16x16x4f32 "
#define F64 "v_mfma_f64_16x16x4f64 "
#define SCALED "v_mfma_scale_f32_32x32x64_f8f6f4 v[0:15], v[16:23], v[24:31], v[0:15], v32, v33"
#define CDNA1_MFMA F16 "a[0:15], v[0:1], v[2:3], a[16:31]"
#define MFMA F16 "v[0:15], v[32:33], v[34:35], v[16:31]"

/* The counts are those of the ISA guides. */
static const struct Pair {
    const char *arch, *first, *second;
    int needed;
} pairs[] = {
    {"gfx908", CDNA1_MFMA, "v_accvgpr_read_b32 v9, a15", 18},
    {"gfx908", CDNA1_MFMA, "v_accvgpr_write_b32 a3, v9", 15},
    {"gfx908", CDNA1_MFMA, "v_accvgpr_write_b32 a16, v9", 13},
    {"gfx908", CDNA1_MFMA, "v_add_f32 v0, v1, v15", 0},
    {"gfx908", "v_accvgpr_write_b32 a16, v9", CDNA1_MFMA, 1},
    {"gfx908", "v_accvgpr_write_b32 a16, v9", "v_accvgpr_read_b32 v9, a16", 3},
    {"gfx908", "v_accvgpr_read_b32 v9, a0", "ds_write_b32 v0, v9", 2},
    {"gfx908", "v_mov_b32 v3, 1.5", CDNA1_MFMA, 2},
    {"gfx90a", MFMA, "v_pk_add_f32 v[40:41], v[42:43], v[14:15]", 19},
    {"gfx90a", MFMA, "v_mov_b32 v31, 0x12345", 15},
    {"gfx90a", MFMA, "global_store_dword v40, v15, s[0:1]", 19},
    {"gfx90a", MFMA, "ds_read_b128 v[40:43], v44", 0},
    {"gfx90a", F64 "v[0:7], v[8:9], v[10:11], v[0:7]", "ds_write_b64 v20, v[6:7]", 18},
    {"gfx90a", F64 "v[0:7], v[8:9], v[10:11], v[0:7]", "v_add_f64 v[20:21], v[6:7], 1.0", 11},
    {"gfx90a", "buffer_store_dwordx4 v[4:7], v0, s[0:3], 0 offen", "v_mov_b32 v7, 0", 1},
    {"gfx90a", "buffer_store_dwordx4 v[4:7], v0, s[0:3], s4 offen", "v_mov_b32 v7, 0", 0},
    {"gfx942", MFMA, "v_cvt_f32_f16_sdwa v40, v7 src0_sel:WORD_1", 11},
    {"gfx942", MFMA, "v_add_f32 v40, s7, v41", 0},
    {"gfx942", MFMA, F16 "v[0:15], v[32:33], v[34:35], v[0:15]", 0},
    {"gfx942", F32 "a[4:7], v0, v1, 0", "ds_write_b128 v4, a[2:5]", 10},
    {"gfx942", F32 "a[4:7], v0, v1, 0", "ds_write_b128 v4, v[2:5]", 0},
    {"gfx942", F32 "a[4:7], v0, v1, 0", "v_accvgpr_mov_b32 a0, a7", 10},
    {"gfx942", "v_pk_mul_f32 v[0:1], v[2:3], v[4:5]", F32 "a[4:7], v8, v1, 0", 2},
    {"gfx942", "v_readfirstlane_b32 s6, v0", "buffer_load_dword v1, v0, s[4:7], 0 offen", 5},
    {"gfx942", "v_add_co_u32 v0, s[4:5], v1, v2", "v_readlane_b32 s0, v9, s5", 4},
    {"gfx942", "v_cmpx_lt_u32 v0, v1", "v_mov_b32_dpp v2, v3 row_mirror", 5},
    {"gfx942", "v_exp_f32 v0, v1", "v_fma_f32 v2, v3, v4, v0", 1},
    {"gfx942", "v_exp_f32 v0, v1", "v_rcp_f32 v2, v0", 0},
    {"gfx942", "global_store_dwordx3 v[0:1], v[4:6], off", "v_mov_b32 v6, 0", 2},
    {"gfx950", SCALED, "v_fmac_f32 v40, v41, v15", 20},
    {"gfx950", "v_mov_b32 v33, 0", SCALED, 2},
    {"gfx950", "v_mov_b32 v1, 0", "v_permlane32_swap_b32 v1, v2", 2},
};

static const char *spaced(Arena *arena, const struct Pair *pair, int gap) {
    return arena_format(arena, "%s; .rept %d; s_mov_b32 s9, 0x12345; .endr; %s", pair->first, gap,
                        pair->second);
}

static void each_rule_holds_to_the_wait_state(void **state) {
    for (const struct Pair *first = pairs, *end = pairs; end < pairs + COUNT_OF(pairs);
         first = end) {
        Snippets *snippets = begin(state, first->arch);
        for (; end < pairs + COUNT_OF(pairs) && strcmp(end->arch, first->arch) == 0; ++end) {
            add(snippets, spaced(snippets->arena, end, end->needed - (end->needed > 0)));
            add(snippets, spaced(snippets->arena, end, end->needed));
        }
        assemble(snippets);
        for (const struct Pair *pair = first; pair < end; ++pair) {
            const ckrt_cdna_function *near = &snippets->functions[2 * (pair - first)];
            ckrt_hazard hazard = {0};
            ckrt_find_hazard(near, &hazard);
            if (hazard.needed != pair->needed || ckrt_find_hazard(near + 1, &hazard)) {
                fail_msg("%s, then %s, needs %d on %s", pair->first, pair->second, hazard.needed,
                         pair->arch);
            }
        }
    }
}

#define USE "v_mov_b32 v40, v0"

static void every_path_is_followed(void **state) {
    static const struct {
        const char *code;
        int found; /* -1 where none is missing */
    } paths[] = {
        {MFMA "; s_cbranch_scc0 1f; s_nop 15; 1: s_nop 7;" USE, 9},
        {MFMA "; s_cbranch_scc0 1f; s_nop 15; 1: s_nop 9;" USE, -1},
        {"1:" USE "; s_nop 3;" MFMA "; s_cbranch_vccz 1b", 1},
        {MFMA "; s_branch 1f;" USE "; 1: s_nop 0", -1},
        {MFMA "; s_endpgm;" USE, -1},
        {MFMA
         "; s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 416; s_addc_u32 s1, s1, 0; s_setpc_b64 s[0:1];"
         ".rept 100; s_nop 15; .endr;" USE,
         4},
        /* The second matrix instruction waits for the first one's eight passes. */
        {MFMA ";" F16 "a[0:15], v[32:33], v[34:35], 0; s_nop 1;" USE, 10},
        /* Without lanes a move does nothing, until they come back. */
        {MFMA "; s_cbranch_execz 1f; s_nop 15; 1:" USE, -1},
        {MFMA "; s_cbranch_execz 1f; s_nop 15; 1: s_or_b64 exec, exec, s[0:1];" USE, 2},
    };
    Snippets *snippets = begin(state, "gfx942");
    for (size_t i = 0; i < COUNT_OF(paths); ++i) {
        add(snippets, paths[i].code);
    }
    assemble(snippets);
    for (size_t i = 0; i < COUNT_OF(paths); ++i) {
        ckrt_hazard hazard = {.found = -1};
        ckrt_find_hazard(&snippets->functions[i], &hazard);
        if (hazard.found != paths[i].found) {
            fail_msg("%s has %d", paths[i].code, hazard.found);
        }
    }
}

#define MOVE "v_accvgpr_read_b32 v50, a0;"
#define STORE "global_store_dword v50, v51, s[0:1];"

static void only_the_main_loops_moves_count(void **state) {
    static const struct {
        const char *code;
        int matrix_instructions, moves;
    } loops[] = {
        {MOVE "1:" MFMA ";" MOVE MOVE "s_cbranch_scc0 1b;" MOVE, 1, 2},
        /* The loop over tiles has a peeled multiply and the epilogue. */
        {"2: s_nop 0; 1:" MFMA "; s_cbranch_scc0 1b;" MFMA ";" MFMA ";" MOVE STORE
         "s_cbranch_scc0 2b",
         1, 0},
        {"2:" MFMA ";" MOVE STORE "s_cbranch_scc0 2b", 0, 0},
        /* A move that an iteration can branch around costs nothing. */
        {"1:" MFMA "; s_cbranch_scc1 2f;" MOVE MOVE "2:" MOVE "s_cbranch_scc0 1b", 1, 1},
        /* A block of the loop lies aside, and a backward branch is no loop. */
        {"1:" MFMA "; s_branch 3f; 2: s_cbranch_scc0 1b; s_endpgm; 3:" MOVE "s_branch 2b", 1, 1},
        {"s_branch 2f; 1:" MFMA ";" MOVE "s_endpgm; 2: s_branch 1b", 0, 0},
        {"1:" MFMA ";" MFMA "; s_cbranch_scc0 1b; 2:" MFMA ";" MOVE "s_cbranch_scc0 2b", 2, 0},
    };
    Snippets *snippets = begin(state, "gfx942");
    for (size_t i = 0; i < COUNT_OF(loops); ++i) {
        add(snippets, loops[i].code);
    }
    assemble(snippets);
    for (size_t i = 0; i < COUNT_OF(loops); ++i) {
        const MainLoop loop = main_loop_count(&snippets->functions[i]);
        assert_int_equal(loop.matrix_instructions, loops[i].matrix_instructions);
        assert_int_equal(loop.accumulator_moves, loops[i].moves);
    }
}

static int registers_of(int elements, TypeId type) {
    return elements * type_get(type)->bits / (64 * 32);
}

static const char *format_of(TypeId type) {
    return type == TYPE_FP4    ? "4"
           : type == TYPE_E3M2 ? "3"
           : type == TYPE_E2M3 ? "2"
           : type == TYPE_E5M2 ? "1"
                               : "0";
}

static void check_matrix_instructions(Snippets *snippets) {
    const Instruction **listed = ARENA_NEW(snippets->arena, const Instruction *, MOST_SNIPPETS);
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *mma = instruction_get(i);
        if (!instruction_on(mma, snippets->target)) {
            continue;
        }
        const bool sparse = mma->form == INSTRUCTION_SPARSE;
        const char *d =
            arena_format(snippets->arena, "a[0:%d]", registers_of(mma->m * mma->n, mma->d) - 1);
        const char *formats = mma->form == INSTRUCTION_SCALED
                                  ? arena_format(snippets->arena, "cbsz:%s blgp:%s",
                                                 format_of(mma->a), format_of(mma->b))
                                  : "";
        listed[snippets->count] = mma;
        add(snippets,
            arena_format(snippets->arena, "%s %s, v[0:%d], v[8:%d], %s %s", mma->name, d,
                         registers_of(mma->m * mma->k >> sparse, mma->a) - 1,
                         registers_of(mma->n * mma->k, mma->b) + 7, sparse ? "v20" : d, formats));
    }
    const size_t count = snippets->count;
    assemble(snippets);
    for (size_t i = 0; i < count; ++i) {
        const Instruction *mma = listed[i];
        const ckrt_cdna_instruction *read = snippets->functions[i].instructions;
        /* gfx950 has half of gfx942's rate for f64, which no choice depends on. */
        const int slower = mma->d == TYPE_F64 && snippets->functions[i].generation == 4;
        assert_int_equal(read->unit, CDNA_MATRIX);
        assert_in_range(4 * read->passes, mma->cycles, mma->cycles << slower);
        assert_int_equal(read->writes[0].first, CDNA_A0);
        assert_int_equal(read->writes[0].count, registers_of(mma->m * mma->n, mma->d));
        assert_int_equal(read->reads[1].count, registers_of(mma->n * mma->k, mma->b));
    }
}

static void every_matrix_instruction_of_a_kernel_is_known(void **state) {
    for (size_t i = 0; i < target_count(); ++i) {
        if (strcmp(target_get(i)->isa.name, "cdna") == 0) {
            check_matrix_instructions(begin(state, target_get(i)->name));
        }
    }
}

/* The sanitisers see any read outside the file. */
static void a_spoilt_object_is_read_within_its_bounds(void **state) {
    Snippets *snippets = begin(state, "gfx942");
    add(snippets, "1:" MFMA ";" MOVE "s_cbranch_scc0 1b;" STORE);
    assemble(snippets);
    const int64_t size = (int64_t)snippets->file.size;
    int decoded = 0;
    for (uint64_t seed = 0; seed < 2000; ++seed) {
        Arena scratch = {0};
        unsigned char *bytes = memcpy(malloc((size_t)size), snippets->file.data, (size_t)size);
        for (int64_t i = 0; i < 30; ++i) {
            bytes[random_below(seed, i, size)] = (unsigned char)random_at(~seed, (uint64_t)i);
        }
        ckrt_elf_symbol symbol;
        ckrt_cdna_function function;
        for (size_t cursor = 0;
             ckrt_elf_next_symbol((ckrt_bytes){bytes, (size_t)size}, &cursor, &symbol);) {
            assert_true(symbol.bytes.data >= bytes &&
                        symbol.bytes.data + symbol.bytes.size <= bytes + size);
            if (decode(&scratch, snippets->target, &symbol, &function)) {
                ckrt_find_hazard(&function, &(ckrt_hazard){0});
                assert_true(main_loop_count(&function).matrix_instructions <= function.count);
                ++decoded;
            }
        }
        free(bytes);
        arena_free(&scratch);
    }
    assert_true(decoded > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_rule_holds_to_the_wait_state),
        FIXTURE_TEST(every_path_is_followed),
        FIXTURE_TEST(only_the_main_loops_moves_count),
        FIXTURE_TEST(every_matrix_instruction_of_a_kernel_is_known),
        FIXTURE_TEST(a_spoilt_object_is_read_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
