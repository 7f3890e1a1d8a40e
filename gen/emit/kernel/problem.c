/* The values that describe the problem, and the kernel's parameter. */
#include "emit/kernel/values.h"

static bool is_of_epilogue(const Problem *problem, int operand) {
    const Extras *extras = &problem->extras;
    const int others[] = {extras->positions,     extras->scales[CKRT_A], extras->scales[CKRT_B],
                          extras->zeros[CKRT_A], extras->zeros[CKRT_B],  extras->counts,
                          extras->a_index,       extras->c_index,        extras->c_scale,
                          extras->k_index};
    for (size_t i = 0; i < COUNT_OF(others); ++i) {
        if (operand == others[i]) {
            return false;
        }
    }
    return operand > CKRT_C;
}

/* Users name the epilogue's inputs, so those get a prefix that nothing else has. */
static const char *operand_name(const KernelValues *values, int operand) {
    const Problem *problem = values->plan->problem;
    const char *name = problem->operands[operand].name;
    if (is_of_epilogue(problem, operand)) {
        return arena_format(values->arena, "op_%s", name);
    }
    return operand > CKRT_C && operand == problem->extras.positions ? "positions" : name;
}

const char *values_field_name(const KernelValues *values, ckrt_field_kind kind, int index) {
    static const char *const plain[] = {
        [CKRT_FIELD_WORKGROUPS] = "workgroups", [CKRT_FIELD_BATCH] = "batch",
        [CKRT_FIELD_SPLITS] = "splits",         [CKRT_FIELD_WHOLE] = "whole",
        [CKRT_FIELD_COUNTERS] = "counters",     [CKRT_FIELD_PARTIALS] = "partials",
        [CKRT_FIELD_TOTALS] = "strips"};
    Arena *arena = values->arena;
    switch (kind) {
    case CKRT_FIELD_TENSOR_MAP:
        return arena_format(arena, "%s_map", operand_name(values, index));
    case CKRT_FIELD_EDGE_MAP:
        return arena_format(arena, "%s_edge_map", operand_name(values, index));
    case CKRT_FIELD_COPY:
        return arena_format(arena, "%s_copy", operand_name(values, index));
    case CKRT_FIELD_POINTER:
        return operand_name(values, index);
    case CKRT_FIELD_LD:
        return arena_format(arena, "ld%s%s", index > CKRT_C ? "_" : "",
                            operand_name(values, index));
    case CKRT_FIELD_STRIDE:
        return arena_format(arena, "stride_%s", operand_name(values, index));
    case CKRT_FIELD_STEP:
        return arena_format(arena, "step_%s", operand_name(values, index));
    case CKRT_FIELD_EXTENT:
        return values_dim_name(index);
    case CKRT_FIELD_BLOCKS:
        return arena_format(arena, "blocks_%s", values_dim_name(index));
    case CKRT_FIELD_F32:
    case CKRT_FIELD_F64:
        return arena_format(arena, "op_%s", values->plan->problem->scalar_names[index]);
    default:
        return plain[kind];
    }
}

void values_set_fields(const KernelValues *values, Value *record, int operand) {
    value_set_string(record, "field", values_field_name(values, CKRT_FIELD_POINTER, operand));
    value_set_string(record, "ld", values_field_name(values, CKRT_FIELD_LD, operand));
    value_set_string(record, "step", values_field_name(values, CKRT_FIELD_STEP, operand));
    value_set_string(record, "stride", values_field_name(values, CKRT_FIELD_STRIDE, operand));
    value_set_bool(record, "strided", values->plan->problem->operands[operand].strided);
    value_set_bool(record, "by_pointer", values->plan->problem->operands[operand].by_pointer);
}

static const char *stored_as(const Problem *problem, int operand) {
    const bool positions = operand > CKRT_C && operand == problem->extras.positions;
    return positions ? "u32" : numbers_storage(problem->types[operand]);
}

static const char *pointer_type(const KernelValues *values, int operand) {
    const Problem *problem = values->plan->problem;
    return arena_format(values->arena, "%s%s *", problem->operands[operand].written ? "" : "const ",
                        stored_as(problem, operand));
}

static const char *field_type(const KernelValues *values, const ckrt_field *field) {
    const Problem *problem = values->plan->problem;
    switch (field->kind) {
    case CKRT_FIELD_TENSOR_MAP:
    case CKRT_FIELD_EDGE_MAP:
        return "TensorMap ";
    case CKRT_FIELD_COPY:
        return arena_format(values->arena, "%s *", stored_as(problem, (int)field->index));
    case CKRT_FIELD_POINTER:
        return arena_format(values->arena, "%s%s", pointer_type(values, (int)field->index),
                            problem->operands[field->index].by_pointer ? "const *" : "");
    case CKRT_FIELD_LD:
    case CKRT_FIELD_STRIDE:
    case CKRT_FIELD_STEP:
    case CKRT_FIELD_EXTENT:
        return "i64 ";
    case CKRT_FIELD_F32:
        return "float ";
    case CKRT_FIELD_F64:
        return "double ";
    case CKRT_FIELD_COUNTERS:
        return "u32 *";
    case CKRT_FIELD_TOTALS:
        return "float *";
    case CKRT_FIELD_PARTIALS:
        return "Accumulator *";
    default:
        return "u32 ";
    }
}

