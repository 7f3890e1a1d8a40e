/* The dispatch table's structs, as lists of the members that are not zero. */
#include "emit/host/host.h"

#include "base/text.h"

#include <inttypes.h>

typedef struct Members {
    Arena *arena;
    Value *list;
} Members;

static Members set_members(Arena *arena, Value *record) {
    return (Members){arena, value_set_list(record, "members")};
}

static Members push_members(Arena *arena, Value *list) {
    const Members members = {arena, value_list(arena)};
    value_push(list, members.list);
    return members;
}

/* NULL adds nothing. */
static void add_text(Members members, const char *name, const char *text) {
    if (text) {
        Value *member = value_push_record(members.list);
        value_set_string(member, "name", name);
        value_set_string(member, "value", text);
    }
}

static void add_string(Members members, const char *name, const char *string) {
    add_text(members, name, string ? arena_format(members.arena, "\"%s\"", string) : NULL);
}

static void add_number(Members members, const char *name, int64_t number) {
    add_text(members, name, number ? arena_format(members.arena, "%" PRId64, number) : NULL);
}

static void add_numbers(Members members, const char *name, const uint32_t *numbers, size_t count) {
    Text text = {0};
    bool any = false;
    for (size_t i = 0; i < count; ++i) {
        text_format(&text, "%s%" PRIu32 "%s", i == 0 ? "{" : ", ", numbers[i],
                    i + 1 == count ? "}" : "");
        any |= numbers[i] != 0;
    }
    const char *spelt = text_finish(&text, members.arena);
    add_text(members, name, any ? spelt : NULL);
}

