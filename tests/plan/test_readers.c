/* Every derived reader gives each lane what its matrix instruction takes. The reads are played
 * here as the vendors describe them, and not from the table that they were derived from. */
#include "plan/passes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_K = 256, MOST_ROWS = 32 };

/* Returns the lane whose address serves an element of one read, and the offset from there. */
static Point source_of(const Side *side, int lane, int element) {
    const int bits = side->lds_type->bits;
    if (side->reader.kind == READ_TRANSPOSING) {
        /* Sixteen lanes point at a block of 16 columns, row after row. Each lane gets a column. */
        const int place = element * 16 + lane % 16;
        return (Point){.lane = lane / 16 * 16 + place / (64 / bits),
                       .element = place % (64 / bits)};
    }
    if (side->reader.kind == READ_PLAIN) {
        return (Point){.lane = lane, .element = element};
    }
    const int word = 32 / bits;
    const int matrix = element / word;
    const int row = lane / 4;
    const int column = lane % 4 * word + element % word;
    return side->lds_mn_major ? (Point){.lane = 8 * matrix + column, .element = row}
                              : (Point){.lane = 8 * matrix + row, .element = column};
}

/* Returns the row, and the stored value along K, that arrives in an element of a fragment. */
static Point fragment_at(const Side *side, int lane, int element) {
    const int per_read = side->reader.bytes * 8 / side->lds_type->bits;
    const Layout addresses = {.element = side->reader.reads, .lane = side->reader.lane};
    const Point source = source_of(side, lane, element % per_read);
    const Point at =
        layout_at(&addresses, (Point){.element = element / per_read, .lane = source.lane});
    assert_int_equal(at.column % side->reader.bytes, 0);
    const int along = at.column * 8 / side->lds_type->bits + source.element;
    return side->lds_mn_major ? (Point){.row = along, .column = at.row}
                              : (Point){.row = at.row, .column = along};
}

/* A lane's elements of one row feed that row's registers in order, instruction after instruction.
 * This notes, for each k of those instructions, 1 + the k that it is fed. */
static void check_lane(const Plan *plan, Role role, int lane, int *fed) {
    const int operand = plan_first(&plan->choices) ^ (role == ROLE_B);
    const Side *side = &plan->memory.sides[operand];
    const Instruction *mma = &plan->choices.mma;
    const Layout map = instruction_map(mma, role);
    const int rows = role == ROLE_A ? mma->m : mma->n;
    const int columns = mma->k / (role == ROLE_A && mma->form == INSTRUCTION_SPARSE ? 2 : 1);
    const int held = digits_size(&map.element);
    const int count = held * plan->tiling.parts * plan->tiling.atom[operand] / rows;
    assert_int_equal(digits_size(&side->reader.reads) * side->reader.bytes * 8,
                     count * side->lds_type->bits);
    int next[MOST_ROWS] = {0};
    for (int i = 0; i < count; ++i) {
        const Point wanted = layout_at(&map, (Point){.element = i % held, .lane = lane});
        const int row = wanted.row + i / held / plan->tiling.parts * rows;
        const int k = wanted.column + i / held % plan->tiling.parts * columns;
        while (next[row] < count && fragment_at(side, lane, next[row]).row != row) {
            ++next[row];
        }
        assert_true(next[row] < count);
        const int found = fragment_at(side, lane, next[row]++).column;
        assert_true(fed[k] == 0 || fed[k] == 1 + found);
        fed[k] = 1 + found;
    }
}

static void check_fragments(const Plan *plan) {
    const Instruction *mma = &plan->choices.mma;
    int fed[2][MOST_K] = {0};
    for (int lane = 0; lane < plan->target->wave_lanes; ++lane) {
        check_lane(plan, ROLE_A, lane, fed[ROLE_A]);
        check_lane(plan, ROLE_B, lane, fed[ROLE_B]);
    }
    bool taken[MOST_K] = {false};
    for (int k = 0; k < plan->tiling.k_block_size; ++k) {
        const int b = fed[ROLE_B][k] - 1;
        assert_in_range(b, 0, plan->tiling.k_block_size - 1);
        assert_false(taken[b]);
        taken[b] = true;
        if (mma->form == INSTRUCTION_SPARSE) {
            /* Each four of B stay in order, and meet the two values that were kept of them. */
            assert_int_equal(b % 4, k % 4);
            assert_int_equal(fed[ROLE_A][k / 2] - 1, b / 2);
        } else {
            assert_int_equal(fed[ROLE_A][k] - 1, b);
        }
        assert_true(mma->form != INSTRUCTION_SCALED || b == k);
    }
}

