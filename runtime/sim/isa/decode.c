#include "isa/decode.h"

#include "isa/disassembler.h"
#include "isa/parse.h"
#include "isa/rdna.h"
#include "isa/transfer.h"
#include "isa/valu.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const sim_arch *arch;
    sim_code *code;
    size_t capacity;
    const uint8_t *module;
    uint64_t offset;
    sim_error *error;
} decoder;

static void report_problem(sim_wave *wave, const sim_inst *inst) {
    sim_wave_fail(wave, SIM_FAULT_INSTRUCTION, SIM_NO_LANE, "%s", inst->problem);
}

static const sim_opcode unrunnable = {.name = "", .execute = report_problem};

void sim_inst_make_unrunnable(sim_inst *inst, const char *problem) {
    *inst = (sim_inst){.opcode = &unrunnable,
                       .offset = inst->offset,
                       .bytes = inst->bytes,
                       .text = inst->text,
                       .problem = problem};
}

static bool is_transcendental(const sim_inst *inst) {
    static const char *const names[] = {"v_exp_",  "v_log_", "v_rcp_", "v_rsq_",
                                        "v_sqrt_", "v_sin_", "v_cos_", "v_s_"};
    bool found = false;
    for (size_t i = 0; i < SIM_COUNT(names); ++i) {
        found |= strncmp(inst->opcode->name, names[i], strlen(names[i])) == 0;
    }
    return found;
}

/* Modifiers change what some opcodes read and write. */
static void apply_modifiers(sim_inst *inst) {
    const sim_modifiers *modifiers = &inst->modifiers;
    const sim_unit unit = inst->opcode->unit;
    inst->flags |= modifiers->lds ? SIM_TO_LDS : 0;
    inst->flags |= is_transcendental(inst) ? SIM_TRANSCENDENTAL : 0;
    inst->results = inst->opcode->results;
    if (inst->flags & SIM_TO_LDS) {
        inst->flags |= SIM_READS_M0;
        inst->results = 0;
    }
    if (unit != SIM_UNIT_LDS && inst->flags & SIM_ATOMIC && !modifiers->sc0) {
        inst->results = 0;
    }
    /* A load does not wait for the half that it keeps. */
    if (inst->flags & SIM_ACCUMULATES || (inst->flags & SIM_KEEPS_HALF && unit == SIM_UNIT_VALU) ||
        modifiers->dpp || (modifiers->dst_sel && modifiers->dst_unused == SIM_UNUSED_PRESERVE)) {
        inst->flags |= SIM_READS_RESULT;
    }
    if (unit >= SIM_UNIT_VALU && !(inst->flags & SIM_SCALAR_RESULT)) {
        inst->flags |= SIM_READS_EXEC;
    }
    if (modifiers->lgkmcnt == 0 && !(inst->flags & SIM_WAITS)) {
        inst->modifiers.kmcnt = 0;
    }
}

static void add_span(sim_inst *inst, sim_span *spans, uint8_t *count, unsigned first,
                     unsigned registers) {
    spans[(*count)++] = (sim_span){.first = (uint16_t)first, .count = (uint16_t)registers};
    for (unsigned reg = first; reg < first + registers; ++reg) {
        inst->registers.words[reg / 64] |= 1ULL << reg % 64;
    }
}

void sim_inst_declare_registers(sim_inst *inst) {
    const struct {
        uint32_t read, write;
        unsigned first, count;
    } implicit[] = {
        {SIM_READS_SCC, SIM_WRITES_SCC, SIM_SCC, 1},
        {SIM_READS_EXEC, SIM_WRITES_EXEC, SIM_EXEC, 2},
        {SIM_READS_VCC, 0, SIM_VCC, inst->mask_registers},
        {SIM_READS_M0, SIM_WRITES_M0, SIM_M0, 1},
    };
    inst->read_count = inst->write_count = 0;
    inst->registers = (sim_register_set){{0}};
    for (unsigned i = 0; i < inst->operand_count; ++i) {
        const sim_operand *operand = &inst->operands[i];
        if (operand->kind != SIM_OPERAND_REGISTER) {
            continue;
        }
        if (i < inst->results) {
            add_span(inst, inst->writes, &inst->write_count, operand->reg, operand->count);
        }
        if (i >= inst->results || inst->flags & SIM_READS_RESULT) {
            add_span(inst, inst->reads, &inst->read_count, operand->reg, operand->count);
        }
    }
    for (size_t i = 0; i < SIM_COUNT(implicit); ++i) {
        if (inst->flags & implicit[i].read) {
            add_span(inst, inst->reads, &inst->read_count, implicit[i].first, implicit[i].count);
        }
        if (inst->flags & implicit[i].write) {
            add_span(inst, inst->writes, &inst->write_count, implicit[i].first, implicit[i].count);
        }
    }
}

