/* Cuts a K tile's multiplies into units, and orders them with the reads, writes and barriers. */
#include "plan/multistage/phases.h"

#include "plan/passes.h"

enum {
    MOST_UNROLL = 4,
    MOST_UNROLLED_ACCUMULATORS = 160,
    UNIT_READS = 8,              /* So many reads hide the latency of LDS. */
    LONG_UNIT = 8,               /* So do so many multiplies. */
    UNIT_BYTES = 64,             /* A lane holds so much of A in a unit, where there is a choice. */
    SECOND_B_BYTES = 128,        /* A lane can afford a second set of B's fragments of this size. */
    CROWDING_ACCESSES = 16,      /* More accesses leave few registers for fragments. */
    CROWDING_ACCUMULATORS = 128, /* So do so many accumulators, beside products. */
    RESULT_CYCLES = 64, /* An MFMA's result is ready at most so long after the next one starts. */
};

static int accesses_of(const Plan *plan) {
    const Side *sides = plan->memory.sides;
    return plan_accesses(&sides[CKRT_A]) + plan->tiling.halves * plan_accesses(&sides[CKRT_B]);
}

/* NVIDIA's compiler has its own order, so there the list's does not decide the registers. */
static bool order_binds(const Plan *plan) {
    return instruction_is_amds(&plan->choices.mma);
}

/* Products add up over all the k-blocks that share their scales, and are promoted once. The depth
 * decides the rounding, so it depends only on what batch_invariant holds fixed. */
int plan_chain_depth(const Plan *plan) {
    const Memory *memory = &plan->memory;
    int loads = 1;
    for (int i = 0; i < memory->scale_operand_count; ++i) {
        const ScaleOperand *scales = &memory->scale_operands[i];
        if (scales->kind == OPERAND_BLOCK_SCALES || scales->kind == OPERAND_GROUP_SCALES) {
            loads = max_int(loads, scales->loads);
        }
    }
    return memory->promotes && order_binds(plan) ? plan->tiling.k_blocks / loads : 1;
}

/* Products and scales take registers too, and a K tile that is one unit would hold all twice. */
static int promoting_rows(const Plan *plan, const Cut *cut, int row_bytes) {
    const int rows = plan->tiling.atoms[CKRT_M];
    const bool crowded = registers_of_accumulators(plan) >= CROWDING_ACCUMULATORS;
    int unit =
        min_int(rows / (cut->chains == 1 ? 2 : 1), UNIT_BYTES / (crowded ? 2 : 1) / row_bytes);
    while (unit > 1 && rows % unit != 0) {
        --unit;
    }
    return max_int(unit, 1);
}

/* A lane holds so much of B for a k-block. */
static int b_bytes_of(const Plan *plan, const Cut *cut) {
    const Reader *b = &plan->memory.sides[CKRT_B].reader;
    return cut->column_reads * digits_size(&b->reads) * b->bytes;
}

/* Whether the accumulators and two sets of B's fragments would leave too little for the rest. */
static bool is_full(const Plan *plan, const Cut *cut) {
    return order_binds(plan) && registers_of_accumulators(plan) + 2 * b_bytes_of(plan, cut) / 4 >=
                                    plan->target->wave_registers * 3 / 4;
}

static int unit_rows(const Plan *plan, const Cut *cut) {
    const Side *a = &plan->memory.sides[CKRT_A];
    const int rows = plan->tiling.atoms[CKRT_M];
    const int reads = (rows + cut->column_reads) * cut->depth;
    const int row_bytes = cut->depth * digits_size(&a->reader.reads) * a->reader.bytes;
    if (plan->memory.promotes && order_binds(plan)) {
        return promoting_rows(plan, cut, row_bytes);
    }
    if ((reads > UNIT_READS || is_full(plan, cut)) && rows % 2 == 0) {
        int unit = rows / 2;
        while (order_binds(plan) && unit * row_bytes > UNIT_BYTES && unit % 2 == 0) {
            unit /= 2;
        }
        return unit;
    }
    const bool crowded =
        order_binds(plan) && a->route == ROUTE_REGISTERS && accesses_of(plan) > CROWDING_ACCESSES;
    int chains = 1;
    while (2 * chains * reads <= UNIT_READS / (crowded ? 2 : 1) && 4 * chains <= cut->chains &&
           cut->chains % (2 * chains) == 0) {
        chains *= 2;
    }
    return chains * rows;
}

