/* A decoded instruction, and the opcode table's row that gives it meaning. */
#ifndef SIM_ISA_INST_H
#define SIM_ISA_INST_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that a wave has. In a wave of 32, the upper lanes are never active. */
enum { SIM_LANES = 64 };

/* Every register has a number. The scalar ones up to EXEC follow the hardware's numbering. */
enum {
    SIM_FLAT_SCRATCH = 102,
    SIM_XNACK_MASK = 104,
    SIM_VCC = 106,
    SIM_TTMP = 108,
    SIM_M0 = 124,
    SIM_NULL = 125, /* takes the results that RDNA code discards; it is never read */
    SIM_EXEC = 126,
    SIM_SCC = 128,
    SIM_V0 = 130,
    SIM_A0 = SIM_V0 + 256,
    SIM_REGISTERS = SIM_A0 + 256,
};

/* The high dwords of flat addresses that mean LDS and scratch. No host address has them. */
enum { SIM_LDS_APERTURE = 0x1000000, SIM_SCRATCH_APERTURE = 0x2000000 };

/* What issues an instruction. Counters and checks go by it. */
typedef enum {
    SIM_UNIT_CONTROL, /* waits, barriers, hints */
    SIM_UNIT_BRANCH,
    SIM_UNIT_SALU,
    SIM_UNIT_SMEM,
    SIM_UNIT_VALU,
    SIM_UNIT_MATRIX,
    SIM_UNIT_LDS,
    SIM_UNIT_VMEM,
    SIM_UNITS,
} sim_unit;

/* An operand's type decides how a constant is encoded, and what modifiers do. They are in lower
 * case because the opcode lists paste them into names. */
typedef enum {
    SIM_TYPE_none,
    SIM_TYPE_u16,
    SIM_TYPE_i16,
    SIM_TYPE_f16,
    SIM_TYPE_bf16,
    SIM_TYPE_u32,
    SIM_TYPE_i32,
    SIM_TYPE_f32,
    SIM_TYPE_u64,
    SIM_TYPE_i64,
    SIM_TYPE_f64,
    SIM_TYPE_mask, /* a bit for each lane, in one or two scalar registers */
} sim_type;

/* An opcode must declare every register that it uses beyond its operands: checks rely on it. */
enum {
    SIM_READS_SCC = 1 << 0,
    SIM_WRITES_SCC = 1 << 1,
    SIM_READS_VCC = 1 << 2,
    SIM_READS_EXEC = 1 << 3, /* implied for the vector units */
    SIM_WRITES_EXEC = 1 << 4,
    SIM_READS_M0 = 1 << 5,
    SIM_READS_RESULT = 1 << 6, /* the results' old values matter, in active lanes too */
    SIM_ACCUMULATES = 1 << 7,  /* the old result is the last source */
    SIM_KEEPS_HALF = 1 << 8,   /* a 16-bit result leaves the register's other half */
    SIM_IGNORES_EXEC = 1 << 9, /* may touch inactive lanes */
    SIM_LOADS = 1 << 10,
    SIM_STORES = 1 << 11,
    SIM_ATOMIC = 1 << 12,       /* outside LDS, it has a result only with sc0 or glc */
    SIM_TO_LDS = 1 << 13,       /* a load from global memory into LDS */
    SIM_FENCE = 1 << 14,        /* writes back or invalidates a cache */
    SIM_CALLS = 1 << 15,        /* may run code of another function */
    SIM_RAW_OPERANDS = 1 << 16, /* takes its immediate from `words`; odd operands are ignored */
    SIM_DOT = 1 << 17,
    SIM_TRANSCENDENTAL = 1 << 18, /* the decoder sets it, by the name */
    SIM_ARRIVES = 1 << 19,        /* tells the workgroup's barrier that the wave is there */
    SIM_WAITS = 1 << 20,          /* its immediate holds the counts that `variant` names */
    SIM_WAITS_FOR_ALU = 1 << 21,  /* s_waitcnt_depctr, or s_wait_alu */
    SIM_PERMUTES = 1 << 22,       /* RDNA's v_permlane */
    SIM_SCALAR_RESULT = 1 << 23,  /* a vector opcode that runs once, on scalar registers */
    SIM_WITHIN_GROUP = 1 << 24,   /* a fence that orders nothing between workgroups */
    SIM_WRITES_M0 = 1 << 28,
    SIM_RELATIVE = 1 << 29, /* M0 is added to the numbers of the operands in the set `variant` */
};

