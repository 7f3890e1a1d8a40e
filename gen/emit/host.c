#include "emit/host.h"

#include "base/version.h"

#include <ctype.h>
#include <string.h>

static const char *const dim_constants[CKRT_DIMS] = {"CKRT_M", "CKRT_N", "CKRT_K"};
static const char *const dim_letters[CKRT_DIMS] = {"m", "n", "k"};

static const char *upper_case(Arena *arena, const char *name) {
    char *upper = arena_copy(arena, name, strlen(name));
    for (char *c = upper; *c; ++c) {
        *c = (char)toupper((unsigned char)*c);
    }
    return upper;
}

static void set_numbers(Arena *arena, Value *record, const char *name, const uint32_t *numbers,
                        size_t count) {
    Value *list = value_set_list(record, name);
    for (size_t i = 0; i < count; ++i) {
        value_push(list, value_int(arena, numbers[i]));
    }
}

void host_library(Arena *arena, const LibraryPlan *plan, Value *globals) {
    const ckrt_table *table = &plan->table;
    value_set_string(globals, "version", CKGEN_VERSION);
    value_set_string(globals, "name", table->name);
    value_set_string(globals, "upper_name", upper_case(arena, table->name));
    value_set_int(globals, "runtime_version", CKRT_VERSION);
    value_set_int(globals, "table_layout", table->layout);
    value_set_int(globals, "operation_count", table->operation_count);
    Value *targets = value_set_list(globals, "targets");
    for (uint32_t t = 0; t < table->target_count; ++t) {
        Value *target = value_push_record(targets);
        value_set_string(target, "arch", table->targets[t].arch);
        value_set_bool(target, "cuda", table->targets[t].api == CKRT_API_CUDA);
        value_set_int(target, "kernel_count", table->targets[t].kernel_count);
    }
}

static Value *push_operand(Value *operands, const ckrt_operand *operand) {
    Value *record = value_push_record(operands);
    value_set_string(record, "name", operand->name);
    value_set_string(record, "ld_name", operand->ld_name);
    value_set_string(record, "outer", dim_letters[operand->outer]);
    value_set_string(record, "inner", dim_letters[operand->inner]);
    value_set_string(record, "outer_constant", dim_constants[operand->outer]);
    value_set_string(record, "inner_constant", dim_constants[operand->inner]);
    value_set_int(record, "element_bits", operand->element_bits);
    value_set_bool(record, "written", operand->written);
    return record;
}

static const Problem *first_problem(const LibraryPlan *plan, size_t operation) {
    for (size_t t = 0; t < plan->target_count; ++t) {
        if (plan->targets[t].operations[operation].problem) {
            return plan->targets[t].operations[operation].problem;
        }
    }
    return NULL;
}

void host_calls(Arena *arena, const LibraryPlan *plan, Value *globals) {
    Value *operations = value_set_list(globals, "operations");
    for (size_t i = 0; i < plan->config->operation_count; ++i) {
        const Problem *problem = first_problem(plan, i);
        if (!problem) {
            continue;
        }
        const char *name = plan->config->operations[i].name;
        Value *operation = value_push_record(operations);
        value_set_int(operation, "index", (int64_t)i);
        value_set_string(operation, "name", name);
        value_set_string(operation, "call", arena_format(arena, "%s_%s", plan->table.name, name));
        value_set_string(operation, "accumulator", problem->accumulator->name);
        Value *operands = value_set_list(operation, "operands");
        for (uint32_t o = 0; o < problem->operand_count; ++o) {
            value_set_string(push_operand(operands, &problem->operands[o]), "type",
                             problem->types[o]->name);
        }
    }
}

void host_operations(Arena *arena, const LibraryPlan *plan, const ckrt_target *target,
                     Value *globals) {
    Value *operations = value_set_list(globals, "operations");
    for (uint32_t i = 0; i < plan->table.operation_count; ++i) {
        const ckrt_operation *row = &target->operations[i];
        Value *operation = value_push_record(operations);
        value_set_string(operation, "name", row->name);
        set_numbers(arena, operation, "kernels", row->kernels, row->kernel_count);
        Value *operands = value_set_list(operation, "operands");
        for (uint32_t o = 0; o < row->operand_count; ++o) {
            push_operand(operands, &row->operands[o]);
        }
    }
}

