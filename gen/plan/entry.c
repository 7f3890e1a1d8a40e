/* A kernel's row of the dispatch table: what it asks of a problem, and how it is launched. */
#include "plan/passes.h"

enum { TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGN = 64, MOST_FIELDS = 16 };

/* TMA's coordinates are 32-bit and signed, and its strides are under 2^40 bytes. */
#define MOST_MAPPED_EXTENT (INT64_C(0x7fffffff) - 0xffff)
#define MOST_MAPPED_STRIDE_BYTES ((INT64_C(1) << 40) - 1)
/* A buffer offset with the top bit set marks a lane that is masked. */
#define MOST_BUFFER_BYTES INT64_C(0x7fffffff)

static bool is_mapped(const Plan *plan, int operand) {
    return plan->loop == LOOP_RING && (operand != CKRT_C || plan->choices.store == STORE_CSHUFFLE);
}

static ckrt_access access_of(const Plan *plan, int operand) {
    const Memory *memory = &plan->memory;
    const int element_bytes = type_bytes(plan->problem->types[operand]);
    ckrt_access access = {.align_bytes = (uint32_t)(plan->choices.vector[operand] * element_bytes)};
    if (is_mapped(plan, operand)) {
        const bool output = operand == CKRT_C;
        const int row_bytes = (output ? memory->patch_swizzle : memory->swizzle).row_bytes;
        access.max_ld = MOST_MAPPED_STRIDE_BYTES / element_bytes;
        access.box_outer =
            (uint32_t)(output ? plan->tiling.atom[CKRT_M] : memory->copies[operand].box_rows);
        access.box_inner = (uint32_t)(row_bytes / element_bytes);
        access.swizzle_bytes = (uint32_t)row_bytes;
    } else if (memory->buffers) {
        int rows = plan->choices.tile[CKRT_M];
        if (operand != CKRT_C) {
            const Copy *copy = &memory->copies[operand];
            rows = copy->pieces / copy->row_pieces * copy->pass_rows;
        }
        access.max_ld = MOST_BUFFER_BYTES / rows / element_bytes;
    }
    return access;
}

static int resident_workgroups(const Plan *plan) {
    const Target *target = plan->target;
    if (plan->loop == LOOP_RING) {
        return 1; /* the ring is there to keep a whole CU busy */
    }
    const int waves_per_simd =
        min_int(target->simd_registers / plan->registers.estimate, target->max_waves_per_simd);
    return max_int(1, min_int(waves_per_simd * target->simds / plan->tiling.waves,
                              target->lds_bytes / plan->memory.lds_bytes));
}

void plan_conditions(Plan *plan) {
    const Choices *choices = &plan->choices;
    ckrt_kernel *entry = &plan->entry;
    entry->dynamic_lds_bytes = plan->target->dynamic_lds ? (uint32_t)plan->memory.lds_bytes : 0;
    entry->resident = (uint32_t)resident_workgroups(plan);
    entry->grid = (ckrt_grid)choices->grid;
    entry->fallback = choices->fallback;
    entry->max_extent = plan->loop == LOOP_RING ? MOST_MAPPED_EXTENT : 0;
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        entry->tile[d] = (uint32_t)choices->tile[d];
        entry->multiple[d] = choices->pad[d] ? 1 : entry->tile[d];
    }
    for (int d = CKRT_M; d <= CKRT_N; ++d) {
        entry->cluster[d] = (uint32_t)choices->cluster[d];
    }
    for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
        entry->access[operand] = access_of(plan, operand);
    }
}

static void add_field(ckrt_kernel *entry, ckrt_field *fields, ckrt_field_kind kind, int index,
                      uint32_t bytes) {
    fields[entry->field_count++] =
        (ckrt_field){.kind = kind, .index = (uint32_t)index, .offset_bytes = entry->argument_bytes};
    entry->argument_bytes += bytes;
}

/* Widest first, so that the struct has no gaps. */
void plan_fields(Arena *arena, Plan *plan) {
    ckrt_kernel *entry = &plan->entry;
    ckrt_field *fields = ARENA_NEW(arena, ckrt_field, MOST_FIELDS);
    const int operands = (int)plan->problem->operand_count;
    uint32_t align = sizeof(int64_t);
    entry->fields = fields;
    for (int operand = 0; operand < operands; ++operand) {
        if (is_mapped(plan, operand)) {
            add_field(entry, fields, CKRT_FIELD_TENSOR_MAP, operand, TENSOR_MAP_BYTES);
            align = TENSOR_MAP_ALIGN;
        }
    }
    for (int operand = 0; operand < operands; ++operand) {
        if (!is_mapped(plan, operand)) {
            add_field(entry, fields, CKRT_FIELD_POINTER, operand, sizeof(int64_t));
            add_field(entry, fields, CKRT_FIELD_LD, operand, sizeof(int64_t));
        }
    }
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        add_field(entry, fields, CKRT_FIELD_EXTENT, d, sizeof(int64_t));
    }
    for (int d = CKRT_M; d <= CKRT_N; ++d) {
        add_field(entry, fields, CKRT_FIELD_BLOCKS, d, sizeof(uint32_t));
    }
    if (entry->grid == CKRT_GRID_PERSISTENT) {
        add_field(entry, fields, CKRT_FIELD_WORKGROUPS, 0, sizeof(uint32_t));
    }
    entry->argument_bytes = (entry->argument_bytes + align - 1) / align * align;
}
