/* Turns the phases into operations, in the order that the scheduler asks for, and counts what each
 * wait may leave in flight. */
#include "plan/multistage/schedule.h"

#include "plan/multistage/multiplies.h"
#include "plan/passes.h"

typedef struct Scheduling {
    const Plan *plan;
    const Outline *outline;
    List *list;
    Multiplies multiplies;
    bool advanced;
    unsigned located; /* This has a bit for each K tile, by how far ahead it is. */
    bool pins;        /* The compiler has to keep the order of each access. */
} Scheduling;

static void pin_last(const Scheduling *scheduling, bool pinned) {
    if (pinned) {
        list_pin_last(scheduling->list);
    }
}

static void locate(Scheduling *scheduling, int ahead) {
    if (!(scheduling->located >> ahead & 1)) {
        scheduling->located |= 1u << ahead;
        list_add(scheduling->list, OP_LOCATE, 0)->ahead = (int16_t)ahead;
    }
}

/* The operand whose accesses are numbered first has so many. */
static int first_accesses(const Scheduling *scheduling) {
    const int of_a = plan_accesses(&scheduling->plan->memory.sides[CKRT_A]);
    return scheduling->outline->b_first ? scheduling->outline->accesses - of_a : of_a;
}

static int operand_of(const Scheduling *scheduling, int access) {
    return (access >= first_accesses(scheduling)) != scheduling->outline->b_first;
}

/* A side with fewer stages than the loop is loaded as many fewer K tiles ahead. */
static int ahead_of(const Scheduling *scheduling, const Phase *phase, int access) {
    const Plan *plan = scheduling->plan;
    return phase->ahead - plan->choices.stages +
           plan->memory.sides[operand_of(scheduling, access)].stages;
}

static void locate_loads(Scheduling *scheduling, const Phase *phase) {
    if (span_size(phase->loads) > 0) {
        locate(scheduling, ahead_of(scheduling, phase, phase->loads.first));
        locate(scheduling, ahead_of(scheduling, phase, phase->loads.end - 1));
    }
}

static LoopOp *add_for_access(const Scheduling *scheduling, LoopOpKind kind, int access) {
    const int of_first = first_accesses(scheduling);
    LoopOp *operation = list_add(scheduling->list, kind, operand_of(scheduling, access));
    operation->number = (int16_t)(access >= of_first ? access - of_first : access);
    operation->pinned = scheduling->pins;
    return operation;
}

static void add_write(const Scheduling *scheduling, int access) {
    LoopOp *write = add_for_access(scheduling, OP_LDS_WRITE, access);
    write->ahead = 1;
    write->spare = true;
    list_use(scheduling->list, VARIABLE_ACCESS, access);
}

/* A phase that loads the accesses that it writes does both to one access before the next. */
static bool passes_through(const Phase *phase) {
    return span_size(phase->loads) > 0 && phase->writes.first == phase->loads.first &&
           phase->writes.end == phase->loads.end;
}

static void add_load(const Scheduling *scheduling, const Phase *phase, int number) {
    const int access = phase->loads.first + number;
    if (passes_through(phase)) {
        add_write(scheduling, access);
        pin_last(scheduling, scheduling->plan->choices.scheduler != SCHEDULER_DEFAULT);
    }
    LoopOp *load = add_for_access(scheduling, OP_GLOBAL_LOAD, access);
    load->ahead = (int16_t)ahead_of(scheduling, phase, access);
    load->spare = plan_is_async(scheduling->plan) && !phase->refills;
    list_define(scheduling->list, VARIABLE_ACCESS, access);
}

/* Reads one of the K tile's fragments. They are numbered as the reads are, and then by k-block. */
static void add_read(const Scheduling *scheduling, int number) {
    const Cut *cut = &scheduling->outline->cut;
    const int chain_reads = cut->column_reads + scheduling->plan->tiling.atoms[CKRT_M];
    const int chain = number / cut->depth / chain_reads;
    const int place = number / cut->depth % chain_reads;
    const int operand = place < cut->column_reads ? CKRT_B : CKRT_A;
    const int atom = operand == CKRT_B ? place : place - cut->column_reads;
    LoopOp *read = list_add(scheduling->list, OP_LDS_READ, operand);
    read->k_block = (int16_t)(chain * cut->depth + number % cut->depth);
    read->atom[operand] = (int16_t)atom;
    read->ahead = scheduling->advanced;
    read->early =
        scheduling->advanced && multiplies_need(&scheduling->multiplies, operand, chain, atom);
    read->pinned = scheduling->pins;
    list_define(scheduling->list, VARIABLE_FRAGMENT,
                list_fragment(scheduling->list, operand, read->k_block, atom));
    multiplies_read_scales(scheduling->list);
}

