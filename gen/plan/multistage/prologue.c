/* Derives the prologue from the loop. It does what the iterations before the first would have done
 * for the first K tiles, in the same order, so the loop's waits count rightly from the start. */
#include "plan/multistage/phases.h"
#include "plan/multistage/schedule.h"

#include <assert.h>

typedef struct Prologue {
    const Plan *plan;
    const Schedule *loop;
    Schedule *schedule;
    bool ordered; /* The compiler takes hints. */
} Prologue;

/* LDS holds far fewer accesses in all of its stages than a list has room for. */
static LoopOp *add(const Prologue *prologue, LoopOp operation, int k_tile) {
    Schedule *schedule = prologue->schedule;
    assert(schedule->count < MAX_OPERATIONS);
    operation.ahead = (int16_t)k_tile;
    operation.input_count = 0;
    operation.spare = operation.early = operation.pinned = false;
    schedule->operations[schedule->count] = operation;
    return &schedule->operations[schedule->count++];
}

/* Loads or writes the first windows of each buffer of scales. Their addresses take long to work
 * out, so they are loaded while the first K tile is on its way. */
static void start_buffers(const Prologue *prologue, LoopOpKind kind) {
    const Schedule *loop = prologue->loop;
    Schedule *schedule = prologue->schedule;
    for (int i = 0; i < loop->count; ++i) {
        if (loop->operations[i].kind == OP_REFILL) {
            schedule->operations[schedule->count - 1].pinned = prologue->ordered;
            add(prologue, loop->operations[i], 0)->kind = kind;
        }
    }
}

/* Adds the operations of a kind that reach a K tile before the loop does. */
static void replay(const Prologue *prologue, LoopOpKind kind, int k_tile) {
    const Schedule *loop = prologue->loop;
    for (int ahead = prologue->plan->choices.stages + 2; ahead > k_tile; --ahead) {
        for (int i = 0; i < loop->count; ++i) {
            if (loop->operations[i].kind == kind && loop->operations[i].ahead == ahead) {
                add(prologue, loop->operations[i], k_tile);
            }
        }
    }
}

/* The first K tile's positions are loaded with the scales, and those behind them here. */
static void fill_queues(const Prologue *prologue, int k_tile) {
    const Schedule *loop = prologue->loop;
    for (const LoopOp *load = loop->operations; load < loop->operations + loop->count; ++load) {
        if (k_tile > 0 && load->kind == OP_SCALE_LOAD &&
            schedule_queue_depth(prologue->plan, load) > k_tile) {
            add(prologue, *load, k_tile);
        }
    }
}

/* The accumulators are cleared while the first loads are on their way, and not after them. */
static void clear(const Prologue *prologue) {
    if (prologue->ordered) {
        add(prologue, (LoopOp){.kind = OP_CLEAR}, 0);
    }
}

static void start_async(const Prologue *prologue) {
    const Plan *plan = prologue->plan;
    const Schedule *schedule = prologue->schedule;
    for (int k_tile = 0; k_tile < plan->choices.stages; ++k_tile) {
        fill_queues(prologue, k_tile);
        const int before = schedule->count;
        replay(prologue, OP_GLOBAL_LOAD, k_tile);
        if (schedule->count > before && plan_counts_groups(plan)) {
            add(prologue, (LoopOp){.kind = OP_COMMIT}, k_tile);
        }
        if (k_tile == 0) {
            start_buffers(prologue, OP_SCALE_LOAD);
        }
    }
    int in_flight = 0;
    for (int i = 0; i < schedule->count; ++i) {
        const LoopOp *operation = &schedule->operations[i];
        in_flight += operation->ahead > 0 ? schedule_counted_loads(plan, operation) : 0;
    }
    clear(prologue);
    add(prologue, (LoopOp){.kind = OP_WAIT_LOADS}, 0)->number =
        (int16_t)(in_flight < MOST_IN_FLIGHT ? in_flight : MOST_IN_FLIGHT);
}

/* An access is loaded again as soon as it is written, unless the first iteration does that. */
static void start_through_registers(const Prologue *prologue) {
    const Schedule *loop = prologue->loop;
    replay(prologue, OP_GLOBAL_LOAD, 0);
    start_buffers(prologue, OP_SCALE_LOAD);
    clear(prologue);
    for (int i = 0; i < loop->count; ++i) {
        const LoopOp *write = &loop->operations[i];
        if (write->kind == OP_LDS_WRITE) {
            add(prologue, *write, 0)->pinned = prologue->ordered;
            if (write->inputs[0] < 0) {
                add(prologue, loop->operations[loop->count + write->inputs[0]], 1);
            }
        }
    }
}

void schedule_prologue(const Plan *plan, const Schedule *loop, Schedule *schedule) {
    const Prologue prologue = {plan, loop, schedule, plan->choices.scheduler != SCHEDULER_DEFAULT};
    schedule->count = 0;
    replay(&prologue, OP_SCALE_LOAD, 0);
    replay(&prologue, OP_PACKED_LOAD, 0);
    (plan_is_async(plan) ? start_async : start_through_registers)(&prologue);
    start_buffers(&prologue, OP_LDS_WRITE);
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        if (plan_mends(plan, operand)) {
            add(&prologue, (LoopOp){.kind = OP_MEND, .operand = (int16_t)operand}, 0);
        }
    }
    add(&prologue, (LoopOp){.kind = OP_BARRIER}, 0);
    replay(&prologue, OP_LDS_READ, 0);
}
