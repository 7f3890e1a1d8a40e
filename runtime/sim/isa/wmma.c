/* RDNA's WMMA and SWMMAC in a wave of 32, after "Wave Matrix Multiply Accumulate" in its guides.
 * Lane l holds row l % 16 of A, or that column of B, C and D.
 *
 * On RDNA3, each half of the wave holds all of K, and the halves take the rows of D in turn. On
 * RDNA4, the halves take runs of K in turn, and each has eight neighbouring rows of D. */
#include "isa/matrix.h"
#include "isa/valu.h"

enum { SIDE = 16, TILE = SIDE * SIDE };

/* A or B, as dwords in the order of K. */
typedef struct {
    sim_plane *planes;
    sim_matrix_type type;
    unsigned bits, dwords; /* of an element, and of a row */
    unsigned run;          /* how many dwords a half of the wave takes in its turn */
} factor;

static factor factor_of(const sim_product *p, bool is_b) {
    const sim_matrix_type type = is_b ? p->shape->b : p->shape->a;
    const unsigned bits = sim_matrix_bits(type);
    const unsigned a_dwords = (p->shape->sparse ? p->shape->k / 2 : p->shape->k) * bits / 32;
    const unsigned a_run = p->wave->arch->generation == SIM_RDNA3 ? a_dwords : a_dwords > 2 ? 2 : 1;
    const unsigned scale = p->shape->sparse && is_b ? 2 : 1;
    return (factor){sim_planes(p->wave, &p->inst->operands[1 + is_b]), type, bits, scale * a_dwords,
                    scale * a_run};
}

static unsigned register_of(const factor *from, unsigned dword) {
    return dword / (2 * from->run) * from->run + dword % from->run;
}

static size_t first_lane_of(const factor *from, unsigned dword) {
    return (size_t)(dword / from->run % 2) * SIDE;
}

static const uint32_t *lanes_of(const factor *from, unsigned dword) {
    return &from->planes[register_of(from, dword)][first_lane_of(from, dword)];
}

static void unpack_lanes(const factor *from, const uint32_t *dwords, unsigned shift, bool is_signed,
                         float *restrict out) {
    if (from->type == SIM_MATRIX_I8 || from->type == SIM_MATRIX_I4) {
        const uint32_t mask = (1U << from->bits) - 1;
        const int32_t sign = is_signed ? 1 << (from->bits - 1) : 0;
        for (unsigned i = 0; i < SIDE; ++i) {
            out[i] = (float)(((int32_t)(dwords[i] >> shift & mask) ^ sign) - sign);
        }
    } else if (from->bits == 8) {
        const float *values = sim_small_values(from->type == SIM_MATRIX_FP8 ? SIM_E4M3 : SIM_E5M2);
        for (unsigned i = 0; i < SIDE; ++i) {
            out[i] = values[dwords[i] >> shift & 0xff];
        }
    } else {
        for (unsigned i = 0; i < SIDE; ++i) {
            const uint32_t bits = dwords[i] >> shift ^ (is_signed ? 0x8000 : 0);
            out[i] = from->type == SIM_MATRIX_F16 ? sim_f16_value(bits) : sim_bf16_value(bits);
        }
    }
}

/* The host's vector code takes a float operand as an MFMA holds it, in four runs of K. */
static void unpack_with_simd(const factor *from, float *out) {
    const unsigned registers = from->dwords / 4;
    sim_plane planes[4];
    for (unsigned dword = 0; dword < from->dwords; ++dword) {
        memcpy(&planes[dword % registers][(size_t)(dword / registers) * SIDE],
               lanes_of(from, dword), SIDE * sizeof(uint32_t));
    }
    if (from->bits == 16) {
        sim_matrix_simd_unpack(planes[0], registers, SIDE, from->type == SIM_MATRIX_F16, false,
                               out);
    } else {
        const sim_small_format format = from->type == SIM_MATRIX_FP8 ? SIM_E4M3 : SIM_E5M2;
        sim_matrix_simd_unpack_fp8(planes[0], registers, SIDE, sim_small_values(format), out);
    }
}

/* neg_lo makes an integer operand signed. It negates a 16-bit float's even k, and neg_hi the odd.
 */
