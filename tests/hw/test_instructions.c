/* The instruction table against the vendors' rules, and against what every map must be. */
#include "guide.h"
#include "hw/instructions.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The vendors describe B as k x n. */
static Layout map_of(const Instruction *mma, Role role) {
    const Layout map = instruction_map(mma, role);
    return role == ROLE_B ? layout_transposed(map) : map;
}

static Point held_at(const Layout *map, int lane, int element) {
    return layout_at(map, (Point){.element = element, .lane = lane});
}

static void check_covers(const Layout *map, int lanes, int rows, int columns) {
    char *seen = calloc((size_t)rows, (size_t)columns);
    assert_non_null(seen);
    assert_int_equal(digits_size(&map->lane), lanes < 32 ? 32 : lanes);
    assert_int_equal(lanes * digits_size(&map->element), rows * columns);
    for (int i = 0; i < rows * columns; ++i) {
        const Point at = held_at(map, i % lanes, i / lanes);
        assert_in_range(at.row, 0, rows - 1);
        assert_in_range(at.column, 0, columns - 1);
        assert_int_equal(seen[at.row * columns + at.column]++, 0);
    }
    free(seen);
}

static void every_map_holds_each_element_once(void **state) {
    (void)state;
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *mma = instruction_get(i);
        const int lanes = mma->family == FAMILY_MFMA ? 64 : 32;
        const Layout a = map_of(mma, ROLE_A);
        const Layout b = map_of(mma, ROLE_B);
        const Layout d = map_of(mma, ROLE_D);
        if (mma->family == FAMILY_WGMMA) {
            check_covers(&d, lanes, mma->m / WGMMA_WARPS, mma->n);
            if (mma->form == INSTRUCTION_DENSE) {
                check_covers(&a, lanes, mma->m / WGMMA_WARPS, mma->k);
            }
            continue;
        }
        /* On RDNA3, the upper half of the wave repeats the lower. */
        const int distinct = mma->targets == ON_RDNA3 ? 16 : lanes;
        check_covers(&a, distinct, mma->m, mma->k / (mma->form == INSTRUCTION_SPARSE ? 2 : 1));
        check_covers(&b, distinct, mma->k, mma->n);
        check_covers(&d, lanes, mma->m, mma->n);
    }
}

static void assert_holds(const Instruction *mma, Role role, GuidePlace place, int row, int column) {
    const Layout map = map_of(mma, role);
    const Point at = held_at(&map, (int)place.lane, (int)place.item);
    if (at.row != row || at.column != column) {
        fail_msg("%s: item %u of lane %u of %c is (%d, %d), not (%d, %d)", mma->name, place.item,
                 place.lane, "ABD"[role], at.row, at.column, row, column);
    }
}

static void check_mfma(const Instruction *mma) {
    const GuideShape shape = {(unsigned)mma->m, (unsigned)mma->k, 1};
    const GuideShape kept = {shape.side, shape.k / (mma->form == INSTRUCTION_SPARSE ? 2 : 1), 1};
    const unsigned a_bits = (unsigned)type_get(mma->a)->bits;
    const unsigned b_bits = (unsigned)type_get(mma->b)->bits;
    for (unsigned i = 0; i < shape.side; ++i) {
        for (unsigned k = 0; k < kept.k; ++k) {
            assert_holds(mma, ROLE_A, guide_input(kept, a_bits, 0, i, k), (int)i, (int)k);
        }
        for (unsigned k = 0; k < shape.k; ++k) {
            assert_holds(mma, ROLE_B, guide_input(shape, b_bits, 0, i, k), (int)k, (int)i);
        }
        for (unsigned j = 0; j < shape.side; ++j) {
            assert_holds(mma, ROLE_D, guide_output(shape, mma->d == TYPE_F64, 0, i, j), (int)i,
                         (int)j);
        }
    }
}

/* By the RDNA3 guide, both halves of the wave have all of a row of an input. By the RDNA4 guide,
 * they take turns along K with 8 bytes each, or with 16 of a sparse instruction's B. */
static void check_wmma_input(const Instruction *mma, Role role, int row, int k) {
    const bool sparse = mma->form == INSTRUCTION_SPARSE;
    const int turn = (sparse && role == ROLE_B ? 128 : 64) / type_get(mma->a)->bits;
    for (int half = 0; half < 2; ++half) {
        const GuidePlace place = mma->targets == ON_RDNA3
                                     ? (GuidePlace){(unsigned)(row + 16 * half), (unsigned)k}
                                     : (GuidePlace){(unsigned)(row + k / turn % 2 * 16),
                                                    (unsigned)(k / turn / 2 * turn + k % turn)};
        assert_holds(mma, role, place, role == ROLE_A ? row : k, role == ROLE_A ? k : row);
    }
}

static void check_wmma(const Instruction *mma) {
    for (unsigned i = 0; i < 16; ++i) {
        for (int k = 0; k < 16; ++k) {
            check_wmma_input(mma, ROLE_A, (int)i, k);
        }
        for (int k = 0; k < mma->k; ++k) {
            check_wmma_input(mma, ROLE_B, (int)i, k);
        }
        for (unsigned j = 0; j < 16; ++j) {
            const GuidePlace place = mma->targets == ON_RDNA3 ? (GuidePlace){i % 2 * 16 + j, i / 2}
                                                              : (GuidePlace){i / 8 * 16 + j, i % 8};
            assert_holds(mma, ROLE_D, place, (int)i, (int)j);
        }
    }
}

