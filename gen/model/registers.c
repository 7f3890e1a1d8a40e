/* Estimates a lane's registers, so that a kernel that would spill is refused before it is compiled.
 * The allowances are fitted to what clang and ptxas use; tests/kernels checks them. */
#include "model/registers.h"

enum {
    MOST_LDS_OFFSET = 65536,   /* of an AMD instruction */
    MOST_OF_ONE_KIND = 256,    /* an AMD instruction names this many vector registers, or sums */
    MULTISTAGE_ALLOWANCE = 16, /* for indices and temporaries */
    PERSISTENT_ALLOWANCE = 24,
    REWORK_ALLOWANCE = 8, /* for turning or converting */
    SCALES_ALLOWANCE = 4,
    MFMA_PROMOTION_ALLOWANCE = 16,
    MOST_EARLY_PRODUCTS = 96, /* ptxas runs up to a step of multiplies ahead of their additions */
    CHEAP_SCALE_ROWS = 8,     /* past these, ptxas keeps a second address for each */
    INDEXED_RUN_REGISTERS = 3,
    EPILOGUE_ALLOWANCE = 16,
};

static int atom_registers(const Plan *plan) {
    return digits_size(&plan->tiling.accumulators.element) *
           words(type_bytes(plan->problem->accumulator));
}

int registers_of_copy(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const Copy *copy = &side->copy;
    const int address = side->buffer ? 1 : 4;
    if (side->route == ROUTE_PACKED) {
        return plan->tiling.atoms[CKRT_B] * address * (side->buffer ? 1 : 2);
    }
    if (side->route == ROUTE_ELEMENTS) {
        return 2 * REWORK_ALLOWANCE;
    }
    const int voffsets = side->across && side->buffer && side->route == ROUTE_REGISTERS
                             ? copy->line_pieces
                             : copy->pieces * (side->buffer ? 1 : copy->depth);
    if (side->route == ROUTE_ASYNC) {
        return side->halves * voffsets * address + (side->buffer ? 0 : 2);
    }
    /* One address in LDS serves all passes that are a whole swizzle apart. */
    const int rows = plan->tiling.atom[CKRT_M];
    const int vector = plan->choices.vector[operand];
    const int period =
        side->buffer ? min_int(rows, plan->target->lds_banks / words(CHUNK_BYTES)) : rows;
    const int places =
        side->across && !side->lds_across
            ? copy->pieces * min_int(vector, rows)
            : min_int(copy->pieces,
                      copy->line_pieces * max_int(1, period / (int)low_bit(copy->pass_lines)));
    const bool reworks =
        side->across != side->lds_across || side->lds_type != plan->problem->types[operand];
    return side->halves *
               (copy->pieces * copy->depth * words(copy->load_bytes) + voffsets * address) +
           places + (reworks ? REWORK_ALLOWANCE : 0);
}

int registers_of_fragments(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const Tiling *tiling = &plan->tiling;
    const int reads = digits_size(&side->reader.reads);
    const int fragment = reads * words(side->reader.bytes);
    const ElementType *mma_types = plan->problem->mma_types[operand];
    const int widened =
        side->lds_type == mma_types
            ? 0
            : tiling->atoms[operand] * fragment * mma_types->bits / side->lds_type->bits +
                  REWORK_ALLOWANCE;
    /* Each place within a swizzle has an address of its own. */
    const int atoms = min_int(tiling->atoms[operand], side->lds_across ? 8 : side->across ? 4 : 1);
    const int addresses = atoms * (side->lds_across ? 1 : min_int(tiling->k_blocks * reads, 8));
    return plan_live_fragments(plan, operand) * fragment + widened +
           (side->route == ROUTE_PACKED ? 0
                                        : addresses * (plan->memory.lds_bytes > MOST_LDS_OFFSET &&
                                                               plan->target->buffer_loads
                                                           ? plan_turns(plan)
                                                           : 1));
}

/* Products wait in registers until they are scaled and added. */
static int promotion_registers(const Plan *plan) {
    if (plan->loop == LOOP_SPECIALISED) {
        return atom_registers(plan);
    }
    const int ahead =
        min_int(registers_of_accumulators(plan) * plan->tiling.k_blocks, MOST_EARLY_PRODUCTS);
    return 2 * atom_registers(plan) +
           (plan->choices.mma.family == FAMILY_MFMA ? MFMA_PROMOTION_ALLOWANCE : ahead);
}

