/* CDNA's MFMA and SMFMAC. One rule places every operand. With W = side x blocks, lane l holds row l
 * % W of A, or that column of B, and the (l / W)th run of k. */
#include "isa/matrix.h"

#include "isa/bits.h"
#include "isa/floats.h"

enum { SCALE_BLOCK = 32 };

/* How one of A and B is stored. */
typedef struct {
    const uint32_t *dwords;
    sim_matrix_type type;
    unsigned bits;
    const float *values; /* of a small format */
    bool flush;
} packing;

static packing packing_of(const sim_product *p, bool is_b) {
    const sim_matrix_type type = is_b ? p->shape->b : p->shape->a;
    packing result = {.dwords = *sim_planes(p->wave, &p->inst->operands[1 + is_b]),
                      .type = type,
                      .bits = sim_matrix_bits(type),
                      .flush = p->wave->arch->matrix_flushes_16_bit};
    if (type == SIM_MATRIX_F8F6F4) {
        const int32_t code = is_b ? p->inst->modifiers.blgp : p->inst->modifiers.cbsz;
        const sim_small_format format = (sim_small_format)SIM_MIN(code, SIM_E2M1);
        result.bits = sim_small_bits(format);
        result.values = sim_small_values(format);
    } else if (type >= SIM_MATRIX_FP8) {
        const bool fnuz = p->wave->arch->fp8_is_fnuz;
        result.values =
            sim_small_values(type == SIM_MATRIX_FP8 ? (fnuz ? SIM_E4M3_FNUZ : SIM_E4M3)
                                                    : (fnuz ? SIM_E5M2_FNUZ : SIM_E5M2));
    }
    return result;
}

static inline float element(const packing *from, unsigned lane, unsigned index) {
    const unsigned first = index * from->bits;
    const uint32_t *dword = &from->dwords[first / 32 * SIM_LANES + lane];
    uint32_t bits = *dword >> first % 32;
    if (from->values) {
        bits |= first % 32 + from->bits > 32 ? dword[SIM_LANES] << (32 - first % 32) : 0;
        return from->values[bits & ((1U << from->bits) - 1)];
    }
    switch (from->type) {
    case SIM_MATRIX_XF32:
        return sim_f32_value(isnan(sim_f32_value(bits)) ? bits : bits & 0xffffe000);
    case SIM_MATRIX_F16:
        return sim_f16_value(from->flush && !(bits & 0x7c00) ? bits & 0x8000 : bits);
    case SIM_MATRIX_BF16:
        return sim_bf16_value(from->flush && !(bits & 0x7f80) ? bits & 0x8000 : bits);
    case SIM_MATRIX_I8:
        return (int8_t)bits;
    default:
        return sim_f32_value(bits);
    }
}

/* cbsz and abid broadcast one block of A; blgp rearranges B's lanes. */
static unsigned source_lane(const sim_product *p, bool is_b, unsigned lane) {
    const sim_modifiers *modifiers = &p->inst->modifiers;
    if (!is_b) {
        const unsigned run = SIM_MIN(p->shape->side << modifiers->cbsz, p->width);
        const unsigned chosen = (unsigned)modifiers->abid * p->shape->side + lane % p->shape->side;
        return lane / run * run + chosen % run;
    }
    const unsigned pattern = (unsigned)modifiers->blgp % 8;
    return pattern == 0   ? lane
           : pattern < 3  ? lane % 32 + 32 * (pattern - 1)
           : pattern == 3 ? (lane + 16) % SIM_LANES
                          : lane % 16 + 16 * (pattern - 4);
}

/* Element `index` of `count` lanes from `first` on. Most types have a loop of their own, for speed.
 */
