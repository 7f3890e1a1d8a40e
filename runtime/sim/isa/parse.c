#include "isa/parse.h"

#include "core/error.h"
#include "isa/floats.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { TEXT_BYTES = 256 };

typedef struct {
    const char *name;
    uint16_t reg;
    uint8_t count;
} named_register;

static const named_register named_registers[] = {
    {"vcc", SIM_VCC, 2},
    {"vcc_lo", SIM_VCC, 1},
    {"vcc_hi", SIM_VCC + 1, 1},
    {"exec", SIM_EXEC, 2},
    {"exec_lo", SIM_EXEC, 1},
    {"exec_hi", SIM_EXEC + 1, 1},
    {"m0", SIM_M0, 1},
    {"null", SIM_NULL, 1},
    {"src_scc", SIM_SCC, 1},
    {"flat_scratch", SIM_FLAT_SCRATCH, 2},
    {"flat_scratch_lo", SIM_FLAT_SCRATCH, 1},
    {"flat_scratch_hi", SIM_FLAT_SCRATCH + 1, 1},
    {"xnack_mask", SIM_XNACK_MASK, 2},
    {"xnack_mask_lo", SIM_XNACK_MASK, 1},
    {"xnack_mask_hi", SIM_XNACK_MASK + 1, 1},
};

static const named_register register_files[] = {
    {"v", SIM_V0, 255},
    {"s", 0, 105},
    {"a", SIM_A0, 255},
    {"ttmp", SIM_TTMP, 15}, /* the last index */
};

#define FIELD(name, field) {name, offsetof(sim_modifiers, field)}
static const struct {
    const char *name;
    size_t offset;
} modifier_fields[] = {
    FIELD("offset", offset),
    FIELD("offset0", offset0),
    FIELD("offset1", offset1),
    FIELD("offen", offen),
    FIELD("idxen", idxen),
    FIELD("lds", lds),
    FIELD("sc0", sc0),
    FIELD("glc", sc0),
    FIELD("sc1", sc1),
    FIELD("scc", sc1),
    FIELD("nt", nt),
    FIELD("slc", nt),
    FIELD("dlc", dlc),
    FIELD("scope", scope),
    FIELD("th", returns),
    FIELD("clamp", clamp),
    FIELD("mul", mul),
    FIELD("div", div),
    FIELD("op_sel", op_sel),
    FIELD("op_sel_hi", op_sel_hi),
    FIELD("neg_lo", neg_lo),
    FIELD("neg", neg_lo),
    FIELD("neg_hi", neg_hi),
    FIELD("dst_sel", dst_sel),
    FIELD("dst_unused", dst_unused),
    FIELD("src0_sel", src_sel[0]),
    FIELD("src1_sel", src_sel[1]),
    FIELD("row_mask", row_mask),
    FIELD("bank_mask", bank_mask),
    FIELD("bound_ctrl", bound_ctrl),
    FIELD("fi", fi),
    FIELD("byte_sel", byte_sel),
    FIELD("index_key", index_key),
    FIELD("cbsz", cbsz),
    FIELD("abid", abid),
    FIELD("blgp", blgp),
    FIELD("bitop3", bitop3),
    FIELD("vmcnt", vmcnt),
    FIELD("expcnt", expcnt),
    FIELD("lgkmcnt", lgkmcnt),
};

/* In the order of sim_dpp, sim_part, sim_unused and sim_scope. */
static const char *const dpp_names[] = {"",
                                        "quad_perm",
                                        "row_shl",
                                        "row_shr",
                                        "row_ror",
                                        "wave_shl",
                                        "wave_shr",
                                        "wave_rol",
                                        "wave_ror",
                                        "row_mirror",
                                        "row_half_mirror",
                                        "row_bcast",
                                        "row_newbcast",
                                        "row_share",
                                        "row_xmask",
                                        "dpp8"};
static const char *const part_names[] = {"DWORD",  "BYTE_0", "BYTE_1", "BYTE_2",
                                         "BYTE_3", "WORD_0", "WORD_1"};
static const char *const unused_names[] = {"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"};
static const char *const scope_names[] = {"SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"};

static int index_of(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        if (strcmp(name, names[i]) == 0) {
            return (int)i;
        }
    }
    return -1;
}

