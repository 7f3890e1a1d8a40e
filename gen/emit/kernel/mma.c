/* Sets the values for templates/mma, and for the scales and positions that go with it. */
#include "emit/kernel/values.h"
#include "plan/multistage/queries.h"
#include "plan/passes.h"

const char *values_scales_name(const ScaleOperand *scales) {
    return scales->kind == OPERAND_POSITIONS ? "positions"
           : scales->side == CKRT_A          ? "a_scales"
                                             : "b_scales";
}

static void set_buffer(Value *value, const Plan *plan, const ScaleOperand *scales) {
    const ScaleBuffer *buffer = &scales->buffer;
    const int threads = plan->tiling.waves * plan->target->wave_lanes;
    value_set_int(value, "chunks", buffer->chunks);
    value_set_int(value, "accesses", buffer->accesses);
    value_set_bool(value, "overhangs",
                   buffer->accesses * threads > buffer->chunks * plan->choices.tile[scales->side]);
    value_set_int(value, "lds_start", buffer->lds_start);
    value_set_int(value, "read_values",
                  buffer->chunks ? plan_wave_k(plan) / scales->loads / scales->block_k : 0);
    value_set_bool(value, "repeats", scales->block_k >= plan->choices.tile[CKRT_K]);
}

static Value *scale_operand_value(KernelValues *values, const ScaleOperand *scales) {
    static const char *const kinds[][2] = {
        [OPERAND_POSITIONS] = {"positions", "Which two of each four values are kept."},
        [OPERAND_BLOCK_SCALES] = {"block",
                                  "A scale for each block, which multiplies the products."},
        [OPERAND_GROUP_SCALES] = {"group",
                                  "A scale for each group of weights, which multiplies them."},
        [OPERAND_MX_SCALES] = {"mx",
                               "A power of two for each 32 of K, which the instruction applies."}};
    const Plan *plan = values->plan;
    const bool positions = scales->kind == OPERAND_POSITIONS;
    const Extras *extras = &plan->problem->extras;
    const int operand = positions ? extras->positions : extras->scales[scales->side];
    const char *name = values_scales_name(scales);
    const char *type = positions ? "Positions" : scales->side == CKRT_A ? "ScalesA" : "ScalesB";
    const bool by_lane = digits_size_along(&scales->map.lane, AXIS_COLUMN) > 1;
    Value *value = value_record(values->arena);
    values_set_fields(values, value, operand);
    value_set(value, "side", values->operands[scales->side]);
    value_set_string(value, "kind", kinds[scales->kind][0]);
    value_set_string(value, "purpose", kinds[scales->kind][1]);
    value_set_string(value, "name", name);
    value_set_string(value, "type", type);
    value_set_format(value, "loader", "Global%s", type);
    value_set_string(value, "storage",
                     positions ? "u32" : numbers_storage(plan->problem->types[operand]));
    const ElementType *stored = plan->problem->types[operand];
    const bool decoded = scales->kind == OPERAND_BLOCK_SCALES && stored->bits < 32;
    value_set_string(value, "decoder",
                     decoded ? arena_format(values->arena, "from_%s", stored->name) : "");
    values->numbers.decoded |= decoded ? numbers_bit(stored) : 0;
    value_set_format(value, "lane_row", "%s_lane_row()", name);
    value_set_format(value, "own_row", "%s_row", name);
    value_set_format(value, "row_of_accumulator", "%s_of_sum", name);
    value_set_string(value, "lane_k",
                     by_lane ? arena_format(values->arena, "%s_lane_k()", name) : "");
    value_set_bool(value, "shifts",
                   plan->tiling.k_block_size <
                       POSITION_K * digits_size_along(&scales->map.lane, AXIS_COLUMN));
    value_set_int(value, "loads", scales->loads);
    value_set_int(value, "shared_k_tiles", scales->shared_k_tiles);
    value_set_int(value, "shared_loads", plan_shared_loads(scales));
    value_set_int(value, "queue_depth", plan_queue_depth(plan, scales));
    value_set_int(value, "rows", digits_size(&scales->map.element));
    value_set_int(value, "bytes", type_bytes(stored));
    value_set_bool(value, "zeros", scales->zeros);
    value_set_string(value, "scale_type", stored->name);
    /* Clang would pack narrow values, and wait for each load to do so. */
    const bool in_words = scales->kind == OPERAND_GROUP_SCALES
                              ? scales->buffer.chunks || scales->shared_k_tiles || stored->bits < 16
                              : stored->bits < 32;
    value_set_string(value, "held", positions || in_words ? "u32" : numbers_storage(stored));
    set_buffer(value_set_record(value, "buffer"), plan, scales);
    value_set_int(value, "block_k", scales->block_k);
    value_set_int(value, "block_rows", scales->block_rows);
    value_set_bool(value, "single", plan->problem->operands[operand].form == CKRT_FORM_SINGLE);
    values_set_digits(value, "lane", &scales->map.lane);
    Value *partners = value_set_list(value, "partners"); /* lanes with the same row, by XOR */
    for (int bit = 1; bit < digits_size(&scales->map.lane); bit *= 2) {
        if (layout_at(&scales->map, (Point){.lane = bit}).column != 0) {
            value_set_int(value_push_record(partners), "lanes", bit);
        }
    }
    values_set_digits(value, "element", &scales->map.element);
    if (scales->kind == OPERAND_BLOCK_SCALES || scales->kind == OPERAND_GROUP_SCALES) {
        const ScaleHolders holders = plan_scale_holders(plan, scales);
        values_set_holders(value, "holder", &holders.of_row);
        values_set_holders(value, "accumulator", &holders.of_accumulator);
    }
    return value;
}