int registers_of_scales(const Plan *plan) {
    const Memory *memory = &plan->memory;
    int count = 0;
    for (int i = 0; i < memory->scale_operand_count; ++i) {
        const ScaleOperand *scales = &memory->scale_operands[i];
        const int rows = plan->tiling.atoms[scales->side] * digits_size(&scales->map.element);
        if (plan->loop == LOOP_SPECIALISED && scales->kind == OPERAND_POSITIONS) {
            count += 2 * plan->tiling.atoms[scales->side] * scales->loads;
            continue;
        }
        const int tensors = scales->kind == OPERAND_GROUP_SCALES ? 2 : 1;
        count += rows * (tensors * scales->loads + 2) +
                 (plan->loop == LOOP_SPECIALISED ? 2 * max_int(0, rows - CHEAP_SCALE_ROWS)
                                                 : SCALES_ALLOWANCE);
    }
    return count + (memory->promotes ? promotion_registers(plan) : 0);
}

/* A step's inputs, for one turn's runs. Before a gate, those that go by the column come twice. */
static int input_registers(const Plan *plan, size_t number, int halves) {
    const Problem *problem = plan->problem;
    const Output *output = &plan->memory.output;
    const Step *step = &problem->epilogue.steps[number];
    const int vector = output->vector;
    int count = 0;
    for (size_t i = 0; i < step->input_count && step->kind == STEP_MAP; ++i) {
        const InputKind kind = step->inputs[i].kind;
        if (kind != INPUT_SCALAR) {
            const ElementType *type = problem->types[problem->step_inputs[number].of[i]];
            const bool each_run =
                kind == INPUT_MATRIX || kind == INPUT_OLD_C || output->path == STORE_PATH_DIRECT;
            count += output->run / vector * words(vector * type_bytes(type)) *
                     (each_run ? output->runs : 1) * (kind == INPUT_ROWS ? 1 : halves);
        }
    }
    return count;
}

/* What the epilogue has in flight, for the runs that are being finished and for the next ones. */
int registers_of_epilogue(const Plan *plan) {
    const Problem *problem = plan->problem;
    const Output *output = &plan->memory.output;
    int inputs = 0;
    int halves = plan->tiling.halves;
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        inputs += input_registers(plan, s, halves);
        halves = problem->epilogue.steps[s].kind == STEP_GATE ? 1 : halves;
    }
    const int values = output->run * words(type_bytes(problem->real)) * plan->tiling.halves;
    const int addresses = plan->loop == LOOP_SPECIALISED && output->path != STORE_PATH_TMA &&
                                  registers_of_accumulators(plan) > MOST_OF_ONE_KIND / 2
                              ? EPILOGUE_ALLOWANCE
                              : 0;
    /* With groups, each run's row comes from memory. */
    const int rows = problem->grouped && output->path != STORE_PATH_WHOLE
                         ? output->runs * INDEXED_RUN_REGISTERS
                         : 0;
    /* A run may move in several pieces, each with an address. */
    const int pieces = 2 * output->runs * (output->run / output->vector - 1);
    const int count = (inputs + rows + pieces + values) * 2 + addresses +
                      (problem->epilogue.count ? EPILOGUE_ALLOWANCE : 0);
    return max_int(count, registers_of_early_inputs(plan));
}

static int loop_registers(const Plan *plan) {
    int loop = registers_of_scales(plan) +
               (plan->problem->chunked ? registers_of_accumulators(plan) / 2 : 0);
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        loop += registers_of_fragments(plan, operand) + registers_of_copy(plan, operand);
    }
    return loop;
}

int registers_limit(const Target *target, int waves_per_simd) {
    return min_int(target->simd_registers / waves_per_simd / GRANULE * GRANULE,
                   target->wave_registers);
}

/* Past 256 in all, the sums have to live in registers of their own kind. */
static bool lives_apart(const Target *target, int accumulators, int others) {
    return target->wave_registers > MOST_OF_ONE_KIND &&
           (target->separate_accumulators || max_int(accumulators, others) > MOST_OF_ONE_KIND);
}

