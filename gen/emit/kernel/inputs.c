/* Sets the values for templates/load and templates/mainloop. */
#include "emit/kernel/values.h"
#include "plan/multistage/queries.h"
#include "plan/passes.h"

static void set_copy(Value *record, const Plan *plan, int operand) {
    const Copy *copy = &plan->memory.sides[operand].copy;
    Value *value = value_set_record(record, "copy");
    value_set_int(value, "lines", copy->lines);
    value_set_int(value, "line_bytes", copy->line_bytes);
    value_set_int(value, "load_bytes", copy->load_bytes);
    value_set_int(value, "write_bytes", copy->write_bytes);
    value_set_int(value, "writes", plan_access_writes(plan, operand));
    value_set_int(value, "depth", copy->depth);
    value_set_int(value, "accesses", copy->accesses);
    value_set_int(value, "line_threads", copy->line_threads);
    value_set_int(value, "line_accesses", copy->line_accesses);
    value_set_int(value, "pass_lines", copy->pass_lines);
    value_set_bool(value, "overhangs", copy->overhangs);
    /* A buffer's async loads fill LDS in the order of a wave's lanes. */
    value_set_bool(value, "by_wave",
                   plan->memory.sides[operand].route == ROUTE_ASYNC &&
                       plan->memory.sides[operand].buffer);
    value_set_int(value, "sharers", copy->sharers);
    value_set_int(value, "box_lines", copy->box_lines);
    value_set_bool(value, "stops_at_edge", copy->stops_at_edge);
    value_set_int(value, "panels", copy->panels);

    /* Ranks run along M first, so those that share A are a column of the cluster apart. */
    const int rank_step = operand == CKRT_A ? plan->choices.cluster[CKRT_M] : 1;
    int mask = 0;
    for (int i = 0; i < copy->sharers; ++i) {
        mask |= 1 << (i * rank_step);
    }
    value_set_int(value, "sharer_mask", mask);
}

static void set_reader(Value *record, const Plan *plan, int operand) {
    static const char *const functions[] = {"lane_line", "lane_byte", "read_line", "read_byte"};
    const Side *side = &plan->memory.sides[operand];
    const Reader *reader = &side->reader;
    const int reads = digits_size(&reader->reads);
    const Digit *lowest = &reader->reads.digits[0];
    const int k_block_size = plan->tiling.k_block_size;
    Value *value = value_set_record(record, "reader");
    value_set_string(value, "kind", reader->kind == READ_PLAIN ? "plain" : "special");
    value_set_int(value, "bytes", reader->bytes);
    value_set_int(value, "reads", reads);
    value_set_int(value, "row_reads",
                  reader->reads.count && lowest->axis == AXIS_ROW ? lowest->size : 1);
    value_set_int(value, "elements", plan_fragment_elements(plan, operand));
    value_set_int(value, "k_block_stride",
                  side->lds_mn_major ? k_block_size : k_block_size * side->k_bits / 8);
    values_set_digits(value, "lane", &reader->lane);
    values_set_digits(value, "read", &reader->reads);
    Value *names = value_set_record(value, "names");
    for (size_t i = 0; i < COUNT_OF(functions); ++i) {
        value_set_format(names, functions[i], "%s_%c%s", functions[i], "ab"[operand],
                         i < 2 ? "()" : "");
    }
}

