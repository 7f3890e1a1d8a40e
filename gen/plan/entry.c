/* A kernel's row of the dispatch table: what it asks of a problem, and how it is launched. */
#include "plan/passes.h"
#include "plan/store/totals.h"

#include <string.h>

/* Only the fallback counts past 31 bits. TMA's strides are under 2^40 bytes. */
#define MOST_EXTENT (INT64_C(0x7fffffff) - 0xffff)
#define MOST_MAPPED_STRIDE_BYTES ((INT64_C(1) << 40) - 1)
/* A buffer offset with the top bit set marks a lane that is masked. */
#define MOST_BUFFER_BYTES INT64_C(0x7fff0000)

bool plan_is_mapped(const Plan *plan, int operand) {
    if (operand == CKRT_C) {
        return plan->memory.output.path == STORE_PATH_TMA;
    }
    return operand <= CKRT_B
               ? plan->memory.sides[operand].route == ROUTE_TMA
               : plan->loop == LOOP_SPECIALISED && operand == plan->problem->extras.positions;
}

bool plan_may_end_inside(const Plan *plan, int d, int run) {
    const int64_t fixed = d == CKRT_K && plan->problem->grouped_k ? 0 : plan->problem->fixed[d];
    return (fixed ? fixed : plan->entry.multiple[d]) % run != 0;
}

static void add_box(ckrt_access *access, int bits, int lines, int line_bytes, bool swizzled) {
    access->align_bytes = CHUNK_BYTES;
    access->max_ld = MOST_MAPPED_STRIDE_BYTES * 8 / bits;
    access->box_outer = (uint32_t)lines;
    access->box_inner = (uint32_t)(line_bytes * 8 / bits);
    access->swizzle_bytes = swizzled ? (uint32_t)line_bytes : 0;
}

/* Packed and compressed operands are aligned when they are made. */
bool plan_takes_any_alignment(const Target *target, const Problem *problem, int operand) {
    return target->unaligned_access && (operand > CKRT_B || !(plan_is_packed(problem, operand) ||
                                                              plan_is_sparse(problem, operand)));
}

static uint32_t alignment_for(const Plan *plan, int operand, int access_bytes) {
    return (uint32_t)(plan_takes_any_alignment(plan->target, plan->problem, operand) ||
                              plan->problem->types[operand]->bits == 6
                          ? ceil_div(plan->problem->types[operand]->bits, 8)
                          : access_bytes);
}

static ckrt_access input_access(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const int bits = plan->problem->types[operand]->bits;
    const int vector = plan->choices.vector[operand];
    ckrt_access access = {.align_bytes = alignment_for(plan, operand, vector * bits / 8)};
    const bool reordered = plan_is_reordered(plan->problem, operand);
    /* The last vector of an MN-major row runs on into the next row, but never past that. */
    if (side->mn_major && (int)access.align_bytes * 8 < vector * bits) {
        access.min_ld = (uint32_t)vector;
    }
    if (side->route == ROUTE_TMA && side->panels) {
        add_box(&access, bits, side->rows, side->copy.box_lines * CHUNK_BYTES, false);
        access.max_ld /= PACKED_ROWS;
        access.panel_rows = PACKED_ROWS;
    } else if (side->route == ROUTE_TMA) {
        add_box(&access, bits, side->copy.box_lines, side->swizzle.line_bytes, true);
        access.tile_rows = side->copy.stops_at_edge ? (uint32_t)side->copy.lines : 0;
        access.ragged = plan->problem->grouped_k;
        access.max_ld = access.ragged ? (int64_t)UINT32_MAX * 8 / bits : access.max_ld;
    } else if (side->route == ROUTE_GATHERED) {
        access.max_ld = (int64_t)UINT32_MAX * 8 / bits;
    } else if (side->buffer && !reordered) {
        const int lines = side->panels
                              ? side->rows + 2 * PACKED_ROWS
                              : side->copy.lines + max_int(side->copy.pass_lines, 2 * PACKED_ROWS);
        access.max_ld = MOST_BUFFER_BYTES / lines * 8 / bits;
    }
    if (side->realigned) {
        access.align_bytes = (uint32_t)((reordered ? 1 : vector) * bits / 8);
        access.realigned_bytes = (uint32_t)bits / 8;
    }
    return access;
}