/* A phase's accesses to LDS are its reads, or else the writes that go with no load. */
static Span lds_accesses_of(const Scheduling *scheduling, const Phase *phase) {
    const int depth = scheduling->outline->cut.depth;
    return span_size(phase->reads) > 0
               ? (Span){phase->reads.first * depth, phase->reads.end * depth}
           : passes_through(phase) ? (Span){0}
                                   : phase->writes;
}

static void add_lds_access(const Scheduling *scheduling, const Phase *phase, int number) {
    (span_size(phase->reads) > 0 ? add_read : add_write)(scheduling, number);
}

/* Of `count` things that are spread over `slots`, so many come before a slot. */
static int before_slot(int slot, int count, int slots) {
    return min_int(count, ceil_div(slot * count, slots));
}

/* Spreads the accesses to LDS and the loads among the multiplies. The former keep to the first
 * three quarters, so that the last has time to finish, and so that an access is written before its
 * registers are loaded again. */
static void interleave(Scheduling *scheduling, const Phase *phase) {
    const Cut *cut = &scheduling->outline->cut;
    const int slots = max_int(span_size(phase->multiplies), 1);
    const int access_slots = ceil_div(3 * slots, 4);
    const int chain_reads = cut->column_reads + scheduling->plan->tiling.atoms[CKRT_M];
    Span in_lds = lds_accesses_of(scheduling, phase);
    const bool starts_chain = span_size(phase->reads) > 0 && phase->reads.first % chain_reads == 0;
    const int last_chain = (phase->reads.first / chain_reads + cut->chains - 1) % cut->chains;
    const int in_place = cut->in_place && starts_chain ? cut->column_reads * cut->depth : 0;
    in_lds.first += in_place;
    int replaced = 0;
    int accessed = 0;
    int loaded = 0;
    /* Beside the first multiply, this hides and delays no load. */
    locate_loads(scheduling, phase);
    for (int slot = 0; slot < slots; ++slot) {
        if (span_size(phase->multiplies) > 0) {
            multiplies_add(&scheduling->multiplies);
            pin_last(scheduling, true);
        }
        while (replaced < in_place && !multiplies_need(&scheduling->multiplies, CKRT_B, last_chain,
                                                       replaced / cut->depth)) {
            add_read(scheduling, in_lds.first - in_place + replaced++);
        }
        const int access_end = before_slot(slot + 1, span_size(in_lds), access_slots);
        const int load_end = before_slot(slot + 1, span_size(phase->loads), slots);
        while (accessed < access_end || loaded < load_end) {
            if (accessed < access_end) {
                add_lds_access(scheduling, phase, in_lds.first + accessed++);
            }
            if (loaded < load_end) {
                add_load(scheduling, phase, loaded++);
            }
        }
    }
}

static void set_priority(const Scheduling *scheduling, const Phase *phase, int level) {
    if (scheduling->plan->choices.scheduler != SCHEDULER_DEFAULT) {
        pin_last(scheduling, true);
        if (span_size(phase->multiplies) > 0) {
            list_add_priority(scheduling->list, level);
        }
    }
}

/* Moves the data and then multiplies. A wave that multiplies has priority, and another on the same
 * SIMD moves its data meanwhile. */
static void separate(Scheduling *scheduling, const Phase *phase) {
    const Span in_lds = lds_accesses_of(scheduling, phase);
    locate_loads(scheduling, phase);
    for (int i = 0; i < max_int(span_size(in_lds), span_size(phase->loads)); ++i) {
        if (i < span_size(in_lds)) {
            add_lds_access(scheduling, phase, in_lds.first + i);
        }
        if (i < span_size(phase->loads)) {
            add_load(scheduling, phase, i);
        }
    }
    if (plan_counts_groups(scheduling->plan) && span_size(phase->loads) > 0) {
        list_add(scheduling->list, OP_COMMIT, 0);
    }
    set_priority(scheduling, phase, 1);
    for (int i = 0; i < span_size(phase->multiplies); ++i) {
        multiplies_add(&scheduling->multiplies);
    }
    set_priority(scheduling, phase, 0);
}

