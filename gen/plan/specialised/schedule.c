#include "plan/specialised/schedule.h"

#include "plan/passes.h"

static LoopOp *add(Schedule *loop, LoopOpKind kind, int operand, int instructions) {
    LoopOp *operation = &loop->operations[loop->count++];
    *operation =
        (LoopOp){.kind = kind, .operand = (int16_t)operand, .instructions = (int16_t)instructions};
    return operation;
}

static void use(LoopOp *operation, int position) {
    operation->inputs[operation->input_count++] = (int16_t)position;
}

/* wgmma reads both operands from LDS by itself, and a warpgroup shares the second one. */
static LoopOp *add_mmas(const Plan *plan, Schedule *loop, int k_blocks) {
    const Instruction *mma = &plan->choices.mma;
    const int instructions = k_blocks * plan->tiling.parts;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const int rows = operand == plan_first(&plan->choices) ? mma->m : mma->n;
        add(loop, OP_LDS_READ, operand, instructions)->bytes =
            (int16_t)(rows * mma->k * plan->memory.sides[operand].k_bits / 8 /
                      (WGMMA_WARPS * plan->target->wave_lanes));
    }
    return add(loop, OP_MMA, 0, instructions);
}

/* The scales and the positions of a whole K tile are live throughout. Positions come through LDS,
 * and those of the K tile before stay until its MMAs have ended. */
static void add_scales(const Plan *plan, Schedule *loop) {
    for (int i = 0; i < plan->memory.scale_operand_count; ++i) {
        const ScaleOperand *scales = &plan->memory.scale_operands[i];
        const bool positions = scales->kind == OPERAND_POSITIONS;
        const int values = plan->tiling.atoms[scales->side] * scales->loads *
                           (positions ? 1 : digits_size(&scales->map.element));
        LoopOp *load = add(loop, positions ? OP_LDS_READ : OP_SCALE_LOAD, scales->side, values);
        load->bytes = 4;
        load->of_scales = true;
        load->number = (int16_t)i;
        load->registers = (int16_t)values;
    }
}

bool schedule_specialised_loop(const Plan *plan, Schedule *loop) {
    enum { MOST_PER_CHAIN = 4, MOST_OTHERS = 16 };
    const Tiling *tiling = &plan->tiling;
    const bool promotes = plan->memory.promotes;
    const int chains = promotes ? ceil_div(plan->choices.tile[CKRT_K], SCALE_BLOCK_SIDE) : 1;
    const int multiplies = chains * tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N];
    const int products = digits_size(&tiling->accumulators.element);
    if (multiplies > (MAX_OPERATIONS - MOST_OTHERS) / MOST_PER_CHAIN) {
        return false;
    }
    loop->count = 0;
    LoopOp *wait = add(loop, OP_WAIT_LOADS, 0, 0);
    add_scales(plan, loop);
    for (int i = 0; i < multiplies; ++i) {
        add_mmas(plan, loop, tiling->k_blocks / chains)->registers = (int16_t)(promotes * products);
        if (promotes) {
            const int mma = loop->count - 1;
            use(add(loop, OP_PROMOTE, 0, products), mma);
        }
    }
    LoopOp *release = add(loop, OP_BARRIER, 0, 0);
    /* Without promotion, MMAs run on into the next iteration, and it releases their stage. */
    const int ahead = plan->choices.stages - !promotes;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        add(loop, OP_GLOBAL_LOAD, operand, 1)->ahead = (int16_t)ahead;
    }
    use(wait, loop->count - 1 - max_int(ahead, 1) * loop->count);
    for (int i = 0; i < plan->memory.scale_operand_count; ++i) {
        const bool positions = plan->memory.scale_operands[i].kind == OPERAND_POSITIONS;
        use(positions ? release : wait, 1 + i - loop->count);
    }
    return true;
}