static Cut cut_of(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const bool packed = plan->memory.sides[CKRT_B].route == ROUTE_PACKED;
    Cut cut = {.depth = plan_chain_depth(plan), .column_reads = packed ? 0 : tiling->atoms[CKRT_N]};
    cut.chains = tiling->k_blocks / cut.depth;
    cut.unit_rows = unit_rows(plan, &cut);
    cut.units = cut.chains * tiling->atoms[CKRT_M] / cut.unit_rows;
    /* Reading in place takes more waits, which only a crowded loop gains by. */
    const bool crowded =
        plan->memory.scale_operand_count > 0 || b_bytes_of(plan, &cut) > SECOND_B_BYTES;
    cut.in_place = plan->choices.scheduler == SCHEDULER_INTRAWAVE && cut.units > cut.chains &&
                   !packed && (is_full(plan, &cut) || (crowded && cut.chains == 1));
    if (plan->memory.promotes && order_binds(plan) && !plan_prescales(plan)) {
        cut.lag = cut.depth * tiling->parts * plan->choices.mma.cycles < RESULT_CYCLES ? 2 : 1;
    }
    return cut;
}

/* These are the reads that the first rows need. */
static int reads_for(const Plan *plan, const Cut *cut, int rows) {
    return rows + ceil_div(rows, plan->tiling.atoms[CKRT_M]) * cut->column_reads;
}

/* Each copy of the body is a way out of the loop. With three, clang loses count of a packed B's
 * loads and waits for all, and the many addresses of transposing reads spill. With two, it moves
 * and spills accumulators that fill the accumulation registers. */
int plan_unroll(const Plan *plan) {
    const Choices *choices = &plan->choices;
    const Side *sides = plan->memory.sides;
    const bool few = sides[CKRT_B].route == ROUTE_PACKED || sides[CKRT_A].lds_mn_major ||
                     sides[CKRT_B].lds_mn_major;
    const int most = registers_of_accumulators(plan) > MOST_UNROLLED_ACCUMULATORS ? 1
                     : few                                                        ? 2
                                                                                  : MOST_UNROLL;
    return choices->scheduler != SCHEDULER_DEFAULT && choices->stages <= most ? choices->stages : 1;
}

typedef struct Outlining {
    const Plan *plan;
    Outline *outline;
    int unit_size; /* in multiplies */
    int done;      /* So many multiplies have a phase. */
    bool async;
    bool paced; /* Loads are spread over several phases. */
} Outlining;

static void add_phase(Outlining *outlining, int multiply_end, Phase phase) {
    Outline *outline = outlining->outline;
    const int *atoms = outlining->plan->tiling.atoms;
    const bool reading_b =
        outline->cut.in_place && outlining->done % (atoms[CKRT_M] * atoms[CKRT_N]) == 0;
    phase.multiplies = (Span){outlining->done, multiply_end};
    phase.after_reads = outlining->paced && !phase.after_barrier && !reading_b &&
                        outlining->done % outlining->unit_size == 0 &&
                        outlining->done < multiply_end && outlining->unit_size >= LONG_UNIT;
    outlining->done = multiply_end;
    outline->phases[outline->count++] = phase;
}

static Span reads_of(const Outlining *outlining, int unit) {
    const Cut *cut = &outlining->outline->cut;
    return (Span){reads_for(outlining->plan, cut, unit * cut->unit_rows),
                  reads_for(outlining->plan, cut, (unit + 1) * cut->unit_rows)};
}

/* In this phase, a whole K tile enters LDS. */
static Phase copying(const Outlining *outlining, bool after_barrier) {
    const Span all = {0, outlining->outline->accesses};
    return (Phase){.after_barrier = after_barrier,
                   .writes = outlining->async ? (Span){0} : all,
                   .loads = outlining->paced ? (Span){0} : all,
                   .ahead = outlining->async ? outlining->plan->choices.stages - 1 : 2};
}

/* Each unit is multiplied while the next one's fragments are read. The last reads from the next K
 * tile. Copies that are not paced have a phase of their own: async ones come first, to have the
 * most time, and those from registers come last, when the stage that they may share has been read.
 */
