#include "plan/specialised/schedule.h"

#include "plan/passes.h"
#include "plan/specialised/feeding.h"
#include "plan/specialised/pipeline.h"

/* wgmma reads from LDS by itself what it does not take from registers, and a warpgroup shares the
 * second operand. */
static LoopOp *add_mma(const Plan *plan, Schedule *loop, const Site *site, bool starts) {
    const Instruction *mma = &plan->choices.mma;
    const bool fed = plan_feeds_registers(plan);
    for (int operand = CKRT_A; operand <= (fed ? CKRT_A : CKRT_B); ++operand) {
        const int rows = operand == plan_first(&plan->choices) ? mma->m : mma->n;
        LoopOp *read = site_add(loop, OP_LDS_READ, &(Site){0});
        read->operand = (int16_t)operand;
        read->instructions = (int16_t)plan->tiling.parts;
        read->bytes = (int16_t)(rows * mma->k * plan->memory.sides[operand].k_bits / 8 /
                                (WGMMA_WARPS * plan->target->wave_lanes));
        read->implied = true;
    }
    LoopOp *operation = site_add(loop, OP_MMA, site);
    operation->instructions = (int16_t)plan->tiling.parts;
    operation->starts = starts;
    if (fed) {
        site_use(operation, site_find(loop, OP_CONVERT, CKRT_B, site));
    }
    return operation;
}

static LoopOp *add(Schedule *loop, LoopOpKind kind) {
    return site_add(loop, kind, &(Site){0});
}

static void describe_scales(LoopOp *load, const Plan *plan, int index, int values) {
    load->operand = (int16_t)plan->memory.scale_operands[index].side;
    load->instructions = load->registers = (int16_t)values;
    load->bytes = 4;
    load->of_scales = true;
    load->number = (int16_t)index;
}

/* Locating a K tile reads all of its positions. Returns their place in the list, or -1. */
static int add_positions(const Plan *plan, Schedule *loop) {
    for (int i = 0; i < plan->memory.scale_operand_count; ++i) {
        const ScaleOperand *scales = &plan->memory.scale_operands[i];
        if (scales->kind == OPERAND_POSITIONS) {
            LoopOp *read = add(loop, OP_LDS_READ);
            describe_scales(read, plan, i, plan->tiling.atoms[scales->side] * scales->loads);
            read->implied = true;
            return loop->count - 1;
        }
    }
    return -1;
}

/* The producer fills a stage once it has been released. */
static void add_release(Schedule *loop, int ahead) {
    add(loop, OP_RELEASE)->ahead = (int16_t)ahead;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        LoopOp *copy = add(loop, OP_GLOBAL_LOAD);
        copy->operand = (int16_t)operand;
        copy->instructions = 1;
        copy->implied = true;
    }
}

/* Returns what a stretch of k-blocks needs of B, for all of a wave's atoms. */
static Stretch stretch_of_all(const Plan *plan, int k_block, int length) {
    return (Stretch){k_block, k_block + length, 0, plan->tiling.atoms[CKRT_N]};
}

/* A chain's MMAs run on while the next is prepared, and the last one's into the next iteration,
 * which then releases their stage and their positions. */
static void add_overlapping(const Plan *plan, Schedule *loop, bool has_positions) {
    const Tiling *tiling = &plan->tiling;
    const int length = feeding_chain_length(plan);
    feeding_read(plan, loop, stretch_of_all(plan, 0, length));
    for (int first = 0; first < tiling->k_blocks; first += length) {
        if (first + length < tiling->k_blocks) {
            feeding_read(plan, loop, stretch_of_all(plan, first + length, length));
        }
        const int registers = feeding_widen(plan, loop, stretch_of_all(plan, first, length));
        add(loop, OP_FENCE_MMAS);
        for (int s = first; s < first + length; ++s) {
            for (int i = 0; i < tiling->atoms[CKRT_M]; ++i) {
                for (int j = 0; j < tiling->atoms[CKRT_N]; ++j) {
                    add_mma(plan, loop, &(Site){s, {i, j}}, s == 0);
                }
            }
        }
        add(loop, OP_COMMIT)->registers = (int16_t)registers;
        if (first == 0) {
            feeding_load_groups(plan, loop);
        }
        add(loop, OP_WAIT_MMAS)->number = 1;
        if (has_positions) {
            add(loop, OP_MOVE);
        }
        if (first == 0) {
            add_release(loop, -1);
        }
    }
}

/* Once the last atom has used its scales, those of the next K tile are loaded in their place. */
static void add_refills(const Plan *plan, Schedule *loop, const Site *site, int end) {
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        const ScaleOperand *scales = &plan->memory.scale_operands[index];
        const int other = 1 - scales->side;
        const int served = plan->tiling.k_blocks / scales->loads;
        if (scales->kind != OPERAND_POSITIONS && !scales->shared_k_tiles && end % served == 0 &&
            site->atom[other] + 1 == plan->tiling.atoms[other]) {
            LoopOp *load = site_add(loop, OP_SCALE_LOAD, site);
            describe_scales(load, plan, index, digits_size(&scales->map.element));
            load->k_block = (int16_t)(end - served);
            load->ahead = 1;
        }
    }
}

/* A chain of k-blocks divides a K tile, and never straddles two blocks of scales. */
static int chain_length(const Plan *plan) {
    const int k = min_int(problem_promoted_k(plan->problem), plan->target->fp8_sum_k);
    return (int)low_bit(plan->tiling.k_blocks | k / plan->tiling.k_block_size);
}