static void unpack_lanes(const packing *from, unsigned first, unsigned count, unsigned index,
                         float *restrict out) {
    const uint32_t *dwords = &from->dwords[index * from->bits / 32 * SIM_LANES + first];
    const unsigned shift = index * from->bits % 32;
    if (from->values && shift + from->bits <= 32) {
        for (unsigned i = 0; i < count; ++i) {
            out[i] = from->values[dwords[i] >> shift & ((1U << from->bits) - 1)];
        }
    } else if (from->type == SIM_MATRIX_I8) {
        for (unsigned i = 0; i < count; ++i) {
            out[i] = (float)((int32_t)(dwords[i] << (24 - shift)) >> 24);
        }
    } else if (from->type == SIM_MATRIX_F32) {
        memcpy(out, dwords, count * sizeof *out);
    } else {
        for (unsigned i = 0; i < count; ++i) {
            out[i] = element(from, first + i, index);
        }
    }
}

static void unpack(const sim_product *p, bool is_b, float *out) {
    const packing from = packing_of(p, is_b);
    const sim_modifiers *modifiers = &p->inst->modifiers;
    const unsigned depth = p->shape->sparse && !is_b ? p->shape->k / 2 : p->shape->k;
    const unsigned count = depth * p->width / SIM_LANES;
    /* In eight registers, each four hold a run from their own half of K. */
    const unsigned run = count * from.bits == 256 ? count / 2 : count;
    const bool moved = (modifiers->cbsz || modifiers->blgp) && !p->shape->sparse &&
                       p->shape->a != SIM_MATRIX_F8F6F4;
    if (p->simd && from.bits == 16 && !moved) {
        for (size_t index = 0; index < count; index += run) {
            sim_matrix_simd_unpack(from.dwords + index / 2 * SIM_LANES, run / 2, p->width,
                                   from.type == SIM_MATRIX_F16, from.flush,
                                   out + index * SIM_LANES);
        }
        return;
    }
    if (p->simd && from.bits == 8 && from.values && !moved) {
        for (size_t index = 0; index < count; index += run) {
            sim_matrix_simd_unpack_fp8(from.dwords + index / 4 * SIM_LANES, run / 4, p->width,
                                       from.values, out + index * SIM_LANES);
        }
        return;
    }
    for (unsigned index = 0; index < count; ++index) {
        unsigned k = index / run * (depth / 2) + index % run;
        for (unsigned first = 0; first < SIM_LANES; first += p->width, k += run) {
            float *row = out + (size_t)k * p->width;
            unpack_lanes(&from, first, moved ? 0 : p->width, index, row);
            for (unsigned i = 0; moved && i < p->width; ++i) {
                row[i] = element(&from, source_lane(p, is_b, first + i), index);
            }
        }
    }
}

static unsigned result_dwords(const sim_matrix_shape *shape) {
    return shape->side * shape->side * shape->blocks * (shape->a == SIM_MATRIX_F64 ? 2 : 1);
}

static unsigned row_start(const sim_matrix_shape *shape, unsigned block, unsigned row) {
    return shape->side == 4
               ? row * SIM_LANES + 4 * block
               : block * shape->side * shape->side + sim_matrix_row_start(shape->side, row);
}

/* A register holds as many sets of a lane's positions as fit. Without cbsz, abid picks one. */
static void unpack_positions(sim_product *p) {
    const sim_modifiers *modifiers = &p->inst->modifiers;
    const unsigned width = p->width;
    const unsigned count = p->shape->k / 2 * width / SIM_LANES;
    const unsigned set = modifiers->cbsz ? 0 : (unsigned)modifiers->abid * 2 * count % 32;
    const uint32_t *restrict positions = *sim_planes(p->wave, &p->inst->operands[3]);
    uint8_t *restrict out = p->ks;
    for (unsigned first = 0, kept = 0; first < SIM_LANES; first += width) {
        for (unsigned shift = set; shift < set + 2 * count; shift += 2, ++kept, out += width) {
            for (size_t row = 0; row < width; ++row) {
                out[row] = (uint8_t)(kept / 2 * 4 + (positions[first + row] >> shift & 3));
            }
        }
    }
}

