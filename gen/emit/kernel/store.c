/* The values for templates/epilogue: the store, and the chain of all that happens to a result. */
#include "plan/store/store.h"
#include "emit/kernel/epilogue.h"
#include "emit/kernel/values.h"
#include "plan/launches.h"
#include "plan/store/totals.h"

typedef struct Chain {
    KernelValues *values;
    Value *links;
    Value *inputs;   /* These are the tensors that a vector fetches, */
    Value *matrices; /* those among them that are as large as C, */
    Value *rounded;  /* and the types that it stores. */
    unsigned rounded_types;
    int halves;                        /* A vector has so many at this point of the chain. */
    Value *totals[MAX_EPILOGUE_STEPS]; /* These go by the step. */
    bool halved_row;                   /* Some access to the second half runs along N. */
} Chain;

static Value *add_link(Chain *chain, const char *kind, size_t number) {
    Value *link = value_push_record(chain->links);
    value_set_string(link, "kind", kind);
    value_set_int(link, "number", (int64_t)number);
    value_set_int(link, "halves", chain->halves);
    return value_set_list(link, "inputs");
}

static void add_rounding(Chain *chain, const ElementType *type) {
    KernelValues *values = chain->values;
    const Plan *plan = values->plan;
    if (chain->rounded_types & numbers_bit(type)) {
        return;
    }
    chain->rounded_types |= numbers_bit(type);
    numbers_round(&values->numbers, plan->problem->real, type);
    value_push(chain->rounded, emit_type(value_record(values->arena), "type", plan->target, type));
}

/* A tensor goes by neither, one or both of the row and the column. */
static Value *add_tensor(Chain *chain, Value *list, int operand, bool by_row, bool by_column) {
    KernelValues *values = chain->values;
    const Plan *plan = values->plan;
    const bool along_n = plan->memory.output.inner == CKRT_N;
    const bool gathered = plan->problem->grouped && operand == plan->problem->extras.scales[CKRT_A];
    const char *row = gathered ? "a_row" : "row";
    const int halves = by_column ? chain->halves : 1;
    Value *value = value_push_record(list);
    values_set_fields(values, value, operand);
    emit_type(value, "type", plan->target, plan->problem->types[operand]);
    value_set_string(value, "by",
                     by_column ? (by_row ? "both" : "column")
                     : by_row  ? row
                               : "nothing");
    value_set_bool(value, "wide", along_n ? by_column : by_row);
    value_set_int(value, "halves", halves);
    chain->halved_row |= halves > 1 && along_n && !plan->problem->interleaved;
    return value;
}

static void fetch(Chain *chain, Value *tensor, int operand, const char *guard) {
    value_set_string(tensor, "guard", guard);
    value_push(chain->inputs, tensor);
    if (chain->values->plan->problem->operands[operand].form == CKRT_FORM_MATRIX) {
        value_push(chain->matrices, tensor);
    }
    chain->values->numbers.decoded |= numbers_bit(chain->values->plan->problem->types[operand]);
}

static void add_scales(Chain *chain) {
    const Problem *problem = chain->values->plan->problem;
    for (int side = CKRT_A; side <= CKRT_B; ++side) {
        const bool channel = problem->scales[side].kind == SCALE_CHANNEL;
        const int operand = problem->extras.scales[side];
        if (problem->scales[side].place == SCALED_IN_EPILOGUE) {
            Value *inputs = add_link(chain, "scale", 0);
            fetch(chain,
                  add_tensor(chain, inputs, operand, channel && side == CKRT_A,
                             channel && side == CKRT_B),
                  operand, "");
        }
    }
}

