#include "plan/multistage/multiplies.h"

#include "plan/passes.h"

/* On gfx950, the result of an MFMA this long needs 20 wait states. LLVM 22 looks back over only 19,
 * and so pads every gap but that one. */
enum { LONGEST_MFMA_CYCLES = 64 };

/* Where in the K tile an MMA is. */
typedef struct Site {
    int k_block;
    int atom[2];
} Site;

/* Finds a multiply's first MMA. Multiplies go chain by chain and row by row, but see Cut.in_place.
 */
static Site site_of(const Multiplies *multiplies, int number) {
    const Cut *cut = multiplies->cut;
    const int *atoms = multiplies->list->plan->tiling.atoms;
    const int height = cut->in_place ? cut->unit_rows : 1;
    const int strip = number / height;
    const int row = strip / atoms[CKRT_N] * height + number % height;
    return (Site){row / atoms[CKRT_M] * cut->depth, {row % atoms[CKRT_M], strip % atoms[CKRT_N]}};
}

/* Whether this is the first or the last MMA of its k-block that takes an operand's atom. */
static bool is_first(const Site *site, int operand) {
    return site->atom[1 - operand] == 0;
}

static bool is_last(const Plan *plan, const Site *site, int operand) {
    return site->atom[1 - operand] + 1 == plan->tiling.atoms[1 - operand];
}

static bool is_widened(const Plan *plan, int operand) {
    return plan->memory.sides[operand].lds_type != plan->problem->mma_types[operand];
}

static bool is_converted(const Plan *plan, int operand) {
    return is_widened(plan, operand) || plan_prescales(plan);
}

bool multiplies_need(const Multiplies *multiplies, int operand, int chain, int atom) {
    const Plan *plan = multiplies->list->plan;
    const int *atoms = plan->tiling.atoms;
    const int height = multiplies->cut->in_place ? multiplies->cut->unit_rows : 1;
    int last[2] = {atom, atom};
    last[1 - operand] = is_converted(plan, operand) ? 0 : atoms[1 - operand] - 1;
    const int row = chain * atoms[CKRT_M] + last[CKRT_M];
    return (row / height * atoms[CKRT_N] + last[CKRT_N]) * height + row % height >=
           multiplies->issued;
}

static LoopOp *add_at(List *list, LoopOpKind kind, int which, const Site *site) {
    LoopOp *operation = list_add(list, kind, which);
    operation->k_block = (int16_t)site->k_block;
    operation->atom[CKRT_M] = (int16_t)site->atom[CKRT_M];
    operation->atom[CKRT_N] = (int16_t)site->atom[CKRT_N];
    return operation;
}

static int fragment_at(const List *list, int operand, const Site *site) {
    return list_fragment(list, operand, site->k_block, site->atom[operand]);
}

/* One load of scales serves so many k-blocks. */
static int k_blocks_served(const Plan *plan, const ScaleOperand *scales) {
    return plan->tiling.k_blocks / scales->loads;
}

/* Finds the first MMA that takes the same scales as this one. */
static Site first_served(const Plan *plan, const ScaleOperand *scales, Site site) {
    site.k_block -= site.k_block % k_blocks_served(plan, scales);
    site.atom[scales->side] -= site.atom[scales->side] % plan_atoms_served(plan, scales);
    return site;
}

/* Scales that are in use for most of the K tile would be needed as soon as they were loaded again.
 * They get a second set of registers, and are loaded a whole K tile ahead. */
static bool loads_early(const Multiplies *multiplies, const ScaleOperand *scales) {
    const Cut *cut = multiplies->cut;
    const bool soon_read = scales->buffer.chunks && scales->side == CKRT_B;
    return scales->loads == 1 && schedule_user_of(scales) != OP_MMA && !soon_read &&
           (scales->side == CKRT_B || cut->chains > 1 || cut->units == 1);
}

static void load_scales(List *list, int index, const Site *site, int ahead, bool early) {
    LoopOp *load = add_at(list, OP_SCALE_LOAD, index, site);
    if (list->plan->memory.scale_operands[index].buffer.chunks) {
        load->kind = OP_LDS_READ;
        load->vector = 0;
    }
    load->ahead = (int16_t)ahead;
    load->early = early;
    list_define(list, VARIABLE_SCALES + index, fragment_at(list, load->operand, site));
}

void multiplies_read_scales(List *list) {
    const LoopOp read = *list_last(list);
    const Site site = {read.k_block, {read.atom[CKRT_M], read.atom[CKRT_N]}};
    for (int index = 0; index < list->plan->memory.scale_operand_count; ++index) {
        const ScaleOperand *scales = &list->plan->memory.scale_operands[index];
        if (scales->side == read.operand && plan_reads_with_fragments(list->plan, scales)) {
            load_scales(list, index, &site, read.ahead, read.early);
            list_last(list)->pinned = read.pinned;
        }
    }
}

/* The iteration after a refill reads its window, a K tile ahead, so it precedes the barrier. */
static void refill_buffers(List *list) {
    const Memory *memory = &list->plan->memory;
    for (int index = 0; index < memory->scale_operand_count; ++index) {
        if (memory->scale_operands[index].buffer.chunks) {
            list_add(list, OP_REFILL, index);
        }
    }
}