int plan_output_access_bytes(const Plan *plan, int operand) {
    if (plan->memory.output.preloads_matrix &&
        plan->problem->operands[operand].form == CKRT_FORM_MATRIX) {
        return CHUNK_BYTES;
    }
    const int vector = min_int(plan->choices.vector[CKRT_C], plan->memory.output.vector);
    return min_int(vector * plan->problem->types[operand]->bits / 8, CHUNK_BYTES);
}

/* What lies along C's contiguous rows is read and written in the same vectors as C. */
static void ask_for_runs(Plan *plan, int operand) {
    plan->entry.access[operand].align_bytes =
        alignment_for(plan, operand, plan_output_access_bytes(plan, operand));
}

static void ask_of_output(Plan *plan) {
    const Problem *problem = plan->problem;
    const Output *output = &plan->memory.output;
    const InputKind across = output->inner == CKRT_N ? INPUT_ROWS : INPUT_COLUMNS;
    ask_for_runs(plan, CKRT_C);
    if (output->path == STORE_PATH_TMA) {
        add_box(&plan->entry.access[CKRT_C], problem->types[CKRT_C]->bits,
                output->cshuffle_tile[output->outer], output->swizzle.line_bytes, true);
    }
    if (problem->scales[output->inner].kind == SCALE_CHANNEL &&
        problem->scales[output->inner].place == SCALED_IN_EPILOGUE) {
        ask_for_runs(plan, problem->extras.scales[output->inner]);
    }
    for (size_t s = 0; s < problem->epilogue.count; ++s) {
        const Step *step = &problem->epilogue.steps[s];
        for (size_t i = 0; i < step->input_count; ++i) {
            const InputKind kind = step->inputs[i].kind;
            if (step->kind != STEP_TOTAL && kind != INPUT_SCALAR && kind != INPUT_OLD_C &&
                kind != across) {
                ask_for_runs(plan, problem->step_inputs[s].of[i]);
            }
        }
    }
}

static void ask_of_operands(Plan *plan) {
    const Extras *extras = &plan->problem->extras;
    ckrt_access *access = plan->entry.access;
    memset(access, 0, sizeof plan->entry.access);
    access[CKRT_A] = input_access(plan, CKRT_A);
    access[CKRT_B] = input_access(plan, CKRT_B);
    ask_of_output(plan);
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        access[extras->zeros[input]].absent |=
            problem_lacks_zeros(plan->problem, extras->zeros[input]);
    }
    if (plan->loop == LOOP_SPECIALISED && extras->positions) {
        add_box(&access[extras->positions], 32,
                plan->memory.sides[plan_first(&plan->choices)].rows / POSITION_ROWS,
                plan->choices.tile[CKRT_K] * POSITION_ROWS / 8, false);
    }
}

static void need_multiple(Plan *plan, int d, int multiple) {
    uint32_t *now = &plan->entry.multiple[d];
    *now *= (uint32_t)max_int(1, multiple / (int)low_bit(*now));
}

static void ask_of_extents(Plan *plan) {
    const Choices *choices = &plan->choices;
    const Memory *memory = &plan->memory;
    const Side *b = &memory->sides[CKRT_B];
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        plan->entry.multiple[d] = choices->pad[d] ? 1 : (uint32_t)choices->tile[d];
    }
    if (plan->problem->types[CKRT_C]->bits < 8) {
        need_multiple(plan, CKRT_N, plan->problem->gated ? 4 : 2);
    }
    if (memory->output.path == STORE_PATH_TMA) {
        const int inner = memory->output.inner;
        need_multiple(plan, inner, choices->vector[CKRT_C] * (inner == CKRT_N ? b->halves : 1));
    }
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &memory->sides[operand];
        if (side->realigned && !plan_is_reordered(plan->problem, operand)) {
            need_multiple(plan, side->mn_major ? operand : CKRT_K, choices->vector[operand]);
        }
    }
    /* The second half of N has to start where a copy, a block of positions or an atom may. */
    if (b->halves > 1 && b->mn_major) {
        need_multiple(plan, CKRT_N,
                      2 * (b->realigned ? chunk_elements(b->lds_type) : choices->vector[CKRT_B]));
    }
    if (b->halves > 1 && plan->loop == LOOP_SPECIALISED && plan_is_sparse(plan->problem, CKRT_B)) {
        need_multiple(plan, CKRT_N, 2 * POSITION_ROWS);
    }
    if (b->halves > 1 && b->route == ROUTE_TMA && b->panels) {
        need_multiple(plan, CKRT_N, 2 * PACKED_ROWS);
    }
    if (b->halves > 1 && plan->problem->scales[CKRT_B].block_rows > 1 && !choices->fallback) {
        need_multiple(plan, CKRT_N, 2 * plan->tiling.atom[CKRT_N]);
    }
}