/* A gate's own inputs have C's columns. */
static void add_map(Chain *chain, size_t number) {
    const Problem *problem = chain->values->plan->problem;
    const Step *step = &problem->epilogue.steps[number];
    const int *of = problem->step_inputs[number].of;
    Value *inputs = add_link(chain, step->kind == STEP_GATE ? "gate" : "map", number);
    chain->halves = step->kind == STEP_GATE ? 1 : chain->halves;
    for (size_t i = 0; i < step->input_count; ++i) {
        const InputKind kind = step->inputs[i].kind;
        if (kind == INPUT_SCALAR) {
            Value *scalar = value_push_record(inputs);
            value_set_string(scalar, "by", "call");
            value_set_string(scalar, "field",
                             values_field_name(chain->values, CKRT_FIELD_F32, of[i]));
        } else {
            fetch(
                chain, add_tensor(chain, inputs, of[i], kind != INPUT_COLUMNS, kind != INPUT_ROWS),
                of[i],
                kind == INPUT_OLD_C ? values_field_name(chain->values, CKRT_FIELD_F32, of[0]) : "");
        }
    }
}

static void add_step(Chain *chain, size_t number) {
    const Problem *problem = chain->values->plan->problem;
    const int first = problem->step_inputs[number].of[0];
    switch (problem->epilogue.steps[number].kind) {
    case STEP_MAP:
    case STEP_GATE:
        add_map(chain, number);
        break;
    case STEP_SAVE:
        add_tensor(chain, add_link(chain, "save", number), first, true, true);
        add_rounding(chain, problem->types[first]);
        break;
    case STEP_TOTAL:
        value_push(add_link(chain, "total", number), chain->totals[number]);
        break;
    case STEP_QUANTIZE_BLOCK:
        add_tensor(chain, add_link(chain, "blocks", number), problem->extras.c_scale, true, true);
        chain->values->numbers.decoded |= numbers_bit(problem->types[problem->extras.c_scale]);
        break;
    }
}

static void set_totals(Chain *chain) {
    static const char *const kinds[] = {"columns", "rows", "maxima"};
    const KernelValues *values = chain->values;
    const Totals totals = plan_totals(values->plan);
    Value *record = value_set_record(values->root, "totals");
    Value *sums = value_set_list(record, "sums");
    Value *lists[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); ++i) {
        lists[i] = value_set_list(record, kinds[i]);
        value_set_format(record,
                         (const char *[]){"columns_kernel", "rows_kernel", "clear_kernel"}[i],
                         "%s_%s", values->plan->entry.name, i < 2 ? kinds[i] : "clear");
    }
    value_set_bool(record, "any", totals.count > 0);
    value_set_int(record, "width", TOTAL_WIDTH);
    value_set_int(record, "ways", TOTAL_WAYS);
    value_set_int(record, "clear_threads", CLEAR_THREADS);
    for (const Total *total = totals.items; total < totals.items + totals.count; ++total) {
        Value *value = chain->totals[total->step] =
            value_push_record(lists[total->kind - INPUT_COLUMN_SUMS]);
        if (total->kind != INPUT_AMAX) {
            value_push(sums, value);
        }
        values_set_fields(values, value, total->operand);
        value_set_string(value, "name", values->plan->problem->operands[total->operand].name);
        value_set_string(value, "kind", kinds[total->kind - INPUT_COLUMN_SUMS]);
        value_set_bool(value, "after_gate", values->plan->problem->gated && !total->before_gate);
        value_set_bool(value, "along", total->along);
        value_set_int(value, "halves", total->halves);
        value_set_int(value, "run", total->run);
        value_set_int(value, "start", total->start);
    }
}