/* These are the places at which mma_sync.tpl looks for the words of each row. */
static void check_words(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const int each = max_int(1, 32 / plan->problem->mma_types[operand]->bits);
    const int eights = plan->tiling.atom[operand] / 8;
    const int count =
        digits_size(&side->reader.reads) * side->reader.bytes * 8 / side->lds_type->bits / each;
    const int run = plan_words_of_a_row(plan);
    for (int i = 0; i < count; ++i) {
        const int eight = i % eights;
        const int k = i / eights;
        const int word = run == 1 ? 2 * k + eight : eight * run + k;
        assert_in_range(word, 0, count - 1);
        assert_int_equal(fragment_at(side, 0, word * each).row, 8 * eight);
    }
}

/* An SMFMAC's lane gives the positions of its own values. */
static void check_positions(const Plan *plan) {
    const ScaleOperand *positions = &plan->memory.scale_operands[0];
    for (int lane = 0; lane < plan->target->wave_lanes; ++lane) {
        const Point value = fragment_at(&plan->memory.sides[positions->side], lane, 0);
        const Point position = layout_at(&positions->map, (Point){.lane = lane});
        assert_int_equal(position.row, value.row);
        assert_int_equal(position.column, 2 * value.column);
    }
}

/* Each accumulator finds the scale of its own row or column: a block scale in its own lane, and a
 * group scale in some lane. */
static void check_holders(const Plan *plan, const ScaleOperand *scales) {
    const ScaleHolders holders = plan_scale_holders(plan, scales);
    const Layout of_row = {.row = holders.of_row};
    const Layout of_accumulator = {.element = holders.of_accumulator};
    const Layout *accumulators = &plan->tiling.accumulators;
    const int lanes = plan->target->wave_lanes;
    for (int i = 0; i < lanes * digits_size(&accumulators->element); ++i) {
        const Point own = {.element = i / lanes, .lane = i % lanes};
        const int row = layout_at(accumulators, own).at[scales->side == CKRT_A ? 0 : 1];
        const Point holder =
            scales->kind == OPERAND_GROUP_SCALES
                ? layout_at(&of_row, (Point){.row = row})
                : (Point){.element = layout_at(&of_accumulator, own).element, .lane = own.lane};
        assert_int_equal(layout_at(&scales->map, holder).row, row);
    }
}

typedef enum Storage { PLAIN, PACKED, PACKED_BYTES, NIBBLES, STORAGES } Storage;

