/* Turns a plan into the values that templates/kernel.tpl reads. Nothing is decided here. */
#include "emit/kernel.h"

#include <ctype.h>

static const char *const dim_names[] = {"m", "n", "k"};
static const char *const dim_labels[] = {"M", "N", "K"};

static const char *label_of(Arena *arena, const ckrt_operand *operand) {
    char *label = arena_format(arena, "%s", operand->name);
    label[0] = (char)toupper((unsigned char)label[0]);
    return label;
}

static Value *set_dims(Value *record, const char *name, const int *dims, int count) {
    Value *value = value_set_record(record, name);
    for (int d = 0; d < count; ++d) {
        value_set_int(value, dim_names[d], dims[d]);
    }
    return value;
}

static void set_type(Value *record, const char *name, const ElementType *type) {
    Value *value = value_set_record(record, name);
    value_set_string(value, "name", type->name);
    value_set_int(value, "bytes", type->bits / 8);
    value_set_string(value, "storage", type->id == TYPE_F32 ? "float" : "u16");
}

static void set_swizzle(Value *record, const Swizzle *swizzle) {
    Value *value = value_set_record(record, "swizzle");
    value_set_int(value, "row_bytes", swizzle->row_bytes);
    value_set_int(value, "rows", swizzle->rows);
    value_set_int(value, "chunks", swizzle->chunks);
}

/* The terms index / divisor % modulus * step that add up to a row, and those for a column. */
static void set_digits(Value *record, const char *name, const Digits *digits) {
    Value *value = value_set_record(record, name);
    Value *rows = value_set_list(value, "rows");
    Value *columns = value_set_list(value, "columns");
    int divisor = 1;
    for (int i = 0; i < digits->count; ++i) {
        const Digit *digit = &digits->digits[i];
        Value *term = value_push_record(digit->row_step ? rows : columns);
        value_set_int(term, "divisor", divisor);
        value_set_int(term, "modulus", i + 1 < digits->count ? digit->size : 0);
        value_set_int(term, "step", digit->row_step + digit->column_step);
        divisor *= digit->size;
    }
}

static void set_copy(Value *value, const Plan *plan, int operand) {
    const Copy *copy = &plan->memory.copies[operand];
    value_set_string(value, "dim", dim_names[operand]);
    value_set_string(value, "dim_label", dim_labels[operand]);
    value_set_string(value, "other_dim", dim_names[1 - operand]);
    value_set_bool(value, "padded", plan->choices.pad[operand]);
    value_set_int(value, "lds_start", copy->lds_start);
    value_set_int(value, "pieces", copy->pieces);
    value_set_int(value, "row_threads", copy->row_threads);
    value_set_int(value, "row_pieces", copy->row_pieces);
    value_set_int(value, "pass_rows", copy->pass_rows);
    value_set_bool(value, "overhangs", copy->overhangs);
    value_set_int(value, "sharers", copy->sharers);
    value_set_int(value, "box_rows", copy->box_rows);

    /* Ranks run along M first, so those that share A are a column of the cluster apart. */
    const int rank_step = operand == CKRT_A ? plan->choices.cluster[CKRT_M] : 1;
    int mask = 0;
    for (int i = 0; i < copy->sharers; ++i) {
        mask |= 1 << (i * rank_step);
    }
    value_set_int(value, "sharer_mask", mask);
}

static void set_operands(Arena *arena, Value *root, const Plan *plan) {
    static const char *const shapes[] = {"M x K", "K x N", "M x N"};
    const Problem *problem = plan->problem;
    Value *list = value_set_list(root, "operands");
    for (int i = CKRT_A; i <= CKRT_C; ++i) {
        const ckrt_operand *operand = &problem->operands[i];
        Value *value = value_push_record(list);
        value_set(root, operand->name, value);
        value_set_string(value, "name", operand->name);
        value_set_string(value, "label", label_of(arena, operand));
        value_set_string(value, "ld", operand->ld_name);
        value_set_string(value, "shape", shapes[i]);
        value_set_bool(value, "column_major", problem->layout >> i & 1);
        set_type(value, "type", problem->types[i]);
        value_set_int(value, "vector", plan->choices.vector[i]);
        value_set_int(value, "piece_bytes", plan->entry.access[i].align_bytes);
        value_set_int(value, "align_bytes", plan->entry.access[i].align_bytes);
        value_set_int(value, "max_ld", plan->entry.access[i].max_ld);
        if (i != CKRT_C) {
            set_copy(value, plan, i);
        }
    }
    set_type(root, "accumulator", problem->accumulator);
}