static void unpack(const sim_product *p, bool is_b, float *out) {
    const factor from = factor_of(p, is_b);
    const bool low = p->inst->modifiers.neg_lo >> is_b & 1;
    const bool high = from.bits == 16 ? p->inst->modifiers.neg_hi >> is_b & 1 : low;
    if (p->simd && p->inst->opcode->types[3] != SIM_TYPE_i32 && !low && !high) {
        unpack_with_simd(&from, out);
        return;
    }
    for (unsigned dword = 0; dword < from.dwords; ++dword) {
        for (unsigned shift = 0; shift < 32; shift += from.bits, out += SIDE) {
            unpack_lanes(&from, lanes_of(&from, dword), shift, shift ? high : low, out);
        }
    }
}

/* A lane has two bits of position for each value that it holds, in the same order. The guide
 * expands a group so that a first value at 3, or a second at 0 or on top of the first, is lost. */
static void unpack_positions(sim_product *p) {
    const factor a = factor_of(p, false);
    const uint32_t *positions = *sim_planes(p->wave, &p->inst->operands[3]);
    const unsigned in_dword = 32 / a.bits;
    const unsigned set = p->inst->modifiers.index_key % 2 ? 16 : 0;
    for (unsigned kept = 0; kept < p->shape->k / 2; kept += 2) {
        const unsigned dword = kept / in_dword;
        const unsigned shift =
            (set + 2 * (register_of(&a, dword) * in_dword + kept % in_dword)) % 32;
        for (unsigned row = 0; row < SIDE; ++row) {
            const uint32_t pair = positions[first_lane_of(&a, dword) + row] >> shift;
            const unsigned first = pair & 3;
            const unsigned second = pair >> 2 & 3;
            const unsigned at = kept * SIDE + row;
            p->ks[at] = (uint8_t)(2 * kept + first);
            p->ks[at + SIDE] = (uint8_t)(2 * kept + second);
            p->a[at] = first == 3 ? 0 : p->a[at];
            p->a[at + SIDE] = second == 0 || (second == first && first < 3) ? 0 : p->a[at + SIDE];
        }
    }
}

typedef struct {
    uint32_t *lanes;
    unsigned shift;
} row_place;

/* RDNA3 keeps a 16-bit accumulator in the half that op_sel picks, and RDNA4 packs two rows. */
static row_place place_of(const sim_product *p, const sim_operand *operand, unsigned row) {
    sim_plane *planes = sim_planes(p->wave, operand);
    const bool narrow = sim_type_is_half(p->inst->opcode->types[3]);
    if (p->wave->arch->generation == SIM_RDNA3) {
        return (row_place){&planes[row / 2][(size_t)(row % 2) * SIDE],
                           narrow && p->inst->modifiers.op_sel & 4 ? 16 : 0};
    }
    return (row_place){&planes[row % 8 >> narrow][(size_t)(row / 8) * SIDE],
                       narrow ? row % 2 * 16 : 0};
}

/* As f32 or i32, laid out as an MFMA's. neg_hi takes a float's magnitude, and neg_lo negates it. */
static void gather_c(const sim_product *p, uint32_t *tile) {
    const sim_operand *c = &p->inst->operands[p->shape->sparse ? 0 : 3];
    const sim_type type = p->inst->opcode->types[3];
    const uint32_t keep = p->inst->modifiers.neg_hi & 4 ? INT32_MAX : UINT32_MAX;
    const uint32_t flip = p->inst->modifiers.neg_lo & 4 ? 1U << 31 : 0;
    uint32_t constants[SIDE];
    for (unsigned i = 0; i < SIDE; ++i) {
        constants[i] = (uint32_t)c->value;
    }
    for (unsigned row = 0; row < SIDE; ++row) {
        const row_place from = sim_is_vector(c) ? place_of(p, c, row) : (row_place){constants, 0};
        uint32_t *restrict to = tile + sim_matrix_row_start(SIDE, row);
        memcpy(to, from.lanes, sizeof constants);
        for (unsigned i = 0; sim_type_is_half(type) && i < SIDE; ++i) {
            const uint32_t bits = to[i] >> from.shift;
            to[i] = sim_f32_bits(type == SIM_TYPE_f16 ? sim_f16_value(bits) : sim_bf16_value(bits));
        }
        for (unsigned i = 0; i < SIDE; ++i) {
            to[i] = (to[i] & keep) ^ flip;
        }
    }
}

