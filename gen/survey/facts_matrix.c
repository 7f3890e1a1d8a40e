/* The probes of the matrix instructions. Each workgroup runs one instruction on operands that are
 * nearly all zeros, and gives element (0, 0) of the result. In every family, lane 0 holds the first
 * elements of row 0 of A and of column 0 of B, so no probe needs the generator's lane maps. */
#include "survey/probe.h"

#include "device/format.h"

#include <inttypes.h>
#include <math.h>

enum { F32_BITS = 24, SIDE = 16, LANE_GROUPS = 4, POSITIONS = 3, RUN_BITS = 128 };

static ProbeOperands *new_operands(const ProbeRun *run, size_t products) {
    return ARENA_NEW(run->arena, ProbeOperands, products * probe_threads(run->probe, run->target));
}

static void put(const ProbeRun *run, uint32_t *words, int element, double value) {
    const ElementType *type = type_get(run->instruction.a);
    format_put(type, words, element, format_encode(type, value));
}

/* NULL after a failure. */
static const double *multiply(ProbeRun *run, const ProbeOperands *operands, size_t products) {
    const size_t bytes = products * probe_threads(run->probe, run->target) * sizeof *operands;
    const uint32_t *words = probe_launch(run, (uint32_t)products, operands, bytes, products);
    double *results = ARENA_NEW(run->arena, double, products);
    if (words) {
        format_load(type_get(run->instruction.d), words, 0, (int64_t)products, results);
    }
    return words ? results : NULL;
}

static ckrt_status subnormals(ProbeRun *run) {
    const double tiny = format_least_normal(type_get(run->instruction.a)) / 4;
    ProbeOperands *operands = new_operands(run, 1);
    put(run, operands->a, 0, tiny);
    put(run, operands->b, 0, 1024);
    const double *result = multiply(run, operands, 1);
    if (!result) {
        return CKRT_DRIVER_FAILED;
    }
    const char *found = *result == 1024 * tiny ? "kept"
                        : *result == 0         ? "flushed"
                                               : arena_format(run->arena, "gives %g", *result);
    return probe_conclude(run, found, run->target->flushes_f16 ? "flushed" : "kept");
}

/* Product number s adds 2^14 and 2^(14 - s), all of whose factors are normal. */
static ckrt_status sum_bits(ProbeRun *run) {
    const uint32_t threads = probe_threads(run->probe, run->target);
    ProbeOperands *operands = new_operands(run, F32_BITS);
    for (int s = 0; s < F32_BITS; ++s) {
        ProbeOperands *first = operands + (size_t)s * threads;
        const int half = s / 2;
        put(run, first->a, 0, 0x1p7);
        put(run, first->b, 0, 0x1p7);
        put(run, first->a, 1, ldexp(1, 7 - half));
        put(run, first->b, 1, ldexp(1, 7 - (s - half)));
    }
    const double *sums = multiply(run, operands, F32_BITS);
    if (!sums) {
        return CKRT_DRIVER_FAILED;
    }
    int bits = 0;
    while (bits < F32_BITS && sums[bits] == 0x1p14 + ldexp(1, 14 - bits)) {
        ++bits;
    }
    const bool narrow = type_get(run->instruction.a)->bits == 8 && run->target->fp8_sum_bits;
    const int least = narrow ? run->target->fp8_sum_bits : F32_BITS;
    probe_conclude(run, arena_format(run->arena, "%d bits", bits),
                   arena_format(run->arena, "%d bits", least));
    run->holds = bits >= least;
    return CKRT_OK;
}

/* One kept value of A, in a group of 16 lanes. */
typedef struct Kept {
    int group, element, position;
} Kept;

/* The two kept values of a four have rising positions, so each can have only three. */
static Kept kept_of(int product, int elements) {
    const int element = product / POSITIONS % elements;
    return (Kept){product / POSITIONS / elements, element, product % POSITIONS + element % 2};
}

/* B's elements are numbered through the groups of lanes. By the CDNA guides, a group holds a run of
 * K, but in the double-K forms it holds a run of each half of K. */
static int expected_partner(const ProbeRun *run, Kept kept) {
    const int k_size = run->instruction.k;
    const int held = k_size / LANE_GROUPS;
    const int k = held * kept.group + 4 * (kept.element / 2) + kept.position;
    if (held * type_get(run->instruction.b)->bits <= RUN_BITS) {
        return k;
    }
    const int within = k % (k_size / 2);
    return within / (held / 2) * held + k / (k_size / 2) * (held / 2) + within % (held / 2);
}

