#include "emit/host/host.h"

#include "base/version.h"

#include <ctype.h>
#include <string.h>

static const char *upper_case(Arena *arena, const char *name) {
    char *upper = arena_copy(arena, name, strlen(name));
    for (char *c = upper; *c; ++c) {
        *c = (char)toupper((unsigned char)*c);
    }
    return upper;
}

const char *host_operation_index(Arena *arena, const Operation *operation) {
    return arena_format(arena, "ckgen_index_of_%s", operation->name);
}

const char *host_kernel_index(Arena *arena, const TargetPlan *target, size_t kernel) {
    return arena_format(arena, "ckgen_%s_%s", target->target->name,
                        plan_kernel_name(target, kernel));
}

void host_library(Arena *arena, const LibraryPlan *plan, Value *globals) {
    const ckrt_table *table = &plan->table;
    value_set_string(globals, "version", CKGEN_VERSION);
    value_set_string(globals, "name", table->name);
    value_set_string(globals, "upper_name", upper_case(arena, table->name));
    value_set_int(globals, "runtime_version", CKRT_VERSION);
    value_set_int(globals, "table_layout", table->layout);
    Value *targets = value_set_list(globals, "targets");
    for (uint32_t t = 0; t < table->target_count; ++t) {
        Value *target = value_push_record(targets);
        value_set_string(target, "arch", table->targets[t].arch);
        value_set_bool(target, "cuda", table->targets[t].api == CKRT_API_CUDA);
        value_set_int(target, "cdna_generation", table->targets[t].cdna_generation);
    }
}

static const Problem *first_problem(const LibraryPlan *plan, size_t operation) {
    for (size_t t = 0; t < plan->target_count; ++t) {
        if (plan->targets[t].operations[operation].problem) {
            return plan->targets[t].operations[operation].problem;
        }
    }
    return NULL;
}

/* "m", "n / 2", "ceil(k / 128)". */
static const char *spell_count(Arena *arena, ckrt_dim dim, ckrt_ratio ratio) {
    const char letter = "mnk"[dim];
    if (ratio.per <= 2) {
        return arena_format(arena, "%c%s", letter, ratio.per == 2 ? " / 2" : "");
    }
    return arena_format(arena, "ceil(%c / %u)", letter, ratio.per);
}

/* fp8 and bf8 keep those names, since each target has its own form. */
static const char *spell_type(const Spec *spec, const Problem *problem, uint32_t index) {
    const Setting *setting = &spec->keys[KEY_A_TYPE + (index <= CKRT_C ? index : 0)];
    return index <= CKRT_C && setting->given ? type_get((TypeId)setting->number)->name
                                             : problem->types[index]->name;
}

/* The C type that the field points to. */
static const char *pointee_of(const Problem *problem, uint32_t index) {
    if (index <= CKRT_C || problem->operands[index].form == CKRT_FORM_PACKED) {
        return "void";
    }
    const TypeId type = problem->types[index]->id;
    return type == TYPE_F64   ? "double"
           : type == TYPE_F32 ? "float"
           : type == TYPE_I32 ? "int32_t"
                              : "void";
}

static void add_operand(Arena *arena, Value *record, const Problem *problem, uint32_t index) {
    static const char *const forms[] = {"matrix", "scales", "packed", "vector", "single", "groups"};
    const ckrt_operand *operand = &problem->operands[index];
    const bool own_layout = operand->leader == 0;
    value_set_string(record, "name", operand->name);
    value_set_string(record, "ld_name", operand->ld_name);
    value_set_string(record, "pointee", pointee_of(problem, index));
    value_set_string(record, "form", forms[operand->form]);
    value_set_string(record, "outer", spell_count(arena, operand->outer, operand->outer_ratio));
    value_set_string(record, "inner", spell_count(arena, operand->inner, operand->inner_ratio));
    value_set_string(record, "leader", own_layout ? "" : problem->operands[operand->leader].name);
    value_set_string(record, "side", operand->outer == CKRT_M ? "a" : "b");
    value_set_bool(record, "of_expert", operand->strided);
    value_set_bool(record, "written", operand->written);
    value_set_bool(record, "optional", operand->optional);
    value_set_bool(record, "late", index >= problem->first_late);
    value_set_bool(record, "by_pointer", operand->by_pointer);
    value_set_bool(record, "has_ld", own_layout && operand->form <= CKRT_FORM_SCALES);
    value_set_bool(record, "has_step", own_layout && operand->form == CKRT_FORM_SCALES);
    value_set_bool(record, "has_stride", own_layout && operand->strided);
}

static void set_preparations(Value *record, const Problem *problem) {
    const ckrt_operation row = problem_operation(problem);
    Value *packs = value_set_list(record, "packs");
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        const ckrt_preparation *preparation = &row.prepare[input];
        if (preparation->kind == CKRT_PREPARE_PACK || preparation->kind == CKRT_PREPARE_COMPRESS) {
            Value *pack = value_push_record(packs);
            value_set_string(pack, "name", problem->operands[input].name);
            value_set_string(pack, "constant", input == CKRT_A ? "CKRT_A" : "CKRT_B");
            value_set_string(pack, "rows", input == CKRT_A ? "m" : "n");
            value_set_bool(pack, "across_k", preparation->across_k);
            value_set_bool(pack, "sparse", preparation->kind == CKRT_PREPARE_COMPRESS);
        }
    }
    value_set_bool(record, "quantizes", row.prepare[CKRT_A].kind >= CKRT_PREPARE_QUANTIZE_ROWS);
}