static void add_phase(Scheduling *scheduling, const Phase *phase) {
    if (phase->after_copies) {
        list_add(scheduling->list, OP_WAIT_LOADS, 0)->ahead = 1;
    }
    if (phase->after_reads) {
        list_add(scheduling->list, OP_WAIT_LDS, 0);
    }
    if (phase->after_barrier) {
        list_add(scheduling->list, OP_BARRIER, 0);
    }
    if (phase->advances && scheduling->plan->choices.stages > 1) {
        list_add(scheduling->list, OP_ADVANCE, 0);
    }
    scheduling->advanced |= phase->advances;
    pin_last(scheduling, scheduling->pins);
    (scheduling->pins ? interleave : separate)(scheduling, phase);
}

/* The compiler may merge loads of scales or positions whose rows it finds to be the same. It cannot
 * know that of A's, since M is never fixed, nor of B's if N may fill a tile. */
static bool loads_distinct_rows(const Plan *plan, const LoopOp *load) {
    const ScaleOperand *scales = &plan->memory.scale_operands[load->number];
    if (plan_queue_depth(plan, scales) > 0) {
        const int64_t rows = plan->problem->fixed[scales->side];
        return rows == 0 || rows >= plan->choices.tile[scales->side];
    }
    return scales->side == CKRT_A && scales->kind == OPERAND_BLOCK_SCALES && scales->loads == 1 &&
           scales->block_k > 0;
}

/* Loads to registers count too, where they surely stay in their place. The compiler may merge those
 * of a packed B that are narrower than a chunk. */
static int counted_register_loads(const Plan *plan, const LoopOp *operation) {
    const bool distinct =
        operation->kind == OP_PACKED_LOAD
            ? operation->bytes == CHUNK_BYTES
            : operation->kind == OP_SCALE_LOAD && loads_distinct_rows(plan, operation);
    return distinct && plan->choices.scheduler == SCHEDULER_INTRAWAVE ? operation->instructions : 0;
}

/* Walks back from a wait to the last load of the next K tile. To count too few on the way is safe.
 * The prologue has only the copies in the loop's order, so others count only in this iteration. */
static void count_in_flight(const Plan *plan, Schedule *loop, int position) {
    LoopOp *wait = &loop->operations[position];
    int count = 0;
    int back = 0; /* in iterations */
    for (int i = position;; --i) {
        if (i < 0) {
            i += loop->count;
            ++back;
        }
        const LoopOp *operation = &loop->operations[i];
        if (operation->kind == OP_GLOBAL_LOAD && operation->ahead - back == wait->ahead) {
            /* The group of that load itself has been counted too. */
            wait->number = (int16_t)min_int(count - plan_counts_groups(plan), MOST_IN_FLIGHT);
            wait->inputs[wait->input_count++] = (int16_t)(i - back * loop->count);
            return;
        }
        count += schedule_counted_loads(plan, operation) +
                 (back == 0 ? counted_register_loads(plan, operation) : 0);
    }
}

bool schedule_loop(const Plan *plan, Schedule *loop) {
    const Tiling *tiling = &plan->tiling;
    Outline outline;
    List list;
    if (tiling->k_blocks * tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] > MAX_OPERATIONS ||
        !outline_loop(plan, &outline) || !list_start(&list, plan, outline.accesses, loop)) {
        return false;
    }
    Scheduling scheduling = {.plan = plan,
                             .outline = &outline,
                             .list = &list,
                             .multiplies = {.list = &list, .cut = &outline.cut},
                             .pins = plan->choices.scheduler == SCHEDULER_INTRAWAVE};
    if (plan->memory.sides[CKRT_B].route == ROUTE_PACKED) {
        locate(&scheduling, 1);
    }
    for (int index = 0; index < plan->memory.scale_operand_count; ++index) {
        const int depth = plan_queue_depth(plan, &plan->memory.scale_operands[index]);
        if (depth > 0) {
            locate(&scheduling, depth);
        }
    }
    for (int i = 0; i < outline.count; ++i) {
        add_phase(&scheduling, &outline.phases[i]);
    }
    if (!list_finish(&list)) {
        return false;
    }
    for (int i = 0; i < loop->count; ++i) {
        if (loop->operations[i].kind == OP_WAIT_LOADS) {
            count_in_flight(plan, loop, i);
        }
    }
    return true;
}
