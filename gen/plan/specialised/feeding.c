#include "plan/specialised/feeding.h"

#include "plan/passes.h"

enum {
    MOST_CHAIN_K = 64,
    /* These check a scale, or a scale and a zero point, and make the terms that widening takes. */
    SCALE_INSTRUCTIONS = 8,
    ZERO_INSTRUCTIONS = 22,
};

static const ScaleOperand *shared_scales(const Plan *plan) {
    for (int i = 0; i < plan->memory.scale_operand_count; ++i) {
        if (plan->memory.scale_operands[i].shared_k_tiles) {
            return &plan->memory.scale_operands[i];
        }
    }
    return NULL;
}

static int k_blocks_served(const Plan *plan, const ScaleOperand *scales) {
    return plan->tiling.k_blocks / scales->loads;
}

/* One chain is widened while another is multiplied, so a K tile has at least two. Rescaling changes
 * the accumulators, and can only come between chains. */
int feeding_chain_length(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    if (!plan_feeds_registers(plan)) {
        return tiling->k_blocks;
    }
    const int group =
        problem_rescales(plan->problem) ? k_blocks_served(plan, shared_scales(plan)) : 0;
    return (int)low_bit(tiling->k_blocks / 2 | group | MOST_CHAIN_K / tiling->k_block_size);
}

int feeding_registers(const Plan *plan) {
    return plan_feeds_registers(plan)
               ? plan_fragment_elements(plan, CKRT_B) * plan->problem->mma_types[CKRT_B]->bits / 32
               : 0;
}

static LoopOp *add_for_scales(const Plan *plan, Schedule *loop, LoopOpKind kind, const Site *site) {
    const ScaleOperand *scales = shared_scales(plan);
    LoopOp *operation = site_add(loop, kind, site);
    operation->operand = (int16_t)scales->side;
    operation->number = (int16_t)(scales - plan->memory.scale_operands);
    operation->instructions = (int16_t)(digits_size(&scales->map.element) * (1 + scales->zeros));
    operation->of_scales = true;
    return operation;
}

void feeding_turn_shared(const Plan *plan, Schedule *loop) {
    const ScaleOperand *scales = shared_scales(plan);
    if (scales) {
        const int each = scales->kind != OPERAND_GROUP_SCALES ? 1
                         : scales->zeros                      ? ZERO_INSTRUCTIONS
                                                              : SCALE_INSTRUCTIONS;
        const int values = digits_size(&scales->map.element) * plan->tiling.atoms[scales->side] *
                           plan_shared_loads(scales);
        add_for_scales(plan, loop, OP_MOVE, &(Site){0})->instructions =
            (int16_t)ceil_div(each * values, scales->shared_k_tiles);
    }
}

/* One printed operation loads for all atoms. */
void feeding_load_shared(const Plan *plan, Schedule *loop) {
    const ScaleOperand *scales = shared_scales(plan);
    for (int atom = 0; scales && atom < plan->tiling.atoms[scales->side]; ++atom) {
        LoopOp *load = add_for_scales(plan, loop, OP_SCALE_LOAD, &(Site){0});
        load->instructions = (int16_t)(load->instructions * plan_shared_loads(scales));
        load->bytes = (int16_t)type_bytes(plan->problem->scales[scales->side].type);
        load->ahead = (int16_t)scales->shared_k_tiles;
        load->implied = atom > 0;
    }
}

int feeding_share(const Plan *plan, Schedule *loop, ScaleOperandKind kind, const Site *site) {
    const ScaleOperand *scales = shared_scales(plan);
    if (!scales || scales->kind != kind) {
        return -1;
    }
    Site first = *site;
    first.k_block -= site->k_block % k_blocks_served(plan, scales);
    const int found = site_find(loop, OP_DEQUEUE, scales->side, &first);
    if (found >= 0) {
        return found;
    }
    LoopOp *sharing = add_for_scales(plan, loop, OP_DEQUEUE, &first);
    /* A zero point makes two terms. */
    sharing->instructions = (int16_t)(digits_size(&scales->map.element) * (1 + 2 * scales->zeros));
    sharing->registers = sharing->instructions;
    return loop->count - 1;
}

/* Returns the position of the read that has a site's weights. */
static int read_chunk(const Plan *plan, Schedule *loop, const Site *site) {
    const Side *side = &plan->memory.sides[CKRT_B];
    Site first = *site;
    first.k_block -= site->k_block % (chunk_elements(side->lds_type) / plan->tiling.k_block_size);
    const int found = site_find(loop, OP_LDS_READ, CKRT_B, &first);
    if (found >= 0) {
        return found;
    }
    LoopOp *read = site_add(loop, OP_LDS_READ, &first);
    read->operand = CKRT_B;
    read->instructions = (int16_t)digits_size(&side->reader.reads);
    read->bytes = (int16_t)(side->reader.bytes / 2); /* LDS serves pairs of such lanes as one. */
    read->registers = (int16_t)(read->instructions * side->reader.bytes / 4);
    return loop->count - 1;
}

void feeding_read(const Plan *plan, Schedule *loop, Stretch stretch) {
    for (int s = stretch.first_k_block; plan_feeds_registers(plan) && s < stretch.end_k_block;
         ++s) {
        for (int j = stretch.first_atom; j < stretch.end_atom; ++j) {
            read_chunk(plan, loop, &(Site){s, {0, j}});
            feeding_share(plan, loop, OPERAND_GROUP_SCALES, &(Site){s, {0, j}});
        }
    }
}

int feeding_widen(const Plan *plan, Schedule *loop, Stretch stretch) {
    if (problem_rescales(plan->problem) &&
        stretch.first_k_block % k_blocks_served(plan, shared_scales(plan)) == 0) {
        add_for_scales(plan, loop, OP_RESCALE, &(Site){.k_block = stretch.first_k_block})
            ->instructions = 1;
    }
    int registers = 0;
    for (int s = stretch.first_k_block; plan_feeds_registers(plan) && s < stretch.end_k_block;
         ++s) {
        for (int j = stretch.first_atom; j < stretch.end_atom; ++j) {
            const Site site = {s, {0, j}};
            const int read = read_chunk(plan, loop, &site);
            const int scales = feeding_share(plan, loop, OPERAND_GROUP_SCALES, &site);
            LoopOp *widening = site_add(loop, OP_CONVERT, &site);
            widening->operand = CKRT_B;
            widening->instructions = (int16_t)plan_widening_instructions(plan, CKRT_B);
            widening->registers = (int16_t)feeding_registers(plan);
            registers += widening->registers;
            site_use(widening, read);
            if (scales >= 0) {
                site_use(widening, scales);
            }
        }
    }
    return registers;
}
