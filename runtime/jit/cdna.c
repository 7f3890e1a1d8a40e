/* The encodings and opcodes are from "Microcode Formats" in AMD's four CDNA ISA guides.
 *
 * A vector ALU source of 64 bits is given as its first register. That is enough to see it meet a
 * matrix instruction's registers, since from CDNA2 on all of those start at even numbers, and CDNA1
 * keeps results in the accumulation registers. */
#include "jit/cdna.h"

#include "dispatch/common.h"
#include "jit/cdna_matrix.h"

#include <stdlib.h>

/* These sources stand for a second word. */
enum { SOURCE_SDWA = 249, SOURCE_DPP = 250, SOURCE_LITERAL = 255 };

/* Vector ALU opcodes are numbered as VOP3 has them, and VOP3P's follow. */
enum { VOP2 = 0x100, VOP1 = 0x140, VOP3P = 0x380 };
enum {
    V_READFIRSTLANE = VOP1 + 0x02,
    V_ACCVGPR_MOV = VOP1 + 0x52,
    V_READLANE = 0x289,
    V_MFMA_LOAD_SCALE = VOP3P + 0x2c,
    V_ACCVGPR_READ = VOP3P + 0x58,
    V_ACCVGPR_WRITE = VOP3P + 0x59,
};

typedef struct ckrt_decoder {
    int generation;
    ckrt_bytes rest;
    uint64_t address;
    uint64_t bits; /* of the instruction's first two words */
    ckrt_cdna_instruction *out;
    uint64_t long_jump; /* what s_getpc_b64 and the addition after it have made */
    bool after_getpc;
} ckrt_decoder;

static int field(const ckrt_decoder *decoder, int high, int low) {
    return (int)(decoder->bits >> low & ((UINT64_C(2) << (high - low)) - 1));
}

static bool within(unsigned value, unsigned first, unsigned last) {
    return value >= first && value <= last;
}

static void peek(ckrt_decoder *decoder, size_t offset) {
    decoder->bits = 0;
    for (size_t i = 0; i < sizeof decoder->bits && offset + i < decoder->rest.size; ++i) {
        decoder->bits |= (uint64_t)decoder->rest.data[offset + i] << 8 * i;
    }
}

/* A constant is no register. */
static ckrt_registers source(int code, int count) {
    return (ckrt_registers){code, code <= CDNA_EXEC + 1 || code >= CDNA_V0 ? count : 0};
}

static ckrt_registers vector(int number, int count, bool accumulation) {
    return (ckrt_registers){number + (accumulation ? CDNA_A0 : CDNA_V0), count};
}

static void decode_control(ckrt_decoder *decoder) {
    enum { S_NOP, S_ENDPGM, S_BRANCH, FIRST_CBRANCH = 4, S_CBRANCH_EXECZ = 8, S_CBRANCH_EXECNZ };
    const unsigned opcode = (unsigned)field(decoder, 22, 16);
    if (opcode == S_NOP) {
        decoder->out->wait_states += field(decoder, 3, 0);
    }
    if (opcode == S_BRANCH || within(opcode, FIRST_CBRANCH, S_CBRANCH_EXECNZ)) {
        decoder->out->jump = decoder->address + 4 + (uint64_t)(4 * (int64_t)(int16_t)decoder->bits);
    }
    decoder->out->traits = opcode == S_ENDPGM || opcode == S_BRANCH ? CDNA_ENDS
                           : opcode == S_CBRANCH_EXECZ              ? CDNA_JUMPS_IF_IDLE
                           : opcode == S_CBRANCH_EXECNZ             ? CDNA_JUMPS_IF_ACTIVE
                                                                    : 0;
}

/* Each of these returns the instruction's size in bytes, or 0 for one that is not known. A branch
 * of over 128 KB is s_getpc_b64, the addition of a literal, and s_setpc_b64. */
