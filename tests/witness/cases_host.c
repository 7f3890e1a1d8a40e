#include "cases_host.h"

#include "device/format.h"

#include <math.h>
#include <string.h>

#define TURN 6.283185307179586
#define PEER(other) ((u32)(inputs - lane)[(other) % target->lanes])
#define GROUP_PEER(other) ((inputs - thread)[(other) % CASE_THREADS])
#define FP8 type_get(target->fnuz ? TYPE_E4M3FNUZ : TYPE_E4M3)
#define BF8 type_get(target->fnuz ? TYPE_E5M2FNUZ : TYPE_E5M2)
#define FP4 type_get(TYPE_FP4)
#define SMALL(type, code) ((f32)format_decode(type, (code) % (1U << (type)->bits)))
#define NEAREST(type, value) ((u32)format_encode(type, value))

static u64 reversed(u64 value) {
    u64 result = 0;
    for (unsigned i = 0; i < 64; ++i, value /= 2) {
        result = 2 * result + value % 2;
    }
    return result;
}

static u16 nearest_bf16(f32 value) {
    return (u16)format_encode(type_get(TYPE_BF16), value);
}

static u64 odd_lanes(const u64 *wave, unsigned lanes) {
    u64 mask = 0;
    for (unsigned lane = 0; lane < lanes; ++lane) {
        mask |= wave[lane] % 2 << lane;
    }
    return mask;
}

static u64 group_total(const u64 *group) {
    u64 sum = 0;
    for (unsigned thread = 0; thread < CASE_THREADS; ++thread) {
        sum += group[thread];
    }
    return sum;
}

static u32 average_bytes(u32 a, u32 b, u32 c) {
    u32 result = 0;
    for (unsigned i = 0; i < 32; i += 8) {
        result |= ((a >> i & 0xff) + (b >> i & 0xff) + (c >> i & 1)) / 2 << i;
    }
    return result;
}

static u32 distance(u32 a, u32 b, unsigned bits) {
    u32 sum = 0;
    for (unsigned i = 0; i < 32; i += bits) {
        const u32 x = (a >> i) % (1U << bits);
        const u32 y = (b >> i) % (1U << bits);
        sum += x > y ? x - y : y - x;
    }
    return sum;
}

static u32 dot(u32 a, u32 b, unsigned bits, bool is_signed) {
    const u32 sign = is_signed ? 1U << (bits - 1) : 0;
    u32 sum = 0;
    for (unsigned i = 0; i < 32; i += bits) {
        sum +=
            (((a >> i) % (1U << bits) ^ sign) - sign) * (((b >> i) % (1U << bits) ^ sign) - sign);
    }
    return sum;
}

/* The cases mix types on purpose, and one case serves several of them. */
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wtype-limits"

#define EXPECT(name, R, A, B, C, ulps, expression)                                      \
    static u64 expect_##name(const u64 *inputs, u32 thread, const CaseTarget *target) { \
        const u32 lane = thread % target->lanes;                                        \
        const A a = AS(A, u64, inputs[0]);                                              \
        const B b = AS(B, u64, inputs[CASE_INPUTS]);                                    \
        const C c = AS(C, u64, inputs[2L * CASE_INPUTS]);                               \
        (void)a, (void)b, (void)c, (void)lane;                                          \
        const R result = (R)(expression);                                               \
        u64 bits = 0;                                                                   \
        memcpy(&bits, &result, sizeof result);                                          \
        return bits;                                                                    \
    }
PLAIN_CASES(EXPECT)
GROUP_CASES(EXPECT)
CDNA_CASES(EXPECT)
RDNA_CASES(EXPECT)
RDNA4_CASES(EXPECT)
FP8_CASES(EXPECT)
GFX950_CASES(EXPECT)

/* clang-format off */
#define TYPE_OF_u8 {8, 1, CASE_INTEGER}
#define TYPE_OF_i8 TYPE_OF_u8
#define TYPE_OF_u16 {16, 1, CASE_INTEGER}
#define TYPE_OF_i16 TYPE_OF_u16
#define TYPE_OF_u32 {32, 1, CASE_INTEGER}
#define TYPE_OF_i32 TYPE_OF_u32
#define TYPE_OF_u64 {64, 1, CASE_INTEGER}
#define TYPE_OF_i64 TYPE_OF_u64
#define TYPE_OF_f16 {16, 1, CASE_FLOAT}
#define TYPE_OF_f32 {32, 1, CASE_FLOAT}
#define TYPE_OF_f64 {64, 1, CASE_FLOAT}
#define TYPE_OF_tame {32, 1, CASE_TAME}
#define TYPE_OF_u8x4 {8, 4, CASE_INTEGER}
#define TYPE_OF_u16x2 {16, 2, CASE_INTEGER}
#define TYPE_OF_i16x2 TYPE_OF_u16x2
#define TYPE_OF_f16x2 {16, 2, CASE_FLOAT}
#define TYPE_OF_f32x2 {32, 2, CASE_FLOAT}

#define ROW(name, R, A, B, C, ulps, uniform) \
    {"case_" #name, TYPE_OF_##R, {TYPE_OF_##A, TYPE_OF_##B, TYPE_OF_##C}, ulps, uniform, expect_##name},
#define PLAIN_ROW(name, R, A, B, C, ulps, expression) ROW(name, R, A, B, C, ulps, true)
#define GROUP_ROW(name, R, A, B, C, ulps, expression) ROW(name, R, A, B, C, ulps, false)

const Case common_cases[] = {PLAIN_CASES(PLAIN_ROW) GROUP_CASES(GROUP_ROW) {0}};
const Case cdna_cases[] = {CDNA_CASES(GROUP_ROW) {0}};
const Case rdna_cases[] = {RDNA_CASES(GROUP_ROW) {0}};
const Case rdna4_cases[] = {RDNA4_CASES(GROUP_ROW) {0}};
const Case fp8_cases[] = {FP8_CASES(GROUP_ROW) {0}};
const Case gfx950_cases[] = {GFX950_CASES(GROUP_ROW) {0}};
/* clang-format on */
