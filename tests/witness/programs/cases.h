/* Expressions that are compiled twice: by clang for each AMD target (cases.hip), and by the host's
 * C compiler (test_cases.c). The two must agree.
 *
 * A case is X(name, result type, type of a, of b, of c, error allowed in units of the last place,
 * expression). Where there is no portable spelling, EITHER(device, host) gives both. */
#ifndef TESTS_WITNESS_CASES_H
#define TESTS_WITNESS_CASES_H

#ifdef __HIP__
#define EITHER(device, host) (device)
#define FUNCTION __attribute__((device)) static
#else
#define EITHER(device, host) (host)
#define FUNCTION __attribute__((unused)) static
#endif

enum { CASE_THREADS = 256, CASE_GROUPS = 4, CASE_INPUTS = CASE_THREADS * CASE_GROUPS };
/* This many of the inputs also go through the scalar unit. */
enum { CASE_UNIFORM_INPUTS = 192 };

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
__extension__ typedef _Float16 f16;
typedef float f32;
typedef double f64;
typedef f32 tame; /* an ordinary size, from 1/256 to 256 */
typedef u8 u8x4 __attribute__((vector_size(4)));
typedef u16 u16x2 __attribute__((vector_size(4)));
typedef i16 i16x2 __attribute__((vector_size(4)));
typedef f16 f16x2 __attribute__((vector_size(4)));
typedef f32 f32x2 __attribute__((vector_size(8)));
typedef u32 u32x4 __attribute__((vector_size(16)));
typedef struct u32x3 {
    u32 x, y, z;
} u32x3;
typedef u32 u32x16 __attribute__((vector_size(64)));

/* clang-format off */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) LESSER(GREATER(x, low), high)
#define AS(To, From, value) EITHER(__builtin_bit_cast(To, (From)(value)), ((union { From from; To to; }){value}).to)
/* A signalling NaN may or may not win in fmin and fmax, and either zero may. */
#define TIDY(T, x) ((x) != (x) ? (T)__builtin_nanf("") : (x) == 0 ? (T)0 : (x))
#define TO_INTEGER(T, x, low, high) ((x) > (low) && (x) < (high) ? (T)(x) : (T)0)

FUNCTION u32 collatz(u32 n) {
    u32 steps = 0;
    for (; n > 1 && steps < 40; ++steps) {
        n = n % 2 ? 3 * n + 1 : n / 2;
    }
    return steps ^ n;
}

FUNCTION u64 choose(u32 which, u64 a, u64 b) {
    switch (which % 7) {
    case 0: return a + b;
    case 1: return a / (b | 1);
    case 2: a ^= b; __attribute__((fallthrough));
    case 3: return collatz((u32)a);
    case 5: return b << a % 64;
    default: return 5;
    }
}

/* Too large for registers, so it lives in scratch. */
#define PRIVATE_ARRAY(T)                                              \
    FUNCTION T private_##T(T a, u32 b, u32 c) {                       \
        T table[96];                                                  \
        for (u32 i = 0; i < 96; ++i) table[i] = (T)(a ^ (T)(i * b));  \
        table[b % 96] = (T)c;                                         \
        return (T)(table[c % 96] ^ table[(b + c) % 96] / 2);          \
    }
PRIVATE_ARRAY(i8) PRIVATE_ARRAY(u16) PRIVATE_ARRAY(u32) PRIVATE_ARRAY(u64)

FUNCTION u32 indexed_registers(u32 a, u32 b, u32 c) {
    u32x16 table = {a, b, c, 3, a + b, 5, 6, a ^ c, 8, 9, b * c, 11, 12, 13, ~a, 15};
    table[b % 16] = a;
    return table[c % 16] + 3 * table[a % 16];
}

/* NOLINTNEXTLINE(misc-no-recursion): the calls need a stack. */
__attribute__((noinline)) FUNCTION u32 descend(u32 depth, u32 *trail) {
    u32 own[2] = {*trail * 31 + depth, depth};
    *trail ^= depth ? descend(depth - 1, &own[*trail % 2]) + own[0] * own[1] : 7;
    return own[0];
}

FUNCTION u32 recurse(u32 depth, u32 trail) {
    const u32 result = descend(depth % 6, &trail);
    return result + trail;
}

__attribute__((noinline)) FUNCTION u32 twice(u32 a) { return 2 * a; }
__attribute__((noinline)) FUNCTION u32 thrice(u32 a) { return 3 * a; }

FUNCTION u32 look_up(u32 index) {
    static const u16 primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67};
    return primes[index % 19];
}