static size_t decode_scalar(ckrt_decoder *decoder) {
    enum { SOP1 = 0x17d, SOPC = 0x17e, SOPP = 0x17f, SOPK = 0xb };
    enum { S_GETPC = 28, S_SETPC = 29, S_SETREG_IMM32 = 20 };
    const int format = field(decoder, 31, 23);
    const int unary = format == SOP1 ? field(decoder, 15, 8) : -1;
    if (format == SOPP) {
        decode_control(decoder);
        return 4;
    }
    const bool saves_exec = within((unsigned)unary, 32, 39) || within((unsigned)unary, 51, 54);
    if (saves_exec || (format != SOPC && field(decoder, 22, 16) >= CDNA_EXEC)) {
        decoder->out->writes[0] = source(CDNA_EXEC, 2);
    }
    if (field(decoder, 31, 28) == SOPK && format != SOP1 && format != SOPC) {
        return field(decoder, 27, 23) == S_SETREG_IMM32 ? 8 : 4;
    }
    if (decoder->after_getpc) {
        decoder->long_jump = decoder->address + (uint64_t)(int64_t)(int32_t)(decoder->bits >> 32);
    }
    decoder->after_getpc = unary == S_GETPC;
    if (unary == S_SETPC) {
        decoder->out->traits = CDNA_ENDS;
        decoder->out->jump = decoder->long_jump;
    }
    return field(decoder, 7, 0) == SOURCE_LITERAL ||
                   (format != SOP1 && field(decoder, 15, 8) == SOURCE_LITERAL)
               ? 8
               : 4;
}

static unsigned traits_of(unsigned opcode) {
    static const struct {
        unsigned first, last, traits;
    } rows[] = {
        {VOP2 + 0x37, VOP2 + 0x3a, CDNA_DOT},
        {V_READFIRSTLANE, V_READFIRSTLANE, CDNA_READS_LANE},
        {VOP1 + 0x20, VOP1 + 0x2a, CDNA_TRANSCENDENTAL},
        {VOP1 + 0x3d, VOP1 + 0x41, CDNA_TRANSCENDENTAL},
        {VOP1 + 0x49, VOP1 + 0x4c, CDNA_TRANSCENDENTAL},
        {V_ACCVGPR_MOV, V_ACCVGPR_MOV, CDNA_ACCUMULATOR_READ | CDNA_ACCUMULATOR_WRITE},
        {VOP1 + 0x59, VOP1 + 0x5a, CDNA_SWAPS_LANES},
        {0x1e2, 0x1e3, CDNA_DIV_FMAS},
        {V_READLANE, V_READLANE, CDNA_READS_LANE | CDNA_SELECTS_LANE},
        {V_READLANE + 1, V_READLANE + 1, CDNA_SELECTS_LANE},
        {VOP3P + 0x1a, VOP3P + 0x1a, CDNA_DOT},
        {VOP3P + 0x23, VOP3P + 0x2b, CDNA_DOT},
        {V_ACCVGPR_READ, V_ACCVGPR_READ, CDNA_ACCUMULATOR_READ},
        {V_ACCVGPR_WRITE, V_ACCVGPR_WRITE, CDNA_ACCUMULATOR_WRITE},
    };
    for (size_t i = 0; i < CKRT_COUNT_OF(rows); ++i) {
        if (within(opcode, rows[i].first, rows[i].last)) {
            return rows[i].traits;
        }
    }
    return 0;
}

/* The wide ones are v_mov_b64, arithmetic on f64 and u64, and the packed f32 instructions. */
static int result_registers(unsigned opcode) {
    const bool wide = opcode == VOP1 + 0x38 || opcode == 0x1cc || within(opcode, 0x1e8, 0x1e9) ||
                      opcode == 0x208 || within(opcode, 0x280, 0x284) ||
                      within(opcode, 0x28f, 0x291) || within(opcode, VOP3P + 0x30, VOP3P + 0x33);
    return opcode == VOP1 ? 0 : 1 + wide;
}

static bool has_carry(unsigned opcode) {
    return within(opcode, VOP2 + 25, VOP2 + 30) || within(opcode, 0x1e0, 0x1e1) ||
           within(opcode, 0x1e8, 0x1e9);
}

