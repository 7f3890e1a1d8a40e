#include "plan/multistage/list.h"

#include "plan/multistage/queries.h"
#include "plan/passes.h"

#include <string.h>

enum { WORD_BYTES = 4, PRESCALE_INSTRUCTIONS = 12, VOTE_INSTRUCTIONS = 7 /* for each scale */ };

static int words_of(int bytes) {
    return ceil_div(bytes, WORD_BYTES);
}

static void set_size(LoopOp *blank, int instructions, int bytes, int vector, int registers) {
    blank->instructions = (int16_t)instructions;
    blank->bytes = (int16_t)bytes;
    blank->vector = (int16_t)vector;
    blank->registers = (int16_t)registers;
}

static void size_copy(List *list, int operand) {
    const Plan *plan = list->plan;
    const Side *side = &plan->memory.sides[operand];
    const Copy *copy = &side->copy;
    if (side->route == ROUTE_PACKED) {
        return;
    }
    /* On the route of elements, one access stands for the whole K tile, and nothing waits. */
    const bool whole = side->route == ROUTE_ELEMENTS;
    const ElementType *stored = plan->problem->types[operand];
    const int loads = copy->depth * (whole ? copy->accesses : 1);
    const int elements = loads * copy->load_bytes * 8 / stored->bits;
    const int address = side->buffer ? 0 : 4;
    const bool transposes = side->mn_major != side->lds_mn_major;
    set_size(&list->blanks[OP_GLOBAL_LOAD][operand], loads, copy->load_bytes, loads * address,
             side->route == ROUTE_REGISTERS ? loads * words_of(copy->load_bytes) : 0);
    set_size(&list->blanks[OP_LDS_WRITE][operand],
             whole ? loads : plan_access_writes(plan, operand), copy->write_bytes,
             side->lds_type != stored
                 ? plan_converting_instructions(plan, operand, stored, elements)
             : transposes && stored->bits < 32 ? elements / 2
                                               : 0,
             0);
}

static void size_fragment(List *list, int operand) {
    const Plan *plan = list->plan;
    const Side *side = &plan->memory.sides[operand];
    const int reads = digits_size(&side->reader.reads);
    const int elements = plan_fragment_elements(plan, operand);
    const int wide = words_of(elements * plan->problem->mma_types[operand]->bits / 8);
    set_size(&list->blanks[side->route == ROUTE_PACKED ? OP_PACKED_LOAD : OP_LDS_READ][operand],
             reads, side->reader.bytes, 0, reads * words_of(side->reader.bytes));
    set_size(&list->blanks[OP_CONVERT][operand], plan_widening_instructions(plan, operand), 0, 0,
             wide);
    set_size(&list->blanks[OP_PRESCALE][operand], PRESCALE_INSTRUCTIONS, 0, 0, wide);
}

static void size_scales(List *list, int index) {
    const ScaleOperand *scales = &list->plan->memory.scale_operands[index];
    const int rows = digits_size(&scales->map.element);
    const bool grouped = scales->kind == OPERAND_GROUP_SCALES;
    const int loads = rows * (1 + scales->zeros);
    const bool queued = plan_queue_depth(list->plan, scales) > 0;
    LoopOp *blank = &list->blanks[OP_SCALE_LOAD][index];
    const int bytes = scales->kind == OPERAND_POSITIONS
                          ? WORD_BYTES
                          : type_bytes(list->plan->problem->scales[scales->side].type);
    set_size(blank, loads, bytes, queued ? 0 : loads, queued ? 0 : loads);
    blank->operand = (int16_t)scales->side;
    blank->number = (int16_t)index;
    blank->of_scales = true;
    LoopOp *dequeue = &list->blanks[OP_DEQUEUE][index];
    *dequeue = *blank;
    dequeue->kind = OP_DEQUEUE;
    set_size(dequeue, loads, 0, 0, loads);
    LoopOp *refill = &list->blanks[OP_REFILL][index];
    *refill = *blank;
    refill->kind = OP_REFILL;
    set_size(refill, 0, 0, 0, 0);
    if (grouped) {
        set_size(&list->blanks[OP_RESCALE][CKRT_B],
                 (scales->zeros ? VOTE_INSTRUCTIONS : 2) * rows * list->plan->tiling.atoms[CKRT_N],
                 0, 0, 0);
    }
}

static void size_multiply(List *list) {
    const Plan *plan = list->plan;
    const Instruction *mma = &plan->choices.mma;
    const int elements = digits_size(&plan->tiling.accumulators.element);
    const int side_by_side =
        plan->tiling.atom[CKRT_M] * plan->tiling.atom[CKRT_N] / mma->m / mma->n;
    const int terms = 1 + problem_promotes_zeros(plan->problem, CKRT_A) +
                      problem_promotes_zeros(plan->problem, CKRT_B);
    set_size(&list->blanks[OP_MMA][0], terms * plan->tiling.parts * side_by_side, 0, 0,
             plan->memory.promotes ? terms * elements : 0);
    /* Integer products are converted first. */
    set_size(&list->blanks[OP_PROMOTE][0], terms * elements * (mma->d == TYPE_I32 ? 2 : 1), 0, 0,
             0);
}

