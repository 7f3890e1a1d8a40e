/* The tables "Manually Inserted Wait States" and "Dependency Resolution" of the four CDNA guides.
 * Where a guide's table and LLVM's hazard recogniser differ, the smaller count stands. */
#include "check/hazards.h"

#include "check/registers.h"
#include "isa/bits.h"
#include "isa/matrix.h"
#include "isa/transfer.h"

#include <string.h>

static const sim_span vectors = {SIM_V0, 512};
static const sim_span scalars = {0, SIM_EXEC};
static const sim_span exec = {SIM_EXEC, 2};

static bool any_overlaps(const sim_span *spans, unsigned count, sim_span other) {
    bool found = false;
    for (unsigned i = 0; i < count; ++i) {
        found |= sim_spans_overlap(spans[i], other);
    }
    return found;
}

static bool reads(const sim_inst *inst, sim_span span) {
    return any_overlaps(inst->reads, inst->read_count, span);
}

static bool writes(const sim_inst *inst, sim_span span) {
    return any_overlaps(inst->writes, inst->write_count, span);
}

/* Whether a source operand of `second` is a result of `first` that lies in `file`. */
static bool feeds(const sim_inst *first, const sim_inst *second, sim_span file) {
    bool found = false;
    for (unsigned i = second->results; i < second->operand_count; ++i) {
        const sim_span source = sim_span_of(&second->operands[i]);
        found |= sim_spans_overlap(source, file) && writes(first, source);
    }
    return found;
}

static bool is(const sim_inst *inst, const char *prefix) {
    return strncmp(inst->opcode->name, prefix, strlen(prefix)) == 0;
}

static sim_span result_of(const sim_inst *matrix) {
    return sim_span_of(&matrix->operands[0]);
}

static sim_span addend_of(const sim_inst *matrix) {
    return sim_span_of(&matrix->operands[matrix->opcode->matrix->sparse ? 0 : 3]);
}

static bool reads_as_factor(const sim_inst *matrix, sim_span span) {
    bool found = false;
    for (unsigned i = 1; i < matrix->operand_count; ++i) {
        found |= (i != 3 || matrix->opcode->matrix->sparse) &&
                 sim_spans_overlap(sim_span_of(&matrix->operands[i]), span);
    }
    return found;
}

/* The wait states after a matrix instruction, by what the next does with its registers. */
typedef struct {
    unsigned same_addend, other_addend, factor, valu_read, valu_write, memory_read;
    unsigned addend_overwritten;
} matrix_rule;

static bool is_xdl(const sim_arch *arch, const sim_inst *inst) {
    const sim_matrix_shape *shape = inst->opcode->matrix;
    return shape && shape->a != SIM_MATRIX_F64 &&
           (shape->a != SIM_MATRIX_F32 || arch->generation < SIM_CDNA3);
}

static matrix_rule f64_rule(const sim_arch *arch, const sim_inst *first, bool xdl_follows) {
    if (first->opcode->matrix->side == 4) {
        return (matrix_rule){xdl_follows ? 0 : 4, xdl_follows ? 0 : 4, 6, 6, 6, 9, 0};
    }
    const unsigned slower = arch->generation == SIM_CDNA4 ? 8 : 0;
    return (matrix_rule){0, xdl_follows ? 0 : 9 + slower, 11 + slower, 11 + slower, 11, 18, 0};
}

static matrix_rule rule_after(const sim_arch *arch, const sim_inst *first, bool xdl_follows) {
    const unsigned passes = sim_matrix_passes(first, arch);
    if (arch->generation == SIM_CDNA1) {
        return (matrix_rule){0, 2, 4, passes + 2, passes - 1, 0, passes > 2 ? passes - 3 : 0};
    }
    if (first->opcode->matrix->a == SIM_MATRIX_F64) {
        return f64_rule(arch, first, xdl_follows);
    }
    if (arch->generation == SIM_CDNA2) {
        return (matrix_rule){0, passes, passes + 3, passes + 3, passes + 3, passes + 3, passes - 1};
    }
    const unsigned same = passes == 2 ? 2 : 0;
    if (!is_xdl(arch, first)) {
        const unsigned done = passes + 2;
        return (matrix_rule){same, xdl_follows ? 0 : passes, done, done, done, done, 0};
    }
    const unsigned done = passes + 3 + (arch->generation == SIM_CDNA4 && passes > 2);
    return (matrix_rule){same, done - 2, done, done, done, done, passes - 1};
}

static unsigned after_matrix(const sim_arch *arch, const sim_inst *first, const sim_inst *second) {
    const matrix_rule rule = rule_after(arch, first, is_xdl(arch, second));
    const sim_span result = result_of(first);
    if (second->opcode->unit == SIM_UNIT_MATRIX) {
        const sim_span addend = addend_of(second);
        const bool same = addend.first == result.first && addend.count == result.count;
        return reads_as_factor(second, result)     ? rule.factor
               : same                              ? rule.same_addend
               : sim_spans_overlap(addend, result) ? rule.other_addend
                                                   : 0;
    }
    if (second->opcode->unit != SIM_UNIT_VALU) {
        return reads(second, result) ? rule.memory_read : 0;
    }
    return reads(second, result)              ? rule.valu_read
           : writes(second, result)           ? rule.valu_write
           : writes(second, addend_of(first)) ? rule.addend_overwritten
                                              : 0;
}