static bool compares_into_exec(unsigned opcode) {
    return opcode < 0x20 ? opcode & 1 : opcode & 0x10;
}

/* The sources have been set. A comparison's result, or a carry, goes to `mask`. */
static void finish_valu(ckrt_cdna_instruction *out, unsigned opcode, int result, int mask) {
    out->unit = CDNA_VALU;
    out->opcode = opcode;
    out->traits |= traits_of(opcode);
    if (opcode < VOP2) {
        out->writes[0] = source(mask, 2);
        out->writes[1] = source(CDNA_EXEC, compares_into_exec(opcode) ? 2 : 0);
    } else if (out->traits & CDNA_READS_LANE) {
        out->writes[0] = source(result, 1);
    } else {
        out->writes[0] =
            vector(result, result_registers(opcode), out->traits & CDNA_ACCUMULATOR_WRITE);
        out->writes[1] = source(mask, has_carry(opcode) ? 2 : 0);
    }
    if (out->traits & CDNA_ACCUMULATOR_READ) {
        out->reads[0].first += CDNA_A0 - CDNA_V0;
    }
    if (out->traits & CDNA_SWAPS_LANES) {
        out->writes[1] = out->reads[0];
        out->reads[1] = out->writes[0];
    }
}

/* VOP1, VOP2 and VOPC. */
static size_t decode_short_valu(const ckrt_decoder *decoder) {
    enum { FORMAT_VOPC = 0x3e, FORMAT_VOP1 = 0x3f, SDWA_DWORD = 6 };
    ckrt_cdna_instruction *out = decoder->out;
    const int format = field(decoder, 30, 25);
    const unsigned opcode = (unsigned)(format == FORMAT_VOPC   ? field(decoder, 24, 17)
                                       : format == FORMAT_VOP1 ? VOP1 + field(decoder, 16, 9)
                                                               : VOP2 + format);
    const int first = field(decoder, 8, 0);
    const bool sdwa = first == SOURCE_SDWA;
    const bool extended = sdwa || first == SOURCE_DPP;
    out->reads[0] = source(
        extended ? field(decoder, 39, 32) + (sdwa && field(decoder, 55, 55) ? 0 : CDNA_V0) : first,
        1);
    out->reads[1] = source(field(decoder, 16, 9) + (sdwa && field(decoder, 63, 63) ? 0 : CDNA_V0),
                           format != FORMAT_VOP1);
    out->traits = first == SOURCE_DPP ? CDNA_DPP : 0;
    if (sdwa && opcode >= VOP2 && field(decoder, 42, 40) != SDWA_DWORD) {
        out->traits = CDNA_PARTIAL_RESULT;
    }
    const bool names_mask = sdwa && opcode < VOP2 && field(decoder, 47, 47);
    finish_valu(out, opcode, field(decoder, 24, 17),
                names_mask ? field(decoder, 46, 40) : CDNA_VCC);
    const bool has_constant =
        within(opcode, VOP2 + 23, VOP2 + 24) || within(opcode, VOP2 + 36, VOP2 + 37);
    return extended || first == SOURCE_LITERAL || has_constant ? 8 : 4;
}

static ckrt_registers matrix_source(int code, int count, bool accumulation) {
    return code >= CDNA_V0 ? vector(code - CDNA_V0, count, accumulation) : source(code, count);
}

