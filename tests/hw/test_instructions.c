/* The instruction table against AMD's published layouts, and against what every map must be. */
#include "hw/instructions.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char *layouts;

static void check_covers(const LaneMap *map, int lanes, int rows, int columns) {
    char *seen = calloc((size_t)rows, (size_t)columns);
    assert_non_null(seen);
    assert_int_equal(digits_size(&map->lane), lanes);
    assert_int_equal(lanes * digits_size(&map->element), rows * columns);
    for (int i = 0; i < rows * columns; ++i) {
        const Position at = lane_map_at(map, i % lanes, i / lanes);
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
        const LaneMap a = instruction_map(mma, ROLE_A);
        const LaneMap b = instruction_map(mma, ROLE_B);
        const LaneMap d = instruction_map(mma, ROLE_D);
        if (mma->family == FAMILY_WGMMA) {
            check_covers(&d, lanes, mma->m / WGMMA_WARPS, mma->n);
            continue;
        }
        check_covers(&a, lanes, mma->m, mma->k / (mma->form == INSTRUCTION_SPARSE ? 2 : 1));
        check_covers(&b, lanes, mma->k, mma->n);
        check_covers(&d, lanes, mma->m, mma->n);
    }
}

/* Values worked out from the PTX ISA's formulas for mma.m16n8k16. */
static void mma_sync_follows_the_ptx_figures(void **state) {
    (void)state;
    const Instruction *mma = instruction_get(0);
    while (mma->family != FAMILY_MMA_SYNC || mma->a != TYPE_F16) {
        ++mma;
    }
    const LaneMap a = instruction_map(mma, ROLE_A);
    const LaneMap b = instruction_map(mma, ROLE_B);
    const LaneMap d = instruction_map(mma, ROLE_D);
    const Position found[] = {lane_map_at(&a, 7, 3), lane_map_at(&a, 30, 4), lane_map_at(&b, 7, 3),
                              lane_map_at(&d, 13, 2)};
    const Position expected[] = {{9, 7}, {7, 12}, {15, 1}, {11, 2}};
    assert_memory_equal(found, expected, sizeof expected);
}

/* Splits "A,1,2" after its letter into numbers. */
static void read_numbers(char *line, long *numbers, int count) {
    char *at = line + 1;
    for (int i = 0; i < count; ++i) {
        numbers[i] = strtol(at + 1, &at, 10);
    }
}

static void check_against_file(const Instruction *mma, const char *arch) {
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
        const LaneMap map = instruction_map(mma, line[0] == 'A'   ? ROLE_A
                                                 : line[0] == 'B' ? ROLE_B
                                                                  : ROLE_D);
        if (line[0] == 'I') {
            continue;
        }
        /* A row of a sparse A stands for the two kept values of a group of four. */
        const long kept = line[0] == 'A' && mma->form == INSTRUCTION_SPARSE ? 2 : 1;
        const long element = (32 * field[REGISTER] + field[FIRST_BIT]) * kept / field[BITS];
        const Position at = lane_map_at(&map, (int)field[LANE], (int)element);
        assert_int_equal(at.row, field[ROW]);
        assert_int_equal(at.column * kept, field[COLUMN]);
        rows += (int)(kept * kept);
    }
    fclose(file);
    assert_int_equal(rows, (mma->m + mma->n) * mma->k + mma->m * mma->n);
}

static void mfma_maps_match_amds_calculator(void **state) {
    (void)state;
    char path[512];
    snprintf(path, sizeof path, "%s/instructions.csv", layouts);
    FILE *index = fopen(path, "r");
    if (!index) {
        print_message("AMD's layouts are not in %s\n", layouts);
        skip();
        return;
    }
    fclose(index);
    static const char *const published[] = {"gfx908", "gfx90a", "gfx942"};
    for (size_t t = 0; t < sizeof published / sizeof *published; ++t) {
        for (size_t i = 0; i < instruction_count(); ++i) {
            if (instruction_on(instruction_get(i), target_find(published[t]))) {
                check_against_file(instruction_get(i), published[t]);
            }
        }
    }
}

int main(int argc, char **argv) {
    layouts = argc > 1 ? argv[1] : "";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_map_holds_each_element_once),
        cmocka_unit_test(mma_sync_follows_the_ptx_figures),
        cmocka_unit_test(mfma_maps_match_amds_calculator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