static void set_parameter(const KernelValues *values) {
    const ckrt_kernel *entry = &values->plan->entry;
    Value *fields = value_set_list(values->root, "fields");
    for (const ckrt_field *field = entry->fields; field < entry->fields + entry->field_count;
         ++field) {
        Value *value = value_push_record(fields);
        const int index = (int)field->index;
        const bool typed =
            field->kind == CKRT_FIELD_POINTER && values->plan->problem->types[index]->bits < 32;
        value_set_string(value, "type", field_type(values, field));
        value_set_string(value, "name", values_field_name(values, field->kind, index));
        value_set_string(value, "note", typed ? values->plan->problem->types[index]->name : "");
    }
    value_set_int(values->root, "argument_bytes", entry->argument_bytes);
}

static void set_pointer_arrays(const KernelValues *values) {
    const Problem *problem = values->plan->problem;
    Value *arrays = value_set_list(values->root, "pointer_arrays");
    for (int i = 0; i < (int)problem->operand_count; ++i) {
        if (problem->operands[i].by_pointer && !problem_lacks_zeros(problem, i)) {
            Value *array = value_push_record(arrays);
            value_set_string(array, "field", operand_name(values, i));
            value_set_string(array, "type", pointer_type(values, i));
        }
    }
}

static const char *form_of(const Problem *problem, int operand) {
    if (operand != CKRT_C && plan_is_sparse(problem, operand)) {
        return "2:4 sparse and compressed";
    }
    if (plan_is_packed(problem, operand)) {
        return "preshuffled";
    }
    return problem->layout >> operand & 1 ? "column-major" : "row-major";
}

static void set_operands(KernelValues *values) {
    static const char *const labels[] = {"A", "B", "C"};
    static const char *const shapes[] = {"M x K", "K x N", "M x N", "M x N/2"};
    const Plan *plan = values->plan;
    const Problem *problem = plan->problem;
    Value *list = value_set_list(values->root, "operands");
    for (int i = CKRT_A; i <= CKRT_C; ++i) {
        Value *value = values->operands[i] = value_push_record(list);
        const bool input = i != CKRT_C;
        value_set(values->root, problem->operands[i].name, value);
        value_set_string(value, "name", problem->operands[i].name);
        value_set_string(value, "label", labels[i]);
        value_set_string(value, "shape", shapes[i + (!input && problem->gated)]);
        value_set_string(value, "form", form_of(problem, i));
        value_set_string(
            value, "scale",
            key_info(KEY_A_SCALE)->choices[input ? problem->scales[i].kind : SCALE_NONE]);
        values_set_fields(values, value, i);
        emit_type(value, "type", plan->target, problem->types[i]);
        emit_type(value, "mma_type", plan->target,
                  input ? problem->mma_types[i] : problem->types[i]);
        value_set_bool(value, "realigned", input && plan->memory.sides[i].realigned);
        value_set_int(value, "vector", plan->choices.vector[i]);
        value_set_int(value, "align_bytes", plan->entry.access[i].align_bytes);
        value_set_int(value, "min_ld", plan->entry.access[i].min_ld);
        value_set_int(value, "max_ld", plan->entry.access[i].max_ld);
    }
}

void values_set_problem(KernelValues *values) {
    const Plan *plan = values->plan;
    const Problem *problem = plan->problem;
    Value *root = values->root;
    set_parameter(values);
    set_pointer_arrays(values);
    set_operands(values);
    emit_type(root, "accumulator", plan->target, problem->accumulator);
    emit_type(root, "real", plan->target, problem->real);
    value_set_bool(root, "grouped", problem->grouped);
    value_set_bool(root, "grouped_k", problem->grouped_k);
    value_set_bool(root, "has_groups", problem_has_groups(problem));
    value_set_string(root, "epilogue",
                     problem->epilogue.count ? epilogue_text(values->arena, &problem->epilogue)
                                             : "");
    value_set_int(root, "max_extent", plan->entry.max_extent);
    value_set_int(root, "max_k", plan->entry.max_k);
    value_set_bool(root, "batch_invariant", problem->batch_invariant);
    value_set_bool(root, "flushes", plan_flushes(plan));
    Value *dims = value_set_list(root, "dims");
    Value *padded = value_set_record(root, "padded");
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        Value *dim = value_push_record(dims);
        value_set_string(dim, "name", values_dim_name(d));
        value_set_string(dim, "label", values_dim_label(d));
        value_set_int(dim, "multiple", plan->entry.multiple[d]);
        value_set_int(dim, "fixed", problem->fixed[d]);
        value_set_bool(padded, values_dim_name(d),
                       plan_may_end_inside(plan, d, plan->choices.tile[d]));
    }
}