/* Starts the loads that have a whole iteration to arrive. */
static void load_ahead(const Multiplies *multiplies) {
    List *list = multiplies->list;
    const Plan *plan = list->plan;
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        const ScaleOperand *scales = &plan->memory.scale_operands[index];
        const int atoms = loads_early(multiplies, scales) ? plan->tiling.atoms[scales->side] : 0;
        for (int atom = 0; atom < atoms; atom += plan_atoms_served(plan, scales)) {
            load_scales(list, index, &(Site){0, {atom, atom}}, 1, true);
        }
    }
}

/* Positions leave their queue before their first MMA, and those of a later K tile join it. */
static void dequeue_positions(const Multiplies *multiplies, const Site *site) {
    List *list = multiplies->list;
    const Plan *plan = list->plan;
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        const ScaleOperand *scales = &plan->memory.scale_operands[index];
        const int depth = plan_queue_depth(plan, scales);
        if (depth > 0 && is_first(site, scales->side)) {
            const int fragment = fragment_at(list, scales->side, site);
            const bool ordered = plan->choices.scheduler == SCHEDULER_INTRAWAVE;
            add_at(list, OP_DEQUEUE, index, site)->pinned = ordered;
            list_use(list, VARIABLE_QUEUED, fragment);
            list_define(list, VARIABLE_SCALES + index, fragment);
            add_at(list, OP_SCALE_LOAD, index, site)->ahead = (int16_t)depth;
            list_last(list)->pinned = ordered;
            list_define(list, VARIABLE_QUEUED, fragment);
        }
    }
}

/* The last operation takes the scales that go with its kind. Those that it is the last to need are
 * loaded again. `site` is that of its last k-block. */
static void take_scales(const Multiplies *multiplies, const Site *site) {
    List *list = multiplies->list;
    const Plan *plan = list->plan;
    const LoopOp *user = list_last(list);
    const bool converts = user->kind == OP_CONVERT;
    Site firsts[MAX_SCALE_OPERANDS];
    unsigned spent = 0;
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        const ScaleOperand *scales = &plan->memory.scale_operands[index];
        const int side = scales->side;
        if (!schedule_takes_scales(user, scales)) {
            continue;
        }
        firsts[index] = first_served(plan, scales, *site);
        list_use(list, VARIABLE_SCALES + index, fragment_at(list, side, &firsts[index]));
        if ((converts || is_last(plan, site, side)) && !loads_early(multiplies, scales) &&
            plan_queue_depth(plan, scales) == 0 && !plan_reads_with_fragments(plan, scales) &&
            (site->k_block + 1) % k_blocks_served(plan, scales) == 0 &&
            (site->atom[side] + 1) % plan_atoms_served(plan, scales) == 0) {
            spent |= 1u << index;
        }
    }
    for (int index = 0; index < MAX_SCALE_OPERANDS; ++index) {
        if (spent >> index & 1) {
            load_scales(list, index, &firsts[index], 1, false);
        }
    }
}

/* Each product of a scale of A and one of B is worked out once, by the first promotion to need it.
 */
static int scale_products(const Plan *plan, const Site *site) {
    int count = 1;
    int factors = 0;
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        const ScaleOperand *scales = &plan->memory.scale_operands[index];
        if (scales->kind == OPERAND_BLOCK_SCALES) {
            const bool first = site->atom[scales->side] % plan_atoms_served(plan, scales) == 0;
            count *= first ? digits_size(&scales->map.element) : 0;
            ++factors;
        }
    }
    return factors > 1 ? count : 0;
}

static int buffer_of(const Multiplies *multiplies, int number) {
    return number % (multiplies->cut->lag + 1);
}

/* Promotes the products of the multiplies before `end`. */
static void promote_until(Multiplies *multiplies, int end) {
    List *list = multiplies->list;
    for (; list->plan->memory.promotes && multiplies->promoted < end; ++multiplies->promoted) {
        Site site = site_of(multiplies, multiplies->promoted);
        if (list->plan->choices.scheduler == SCHEDULER_INTRAWAVE) {
            list_last(list)->pinned = true;
        }
        LoopOp *promotion = add_at(list, OP_PROMOTE, 0, &site);
        promotion->number = (int16_t)buffer_of(multiplies, multiplies->promoted);
        promotion->instructions =
            (int16_t)(promotion->instructions + scale_products(list->plan, &site));
        /* Otherwise clang adds later, and keeps all products until then. */
        promotion->holds = instruction_is_amds(&list->plan->choices.mma);
        list_use(list, VARIABLE_PRODUCTS, promotion->number);
        site.k_block += multiplies->cut->depth - 1;
        take_scales(multiplies, &site);
    }
}

/* The older of a SIMD's waves issues first, so a long run of its vector instructions would leave
 * the matrix unit idle. For so long, it yields to a wave that has MMAs to issue. */