/* A has a single 1, and each element of B holds its own number, so a result names its partner. */
static ckrt_status sparse_positions(ProbeRun *run) {
    const int held = run->instruction.k / LANE_GROUPS;
    const int products = LANE_GROUPS * held / 2 * POSITIONS;
    ProbeOperands *operands = new_operands(run, (size_t)products);
    for (int product = 0; product < products; ++product) {
        ProbeOperands *lanes = operands + (size_t)product * SIDE * LANE_GROUPS;
        const Kept kept = kept_of(product, held / 2);
        const uint32_t pair =
            (uint32_t)(kept.element % 2 ? kept.position << 2 : kept.position | 12);
        for (int lane = 0; lane < SIDE * LANE_GROUPS; ++lane) {
            lanes[lane].positions = pair * 0x11111111U;
            for (int e = 0; lane % SIDE == 0 && e < held; ++e) {
                const int number = lane / SIDE * held + e;
                put(run, lanes[lane].b, e, number);
            }
        }
        put(run, lanes[(size_t)kept.group * SIDE].a, kept.element, 1);
    }
    const double *partners = multiply(run, operands, (size_t)products);
    if (!partners) {
        return CKRT_DRIVER_FAILED;
    }
    bool same = true;
    Text all = {0};
    for (int product = 0; product < products; ++product) {
        same &= partners[product] == expected_partner(run, kept_of(product, held / 2));
        text_format(&all, "%s%g", product ? " " : "pairs with ", partners[product]);
    }
    const char *other = text_finish(&all, run->arena);
    return probe_conclude(run, same ? "as in the guide" : other, "as in the guide");
}

/* The fault comes and goes, so a GPU gets some billions of tries. */
static ckrt_status packed_f32(ProbeRun *run) {
    enum { FORMS = 3 };
    const bool simulated = run->device->ckrt.simulated;
    const uint32_t workgroups = simulated ? 1 : 4 * run->device->ckrt.cus;
    const size_t words = (size_t)FORMS * workgroups * probe_threads(run->probe, run->target);
    run->argument.steps = simulated ? 8 : 1 << 15;
    const uint32_t *counts = probe_launch(run, workgroups, NULL, 0, words);
    if (!counts) {
        return CKRT_DRIVER_FAILED;
    }
    uint64_t wrong[FORMS] = {0};
    for (size_t i = 0; i < words; ++i) {
        wrong[i % FORMS] += counts[i];
    }
    const char *misreads = arena_format(
        run->arena,
        "misreads in %" PRIu64 " add, %" PRIu64 " mul and %" PRIu64 " fma, of %.3g each", wrong[0],
        wrong[1], wrong[2], (double)words / FORMS * run->argument.steps);
    probe_conclude(run, wrong[0] || wrong[1] || wrong[2] ? misreads : "right",
                   run->target->faulty_packed_f32 ? "misreads" : "right");
    run->holds |= run->target->faulty_packed_f32;
    return CKRT_OK;
}

static bool has_packed_f32(const Target *target) {
    return target->packed_f32;
}

static bool has_mfma(const Target *target) {
    return !target->dialect->cuda_driver && !target->isa.rdna;
}

#define MMA(...) .mma = (&(const ProbeMma){.type = __VA_ARGS__})
#define WGMMA(type) MMA(type, .wgmma = true), .waves = WGMMA_WARPS
#define SPARSE(type, depth) MMA(type, .form = INSTRUCTION_SPARSE, .k = (depth))

const Probe matrix_probes[] = {
    {"f16_subnormals", "one_product", subnormals, MMA(TYPE_F16)},
    {"bf16_subnormals", "one_product", subnormals, MMA(TYPE_BF16)},
    {"f16_wgmma_subnormals", "one_product", subnormals, WGMMA(TYPE_F16)},
    {"f16_sums", "one_product", sum_bits, MMA(TYPE_F16)},
    {"f16_wgmma_sums", "one_product", sum_bits, WGMMA(TYPE_F16)},
    {"fp8_sums", "one_product", sum_bits, MMA(TYPE_FP8)},
    {"fp8_scaled_sums", "one_product", sum_bits, MMA(TYPE_FP8, .form = INSTRUCTION_SCALED)},
    {"fp8_wgmma_sums", "one_product", sum_bits, WGMMA(TYPE_FP8)},
    {"f16_positions", "one_product", sparse_positions, has_mfma, SPARSE(TYPE_F16, 32)},
    {"i8_positions", "one_product", sparse_positions, has_mfma, SPARSE(TYPE_I8, 64)},
    {"f16_double_k_positions", "one_product", sparse_positions, has_mfma, SPARSE(TYPE_F16, 64)},
    {"i8_double_k_positions", "one_product", sparse_positions, has_mfma, SPARSE(TYPE_I8, 128)},
    {"packed_f32", "packed_f32", packed_f32, has_packed_f32, MMA(TYPE_F16), .waves = 4,
     .provokes = true},
    {0},
};
