/* Sets the values for the multistage loop: its copies, and the planner's operations. */
#include "emit/kernel/values.h"
#include "plan/multistage/schedule.h"
#include "plan/passes.h"

enum { MOST_LDS_OFFSET = 65536 /* of an AMD instruction */ };

typedef struct Printing {
    const KernelValues *values;
    Value *copies[2][2]; /* by operand and half */
} Printing;

/* There is one copy for each half of each operand that passes through LDS. */
static void set_copies(Printing *printing, Value *pipeline) {
    const KernelValues *values = printing->values;
    Value *copied = value_set_list(pipeline, "copied");
    Value *copies = value_set_list(pipeline, "copies");
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &values->plan->memory.sides[operand];
        if (side->route == ROUTE_PACKED) {
            continue;
        }
        Value *own = value_set_list(values->operands[operand], "copies");
        value_push(copied, values->operands[operand]);
        for (int half = 0; half < side->halves; ++half) {
            Value *copy = printing->copies[operand][half] = value_push_record(copies);
            value_push(own, copy);
            value_set(copy, "side", values->operands[operand]);
            value_set_format(copy, "name", "copy_%c%s", "ab"[operand], half ? "_right" : "");
            value_set_int(copy, "half", half);
        }
    }
}

/* Sets the variable that holds an operand's scales at this operation's k-block and atom. */
static void set_scales(const KernelValues *values, Value *record, const LoopOp *operation,
                       int index) {
    const Plan *plan = values->plan;
    const ScaleOperand *scales = &plan->memory.scale_operands[index];
    const int atom = operation->atom[scales->side];
    value_set_string(record, "name", values_scales_name(scales));
    value_set_int(record, "index", operation->k_block * scales->loads / plan->tiling.k_blocks);
    value_set_int(record, "atom", atom - atom % plan_atoms_served(plan, scales));
}

/* An MMA takes its scales in the order of the instruction's operands, and others A's first. */
static void set_taken_scales(const KernelValues *values, Value *value, const LoopOp *operation) {
    const Plan *plan = values->plan;
    const int first = operation->kind == OP_MMA ? plan_first(&plan->choices) : CKRT_A;
    Value *list = value_set_list(value, "scales");
    for (int side = 0; side < 2; ++side) {
        for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
            const ScaleOperand *scales = &plan->memory.scale_operands[index];
            if (scales->side == (first ^ side) && schedule_takes_scales(operation, scales)) {
                set_scales(values, value_push_record(list), operation, index);
            }
        }
    }
}

/* Sets the variable that a read or a load defines. */
static void set_variable(const KernelValues *values, Value *value, const LoopOp *operation) {
    Value *variable = value_set_record(value, "variable");
    if (operation->of_scales) {
        set_scales(values, variable, operation, operation->number);
        return;
    }
    value_set_string(variable, "name", operation->operand == CKRT_A ? "a" : "b");
    value_set_int(variable, "index", operation->k_block);
    value_set_int(variable, "atom", operation->atom[operation->operand]);
}

static void push_operation(const Printing *printing, Value *list, const Schedule *schedule,
                           int position) {
    const KernelValues *values = printing->values;
    const LoopOp *operation = &schedule->operations[position];
    const LoopOpKind kind = operation->kind;
    Value *value = values_push_operation(values, list, operation);
    value_set_bool(value, "pinned", operation->pinned);
    value_set_bool(value, "spaced", position > 0 && schedule_starts_waiting(schedule, position));
    value_set_bool(value, "spare", operation->spare);
    value_set_bool(value, "early", operation->early);
    value_set_bool(value, "padded", operation->padded);
    value_set_bool(value, "holds", operation->holds);
    value_set_bool(value, "buffered",
                   operation->of_scales &&
                       values->plan->memory.scale_operands[operation->number].buffer.chunks);
    value_set_bool(value, "queued", schedule_queue_depth(values->plan, operation) > 0);
    if (kind == OP_GLOBAL_LOAD || (kind == OP_LDS_WRITE && !operation->of_scales)) {
        const int accesses = plan_accesses(&values->plan->memory.sides[operation->operand]);
        const int half = operation->number >= accesses;
        value_set(value, "copy", printing->copies[operation->operand][half]);
        value_set_int(value, "access", operation->number - half * accesses);
        return;
    }
    set_variable(values, value,
                 kind == OP_MOVE ? &schedule->operations[operation->inputs[0]] : operation);
    set_taken_scales(values, value, operation);
}

