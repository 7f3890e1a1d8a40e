/* How a fragment that is narrower than the MMA type becomes that. The counts of instructions are
 * those of templates/arch, or else rounded from the compilers' output. */
#include "plan/passes.h"

enum { WORD_NIBBLES = 8, WORD_BYTES = 4 };

int plan_fragment_elements(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    if (operand == CKRT_B && plan_feeds_registers(plan)) {
        return digits_size(&plan->choices.mma.maps[ROLE_A]->element);
    }
    return digits_size(&side->reader.reads) * side->reader.bytes * 8 / side->lds_type->bits;
}

bool plan_widens_words(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const ElementType *to = plan->problem->mma_types[operand];
    return side->lds_type->bits == 4 && to->bits >= 8 && to->bits <= 16 &&
           plan_fragment_elements(plan, operand) % WORD_NIBBLES == 0;
}

bool plan_widens_bytes(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const ElementType *from = plan->problem->types[operand];
    if (!instruction_is_amds(&plan->choices.mma) || from->bits != 8 ||
        plan->problem->mma_types[operand]->bits != 16 || side->route == ROUTE_ELEMENTS) {
        return false;
    }
    const int together =
        side->lds_type == from ? plan_fragment_elements(plan, operand) : side->copy.write_bytes / 2;
    return together % WORD_BYTES == 0;
}

static int instructions_for_four_bytes(const Target *target, const ElementType *from,
                                       const ElementType *to) {
    const int through_f16 = to->id == TYPE_F16 ? 0 : 6;
    return from->id == TYPE_I8                   ? 5 + (to->id != TYPE_F16)
           : target_converts_fp8(target, from)   ? 4
           : from->specials == SPECIALS_SIGN_NAN ? 28
           : from->id == TYPE_E5M2               ? 2 + through_f16
                                                 : 11 + through_f16;
}

bool plan_widens_by_halves(const Plan *plan, int operand) {
    return plan_widens_words(plan, operand) && instruction_repeats_inputs(&plan->choices.mma);
}

int plan_converting_instructions(const Plan *plan, int operand, const ElementType *from,
                                 int elements) {
    const bool rounds_by_hand =
        plan->problem->mma_types[operand]->id == TYPE_BF16 && !plan->target->converts_bf16;
    if (plan->problem->mma_types[operand] == from) {
        return 0;
    }
    if (plan_widens_bytes(plan, operand)) {
        return elements / WORD_BYTES *
               instructions_for_four_bytes(plan->target, from, plan->problem->mma_types[operand]);
    }
    return elements * ((from->bits < 8 ? 4 : 2) + (rounds_by_hand ? 2 : 0));
}

/* The vector instructions for each word, and for each scale. */
typedef struct Effort {
    int word, scale;
} Effort;

static Effort effort_of(const Plan *plan, int operand) {
    const Target *target = plan->target;
    const Scaling *scaling = &plan->problem->scales[operand];
    const bool scaled = scaling->place == SCALED_AS_WIDENED;
    const ElementType *to = plan->problem->mma_types[operand];
    const bool amd = instruction_is_amds(&plan->choices.mma);
    if (to->bits == 8) {
        return (Effort){amd ? 15 : 11 + 2 * plan_feeds_registers(plan), 0};
    }
    if (!amd) {
        const bool i4 = plan->problem->types[operand]->id == TYPE_I4;
        return (Effort){(i4 ? 12 : 24) + 4 * (scaled || (i4 && to->id == TYPE_BF16)), 0};
    }
    if (plan->problem->types[operand]->id == TYPE_I4) {
        return to->id == TYPE_F16 ? (Effort){13 + 4 * (scaled + (scaled && scaling->zeros)), 0}
                                  : (Effort){target->converts_fp8 ? 20 : 24, 5 * scaled};
    }
    if (!target->converts_fp4) {
        return (Effort){17, 18 * scaled};
    }
    const bool multiplies = scaled && scaling->type->id != TYPE_E8M0;
    return (Effort){!multiplies ? 4 : to->id == TYPE_F16 ? 8 : 16, scaled};
}

int plan_widening_instructions(const Plan *plan, int operand) {
    const int elements = plan_fragment_elements(plan, operand);
    if (plan->memory.sides[operand].lds_type->id == TYPE_SLOTTED) {
        return 3; /* The second slot's words move up to the first's. */
    }
    if (plan_feeds_registers(plan) && plan->problem->types[operand]->bits == 8) {
        return elements * (plan->problem->mma_types[operand]->id == TYPE_F16 ? 3 : 5) / 2;
    }
    if (!plan_widens_words(plan, operand)) {
        return plan_converting_instructions(plan, operand, plan->memory.sides[operand].lds_type,
                                            elements);
    }
    const Effort effort = effort_of(plan, operand);
    /* Each widened word is exchanged once, and chosen twice. */
    const int exchanges = 1 + 3 * plan->problem->mma_types[operand]->bits / 4;
    const int words = elements / WORD_NIBBLES;
    return effort.scale + (plan_widens_by_halves(plan, operand)
                               ? words / 2 * (effort.word + exchanges)
                               : words * effort.word);
}
