/* Orders one turn of the staged loop. The turn's multiplies are cut into units, each small enough
 * that its fragments fit the registers beside the sums. */
#include "plan/passes.h"

enum {
    MOST_TURNS = 4,
    MOST_UNROLLED_ACCUMULATORS = 160,
    UNIT_READS = 8,      /* enough to hide the latency of LDS */
    LONG_UNIT = 8,       /* and so are these multiplies */
    UNIT_BYTES = 64,     /* of A's fragments in a lane, where there is a choice */
    CROWDING_PIECES = 16 /* past these, pieces leave few registers for fragments */
};

/* Of B, in each slice. */
static int column_reads(const Plan *plan) {
    return plan->memory.sides[CKRT_B].route == ROUTE_PACKED ? 0 : plan->tiling.atoms[CKRT_N];
}

static int pieces_of(const Plan *plan) {
    const Side *sides = plan->memory.sides;
    return plan_pieces(&sides[CKRT_A]) + plan->tiling.halves * plan_pieces(&sides[CKRT_B]);
}

/* A unit is so many rows of atoms, counted slice after slice. Only on AMD does its size decide the
 * registers that are used, since NVIDIA's compiler has its own order. */
static int unit_rows(const Plan *plan) {
    const Side *a = &plan->memory.sides[CKRT_A];
    const bool binding = plan->choices.mma.family == FAMILY_MFMA;
    const int rows = plan->tiling.atoms[CKRT_M];
    const int reads = rows + column_reads(plan);
    if (reads > UNIT_READS && rows % 2 == 0) {
        const bool wide = rows / 2 * digits_size(&a->reader.reads) * a->reader.bytes > UNIT_BYTES;
        return binding && wide && rows % 4 == 0 ? rows / 4 : rows / 2;
    }
    const bool crowded =
        binding && a->route == ROUTE_REGISTERS && pieces_of(plan) > CROWDING_PIECES;
    int k_blocks = 1;
    while (2 * k_blocks * reads <= UNIT_READS / (crowded ? 2 : 1) &&
           4 * k_blocks <= plan->tiling.k_blocks && plan->tiling.k_blocks % (2 * k_blocks) == 0) {
        k_blocks *= 2;
    }
    return k_blocks * rows;
}

/* The reads that the first rows need. Each slice has those of B first, and then those of A. */
static int reads_for(const Plan *plan, int rows) {
    const int k_block_rows = plan->tiling.atoms[CKRT_M];
    return rows + ceil_div(rows, k_block_rows) * column_reads(plan);
}

int plan_live_fragments(const Plan *plan, int operand) {
    const Tiling *tiling = &plan->tiling;
    const int units = plan->choices.scheduler == SCHEDULER_PINGPONG ? 1 : 2;
    const int rows = unit_rows(plan);
    if (plan->memory.sides[operand].route == ROUTE_PACKED) {
        return tiling->k_blocks * tiling->atoms[operand];
    }
    return units * (operand == CKRT_A ? rows : reads_for(plan, rows) - rows);
}

/* Each turn is a way out of the loop. With three, clang loses count of a packed B's loads and waits
 * for all, and the many addresses of transposing reads spill. With two, it moves and spills sums
 * that fill the accumulation registers. */
int plan_turns(const Plan *plan) {
    const Choices *choices = &plan->choices;
    const Side *sides = plan->memory.sides;
    const bool few =
        sides[CKRT_B].route == ROUTE_PACKED || sides[CKRT_A].lds_across || sides[CKRT_B].lds_across;
    const int most = registers_of_accumulators(plan) > MOST_UNROLLED_ACCUMULATORS ? 1
                     : few                                                        ? 2
                                                                                  : MOST_TURNS;
    return choices->scheduler != SCHEDULER_DEFAULT && choices->stages <= most ? choices->stages : 1;
}

typedef struct Turn {
    Arena *arena;
    Plan *plan;
    int rows, units, atoms; /* the rows and the atoms of each unit */
    int done;               /* multiplies so far */
    bool async;
    bool paced; /* loads are spread over several phases */
} Turn;

static void add_phase(Turn *turn, int multiply_end, Phase phase) {
    Schedule *schedule = &turn->plan->schedule;
    phase.multiplies = (Span){turn->done, multiply_end};
    phase.after_reads = turn->paced && !phase.after_barrier && turn->done % turn->atoms == 0 &&
                        turn->done < multiply_end && turn->atoms >= LONG_UNIT;
    turn->done = multiply_end;
    ARENA_PUSH(turn->arena, schedule->phases, schedule->count, phase);
}

static Span reads_of(const Turn *turn, int unit) {
    return (Span){reads_for(turn->plan, unit * turn->rows),
                  reads_for(turn->plan, (unit + 1) * turn->rows)};
}

