/* Matrix instructions: D = A x B + C, on `blocks` independent square tiles. */
#ifndef SIM_ISA_MATRIX_H
#define SIM_ISA_MATRIX_H

#include "isa/wave.h"

typedef enum {
    SIM_MATRIX_F64,
    SIM_MATRIX_F32,
    SIM_MATRIX_XF32,
    SIM_MATRIX_F16,
    SIM_MATRIX_BF16,
    SIM_MATRIX_I8,
    SIM_MATRIX_I4,
    SIM_MATRIX_FP8,
    SIM_MATRIX_BF8,
    SIM_MATRIX_F8F6F4, /* cbsz and blgp name the formats */
} sim_matrix_type;

struct sim_matrix_shape {
    unsigned side, k, blocks;
    sim_matrix_type a, b;
    unsigned passes; /* of four cycles; see sim_matrix_passes() */
    bool sparse;
};

static inline unsigned sim_matrix_bits(sim_matrix_type type) {
    static const unsigned bits[] = {64, 32, 32, 16, 16, 8, 4, 8, 8, 8};
    return bits[type];
}

/* Whether A or B is an 8-bit float. */
bool sim_matrix_has_fp8(const sim_inst *inst);
unsigned sim_matrix_passes(const sim_inst *inst, const sim_arch *arch);

void sim_matrix_execute(sim_wave *wave, const sim_inst *inst);

/* The most that an unpacked operand holds. It is indexed [k][block * side + row or column]. */
enum { SIM_MATRIX_ELEMENTS = 2048, SIM_MATRIX_REGISTERS = 32 };

/* Where row `row` of a 16x16 or 32x32 tile of D starts, in dwords from the first register. */
static inline unsigned sim_matrix_row_start(unsigned side, unsigned row) {
    return side == 16 ? row % 4 * SIM_LANES + row / 4 * 16
                      : (row / 8 * 4 + row % 4) * SIM_LANES + row / 4 % 2 * 32;
}

/* An instruction's unpacked operands. */
typedef struct {
    const sim_wave *wave;
    const sim_inst *inst;
    const sim_matrix_shape *shape;
    unsigned width;
    bool simd, aligned;
    _Alignas(64) float a[SIM_MATRIX_ELEMENTS], b[SIM_MATRIX_ELEMENTS];
    uint8_t ks[SIM_MATRIX_ELEMENTS]; /* the k of each value that a sparse A keeps */
} sim_product;

/* Adds the products of `depth` values of k, from `first` on. C and D are laid out as an MFMA's, and
 * `d` may be `c`. */
void sim_matrix_multiply(const sim_product *p, unsigned first, unsigned depth, const uint32_t *c,
                         uint32_t *d);

/* As gfx950 adds fp8 products: isa/matrix_fp8.c. For one block; `ks` is NULL for a dense A, and `d`
 * may be `c`. With `simd` or without, the bits are the same. */
void sim_matrix_multiply_aligned(const float *a, const uint8_t *ks, const float *b, unsigned side,
                                 unsigned depth, const uint32_t *c, uint32_t *d, bool simd);

/* The hot loops in the host's vector instructions. They give the same bits as the portable ones:
 * one fused multiply-add for each k, in order, and one form of NaN. */
bool sim_matrix_simd_available(void);
/* For one block of f16 or bf16 in `registers` registers. */
void sim_matrix_simd_unpack(const uint32_t *packed, unsigned registers, unsigned side, bool is_f16,
                            bool flush, float *out);
/* Likewise for an 8-bit float, whose 256 `values` are given. */
void sim_matrix_simd_unpack_fp8(const uint32_t *packed, unsigned registers, unsigned side,
                                const float *values, float *out);
/* For one block. `d` may be `c`. */
void sim_matrix_simd_multiply(const float *a, const float *b, unsigned side, unsigned depth,
                              const uint32_t *c, uint32_t *d);
/* `ks`, indexed as `a` is, gives the k of each of A's `depth` kept values. */
void sim_matrix_simd_multiply_sparse(const float *a, const uint8_t *ks, const float *b,
                                     unsigned side, unsigned depth, const uint32_t *c, uint32_t *d);

#endif