static void decode_matrix(const ckrt_decoder *decoder, const ckrt_matrix_opcode *row) {
    static const int format_registers[8] = {8, 8, 6, 6, 4}; /* fp8, bf8, fp6, bf6 and fp4 */
    ckrt_cdna_instruction *out = decoder->out;
    const bool accumulation = decoder->generation == 1 || field(decoder, 15, 15);
    const bool sparse = row->kind == MATRIX_SPARSE;
    int registers[2] = {row->a_registers, row->a_registers << sparse};
    out->unit = CDNA_MATRIX;
    out->passes = row->passes;
    if (row->kind == MATRIX_F8F6F4) {
        registers[0] = format_registers[field(decoder, 10, 8)];
        registers[1] = format_registers[field(decoder, 63, 61)];
        out->passes >>= registers[0] < row->a_registers && registers[1] < row->a_registers;
    }
    out->traits = row->kind == MATRIX_F64                               ? CDNA_F64
                  : row->kind == MATRIX_F32 && decoder->generation >= 3 ? 0
                                                                        : CDNA_XDL;
    out->writes[0] = vector(field(decoder, 7, 0), row->result_registers, accumulation);
    out->reads[0] = matrix_source(field(decoder, 40, 32), registers[0], field(decoder, 59, 59));
    out->reads[1] = matrix_source(field(decoder, 49, 41), registers[1], field(decoder, 60, 60));
    out->reads[CDNA_ADDEND] =
        sparse ? out->writes[0]
               : matrix_source(field(decoder, 58, 50), row->result_registers, accumulation);
    if (sparse) {
        out->reads[3] = source(field(decoder, 58, 50), 1);
    }
}

/* VOP3 and VOP3P. A scaled matrix instruction has its scales in two words before it. */
static size_t decode_long_valu(ckrt_decoder *decoder) {
    ckrt_cdna_instruction *out = decoder->out;
    const bool scaled = decoder->generation >= 4 && field(decoder, 25, 16) == V_MFMA_LOAD_SCALE;
    if (scaled) {
        out->reads[3] = source(field(decoder, 40, 32), 1);
        out->reads[4] = source(field(decoder, 49, 41), 1);
        peek(decoder, 8);
    }
    const unsigned opcode = (unsigned)field(decoder, 25, 16);
    const ckrt_matrix_opcode *row = ckrt_cdna_find_matrix(decoder->generation, opcode - VOP3P);
    if (row) {
        decode_matrix(decoder, row);
        return scaled ? 16 : 8;
    }
    for (int i = 0; i < 3; ++i) {
        out->reads[i] = source(field(decoder, 40 + 9 * i, 32 + 9 * i), 1);
    }
    finish_valu(out, opcode, field(decoder, 7, 0),
                opcode < VOP2 ? field(decoder, 7, 0) : field(decoder, 14, 8));
    return scaled ? 0 : 8;
}

static void decode_lds(const ckrt_decoder *decoder) {
    /* The registers of an instruction's two data operands. The others only have an address. */
    static const struct {
        unsigned first, last;
        int data[2];
    } rows[] = {{0, 11, {1}},  {12, 12, {1, 1}}, {13, 13, {1}},  {14, 17, {1, 1}}, {18, 19, {1}},
                {21, 21, {1}}, {30, 53, {1}},    {62, 63, {1}},  {64, 77, {2}},    {78, 81, {2, 2}},
                {82, 83, {2}}, {84, 85, {1}},    {92, 115, {2}}, {222, 222, {3}},  {223, 223, {4}}};
    ckrt_cdna_instruction *out = decoder->out;
    const bool accumulation = decoder->generation >= 2 && field(decoder, 25, 25);
    out->unit = CDNA_LDS;
    out->reads[0] = vector(field(decoder, 39, 32), 1, false);
    for (size_t i = 0; i < CKRT_COUNT_OF(rows); ++i) {
        if (within((unsigned)field(decoder, 24, 17), rows[i].first, rows[i].last)) {
            out->reads[1] = vector(field(decoder, 47, 40), rows[i].data[0], accumulation);
            out->reads[2] = vector(field(decoder, 55, 48), rows[i].data[1], accumulation);
        }
    }
}

