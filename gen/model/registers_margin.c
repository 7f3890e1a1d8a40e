/* What a compiler may keep in registers beyond a kernel's count: work that it does early,
 * and addresses that it computes once. Often it does neither, so the margin only decides whether a
 * plan fits, and not how many waves a CU holds. Each term stands for a kind of kernel that spilled
 * without it; tests/kernels/test_spills.py has one of each. */
#include "model/registers.h"

enum {
    ADDRESS = 2,
    EASY_LOOP = 116, /* in a larger one, even a fixed order of work leaves values lying about */
    PTXAS_MARGIN = 16,
    GROUP_MARGIN = 32, /* weights are widened early */
    MX_ROW_MARGIN = 4,
    MOST_EARLY_HALVES = 112,
    STREAMK_MARGIN = 16,
    BLOCK_RUN_MARGIN = 6,
    GATHER_MARGIN = 32,
    MOST_STEPS = 4,
    EASY_ACCUMULATORS = 128,
    VECTORS_MARGIN = 4,
    CROWDED_MARGIN = 12, /* for a vector's addresses, beside the products */
    LINES_MARGIN = 8,    /* their places stay in registers beside the products */
};

static bool is_ptxas(const Plan *plan) {
    return plan->choices.mma.family != FAMILY_MFMA;
}

static int loads_of(const Side *side) {
    const bool by_pieces = side->route == ROUTE_REGISTERS || side->route == ROUTE_ASYNC;
    return by_pieces ? side->halves * side->copy.pieces * side->copy.depth : 0;
}

/* A whole step may be converted before any of it is written to LDS. */
static int early_conversions(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    if (side->lds_type == plan->problem->types[operand]) {
        return 0;
    }
    const int converted =
        loads_of(side) * words(plan->choices.vector[operand] * type_bytes(side->lds_type));
    return is_ptxas(plan) ? 3 * converted : converted / 2;
}

/* Hopper has no mma.sync for 8-bit floats: ptxas turns the fragments into f16. With block scales,
 * the count already has the products that it then runs ahead with. */
static int early_halves(const Plan *plan) {
    if (plan->problem->mma_types[CKRT_A]->bits != 8 || plan->choices.mma.d != TYPE_F32 ||
        plan->memory.promotes) {
        return 0;
    }
    return min_int(
        2 * (registers_of_fragments(plan, CKRT_A) + registers_of_fragments(plan, CKRT_B)),
        MOST_EARLY_HALVES);
}

static int packed_registers(const Plan *plan) {
    const Side *side = &plan->memory.sides[CKRT_B];
    return side->route != ROUTE_PACKED
               ? 0
               : plan_live_fragments(plan, CKRT_B) * digits_size(&side->reader.reads) *
                     words(side->reader.bytes);
}

/* With several turns in the loop's body, clang does not load a packed B in place. It keeps a
 * second copy of a slice, or on gfx908 of the step. */
static int packed_copies(const Plan *plan) {
    const int share = plan->target->separate_accumulators ? 1 : plan->tiling.k_blocks;
    return plan_turns(plan) > 1 ? packed_registers(plan) / share : 0;
}

/* Likewise of block scales, where a step has several. */
static int scale_copies(const Plan *plan) {
    const Memory *memory = &plan->memory;
    int count = 0;
    for (const ScaleOperand *s = memory->scale_operands;
         s < memory->scale_operands + memory->scale_operand_count; ++s) {
        const int rows = plan->tiling.atoms[s->side] * digits_size(&s->map.element);
        count += s->kind == OPERAND_BLOCK_SCALES ? (1 + ADDRESS) * rows * (s->loads - 1) : 0;
    }
    return plan_turns(plan) > 1 ? count : 0;
}

/* Whole chunks that only pass through, each at a fixed place in the loop, take no more room than
 * they have been given. */
static int pinned(const Plan *plan) {
    int count = packed_registers(plan);
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        if (side->route == ROUTE_REGISTERS && side->buffer && !side->across &&
            side->copy.load_bytes == CHUNK_BYTES &&
            side->lds_type == plan->problem->types[operand]) {
            count += loads_of(side) * words(CHUNK_BYTES);
        }
    }
    return plan->choices.scheduler == SCHEDULER_INTRAWAVE ? count : 0;
}