static bool results_are_registers(const sim_inst *inst) {
    for (unsigned i = 0; i < inst->results; ++i) {
        if (inst->operands[i].kind != SIM_OPERAND_REGISTER || inst->operands[i].reg == SIM_SCC) {
            return false;
        }
    }
    return true;
}

static const char *decode_text(sim_inst *inst, const sim_arch *arch, const char *text,
                               size_t length) {
    inst->mask_registers = (uint8_t)(arch->lanes / 32);
    const char *problem = sim_parse_inst(inst, text, length);
    if (problem) {
        return problem;
    }
    inst->flags = inst->opcode->flags;
    problem = sim_is_rdna(arch) ? sim_rdna_adapt(inst, arch) : NULL;
    apply_modifiers(inst);
    sim_inst_declare_registers(inst);
    return results_are_registers(inst) ? problem : "its result is not a register";
}

/* A half reads at most two sources, its result or VCC, and EXEC. */
static const char *decode_pair(sim_inst *inst, const sim_arch *arch, const char *second) {
    static const sim_opcode dual = {"", sim_valu_execute_dual, .unit = SIM_UNIT_VALU};
    const char *problem =
        decode_text(&inst->pair[0], arch, inst->text, (size_t)(second - inst->text));
    problem = problem ? problem : decode_text(&inst->pair[1], arch, second + 2, strlen(second + 2));
    inst->opcode = &dual;
    inst->flags = SIM_READS_EXEC;
    for (sim_inst *half = inst->pair; !problem && half < inst->pair + 2; ++half) {
        half->executed = sim_opcode_executed(half->opcode);
        for (const sim_span *read = half->reads; read < half->reads + half->read_count; ++read) {
            add_span(inst, inst->reads, &inst->read_count, read->first, read->count);
        }
        add_span(inst, inst->writes, &inst->write_count, half->writes[0].first, 1);
    }
    return problem;
}

bool sim_inst_decode(sim_inst *inst, const sim_arch *arch) {
    const char *second = strstr(inst->text, "::");
    if (second && !(inst->pair = calloc(2, sizeof *inst->pair))) {
        return false;
    }
    const char *problem = second ? decode_pair(inst, arch, second)
                                 : decode_text(inst, arch, inst->text, strlen(inst->text));
    if (problem) {
        free(inst->pair);
        sim_inst_make_unrunnable(inst, problem);
    }
    return true;
}

static void count_registers(sim_code *code, const sim_inst *inst) {
    for (unsigned i = 0; i < inst->operand_count; ++i) {
        const unsigned reg = inst->operands[i].reg;
        const unsigned end = reg + inst->operands[i].count;
        if (reg >= SIM_A0 && end - SIM_A0 > code->agprs) {
            code->agprs = end - SIM_A0;
        } else if (reg >= SIM_V0 && reg < SIM_A0 && end - SIM_V0 > code->vgprs) {
            code->vgprs = end - SIM_V0;
        }
    }
    /* An index may reach any register. */
    if (inst->flags & SIM_WRITES_M0 || (inst->flags & SIM_RELATIVE && inst->opcode->lanes)) {
        code->vgprs = code->agprs = 256;
    }
}