/* The PTX ISA's "Matrix Fragments" number a lane by its group of four and its place in the group.
 * Registers of A alternate between the upper and the lower eight rows, and so do pairs of D. */
static void check_ptx(const Instruction *mma) {
    const int bits = type_get(mma->a)->bits;
    const int packed = bits < 32 ? 32 / bits : 1;
    const int halves = mma->m == 8 ? 1 : 2;
    const int kept_k = mma->k / (mma->form == INSTRUCTION_SPARSE ? 2 : 1);
    const bool in_registers = mma->family == FAMILY_MMA_SYNC;
    for (unsigned lane = 0; lane < 32; ++lane) {
        const int group = (int)lane / 4;
        const int thread = (int)lane % 4;
        for (int i = 0; in_registers && i < mma->m * kept_k / 32; ++i) {
            assert_holds(mma, ROLE_A, (GuidePlace){lane, (unsigned)i},
                         group + 8 * (i / packed % halves),
                         (thread + 4 * (i / packed / halves)) * packed + i % packed);
        }
        for (int i = 0; in_registers && i < mma->k * mma->n / 32; ++i) {
            assert_holds(mma, ROLE_B, (GuidePlace){lane, (unsigned)i},
                         (thread + 4 * (i / packed)) * packed + i % packed, group);
        }
        for (int i = 0; i < 8 * halves * mma->n / 32; ++i) {
            assert_holds(mma, ROLE_D, (GuidePlace){lane, (unsigned)i}, group + 8 * (i / 2 % halves),
                         8 * (i / 2 / halves) + 2 * thread + i % 2);
        }
    }
}

static void every_map_follows_its_vendors_rules(void **state) {
    (void)state;
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *mma = instruction_get(i);
        (mma->family == FAMILY_MFMA   ? check_mfma
         : mma->family == FAMILY_WMMA ? check_wmma
                                      : check_ptx)(mma);
    }
}

/* Values worked out from the PTX ISA's formulas for mma.m16n8k16. */
static void mma_sync_follows_the_ptx_figures(void **state) {
    (void)state;
    const Instruction *mma = instruction_get(0);
    while (mma->family != FAMILY_MMA_SYNC || mma->a != TYPE_F16) {
        ++mma;
    }
    const Layout a = map_of(mma, ROLE_A);
    const Layout b = map_of(mma, ROLE_B);
    const Layout d = map_of(mma, ROLE_D);
    const Point found[] = {held_at(&a, 7, 3), held_at(&a, 30, 4), held_at(&b, 7, 3),
                           held_at(&d, 13, 2)};
    const Point expected[] = {{{9, 7}}, {{7, 12}}, {{15, 1}}, {{11, 2}}};
    assert_memory_equal(found, expected, sizeof expected);
}

/* Splits "A,1,2" after its letter into numbers. */
static void read_numbers(char *line, long *numbers, int count) {
    char *at = line + 1;
    for (int i = 0; i < count; ++i) {
        numbers[i] = strtol(at + 1, &at, 10);
    }
}

static void check_against_file(const char *layouts, const Instruction *mma, const char *arch) {
    enum { LANE, REGISTER, FIRST_BIT, BITS, BLOCK, ROW, COLUMN, FIELDS };
    char line[512];
    snprintf(line, sizeof line, "%s/%s/%s.csv", layouts, arch, mma->name);
    FILE *file = fopen(line, "r");
    if (!file) {
        fail_msg("%s has no %s", arch, mma->name);
        return;
    }
    int rows = 0;
    const bool has_header = fgets(line, sizeof line, file) != NULL;
    while (has_header && fgets(line, sizeof line, file)) {
        long field[FIELDS];
        read_numbers(line, field, FIELDS);
        const Layout map = map_of(mma, line[0] == 'A' ? ROLE_A : line[0] == 'B' ? ROLE_B : ROLE_D);
        if (line[0] == 'I') {
            continue;
        }
        /* A row of a sparse A stands for the two kept values of a group of four. */
        const long kept = line[0] == 'A' && mma->form == INSTRUCTION_SPARSE ? 2 : 1;
        const long element = (32 * field[REGISTER] + field[FIRST_BIT]) * kept / field[BITS];
        const Point at = held_at(&map, (int)field[LANE], (int)element);
        assert_int_equal(at.row, field[ROW]);
        assert_int_equal(at.column * kept, field[COLUMN]);
        rows += (int)(kept * kept);
    }
    fclose(file);
    assert_int_equal(rows, (mma->m + mma->n) * mma->k + mma->m * mma->n);
}

static void mfma_maps_match_amds_calculator(void **state) {
    (void)state;
    const char *layouts = getenv("CKGEN_LAYOUTS");
    if (!layouts || !*layouts) {
        print_message("CKGEN_LAYOUTS is not set; docs/testing.md says what it names\n");
        skip();
    }
    static const char *const published[] = {"gfx908", "gfx90a", "gfx942"};
    for (size_t t = 0; t < sizeof published / sizeof *published; ++t) {
        for (size_t i = 0; i < instruction_count(); ++i) {
            if (instruction_on(instruction_get(i), target_find(published[t]))) {
                check_against_file(layouts, instruction_get(i), published[t]);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_map_holds_each_element_once),
        cmocka_unit_test(every_map_follows_its_vendors_rules),
        cmocka_unit_test(mma_sync_follows_the_ptx_figures),
        cmocka_unit_test(mfma_maps_match_amds_calculator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