/* Returns how many of the ways to store the operands the planner takes. */
static int check_instruction(const Target *target, const Instruction *mma, int *kinds) {
    enum { LAYOUTS = 4 };
    int checked = 0;
    for (int i = 0; i < 2 * LAYOUTS * STORAGES; ++i) {
        const bool transposed = i % 2;
        const Storage storage = (Storage)(i / 2 / LAYOUTS);
        const ElementType *a = type_get(transposed ? mma->b : mma->a);
        const ElementType *b = type_get(transposed ? mma->a : mma->b);
        const ElementType *stored = storage == NIBBLES        ? type_get(TYPE_I4)
                                    : storage == PACKED_BYTES ? type_get(TYPE_I8)
                                                              : b;
        const bool sparse = mma->form == INSTRUCTION_SPARSE;
        /* So short a group leaves a k-block only one instruction. */
        const bool promoted =
            storage == NIBBLES && b->bits == 8 && mma->family == FAMILY_MMA_SYNC && !sparse;
        if (stored != b && !promoted && (b->bits != 16 || (sparse && transposed))) {
            continue;
        }
        const Problem problem = {
            .types = {a, stored},
            .mma_types = {a, b},
            .layout = i / 2 % LAYOUTS,
            .scales = {{SCALE_BLOCK, type_get(TYPE_F32), 1, SCALE_BLOCK_SIDE, SCALED_AS_PROMOTED,
                        false},
                       promoted ? (Scaling){SCALE_GROUP, type_get(TYPE_F32), 1, mma->k,
                                            SCALED_AS_PROMOTED, false}
                       : storage == NIBBLES
                           ? (Scaling){SCALE_GROUP, a, 1, MOST_K, SCALED_AS_WIDENED, true}
                           : (Scaling){.kind = SCALE_NONE}},
            .packed = storage == PACKED || storage == PACKED_BYTES,
            .sparse = !sparse      ? SPARSE_NONE
                      : transposed ? SPARSE_B
                                   : SPARSE_A,
        };
        Plan plan = {.target = target,
                     .problem = &problem,
                     .choices = {.tile = {96, 192, MOST_K},
                                 .waves = {1, 2},
                                 .k_waves = 1,
                                 .mma = *mma,
                                 .vector = {chunk_elements(a), chunk_elements(stored)},
                                 .stages = 1,
                                 .transpose_c = transposed}};
        if (plan_tiling(&plan, NULL) && plan_inputs(&plan, NULL)) {
            assert_true(plan_readers(&plan, NULL) && plan_scale_operands(&plan, NULL));
            check_fragments(&plan);
            if (mma->family == FAMILY_MMA_SYNC) {
                check_words(&plan, CKRT_A);
                check_words(&plan, CKRT_B);
            }
            if (sparse && mma->family == FAMILY_MFMA) {
                check_positions(&plan);
            }
            for (int s = sparse; s < plan.memory.scale_operand_count; ++s) {
                check_holders(&plan, &plan.memory.scale_operands[s]);
            }
            const Side *side = &plan.memory.sides[CKRT_B];
            *kinds |= 1 << (2 * side->reader.kind + side->lds_mn_major);
            ++checked;
        }
    }
    return checked;
}

static void every_reader_feeds_its_instruction(void **state) {
    (void)state;
    int kinds = 0;
    for (size_t i = 0; i < instruction_count() * target_count(); ++i) {
        const Instruction *mma = instruction_get(i / target_count());
        const Target *target = target_get(i % target_count());
        if (instruction_on(mma, target) && !instruction_reads_lds(mma)) {
            assert_true(check_instruction(target, mma, &kinds) >= 4);
        }
    }
    assert_int_equal(kinds,
                     1 << 2 * READ_PLAIN | 2 << 2 * READ_TRANSPOSING | 3 << 2 * READ_MATRICES);
}

/* These are laid out as RDNA's WMMA is. On RDNA3, both halves of a wave hold all of an input. */
static void waves_of_32_lanes_need_only_other_maps(void **state) {
    (void)state;
    static const Layout inputs[] = {
        {.element = {1, {{16, AXIS_COLUMN, 1}}},
         .lane = {2, {{16, AXIS_ROW, 1}, {2, AXIS_ROW, 0}}}},
        {.element = {2, {{4, AXIS_COLUMN, 1}, {2, AXIS_COLUMN, 8}}},
         .lane = {2, {{16, AXIS_ROW, 1}, {2, AXIS_COLUMN, 4}}}},
    };
    static const Layout outputs[] = {
        {.element = {1, {{8, AXIS_ROW, 2}}}, .lane = {2, {{16, AXIS_COLUMN, 1}, {2, AXIS_ROW, 1}}}},
        {.element = {1, {{8, AXIS_ROW, 1}}}, .lane = {2, {{16, AXIS_COLUMN, 1}, {2, AXIS_ROW, 8}}}},
    };
    Target target = *target_find("gfx90a");
    target.wave_lanes = 32;
    for (size_t i = 0; i < COUNT_OF(inputs); ++i) {
        const Instruction mma = {.name = "wmma",
                                 .a = TYPE_F16,
                                 .b = TYPE_F16,
                                 .d = TYPE_F32,
                                 .m = 16,
                                 .n = 16,
                                 .k = 16,
                                 .maps = {&inputs[i], &inputs[i], &outputs[i]}};
        int kinds = 0;
        assert_int_equal(check_instruction(&target, &mma, &kinds), 32);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reader_feeds_its_instruction),
        cmocka_unit_test(waves_of_32_lanes_need_only_other_maps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