/* MUBUF and FLAT number their stores and atomics alike. */
static void decode_vmem(const ckrt_decoder *decoder, bool buffer) {
    enum { SEGMENT_SCRATCH = 1, SEGMENT_GLOBAL = 2, NO_BASE = 0x7f };
    ckrt_cdna_instruction *out = decoder->out;
    const unsigned opcode = (unsigned)field(decoder, 24, 18);
    const int data = within(opcode, 28, 31) ? (int)opcode - 27
                     : opcode >= 96 || within(opcode, 79, 81)
                         ? 2
                         : opcode >= 64 || within(opcode, 24, 27);
    const bool scratch = !buffer && field(decoder, 15, 14) == SEGMENT_SCRATCH;
    out->unit = CDNA_VMEM;
    out->reads[1] =
        vector(field(decoder, 47, 40), data, decoder->generation >= 2 && field(decoder, 55, 55));
    if (!buffer) {
        const bool based =
            field(decoder, 15, 14) == SEGMENT_GLOBAL && field(decoder, 54, 48) != NO_BASE;
        out->reads[0] = vector(field(decoder, 39, 32), scratch ? 0 : 2 - based, false);
        out->reads[2] = source(field(decoder, 54, 48), based ? 2 : 0);
    } else if (!within(opcode, 40, 41) && !within(opcode, 62, 63)) { /* which act on a cache */
        out->reads[0] =
            vector(field(decoder, 39, 32), field(decoder, 12, 12) + field(decoder, 13, 13), false);
        out->reads[2] = source(4 * field(decoder, 52, 48), 4);
        out->reads[3] = source(field(decoder, 63, 56), 1);
    }
    out->traits = (data > 0 && !scratch ? CDNA_STORES : 0) |
                  (data > 2 && out->reads[3].count == 0 ? CDNA_READS_LATE : 0);
}

static size_t decode_instruction(ckrt_decoder *decoder) {
    enum { SMEM = 0x30, VOP3 = 0x34, DS = 0x36, FLAT = 0x37, MUBUF = 0x38 };
    peek(decoder, 0);
    const int format = field(decoder, 31, 26);
    if (format < SMEM) {
        return field(decoder, 31, 31) ? decode_scalar(decoder) : decode_short_valu(decoder);
    }
    switch (format) {
    case SMEM:
        return 8;
    case VOP3:
        return decode_long_valu(decoder);
    case DS:
        decode_lds(decoder);
        return 8;
    case FLAT:
    case MUBUF:
        decode_vmem(decoder, format == MUBUF);
        return 8;
    default:
        return 0;
    }
}

static int compare_address(const void *key, const void *item) {
    const uint64_t a = *(const uint64_t *)key;
    const uint64_t b = ((const ckrt_cdna_instruction *)item)->address;
    return (a > b) - (a < b);
}

size_t ckrt_cdna_room(const ckrt_elf_symbol *symbol) {
    return symbol->bytes.size / 4 + 1;
}

bool ckrt_cdna_decode(const ckrt_elf_symbol *symbol, ckrt_cdna_function *function) {
    ckrt_cdna_instruction *const all = function->instructions;
    ckrt_decoder decoder = {
        .generation = function->generation, .rest = symbol->bytes, .address = symbol->address};
    function->name = symbol->name;
    for (function->count = 0; decoder.rest.size > 0; ++function->count) {
        decoder.out = &all[function->count];
        *decoder.out = (ckrt_cdna_instruction){.address = decoder.address, .wait_states = 1};
        const size_t size = decode_instruction(&decoder);
        if (size == 0 || size > decoder.rest.size) {
            return false;
        }
        decoder.rest = (ckrt_bytes){decoder.rest.data + size, decoder.rest.size - size};
        decoder.address += size;
    }
    for (ckrt_cdna_instruction *from = all; from < all + function->count; ++from) {
        const ckrt_cdna_instruction *to =
            from->jump != 0
                ? bsearch(&from->jump, all, (size_t)function->count, sizeof *all, compare_address)
                : NULL;
        from->branch = to != NULL ? (int)(to - all) : CDNA_NO_BRANCH;
    }
    return true;
}

int ckrt_cdna_successors(const ckrt_cdna_function *function, int index, int next[2]) {
    const ckrt_cdna_instruction *instruction = &function->instructions[index];
    int count = 0;
    if (!(instruction->traits & CDNA_ENDS) && index + 1 < function->count) {
        next[count++] = index + 1;
    }
    if (instruction->branch != CDNA_NO_BRANCH) {
        next[count++] = instruction->branch;
    }
    return count;
}
