/* Sets the values for templates/mma/widen.tpl. */
#include "emit/kernel/values.h"
#include "plan/passes.h"

#include <math.h>

static double nibble_value(const ElementType *type, int nibble) {
    static const double magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    return !type->exponent_bits ? (nibble ^ 8) - 8 : (nibble & 8 ? -1 : 1) * magnitudes[nibble & 7];
}

/* Every 8-bit type has each nibble's value, as a normal number. */
static unsigned byte_code(const ElementType *type, double value) {
    if (!type->exponent_bits || value == 0) {
        return (unsigned)(int)value & 0xff;
    }
    int exponent = 0;
    const double fraction = 2 * frexp(fabs(value), &exponent) - 1;
    return (value < 0 ? 0x80U : 0) |
           (unsigned)ldexp(exponent - 1 + type->exponent_bias + fraction, type->mantissa_bits);
}

static const char *spell_codes(Arena *arena, const ElementType *from, const ElementType *to) {
    unsigned words[4] = {0};
    for (int nibble = 0; nibble < 16; ++nibble) {
        words[nibble / 4] |= byte_code(to, nibble_value(from, nibble)) << nibble % 4 * 8;
    }
    return arena_format(arena, "0x%08x, 0x%08x, 0x%08x, 0x%08x", words[0], words[1], words[2],
                        words[3]);
}

void values_set_widening(KernelValues *values, int operand) {
    const Plan *plan = values->plan;
    const ElementType *from = plan->memory.sides[operand].lds_type;
    const ElementType *to = plan->problem->mma_types[operand];
    const Scaling *scaling = &plan->problem->scales[operand];
    const bool scaled = scaling->place == SCALED_AS_WIDENED;
    const bool by_words = plan_widens_words(plan, operand);
    Value *value = value_set_record(values->operands[operand], "widening");
    value_set_bool(value, "by_words", by_words);
    value_set_bool(value, "by_bytes", plan_widens_bytes(plan, operand));
    value_set_bool(value, "by_halves", plan_widens_by_halves(plan, operand));
    value_set_bool(value, "declares", operand == CKRT_A || !plan_widens_by_halves(plan, CKRT_A));
    value_set_bool(value, "scaled", scaled);
    value_set_bool(value, "zeros", scaled && scaling->zeros);
    value_set_string(value, "scale_type", scaled ? scaling->type->name : "");
    value_set_string(value, "codes",
                     by_words && to->bits == 8 ? spell_codes(values->arena, from, to) : "");
    if (plan_feeds_registers(plan) && from->bits == 8 && from != to) {
        values->numbers.decoded |= numbers_bit(type_get(TYPE_F16));
    }
    if (from->bits < 8 && from != to) {
        values->numbers.decoded |= scaled ? numbers_bit(scaling->type) : 0;
        numbers_round(&values->numbers, type_get(TYPE_F32), to);
    }
}
