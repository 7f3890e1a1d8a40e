/* Estimates a lane's registers, so that a kernel that would spill is refused before it is compiled.
 * The allowances are fitted to what clang and ptxas use; tests/kernels checks them. */
#include "plan/registers.h"

enum {
    REGISTER_BYTES = 4,
    MOST_LDS_OFFSET = 65536, /* of an AMD instruction */
    MOST_OF_ONE_KIND = 256,  /* an AMD instruction names this many vector registers, or sums */
    STAGED_ALLOWANCE = 16,   /* for indices and temporaries */
    PERSISTENT_ALLOWANCE = 24,
    REWORK_ALLOWANCE = 8, /* for turning or converting */
    STREAM_ALLOWANCE = 4,
    GROUP_HEADROOM = 48,
    MFMA_PROMOTION_ALLOWANCE = 16,
    MOST_EARLY_PRODUCTS = 96, /* ptxas runs up to a step of multiplies ahead of their additions */
    CHEAP_STREAM_ROWS = 8,    /* past these, ptxas keeps a second address for each */
    INDEXED_RUN_REGISTERS = 3,
    EPILOGUE_ALLOWANCE = 16,
};

static int words(int bytes) {
    return ceil_div(bytes, REGISTER_BYTES);
}

static int atom_registers(const Plan *plan) {
    return digits_size(&plan->tiling.sums.element) * words(type_bytes(plan->problem->accumulator));
}

int registers_of_sums(const Plan *plan) {
    return plan->tiling.atoms[CKRT_M] * plan->tiling.atoms[CKRT_N] * atom_registers(plan);
}

static int copy_registers(const Plan *plan, const Side *side) {
    const Copy *copy = &side->copy;
    const int address = side->buffer ? 1 : 4;
    if (side->route == ROUTE_PACKED) {
        return plan->tiling.atoms[CKRT_B] * address * (side->buffer ? 1 : 2);
    }
    if (side->route == ROUTE_ELEMENTS) {
        return 2 * REWORK_ALLOWANCE;
    }
    const int spots = side->across && side->buffer && side->route == ROUTE_REGISTERS
                          ? copy->line_pieces
                          : copy->pieces * (side->buffer ? 1 : copy->depth);
    if (side->route == ROUTE_ASYNC) {
        return side->halves * spots * address + 2;
    }
    /* One address in LDS serves all passes that are a whole swizzle apart. */
    const int rows = plan->tiling.atom[CKRT_M];
    const int vector = plan->choices.vector[side - plan->memory.sides];
    const int places =
        side->across && !side->lds_across
            ? copy->pieces * min_int(vector, rows)
            : min_int(copy->pieces,
                      copy->line_pieces * max_int(1, rows / (int)low_bit(copy->pass_lines)));
    const bool reworks = side->across != side->lds_across ||
                         side->held != plan->problem->types[side - plan->memory.sides];
    return side->halves * (copy->pieces * copy->depth * words(copy->load_bytes) + spots * address) +
           places + (reworks ? REWORK_ALLOWANCE : 0);
}

static int fragment_registers(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const Tiling *tiling = &plan->tiling;
    const int reads = digits_size(&side->reader.reads);
    const int fragment = reads * words(side->reader.bytes);
    const ElementType *fed = plan->problem->fed[operand];
    const int widened =
        side->held == fed
            ? 0
            : tiling->atoms[operand] * fragment * fed->bits / side->held->bits + REWORK_ALLOWANCE;
    /* Each place within a swizzle has an address of its own. */
    const int atoms = min_int(tiling->atoms[operand], side->lds_across ? 8 : side->across ? 4 : 1);
    const int addresses = atoms * (side->lds_across ? 1 : min_int(tiling->slices * reads, 8));
    return plan_live_fragments(plan, operand) * fragment + widened +
           (side->route == ROUTE_PACKED ? 0
                                        : addresses * (plan->memory.lds_bytes > MOST_LDS_OFFSET &&
                                                               plan->target->buffer_loads
                                                           ? plan_turns(plan)
                                                           : 1));
}

/* Products wait in registers until they are scaled and added. */
static int promotion_registers(const Plan *plan) {
    if (plan->loop == LOOP_RING) {
        return atom_registers(plan);
    }
    const int ahead = min_int(registers_of_sums(plan) * plan->tiling.slices, MOST_EARLY_PRODUCTS);
    return 2 * atom_registers(plan) +
           (plan->choices.mma.family == FAMILY_MFMA ? MFMA_PROMOTION_ALLOWANCE : ahead);
}

int registers_of_streams(const Plan *plan) {
    const Memory *memory = &plan->memory;
    int count = 0;
    for (int i = 0; i < memory->stream_count; ++i) {
        const Stream *stream = &memory->streams[i];
        const int rows = plan->tiling.atoms[stream->side] * digits_size(&stream->map.element);
        if (plan->loop == LOOP_RING && stream->kind == STREAM_POSITIONS) {
            count += 2 * plan->tiling.atoms[stream->side] * stream->loads;
            continue;
        }
        const int tensors = stream->kind == STREAM_GROUP ? 2 : 1;
        count +=
            rows * (tensors * stream->loads + 2) +
            (plan->loop == LOOP_RING ? 2 * max_int(0, rows - CHEAP_STREAM_ROWS) : STREAM_ALLOWANCE);
    }
    return count + (memory->promotes ? promotion_registers(plan) : 0);
}

