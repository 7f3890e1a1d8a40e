/* Vector comparisons. An opcode's variant is the set of relations for which it is true. */
#include "isa/valu.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

/* The bit of v_cmp_class's mask that a number belongs to. */
static unsigned class_of(uint64_t bits, unsigned exponent_bits, unsigned fraction_bits) {
    const uint64_t fraction = bits & sim_low_bits(fraction_bits);
    const uint64_t exponent = bits >> fraction_bits & sim_low_bits(exponent_bits);
    const bool special = exponent == sim_low_bits(exponent_bits);
    if (special && fraction) {
        return (unsigned)(fraction >> (fraction_bits - 1));
    }
    const unsigned rank = special ? 3 : exponent ? 2 : fraction != 0;
    return bits >> (exponent_bits + fraction_bits) & 1 ? 5 - rank : 6 + rank;
}

/* clang-format off */
#define RELATION(T)                                         \
    SIM_LANE_FUNCTION(compare_##T, mask, T, T, none, 0,     \
        l->inst->opcode->variant & (a < b ? LESS : a == b ? EQUAL : a > b ? GREATER : UNORDERED))
RELATION(u16) RELATION(i16) RELATION(f16)
RELATION(u32) RELATION(i32) RELATION(f32)
RELATION(u64) RELATION(i64) RELATION(f64)

SIM_LANE_FUNCTION(class_f16, mask, u16, u32, none, 0, b >> class_of(a, 5, 10) & 1)
SIM_LANE_FUNCTION(class_f32, mask, u32, u32, none, 0, b >> class_of(a, 8, 23) & 1)
SIM_LANE_FUNCTION(class_f64, mask, u64, u32, none, 0, b >> class_of(a, 11, 52) & 1)

#define ROW(name, function, A, B, more_flags, relations)                                \
    {name, sim_valu_execute, SIM_UNIT_VALU, .results = 1,                               \
     .types = {SIM_TYPE_mask, SIM_TYPE_##A, SIM_TYPE_##B}, .flags = (more_flags),       \
     .variant = (relations), .lanes = (function)}
#define ROWS(name, function, A, B, relations)          \
    ROW("v_cmp_" name, function, A, B, 0, relations),  \
    ROW("v_cmpx_" name, function, A, B, SIM_WRITES_EXEC, relations)
#define TEST(name, T, relations) ROWS(name "_" #T, compare_##T, T, T, relations)

#define ORDERED_TESTS(T)                                                                \
    TEST("f", T, 0), TEST("lt", T, LESS), TEST("eq", T, EQUAL), TEST("gt", T, GREATER), \
    TEST("le", T, LESS | EQUAL), TEST("ge", T, GREATER | EQUAL)
#define INTEGER_TESTS(T) \
    ORDERED_TESTS(T), TEST("ne", T, LESS | GREATER), TEST("t", T, LESS | EQUAL | GREATER)
#define FLOAT_TESTS(T)                                                                   \
    ORDERED_TESTS(T), TEST("lg", T, LESS | GREATER), TEST("o", T, LESS | EQUAL | GREATER), \
    TEST("u", T, UNORDERED), TEST("nge", T, UNORDERED | LESS),                           \
    TEST("nlg", T, UNORDERED | EQUAL), TEST("ngt", T, UNORDERED | LESS | EQUAL),         \
    TEST("nle", T, UNORDERED | GREATER), TEST("neq", T, UNORDERED | LESS | GREATER),     \
    TEST("nlt", T, UNORDERED | GREATER | EQUAL),                                         \
    TEST("tru", T, UNORDERED | LESS | EQUAL | GREATER)

const sim_opcode sim_compare_opcodes[] = {
    INTEGER_TESTS(u16), INTEGER_TESTS(i16), FLOAT_TESTS(f16),
    INTEGER_TESTS(u32), INTEGER_TESTS(i32), FLOAT_TESTS(f32),
    INTEGER_TESTS(u64), INTEGER_TESTS(i64), FLOAT_TESTS(f64),
    ROWS("class_f16", class_f16, f16, u32, 0),
    ROWS("class_f32", class_f32, u32, u32, 0), /* u32: a denormal is never flushed here */
    ROWS("class_f64", class_f64, f64, u32, 0),
    {0},
};
/* clang-format on */