/* Short runs of a large tile would make threads that mostly work out where they are. */
int plan_sum_runs(const Plan *plan) {
    enum { MANY_RUNS = 8192, RUNS_A_THREAD = 4 };
    const int *tile = plan->choices.tile;
    const int run = plan->memory.output.vector;
    return run <= 2 && tile[CKRT_M] * tile[CKRT_N] / run >= MANY_RUNS ? RUNS_A_THREAD : 1;
}

/* `unordered` allows any order, so where atomics could lose additions a second kernel adds. */
Reduction plan_reduction(const Plan *plan) {
    const bool atomics_hold =
        !plan->target->loses_float_atomics || plan->problem->accumulator->exponent_bits == 0;
    return plan->choices.reduction == REDUCTION_UNORDERED && !atomics_hold
               ? REDUCTION_SEPARATE
               : plan->choices.reduction;
}

static ckrt_split split_of(const Plan *plan) {
    const Choices *choices = &plan->choices;
    const int accumulators = choices->tile[CKRT_M] * choices->tile[CKRT_N];
    const bool separate = plan_reduction(plan) == REDUCTION_SEPARATE;
    return (ckrt_split){
        .reduction = (ckrt_reduction)plan_reduction(plan),
        .splits = (uint32_t)choices->split_k,
        .slot_bytes = (uint32_t)(accumulators * type_bytes(plan->problem->accumulator)),
        .tile_counters =
            separate || plan_reduces_in_cluster(choices) ? 0 : (uint32_t)plan->tiling.waves,
    };
}

static int resident_workgroups(const Plan *plan) {
    const Target *target = plan->target;
    if (plan->loop == LOOP_SPECIALISED) {
        return 1; /* One warp-specialised pipeline keeps a whole CU busy. */
    }
    if (target->dialect->cuda_driver) {
        return plan->registers.least_resident;
    }
    const int waves_per_simd =
        min_int(target->simd_registers / (target->isa.rdna ? aligned_up(plan->registers.estimate,
                                                                        target->register_granule)
                                                           : plan->registers.estimate),
                target->max_waves_per_simd);
    return max_int(1, min_int(waves_per_simd * target->simds / plan->tiling.waves,
                              target->lds_arrays * target->lds_bytes / plan->memory.lds_bytes));
}

void plan_conditions(Plan *plan) {
    const Choices *choices = &plan->choices;
    ckrt_kernel *entry = &plan->entry;
    entry->resident = (uint32_t)resident_workgroups(plan);
    entry->grid = (ckrt_grid)choices->grid;
    entry->fallback = choices->fallback;
    entry->overlaps = plan->target->overlaps_launches;
    entry->max_extent = choices->fallback ? 0 : MOST_EXTENT;
    if (plan->loop == LOOP_SPECIALISED && plan->problem->grouped_k) {
        entry->max_extent = CKRT_RAGGED_ROWS;
    }
    entry->max_k = plan->problem->chunked ? 0 : plan->problem->exact_k;
    const Side *a = &plan->memory.sides[CKRT_A];
    if (a->realigned && a->buffer) { /* K is the pitch of the copy. */
        entry->max_extent = MOST_BUFFER_BYTES / 2 / (a->copy.lines + a->copy.pass_lines) /
                            type_bytes(plan->problem->types[CKRT_A]);
    }
    entry->split = plan_shares_tiles(choices) ? split_of(plan) : (ckrt_split){0};
    entry->total_bytes = (uint32_t)plan_totals(plan).tile_floats * sizeof(float);
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        entry->tile[d] = (uint32_t)choices->tile[d];
    }
    for (int d = CKRT_M; d <= CKRT_N; ++d) {
        entry->cluster[d] = (uint32_t)choices->cluster[d];
    }
    const bool clusters =
        entry->cluster[CKRT_M] * entry->cluster[CKRT_N] > 1 || plan_reduces_in_cluster(choices);
    entry->cluster_fill = clusters ? plan->target->cluster_fill : (ckrt_cluster_fill){0};
    ask_of_extents(plan);
    ask_of_operands(plan);
}