static void set_call(Arena *arena, Value *record, const Spec *spec, const Problem *problem) {
    const Setting *epilogue = &spec->keys[KEY_EPILOGUE];
    value_set_string(record, "accumulator", problem->accumulator->name);
    value_set_string(record, "epilogue", epilogue->given ? epilogue->text : "");
    value_set_string(record, "batch", problem_has_groups(problem) ? "groups" : "batch");
    value_set_bool(record, "grouped_k", problem->grouped_k);
    value_set_bool(record, "batch_pointers", problem->batch_pointers);
    value_set_int(record, "n", problem->fixed[CKRT_N]);
    value_set_int(record, "k", problem->fixed[CKRT_K]);
    value_set_bool(record, "names_fp8", problem->fp8_form != CKRT_FP8_UNSAID);
    Value *operands = value_set_list(record, "operands");
    for (uint32_t o = 0; o < problem->operand_count; ++o) {
        Value *operand = value_push_record(operands);
        value_set_string(operand, "type", spell_type(spec, problem, o));
        add_operand(arena, operand, problem, o);
    }
    value_set_string(record, "scalar_type", problem->scalar->id == TYPE_F64 ? "double" : "float");
    Value *scalars = value_set_list(record, "scalars");
    for (uint32_t s = 0; s < problem->scalar_count; ++s) {
        value_push(scalars, value_string(arena, problem->scalar_names[s]));
    }
    value_set_string(record, "scalars_flag", problem->scalar_count ? problem->scalars_flag : "");
    set_preparations(record, problem);
}

bool host_names_fp8(const LibraryPlan *plan) {
    for (size_t i = 0; i < plan->config->operation_count; ++i) {
        const Problem *problem = first_problem(plan, i);
        if (problem && problem->fp8_form != CKRT_FP8_UNSAID) {
            return true;
        }
    }
    return false;
}

bool host_call(Arena *arena, const LibraryPlan *plan, size_t index, Value *globals) {
    const Problem *problem = first_problem(plan, index);
    const Operation *operation = &plan->config->operations[index];
    if (problem) {
        Value *record = value_set_record(globals, "operation");
        value_set_string(record, "index", host_operation_index(arena, operation));
        value_set_string(record, "name", operation->name);
        value_set_format(record, "call", "%s_%s", plan->table.name, operation->name);
        value_set_string(record, "problem_type", "ckrt_problem");
        set_call(arena, record, &operation->problem, problem);
    }
    return problem != NULL;
}

static const ckrt_layer *first_layer(const LibraryPlan *plan, size_t index, size_t *target) {
    for (*target = 0; *target < plan->target_count; ++*target) {
        const ckrt_layer *layer = &plan->targets[*target].operations[index].table->layer;
        if (layer->name) {
            return layer;
        }
    }
    return NULL;
}

bool host_layer(Arena *arena, const LibraryPlan *plan, size_t index, Value *globals) {
    size_t target = 0;
    const ckrt_layer *layer = first_layer(plan, index, &target);
    if (!layer) {
        return false;
    }
    const OperationPlan *products = &plan->targets[target].operations[index];
    const Problem *first = products->problem;
    Value *record = value_set_record(globals, "layer");
    value_set_string(record, "index", host_operation_index(arena, products->operation));
    value_set_string(record, "name", layer->name);
    value_set_format(record, "call", "%s_%s", plan->table.name, layer->name);
    value_set_string(record, "problem_type", "ckrt_layer_problem");
    value_set_int(record, "experts", layer->experts);
    value_set_int(record, "shared_experts", layer->shared_experts);
    value_set_int(record, "groups", layer->experts + layer->shared_experts);
    value_set_int(record, "top_k", layer->top_k);
    value_set_int(record, "hidden", first->fixed[CKRT_K]);
    value_set_string(record, "x_type", problem_token_type(first)->name);
    value_set_string(record, "out_type", products[1].problem->types[CKRT_C]->name);
    value_set_bool(record, "names_fp8", first->fp8_form != CKRT_FP8_UNSAID);
    value_set_bool(record, "packs", products->table->prepare[CKRT_B].kind != CKRT_PREPARE_NOTHING);
    value_set_bool(record, "has_scalars",
                   first->scalar_count + products[1].problem->scalar_count > 0);
    Value *list = value_set_list(record, "products");
    for (uint32_t i = 0; i < CKRT_PRODUCTS; ++i) {
        Value *product = value_push_record(list);
        value_set_format(product, "call", "%s_%s", plan->table.name, products[i].operation->name);
        set_call(arena, product, &products[i].operation->problem,
                 problem_in_layer(arena, products[i].problem, i));
    }
    return true;
}