#define NUMBER(members, record, member) add_number(members, #member, (record)->member)
#define FLAG(members, record, member) add_text(members, #member, (record)->member ? "true" : NULL)
#define NUMBERS(members, record, member) \
    add_numbers(members, #member, (record)->member, COUNT_OF((record)->member))
#define CONSTANT(members, record, member, names) \
    add_text(members, #member, (names)[(record)->member])
#define NAMED(constant) [constant] = #constant

static const char *const dims[] = {NAMED(CKRT_M), NAMED(CKRT_N), NAMED(CKRT_K)};
static const char *const forms[] = {NAMED(CKRT_FORM_SCALES), NAMED(CKRT_FORM_PACKED),
                                    NAMED(CKRT_FORM_VECTOR), NAMED(CKRT_FORM_SINGLE),
                                    NAMED(CKRT_FORM_PER_GROUP)};
static const char *const fp8_forms[] = {NAMED(CKRT_FP8_OCP), NAMED(CKRT_FP8_FNUZ)};
static const char *const preparings[] = {
    NAMED(CKRT_PREPARE_PACK), NAMED(CKRT_PREPARE_COMPRESS), NAMED(CKRT_PREPARE_QUANTIZE_ROWS),
    NAMED(CKRT_PREPARE_QUANTIZE_BLOCKS), NAMED(CKRT_PREPARE_QUANTIZE_TENSOR)};
static const char *const elements[] = {
    NAMED(CKRT_ELEMENT_I4),   NAMED(CKRT_ELEMENT_FP4),      NAMED(CKRT_ELEMENT_E2M3),
    NAMED(CKRT_ELEMENT_E3M2), NAMED(CKRT_ELEMENT_I8),       NAMED(CKRT_ELEMENT_E4M3),
    NAMED(CKRT_ELEMENT_E5M2), NAMED(CKRT_ELEMENT_E4M3FNUZ), NAMED(CKRT_ELEMENT_E5M2FNUZ)};
static const char *const grids[] = {NAMED(CKRT_GRID_PERSISTENT), NAMED(CKRT_GRID_SPLITK),
                                    NAMED(CKRT_GRID_STREAMK)};
static const char *const reductions[] = {NAMED(CKRT_REDUCE_ORDERED), NAMED(CKRT_REDUCE_UNORDERED),
                                         NAMED(CKRT_REDUCE_CLUSTER)};
static const char *const units[] = {
    NAMED(CKRT_UNIT_CU),     NAMED(CKRT_UNIT_SHARED_TILE), NAMED(CKRT_UNIT_ZEROED_VECTOR),
    NAMED(CKRT_UNIT_MATRIX), NAMED(CKRT_UNIT_ROW_BLOCK),   NAMED(CKRT_UNIT_COLUMN_BLOCK)};

/* A switch, so that the compiler names a kind that is missing. */
static const char *field_constant(ckrt_field_kind kind) {
#define SPELL(constant) \
    case constant:      \
        return #constant
    switch (kind) {
        SPELL(CKRT_FIELD_TENSOR_MAP);
        SPELL(CKRT_FIELD_EDGE_MAP);
        SPELL(CKRT_FIELD_POINTER);
        SPELL(CKRT_FIELD_LD);
        SPELL(CKRT_FIELD_EXTENT);
        SPELL(CKRT_FIELD_BLOCKS);
        SPELL(CKRT_FIELD_WORKGROUPS);
        SPELL(CKRT_FIELD_STRIDE);
        SPELL(CKRT_FIELD_STEP);
        SPELL(CKRT_FIELD_F32);
        SPELL(CKRT_FIELD_F64);
        SPELL(CKRT_FIELD_BATCH);
        SPELL(CKRT_FIELD_SPLITS);
        SPELL(CKRT_FIELD_WHOLE);
        SPELL(CKRT_FIELD_COUNTERS);
        SPELL(CKRT_FIELD_PARTIALS);
        SPELL(CKRT_FIELD_COPY);
        SPELL(CKRT_FIELD_TOTALS);
        SPELL(CKRT_FIELD_UNITS);
        SPELL(CKRT_FIELD_THREADS);
    }
#undef SPELL
    return NULL;
}

static void add_operand(Members members, const ckrt_operand *operand) {
    add_string(members, "name", operand->name);
    add_string(members, "ld_name", operand->ld_name);
    CONSTANT(members, operand, outer, dims);
    CONSTANT(members, operand, inner, dims);
    NUMBER(members, operand, element_bits);
    FLAG(members, operand, written);
    CONSTANT(members, operand, form, forms);
    NUMBER(members, operand, outer_ratio.per);
    NUMBER(members, operand, outer_ratio.times);
    NUMBER(members, operand, inner_ratio.per);
    NUMBER(members, operand, inner_ratio.times);
    FLAG(members, operand, optional);
    FLAG(members, operand, strided);
    FLAG(members, operand, by_pointer);
    NUMBER(members, operand, index);
    NUMBER(members, operand, leader);
    FLAG(members, operand, keeps_ld);
    FLAG(members, operand, outlasts_c);
}

static void add_helper(Members members, const char *name, const TargetPlan *target,
                       uint32_t helper) {
    if (helper) {
        const char *index = host_kernel_index(members.arena, target, helper - 1);
        add_text(members, name, arena_format(members.arena, "1 + %s", index));
    }
}

static void add_preparation(Members members, const TargetPlan *target, const char *input,
                            const ckrt_preparation *prepare) {
    if (prepare->kind == CKRT_PREPARE_NOTHING) {
        return;
    }
#define MEMBER(name) arena_format(members.arena, "prepare[%s]." name, input)
    add_text(members, MEMBER("kind"), preparings[prepare->kind]);
    add_text(members, MEMBER("element"), elements[prepare->element]);
    add_text(members, MEMBER("across_k"), prepare->across_k ? "true" : NULL);
    add_number(members, MEMBER("partner"), prepare->partner);
    add_helper(members, MEMBER("helper"), target, prepare->helper);
    add_number(members, MEMBER("scale_type.mantissa_bits"), prepare->scale_type.mantissa_bits);
    add_number(members, MEMBER("scale_type.bias"), prepare->scale_type.bias);
    add_number(members, MEMBER("scale_type.largest_code"), prepare->scale_type.largest_code);
    add_number(members, MEMBER("scale_type.nan_code"), prepare->scale_type.nan_code);
#undef MEMBER
}

static void add_operation(Members members, const TargetPlan *target,
                          const ckrt_operation *operation) {
    NUMBER(members, operation, scalar_count);
    for (uint32_t i = 0; i < operation->scalar_count; ++i) {
        add_string(members, arena_format(members.arena, "needed_scalars[%u]", i),
                   operation->needed_scalars[i]);
    }
    add_string(members, "scalars_flag", operation->scalars_flag);
    NUMBER(members, operation, fixed[CKRT_N]);
    NUMBER(members, operation, fixed[CKRT_K]);
    FLAG(members, operation, grouped);
    FLAG(members, operation, grouped_k);
    FLAG(members, operation, batch_pointers);
    FLAG(members, operation, gated);
    FLAG(members, operation, interleaved);
    NUMBER(members, operation, k_index);
    CONSTANT(members, operation, fp8_form, fp8_forms);
    add_preparation(members, target, "CKRT_A", &operation->prepare[CKRT_A]);
    add_preparation(members, target, "CKRT_B", &operation->prepare[CKRT_B]);
    add_string(members, "layer.name", operation->layer.name);
    NUMBER(members, operation, layer.experts);
    NUMBER(members, operation, layer.shared_experts);
    NUMBER(members, operation, layer.top_k);
    NUMBER(members, operation, layer.c_scale);
    for (int i = 0; i < CKRT_LAYER_HELPERS; ++i) {
        add_helper(members, arena_format(members.arena, "layer.helpers[%d]", i), target,
                   operation->layer.helpers[i]);
    }
}

void host_pick(Arena *arena, const TargetPlan *target, const ckrt_pick *pick, Value *globals) {
    const Members members = set_members(arena, globals);
    NUMBER(members, pick, first_m);
    NUMBER(members, pick, last_m);
    NUMBER(members, pick, n);
    NUMBER(members, pick, k);
    NUMBER(members, pick, batch);
    NUMBER(members, pick, cus);
    add_text(members, "kernel", host_kernel_index(arena, target, pick->kernel));
    NUMBER(members, pick, splits);
}

void host_operation(Arena *arena, const TargetPlan *target, const ckrt_operation *row,
                    Value *globals) {
    Value *operation = value_set_record(globals, "operation");
    value_set_string(operation, "name", row->name);
    value_set_int(operation, "pick_count", row->pick_count);
    add_operation(set_members(arena, operation), target, row);
    Value *kernels = value_set_list(operation, "kernels");
    for (uint32_t k = 0; k < row->kernel_count; ++k) {
        value_push(kernels, value_string(arena, host_kernel_index(arena, target, row->kernels[k])));
    }
    Value *operands = value_set_list(operation, "operands");
    for (uint32_t o = 0; o < row->operand_count; ++o) {
        add_operand(push_members(arena, operands), &row->operands[o]);
    }
}

static void add_access(Members members, const ckrt_access *access) {
    NUMBER(members, access, align_bytes);
    NUMBER(members, access, min_ld);
    NUMBER(members, access, max_ld);
    NUMBER(members, access, box_outer);
    NUMBER(members, access, box_inner);
    NUMBER(members, access, swizzle_bytes);
    NUMBER(members, access, panel_rows);
    NUMBER(members, access, tile_rows);
    FLAG(members, access, ragged);
    NUMBER(members, access, realigned_bytes);
    FLAG(members, access, absent);
}

static void add_kernel(Members members, const ckrt_kernel *kernel) {
    NUMBER(members, kernel, threads);
    NUMBERS(members, kernel, tile);
    NUMBERS(members, kernel, cluster);
    NUMBER(members, kernel, cluster_fill.cus);
    NUMBERS(members, kernel, cluster_fill.filled);
    NUMBER(members, kernel, resident);
    CONSTANT(members, kernel, grid, grids);
    CONSTANT(members, kernel, split.reduction, reductions);
    NUMBER(members, kernel, split.splits);
    NUMBER(members, kernel, split.slot_bytes);
    NUMBER(members, kernel, split.tile_counters);
    NUMBER(members, kernel, total_bytes);
    FLAG(members, kernel, overlaps);
    FLAG(members, kernel, fallback);
    NUMBERS(members, kernel, multiple);
    NUMBER(members, kernel, max_extent);
    NUMBER(members, kernel, max_k);
    NUMBER(members, kernel, argument_bytes);
    NUMBER(members, kernel, cost.k_tile_busy);
    NUMBER(members, kernel, cost.k_tile_latency);
    NUMBER(members, kernel, cost.tile_busy);
    NUMBER(members, kernel, cost.tile_latency);
    NUMBER(members, kernel, cost.partial_busy);
    NUMBER(members, kernel, cost.partial_sum);
    NUMBER(members, kernel, cost.reduction_latency);
    NUMBER(members, kernel, cost.round);
    NUMBER(members, kernel, cost.launch);
    NUMBER(members, kernel, cost.crowding);
    NUMBER(members, kernel, cost.cluster_crowding);
    NUMBER(members, kernel, cost.unhidden);
    NUMBER(members, kernel, cost.idle_gain);
    NUMBER(members, kernel, cost.k_tile_straddling);
    NUMBER(members, kernel, cost.line_k);
    NUMBER(members, kernel, cost.k_tile_l2);
    NUMBER(members, kernel, cost.k_tile_ragged);
    NUMBER(members, kernel, cost.ragged_rows);
    NUMBER(members, kernel, cost.memory[CKRT_A]);
    NUMBER(members, kernel, cost.memory[CKRT_B]);
    NUMBER(members, kernel, cost.memory[CKRT_C]);
    NUMBER(members, kernel, cost.k_tile_unshared);
    NUMBER(members, kernel, cost.refetch[CKRT_A]);
    NUMBER(members, kernel, cost.refetch[CKRT_B]);
}

_Static_assert(sizeof(ckrt_cost) == 24 * sizeof(uint32_t) &&
                   sizeof(ckrt_split) == 4 * sizeof(uint32_t),
               "add_kernel() must list the new member");

static void set_fields(Arena *arena, Value *record, const ckrt_field *fields, uint32_t count) {
    Value *list = value_set_list(record, "fields");
    for (uint32_t i = 0; i < count; ++i) {
        const Members field = push_members(arena, list);
        add_text(field, "kind", field_constant(fields[i].kind));
        NUMBER(field, &fields[i], index);
        NUMBER(field, &fields[i], offset_bytes);
    }
}

static void add_launch(Arena *arena, Value *record, const ckrt_launch_row *row) {
    const Members members = set_members(arena, record);
    add_string(members, "suffix", row->suffix);
    NUMBER(members, row, threads);
    NUMBER(members, row, dynamic_lds_bytes);
    CONSTANT(members, row, unit, units);
    NUMBER(members, row, workgroups.per);
    NUMBER(members, row, workgroups.times);
    NUMBER(members, row, most_per_cu);
    FLAG(members, row, clusters_splits);
    NUMBER(members, row, argument_bytes);
    set_fields(arena, record, row->fields, row->field_count);
}

void host_kernel(Arena *arena, const ckrt_kernel *kernel, uint32_t operand_count, Value *globals) {
    Value *record = value_set_record(globals, "kernel");
    value_set_string(record, "name", kernel->name);
    add_kernel(set_members(arena, record), kernel);
    Value *accesses = value_set_list(record, "access");
    for (uint32_t o = 0; o < operand_count; ++o) {
        add_access(push_members(arena, accesses), &kernel->access[o]);
    }
    set_fields(arena, record, kernel->fields, kernel->field_count);
    Value *launches = value_set_list(record, "launches");
    for (uint32_t i = 0; i < kernel->launch_count; ++i) {
        add_launch(arena, value_push_record(launches), &kernel->launches[i]);
    }
}