#define ANY_INTEGER(X, T, U, bits)                                                      \
    X(arithmetic_##T, T, T, T, T, 0, (U)a * (U)b + (U)c - ((U)a ^ (U)b))                \
    X(logic_##T, T, T, T, T, 0, ((a & ~b) | (c & b)) ^ ~(a | c))                        \
    X(shifts_##T, T, T, U, T, 0, (U)(a >> b % (bits)) + ((U)c << (b >> 3) % (bits)))    \
    X(quotient_##T, T, T, T, T, 0, b == 0 || b == (T)-1 ? c : a / b)                    \
    X(remainder_##T, T, T, T, T, 0, b == 0 || b == (T)-1 ? c : a % b)                   \
    X(by_constant_##T, T, T, T, T, 0, a / 7 + b % 13 + c / 16)                          \
    X(order_##T, T, T, T, T, 0, (U)LESSER(LESSER(a, b), c) + 3 * (U)GREATER(GREATER(a, b), c)) \
    X(median_##T, T, T, T, T, 0, GREATER(LESSER(a, b), LESSER(GREATER(a, b), c)))       \
    X(compare_##T, u32, T, T, T, 0, (a < b) + 2 * (a <= c) + 4 * (b == c) + 8 * (a != c) + 16 * (b > c) + 32 * (c >= 100)) \
    X(to_f16_##T, f16, T, T, T, 0, a)                                                   \
    X(to_f32_##T, f32, T, T, T, 0, a)                                                   \
    X(to_f64_##T, f64, T, T, T, 0, a)

#define ANY_FLOAT(X, T, s)                                                              \
    X(add_##T, T, T, T, T, 0, (T)(a + b) - c)                                           \
    X(multiply_##T, T, T, T, T, 0, (T)(a * b) + c)                                      \
    X(divide_##T, T, T, T, T, 0, a / b)                                                 \
    X(reciprocal_##T, T, T, T, T, 0, 1 / a)                                             \
    X(constants_##T, T, T, T, T, 0, (T)((T)(a * (T)0.5) + (T)-4) * (T)3.25)             \
    X(signs_##T, T, T, T, T, 0, (T)(-a * (T)__builtin_fabs##s(b)) - (T)__builtin_copysign##s(c, TIDY(T, a))) \
    X(root_##T, T, T, T, T, 0, __builtin_sqrt##s(a))                                    \
    X(floor_##T, T, T, T, T, 0, __builtin_floor##s(a))                                  \
    X(ceil_##T, T, T, T, T, 0, __builtin_ceil##s(a))                                    \
    X(trunc_##T, T, T, T, T, 0, __builtin_trunc##s(a))                                  \
    X(rint_##T, T, T, T, T, 0, __builtin_rint##s(a))                                    \
    X(round_##T, T, T, T, T, 0, __builtin_round##s(a))                                  \
    X(ldexp_##T, T, T, i8, T, 0, __builtin_ldexp##s(a, b))                              \
    X(least_##T, T, T, T, T, 0, __builtin_fmin##s(__builtin_fmin##s(TIDY(T, a), TIDY(T, b)), TIDY(T, c))) \
    X(most_##T, T, T, T, T, 0, __builtin_fmax##s(__builtin_fmax##s(TIDY(T, a), TIDY(T, b)), TIDY(T, c)))  \
    X(saturate_##T, T, T, T, T, 0, __builtin_fmin##s(__builtin_fmax##s(TIDY(T, (T)(a * b)), 0), 1)) \
    X(compare_##T, u32, T, T, T, 0, (a < b) + 2 * (a <= c) + 4 * (b == c) + 8 * (a != c) + 16 * !(b > c) + 32 * !(a >= b) + 64 * __builtin_islessgreater(a, b) + 128 * __builtin_isunordered(a, c)) \
    X(classify_##T, u32, T, T, T, 0, !__builtin_isnan(a) + 2 * !__builtin_isinf(a) + 4 * !__builtin_isfinite(b) + 8 * !__builtin_signbit(c)) \
    X(to_i16_##T, i16, T, T, T, 0, TO_INTEGER(i16, a, -0x1p15, 0x1p15))                 \
    X(to_u16_##T, u16, T, T, T, 0, TO_INTEGER(u16, a, -1, 0x1p16))                      \
    X(to_i32_##T, i32, T, T, T, 0, TO_INTEGER(i32, a, -0x1p31, 0x1p31))                 \
    X(to_u32_##T, u32, T, T, T, 0, TO_INTEGER(u32, a, -1, 0x1p32))                      \
    X(to_i64_##T, i64, T, T, T, 0, TO_INTEGER(i64, a, -0x1p63, 0x1p63))                 \
    X(to_u64_##T, u64, T, T, T, 0, TO_INTEGER(u64, a, -1, 0x1p64))                      \
    X(to_f16_##T, f16, T, T, T, 0, a)                                                   \
    X(to_f32_##T, f32, T, T, T, 0, a)                                                   \
    X(to_f64_##T, f64, T, T, T, 0, a)

/* Each lane on its own. These run on lanes' values, and again on uniform ones. */
#define PLAIN_CASES(X)                                                                             \
    ANY_INTEGER(X, u8, u32, 8) ANY_INTEGER(X, i8, u32, 8)                                          \
    ANY_INTEGER(X, u16, u32, 16) ANY_INTEGER(X, i16, u32, 16)                                      \
    ANY_INTEGER(X, u32, u32, 32) ANY_INTEGER(X, i32, u32, 32)                                      \
    ANY_INTEGER(X, u64, u64, 64) ANY_INTEGER(X, i64, u64, 64)                                      \
    ANY_FLOAT(X, f16, f) ANY_FLOAT(X, f32, f) ANY_FLOAT(X, f64, )                                  \
    X(high_u32, u32, u32, u32, u32, 0, (u64)a * b >> 32)                                           \
    X(high_i32, i32, i32, i32, i32, 0, (i64)a * b >> 32)                                           \
    X(wide_u32, u64, u32, u32, u64, 0, (u64)a * b + c)                                             \
    X(wide_i32, u64, i32, i32, u64, 0, (u64)((i64)a * b) + c)                                      \
    X(wide_u24, u64, u32, u32, u32, 0, (u64)(a >> 8) * (b & 0xffffff) ^ ((a & 0xfff) * (c >> 12) + c)) \
    X(wide_i24, i64, i32, i32, i32, 0, (i64)(a >> 8) * (b >> 8) + ((a >> 20) * (c >> 14) + (b >> 2))) \
    X(add_saturating, u32, u32, u32, u32, 0, (a + b < a ? ~0U : a + b) ^ (b > c ? b - c : 0))      \
    X(add_saturating_i32, i32, i32, i32, i32, 0, CLAMP((i64)a + b, -2147483648LL, 2147483647))     \
    X(add_saturating_i16, i16, i16, i16, i16, 0, CLAMP(a + b, -32768, 32767) ^ CLAMP(a - c, -32768, 32767)) \
    X(magnitude, u32, i32, i32, i32, 0, (a < 0 ? -(u32)a : (u32)a) + ((u32)b > (u32)c ? (u32)b - (u32)c : (u32)c - (u32)b)) \
    X(three_operands, u32, u32, u32, u32, 0, ((a << 3) + b) ^ ((b + c) << 5) ^ (a << 7 | c) ^ ((a & b) | c) ^ (a + b + c) ^ ((a ^ b) + c) ^ (a | b | c)) \
    X(set_bit, u32, u32, u32, u32, 0, ((a ^ b) | 0x10000) * c)                                     \
    X(short_constant, u32, u32, u32, u32, 0, (u32)((a & 0x300) != 0x100) + b)                      \
    X(or_not, u64, u64, u64, u64, 0, (a | ~b) + c)                                                 \
    X(low_and_high, u16x2, u16x2, u16x2, u32, 0, ((u16x2){a[0], b[1]}) + a)                        \
    X(fields, u32, u32, i32, u32, 0, (a >> 5 & 0x7ff) + (u32)((i32)((u32)b << 7) >> 20) + (c >> a % 16 & ((1U << (u32)b % 16) - 1))) \
    X(fields_64, u64, u64, i64, u64, 0, (a >> 25 & 0x7ffff) + (u64)(i64)(i16)b + (c << 3) + (u64)(b >> 40)) \
    X(rotate, u32, u32, u32, u32, 0, (a << b % 32 | a >> -b % 32) + (b << 9 | c >> 23))            \
    X(count_32, u32, u32, u32, u32, 0, __builtin_popcount(a) + 64 * (b ? __builtin_clz(b) : 32) + 4096 * __builtin_ffs((i32)c)) \
    X(count_64, u32, u64, u64, u64, 0, __builtin_popcountll(a) + 128 * (b ? __builtin_clzll(b) : 64) + 16384 * __builtin_ffsll((i64)c)) \
    X(swap_bytes, u64, u32, u64, u16, 0, __builtin_bswap32(a) ^ __builtin_bswap64(b) ^ __builtin_bswap16(c)) \
    X(reverse, u64, u32, u64, u32, 0, EITHER(__builtin_bitreverse32(a) ^ __builtin_bitreverse64(b), reversed(a) >> 32 ^ reversed(b))) \
    X(parts, u32, u32, u32, u32, 0, (a >> 16) * (b >> 8 & 0xff) + (u32)((i8)(c >> 16) - (i16)a) + ((a & 0xffff) | b << 16)) \
    X(bytes_to_f32, f32, u32, u32, u32, 0, (f32)(a & 0xff) + 2 * (f32)(a >> 8 & 0xff) - (f32)(b >> 16 & 0xff) * (f32)(c >> 24)) \
    X(shifted_bytes, u16, i32, i32, i32, 0, CLAMP(a >> 9, 0, 255) | CLAMP(b >> 9, 0, 255) << 8)    \
    X(packed_u8, u8x4, u8x4, u8x4, u8x4, 0, (a * b + c) ^ a >> 3)                                  \
    X(packed_u16, u16x2, u16x2, u16x2, u16x2, 0, (a * b + c - (a >> (b & 15))) ^ c << (a & 15))    \
    X(packed_i16, i16x2, i16x2, i16x2, i16x2, 0, a >> (b & 15) ^ EITHER(__builtin_elementwise_max(a, c) ^ __builtin_elementwise_min(b, c), (a ^ ((a ^ c) & (a < c))) ^ (b ^ ((b ^ c) & (b > c))))) \
    X(packed_f16, f16x2, f16x2, f16x2, f16x2, 0, ((f16x2){(f16)(a[0] * b[0]) - c[1], (f16)(a[1] * b[1]) - c[0]})) \
    X(packed_constant, f16x2, f16x2, f16x2, f16x2, 0, a * ((f16x2){2, 2}))                         \
    X(packed_f32, f32x2, f32x2, f32x2, f32x2, 0, a * ((f32x2){b[1], b[0]}) - c)                    \
    X(packed_constant_f32, f32x2, f32x2, f32, f32x2, 0, a * 2 + b)                                 \
    X(pack_f16, f16x2, f32, f32, f32, 0, ((f16x2){(f16)a, (f16)b}))                                \
    X(high_f16, f32, f16x2, f16x2, f32, 0, (f32)a[1] + (f32)(f16)(a[0] * b[1]))                    \
    X(fused_f16, f16, f16, f16, f16, 0, EITHER(__builtin_fmaf16(a, -b, c), (f16)__builtin_fma(a, -b, c))) \
    X(fused_f32, f32, f32, f32, f32, 0, __builtin_fmaf(__builtin_fmaf(a, -b, c), 3.25F, a))        \
    X(fused_f64, f64, f64, f64, f64, 0, __builtin_fma(__builtin_fma(a, -b, c), 3.25, a))           \
    X(fused_pair, f32x2, f32x2, f32x2, f32x2, 0, ((f32x2){__builtin_fmaf(a[0], b[0], c[0]), __builtin_fmaf(a[1], b[1], c[1])})) \
    X(fused_mixed, f32, f16x2, f16, f32, 0, __builtin_fmaf(-a[1], __builtin_fabsf(b), __builtin_fmaf(a[0], 2, c))) \
    X(fused_to_f16, f16x2, f16x2, f16x2, f32, 0, ((f16x2){(f16)__builtin_fmaf(a[0], b[1], c), (f16)__builtin_fmaf(a[1], -b[0], c)})) \
    X(fused_literal, f32, f32, f32, f32, 0, __builtin_fmaf(a, b, 1.7F))                            \
    X(least_of_three, f32, tame, tame, tame, 0, __builtin_fminf(__builtin_fminf(a + 1, b + 1), c + 1) - 3 * __builtin_fmaxf(__builtin_fmaxf(a * 3, b * 3), c * 3)) \
    X(clamp_f32, f32, tame, f32, f32, 0, __builtin_fminf(__builtin_fmaxf(a + 1, 2), 4))            \
    X(clamp_integers, u32, u32, u16, i16, 0, CLAMP(a, 12, 57) + (u32)(u16)CLAMP(b, 3, 60) * (u32)(i16)CLAMP(c, -7, 9)) \
    X(fraction, f32, tame, f32, f32, 0, __builtin_fminf(a - __builtin_floorf(a), 0x1.fffffep-1F))  \
    X(to_bf16, u16, f32, f32, f32, 0, a != a ? 0 : EITHER(AS(u16, __bf16, (__bf16)a), nearest_bf16(a))) \
    X(from_bf16, f32, u16, u16, u16, 0, EITHER((f32)AS(__bf16, u16, a), AS(f32, u32, (u32)a << 16))) \
    X(exp2_f32, f32, f32, f32, f32, 1, __builtin_exp2f(a))                                         \
    X(log2_f32, f32, f32, f32, f32, 1, __builtin_log2f(a))                                         \
    X(exp_f32, f32, tame, f32, f32, 2, __builtin_expf(a))                                          \
    X(log_f32, f32, f32, f32, f32, 2, __builtin_logf(a))                                           \
    X(exp2_f16, f16, f16, f16, f16, 1, EITHER(__builtin_exp2f16(a), (f16)exp2(a)))                 \
    X(log2_f16, f16, f16, f16, f16, 1, EITHER(__builtin_log2f16(a), (f16)log2(a)))                 \
    X(sine, f32, tame, tame, f32, 1, 4 + EITHER(__builtin_amdgcn_sinf(a) + __builtin_amdgcn_cosf(b), (f32)sin(a * TURN) + (f32)cos(b * TURN))) \
    X(inverse_root, f32, tame, f32, f32, 1, EITHER(__builtin_amdgcn_rsqf(a), 1 / sqrt(a)))         \
    X(loop, u32, u32, u32, u32, 0, collatz(a))                                                     \
    X(branches, u64, u32, u64, u64, 0, choose(a, b, c))                                            \
    X(scratch_i8, i8, i8, u32, u32, 0, private_i8(a, b, c))                                        \
    X(scratch_u16, u16, u16, u32, u32, 0, private_u16(a, b, c))                                    \
    X(scratch_u32, u32, u32, u32, u32, 0, private_u32(a, b, c))                                    \
    X(scratch_u64, u64, u64, u32, u32, 0, private_u64(a, b, c))                                    \
    X(indexing, u32, u32, u32, u32, 0, indexed_registers(a, b, c))                                 \
    X(recursion, u32, u32, u32, u32, 0, recurse(a, b))                                             \
    X(pointer_call, u32, u32, u32, u32, 0, (a % 2 ? twice : thrice)(b))                            \
    X(table, u32, u32, u32, u32, 0, look_up(a))

/* On the device, `keep` and `own` are addresses of the lane's own, and `all` one that its workgroup shares. On
 * the host, PEER(lane) is `a` in another lane of the wave, and GROUP_PEER(thread) in the workgroup. */
#define DPP(X, name, control, rows, banks, valid, from)                                            \
    X(name, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_update_dpp(b, a, control, rows, banks, false), \
      (valid) && (rows) >> lane / 16 & 1 && (banks) >> lane / 4 % 4 & 1 ? PEER(from) : b))

#define UPDATE(X, name, T, device, host)                                                           \
    X(name##_global_##T, T, T, T, T, 0, EITHER(ATOMICALLY(T, (T *)keep, device), host))            \
    X(name##_lds_##T, T, T, T, T, 0, EITHER(ATOMICALLY(T, (T *)&lds[thread], device), host))       \
    X(name##_flat_##T, T, T, T, T, 0, EITHER(ATOMICALLY(T, (T *)unknown(lane % 3 ? keep : &lds[thread]), device), host))
#define FETCH(operation) __hip_atomic_##operation(p, b, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP)
#define ORDERED_UPDATES(X, T)                                 \
    UPDATE(X, min, T, FETCH(fetch_min), LESSER(a, b))         \
    UPDATE(X, max, T, FETCH(fetch_max), GREATER(a, b))
#define UPDATES(X, T)                                         \
    ORDERED_UPDATES(X, T)                                     \
    UPDATE(X, add, T, FETCH(fetch_add), a + b)                \
    UPDATE(X, sub, T, __atomic_fetch_sub(p, b, __ATOMIC_RELAXED), a - b) \
    UPDATE(X, and, T, FETCH(fetch_and), a & b)                \
    UPDATE(X, or, T, FETCH(fetch_or), a | b)                  \
    UPDATE(X, xor, T, FETCH(fetch_xor), a ^ b)                \
    UPDATE(X, swap, T, FETCH(exchange), b)                    \
    UPDATE(X, compare_swap, T, __sync_val_compare_and_swap(p, b, c), a == b ? c : a)

#define THROUGH_LDS(X, T) \
    X(lds_##T, T, T, T, T, 0, EITHER(exchange((T *)lds, a, thread, thread * 37 + 11), GROUP_PEER(thread * 37 + 11)))

/* A store of a T, and a load of it that widens. */
#define STORED(X, name, T, value, result)                                                          \
    X(name##_global, u32, u32, u32, u32, 0, EITHER(STORE_AND_LOAD(T, keep, value, result), result(value)))                 \
    X(name##_lds, u32, u32, u32, u32, 0, EITHER(STORE_AND_LOAD(T, &lds[2 * thread], value, result), result(value)))        \
    X(name##_flat, u32, u32, u32, u32, 0, EITHER(STORE_AND_LOAD(T, unknown(lane % 3 ? keep : &lds[2 * thread]), value, result), result(value))) \
    X(name##_scratch, u32, u32, u32, u32, 0, EITHER(STORE_AND_LOAD(T, &own[c % 4 * 2], value, result), result(value)))
#define WIDEN(x) (u32)(x)
#define FOLD_THREE(v) ((v).x + 3 * (v).y + 5 * (v).z)
#define FOLD(x) ((x)[0] + 3 * (x)[1] + 5 * (x)[2] + 7 * (x)[3])

/* A ballot keeps the comparison as it is written, where a selection would invert it. Keeping
 * only the end bits makes operands equal now and then. */
#define ENDS 0x8000000000000001ULL
#define VOTED(X, name, T, test) \
    X(voted_##name##_##T, u32, T, T, T, 0, EITHER(__builtin_amdgcn_ballot_w64(test) >> lane & 1, test))

/* A call keeps the branch, whose comparison writes the lanes' mask on RDNA. */
#define BRANCHED(X, name, T, test) \
    X(branched_##name##_##T, u32, T, T, u32, 0, (test) ? twice(c) : c)

#define CUT_TO_F16(x) (u32)AS(u16, f16, (f16)AS(f32, u32, AS(u32, f32, x) & 0xffffe000))

/* `a` again, through a buffer descriptor. */
#define BUFFERED(bits) __builtin_amdgcn_raw_buffer_load_##bits(descriptor_of(in), at * 8, 0, 0)

/* Lanes and waves together. */
#define GROUP_CASES(X)                                                                             \
    DPP(X, quad_perm, 0x1b, 15, 15, 1, lane ^ 3)                                                   \
    DPP(X, row_shl, 0x103, 15, 15, lane % 16 < 13, lane + 3)                                       \
    DPP(X, row_shr, 0x112, 11, 14, lane % 16 >= 2, lane - 2)                                       \
    DPP(X, row_ror, 0x125, 15, 15, 1, (lane & 48) + (lane + 11) % 16)                              \
    DPP(X, row_mirror, 0x140, 15, 15, 1, (lane & 48) + 15 - lane % 16)                             \
    DPP(X, row_half_mirror, 0x141, 15, 15, 1, (lane & 56) + 7 - lane % 8)                          \
    X(dpp_add, u32, u32, u32, u32, 0, b + EITHER(__builtin_amdgcn_update_dpp(0U, a, 0x111, 15, 15, true), lane % 16 ? PEER(lane - 1) : 0)) \
    X(shuffle, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_ds_bpermute(b % 64 * 4, a), PEER(b))) \
    X(push, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_ds_permute((lane + 5) * 4, a), PEER(lane + 59))) \
    X(swizzle, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_ds_swizzle(a, 0x101f), PEER(lane ^ 4))) \
    X(read_lane, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_readlane(a, 41) + __builtin_amdgcn_readfirstlane(a), PEER(41) + PEER(0))) \
    X(ballot, u64, u32, u32, u32, 0, EITHER(__builtin_amdgcn_ballot_w64(a % 2), odd_lanes(inputs - lane, target->lanes))) \
    VOTED(X, le, u32, a % 4 <= b % 8) VOTED(X, le, u64, (a & ENDS) <= (b & ENDS))                  \
    VOTED(X, le, i64, (i64)((u64)a & ENDS) <= (i64)((u64)b & ENDS))                                \
    VOTED(X, ne, u16, (u16)(a & 0x8001) != (u16)(b & 0x8001))                                      \
    VOTED(X, nle, f32, !(a <= b)) VOTED(X, nlt, f64, !(a < b))                                     \
    BRANCHED(X, lt, u32, a < b) BRANCHED(X, lt, u64, a < b) BRANCHED(X, lt, i64, a < b)            \
    BRANCHED(X, gt, u32, a > b) BRANCHED(X, gt, u64, a > b) BRANCHED(X, gt, i64, a > b)            \
    BRANCHED(X, nle, f32, !(a <= b)) BRANCHED(X, ngt, f64, !(a > b))                               \
    BRANCHED(X, o, f32, !__builtin_isunordered(a, b)) BRANCHED(X, o, f64, !__builtin_isunordered(a, b)) \
    X(buffered_u8, u32, u8, u32, u32, 0, b + EITHER((u8)BUFFERED(b8), a))                          \
    X(buffered_i8, u32, i8, u32, u32, 0, b + EITHER((i8)BUFFERED(b8), a))                          \
    X(buffered_u16, u32, u16, u32, u32, 0, b + EITHER((u16)BUFFERED(b16), a))                      \
    X(buffered_three, u32, u64, u32, u32, 0, thread + 1 == CASE_THREADS ? 0 : EITHER(BUFFERED(b96)[0] + 3 * BUFFERED(b96)[1] + 5 * BUFFERED(b96)[2], a + 3 * (a >> 32) + 5 * GROUP_PEER(thread + 1))) \
    X(computed_bytes, f32, u32, u32, u32, 0, (f32)(u8)(a * b >> 8) + 3 * (f32)(u8)(a * b >> 16) + 5 * (f32)(a * b >> 24)) \
    X(truncated_pair, u32, tame, tame, u32, 0, EITHER(AS(u32, decltype(__builtin_amdgcn_cvt_pkrtz(a, b)), __builtin_amdgcn_cvt_pkrtz(a, b)), CUT_TO_F16(a) | CUT_TO_F16(b) << 16)) \
    X(two_literals, f32, tame, tame, tame, 0, __builtin_fmaf(a, b, 1.7F) * __builtin_fmaf(c, a + 1, 1.7F)) \
    X(two_minima, f32, tame, tame, tame, 0, __builtin_fminf(a + 1, b + 2) * (c + 3) + __builtin_fminf(c + 4, a * 5)) \
    X(less_uniform, u64, u64, u64, u64, 0, b - EITHER((u32)__builtin_amdgcn_readlane(a, 9), (u32)PEER(9))) \
    X(lds_neighbours, u32, u32, u32, u32, 0, EITHER(neighbours((u32 *)lds, a, b, thread), a - 3 * b)) \
    X(lane_number, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0)), lane)) \
    THROUGH_LDS(X, i8) THROUGH_LDS(X, u16) THROUGH_LDS(X, u32) THROUGH_LDS(X, u64)                 \
    STORED(X, stored_i8, i8, (i8)(a >> 16), WIDEN) STORED(X, stored_u8, u8, (u8)a, WIDEN)          \
    STORED(X, stored_i16, i16, (i16)(a >> 16), WIDEN) STORED(X, stored_u16, u16, (u16)a, WIDEN)    \
    STORED(X, stored_three, u32x3, ((u32x3){a, b, c}), FOLD_THREE)                                 \
    STORED(X, stored_wide, u32x4, ((u32x4){a, b, c, ~a}), FOLD)                                    \
    X(lds_pairs, u64, u64, u64, u64, 0, EITHER(pairs((u32 *)lds, (u32)a, (u32)b, thread) + pairs(lds, a, b, thread), (u32)(a - 3 * b) + a - 3 * b)) \
    UPDATES(X, u32) UPDATES(X, u64) ORDERED_UPDATES(X, i32) ORDERED_UPDATES(X, i64)                \
    UPDATE(X, add, u8, FETCH(fetch_add), a + b)                                                    \
    UPDATE(X, add, tame, FETCH(fetch_add), a + b)                                                  \
    UPDATE(X, add, f64, FETCH(fetch_add), a + b)                                                   \
    UPDATE(X, increment, u32, __builtin_amdgcn_atomic_inc32(p, b, __ATOMIC_RELAXED, "workgroup"), a >= b ? 0 : a + 1) \
    UPDATE(X, decrement, u32, __builtin_amdgcn_atomic_dec32(p, b, __ATOMIC_RELAXED, "workgroup"), a == 0 || a > b ? b : a - 1) \
    X(total_global, u32, u32, u32, u32, 0, EITHER(total((u32 *)all, a, thread), group_total(inputs - thread))) \
    X(total_lds, u64, u64, u32, u32, 0, EITHER(total(lds, a, thread), group_total(inputs - thread))) \
    X(permute_bytes, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_perm(a, b, 0x0c0d0601), 0xff0000 | (a >> 8 & 0xff00) | (b >> 8 & 0xff))) \
    X(align_bytes, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_alignbyte(a, b, c % 4), ((u64)a << 32 | b) >> c % 4 * 8)) \
    X(average, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_lerp(a, b, c), average_bytes(a, b, c))) \
    X(differences, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_sad_u8(a, b, c) + __builtin_amdgcn_sad_u16(a, b, 0), c + distance(a, b, 8) + distance(a, b, 16))) \
    X(median_f32, f32, tame, tame, tame, 0, EITHER(__builtin_amdgcn_fmed3f(a, b, c), CLAMP(c, LESSER(a, b), GREATER(a, b)))) \
    X(saturating_pair, u32, i32, i32, u32, 0, EITHER(AS(u32, i16x2, __builtin_amdgcn_cvt_pk_i16(a, b)), (u16)CLAMP(a, -32768, 32767) | (u32)CLAMP(b, -32768, 32767) << 16)) \
    X(dot_u4, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_udot8(a, b, c, false), c + dot(a, b, 4, 0))) \
    X(dot_u8, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_udot4(a, b, c, false), c + dot(a, b, 8, 0)))

#define CDNA_CASES(X)                                                                              \
    DPP(X, wave_shl, 0x130, 15, 15, lane < 63, lane + 1)                                           \
    DPP(X, wave_rol, 0x134, 15, 15, 1, lane + 1)                                                   \
    DPP(X, wave_shr, 0x138, 15, 15, lane > 0, lane - 1)                                            \
    DPP(X, wave_ror, 0x13c, 15, 15, 1, lane + 63)                                                  \
    DPP(X, row_bcast15, 0x142, 10, 15, 1, (lane & 48) - 1)                                         \
    DPP(X, row_bcast31, 0x143, 12, 15, 1, 31)                                                      \
    X(accumulators, u32, u32, u32, u32, 0, EITHER(through_accumulators(a), a) + b)                 \
    X(dot_u16, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_udot2(AS(u16x2, u32, a), AS(u16x2, u32, b), c, false), c + dot(a, b, 16, 0))) \
    X(dot_i8, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_sdot4(a, b, c, false), c + dot(a, b, 8, 1))) \
    X(dot_i4, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_sdot8(a, b, c, false), c + dot(a, b, 4, 1))) \
    X(dot_i16, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_sdot2(AS(i16x2, u32, a), AS(i16x2, u32, b), c, false), c + dot(a, b, 16, 1)))

#define HALVES(a, b) ((f32)AS(f16x2, u32, a)[0] * (f32)AS(f16x2, u32, b)[0] + (f32)AS(f16x2, u32, a)[1] * (f32)AS(f16x2, u32, b)[1])
/* Halves of two significant bits, from 1 to 6, whose dot products are exact. */
#define SHORT(x) (((x) & 0x86008600) | 0x40004000)
#define RDNA_CASES(X)                                                                              \
    DPP(X, row_share, 0x155, 15, 15, 1, (lane & 16) + 5)                                           \
    DPP(X, row_xmask, 0x169, 1, 11, 1, lane ^ 9)                                                   \
    X(dpp8, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_mov_dpp8(a, 024710536), PEER((lane & 24) + (024710536 >> lane % 8 * 3 & 7)))) \
    X(permute_row, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_permlane16(b, a, 0x87654321, 0x0fedcba9, false, false), PEER((lane & 16) + (lane + 1) % 16))) \
    X(permute_rows, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_permlanex16(b, a, 0x76543210, 0xfedcba98, false, false), PEER(lane ^ 16))) \
    X(permute_idle, u32, u32, u32, u32, 0, lane % 4 ? c : EITHER(__builtin_amdgcn_permlanex16(b, a, 0x11111111, 0x44444444, false, false), lane & 8 ? PEER((~lane & 16) + 4) : b)) \
    X(signed_dot_i8, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_sudot4(true, a, true, b, c, false), c + dot(a, b, 8, 1))) \
    X(mixed_dot_i8, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_sudot4(true, a, false, b, c, false), c + dot(a, b & 0x7f7f7f7f, 8, 1) + 128 * dot(a, b >> 7 & 0x01010101, 8, 1))) \
    X(signed_dot_i4, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_sudot8(true, a, true, b, c, false), c + dot(a, b, 4, 1))) \
    X(dot_f16, f32, u32, u32, i8, 0, EITHER(__builtin_amdgcn_fdot2(AS(f16x2, u32, SHORT(a)), AS(f16x2, u32, SHORT(b)), c, false), HALVES(SHORT(a), SHORT(b)) + c)) \
    X(dot_ones, f32, u32, u32, i8, 0, EITHER(__builtin_amdgcn_fdot2(AS(f16x2, u32, SHORT(a)), ((f16x2){1, 1}), c, false), HALVES(SHORT(a), 0x3c003c00) + c)) \
    X(dot_to_f16, f16, u32, u32, i8, 0, EITHER(__builtin_amdgcn_fdot2_f16_f16(AS(f16x2, u32, SHORT(a)), AS(f16x2, u32, SHORT(b)), c), HALVES(SHORT(a), SHORT(b)) + c))

#define RDNA4_CASES(X)                                                                             \
    X(permute_any, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_permlanex16_var(c, a, b, false, false), PEER((~lane & 16) + b % 16))) \
    X(dot_fp8, f32, u32, u32, i8, 0, EITHER(__builtin_amdgcn_dot4_f32_fp8_bf8(a & 0xbf0000bf, (b & 0x83000083) | 0x40000040, c), c + SMALL(FP8, a & 0xbf) * SMALL(BF8, (b & 0x83) | 0x40) + SMALL(FP8, a >> 24 & 0xbf) * SMALL(BF8, (b >> 24 & 0x83) | 0x40))) \
    X(minimum, f32, f32, f32, f32, 0, EITHER(__builtin_elementwise_minimum(TIDY(f32, a), __builtin_elementwise_maximum(TIDY(f32, b), TIDY(f32, c))), a != a || b != b || c != c ? NAN : LESSER(TIDY(f32, a), GREATER(TIDY(f32, b), TIDY(f32, c)))))

/* SMALL(format, bits) is the value of a small float's bits, and NEAREST(format, x) the bits of the
 * value nearest to x. FP8 and BF8 are the target's own forms. */
#define FP8_CASES(X)                                                                               \
    X(from_fp8, f32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_cvt_f32_fp8(a, 2), SMALL(FP8, a >> 16))) \
    X(from_bf8, f32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_cvt_f32_bf8(a, 0), SMALL(BF8, a)))  \
    X(pair_from_fp8, f32x2, u32, u32, u32, 0, EITHER(__builtin_amdgcn_cvt_pk_f32_fp8(a, true), ((f32x2){SMALL(FP8, a >> 16), SMALL(FP8, a >> 24)}))) \
    X(to_fp8, u32, tame, tame, u32, 0, EITHER(__builtin_amdgcn_cvt_pk_fp8_f32(a / 2, b / 4, c, true), (c & 0xffff) | NEAREST(FP8, a / 2) << 16 | NEAREST(FP8, b / 4) << 24)) \
    X(to_bf8, u32, tame, tame, u32, 0, EITHER(__builtin_amdgcn_cvt_pk_bf8_f32(a, b, c, false), (c & 0xffff0000) | NEAREST(BF8, a) | NEAREST(BF8, b) << 8))

#define SCALED(X, name, format, step)                                                              \
    X(name##_to_f16, f16x2, u32, u32, u32, 0, EITHER(__builtin_amdgcn_cvt_scalef32_pk_f16_##name(a, 0.5F, 1), ((f16x2){(f16)(SMALL(format, a >> 2 * (step)) / 2), (f16)(SMALL(format, a >> 3 * (step)) / 2)}))) \
    X(name##_to_bf16, f32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_cvt_scalef32_pk_bf16_##name(a, 4, 1)[1], 4 * SMALL(format, a >> 3 * (step)))) \
    X(name##_to_f32, f32x2, u32, u32, u32, 0, EITHER(__builtin_amdgcn_cvt_scalef32_pk_f32_##name(a, 4, 0), ((f32x2){4 * SMALL(format, a), 4 * SMALL(format, a >> (step))})))

#define GFX950_CASES(X)                                                                            \
    X(swap_rows, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_permlane16_swap(b, a, false, false)[0], lane & 16 ? PEER(lane - 16) : b)) \
    X(swap_halves, u32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_permlane32_swap(a, b, false, false)[1], lane < 32 ? PEER(lane + 32) : b)) \
    X(scaled_from_fp8, f32, u32, u32, u32, 0, EITHER(__builtin_amdgcn_cvt_scalef32_f32_fp8(a, 12, 3), 8 * SMALL(FP8, a >> 24))) \
    SCALED(X, fp8, FP8, 8) SCALED(X, bf8, BF8, 8) SCALED(X, fp4, FP4, 4)                           \
    X(scaled_into_half, f16x2, u32, f16x2, u32, 0, EITHER(__builtin_amdgcn_cvt_scalef32_f16_fp8(b, a, 2, 1, true), ((f16x2){b[0], (f16)(2 * SMALL(FP8, a >> 8))}))) \
    X(scaled_f16_to_fp4, u32, tame, tame, u32, 0, EITHER(__builtin_amdgcn_cvt_scalef32_pk_fp4_f16(c, ((f16x2){(f16)a, (f16)b}), 8, 3), (c & 0xffffff) | NEAREST(FP4, (f32)(f16)a / 8) << 24 | NEAREST(FP4, (f32)(f16)b / 8) << 28)) \
    X(scaled_from_fp4, f32x2, u32, u32, u32, 0, EITHER(__builtin_amdgcn_cvt_scalef32_pk_f32_fp4(a, 4, 2), ((f32x2){4 * SMALL(FP4, a >> 16), 4 * SMALL(FP4, a >> 20)}))) \
    X(scaled_to_fp4, u32, tame, tame, u32, 0, EITHER(__builtin_amdgcn_cvt_scalef32_pk_fp4_f32(c, a, b, 16, 1), (c & 0xffff00ff) | NEAREST(FP4, a / 16) << 8 | NEAREST(FP4, b / 16) << 12)) \
    X(scaled_to_fp8, u32, tame, tame, u32, 0, EITHER(AS(u32, i16x2, __builtin_amdgcn_cvt_scalef32_pk_fp8_f32(AS(i16x2, u32, c), a, b, 2, true)), (c & 0xffff) | NEAREST(FP8, a / 2) << 16 | NEAREST(FP8, b / 2) << 24))
/* clang-format on */

#endif