static void scatter_d(const sim_product *p, const uint32_t *tile) {
    const sim_type type = p->inst->opcode->types[3];
    for (unsigned row = 0; row < SIDE; ++row) {
        const row_place to = place_of(p, &p->inst->operands[0], row);
        const uint32_t *from = tile + sim_matrix_row_start(SIDE, row);
        if (!sim_type_is_half(type)) {
            memcpy(to.lanes, from, SIDE * sizeof *from);
            continue;
        }
        for (unsigned i = 0; i < SIDE; ++i) {
            const float sum = sim_f32_value(from[i]);
            const uint32_t bits = type == SIM_TYPE_f16 ? sim_f16_round(sum) : sim_bf16_round(sum);
            to.lanes[i] = (to.lanes[i] & 0xffff0000 >> to.shift) | bits << to.shift;
        }
    }
}

/* One instruction's products sum to less than 2^24, so they are exact in f32. */
static void add_integers(const sim_product *p, unsigned depth, uint32_t *tile) {
    uint32_t sums[TILE] = {0};
    sim_matrix_multiply(p, 0, depth, sums, sums);
    const bool clamp = p->inst->modifiers.clamp;
    for (unsigned i = 0; i < TILE; ++i) {
        const int64_t sum = (int64_t)(int32_t)tile[i] + (int32_t)sim_f32_value(sums[i]);
        tile[i] = (uint32_t)(clamp ? sim_clamp(sum, INT32_MIN, INT32_MAX) : sum);
    }
}

static void execute(sim_wave *wave, const sim_inst *inst) {
    sim_product p;
    p.wave = wave;
    p.inst = inst;
    p.shape = inst->opcode->matrix;
    p.width = SIDE;
    p.simd = !wave->portable;
    p.aligned = false;
    unpack(&p, false, p.a);
    unpack(&p, true, p.b);
    if (p.shape->sparse) {
        unpack_positions(&p);
    }
    uint32_t tile[TILE];
    gather_c(&p, tile);
    const unsigned depth = p.shape->sparse ? p.shape->k / 2 : p.shape->k;
    if (inst->opcode->types[3] == SIM_TYPE_i32) {
        add_integers(&p, depth, tile);
    } else {
        sim_matrix_multiply(&p, 0, depth, tile, tile);
    }
    scatter_d(&p, tile);
}

/* The passes are RDNA4's, from AMD's Matrix Instruction Calculator. */
/* clang-format off */
#define ROW(kind, D, k, type, A, B, passes, sparse)                                               \
    {"v_" kind "_" #D "_16x16x" #k "_" type, execute, SIM_UNIT_MATRIX, .results = 1,              \
     .types = {[3] = SIM_TYPE_##D}, .flags = SIM_IGNORES_EXEC | ((sparse) ? SIM_READS_RESULT : 0), \
     .matrix = &(const sim_matrix_shape){SIDE, k, 1, SIM_MATRIX_##A, SIM_MATRIX_##B, passes, sparse}}
#define FORMS(D, type, A, B, passes) \
    ROW("wmma", D, 16, type, A, B, passes, false), ROW("swmmac", D, 32, type, A, B, passes, true)

const sim_opcode sim_wmma_opcodes[] = {
    FORMS(f32, "f16", F16, F16, 4), FORMS(f32, "bf16", BF16, BF16, 4),
    FORMS(f16, "f16", F16, F16, 4), FORMS(bf16, "bf16", BF16, BF16, 4),
    FORMS(i32, "iu8", I8, I8, 2), FORMS(i32, "iu4", I4, I4, 2),
    ROW("wmma", i32, 32, "iu4", I4, I4, 2, false), ROW("swmmac", i32, 64, "iu4", I4, I4, 2, true),
    FORMS(f32, "fp8_fp8", FP8, FP8, 2), FORMS(f32, "fp8_bf8", FP8, BF8, 2),
    FORMS(f32, "bf8_fp8", BF8, FP8, 2), FORMS(f32, "bf8_bf8", BF8, BF8, 2),
    {0},
};
/* clang-format on */
