/* The registers that the epilogue and the store hold. */
#include "model/registers.h"

#include "plan/store/store.h"
#include "plan/store/totals.h"

enum {
    ADDRESS_WORDS = 2,
    ROW_ENDS_WORDS = 20,    /* These find a row's whole sectors and its two ends. */
    LOADS_AHEAD_WORDS = 40, /* Between that store's barriers, ptxas loads a matrix far ahead. */
    OVERLAPPED_TOTAL_WORDS = 24,
};

/* The tensors that an epilogue moves besides C, by how their values lie along C's rows. Their
 * words are those of one vector of each. */
typedef struct Tensors {
    int matrices, matrix_words;
    int along, along_words; /* These have a value for each place in a contiguous row. */
    int across;             /* These have one for each such row. */
} Tensors;

static int vector_words(const Plan *plan, int operand) {
    const Output *output = &plan->memory.output;
    return output->vector / output->access *
           words(output->access * type_bytes(plan->problem->types[operand]));
}

static void add_vector(const Plan *plan, Tensors *tensors, int d, int operand, int halves) {
    const int copies = d == CKRT_N ? halves : 1;
    if (d == plan->memory.output.inner) {
        tensors->along += copies;
        tensors->along_words += copies * vector_words(plan, operand);
    } else {
        tensors->across += copies;
    }
}

/* Before a gate, whatever goes by the column comes twice. */
static Tensors tensors_of(const Plan *plan) {
    const Problem *problem = plan->problem;
    Tensors tensors = {0};
    int halves = plan->tiling.halves;
    for (int d = CKRT_M; d <= CKRT_N; ++d) {
        if (problem->scales[d].kind == SCALE_CHANNEL) {
            add_vector(plan, &tensors, d, problem->extras.scales[d], halves);
        }
    }
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            const InputKind kind = step->inputs[i].kind;
            const int operand = problem->step_inputs[s].of[i];
            if (store_is_matrix(kind) && !plan->memory.output.preloads_matrix) {
                tensors.matrices += halves;
                tensors.matrix_words += halves * vector_words(plan, operand);
            } else if (kind == INPUT_ROWS || kind == INPUT_COLUMNS) {
                add_vector(plan, &tensors, kind == INPUT_ROWS ? CKRT_M : CKRT_N, operand, halves);
            }
        }
        halves = step->kind == STEP_GATE ? 1 : halves;
    }
    return tensors;
}

/* Counts the places along a dimension at which a lane's vectors start, among those that it comes
 * back to. */
static int places_along(const Plan *plan, int d) {
    const Tiling *tiling = &plan->tiling;
    const Output *output = &plan->memory.output;
    const int atoms = tiling->atoms[d] / (d == CKRT_N ? tiling->halves : 1);
    if (output->path == STORE_PATH_WHOLE) {
        return 1;
    }
    if (output->path == STORE_PATH_CSHUFFLE) {
        return d == output->outer ? output->vectors
                                  : atoms * tiling->atom[d] / output->cshuffle_tile[d];
    }
    const int places = atoms * digits_size_along(&tiling->accumulators.element,
                                                 d == CKRT_M ? AXIS_ROW : AXIS_COLUMN);
    return d == output->inner ? places / output->vector : places;
}

/* Vectors that share a row, or a place in it, share that part of each tensor's address, and the
 * values of the tensors that do not change along it. Where C leaves through LDS, it has no
 * addresses, and no store stands in the way of loading all of those values first. */
static int kept_for_reuse(const Plan *plan, const Tensors *tensors) {
    const Output *output = &plan->memory.output;
    const int rows = places_along(plan, output->outer);
    const int places = places_along(plan, output->inner);
    const int values = rows * tensors->across + places * tensors->along_words;
    if (output->path == STORE_PATH_TMA) {
        return values;
    }
    if (output->path == STORE_PATH_SECTORS) {
        return 2 * values + 2 * ADDRESS_WORDS * output->vectors * tensors->matrices +
               ROW_ENDS_WORDS + (tensors->matrices > 0) * LOADS_AHEAD_WORDS;
    }
    const int shared = 1 + tensors->matrices;
    const bool revisits = plan->loop == LOOP_MULTISTAGE || plan->tiling.atoms[output->outer] > 1;
    return rows * (ADDRESS_WORDS * (shared + tensors->across) + tensors->across) +
           revisits * places * (ADDRESS_WORDS * (shared + tensors->along) + tensors->along_words);
}

