/* The fields of a kernel's one parameter, and the launches that take it. */
#include "plan/launches.h"
#include "plan/passes.h"

enum { TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGN = 64, SUM_THREADS = 256 };

typedef struct Fields {
    Arena *arena;
    ckrt_field *items;
    ckrt_kernel *entry;
} Fields;

static void add(Fields *fields, ckrt_field_kind kind, int index, uint32_t bytes) {
    ckrt_kernel *entry = fields->entry;
    ARENA_PUSH(fields->arena, fields->items, entry->field_count,
               (ckrt_field){
                   .kind = kind, .index = (uint32_t)index, .offset_bytes = entry->argument_bytes});
    entry->argument_bytes += bytes;
}

static bool sums_separately(const Plan *plan) {
    return plan_shares_tiles(&plan->choices) && plan->entry.split.reduction == CKRT_REDUCE_SEPARATE;
}

/* An operand that has a leader shares that one's distances. */
static void add_operand(Fields *fields, const Plan *plan, int index) {
    const ckrt_operand *operand = &plan->problem->operands[index];
    const bool own = operand->leader == 0;
    const bool realigned = index <= CKRT_B && plan->memory.sides[index].realigned;
    if (realigned) {
        add(fields, CKRT_FIELD_COPY, index, sizeof(int64_t));
    }
    const bool by_lanes =
        index == CKRT_C && (sums_separately(plan) || problem_beta(plan->problem) >= 0);
    if (!plan_is_mapped(plan, index) || realigned || by_lanes) {
        add(fields, CKRT_FIELD_POINTER, index, sizeof(int64_t));
        if (own && operand->form <= CKRT_FORM_PACKED) {
            add(fields, CKRT_FIELD_LD, index, sizeof(int64_t));
        }
    }
    if (own && operand->form == CKRT_FORM_SCALES) {
        add(fields, CKRT_FIELD_STEP, index, sizeof(int64_t));
    }
    if (own && operand->strided) {
        add(fields, CKRT_FIELD_STRIDE, index, sizeof(int64_t));
    }
}

static void add_grid(Fields *fields, const Plan *plan) {
    const Choices *choices = &plan->choices;
    if (plan_shares_tiles(choices) && !plan_reduces_in_cluster(choices)) {
        add(fields, CKRT_FIELD_PARTIALS, 0, sizeof(int64_t));
    }
    if (plan->entry.total_bytes) {
        add(fields, CKRT_FIELD_TOTALS, 0, sizeof(int64_t));
    }
    if (plan->entry.split.tile_counters) {
        add(fields, CKRT_FIELD_COUNTERS, 0, sizeof(int64_t));
    }
    for (int d = CKRT_M; d <= CKRT_N; ++d) {
        add(fields, CKRT_FIELD_BLOCKS, d, sizeof(uint32_t));
    }
    add(fields, CKRT_FIELD_BATCH, 0, sizeof(uint32_t));
    add(fields, CKRT_FIELD_WORKGROUPS, 0, sizeof(uint32_t));
    if (plan_shares_tiles(choices)) {
        add(fields, CKRT_FIELD_SPLITS, 0, sizeof(uint32_t));
    }
    if (plan_repeats(choices)) {
        add(fields, CKRT_FIELD_WHOLE, 0, sizeof(uint32_t));
    }
}

static void add_scalars(Fields *fields, const Problem *problem, ckrt_field_kind kind, int bits) {
    for (int i = 0; i < (int)problem->scalar_count && problem->scalar->bits == bits; ++i) {
        add(fields, kind, i, (uint32_t)bits / 8);
    }
}

static LaunchNeeds launch_needs(const Plan *plan) {
    const Epilogue *epilogue = &plan->problem->epilogue;
    LaunchNeeds needs = {
        .dynamic_lds_bytes = plan->target->dynamic_lds ? (uint32_t)plan->memory.lds_bytes : 0,
        .zeroes = plan->entry.split.tile_counters != 0,
        .clears = epilogue_has_input(epilogue, INPUT_AMAX),
        .sums = {epilogue_has_input(epilogue, INPUT_ROW_SUMS),
                 epilogue_has_input(epilogue, INPUT_COLUMN_SUMS)},
    };
    if (sums_separately(plan)) {
        const int accumulators = plan->choices.tile[CKRT_M] * plan->choices.tile[CKRT_N];
        const int runs = ceil_div(accumulators / plan->tiling.halves / plan->memory.output.vector,
                                  plan_sum_runs(plan));
        const int threads = min_int(aligned_up(runs, plan->target->wave_lanes), SUM_THREADS);
        needs.sum_workgroups = (uint32_t)ceil_div(runs, threads);
        needs.sum_threads = (uint32_t)threads;
    }
    return needs;
}

/* Widest first, so that the struct has no gaps. */
void plan_fields(Arena *arena, Plan *plan) {
    const Problem *problem = plan->problem;
    ckrt_kernel *entry = &plan->entry;
    Fields fields = {.arena = arena, .entry = entry};
    const int operands = (int)problem->operand_count;
    for (int operand = 0; operand < operands; ++operand) {
        if (plan_is_mapped(plan, operand)) {
            add(&fields, CKRT_FIELD_TENSOR_MAP, operand, TENSOR_MAP_BYTES);
        }
    }
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        if (plan->memory.sides[operand].copy.stops_at_edge) {
            add(&fields, CKRT_FIELD_EDGE_MAP, operand, TENSOR_MAP_BYTES);
        }
    }
    const int align = entry->field_count ? TENSOR_MAP_ALIGN : (int)sizeof(int64_t);
    for (int operand = 0; operand < operands; ++operand) {
        if (!problem_lacks_zeros(problem, operand)) {
            add_operand(&fields, plan, operand);
        }
    }
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        if (!problem->fixed[d]) {
            add(&fields, CKRT_FIELD_EXTENT, d, sizeof(int64_t));
        }
    }
    add_scalars(&fields, problem, CKRT_FIELD_F64, 64);
    add_grid(&fields, plan);
    add_scalars(&fields, problem, CKRT_FIELD_F32, 32);
    entry->fields = fields.items;
    entry->argument_bytes = (uint32_t)aligned_up((int)entry->argument_bytes, align);
    plan_launches(arena, launch_needs(plan), entry);
}