static void set_store_path(Value *store, const Plan *plan) {
    const Output *output = &plan->memory.output;
    const int cshuffle_size = output->cshuffle_tile[CKRT_M] * output->cshuffle_tile[CKRT_N];
    value_set_string(store, "path", store_method(output->path)->name);
    value_set_string(store, "route", store_method(output->path)->route);
    value_set_string(store, "inner", values_dim_name(output->inner));
    value_set_string(store, "outer", values_dim_name(output->outer));
    value_set_string(store, "inner_label", values_dim_label(output->inner));
    value_set_string(store, "outer_label", values_dim_label(output->outer));
    value_set_int(store, "subtiles", output->subtiles);
    value_set_int(store, "vectors", output->vectors);
    value_set_int(store, "vector", output->vector);
    value_set_int(store, "results", output->vector / problem_fold(plan->problem));
    value_set_string(store, "results_name", plan->problem->interleaved ? "RESULTS" : "C_VECTOR");
    value_set_string(store, "halves_name", plan->problem->interleaved ? "PAIR" : "HALVES");
    value_set_bool(store, "interleaved", plan->problem->interleaved);
    value_set_int(store, "access", output->access / problem_fold(plan->problem));
    value_set_int(store, "accumulator_vector", output->accumulator_vector);
    value_set_int(store, "read_vector", store_read_vector(plan));
    value_set_int(store, "read_bytes",
                  (int64_t)store_read_vector(plan) * type_bytes(plan->problem->accumulator));
    value_set_int(store, "slot_pitch", output->slot_pitch);
    value_set_bool(store, "slot_squares", output->slot_squares);
    value_set_int(store, "deferred", output->deferred);
    value_set_bool(store, "preloads_matrix", output->preloads_matrix);
    value_set_int(store, "cshuffle_tiles", output->cshuffle_tiles);
    value_set_int(store, "store_warps", output->store_warps);
    value_set_int(store, "strip", output->strip);
    value_set_int(store, "span",
                  output->path == STORE_PATH_SECTORS ? output->cshuffle_tile[output->inner]
                                                     : plan->choices.mma.n);
    value_set_bool(store, "by_stmatrix", store_by_stmatrix(plan));
    if (store_by_stmatrix(plan)) {
        const Digits lanes = store_stmatrix_lanes(plan);
        values_set_digits(store, "stmatrix", &lanes);
    }
    value_set_int(store, "lds_start", output->lds_start);
    value_set_bool(store, "idle_lanes", cshuffle_size < output->vector * plan->target->wave_lanes);
    const int atoms[] = {ceil_div(output->cshuffle_tile[CKRT_M], plan->tiling.atom[CKRT_M]),
                         ceil_div(output->cshuffle_tile[CKRT_N], plan->tiling.atom[CKRT_N])};
    values_set_dims(store, "cshuffle_atoms", atoms, 2);
    values_set_dims(store, "cshuffle_tile", output->cshuffle_tile, 2);
    values_set_swizzle(store, &output->swizzle);
}

void values_set_store(KernelValues *values) {
    const Plan *plan = values->plan;
    const Problem *problem = plan->problem;
    const Output *output = &plan->memory.output;
    Value *store = value_set_record(values->root, "store");
    set_store_path(store, plan);
    Chain chain = {
        .values = values,
        .links = value_set_list(store, "chain"),
        .inputs = value_set_list(store, "inputs"),
        .matrices = value_set_list(store, "matrices"),
        .rounded = value_set_list(store, "rounded"),
        .halves = problem->gated ? 2 : 1,
    };
    set_totals(&chain);
    add_scales(&chain);
    for (size_t number = 0; number < problem->epilogue.count; ++number) {
        add_step(&chain, number);
    }
    add_rounding(&chain, problem->types[CKRT_C]);
    value_set_string(values->operands[CKRT_C], "by", "both");
    emit_epilogue_steps(values->arena, values->root, problem);

    const int halves = output->inner == CKRT_N ? plan->tiling.halves : 1;
    const bool may_end_inside = output->access > problem_fold(problem) &&
                                plan_may_end_inside(plan, output->inner, output->access * halves);
    value_set_int(store, "least_access", least_vector(problem->types[CKRT_C]));
    value_set_int(store, "block", problem->c_block);
    if (problem->c_block) {
        emit_scale_type(store, "scale", plan->target, problem->types[problem->extras.c_scale]);
    }
    value_set_bool(store, "halved_row", chain.halved_row);
    value_set_bool(store, "places_late", output->places_late);
    value_set_bool(store, "may_end_inside", may_end_inside);
    value_set_bool(store, "in_accesses", may_end_inside || output->access < output->vector);
}