static uint32_t settle(float sum) {
    return isnan(sum) ? SIM_F32_NAN : sim_f32_bits(sum);
}

void sim_matrix_multiply(const sim_product *p, unsigned first, unsigned depth, const uint32_t *c,
                         uint32_t *d) {
    const size_t width = p->width;
    const unsigned side = p->shape->side;
    if (p->aligned) {
        sim_matrix_multiply_aligned(p->a + first * width, p->shape->sparse ? p->ks : NULL,
                                    p->b + first * width, side, depth, c, d, p->simd);
        return;
    }
    if (p->simd && p->shape->sparse) {
        sim_matrix_simd_multiply_sparse(p->a, p->ks, p->b, side, depth, c, d);
        return;
    }
    if (p->simd) {
        sim_matrix_simd_multiply(p->a + first * width, p->b + first * width, side, depth, c, d);
        return;
    }
    for (unsigned row = 0; row < width; ++row) {
        const unsigned at = row_start(p->shape, row / side, row % side);
        float sums[32];
        memcpy(sums, c + at, side * sizeof sums[0]);
        for (unsigned k = first; k < first + depth; ++k) {
            // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): every k and row was read
            const float factor = p->a[k * width + row];
            const float *b =
                &p->b[(p->shape->sparse ? p->ks[k * width + row] : k) * width + row - row % side];
            for (unsigned column = 0; column < side; ++column) {
                sums[column] = fmaf(factor, b[column], sums[column]);
            }
        }
        for (unsigned column = 0; column < side; ++column) {
            d[at + column] = settle(sums[column]);
        }
    }
}

static const uint32_t zeros[SIM_MATRIX_REGISTERS * SIM_LANES];

/* One instruction's products sum to less than 2^24, so they are exact in f32. */
static void multiply_integers(const sim_product *p, unsigned depth, const uint32_t *c,
                              uint32_t *d) {
    uint32_t sums[SIM_MATRIX_REGISTERS * SIM_LANES] = {0};
    sim_matrix_multiply(p, 0, depth, zeros, sums);
    for (unsigned i = 0; i < result_dwords(p->shape); ++i) {
        d[i] = c[i] + (uint32_t)(int32_t)sim_f32_value(sums[i]);
    }
}

static double scale_of(const sim_product *p, bool is_b, unsigned lane) {
    const sim_modifiers *modifiers = &p->inst->modifiers;
    const sim_operand *operand = &p->inst->operands[4 + is_b];
    const int byte =
        (modifiers->op_sel >> is_b & 1) + 2 * (SIM_MAX(modifiers->op_sel_hi, 0) >> is_b & 1);
    const uint64_t bits = sim_is_vector(operand) ? sim_planes(p->wave, operand)[0][lane] >> 8 * byte
                                                 : sim_scalar(p->wave, operand) >> 8 * byte;
    return (bits & 0xff) == 0xff ? NAN : sim_f64_value(((bits & 0xff) + 1023 - 127) << 52);
}

static void multiply_scaled(const sim_product *p, const uint32_t *c, uint32_t *d) {
    const unsigned side = p->shape->side;
    uint32_t sums[SIM_MATRIX_REGISTERS * SIM_LANES] = {0};
    /* D may take the place of a scale. */
    double a_scales[SIM_LANES];
    double b_scales[SIM_LANES];
    for (unsigned lane = 0; lane < SIM_LANES; ++lane) {
        a_scales[lane] = scale_of(p, false, lane);
        b_scales[lane] = scale_of(p, true, lane);
    }
    for (unsigned block = 0; block < p->shape->k / SCALE_BLOCK; ++block, c = d) {
        sim_matrix_multiply(p, block * SCALE_BLOCK, SCALE_BLOCK, zeros, sums);
        for (unsigned row = 0; row < side; ++row) {
            const double a_scale = a_scales[block * side + row];
            for (unsigned column = 0; column < side; ++column) {
                const unsigned at = sim_matrix_row_start(side, row) + column;
                const double term =
                    sim_f32_value(sums[at]) * a_scale * b_scales[block * side + column];
                d[at] = settle((float)(sim_f32_value(c[at]) + term));
            }
        }
    }
}