static int need_of(const Target *target, int accumulators, int others) {
    return lives_apart(target, accumulators, others) ? 2 * max_int(accumulators, others)
                                                     : accumulators + others;
}

/* Clang parks what overflows the vector registers beside the sums, and uses half of that room. */
static int most_of(const Target *target, int accumulators, int others) {
    return lives_apart(target, accumulators, others) ? (accumulators + 2 * others) * 2 / 3
                                                     : accumulators + others;
}

static void estimate_multistage(Plan *plan) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    const int accumulators = registers_of_accumulators(plan);
    const int loop = loop_registers(plan);
    const int epilogue = registers_of_epilogue(plan);
    const int others = max_int(loop, epilogue) + MULTISTAGE_ALLOWANCE +
                       (plan_repeats(&plan->choices) ? PERSISTENT_ALLOWANCE : 0);
    registers->estimate = need_of(target, accumulators, others);
    /* Products are added by vector instructions, which cannot reach the accumulation registers. */
    const int added = accumulators + registers_of_scales(plan) + MULTISTAGE_ALLOWANCE;
    if (plan->memory.promotes && added > MOST_OF_ONE_KIND) {
        registers->estimate = max_int(registers->estimate, need_of(target, 0, added));
    }
    registers->most =
        most_of(target, accumulators, others + registers_margin(plan, loop, epilogue));
    registers->most = max_int(registers->most, registers->estimate);
}

static void budget_multistage(Plan *plan) {
    const Target *target = plan->target;
    Registers *registers = &plan->registers;
    estimate_multistage(plan);
    registers->waves_per_simd = ceil_div(plan->tiling.waves, target->simds);
    /* Held to half of the registers, clang keeps the sums with the rest and never moves them. */
    if (registers->waves_per_simd == 1 && registers->most <= registers_limit(target, 2)) {
        registers->waves_per_simd = 2;
    }
    registers->limit = registers_limit(target, registers->waves_per_simd);
    registers->uses_agprs = target->separate_accumulators || registers->limit > MOST_OF_ONE_KIND;
    /* Left alone, ptxas takes far more than it needs, and fewer warps hide each other's stalls. */
    const int wanted = max_int(registers->estimate * 3 / 2 + PERSISTENT_ALLOWANCE, registers->most);
    const int roomy = aligned_up(min_int(wanted, registers->limit), GRANULE);
    const int waves =
        target->simd_registers / max_int(roomy, target->simd_registers / 4) * target->simds;
    registers->least_resident =
        max_int(1, min_int(waves / aligned_up(plan->tiling.waves, 2),
                           target->lds_bytes / (plan->memory.lds_bytes + 1024)));
    plan->entry.threads = (uint32_t)(plan->tiling.waves * target->wave_lanes);
}

/* Where AMD's sums are pinned to their registers while parts are added, clang may not unroll, and
 * then warns. */
static int partials_at_once(const Plan *plan) {
    const bool pinned =
        plan->choices.mma.family == FAMILY_MFMA &&
        (plan->target->separate_accumulators || plan->problem->accumulator->id == TYPE_I32);
    return pinned ? 1
                  : max_int(1, min_int(PARTIALS_ALLOWANCE / registers_of_accumulators(plan), 8));
}

bool plan_registers(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    Registers *registers = &plan->registers;
    *registers = (Registers){.least_resident = 1};
    if (plan->loop == LOOP_SPECIALISED) {
        registers_budget_specialised(plan);
        registers->most = registers->estimate + registers_specialised_margin(plan);
    } else {
        budget_multistage(plan);
    }
    registers->partials_at_once = partials_at_once(plan);
    if (registers->most <= registers->limit || choices->may_spill) {
        return true;
    }
    return refuse_excess(
        refusal, HURDLE_REGISTERS, (double)registers->limit / registers->most, KEY_TILE,
        "tile %dx%dx%d with waves %dx%d needs about %d registers a lane; %s has "
        "%d for so many waves",
        choices->tile[CKRT_M], choices->tile[CKRT_N], choices->tile[CKRT_K], choices->waves[CKRT_M],
        choices->waves[CKRT_N], registers->most, plan->target->name, registers->limit);
}