/* The counters of a wait with SIM_WAITS. With two, the LDS count is in the low byte. */
enum { SIM_WAIT_LOADS = 1, SIM_WAIT_STORES = 2, SIM_WAIT_LDS = 4, SIM_WAIT_SCALAR = 8 };

typedef enum { SIM_OPERAND_OFF, SIM_OPERAND_REGISTER, SIM_OPERAND_CONSTANT } sim_operand_kind;

/* The part of a dword that SDWA selects, or that an operand such as v0.h names. */
typedef enum {
    SIM_PART_DWORD,
    SIM_PART_BYTE_0,
    SIM_PART_BYTE_1,
    SIM_PART_BYTE_2,
    SIM_PART_BYTE_3,
    SIM_PART_WORD_0,
    SIM_PART_WORD_1,
} sim_part;

typedef enum { SIM_UNUSED_PAD, SIM_UNUSED_SEXT, SIM_UNUSED_PRESERVE } sim_unused;

typedef enum {
    SIM_DPP_NONE,
    SIM_DPP_QUAD_PERM,
    SIM_DPP_ROW_SHL,
    SIM_DPP_ROW_SHR,
    SIM_DPP_ROW_ROR,
    SIM_DPP_WAVE_SHL,
    SIM_DPP_WAVE_SHR,
    SIM_DPP_WAVE_ROL,
    SIM_DPP_WAVE_ROR,
    SIM_DPP_ROW_MIRROR,
    SIM_DPP_ROW_HALF_MIRROR,
    SIM_DPP_ROW_BCAST,
    SIM_DPP_ROW_NEWBCAST,
    SIM_DPP_ROW_SHARE,
    SIM_DPP_ROW_XMASK,
    SIM_DPP_8,
} sim_dpp;

/* RDNA4's. */
typedef enum { SIM_SCOPE_CU, SIM_SCOPE_SE, SIM_SCOPE_DEVICE, SIM_SCOPE_SYSTEM } sim_scope;

typedef struct {
    uint64_t value; /* a constant's bits, in the operand's type */
    uint16_t reg;
    uint8_t count; /* of registers */
    uint8_t kind;  /* sim_operand_kind */
    uint8_t part;  /* sim_part */
    bool neg : 1, abs : 1, sext : 1;
    bool inline_float : 1;
} sim_operand;

/* Modifiers, by LLVM's names. A list such as op_sel:[1,0,1] has its first entry in bit 0. */
typedef struct {
    int32_t offset, offset0, offset1;
    int32_t offen, idxen, lds;
    int32_t sc0, sc1, nt;        /* also glc, scc and slc */
    int32_t dlc, scope, returns; /* the last is part of RDNA4's th */
    int32_t clamp, mul, div;
    int32_t op_sel, op_sel_hi, neg_lo, neg_hi; /* op_sel_hi is -1 where it is not spelt */
    int32_t dst_sel, dst_unused, src_sel[2];
    int32_t dpp, dpp_value, row_mask, bank_mask, bound_ctrl, fi;
    int32_t cbsz, abid, blgp;
    int32_t bitop3, byte_sel, index_key;
    /* -1: no wait. Here lgkmcnt stands for LDS alone, and kmcnt for scalar loads. */
    int32_t vmcnt, vscnt, expcnt, lgkmcnt, kmcnt;
} sim_modifiers;

typedef struct {
    uint16_t first, count;
} sim_span;

/* A bit for each register, and a word to spare. */
enum { SIM_SET_WORDS = SIM_REGISTERS / 64 + 2 };
typedef struct {
    uint64_t words[SIM_SET_WORDS];
} sim_register_set;