/* Companions are what the instruction takes beside its operands, in their order. The
 * warp-specialised loop has its positions in LDS. */
static void set_scale_operands(KernelValues *values, Value *multiply) {
    const Plan *plan = values->plan;
    const Memory *memory = &plan->memory;
    Value *scale_operands = value_set_list(values->root, "scale_operands");
    Value *companions = value_set_list(multiply, "companions");
    bool block_scales = false;
    int shared_k_tiles = 0;
    for (int order = 0; order < 2; ++order) {
        for (const ScaleOperand *scales = memory->scale_operands;
             scales < memory->scale_operands + memory->scale_operand_count; ++scales) {
            if (scales->side != (plan_first(&plan->choices) ^ order)) {
                continue;
            }
            Value *value = scale_operand_value(values, scales);
            values->scale_operands[scales - memory->scale_operands] = value;
            if (scales->kind == OPERAND_POSITIONS || scales->kind == OPERAND_MX_SCALES) {
                value_push(companions, value);
            }
            if (scales->kind != OPERAND_POSITIONS || plan->loop == LOOP_MULTISTAGE) {
                value_push(scale_operands, value);
            }
            block_scales |= scales->kind == OPERAND_BLOCK_SCALES;
            shared_k_tiles = max_int(shared_k_tiles, scales->shared_k_tiles);
        }
    }
    value_set_int(multiply, "shared_k_tiles", shared_k_tiles);
    value_set_bool(multiply, "block_scales", block_scales);
    /* The instruction's two scales, of which an operand that has none gets 2^0. */
    for (int order = 0; order < 2; ++order) {
        const int side = plan_first(&plan->choices) ^ order;
        const bool scaled = plan->problem->scales[side].place == SCALED_BY_MMA;
        value_set_string(multiply, order ? "y_scale" : "x_scale",
                         !scaled          ? "127"
                         : side == CKRT_A ? "*a_scales"
                                          : "*b_scales");
    }
    bool pairs_scale = plan->target->packed_f32 && !plan->target->faulty_packed_f32;
    Value *promoted = value_set_list(multiply, "promoted");
    for (int index = 0; index < memory->scale_operand_count; ++index) {
        const ScaleOperand *scales = &memory->scale_operands[index];
        if (scales->kind == OPERAND_BLOCK_SCALES) {
            pairs_scale &= digits_size(&scales->map.element) == 1;
            value_push(promoted, values->scale_operands[index]);
        } else if (scales->kind == OPERAND_GROUP_SCALES) {
            value_set(multiply, "group_scales", values->scale_operands[index]);
        }
    }
    value_set_bool(multiply, "pairs_scale", pairs_scale && plan->problem->accumulator->bits == 32);
}

/* Returns the code of a type in the CBSZ and BLGP fields. */
static int format_code(TypeId type) {
    return type == TYPE_FP4 ? 4 : type == TYPE_E3M2 ? 3 : type == TYPE_E2M3 ? 2 : type == TYPE_E5M2;
}

/* Returns what one lane gives the instruction of an operand. */
static int lane_bytes(const Instruction *instruction, Role role) {
    const Layout map = instruction_map(instruction, role);
    return digits_size(&map.element) *
           type_get(role == ROLE_A ? instruction->a : instruction->b)->bits / 8;
}

/* Finds the target's f32 instruction with the same tile of accumulators. */
static const char *f32_spelling(const Plan *plan) {
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *other = instruction_get(i);
        if (instruction_on(other, plan->target) && other->a == TYPE_F32 &&
            other->m == plan->choices.mma.m) {
            return other->spelling;
        }
    }
    return "";
}