/* A switch, so that the compiler names a kind that is missing. */
static const char *field_constant(ckrt_field_kind kind) {
    switch (kind) {
    case CKRT_FIELD_TENSOR_MAP:
        return "CKRT_FIELD_TENSOR_MAP";
    case CKRT_FIELD_POINTER:
        return "CKRT_FIELD_POINTER";
    case CKRT_FIELD_LD:
        return "CKRT_FIELD_LD";
    case CKRT_FIELD_EXTENT:
        return "CKRT_FIELD_EXTENT";
    case CKRT_FIELD_BLOCKS:
        return "CKRT_FIELD_BLOCKS";
    case CKRT_FIELD_WORKGROUPS:
        return "CKRT_FIELD_WORKGROUPS";
    case CKRT_FIELD_STRIDE:
        return "CKRT_FIELD_STRIDE";
    case CKRT_FIELD_STEP:
        return "CKRT_FIELD_STEP";
    case CKRT_FIELD_F32:
        return "CKRT_FIELD_F32";
    case CKRT_FIELD_F64:
        return "CKRT_FIELD_F64";
    case CKRT_FIELD_BATCH:
        return "CKRT_FIELD_BATCH";
    case CKRT_FIELD_SPLITS:
        return "CKRT_FIELD_SPLITS";
    case CKRT_FIELD_WHOLE:
        return "CKRT_FIELD_WHOLE";
    case CKRT_FIELD_COUNTERS:
        return "CKRT_FIELD_COUNTERS";
    case CKRT_FIELD_PARTIALS:
        return "CKRT_FIELD_PARTIALS";
    }
    return NULL;
}

static void set_arguments(Value *record, const ckrt_kernel *kernel) {
    Value *fields = value_set_list(record, "fields");
    for (uint32_t i = 0; i < kernel->field_count; ++i) {
        Value *field = value_push_record(fields);
        value_set_string(field, "kind", field_constant(kernel->fields[i].kind));
        value_set_int(field, "index", kernel->fields[i].index);
        value_set_int(field, "offset_bytes", kernel->fields[i].offset_bytes);
    }
    value_set_int(record, "argument_bytes", kernel->argument_bytes);
}

static void set_conditions(Arena *arena, Value *record, const ckrt_kernel *kernel,
                           uint32_t operand_count) {
    set_numbers(arena, record, "multiple", kernel->multiple, CKRT_DIMS);
    value_set_int(record, "max_extent", kernel->max_extent);
    Value *accesses = value_set_list(record, "access");
    for (uint32_t o = 0; o < operand_count; ++o) {
        Value *access = value_push_record(accesses);
        value_set_int(access, "align_bytes", kernel->access[o].align_bytes);
        value_set_int(access, "max_ld", kernel->access[o].max_ld);
        value_set_int(access, "box_outer", kernel->access[o].box_outer);
        value_set_int(access, "box_inner", kernel->access[o].box_inner);
        value_set_int(access, "swizzle_bytes", kernel->access[o].swizzle_bytes);
    }
}

void host_kernel(Arena *arena, const ckrt_kernel *kernel, uint32_t operand_count, Value *globals) {
    Value *record = value_set_record(globals, "kernel");
    value_set_string(record, "name", kernel->name);
    value_set_int(record, "threads", kernel->threads);
    value_set_int(record, "dynamic_lds_bytes", kernel->dynamic_lds_bytes);
    set_numbers(arena, record, "tile", kernel->tile, CKRT_DIMS);
    set_numbers(arena, record, "cluster", kernel->cluster, COUNT_OF(kernel->cluster));
    value_set_int(record, "resident", kernel->resident);
    value_set_int(record, "grid", kernel->grid);
    value_set_bool(record, "fallback", kernel->fallback);
    set_conditions(arena, record, kernel, operand_count);
    set_arguments(record, kernel);
    Value *cost = value_set_record(record, "cost");
    value_set_int(cost, "step_busy", kernel->cost.step_busy);
    value_set_int(cost, "step_latency", kernel->cost.step_latency);
    value_set_int(cost, "tile_busy", kernel->cost.tile_busy);
    value_set_int(cost, "tile_latency", kernel->cost.tile_latency);
}
