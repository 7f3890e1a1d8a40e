/* The registers that the main loop holds. */
#include "model/registers.h"
#include "plan/multistage/schedule.h"

#include <string.h>

enum {
    MOST_LDS_OFFSET = 65536, /* that an AMD instruction can add to its address */
    SCALE_BUFFER_ADDRESSES = 4,
    CHEAP_SCALE_ADDRESSES = 16, /* Past these, ptxas keeps each pointer's next value too. */
    POINTER_WORDS = 4,          /* An address without a buffer view has a bound beside it. */
};

/* A value is live from its operation to its last use, which may lie in the next iteration. */
static int most_values(const Schedule *loop) {
    const int count = loop->count;
    int ends[MAX_OPERATIONS];
    int changes[MAX_OPERATIONS + 1];
    memset(ends, 0, (size_t)count * sizeof *ends);
    memset(changes, 0, (size_t)(count + 1) * sizeof *changes);
    for (int i = 0; i < count; ++i) {
        const LoopOp *operation = &loop->operations[i];
        for (int k = 0; k < operation->input_count; ++k) {
            if (operation->inputs[k] < -count) {
                continue; /* A load from so far back went to LDS. */
            }
            const int wrap = operation->inputs[k] < 0 ? count : 0;
            int *end = &ends[operation->inputs[k] + wrap];
            *end = max_int(*end, i + wrap);
        }
    }
    for (int i = 0; i < count; ++i) {
        const int registers = ends[i] > i ? loop->operations[i].registers : 0;
        const bool wraps = ends[i] >= count;
        changes[i] += registers;
        changes[0] += wraps ? registers : 0;
        changes[wraps ? ends[i] - count : ends[i]] -= registers;
    }
    int most = 0;
    for (int i = 0, live = 0; i < count; ++i) {
        live += changes[i];
        most = max_int(most, live);
    }
    return most;
}

static int global_addresses(const Plan *plan, const Side *side) {
    const Copy *copy = &side->copy;
    if (side->route == ROUTE_PACKED) {
        return plan->tiling.atoms[CKRT_B] * (side->buffer ? 1 : 2 * POINTER_WORDS);
    }
    if (side->route == ROUTE_ELEMENTS) {
        return POINTER_WORDS * POINTER_WORDS; /* So many loads are in flight. */
    }
    if (!side->buffer) {
        return side->halves * copy->accesses * copy->depth * POINTER_WORDS;
    }
    return side->halves * (side->paired ? 2 : 1) *
           (side->mn_major && side->route == ROUTE_REGISTERS ? copy->line_accesses
                                                             : copy->accesses);
}

/* One address serves all writes that are a whole swizzle apart. */
static int write_addresses(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const Copy *copy = &side->copy;
    const int rows = plan->tiling.atom[CKRT_M];
    if (side->route != ROUTE_REGISTERS) {
        return 0;
    }
    if (side->panels) {
        return 1;
    }
    if (side->mn_major && !side->lds_mn_major) {
        return copy->accesses * min_int(plan->choices.vector[operand], rows);
    }
    const int period =
        side->buffer ? min_int(rows, plan->target->lds_banks / words(CHUNK_BYTES)) : rows;
    return min_int(copy->accesses,
                   copy->line_accesses * max_int(1, period / (int)low_bit(copy->pass_lines)));
}

/* Each place within a swizzle has an address of its own, and so has each stage that is far off. */
static int read_addresses(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const Tiling *tiling = &plan->tiling;
    const int atoms = min_int(tiling->atoms[operand], side->lds_mn_major ? 8
                                                      : side->mn_major   ? 4
                                                                         : 1);
    const int places =
        side->panels ? 1 : min_int(tiling->k_blocks * digits_size(&side->reader.reads), 8);
    const bool far = plan->memory.lds_bytes > MOST_LDS_OFFSET && plan->target->buffer_loads;
    return side->route == ROUTE_PACKED
               ? 0
               : atoms * (side->lds_mn_major ? 1 : places) * (far ? plan_unroll(plan) : 1);
}

/* Each row of scales has a pointer, unless they come through a buffer in LDS. A queue of positions
 * is always full, and so is a window on its way, so both are counted here. */
static int scale_addresses(const Plan *plan, const Schedule *loop) {
    int count = 0;
    for (const LoopOp *load = loop->operations; load < loop->operations + loop->count; ++load) {
        const int queued = schedule_queue_depth(plan, load);
        if (load->kind == OP_SCALE_LOAD && queued > 0) {
            count += queued + (load->k_block == 0) * (plan->choices.fallback ? POINTER_WORDS : 1);
        } else if (load->kind == OP_SCALE_LOAD &&
                   plan->memory.scale_operands[load->number].shared_k_tiles) {
            /* One set of values is in use, with any terms, and the next is on its way. */
            const ScaleOperand *scales = &plan->memory.scale_operands[load->number];
            count += (scales->kind == OPERAND_GROUP_SCALES ? 3 + scales->zeros : 2) *
                         load->instructions +
                     2 * digits_size(&scales->map.element);
        } else if (load->kind == OP_SCALE_LOAD) {
            const ScaleOperand *scales = &plan->memory.scale_operands[load->number];
            /* Between the copies of an unrolled body, clang also copies a row's later blocks. */
            const bool copied = scales->kind == OPERAND_BLOCK_SCALES &&
                                plan->target->buffer_loads && plan_unroll(plan) > 1;
            const bool has_pointer = load->k_block == 0 || plan->loop == LOOP_SPECIALISED;
            count += load->instructions * (has_pointer ? 2 : 4 * copied);
        } else if (load->kind == OP_REFILL) {
            const ScaleOperand *scales = &plan->memory.scale_operands[load->number];
            count += SCALE_BUFFER_ADDRESSES +
                     scales->buffer.accesses * (2 + words(CHUNK_BYTES) * (1 + scales->zeros));
        }
    }
    return count + (plan->loop == LOOP_SPECIALISED ? max_int(0, count - CHEAP_SCALE_ADDRESSES) : 0);
}

int registers_of_addresses(const Plan *plan) {
    int count = 0;
    for (int operand = CKRT_A; plan->loop == LOOP_MULTISTAGE && operand <= CKRT_B; ++operand) {
        count += global_addresses(plan, &plan->memory.sides[operand]) +
                 write_addresses(plan, operand) + read_addresses(plan, operand);
    }
    return count;
}

Held registers_of_loop(const Plan *plan, const Schedule *loop) {
    /* A chunked sum keeps its earlier chunks beside the present one's integers. */
    return (Held){most_values(loop) +
                      (plan->problem->chunked ? registers_of_accumulators(plan) / 2 : 0),
                  scale_addresses(plan, loop) + registers_of_addresses(plan)};
}