/* Cuts the next word out of the text. Blanks and commas end it, except inside brackets. */
static char *next_word(char **cursor) {
    char *word = *cursor + strspn(*cursor, " ,\t");
    char *end = word;
    for (int depth = 0; *end && (depth > 0 || !strchr(" ,\t", *end)); ++end) {
        depth += (*end == '[' || *end == '(') - (*end == ']' || *end == ')');
    }
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

/* Strips `open` and the last character, if the word starts with `open`. */
static bool unwrap(char **word, const char *open) {
    const size_t length = strlen(open);
    if (strncmp(*word, open, length) != 0 || !(*word)[length]) {
        return false;
    }
    *word += length;
    (*word)[strlen(*word) - 1] = '\0';
    return true;
}

static bool set_register(sim_operand *operand, unsigned long reg, unsigned long count) {
    operand->kind = SIM_OPERAND_REGISTER;
    operand->reg = (uint16_t)reg;
    operand->count = (uint8_t)count;
    return true;
}

static bool parse_register(const char *word, sim_operand *operand) {
    for (size_t i = 0; i < SIM_COUNT(register_files); ++i) {
        const named_register *file = &register_files[i];
        const size_t length = strlen(file->name);
        if (strncmp(word, file->name, length) != 0) {
            continue;
        }
        const bool range = word[length] == '[';
        if (isdigit((unsigned char)word[length + range])) {
            char *end = NULL;
            const unsigned long first = strtoul(word + length + range, &end, 10);
            const unsigned long last = *end == ':' ? strtoul(end + 1, NULL, 10) : first;
            operand->part = *end != '.'     ? SIM_PART_DWORD
                            : end[1] == 'h' ? SIM_PART_WORD_1
                                            : SIM_PART_WORD_0;
            return first <= last && last <= file->count && last - first < 32 &&
                   set_register(operand, file->reg + first, last - first + 1);
        }
    }
    for (size_t i = 0; i < SIM_COUNT(named_registers); ++i) {
        if (strcmp(word, named_registers[i].name) == 0) {
            return set_register(operand, named_registers[i].reg, named_registers[i].count);
        }
    }
    return false;
}

/* strtod would follow the program's locale. The only inline constants are these. */
static uint64_t inline_float(const char *word, sim_type type) {
    const bool negative = *word == '-';
    const char *digits = word + negative;
    const double size = digits[0] != '0'   ? digits[0] - '0'
                        : digits[2] == '5' ? 0.5
                                           : 0.15915494309189532; /* 1 / (2 pi) */
    const double value = negative ? -size : size;
    return type >= SIM_TYPE_u64    ? sim_f64_bits(value)
           : type == SIM_TYPE_f16  ? sim_f16_round(value)
           : type == SIM_TYPE_bf16 ? sim_f32_bits((float)value) >> 16
                                   : sim_f32_bits((float)value);
}

/* A 32-bit literal is the high half of a double, and is sign-extended only for a signed type. */
static uint64_t integer_constant(const char *word, sim_type type) {
    const uint64_t value = strtoull(word, NULL, 0);
    if (strncmp(word, "0x", 2) != 0 || value > UINT32_MAX) {
        return value;
    }
    return type == SIM_TYPE_f64   ? value << 32
           : type == SIM_TYPE_i64 ? (uint64_t)(int64_t)(int32_t)value
                                  : value;
}

static bool parse_constant(const char *word, sim_type type, sim_operand *operand) {
    const bool shared = strcmp(word, "src_shared_base") == 0;
    if (shared || strcmp(word, "src_private_base") == 0) {
        operand->value = (uint64_t)(shared ? SIM_LDS_APERTURE : SIM_SCRATCH_APERTURE) << 32;
    } else if (isdigit((unsigned char)word[*word == '-'])) {
        operand->inline_float = strchr(word, '.') != NULL;
        operand->value =
            operand->inline_float ? inline_float(word, type) : integer_constant(word, type);
    } else {
        return false;
    }
    operand->kind = SIM_OPERAND_CONSTANT;
    return true;
}

static bool parse_operand(char *word, sim_type type, sim_operand *operand) {
    *operand = (sim_operand){.kind = SIM_OPERAND_OFF};
    if (*word == '-' && !isdigit((unsigned char)word[1])) {
        operand->neg = true;
        ++word;
    }
    operand->neg |= unwrap(&word, "neg(");
    operand->sext = unwrap(&word, "sext(");
    operand->abs = unwrap(&word, "|");
    unwrap(&word, "lit("); /* a literal that could have been an inline constant */
    return strcmp(word, "off") == 0 || parse_register(word, operand) ||
           parse_constant(word, type, operand);
}

static int32_t modifier_value(const char *text, unsigned entry_bits) {
    if (*text == '[') {
        uint32_t list = 0;
        for (unsigned at = 0; *text && text[1] && at < 24; text += 2, at += entry_bits) {
            list |= (uint32_t)(text[1] & 7) << at;
        }
        return (int32_t)list;
    }
    if (strncmp(text, "TH_", 3) == 0) {
        return strstr(text, "RETURN") != NULL;
    }
    const int scope = index_of(text, scope_names, SIM_COUNT(scope_names));
    if (scope >= 0) {
        return scope;
    }
    const int part = index_of(text, part_names, SIM_COUNT(part_names));
    const int unused = index_of(text, unused_names, SIM_COUNT(unused_names));
    return part >= 0 ? part : unused >= 0 ? unused : *text ? (int32_t)strtol(text, NULL, 0) : 1;
}

static bool parse_modifier(const char *word, sim_modifiers *modifiers) {
    char name[24] = "";
    const size_t length = strcspn(word, ":(");
    if (length == 0 || length >= sizeof name) {
        return false;
    }
    memcpy(name, word, length);
    const char *text = word + length + (word[length] != '\0');
    for (size_t i = 0; i < SIM_COUNT(modifier_fields); ++i) {
        if (strcmp(name, modifier_fields[i].name) == 0) {
            const int32_t value = modifier_value(text, 1);
            memcpy((char *)modifiers + modifier_fields[i].offset, &value, sizeof value);
            return true;
        }
    }
    const int dpp = index_of(name, dpp_names, SIM_COUNT(dpp_names));
    if (dpp > 0) {
        modifiers->dpp = dpp;
        modifiers->dpp_value = modifier_value(text, dpp == SIM_DPP_8 ? 3 : 2);
    }
    return dpp > 0;
}

static const sim_opcode *find_opcode(char *name) {
    static const char *const encodings[] = {"_e32", "_e64", "_sdwa", "_dpp"};
    for (char *suffix = strrchr(name, '_');
         suffix && index_of(suffix, encodings, SIM_COUNT(encodings)) >= 0;
         suffix = strrchr(name, '_')) {
        *suffix = '\0';
    }
    return sim_opcode_find(name);
}

static sim_type type_of_operand(const sim_opcode *opcode, unsigned index) {
    const unsigned slot = index < opcode->results ? 0 : index - opcode->results + 1;
    return slot < SIM_COUNT(opcode->types) ? (sim_type)opcode->types[slot] : SIM_TYPE_none;
}

const char *sim_parse_inst(sim_inst *inst, const char *text, size_t length) {
    char words[TEXT_BYTES];
    snprintf(words, sizeof words, "%.*s", (int)length, text);
    char *cursor = words;
    char *name = next_word(&cursor);
    if (!name || strstr(text, "/*")) { /* LLVM puts a bad operand in a comment */
        return "the bytes are no valid instruction";
    }
    inst->opcode = find_opcode(name);
    if (!inst->opcode) {
        return "cksim does not know this opcode";
    }
    inst->modifiers = (sim_modifiers){
        .op_sel_hi = -1, .vmcnt = -1, .vscnt = -1, .expcnt = -1, .lgkmcnt = -1, .kmcnt = -1};
    /* RDNA's v_cmpx writes only EXEC, and does not name it. */
    if (inst->mask_registers == 1 && inst->opcode->lanes && inst->opcode->flags & SIM_WRITES_EXEC) {
        set_register(&inst->operands[inst->operand_count++], SIM_NULL, 1);
    }
    for (char *word = next_word(&cursor); word; word = next_word(&cursor)) {
        const unsigned index = inst->operand_count;
        if (index < SIM_MAX_OPERANDS &&
            parse_operand(word, type_of_operand(inst->opcode, index), &inst->operands[index])) {
            ++inst->operand_count;
        } else if (!parse_modifier(word, &inst->modifiers) &&
                   !(inst->opcode->flags & SIM_RAW_OPERANDS)) {
            return "cksim does not know one of its operands or modifiers";
        }
    }
    return NULL;
}