static void overlap_units(Outlining *outlining) {
    const int units = outlining->outline->cut.units;
    const int end = units * outlining->unit_size;
    const int half = outlining->unit_size / 2;
    const bool one_stage = outlining->plan->choices.stages == 1;
    const bool writes_apart = !outlining->async && (!outlining->paced || one_stage || units == 1);
    if (outlining->async && !outlining->paced) {
        add_phase(outlining, half, copying(outlining, false));
    }
    for (int unit = 1; unit < units; ++unit) {
        const bool before_copies = writes_apart && unit + 1 == units;
        add_phase(outlining, unit * outlining->unit_size - (before_copies ? half : 0),
                  (Phase){.reads = reads_of(outlining, unit)});
    }
    if (writes_apart) {
        add_phase(outlining, end - (outlining->unit_size - half), copying(outlining, one_stage));
    }
    add_phase(outlining, end,
              (Phase){.after_copies = outlining->async,
                      .after_barrier = true,
                      .advances = true,
                      .reads = reads_of(outlining, 0)});
}

/* A wave alternates between moving data and multiplying, with a barrier between, and half of the
 * waves run one barrier behind the others. So two barriers have to separate a write to LDS from the
 * reads before it, and from those after it. */
static void alternate_units(Outlining *outlining) {
    const int units = outlining->outline->cut.units;
    const bool one_stage = outlining->plan->choices.stages == 1;
    for (int unit = 0; unit < units; ++unit) {
        const bool last = unit + 1 == units;
        const int end = (unit + 1) * outlining->unit_size;
        add_phase(outlining, outlining->done,
                  (Phase){.after_barrier = true, .reads = reads_of(outlining, unit)});
        if (outlining->async ? unit == 0 : last && !one_stage) {
            add_phase(outlining, outlining->done, copying(outlining, false));
        }
        if (last && one_stage) {
            add_phase(outlining, end - outlining->unit_size / 2, (Phase){.after_barrier = true});
            add_phase(outlining, outlining->done, copying(outlining, true));
        }
        add_phase(outlining, end,
                  (Phase){.after_copies = last && outlining->async,
                          .after_barrier = true,
                          .advances = last});
    }
}

/* Finds the phase from which B's half of the current stage is free, if B is read as early as its
 * registers allow; or -1 if that is no sooner than A's. Half an iteration ahead is soon enough. */
static int phase_after_b(const Plan *plan, const Cut *cut) {
    const int rows = plan->tiling.atoms[CKRT_M];
    const int last_chain = cut->units - rows / cut->unit_rows;
    return cut->unit_rows < rows ? max_int(last_chain - 1, cut->units / 2 - 1) : -1;
}

/* Two large stages leave a load less time than the L2 needs for a K tile. A second barrier gives
 * B's loads an iteration and a half, and A's the L2 to themselves. */
static bool refills_early(const Plan *plan, const Cut *cut) {
    return plan->choices.scheduler == SCHEDULER_INTRAWAVE && plan->choices.stages == 2 &&
           plan->memory.sides[CKRT_B].route == ROUTE_ASYNC && phase_after_b(plan, cut) >= 0;
}

static void free_b_early(const Plan *plan, Outline *outline) {
    const Cut *cut = &outline->cut;
    const int rows = plan->tiling.atoms[CKRT_M];
    const int b_end = cut->chains * (rows + cut->column_reads) - rows;
    Phase *phase = &outline->phases[phase_after_b(plan, cut)];
    if (phase->reads.first < b_end) {
        phase[-1].reads.end = phase->reads.first = b_end;
    }
    phase->after_barrier = phase->refills = true;
    phase->after_reads = false;
}

bool outline_loop(const Plan *plan, Outline *outline) {
    outline->cut = cut_of(plan);
    outline->accesses = accesses_of(plan);
    outline->refills = refills_early(plan, &outline->cut);
    const Side *sides = plan->memory.sides;
    outline->b_first = outline->refills || sides[CKRT_B].stages < sides[CKRT_A].stages;
    outline->count = 0;
    /* A unit has at most two phases, and the copies two more. */
    if (2 * outline->cut.units + 2 > MAX_PHASES) {
        return false;
    }
    Outlining outlining = {
        .plan = plan,
        .outline = outline,
        .unit_size = outline->cut.unit_rows * plan->tiling.atoms[CKRT_N],
        .async = plan_is_async(plan),
        .paced = plan->choices.scheduler == SCHEDULER_INTRAWAVE,
    };
    (plan->choices.scheduler == SCHEDULER_PINGPONG ? alternate_units : overlap_units)(&outlining);
    if (outline->refills) {
        free_b_early(plan, outline);
    }
    if (outlining.paced) {
        outline_spread_loads(plan, outline);
    }
    return true;
}