bool list_start(List *list, const Plan *plan, int accesses, Schedule *schedule) {
    const Tiling *tiling = &plan->tiling;
    list->plan = plan;
    list->schedule = schedule;
    list->overflowed = list->yielding = false;
    list->fragments = tiling->k_blocks * (tiling->atoms[CKRT_M] + tiling->atoms[CKRT_N]);
    schedule->count = 0;
    const int variables = max_int(max_int(list->fragments, accesses), MAX_PRODUCTS);
    if (variables > MAX_OPERATIONS) {
        return false;
    }
    for (int kind = 0; kind < VARIABLE_KINDS; ++kind) {
        memset(list->latest[kind], -1, (size_t)variables * sizeof **list->latest);
    }
    for (int kind = 0; kind < OP_KINDS; ++kind) {
        for (int which = 0; which < MAX_SCALE_OPERANDS; ++which) {
            list->blanks[kind][which] =
                (LoopOp){.kind = (LoopOpKind)kind, .operand = (int16_t)which};
        }
    }
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        size_copy(list, operand);
        size_fragment(list, operand);
    }
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        size_scales(list, index);
    }
    size_multiply(list);
    return true;
}

/* A full list has its last operation overwritten, so that only list_finish() need ask. */
LoopOp *list_add(List *list, LoopOpKind kind, int which) {
    Schedule *schedule = list->schedule;
    list->overflowed |= schedule->count == MAX_OPERATIONS;
    schedule->count += !list->overflowed;
    LoopOp *operation = list_last(list);
    *operation = list->blanks[kind][which];
    return operation;
}

LoopOp *list_last(List *list) {
    return &list->schedule->operations[list->schedule->count - 1];
}

void list_pin_last(List *list) {
    if (list->schedule->count > 0) {
        list_last(list)->pinned = true;
    }
}

void list_add_priority(List *list, int level) {
    list_pin_last(list);
    list_add(list, OP_PRIORITY, 0)->number = (int16_t)level;
    list_pin_last(list);
}

int list_fragment(const List *list, int operand, int k_block, int atom) {
    const int *atoms = list->plan->tiling.atoms;
    return k_block * (atoms[CKRT_M] + atoms[CKRT_N]) + operand * atoms[CKRT_M] + atom;
}

/* Until list_finish(), a negative input names a variable. */
void list_use(List *list, int kind, int variable) {
    LoopOp *operation = list_last(list);
    const int latest = list->latest[kind][variable];
    operation->inputs[operation->input_count++] =
        (int16_t)(latest >= 0 ? latest : -1 - (kind * MAX_OPERATIONS + variable));
}

void list_define(List *list, int kind, int variable) {
    if (!list_last(list)->early) {
        list->latest[kind][variable] = (int16_t)(list->schedule->count - 1);
    }
}

/* Where the body is unrolled twice, its copies swap their registers and nothing moves. */
static void add_move(List *list, int position, bool swapped) {
    const LoopOp early = list->schedule->operations[position];
    LoopOp *move = list_add(list, OP_MOVE, early.operand);
    move->instructions = (int16_t)(swapped ? 0 : early.registers);
    move->registers = early.registers;
    move->ahead = early.ahead;
    move->inputs[move->input_count++] = (int16_t)position;
    list_define(list, early.of_scales ? VARIABLE_SCALES + early.number : VARIABLE_FRAGMENT,
                list_fragment(list, early.operand, early.k_block, early.atom[early.operand]));
}

bool list_finish(List *list) {
    Schedule *schedule = list->schedule;
    const int fetched = schedule->count;
    const bool swapped = plan_unroll(list->plan) % 2 == 0;
    for (int i = 0; i < fetched; ++i) {
        if (schedule->operations[i].early) {
            add_move(list, i, swapped);
        }
    }
    for (int i = 0; i < fetched; ++i) {
        LoopOp *operation = &schedule->operations[i];
        for (int16_t *input = operation->inputs; input < operation->inputs + operation->input_count;
             ++input) {
            const int named = -1 - *input;
            if (named >= 0) {
                const int back = max_int(1, schedule_queue_depth(list->plan, operation));
                *input = (int16_t)(list->latest[named / MAX_OPERATIONS][named % MAX_OPERATIONS] -
                                   back * schedule->count);
            }
        }
    }
    return !list->overflowed;
}