static void set_operations(const Printing *printing, Value *list, const Schedule *schedule) {
    for (int i = 0; i < schedule->count; ++i) {
        push_operation(printing, list, schedule, i);
    }
}

/* Says which variables need a second set for early values, and how many products there are. */
static void set_variables(const KernelValues *values, Value *pipeline, const Schedule *loop) {
    bool early[2 + MAX_SCALE_OPERANDS] = {false};
    int products = 0;
    int farthest = 0;
    for (const LoopOp *operation = loop->operations; operation < loop->operations + loop->count;
         ++operation) {
        early[operation->of_scales ? 2 + operation->number : operation->operand] |=
            operation->early;
        farthest = max_int(farthest, operation->kind == OP_LOCATE ? operation->ahead : 0);
        if (operation->kind == OP_PROMOTE && operation->number >= products) {
            products = operation->number + 1;
        }
    }
    value_set_int(pipeline, "farthest", farthest);
    value_set_int(pipeline, "products", products);
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        value_set_bool(values->operands[operand], "early", early[operand]);
    }
    for (int index = 0; index < values->plan->memory.scale_operand_count; ++index) {
        value_set_bool(values->scale_operands[index], "early", early[2 + index]);
    }
}

/* For the sake of a rare branch that changes the accumulators, clang may copy them out of their own
 * registers where the loop starts again. If two paths lead there, it counts the wait states along
 * the longer. */
static bool may_read_accumulators(const Plan *plan) {
    const bool apart = plan->target->separate_accumulators || plan->registers.uses_agprs;
    return apart && (problem_rescales(plan->problem) || plan_prescales(plan));
}

void values_set_multistage(const KernelValues *values) {
    const Plan *plan = values->plan;
    Value *pipeline = values->pipeline;
    Printing printing = {.values = values};
    Schedule *loop = ARENA_NEW(values->arena, Schedule, 1);
    Schedule *prologue = ARENA_NEW(values->arena, Schedule, 1);
    schedule_loop(plan, loop);
    schedule_prologue(plan, loop, prologue);
    const int unroll = plan_unroll(plan);
    value_set_string(pipeline, "scheduler",
                     key_info(KEY_SCHEDULER)->choices[plan->choices.scheduler]);
    value_set_bool(pipeline, "far_stages", unroll > 1 && plan->memory.lds_bytes > MOST_LDS_OFFSET);
    value_set_bool(pipeline, "halves_k",
                   plan->problem->sparse != SPARSE_NONE || plan->problem->types[CKRT_A]->bits < 8 ||
                       plan->problem->types[CKRT_B]->bits < 8);
    /* Sparse tiles come in finer steps, and a wave's odd count of atoms lengthens the epilogue. */
    value_set_bool(pipeline, "scalar_tile",
                   plan->problem->sparse != SPARSE_NONE && plan->memory.sides[CKRT_B].buffer);
    value_set_bool(pipeline, "hides_count", unroll > 1 && plan->problem->fixed[CKRT_K]);
    value_set_bool(pipeline, "awaits_mma", may_read_accumulators(plan));
    value_set_int(pipeline, "unroll", unroll);
    set_copies(&printing, pipeline);
    set_variables(values, pipeline, loop);
    set_operations(&printing, value_set_list(pipeline, "prologue"), prologue);
    set_operations(&printing, value_set_list(pipeline, "body"), loop);
}