static void set_side(KernelValues *values, int operand) {
    const Plan *plan = values->plan;
    const Problem *problem = plan->problem;
    const Side *side = &plan->memory.sides[operand];
    Value *value = values->operands[operand];
    value_set_string(value, "dim", values_dim_name(operand));
    value_set_string(value, "dim_label", values_dim_label(operand));
    value_set_string(value, "other_dim", values_dim_name(1 - operand));
    value_set_string(value, "route", plan_route_name(side->route));
    value_set_string(value, "view", side->buffer ? "BufferView" : "PointerView");
    value_set_format(value, "place", "in_%c", "ab"[operand]);
    value_set_bool(value, "first", operand == plan_first(&plan->choices));
    value_set_bool(value, "mn_major", side->mn_major);
    value_set_bool(value, "lds_mn_major", side->lds_mn_major);
    value_set_bool(value, "transposes", side->mn_major != side->lds_mn_major);
    value_set_bool(value, "sparse", plan_is_sparse(problem, operand));
    value_set_bool(value, "gathered", plan_is_gathered(problem, operand));
    value_set_bool(value, "reordered", plan_is_reordered(problem, operand));
    value_set_bool(value, "crosses_k", problem_crosses_k(problem, operand));
    value_set_bool(value, "widened", side->lds_type != problem->mma_types[operand]);
    value_set_bool(value, "may_end_inside", plan_mends(plan, operand));
    value_set_bool(value, "paired", side->paired);
    value_set_int(value, "panel_lines", side->copy.lines * PACKED_ROWS / side->rows);
    value_set_bool(value, "packed", plan_is_packed(problem, operand));
    value_set_int(value, "stage_bytes", side->stage_bytes);
    value_set_int(value, "halves", side->halves);
    value_set_int(value, "rows", side->rows);
    value_set_int(value, "lds_start", side->lds_start);
    value_set_int(value, "half_bytes", side->half_bytes);
    emit_type(value, "lds_type", plan->target, side->lds_type);
    values_set_swizzle(value, &side->swizzle);
    set_copy(value, plan, operand);
    set_reader(value, plan, operand);
    values_set_widening(values, operand);
    if (problem->types[operand]->bits > 4) {
        numbers_add(&values->numbers, problem->types[operand], problem->mma_types[operand]);
    }
}

static void set_views(const KernelValues *values) {
    static const char *const llvm_types[] = {"i8", "i16", "i32", "v2i32", "v4i32"};
    const Plan *plan = values->plan;
    bool kinds[2] = {false, false};
    int widths = 0; /* This has a bit for each count of bytes. */
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        kinds[side->buffer] = plan->loop == LOOP_MULTISTAGE;
        if (side->buffer) {
            widths |= side->copy.load_bytes == 12      ? 0
                      : side->route == ROUTE_PACKED    ? side->reader.bytes
                      : side->route == ROUTE_REGISTERS ? side->copy.load_bytes
                                                       : 0;
            widths |= plan_is_sparse(plan->problem, operand) ? (int)sizeof(uint32_t) : 0;
            widths |= plan_mends(plan, operand) ? (plan->problem->types[operand]->bits + 7) / 8 : 0;
        }
    }
    Value *views = value_set_record(values->root, "views");
    value_set_bool(views, "pointer", kinds[false]);
    value_set_bool(views, "buffer", kinds[true]);
    value_set_bool(
        views, "loads_12",
        (plan->memory.sides[CKRT_A].buffer && plan->problem->types[CKRT_A]->bits == 6) ||
            (plan->memory.sides[CKRT_B].buffer && plan->problem->types[CKRT_B]->bits == 6));
    Value *loads = value_set_list(views, "loads");
    for (size_t i = 0; i < COUNT_OF(llvm_types); ++i) {
        if (widths >> i & 1) {
            Value *width = value_push_record(loads);
            value_set_int(width, "bytes", 1 << i);
            value_set_string(width, "llvm", llvm_types[i]);
        }
    }
}

void values_set_inputs(KernelValues *values) {
    const Plan *plan = values->plan;
    const Memory *memory = &plan->memory;
    const bool specialised = plan->loop == LOOP_SPECIALISED;
    set_side(values, CKRT_A);
    set_side(values, CKRT_B);
    set_views(values);
    value_set_int(values->root, "stages", plan->choices.stages);
    value_set_int(values->root, "stage_bytes", memory->stage_bytes);
    value_set_int(values->root, "lds_bytes", memory->lds_bytes);

    Value *loop = values->pipeline = value_set_record(values->root, "pipeline");
    value_set_string(loop, "part", specialised ? "specialised" : "multistage");
    value_set_bool(loop, "looks_ahead", plan_looks_ahead(plan));
    value_set_bool(loop, "async", memory->sides[CKRT_A].route == ROUTE_ASYNC);
}