/* From CDNA3 on, a bit of `neg` negates each of A, B and C. */
static double f64_at(const sim_product *p, unsigned source, const uint32_t *dwords, unsigned at) {
    const double value = sim_f64_value(dwords[at] | (uint64_t)dwords[at + SIM_LANES] << 32);
    return p->inst->modifiers.neg_lo >> source & 1 ? -value : value;
}

static void multiply_f64(const sim_product *p, const uint32_t *c, uint32_t *d) {
    const uint32_t *a = *sim_planes(p->wave, &p->inst->operands[1]);
    const uint32_t *b = *sim_planes(p->wave, &p->inst->operands[2]);
    const unsigned side = p->shape->side;
    const unsigned pairs = result_dwords(p->shape) / (2 * SIM_LANES);
    uint32_t result[8 * SIM_LANES];
    for (unsigned i = 0; i < pairs * SIM_LANES; ++i) {
        const unsigned lane = i % SIM_LANES;
        const unsigned at = 2 * (i - lane) + lane;
        const unsigned row = lane % 16 / side * side + i / 16;
        double sum = f64_at(p, 2, c, at);
        for (unsigned k = 0; k < 4; ++k) {
            sum = fma(f64_at(p, 0, a, 16 * k + row), f64_at(p, 1, b, 16 * k + lane % 16), sum);
        }
        result[at] = (uint32_t)sim_f64_bits(sum);
        result[at + SIM_LANES] = (uint32_t)(sim_f64_bits(sum) >> 32);
    }
    memcpy(d, result, result_dwords(p->shape) * sizeof *d);
}

/* C's dwords. They are copied to `spare` if D would overwrite some before they are read. */
static const uint32_t *fetch_c(const sim_product *p, uint32_t *spare) {
    const sim_operand *d = &p->inst->operands[0];
    const sim_operand *c = p->shape->sparse ? d : &p->inst->operands[3];
    const unsigned dwords = result_dwords(p->shape);
    if (sim_is_vector(c)) {
        const uint32_t *own = *sim_planes(p->wave, c);
        return c->reg == d->reg ? own : memcpy(spare, own, dwords * sizeof *spare);
    }
    const uint64_t value = sim_scalar(p->wave, c);
    for (unsigned i = 0; i < dwords; ++i) {
        const bool high = p->shape->a == SIM_MATRIX_F64 && i / SIM_LANES % 2;
        spare[i] = (uint32_t)(high ? value >> 32 : value);
    }
    return spare;
}

void sim_matrix_execute(sim_wave *wave, const sim_inst *inst) {
    const sim_matrix_shape *shape = inst->opcode->matrix;
    sim_product p;
    p.wave = wave;
    p.inst = inst;
    p.shape = shape;
    p.width = shape->side * shape->blocks;
    p.simd = !wave->portable && shape->blocks == 1;
    p.aligned = wave->arch->matrix_aligns_fp8 && sim_matrix_has_fp8(inst);
    uint32_t spare[SIM_MATRIX_REGISTERS * SIM_LANES];
    const uint32_t *c = fetch_c(&p, spare);
    uint32_t *d = *sim_planes(wave, &inst->operands[0]);
    if (shape->a == SIM_MATRIX_F64) {
        multiply_f64(&p, c, d);
        return;
    }
    unpack(&p, false, p.a);
    unpack(&p, true, p.b);
    const unsigned depth = shape->sparse ? shape->k / 2 : shape->k;
    if (shape->sparse) {
        unpack_positions(&p);
    }
    if (shape->a == SIM_MATRIX_I8) {
        multiply_integers(&p, depth, c, d);
    } else if (inst->operand_count == 6) {
        multiply_scaled(&p, c, d);
    } else {
        sim_matrix_multiply(&p, 0, depth, c, d);
    }
}