static int loop_margin(const Plan *plan, int loop) {
    const Side *sides = plan->memory.sides;
    const Scale scale = plan->problem->scales[CKRT_B];
    /* With one atom along M, ptxas keeps fewer widened weights. */
    const bool at_once = is_ptxas(plan) && plan->tiling.atoms[CKRT_M] == 1;
    const int shared = early_conversions(plan, CKRT_A) + early_conversions(plan, CKRT_B) +
                       (scale == SCALE_GROUP ? GROUP_MARGIN * (at_once ? 3 : 4) / 4 : 0);
    const int loose = max_int(0, loop - EASY_LOOP - registers_of_scales(plan) - pinned(plan));
    if (is_ptxas(plan)) {
        const int loads = loads_of(&sides[CKRT_A]) + loads_of(&sides[CKRT_B]);
        return shared + early_halves(plan) + loads / 2 + loose / 4;
    }
    const int rows = plan->tiling.atoms[CKRT_M] + plan->tiling.atoms[CKRT_N];
    return shared + packed_copies(plan) + scale_copies(plan) +
           (scale == SCALE_MX ? MX_ROW_MARGIN * rows : 0) + loose / 2;
}

/* The tensors that an epilogue moves besides C, by how their values lie along C's lines. */
typedef struct Tensors {
    int matrices;
    int along, along_words; /* vectors with a value for each place in a line, and a run of all */
    int across;             /* with one for each line */
} Tensors;

static void add_vector(const Plan *plan, Tensors *tensors, int d, int operand) {
    const Output *output = &plan->memory.output;
    if (d == output->inner) {
        ++tensors->along;
        tensors->along_words += words(output->run * type_bytes(plan->problem->types[operand]));
    } else {
        ++tensors->across;
    }
}

static Tensors tensors_of(const Plan *plan) {
    const Problem *problem = plan->problem;
    Tensors tensors = {0};
    for (int d = CKRT_M; d <= CKRT_N; ++d) {
        if (problem->scales[d] == SCALE_CHANNEL) {
            add_vector(plan, &tensors, d, problem->extras.scales[d]);
        }
    }
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            const InputKind kind = step->inputs[i].kind;
            tensors.matrices += kind == INPUT_MATRIX || kind == INPUT_OLD_C;
            if (kind == INPUT_ROWS || kind == INPUT_COLUMNS) {
                add_vector(plan, &tensors, kind == INPUT_ROWS ? CKRT_M : CKRT_N,
                           problem->step_inputs[s].of[i]);
            }
        }
    }
    return tensors;
}

/* The different places along a dimension at which a lane's runs start, among those that it comes
 * back to. */
static int places_along(const Plan *plan, int d) {
    const Tiling *tiling = &plan->tiling;
    const Output *output = &plan->memory.output;
    if (output->path == STORE_PATH_WHOLE) {
        return 1;
    }
    if (output->path == STORE_PATH_CSHUFFLE) {
        return d == output->outer ? output->runs
                                  : tiling->atoms[d] * tiling->atom[d] / output->cshuffle_tile[d];
    }
    const Digits *accumulators = &tiling->accumulators.element;
    int places = tiling->atoms[d];
    for (const Digit *digit = accumulators->digits;
         digit < accumulators->digits + accumulators->count; ++digit) {
        places *= digit->axis == (d == CKRT_M ? AXIS_ROW : AXIS_COLUMN) ? digit->size : 1;
    }
    return d == output->inner ? places / output->run : places;
}

/* Runs that share a line or a place in it share that part of each tensor's address. */
static int epilogue_margin(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const Tensors tensors = tensors_of(plan);
    const int line = ADDRESS * (1 + tensors.matrices + tensors.across) + tensors.across;
    const int place = ADDRESS * (1 + tensors.matrices + tensors.along) + tensors.along_words;
    const int kept =
        places_along(plan, output->outer) * line + places_along(plan, output->inner) * place;
    const bool blocks = plan_has_step(plan->problem, STEP_QUANTIZE_BLOCK);
    return kept + (blocks ? BLOCK_RUN_MARGIN * output->runs : 0);
}

/* Clang starts a long chain's next run before it has finished this one. */
static int half_finished(const Plan *plan) {
    const int later_steps = max_int(0, min_int((int)plan->problem->epilogue.count - 1, MOST_STEPS));
    return is_ptxas(plan) ? 0 : 2 * plan->memory.output.run * later_steps;
}

/* What depends on the lane alone is computed before the first tile, and stays to the last. */
static int hoisted(const Plan *plan) {
    if (!plan_repeats(&plan->choices)) {
        return 0;
    }
    const int shares = plan->choices.grid == GRID_STREAMK ? STREAMK_MARGIN : 0;
    if (is_ptxas(plan)) {
        return shares + epilogue_margin(plan) / 2;
    }
    int copies = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        const bool narrow =
            side->route == ROUTE_REGISTERS && side->copy.load_bytes < REGISTER_BYTES;
        copies += registers_of_copy(plan, operand) * (narrow ? 3 : 2) / 3;
    }
    return shares + epilogue_margin(plan) + copies;
}

