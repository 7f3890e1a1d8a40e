/* Where bytes lie in LDS. */
#include "drawn.h"
#include "plan/passes.h"
#include "plan/swizzle.h"

/* Within each line, and leaving each chunk whole. */
static void check_permutes(const Swizzle *swizzle) {
    enum { MOST_LINE_BYTES = 8192 };
    assert_in_range(swizzle->line_bytes, 1, MOST_LINE_BYTES);
    for (int line = 0; line < swizzle_period(swizzle); ++line) {
        bool taken[MOST_LINE_BYTES / CHUNK_BYTES] = {false};
        for (int byte = 0; byte < swizzle->line_bytes; byte += CHUNK_BYTES) {
            const int place = swizzle_place(swizzle, line, byte) - line * swizzle->line_bytes;
            assert_in_range(place, 0, swizzle->line_bytes - 1);
            assert_int_equal(place % CHUNK_BYTES, 0);
            assert_false(taken[place / CHUNK_BYTES]);
            taken[place / CHUNK_BYTES] = true;
            /* Kernels add whole periods and spans outside the swizzle. */
            assert_int_equal(place / swizzle_span(swizzle), byte / swizzle_span(swizzle));
            assert_int_equal(swizzle_place(swizzle, line + swizzle_period(swizzle), byte) %
                                 swizzle->line_bytes,
                             place);
        }
    }
}

static int check_swizzles(const Plan *plan) {
    const Memory *memory = &plan->memory;
    const Swizzle *swizzles[] = {&memory->sides[CKRT_A].swizzle, &memory->sides[CKRT_B].swizzle,
                                 &memory->output.swizzle};
    int checked = 0;
    for (size_t i = 0; i < COUNT_OF(swizzles); ++i) {
        if (swizzles[i]->count > 0) {
            check_permutes(swizzles[i]);
            ++checked;
        }
    }
    return checked;
}

static void a_swizzle_is_a_permutation(void **state) {
    uint64_t seed = 4;
    int checked = 0;
    for (int i = 0; i < 200; ++i) {
        const char *problem = draw_problem(*state, &seed);
        const char *keys = arena_format(*state, "%s%s", problem, draw_keys(*state, &seed, 12));
        const TargetPlan *target = plan_section(*state, draw_arch(&seed), keys).target;
        for (size_t k = 0; k < target->kernel_count; ++k) {
            checked += check_swizzles(target->kernels[k]);
        }
    }
    assert_true(checked > 250);
}

/* A packed B lies in LDS as it does in memory. */
static int place_of(const Side *side, int row, int byte) {
    if (!side->panels) {
        return swizzle_place(&side->swizzle, row, byte);
    }
    const int chunks = side->copy.lines * PACKED_ROWS / side->rows;
    const int line = row / PACKED_ROWS * chunks + byte / CHUNK_BYTES;
    return (line * PACKED_ROWS + row % PACKED_ROWS) * CHUNK_BYTES + byte % CHUNK_BYTES;
}

/* Whether two of some lanes want different words of one bank. This counts on its own, and not with
 * swizzle_conflicts(), by which the swizzles were chosen. */
static bool lanes_conflict(const Target *target, const Side *side, uint64_t lanes, Point from) {
    enum { MOST_BANKS = 64, WORD_BYTES = 4 };
    const Layout map = {.lane = side->reader.lane};
    int wanted[MOST_BANKS] = {0}; /* 1 + a word */
    for (int lane = 0; lane < target->wave_lanes; ++lane) {
        const Point at = layout_at(&map, (Point){.lane = lane});
        const int place = place_of(side, from.row + at.row, from.column + at.column);
        for (int byte = 0; byte < side->reader.bytes && lanes >> lane & 1; byte += WORD_BYTES) {
            const int word = (place + byte) / WORD_BYTES;
            int *bank = &wanted[word % target->lds_banks];
            if (*bank != 0 && *bank != word + 1) {
                return true;
            }
            *bank = word + 1;
        }
    }
    return false;
}

static bool read_conflicts(const Target *target, const Side *side, Point from) {
    const bool listed = side->reader.bytes == CHUNK_BYTES;
    const int run =
        min_int(target->lds_banks * 4 / max_int(side->reader.bytes, 4), target->wave_lanes);
    for (int g = 0; g < (listed ? target->lds_reads.count : target->wave_lanes / run); ++g) {
        const uint64_t lanes =
            listed ? target->lds_reads.lanes[g] : UINT64_MAX >> (64 - run) << g * run;
        if (lanes_conflict(target, side, lanes, from)) {
            return true;
        }
    }
    return false;
}

/* Every read of every atom in every slice. */
static void check_reads(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const Layout reads = {.element = side->reader.reads};
    for (int row = 0; row < side->rows; row += plan->tiling.atom[operand]) {
        for (int k = 0; k < plan->choices.tile[CKRT_K]; k += plan->tiling.k_block_size) {
            for (int r = 0; r < digits_size(&reads.element); ++r) {
                Point at = layout_at(&reads, (Point){.element = r});
                at.row += side->lds_mn_major ? k : row;
                at.column +=
                    side->lds_mn_major ? row * type_bytes(side->lds_type) : k * side->k_bits / 8;
                if (read_conflicts(plan->target, side, at)) {
                    fail_msg("%s on %s: reads of %c conflict at row %d, k %d", plan->entry.name,
                             plan->target->name, "AB"[operand], row, k);
                }
            }
        }
    }
}

/* A swizzle moves whole chunks, and only within a line. That cannot part lanes that want the same
 * word of sixteen chunks, as AMD's do of widened 4-bit weights, or lines that are too short. It
 * can only exchange neighbours in a line of an odd number of pairs, too little for SMFMAC's reads.
 */
static bool is_beyond_swizzles(const Plan *plan, const Side *side) {
    const int64_t movable_rows = plan->problem->sparse ? low_bit(side->rows) : side->rows;
    return instruction_is_amds(&plan->choices.mma) &&
           ((side->lds_type->bits == 4 && side->reader.bytes < CHUNK_BYTES) ||
            side->reader.bytes == 4 || (side->lds_mn_major && movable_rows == 16));
}

static void auto_plans_read_without_bank_conflicts(void **state) {
    uint64_t seed = 5;
    int checked = 0;
    for (int i = 0; i < 60; ++i) {
        const char *problem = draw_problem(*state, &seed);
        const TargetPlan *target = plan_section(*state, draw_arch(&seed), problem).target;
        for (size_t k = 0; k < 2 * target->kernel_count; ++k) {
            const Plan *plan = target->kernels[k / 2];
            const Side *side = &plan->memory.sides[k % 2];
            if (side->route != ROUTE_TMA && side->route != ROUTE_PACKED &&
                !is_beyond_swizzles(plan, side)) {
                check_reads(plan, (int)(k % 2));
                ++checked;
            }
        }
    }
    assert_true(checked > 250);
}

int main(void) {
    Arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_swizzle_is_a_permutation, &arena),
        cmocka_unit_test_prestate(auto_plans_read_without_bank_conflicts, &arena),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