static void set_instruction(const KernelValues *values) {
    static const char *const forms[] = {"dense", "sparse", "scaled"};
    const Instruction *instruction = &values->plan->choices.mma;
    const bool f64 = instruction->d == TYPE_F64;
    Value *mma = values_set_dims(values->root, "mma",
                                 (const int[]){instruction->m, instruction->n, instruction->k}, 3);
    value_set_string(mma, "name", instruction->name);
    value_set_string(mma, "spelling", instruction->spelling);
    value_set_string(mma, "form", forms[instruction->form]);
    if (instruction_is_amds(instruction)) {
        value_set_string(mma, "f32_spelling", f32_spelling(values->plan));
        value_set_string(mma, "carrier", instruction->carrier);
        value_set_int(mma, "x_carriers",
                      lane_bytes(instruction, ROLE_A) / instruction->carrier_bytes);
        value_set_int(mma, "y_carriers",
                      lane_bytes(instruction, ROLE_B) / instruction->carrier_bytes);
        value_set_bool(mma, "integer", instruction->d == TYPE_I32);
        value_set_int(mma, "x_format", format_code(instruction->a));
        value_set_int(mma, "y_format", format_code(instruction->b));
        return;
    }
    const int word_bytes = f64 ? 8 : 4;
    const int eights = instruction->m / 8;
    value_set_string(mma, "accumulator_constraint",
                     f64                          ? "d"
                     : instruction->d == TYPE_I32 ? "r"
                                                  : "f");
    value_set_string(mma, "word_constraint", f64 ? "d" : "r");
    value_set_string(mma, "word", f64 ? "double" : "u32");
    value_set_int(mma, "eights", eights);
    value_set_int(mma, "x_words", lane_bytes(instruction, ROLE_A) / word_bytes / eights);
    value_set_int(mma, "y_words", lane_bytes(instruction, ROLE_B) / word_bytes);
}

static void set_mma_sync(Value *multiply, const Plan *plan) {
    value_set_int(multiply, "row_words", plan_words_of_a_row(plan));
}

static void set_wgmma(Value *multiply, const Plan *plan) {
    enum { ACCUMULATORS_A_LINE = 8 };
    const int accumulators = digits_size(&plan->tiling.accumulators.element);
    Value *lines = value_set_list(multiply, "accumulator_lines");
    for (int first = 0; first < accumulators; first += ACCUMULATORS_A_LINE) {
        Value *line = value_push_record(lines);
        value_set_int(line, "first", first);
        value_set_int(line, "end",
                      first + ACCUMULATORS_A_LINE < accumulators ? first + ACCUMULATORS_A_LINE
                                                                 : accumulators);
    }
}

/* Where a zero point comes off the products, the instruction also sums the other input, by
 * multiplying that with ones. */
static void set_terms(KernelValues *values, Value *multiply) {
    static const char *const names[] = {"sums_of_b", "sums_of_a", "products"};
    const Plan *plan = values->plan;
    Value *terms = value_set_list(multiply, "terms");
    for (int ones = CKRT_C; ones >= CKRT_A; --ones) {
        const bool zeros = ones < CKRT_C && problem_promotes_zeros(plan->problem, ones);
        if (ones == CKRT_C || zeros) {
            Value *term = value_push_record(terms);
            value_set_string(term, "name", names[ones]);
            value_set_string(term, "ones", zeros ? plan->problem->operands[ones].name : "");
        }
        if (zeros) {
            numbers_round(&values->numbers, type_get(TYPE_F32), plan->problem->mma_types[ones]);
        }
        if (ones < CKRT_C) {
            value_set_bool(values->operands[ones], "promotes_zeros", zeros);
        }
    }
    value_set_int(multiply, "chain_k", (int64_t)plan_chain_depth(plan) * plan->tiling.k_block_size);
}

void values_set_multiply(KernelValues *values) {
    static const char *const parts[] = {[FAMILY_MFMA] = "mfma",
                                        [FAMILY_WMMA] = "wmma",
                                        [FAMILY_MMA_SYNC] = "mma_sync",
                                        [FAMILY_WGMMA] = "wgmma"};
    const Plan *plan = values->plan;
    const Instruction *instruction = &plan->choices.mma;
    Value *multiply = value_set_record(values->root, "multiply");
    value_set_string(multiply, "part", parts[instruction->family]);
    value_set_string(multiply, "product", numbers_storage(type_get(instruction->d)));
    value_set_int(multiply, "parts", plan->tiling.parts);
    value_set_int(multiply, "k_blocks", plan->tiling.k_blocks);
    value_set_int(multiply, "k_block_size", plan->tiling.k_block_size);
    value_set_bool(multiply, "sparse", instruction->form == INSTRUCTION_SPARSE);
    value_set_bool(multiply, "promotes", plan->memory.promotes);
    value_set_bool(multiply, "rescales", problem_rescales(plan->problem));
    value_set_bool(multiply, "prescales", plan_prescales(plan));
    value_set_int(multiply, "chunk_k", plan_chunk_k(plan));
    value_set_string(multiply, "accumulators",
                     plan->problem->chunked ? "Partials" : "Accumulators");
    set_instruction(values);
    set_terms(values, multiply);
    set_scale_operands(values, multiply);
    if (instruction->family == FAMILY_WGMMA) {
        set_wgmma(multiply, plan);
    } else if (instruction->family == FAMILY_MMA_SYNC) {
        set_mma_sync(multiply, plan);
    }
}