typedef struct sim_wave sim_wave;
typedef struct sim_inst sim_inst;
typedef struct sim_lanes sim_lanes;
typedef struct sim_scalars sim_scalars;
typedef struct sim_matrix_shape sim_matrix_shape;

typedef struct {
    const char *name; /* without _e32, _e64, _sdwa or _dpp */
    /* Must depend on nothing but the declared registers and sim_access(): a check may run it a
     * second time, on other values. */
    void (*execute)(sim_wave *wave, const sim_inst *inst);
    sim_unit unit;
    uint8_t results;  /* the leading operands that are written */
    uint8_t types[4]; /* sim_type: of the first result, then of each source */
    uint32_t flags;
    /* For `execute`, so that one function serves many rows. */
    uint32_t variant;
    void (*lanes)(sim_lanes *lanes);
    void (*scalars)(sim_scalars *scalars);
    const sim_matrix_shape *matrix;
} sim_opcode;

enum { SIM_MAX_OPERANDS = 6, SIM_MAX_READS = 10, SIM_MAX_WRITES = 4 };

struct sim_inst {
    const sim_opcode *opcode; /* for what cannot run, a row that reports `problem` */
    uint32_t flags;           /* the opcode's, and those that modifiers add */
    uint8_t results, operand_count, read_count, write_count;
    uint8_t mask_registers; /* one for each 32 lanes of the wave */
    sim_span reads[SIM_MAX_READS], writes[SIM_MAX_WRITES];
    sim_register_set registers;             /* all that it reads or writes */
    sim_operand operands[SIM_MAX_OPERANDS]; /* as LLVM prints them, results first */
    sim_modifiers modifiers;
    sim_inst *pair;         /* the two halves of a dual instruction, which has no operands itself */
    const sim_inst *target; /* of a branch, if it lies in the same piece of code */
    uint64_t offset;        /* from the start of the loaded module */
    uint32_t bytes;
    uint32_t words[2];     /* the start of the encoding */
    atomic_bool *executed; /* shared by all instructions of the opcode */
    char *text;
    const char *problem;
    _Atomic uint64_t *clean_paths; /* two, which check/hazards.c keeps */
};

static inline void sim_note_executed(const sim_inst *inst) {
    if (!atomic_load_explicit(inst->executed, memory_order_relaxed)) {
        atomic_store_explicit(inst->executed, true, memory_order_relaxed);
    }
}

/* Whether it can learn what another workgroup has done: a coherent load, or an atomic's result. */
static inline bool sim_inst_listens(const sim_inst *inst) {
    const bool coherent = inst->modifiers.sc0 || inst->modifiers.sc1;
    return inst->opcode->unit != SIM_UNIT_LDS && inst->flags & (SIM_LOADS | SIM_ATOMIC) &&
           (inst->flags & SIM_LOADS ? coherent : inst->results > 0);
}

/* Another name for a row, as RDNA has for most. A scalar name makes a vector row run on scalars. */
typedef struct {
    const char *name, *row;
} sim_alias;

/* isa/rdna_names.c. It ends with one that has no name. */
extern const sim_alias sim_aliases[];
enum { SIM_MAX_ALIASES = 512 };

/* NULL if the simulator does not know the name. */
const sim_opcode *sim_opcode_find(const char *name);
atomic_bool *sim_opcode_executed(const sim_opcode *opcode);

/* The tables, each ended by a row without a name. A new one is also listed in isa/opcodes.c. */
extern const sim_opcode sim_control_opcodes[], sim_salu_opcodes[], sim_smem_opcodes[],
    sim_integer_opcodes[], sim_float_opcodes[], sim_convert_opcodes[], sim_compare_opcodes[],
    sim_scaled_opcodes[], sim_indexing_opcodes[], sim_crosslane_opcodes[], sim_matrix_opcodes[],
    sim_wmma_opcodes[], sim_lds_opcodes[], sim_vmem_opcodes[];

#endif