/* A whole step enters LDS. */
static Phase copying(const Turn *turn, bool after_barrier) {
    const Span all = {0, turn->plan->schedule.pieces};
    return (Phase){.after_barrier = after_barrier,
                   .writes = turn->async ? (Span){0} : all,
                   .global_loads = turn->paced ? (Span){0} : all,
                   .lead = turn->async ? turn->plan->choices.stages - 1 : 2};
}

/* Each unit is multiplied while the next one's fragments are read. The last reads from the next
 * step. Copies that are not paced have a phase of their own: async ones come first, to have the
 * most time, and those from registers come last, when the stage that they may share has been read.
 */
static void overlap_units(Turn *turn) {
    const int end = turn->units * turn->atoms;
    const int half = turn->atoms / 2;
    const bool writes_apart =
        !turn->async && (!turn->paced || turn->plan->choices.stages == 1 || turn->units == 1);
    turn->plan->schedule.first_reads = reads_of(turn, 0).end;
    if (turn->async && !turn->paced) {
        add_phase(turn, half, copying(turn, false));
    }
    for (int unit = 1; unit < turn->units; ++unit) {
        const bool before_copies = writes_apart && unit + 1 == turn->units;
        add_phase(turn, unit * turn->atoms - (before_copies ? half : 0),
                  (Phase){.reads = reads_of(turn, unit)});
    }
    if (writes_apart) {
        add_phase(turn, end - (turn->atoms - half), copying(turn, turn->plan->choices.stages == 1));
    }
    add_phase(turn, end,
              (Phase){.after_copies = turn->async,
                      .after_barrier = true,
                      .advances = true,
                      .reads = reads_of(turn, 0)});
}

/* A wave moves data and multiplies in turn, with a barrier between, and one group of waves runs one
 * barrier behind the other. So two barriers have to separate a write to LDS from the reads before
 * it, and from those after it. */
static void alternate_units(Turn *turn) {
    const bool one_stage = turn->plan->choices.stages == 1;
    for (int unit = 0; unit < turn->units; ++unit) {
        const bool last = unit + 1 == turn->units;
        const int end = (unit + 1) * turn->atoms;
        add_phase(turn, turn->done, (Phase){.after_barrier = true, .reads = reads_of(turn, unit)});
        if (turn->async ? unit == 0 : last && !one_stage) {
            add_phase(turn, turn->done, copying(turn, false));
        }
        if (last && one_stage) {
            add_phase(turn, end - turn->atoms / 2, (Phase){.after_barrier = true});
            add_phase(turn, turn->done, copying(turn, true));
        }
        add_phase(
            turn, end,
            (Phase){.after_copies = last && turn->async, .after_barrier = true, .advances = last});
    }
}

/* The phase from which B's half of the current stage is free, if B is read as early as its
 * registers allow; or -1 if that is no sooner than A's. Half a turn ahead of A's is soon enough. */
static int phase_after_b(const Plan *plan) {
    const int rows = unit_rows(plan);
    const int k_block_rows = plan->tiling.atoms[CKRT_M];
    const int units = plan->tiling.k_blocks * k_block_rows / rows;
    const int last_k_block = units - k_block_rows / rows;
    return rows < k_block_rows ? max_int(last_k_block - 1, units / 2 - 1) : -1;
}

/* Two large stages leave a load less time than the L2 needs for a step. A second barrier gives B's
 * loads a turn and a half, and A's the L2 to themselves. */
bool plan_refills_early(const Plan *plan) {
    return plan->choices.scheduler == SCHEDULER_INTRAWAVE && plan->choices.stages == 2 &&
           plan->memory.sides[CKRT_B].route == ROUTE_ASYNC && phase_after_b(plan) >= 0;
}

static void free_b_early(Plan *plan) {
    const int k_block_reads = plan->tiling.atoms[CKRT_M] + column_reads(plan);
    const int b_end = plan->tiling.k_blocks * k_block_reads - plan->tiling.atoms[CKRT_M];
    Phase *phase = &plan->schedule.phases[phase_after_b(plan)];
    if (phase->reads.first < b_end) {
        phase[-1].reads.end = phase->reads.first = b_end;
    }
    phase->after_barrier = phase->refills = true;
    phase->after_reads = false;
}

void plan_schedule(Arena *arena, Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const int rows = unit_rows(plan);
    Turn turn = {
        .arena = arena,
        .plan = plan,
        .rows = rows,
        .units = tiling->k_blocks * tiling->atoms[CKRT_M] / rows,
        .atoms = rows * tiling->atoms[CKRT_N],
        .async = plan->memory.sides[CKRT_A].route == ROUTE_ASYNC,
        .paced = plan->choices.scheduler == SCHEDULER_INTRAWAVE,
    };
    plan->schedule = (Schedule){
        .pieces = pieces_of(plan),
        .b_first = plan_refills_early(plan),
        .turns = plan_turns(plan),
    };
    (plan->choices.scheduler == SCHEDULER_PINGPONG ? alternate_units : overlap_units)(&turn);
    if (plan->schedule.b_first) {
        free_b_early(plan);
    }
    plan_loads(plan);
}