/* The parts of a tile are added in vector registers, where the sums then have to be as well. */
static int gathered(const Plan *plan) {
    const bool adds =
        plan_shares_tiles(&plan->choices) && plan->choices.reduction == REDUCTION_ORDERED;
    return adds && plan->target->separate_accumulators
               ? 2 * registers_of_accumulators(plan) + GATHER_MARGIN
               : 0;
}

/* To meet a matrix in place, clang moves many sums out of the accumulation registers early. */
static int moved_accumulators(const Plan *plan) {
    const int accumulators = registers_of_accumulators(plan);
    const bool apart = !is_ptxas(plan) && accumulators > EASY_ACCUMULATORS &&
                       plan->tiling.waves <= plan->target->simds;
    return apart && plan->memory.output.path == STORE_PATH_DIRECT && tensors_of(plan).matrices
               ? accumulators / 2
               : 0;
}

/* No plan is smaller, and a fallback that may spill serves better than none. */
static bool is_last_resort(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    return plan->choices.fallback && tiling->waves == 1 &&
           tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] == tiling->halves;
}

int registers_margin(const Plan *plan, int loop, int epilogue) {
    if (is_last_resort(plan)) {
        return 0;
    }
    const bool direct = plan->memory.output.path == STORE_PATH_DIRECT;
    const int kept = epilogue_margin(plan) * (is_ptxas(plan) && direct ? 3 : 2) / 2;
    const int peak =
        max_int(max_int(loop + loop_margin(plan, loop), epilogue + kept + half_finished(plan)),
                gathered(plan));
    return peak - max_int(loop, epilogue) + hoisted(plan) + moved_accumulators(plan) +
           (is_ptxas(plan) ? PTXAS_MARGIN : 0);
}

int registers_of_early_inputs(const Plan *plan) {
    const Output *output = &plan->memory.output;
    if (output->path != STORE_PATH_TMA && output->path != STORE_PATH_SECTORS) {
        return 0;
    }
    const Tensors tensors = tensors_of(plan);
    return output->turns * output->runs * plan->tiling.halves *
               (tensors.along_words + tensors.across) +
           (tensors.along + tensors.across > 1
                ? VECTORS_MARGIN + registers_of_accumulators(plan) / 4
                : 0);
}

static int specialised_store_margin(const Plan *plan, const Tensors *tensors) {
    const Output *output = &plan->memory.output;
    const int accumulators = registers_of_accumulators(plan);
    if (output->path == STORE_PATH_DIRECT && plan->tiling.atoms[output->outer] > 1) {
        const int place =
            tensors->matrices + tensors->along > 0 ? 1 + ADDRESS : accumulators > EASY_ACCUMULATORS;
        return place * places_along(plan, output->inner);
    }
    if (output->path == STORE_PATH_DIRECT && plan->tiling.atoms[output->inner] > 1) {
        const int lines = places_along(plan, output->outer);
        return output->accumulator_run == 1 ? ADDRESS * tensors->matrices * lines : 0;
    }
    const int count = tensors->matrices + tensors->along + tensors->across;
    const int addresses = 2 * ADDRESS * output->runs; /* of two turns */
    /* Element by element, ptxas works out a tensor's addresses many turns ahead. */
    if (output->path == STORE_PATH_CSHUFFLE && output->run == 1) {
        return addresses + (tensors->matrices ? accumulators : count ? accumulators / 2 : 0);
    }
    if (output->path == STORE_PATH_SECTORS) {
        return registers_of_early_inputs(plan) + addresses * tensors->matrices +
               (plan->memory.promotes ? LINES_MARGIN : 0);
    }
    return 0;
}

/* With teams, ptxas works out many of a lane's places in C before the first tile. */
static int pingpong_margin(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const bool by_lanes = output->path == STORE_PATH_CSHUFFLE || output->path == STORE_PATH_DIRECT;
    return plan->tiling.pingpong_groups > 1 && by_lanes ? registers_of_accumulators(plan) : 0;
}

int registers_specialised_margin(const Plan *plan) {
    const Tensors tensors = tensors_of(plan);
    const int further_vectors = max_int(0, tensors.along + tensors.across - 1);
    const bool crowded =
        plan->memory.promotes && registers_of_accumulators(plan) >= EASY_ACCUMULATORS;
    return specialised_store_margin(plan, &tensors) + pingpong_margin(plan) +
           (crowded ? CROWDED_MARGIN * further_vectors : 0);
}
