#include "plan/specialised/feeding.h"

#include "plan/passes.h"

enum {
    MOST_CHAIN_K = 64,
    /* These check a scale, or a scale and a zero point, and make the terms that widening takes. */
    SCALE_INSTRUCTIONS = 8,
    ZERO_INSTRUCTIONS = 22,
};

static const ScaleOperand *shared_scales(const Plan *plan, ScaleOperandKind kind, int side) {
    for (int i = 0; i < plan->memory.scale_operand_count; ++i) {
        const ScaleOperand *scales = &plan->memory.scale_operands[i];
        if (scales->shared_k_tiles && scales->kind == kind && scales->side == side) {
            return scales;
        }
    }
    return NULL;
}

static const ScaleOperand *group_scales(const Plan *plan) {
    return shared_scales(plan, OPERAND_GROUP_SCALES, CKRT_B);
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
        problem_rescales(plan->problem) ? k_blocks_served(plan, group_scales(plan)) : 0;
    return (int)low_bit(tiling->k_blocks / 2 | group | MOST_CHAIN_K / tiling->k_block_size);
}

int feeding_registers(const Plan *plan) {
    return plan_feeds_registers(plan)
               ? plan_fragment_elements(plan, CKRT_B) * plan->problem->mma_types[CKRT_B]->bits / 32
               : 0;
}

static LoopOp *add_for_scales(const Plan *plan, Schedule *loop, const ScaleOperand *scales,
                              LoopOpKind kind, const Site *site) {
    LoopOp *operation = site_add(loop, kind, site);
    operation->operand = (int16_t)scales->side;
    operation->number = (int16_t)(scales - plan->memory.scale_operands);
    operation->instructions = (int16_t)(digits_size(&scales->map.element) * (1 + scales->zeros));
    operation->of_scales = true;
    return operation;
}

static void take_up(const Plan *plan, Schedule *loop, const ScaleOperand *scales) {
    const int each = scales->kind != OPERAND_GROUP_SCALES ? 1
                     : scales->zeros                      ? ZERO_INSTRUCTIONS
                                                          : SCALE_INSTRUCTIONS;
    const int values = digits_size(&scales->map.element) * plan->tiling.atoms[scales->side] *
                       plan_shared_loads(scales);
    add_for_scales(plan, loop, scales, OP_MOVE, &(Site){0})->instructions =
        (int16_t)ceil_div(each * values, scales->shared_k_tiles);
}

/* One printed operation loads for all atoms. */
static void load_next(const Plan *plan, Schedule *loop, const ScaleOperand *scales) {
    for (int atom = 0; atom < plan->tiling.atoms[scales->side]; ++atom) {
        LoopOp *load = add_for_scales(plan, loop, scales, OP_SCALE_LOAD, &(Site){0});
        load->instructions = (int16_t)(load->instructions * plan_shared_loads(scales));
        load->bytes = (int16_t)type_bytes(plan->problem->scales[scales->side].type);
        load->ahead = (int16_t)scales->shared_k_tiles;
        load->implied = atom > 0;
    }
}

void feeding_take_up_groups(const Plan *plan, Schedule *loop) {
    if (group_scales(plan)) {
        take_up(plan, loop, group_scales(plan));
    }
}

void feeding_load_groups(const Plan *plan, Schedule *loop) {
    if (group_scales(plan)) {
        load_next(plan, loop, group_scales(plan));
    }
}

void feeding_renew_blocks(const Plan *plan, Schedule *loop) {
    const int first = loop->count;
    for (int side = CKRT_A; side <= CKRT_B; ++side) {
        const ScaleOperand *scales = shared_scales(plan, OPERAND_BLOCK_SCALES, side);
        if (scales) {
            take_up(plan, loop, scales);
            load_next(plan, loop, scales);
        }
    }
    for (int i = first + 1; i < loop->count; ++i) {
        loop->operations[i].implied = true;
    }
}

int feeding_share(const Plan *plan, Schedule *loop, ScaleOperandKind kind, int side,
                  const Site *site) {
    const ScaleOperand *scales = shared_scales(plan, kind, side);
    if (!scales) {
        return -1;
    }
    Site first = *site;
    first.k_block -= site->k_block % k_blocks_served(plan, scales);
    const int found = site_find(loop, OP_DEQUEUE, scales->side, &first);
    if (found >= 0) {
        return found;
    }
    LoopOp *sharing = add_for_scales(plan, loop, scales, OP_DEQUEUE, &first);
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
            feeding_share(plan, loop, OPERAND_GROUP_SCALES, CKRT_B, &(Site){s, {0, j}});
        }
    }
}

int feeding_widen(const Plan *plan, Schedule *loop, Stretch stretch) {
    if (problem_rescales(plan->problem) &&
        stretch.first_k_block % k_blocks_served(plan, group_scales(plan)) == 0) {
        add_for_scales(plan, loop, group_scales(plan), OP_RESCALE,
                       &(Site){.k_block = stretch.first_k_block})
            ->instructions = 1;
    }
    int registers = 0;
    for (int s = stretch.first_k_block; plan_feeds_registers(plan) && s < stretch.end_k_block;
         ++s) {
        for (int j = stretch.first_atom; j < stretch.end_atom; ++j) {
            const Site site = {s, {0, j}};
            const int read = read_chunk(plan, loop, &site);
            const int scales = feeding_share(plan, loop, OPERAND_GROUP_SCALES, CKRT_B, &site);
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
