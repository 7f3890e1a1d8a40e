#include "model/workload.h"

#include "plan/multistage/schedule.h"
#include "plan/passes.h"
#include "plan/specialised/schedule.h"

#include <math.h>

enum {
    ISSUE_CYCLES = 4, /* These two only place operations within an iteration. */
    LDS_READ_CYCLES = 96,
    ELEMENTS_AT_ONCE = 4, /* The fallback has so many loads in flight. */
};

bool model_loop(const Plan *plan, Schedule *loop) {
    return (plan->loop == LOOP_SPECIALISED ? schedule_specialised_loop : schedule_loop)(plan, loop);
}

typedef struct Walk {
    const Plan *plan;
    const Schedule *loop;
    Workload work;
    /* This is when each operation starts, in a wave that waits for nothing but its own MMAs. */
    int32_t starts[MAX_OPERATIONS];
    int32_t period;
} Walk;

/* Where a copy's last pass has more rows than are left, the waves beyond them move nothing. */
static double used_share(const Copy *copy) {
    const int passed = aligned_up(copy->lines, max_int(copy->pass_lines, 1));
    return copy->overhangs ? (double)copy->lines / passed : 1;
}

/* A row shorter than a cache line fetches all of that, or by TMA half of it. TMA takes a
 * panel's rows one by one, however narrow they are. */
static void count_copy(const Plan *plan, const LoopOp *load, Workload *work) {
    const Side *side = &plan->memory.sides[load->operand];
    const Copy *copy = &side->copy;
    if (plan->loop == LOOP_SPECIALISED) {
        const double rows = (double)side->halves * copy->box_lines;
        work->own_bytes += rows * max_int(copy->line_bytes, CACHE_LINE_BYTES / 2);
        work->received_bytes += rows * (copy->sharers - 1) * copy->line_bytes;
        const bool gathered = load->operand == CKRT_A && plan_producer_gathers(plan);
        *(gathered ? &work->gathered_lines : &work->load_lines) +=
            rows * copy->panels / plan->tiling.waves;
        work->written_bytes += rows * copy->sharers * copy->line_bytes / plan->tiling.waves;
        return;
    }
    const double bytes =
        used_share(copy) * load->instructions * load->bytes * plan->target->wave_lanes;
    const double lines = bytes / min_int(copy->line_bytes, CACHE_LINE_BYTES);
    /* The L1 takes a wave's addresses at one rate, however little each lane loads. */
    work->loads += load->instructions;
    work->load_lines += fmax(lines, (double)load->instructions * plan->target->wave_lanes / 16);
    work->own_bytes += lines * CACHE_LINE_BYTES * plan->tiling.waves;
    work->written_bytes += side->route == ROUTE_ASYNC ? bytes : 0;
    work->round_trips +=
        side->route == ROUTE_ELEMENTS ? (double)load->instructions / ELEMENTS_AT_ONCE : 0;
}

/* Each row has its scales in cache lines of its own, and a wave loads an atom's. */
static double scale_lines(const Plan *plan, const ScaleOperand *scales) {
    const bool by_row = scales->block_rows == 1 && scales->kind != OPERAND_POSITIONS;
    return by_row ? plan->tiling.atom[scales->side] : 1;
}

/* An iteration has its share of a refill. */
static void count_refill(const Plan *plan, const ScaleOperand *scales, Workload *work) {
    enum { ACCESS_INSTRUCTIONS = 30 };
    const double share = 1.0 / scales->buffer.k_tiles;
    const double accesses = share * scales->buffer.accesses * (1 + scales->zeros);
    work->scale_loads += accesses;
    work->scale_lines += share * plan->choices.tile[scales->side] / plan->tiling.waves;
    work->vector += accesses * ACCESS_INSTRUCTIONS;
}

static void count(const Plan *plan, const LoopOp *operation, Workload *work) {
    const double instructions = operation->instructions;
    const double bytes = instructions * operation->bytes * plan->target->wave_lanes;
    const bool specialised = plan->loop == LOOP_SPECIALISED;
    work->vector += operation->vector;
    work->memory += operation->bytes > 0 && !operation->implied ? instructions : 0;
    switch (operation->kind) {
    case OP_GLOBAL_LOAD:
        count_copy(plan, operation, work);
        break;
    case OP_PACKED_LOAD:
        work->loads += instructions;
        work->load_lines += bytes / CACHE_LINE_BYTES;
        work->own_bytes += bytes * plan->tiling.waves / plan->choices.waves[CKRT_M];
        work->repeated_bytes +=
            bytes * plan->tiling.waves * (1 - 1.0 / plan->choices.waves[CKRT_M]);
        break;
    case OP_SCALE_LOAD: {
        const ScaleOperand *scales = &plan->memory.scale_operands[operation->number];
        const double share = 1.0 / max_int(scales->shared_k_tiles, 1);
        work->scale_loads += share * instructions;
        work->scale_lines += share * scale_lines(plan, scales);
        break;
    }
    case OP_REFILL:
        count_refill(plan, &plan->memory.scale_operands[operation->number], work);
        break;
    case OP_LDS_WRITE: {
        const double used = used_share(&plan->memory.sides[operation->operand].copy);
        work->written_bytes += used * bytes;
        work->written_words += used * instructions * (ceil_div(operation->bytes, 4) + 1);
        break;
    }
    case OP_LDS_READ:
        work->read_bytes[operation->operand] += bytes;
        break;
    case OP_MMA:
        work->mmas += instructions;
        work->matrix_cycles += instructions * plan->choices.mma.cycles;
        break;
    case OP_PROMOTE:
        work->vector += instructions;
        work->drains += specialised;
        work->drained_vector += specialised ? instructions : 0;
        break;
    case OP_BARRIER:
    case OP_RELEASE:
        ++work->barriers;
        break;
    default:
        work->vector += instructions;
        break;
    }
}