static void set_field(Arena *arena, Value *value, const Plan *plan, const ckrt_field *field) {
    const ckrt_operand *operand = &plan->problem->operands[field->index];
    switch (field->kind) {
    case CKRT_FIELD_TENSOR_MAP:
    case CKRT_FIELD_POINTER:
        value_set_string(value, "kind", field->kind == CKRT_FIELD_POINTER ? "pointer" : "map");
        value_set_string(value, "name", operand->name);
        value_set_string(value, "label", label_of(arena, operand));
        value_set_bool(value, "written", operand->written);
        break;
    case CKRT_FIELD_LD:
        value_set_string(value, "kind", "i64");
        value_set_string(value, "name", operand->ld_name);
        break;
    case CKRT_FIELD_EXTENT:
        value_set_string(value, "kind", "i64");
        value_set_string(value, "name", dim_names[field->index]);
        break;
    case CKRT_FIELD_BLOCKS:
        value_set_string(value, "kind", "u32");
        value_set_format(value, "name", "blocks_%s", dim_names[field->index]);
        break;
    case CKRT_FIELD_WORKGROUPS:
        value_set_string(value, "kind", "u32");
        value_set_string(value, "name", "workgroups");
        break;
    default:
        break;
    }
}

static void set_entry(Arena *arena, Value *root, const Plan *plan) {
    const ckrt_kernel *entry = &plan->entry;
    value_set_string(root, "name", entry->name);
    value_set_int(root, "threads", entry->threads);
    value_set_int(root, "argument_bytes", entry->argument_bytes);
    value_set_int(root, "max_extent", entry->max_extent);
    Value *fields = value_set_list(root, "fields");
    for (uint32_t i = 0; i < entry->field_count; ++i) {
        set_field(arena, value_push_record(fields), plan, &entry->fields[i]);
    }
    Value *dims = value_set_list(root, "dims");
    Value *padded = value_set_record(root, "padded");
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        Value *dim = value_push_record(dims);
        value_set_string(dim, "label", dim_labels[d]);
        value_set_int(dim, "multiple", entry->multiple[d]);
        value_set_bool(padded, dim_names[d], plan->choices.pad[d]);
    }
}

static void set_target(Value *root, const Plan *plan) {
    const Target *target = plan->target;
    value_set_string(root, "arch", target->name);
    value_set_string(root, "dialect", target->dialect->name);
    value_set_bool(root, "converts_bf16", target->converts_bf16);
    value_set_bool(root, "tensor_maps", plan->loop == LOOP_RING);
    value_set_int(root, "waves_per_simd", plan->registers.waves_per_simd);
    value_set_bool(root, "separate_accumulators", target->separate_accumulators);
}

static void set_grid(Value *root, const Plan *plan) {
    const Choices *choices = &plan->choices;
    Value *cluster = set_dims(root, "cluster", choices->cluster, 2);
    value_set_int(cluster, "size", (int64_t)choices->cluster[CKRT_M] * choices->cluster[CKRT_N]);
    Value *grid = value_set_record(root, "grid");
    value_set_bool(grid, "persistent", plan->choices.grid == GRID_PERSISTENT);
    value_set_int(grid, "dies", plan->target->dies);
    value_set_int(grid, "band", RASTER_BAND);
    value_set_string(grid, "fast", choices->raster == RASTER_M ? "m" : "n");
    value_set_string(grid, "slow", choices->raster == RASTER_M ? "n" : "m");
}

static void set_tiling(Value *root, const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    set_dims(root, "tile", plan->choices.tile, 3);
    set_dims(root, "atom", tiling->atom, 2);
    set_dims(root, "atoms", tiling->atoms, 2);
    set_dims(root, "stride", tiling->stride, 2);
    set_digits(root, "wave", &tiling->wave);
    set_digits(root, "lane", &tiling->sums.lane);
    set_digits(root, "element", &tiling->sums.element);
    value_set_int(root, "waves", tiling->waves);
    value_set_int(root, "sums", digits_size(&tiling->sums.element));
    value_set_bool(root, "transposed", plan->choices.transpose_c);
}

static void set_wgmma(Value *multiply, const Plan *plan) {
    enum { SUMS_A_LINE = 8 };
    const int row_bytes = plan->memory.swizzle.row_bytes;
    value_set_int(multiply, "swizzle_mode", row_bytes == 128 ? 1 : row_bytes == 64 ? 2 : 3);
    const int sums = digits_size(&plan->tiling.sums.element);
    Value *lines = value_set_list(multiply, "sum_lines");
    for (int first = 0; first < sums; first += SUMS_A_LINE) {
        Value *line = value_push_record(lines);
        value_set_int(line, "first", first);
        value_set_int(line, "end", first + SUMS_A_LINE < sums ? first + SUMS_A_LINE : sums);
    }
}

static void set_multiply(Value *root, const Plan *plan) {
    static const char *const parts[] = {
        [FAMILY_MFMA] = "mfma", [FAMILY_MMA_SYNC] = "mma_sync", [FAMILY_WGMMA] = "wgmma"};
    const Instruction *instruction = &plan->choices.mma;
    const Tiling *tiling = &plan->tiling;
    Value *mma =
        set_dims(root, "mma", (const int[]){instruction->m, instruction->n, instruction->k}, 3);
    value_set_string(mma, "name", instruction->name);
    value_set_string(mma, "spelling", instruction->spelling);

    Value *multiply = value_set_record(root, "multiply");
    value_set_string(multiply, "part", parts[instruction->family]);
    if (instruction->family == FAMILY_WGMMA) {
        set_wgmma(multiply, plan);
        return;
    }
    value_set_string(mma, "carrier", instruction->carrier);
    value_set_int(mma, "carriers", CHUNK_BYTES / tiling->parts / instruction->carrier_bytes);
    value_set_int(multiply, "parts", tiling->parts);
    value_set_int(multiply, "slices", tiling->slices);
    value_set_int(multiply, "slice_bytes", tiling->slice_bytes);
    value_set_int(multiply, "slice_k", plan->choices.tile[CKRT_K] / tiling->slices);
    value_set_int(multiply, "fragment_rows", tiling->atom[CKRT_M]);
}