/* What the epilogue has in flight, for the runs that are being finished and for the next ones. */
int registers_of_epilogue(const Plan *plan) {
    const Problem *problem = plan->problem;
    const Output *output = &plan->memory.output;
    int inputs = 0;
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            const InputKind kind = step->inputs[i].kind;
            const int operand = problem->step_inputs[s].of[i];
            if (kind != INPUT_SCALAR && step->kind == STEP_MAP) {
                const bool matrix = kind == INPUT_MATRIX || kind == INPUT_OLD_C;
                inputs +=
                    words(output->run * type_bytes(problem->types[operand])) *
                    (matrix || output->exit == EXIT_DIRECT || output->rotates ? output->runs : 1);
            }
        }
    }
    const int values = output->run * words(type_bytes(problem->real)) * plan->tiling.halves;
    const int addresses = plan->loop == LOOP_RING && output->exit != EXIT_TMA &&
                                  registers_of_sums(plan) > MOST_OF_ONE_KIND / 2
                              ? EPILOGUE_ALLOWANCE
                              : 0;
    /* With groups, each run's row comes from memory. */
    const int rows =
        problem->grouped && output->exit != EXIT_WHOLE ? output->runs * INDEXED_RUN_REGISTERS : 0;
    return (inputs * plan->tiling.halves + rows + values) * 2 + addresses +
           (problem->epilogue.count ? EPILOGUE_ALLOWANCE : 0);
}

static int staged_registers(const Plan *plan) {
    int loop = registers_of_streams(plan);
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        loop +=
            fragment_registers(plan, operand) + copy_registers(plan, &plan->memory.sides[operand]);
    }
    /* A fallback has a 64-bit address and a mask for every element, so its need is less sure. */
    const int need = max_int(loop, registers_of_epilogue(plan));
    return (plan->choices.wary ? 2 * need : need) + STAGED_ALLOWANCE +
           (plan_repeats(&plan->choices) ? PERSISTENT_ALLOWANCE : 0);
}

int registers_limit(const Target *target, int waves_per_simd) {
    return min_int(target->simd_registers / waves_per_simd / GRANULE * GRANULE,
                   target->wave_registers);
}

/* Past 256 in all, the sums have to live in registers of their own kind. */
static int need_of(const Target *target, int sums, int others) {
    const bool apart = target->separate_accumulators || max_int(sums, others) > MOST_OF_ONE_KIND;
    return apart && target->wave_registers > MOST_OF_ONE_KIND ? 2 * max_int(sums, others)
                                                              : sums + others;
}

/* Compilers widen weights early, and do not stop short of the last register. Counted always, that
 * would understate how many waves of a small kernel a CU holds. */
static int group_headroom(const Plan *plan, int need) {
    const bool tight = need + GROUP_HEADROOM >= MOST_OF_ONE_KIND;
    return plan->problem->scales[CKRT_B] == SCALE_GROUP && tight ? GROUP_HEADROOM : 0;
}

/* Products are added by vector instructions, which cannot reach the accumulation registers. */
static int staged_need(const Plan *plan) {
    const Target *target = plan->target;
    const int sums = registers_of_sums(plan);
    const int need = need_of(target, sums, staged_registers(plan));
    const int added = sums + registers_of_streams(plan) + STAGED_ALLOWANCE;
    return plan->memory.promotes && added > MOST_OF_ONE_KIND
               ? max_int(need, need_of(target, 0, added))
               : need + group_headroom(plan, need);
}

static void budget_staged(Plan *plan) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    registers->estimate = staged_need(plan);
    registers->waves_per_simd = ceil_div(plan->tiling.waves, target->simds);
    /* Held to half of the registers, clang keeps the sums with the rest and never moves them. */
    if (registers->waves_per_simd == 1 && registers->estimate <= registers_limit(target, 2)) {
        registers->waves_per_simd = 2;
    }
    registers->limit = registers_limit(target, registers->waves_per_simd);
    registers->sums_apart = target->separate_accumulators || registers->limit > MOST_OF_ONE_KIND;
    /* Left alone, ptxas takes far more than it needs, and fewer warps hide each other's stalls. */
    const int roomy = aligned_up(
        min_int(registers->estimate * 3 / 2 + PERSISTENT_ALLOWANCE, registers->limit), GRANULE);
    const int waves =
        target->simd_registers / max_int(roomy, target->simd_registers / 4) * target->simds;
    registers->least_resident =
        max_int(1, min_int(waves / aligned_up(plan->tiling.waves, 2),
                           target->lds_bytes / (plan->memory.lds_bytes + 1024)));
    plan->entry.threads = (uint32_t)(plan->tiling.waves * target->wave_lanes);
}

bool plan_registers(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Registers *registers = &plan->registers;
    plan->registers = (Registers){.least_resident = 1};
    (plan->loop == LOOP_RING ? registers_budget_ring : budget_staged)(plan);
    plan->registers.parts_at_once =
        max_int(1, min_int(PARTS_ALLOWANCE / registers_of_sums(plan), 8));
    if (registers->estimate <= registers->limit) {
        return true;
    }
    return refuse_excess(
        refusal, HURDLE_REGISTERS, (double)registers->limit / registers->estimate, KEY_TILE,
        "tile %dx%dx%d with waves %dx%d needs about %d registers a lane; %s has "
        "%d for so many waves",
        choices->tile[CKRT_M], choices->tile[CKRT_N], choices->tile[CKRT_K], choices->waves[CKRT_M],
        choices->waves[CKRT_N], registers->estimate, plan->target->name, registers->limit);
}