static void summarise(sim_code *code, const sim_inst *inst) {
    for (unsigned i = 0; i < (inst->pair ? 2 : 1); ++i) {
        count_registers(code, inst->pair ? &inst->pair[i] : inst);
    }
    code->listens |= sim_inst_listens(inst);
    code->multiplies |= inst->opcode->unit == SIM_UNIT_MATRIX;
    code->calls |= (inst->flags & SIM_CALLS) != 0;
    code->compares_and_swaps |= inst->flags & SIM_ATOMIC && sim_atomic_of(inst) == SIM_COMPARE_SWAP;
    code->communicates |=
        code->listens || (inst->opcode->unit != SIM_UNIT_LDS && !(inst->flags & SIM_WITHIN_GROUP) &&
                          inst->flags & (SIM_ATOMIC | SIM_FENCE | SIM_CALLS));
}

static sim_inst *append(decoder *self, const char *text) {
    sim_code *code = self->code;
    if (code->count == self->capacity) {
        self->capacity = 2 * self->capacity + 256;
        sim_inst *grown = realloc(code->insts, self->capacity * sizeof *grown);
        if (!grown) {
            return NULL;
        }
        code->insts = grown;
    }
    char *copy = text ? strdup(text + strspn(text, " \t")) : NULL;
    if (text && !copy) {
        return NULL;
    }
    code->insts[code->count] = (sim_inst){.offset = self->offset, .text = copy};
    return &code->insts[code->count];
}

static bool decode_line(void *context, const sim_listing_line *line) {
    decoder *self = context;
    sim_inst *inst = append(self, line->text);
    if (!inst) {
        return sim_fail_memory(self->error);
    }
    ++self->code->count;
    inst->bytes = line->bytes;
    memcpy(inst->words, self->module + self->offset, line->bytes < 8 ? 4 : 8);
    self->offset += line->bytes;
    if (!sim_inst_decode(inst, self->arch)) {
        return sim_fail_memory(self->error);
    }
    summarise(self->code, inst);
    return true;
}

const sim_inst *sim_code_at(const sim_code *code, uint64_t offset) {
    size_t low = 0;
    size_t high = code->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (code->insts[middle].offset < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < code->count && code->insts[low].offset == offset ? &code->insts[low] : NULL;
}

static bool finish(decoder *self) {
    sim_code *code = self->code;
    sim_inst *last = append(self, NULL);
    code->clean_paths = calloc(2 * (code->count + 1), sizeof *code->clean_paths);
    if (!last || !code->clean_paths) {
        return sim_fail_memory(self->error);
    }
    sim_inst_make_unrunnable(last, "the wave ran past the end of the kernel's code");
    for (sim_inst *inst = code->insts; inst <= last; ++inst) {
        inst->executed = sim_opcode_executed(inst->opcode);
        inst->clean_paths = &code->clean_paths[2 * (inst - code->insts)];
        if (inst->opcode->unit == SIM_UNIT_BRANCH) {
            inst->target = sim_code_at(code, sim_branch_offset(inst));
        }
    }
    return true;
}

sim_code *sim_code_decode(const sim_arch *arch, const uint8_t *module, uint64_t start, uint64_t end,
                          sim_error *error) {
    decoder self = {.arch = arch,
                    .code = calloc(1, sizeof(sim_code)),
                    .module = module,
                    .offset = start,
                    .error = error};
    if (!self.code) {
        sim_fail_memory(error);
        return NULL;
    }
    sim_target target = sim_target_by_machine(arch->elf_machine);
    target.oldest_llvm = sim_is_rdna(arch) ? SIM_LLVM_WITH_HALVES : target.oldest_llvm;
    if (!sim_disassemble(&target, module + start, (end - start) / 4 * 4, decode_line, &self,
                         error) ||
        !finish(&self)) {
        sim_code_free(self.code);
        return NULL;
    }
    return self.code;
}

void sim_code_free(sim_code *code) {
    if (!code) {
        return;
    }
    for (size_t i = 0; i < code->count; ++i) {
        free(code->insts[i].text);
        free(code->insts[i].pair);
    }
    free(code->clean_paths);
    free(code->insts);
    free(code);
}