/* The widest piece in which K may end; 1 if it never ends inside one. */
static int ragged_vector(const Plan *plan) {
    const int *vector = plan->choices.vector;
    if (!plan->choices.pad[CKRT_K]) {
        return 1;
    }
    return vector[CKRT_A] > vector[CKRT_B] ? vector[CKRT_A] : vector[CKRT_B];
}

/* `widths` has a bit for each count of bytes. */
static void set_widths(Value *window, const char *name, uint32_t widths) {
    static const char *const llvm_types[] = {"i8", "i16", "i32", "v2i32", "v4i32"};
    Value *list = value_set_list(window, name);
    for (size_t i = 0; i < COUNT_OF(llvm_types); ++i) {
        if (widths >> i & 1) {
            Value *width = value_push_record(list);
            value_set_int(width, "bytes", 1 << i);
            value_set_string(width, "llvm", llvm_types[i]);
        }
    }
}

static uint32_t widths_of(const Plan *plan, int operand, bool elements_too) {
    return plan->entry.access[operand].align_bytes |
           (elements_too ? plan->problem->operands[operand].element_bits / 8 : 0);
}

static void set_window(Value *root, const Plan *plan) {
    const bool ragged = ragged_vector(plan) > 1;
    const uint32_t loads = widths_of(plan, CKRT_A, ragged) | widths_of(plan, CKRT_B, ragged);
    Value *window = value_set_record(root, "window");
    value_set_string(window, "kind", plan->memory.buffers ? "buffer" : "pointer");
    set_widths(window, "loads", plan->loop == LOOP_STAGED ? loads : 0);
    set_widths(window, "stores", widths_of(plan, CKRT_C, plan->choices.pad[CKRT_N]));
}

static void set_span(Value *record, const char *name, Span span) {
    Value *value = value_set_record(record, name);
    value_set_int(value, "first", span.first);
    value_set_int(value, "end", span.end);
    value_set_int(value, "count", span.end - span.first);
}

static void set_loop(Value *root, const Plan *plan) {
    const Memory *memory = &plan->memory;
    value_set_int(root, "stages", plan->choices.stages);
    value_set_int(root, "stage_bytes", memory->stage_bytes);
    value_set_int(root, "lds_bytes", memory->lds_bytes);
    set_swizzle(root, &memory->swizzle);

    Value *loop = value_set_record(root, "pipeline");
    value_set_string(loop, "part", plan->loop == LOOP_RING ? "ring" : "staged");
    if (plan->loop == LOOP_RING) {
        const Registers *registers = &plan->registers;
        value_set_int(loop, "panels", memory->row_bytes / memory->swizzle.row_bytes);
        value_set_int(loop, "barriers_start", memory->barriers_start);
        value_set_int(loop, "producer_registers", registers->producer_limit);
        value_set_int(loop, "consumer_registers", registers->producer_limit ? registers->limit : 0);
        return;
    }
    value_set_bool(loop, "interleaved", plan->choices.scheduler != SCHEDULER_DEFAULT);
    value_set_int(loop, "ragged_vector", ragged_vector(plan));
    value_set_int(loop, "first_reads", plan->schedule.first_reads);
    Value *phases = value_set_list(loop, "phases");
    for (size_t i = 0; i < plan->schedule.count; ++i) {
        const Phase *phase = &plan->schedule.phases[i];
        Value *value = value_push_record(phases);
        value_set_bool(value, "after_barrier", phase->after_barrier);
        set_span(value, "multiplies", phase->multiplies);
        set_span(value, "reads", phase->reads);
        value_set_bool(value, "copies", phase->copies);
    }
}

static void set_store(Value *root, const Plan *plan) {
    const Memory *memory = &plan->memory;
    Value *store = value_set_record(root, "store");
    value_set_string(store, "part",
                     plan->choices.store == STORE_DIRECT ? "store_direct" : "store_tma");
    value_set_int(store, "patches", memory->patches);
    value_set_int(store, "patch_n", memory->patch_n);
    value_set_int(store, "patches_start", memory->patches_start);
    set_swizzle(store, &memory->patch_swizzle);
}

bool emit_kernel(Templates *templates, const Plan *plan, Arena *scratch, Text *out) {
    Value *root = value_record(scratch);
    set_target(root, plan);
    set_entry(scratch, root, plan);
    set_operands(scratch, root, plan);
    set_grid(root, plan);
    set_tiling(root, plan);
    set_multiply(root, plan);
    set_window(root, plan);
    set_loop(root, plan);
    set_store(root, plan);
    return templates_render(templates, "kernel.tpl", root, out);
}