/* Some stores tempt a compiler to prepare most of a lane's elements at once. With groups along C's
 * contiguous rows, each has an index. ptxas finds the places of ping-pong warpgroups before the
 * first tile, and those of single elements far ahead. clang takes accumulators out of the AGPRs
 * early to meet a matrix. */
static int prepared_elements(const Plan *plan, const Tensors *tensors) {
    const Output *output = &plan->memory.output;
    if (output->path != STORE_PATH_DIRECT && output->path != STORE_PATH_CSHUFFLE) {
        return 0;
    }
    const bool reads =
        tensors->matrices + tensors->along + tensors->across + plan->problem->grouped > 0;
    const bool indexed = plan->problem->grouped && output->inner == CKRT_M;
    const bool specialised = plan->loop == LOOP_SPECIALISED;
    const bool early = specialised ? plan->tiling.pingpong_groups > 1
                                   : plan->choices.mma.family == FAMILY_MFMA &&
                                         output->path == STORE_PATH_DIRECT && tensors->matrices > 0;
    const int read_singly = plan_feeds_registers(plan) ? 8 : 4;
    const int singly = specialised && output->access == 1 ? (reads ? read_singly : 1) : 0;
    /* clang also works out the addresses of indexed elements: all on RDNA, and some on CDNA. */
    const int addressed = plan->target->isa.rdna ? 9 : 3 * instruction_is_amds(&plan->choices.mma);
    const int quarters = indexed ? 3 + addressed : 3 * early;
    return registers_of_accumulators(plan) * max_int(singly, quarters) / 4;
}

/* A sum also has an address. */
static int total_words(const Plan *plan) {
    const Totals totals = plan_totals(plan);
    int count = 0;
    for (const Total *total = totals.items; total < totals.items + totals.count; ++total) {
        count += total->kind == INPUT_AMAX ? 1 : total->halves * total->run + ADDRESS_WORDS;
    }
    return count;
}

/* Where C's rows run across a wgmma's atoms, subtiles are small, and ptxas works on the totals of
 * several at once. */
static int overlapped_totals(const Plan *plan) {
    const bool across =
        plan->loop == LOOP_SPECIALISED && plan->memory.output.accumulator_vector == 1;
    return across ? (int)plan_totals(plan).count * OVERLAPPED_TOTAL_WORDS : 0;
}

/* A subtile's inputs are fetched while the subtile before it is finished. */
Held registers_of_store(const Plan *plan) {
    const Problem *problem = plan->problem;
    const Output *output = &plan->memory.output;
    const Tensors tensors = tensors_of(plan);
    const int inputs =
        total_words(plan) + output->preloads_matrix * output->strip / 4 +
        output->vectors * (tensors.matrix_words + tensors.across) +
        (output->path == STORE_PATH_DIRECT ? output->vectors : 1) * tensors.along_words;
    const int values = output->vector * words(type_bytes(problem->real)) * plan->tiling.halves;
    /* With groups each vector's row comes from memory, and each access has an address. */
    const int accesses =
        (output->vector / output->access - 1) * (output->path != STORE_PATH_SECTORS) +
        problem->grouped;
    return (Held){inputs + values, inputs +
                                       values * (1 + min_int((int)problem->epilogue.count, 4)) +
                                       2 * ADDRESS_WORDS * output->vectors * accesses +
                                       kept_for_reuse(plan, &tensors) +
                                       prepared_elements(plan, &tensors) + overlapped_totals(plan)};
}