static void set_yielding(List *list, bool yields) {
    const Plan *plan = list->plan;
    if (list->yielding == yields || plan->choices.mma.family != FAMILY_MFMA ||
        plan->choices.scheduler != SCHEDULER_INTRAWAVE ||
        plan->tiling.waves <= plan->target->simds) {
        return;
    }
    list_add_priority(list, !yields);
    list->yielding = yields;
}

/* Before a group's first MMA, its scales are checked. The accumulators may change there, so no
 * products may be waiting. */
static void add_rescale(Multiplies *multiplies, const Site *site) {
    List *list = multiplies->list;
    const Plan *plan = list->plan;
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        const ScaleOperand *scales = &plan->memory.scale_operands[index];
        if (scales->kind == OPERAND_GROUP_SCALES && problem_rescales(plan->problem) &&
            site->k_block % k_blocks_served(plan, scales) == 0) {
            const int last_column = plan->tiling.atoms[CKRT_N] - 1;
            promote_until(multiplies, multiplies->issued);
            set_yielding(list, true);
            add_at(list, OP_RESCALE, CKRT_B, site);
            list_use(list, VARIABLE_SCALES + index,
                     list_fragment(list, CKRT_B, site->k_block, last_column));
        }
    }
}

static void convert(const Multiplies *multiplies, int operand, const Site *site) {
    List *list = multiplies->list;
    const int fragment = fragment_at(list, operand, site);
    const bool widened = is_widened(list->plan, operand);
    if (widened) {
        set_yielding(list, true);
        add_at(list, OP_CONVERT, operand, site)->holds = list->yielding;
        list_use(list, VARIABLE_FRAGMENT, fragment);
        list_define(list, VARIABLE_CONVERTED, fragment);
        take_scales(multiplies, site);
    }
    if (plan_prescales(list->plan)) {
        add_at(list, OP_PRESCALE, operand, site);
        list_use(list, widened ? VARIABLE_CONVERTED : VARIABLE_FRAGMENT, fragment);
        list_define(list, VARIABLE_CONVERTED, fragment);
    }
}

static void add_mma(const Multiplies *multiplies, const Site *site) {
    List *list = multiplies->list;
    const Plan *plan = list->plan;
    const bool ordered = plan->choices.scheduler == SCHEDULER_INTRAWAVE;
    const bool b_converted = is_converted(plan, CKRT_B);
    const bool reloads = plan->memory.sides[CKRT_B].route == ROUTE_PACKED &&
                         (b_converted ? is_first(site, CKRT_B) : is_last(plan, site, CKRT_B));
    set_yielding(list, false);
    LoopOp *mma = add_at(list, OP_MMA, 0, site);
    /* A load that went first would need other registers, and then a move. */
    mma->holds = ordered && ((reloads && !b_converted) || multiplies->cut->lag > 0 ||
                             (multiplies->cut->in_place && is_last(plan, site, CKRT_B)));
    mma->pinned = mma->holds;
    /* Otherwise clang sinks a WMMA below any branch in the loop, and keeps its fragments so long.
     */
    mma->holds |=
        plan->choices.mma.family == FAMILY_WMMA && plan->choices.scheduler != SCHEDULER_DEFAULT;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        list_use(list, is_converted(plan, operand) ? VARIABLE_CONVERTED : VARIABLE_FRAGMENT,
                 fragment_at(list, operand, site));
    }
    if (plan->memory.promotes) {
        mma->number = (int16_t)buffer_of(multiplies, multiplies->issued);
        mma->starts = site->k_block % multiplies->cut->depth == 0;
        mma->padded = plan->choices.mma.family == FAMILY_MFMA &&
                      plan->choices.mma.cycles >= LONGEST_MFMA_CYCLES &&
                      (site->k_block + 1) % multiplies->cut->depth == 0;
        if (!mma->starts) {
            list_use(list, VARIABLE_PRODUCTS, mma->number);
        }
        list_define(list, VARIABLE_PRODUCTS, mma->number);
    }
    take_scales(multiplies, site);
    if (reloads) {
        add_at(list, OP_PACKED_LOAD, CKRT_B, site)->ahead = 1;
        list_define(list, VARIABLE_FRAGMENT, fragment_at(list, CKRT_B, site));
    }
}

void multiplies_add(Multiplies *multiplies) {
    const Plan *plan = multiplies->list->plan;
    const Cut *cut = multiplies->cut;
    const int all = cut->chains * plan->tiling.atoms[CKRT_M] * plan->tiling.atoms[CKRT_N];
    Site site = site_of(multiplies, multiplies->issued);
    if (multiplies->issued == 0) {
        refill_buffers(multiplies->list);
        load_ahead(multiplies);
    }
    if (is_first(&site, CKRT_A) && is_first(&site, CKRT_B)) {
        add_rescale(multiplies, &site);
    }
    for (int i = 0; i < cut->depth; ++i, ++site.k_block) {
        for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
            if (is_first(&site, operand)) {
                convert(multiplies, operand, &site);
            }
        }
        dequeue_positions(multiplies, &site);
        add_mma(multiplies, &site);
    }
    ++multiplies->issued;
    promote_until(multiplies, multiplies->issued == all ? all : multiplies->issued - cut->lag);
}
