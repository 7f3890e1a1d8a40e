/* Which bytes a lane reads for a fragment.
 *
 * A fragment's layout is that of the instruction's operand, repeated to fill an atom and a k-block.
 * A product does not depend on the order of K, as long as A and B agree. So unless the tiling keeps
 * the instruction's order, K is permuted to give each lane one vector from each of its rows. A read
 * instruction's addresses are then the fragment's layout composed with its delivery. */
#include "plan/passes.h"

Layout plan_fragment(const Plan *plan, int operand) {
    const Tiling *tiling = &plan->tiling;
    const Role role = operand == plan_first(&plan->choices) ? ROLE_A : ROLE_B;
    const Instruction *mma = &plan->choices.mma;
    const int rows = role == ROLE_A ? mma->m / instruction_waves(mma) : mma->n;
    const int columns = role == ROLE_A && mma->form == INSTRUCTION_SPARSE ? mma->k / 2 : mma->k;
    Layout fragment = *mma->maps[role];
    digits_append(&fragment.element, (Digit){tiling->atom[operand] / rows, AXIS_ROW, rows});
    digits_append(&fragment.element, (Digit){tiling->parts, AXIS_COLUMN, columns});
    return layout_vectorized(tiling->permutes_k ? layout_compact_columns(fragment) : fragment);
}

int plan_words_of_a_row(const Plan *plan) {
    const int second = 1 - plan_first(&plan->choices);
    const Layout fragment = plan_fragment(plan, second);
    return ceil_div(layout_vector(&fragment),
                    max_int(1, 32 / plan->problem->mma_types[second]->bits));
}

const ReadInstruction *plan_read_instruction(const Plan *plan, int bits, bool transposes) {
    const ReadInstruction *read = read_find(plan->target, bits, transposes);
    return read && !(read->keeps_order && plan->tiling.permutes_k) ? read : NULL;
}

static bool derive_reader(Plan *plan, int operand) {
    Side *side = &plan->memory.sides[operand];
    const int bits = side->lds_type->bits;
    const ReadInstruction *read =
        side->route == ROUTE_PACKED ? NULL : plan_read_instruction(plan, bits, side->lds_mn_major);
    Layout stored = plan_fragment(plan, operand);
    if (side->lds_mn_major) {
        stored = layout_transposed(stored);
    }
    Layout composed;
    if (read && !layout_compose(&stored, &read->delivery, &composed)) {
        return false;
    }
    const Layout *addresses = read ? &composed : &stored;
    const int adjacent = layout_vector(addresses);
    const int vector = read ? digits_size(&read->delivery.element)
                            : min_int(adjacent, chunk_elements(side->lds_type));
    Reader *reader = &side->reader;
    *reader = (Reader){.kind = read ? read->kind : READ_PLAIN,
                       .bytes = vector * bits / 8,
                       .lane = addresses->lane};
    if (adjacent < vector || !digits_append_slice(&reader->reads, &stored.element, vector,
                                                  digits_size(&stored.element) / vector)) {
        return false;
    }
    digits_scale(&reader->lane, AXIS_COLUMN, bits, 8);
    digits_scale(&reader->reads, AXIS_COLUMN, bits, 8);
    return true;
}

/* wgmma's other operand fixes the order of K, which leaves a lane only a byte or two of each word.
 * So the lanes of a row all read the same chunk of it, and each picks its own out. */
static void derive_row_reader(Plan *plan) {
    const Layout fragment = plan_fragment(plan, CKRT_B);
    const Layout rows = layout_distinct(layout_broadcast(fragment, AXIS_COLUMN));
    plan->memory.sides[CKRT_B].reader = (Reader){
        .kind = READ_PLAIN, .bytes = CHUNK_BYTES, .lane = rows.lane, .reads = rows.element};
}

bool plan_readers(Plan *plan, Refusal *refusal) {
    const Instruction *mma = &plan->choices.mma;
    if (plan_feeds_registers(plan)) {
        derive_row_reader(plan);
    }
    for (int operand = CKRT_A; operand <= CKRT_B && !instruction_reads_lds(mma); ++operand) {
        if (!derive_reader(plan, operand)) {
            return refuse(refusal, HURDLE_ACCESS, KEY_MMA, "no read on %s gives %c to %s",
                          plan->target->name, "AB"[operand], mma->name);
        }
    }
    return true;
}