/* A value that was loaded early is only moved, but the wave has to wait for it there. */
static void follow_input(Walk *walk, int position, int input, int32_t *read_until) {
    const int count = walk->loop->count;
    const int back = input < 0 ? ceil_div(-input, count) : 0;
    const int source = input + back * count;
    const LoopOpKind kind = walk->loop->operations[source].kind;
    const int32_t gap = walk->starts[position] - walk->starts[source] + back * walk->period;
    if (kind == OP_LDS_READ && gap < LDS_READ_CYCLES) {
        /* One wait serves all reads that were under way. */
        const int32_t issued = walk->starts[position] - gap;
        if (issued >= *read_until) {
            walk->work.hasty_reads += 1 - (double)gap / LDS_READ_CYCLES;
            *read_until = walk->starts[position];
        }
    } else if (kind == OP_GLOBAL_LOAD || kind == OP_PACKED_LOAD || kind == OP_SCALE_LOAD) {
        Lead *lead = kind == OP_GLOBAL_LOAD   ? &walk->work.copies
                     : kind == OP_PACKED_LOAD ? &walk->work.packed
                                              : &walk->work.scales;
        const int iterations = back + (source < position);
        const double lost = iterations - (double)gap / walk->period;
        if (lead->iterations == 0 || iterations - lost < lead->iterations - lead->lost) {
            *lead = (Lead){iterations, lost};
        }
    }
}

/* The stretch after the last barrier goes on into the next iteration. Under pingpong, the other
 * group of waves multiplies throughout. */
static double write_cover(const Plan *plan, const Schedule *loop) {
    int first = loop->count - 1;
    while (first > 0 && loop->operations[first].kind != OP_BARRIER) {
        --first;
    }
    const bool throughout = plan->choices.scheduler == SCHEDULER_PINGPONG;
    int cover = 0;
    int stretch = 0;
    bool writes = throughout;
    for (int i = first + 1; i <= first + loop->count; ++i) {
        const LoopOp *operation = &loop->operations[i < loop->count ? i : i - loop->count];
        stretch += operation->kind == OP_MMA ? operation->instructions : 0;
        writes |= operation->kind == OP_LDS_WRITE;
        if (operation->kind == OP_BARRIER) {
            cover += writes ? stretch : 0;
            stretch = 0;
            writes = throughout;
        }
    }
    return (double)cover * plan->choices.mma.cycles;
}

Workload workload_of(const Plan *plan, const Schedule *loop) {
    Walk walk;
    walk.plan = plan;
    walk.loop = loop;
    walk.work = (Workload){0};
    int32_t now = 0;
    int32_t matrix_free = 0;
    for (int i = 0; i < loop->count; ++i) {
        const LoopOp *operation = &loop->operations[i];
        count(plan, operation, &walk.work);
        const bool multiplies = operation->kind == OP_MMA;
        /* A wave waits for the matrix unit at each MMA, unless those are asynchronous. */
        if (plan->loop == LOOP_SPECIALISED ? operation->kind == OP_WAIT_MMAS && !operation->number
                                           : multiplies) {
            now = max_int(now, matrix_free);
        }
        if (multiplies) {
            matrix_free =
                max_int(now, matrix_free) + operation->instructions * plan->choices.mma.cycles;
        }
        walk.starts[i] = now;
        now +=
            operation->implied ? 0 : ISSUE_CYCLES * (operation->instructions + operation->vector);
    }
    walk.period = max_int(now, matrix_free);
    int32_t read_until = INT32_MIN;
    for (int i = 0; i < loop->count; ++i) {
        for (int k = 0; k < loop->operations[i].input_count; ++k) {
            follow_input(&walk, i, loop->operations[i].inputs[k], &read_until);
        }
    }
    walk.work.write_cover = write_cover(plan, loop);
    return walk.work;
}