static Site site_of_chain(const Plan *plan, int chain) {
    const int *atoms = plan->tiling.atoms;
    return (Site){chain / atoms[CKRT_N] / atoms[CKRT_M] * chain_length(plan),
                  {chain / atoms[CKRT_N] % atoms[CKRT_M], chain % atoms[CKRT_N]}};
}

static void prepare_chain(const Plan *plan, Schedule *loop, int chain) {
    const Site site = site_of_chain(plan, chain);
    const Stretch stretch = {site.k_block, site.k_block + chain_length(plan), site.atom[CKRT_N],
                             site.atom[CKRT_N] + 1};
    if (site.atom[CKRT_M] == 0) {
        feeding_read(plan, loop, stretch);
        feeding_widen(plan, loop, stretch);
    }
}

/* Each chain is waited for and promoted, while other warps have the tensor cores. */
static void add_draining(const Plan *plan, Schedule *loop) {
    const Tiling *tiling = &plan->tiling;
    const int length = chain_length(plan);
    const int chains = tiling->k_blocks / length * tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N];
    const int16_t products = (int16_t)digits_size(&tiling->accumulators.element);
    prepare_chain(plan, loop, 0);
    for (int chain = 0; chain < chains; ++chain) {
        const Site site = site_of_chain(plan, chain);
        add(loop, OP_FENCE_MMAS);
        add_mma(plan, loop, &site, true)->registers = products;
        const int first = loop->count - 1;
        for (Site later = site; ++later.k_block < site.k_block + length;) {
            add_mma(plan, loop, &later, false);
        }
        add(loop, OP_COMMIT)->registers = (int16_t)(length * feeding_registers(plan));
        int shared[2];
        for (int side = CKRT_A; side <= CKRT_B; ++side) {
            shared[side] = feeding_share(plan, loop, OPERAND_BLOCK_SCALES, side, &site);
        }
        if (chain == 0) {
            feeding_load_groups(plan, loop);
        }
        if (chain + 1 < chains) {
            prepare_chain(plan, loop, chain + 1);
        } else {
            feeding_renew_blocks(plan, loop);
        }
        add(loop, OP_WAIT_MMAS);
        if (chain + 1 == chains) {
            add_release(loop, 0);
        }
        LoopOp *promotion = site_add(loop, OP_PROMOTE, &site);
        promotion->instructions = products;
        site_use(promotion, first);
        for (int side = CKRT_A; side <= CKRT_B; ++side) {
            if (shared[side] >= 0) {
                site_use(promotion, shared[side]);
            }
        }
        add_refills(plan, loop, &site, site.k_block + length);
    }
}

/* A promotion uses the scales that the iteration before loaded. */
static void link_scales(const Plan *plan, Schedule *loop, int position) {
    const LoopOp *load = &loop->operations[position];
    const int served = plan->tiling.k_blocks / plan->memory.scale_operands[load->number].loads;
    for (LoopOp *user = loop->operations; user < load; ++user) {
        if (user->kind == OP_PROMOTE && user->atom[load->operand] == load->atom[load->operand] &&
            user->k_block / served == load->k_block / served) {
            site_use(user, position - loop->count);
        }
    }
}

/* A chain reads its registers until the wait that ends it, which may lie in the next iteration. */
static void link_chain(Schedule *loop, int commit) {
    int later = 0;
    for (int i = commit + 1;; ++i) {
        LoopOp *operation = &loop->operations[i % loop->count];
        later += operation->kind == OP_COMMIT;
        if (operation->kind == OP_WAIT_MMAS && operation->number <= later) {
            site_use(operation, i < loop->count ? commit : commit - loop->count);
            return;
        }
    }
}

/* Names the values that come from earlier iterations, once the length of the list is known. */
static void link_iterations(const Plan *plan, Schedule *loop, int positions) {
    int released = 0;
    for (int i = 0; i < loop->count; ++i) {
        LoopOp *operation = &loop->operations[i];
        if (operation->kind == OP_SCALE_LOAD && operation->registers > 0) {
            link_scales(plan, loop, i);
        } else if (operation->kind == OP_SCALE_LOAD && !operation->implied) {
            const int turn = site_find(loop, OP_MOVE, operation->operand, &(Site){0});
            site_use(&loop->operations[turn], i - operation->ahead * loop->count);
        } else if (operation->kind == OP_COMMIT && operation->registers > 0) {
            link_chain(loop, i);
        } else if (operation->kind == OP_RELEASE) {
            released = operation->ahead;
            if (positions >= 0) {
                site_use(operation, positions + released * loop->count);
            }
        } else if (operation->kind == OP_GLOBAL_LOAD) {
            operation->ahead = (int16_t)(plan->choices.stages + released);
            site_use(&loop->operations[0], i - max_int(operation->ahead, 1) * loop->count);
        }
    }
}

bool schedule_specialised_loop(const Plan *plan, Schedule *loop) {
    enum { MOST_PER_MMA = 14, MOST_OTHERS = 16 };
    const Tiling *tiling = &plan->tiling;
    const int mmas = tiling->k_blocks * tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N];
    if (mmas > (MAX_OPERATIONS - MOST_OTHERS) / MOST_PER_MMA) {
        return false;
    }
    loop->count = 0;
    add(loop, OP_WAIT_LOADS);
    add(loop, OP_LOCATE);
    const int positions = add_positions(plan, loop);
    feeding_take_up_groups(plan, loop);
    if (plan->memory.promotes) {
        add_draining(plan, loop);
    } else {
        add_overlapping(plan, loop, positions >= 0);
    }
    if (pipeline_deferred_k_tiles(plan) > 0) {
        add(loop, OP_DEFERRED);
    }
    add(loop, OP_ADVANCE);
    link_iterations(plan, loop, positions);
    return true;
}