/* gfx908 moves values to and from its accumulators through the matrix unit. */
static unsigned after_valu_on_cdna1(const sim_inst *first, const sim_inst *second) {
    const bool matrix = second->opcode->unit == SIM_UNIT_MATRIX;
    if (is(first, "v_accvgpr_write") && feeds(first, second, vectors)) {
        return matrix && !reads_as_factor(second, first->writes[0]) ? 1 : 3;
    }
    if (matrix || is(second, "v_accvgpr_write")) {
        return writes(first, exec) ? 4 : feeds(first, second, vectors) ? 2 : 0;
    }
    return is(first, "v_accvgpr_read") && second->opcode->unit >= SIM_UNIT_LDS &&
                   feeds(first, second, vectors)
               ? 2
               : 0;
}

static unsigned after_dot(const sim_inst *first, const sim_inst *second) {
    if (first->opcode != second->opcode) {
        return reads(second, first->writes[0]) ? 3 : 0;
    }
    return writes(first, sim_span_of(&second->operands[1])) ||
                   writes(first, sim_span_of(&second->operands[2]))
               ? 3
               : 0;
}

/* What CDNA3 no longer forwards from one vector instruction to the next. */
static unsigned between_valus_on_cdna3(const sim_inst *first, const sim_inst *second) {
    const bool lane_access = is(second, "v_readlane") || is(second, "v_readfirstlane");
    if (writes(first, exec) && (lane_access || is(second, "v_permlane"))) {
        return 4;
    }
    if (is(second, "v_permlane")) {
        return first->write_count && reads(second, first->writes[0]) ? 2 : 0;
    }
    const bool moved_result = first->modifiers.dst_sel != SIM_PART_DWORD;
    return feeds(first, second, vectors) &&
           (lane_access || moved_result || (first->flags & ~second->flags & SIM_TRANSCENDENTAL));
}

static unsigned after_valu(const sim_arch *arch, const sim_inst *first, const sim_inst *second) {
    const sim_unit unit = second->opcode->unit;
    if (unit == SIM_UNIT_VMEM && feeds(first, second, scalars)) {
        return 5;
    }
    if (second->modifiers.dpp && (writes(first, exec) || feeds(first, second, vectors))) {
        return writes(first, exec) ? 5 : 2;
    }
    if (((is(second, "v_readlane") || is(second, "v_writelane")) &&
         writes(first, sim_span_of(&second->operands[2]))) ||
        (is(second, "v_div_fmas") && writes(first, (sim_span){SIM_VCC, 2}))) {
        return 4;
    }
    if (arch->generation == SIM_CDNA1) {
        return after_valu_on_cdna1(first, second);
    }
    if (unit == SIM_UNIT_MATRIX) {
        return writes(first, exec) ? 4 : feeds(first, second, vectors) ? 2 : 0;
    }
    if (first->flags & SIM_DOT) {
        return after_dot(first, second);
    }
    return unit == SIM_UNIT_VALU && arch->generation >= SIM_CDNA3
               ? between_valus_on_cdna3(first, second)
               : 0;
}

/* A store of over 8 bytes reads its data late, unless it takes an offset from a register. */
static unsigned after_store(const sim_arch *arch, const sim_inst *first, const sim_inst *second) {
    const sim_operand *data = &first->operands[sim_first_data_operand(first)];
    const bool scalar_offset = is(first, "buffer") && first->operands[3].count;
    if (data->count <= 2 || scalar_offset || second->opcode->unit != SIM_UNIT_VALU ||
        !writes(second, sim_span_of(data))) {
        return 0;
    }
    return arch->generation >= SIM_CDNA3 ? 2 : 1;
}

unsigned sim_wait_states_needed(const sim_arch *arch, const sim_inst *first,
                                const sim_inst *second) {
    if (second->opcode->unit < SIM_UNIT_VALU) {
        return 0;
    }
    switch (first->opcode->unit) {
    case SIM_UNIT_MATRIX:
        return after_matrix(arch, first, second);
    case SIM_UNIT_VALU:
        return after_valu(arch, first, second);
    case SIM_UNIT_VMEM:
        return first->flags & SIM_STORES ? after_store(arch, first, second) : 0;
    case SIM_UNIT_SALU: /* the guides leave out buffer loads, and AITER's kernels do not wait there
                         */
        return second->flags & SIM_TO_LDS && !is(second, "buffer") &&
               writes(first, (sim_span){SIM_M0, 1});
    default:
        return 0;
    }
}

bool sim_is_packed_f32(const sim_inst *inst) {
    return is(inst, "v_pk_") && inst->opcode->types[0] == SIM_TYPE_f32;
}

bool sim_replaces_exec(const sim_inst *inst) {
    return inst->opcode->unit == SIM_UNIT_SALU && writes(inst, exec) && !reads(inst, exec);
}

static bool swaps_lanes(const sim_inst *inst) {
    return is(inst, "v_permlane16_swap") || is(inst, "v_permlane32_swap");
}

/* AITER's block-scaled GEMMs read a sum with v_pk_fma_f32 after two, and its attention chains lane
 * swaps after one. A packed f32 instruction cannot issue beside a matrix instruction (LLVM's
 * isNeverCoissue), so the former stalls for most of what it lacks. Tensile's integer division
 * has v_readfirstlane two after a v_cmpx, whose EXEC it has replaced by then. */
unsigned sim_wait_states_tolerated(const sim_arch *arch, const sim_inst *first,
                                   const sim_inst *second, unsigned needed, bool exec_replaced) {
    if (exec_replaced && is(first, "v_cmpx") && is(second, "v_readfirstlane")) {
        return SIM_MIN(needed, 2);
    }
    if (arch->generation >= SIM_CDNA3 && is_xdl(arch, first) &&
        sim_matrix_passes(first, arch) == 4 && sim_is_packed_f32(second)) {
        return SIM_MIN(needed, 2);
    }
    return swaps_lanes(first) && swaps_lanes(second) ? SIM_MIN(needed, 1) : needed;
}
