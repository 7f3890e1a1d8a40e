/* Turns a plan into the values that templates/kernel.tpl reads. Nothing is decided here. */
#include "emit/kernel/kernel.h"

#include "emit/kernel/prune.h"
#include "emit/kernel/values.h"
#include "plan/launches.h"
#include "plan/store/store.h"

void emit_dialect(Value *root, const Target *target) {
    value_set_string(root, "arch", target->name);
    value_set_string(root, "dialect", target->dialect->name);
    value_set_string(root, "isa", target->isa.name);
    value_set_int(root, "generation", target->isa.generation);
}

static void set_target(Value *root, const Plan *plan) {
    const Target *target = plan->target;
    value_set_string(root, "name", plan->entry.name);
    emit_dialect(root, target);
    Value *realign = value_set_record(root, "realign");
    value_set_format(realign, "name", "%s_realign", plan->entry.name);
    value_set_bool(realign, "by_pointer", plan->problem->batch_pointers);
    value_set_int(realign, "threads", REALIGN_THREADS);
    value_set_int(realign, "line_bytes", CKRT_REALIGN_BYTES);
    value_set_int(root, "threads", plan->entry.threads);
    value_set_int(root, "least_resident", plan->registers.least_resident);
    value_set_bool(root, "overlaps", plan->entry.overlaps);
    value_set_bool(root, "tensor_maps", plan->loop == LOOP_SPECIALISED);
    value_set_int(root, "waves_per_simd", plan->registers.waves_per_simd);
    value_set_bool(root, "separate_accumulators", target->separate_accumulators);
    value_set_bool(root, "uses_agprs", plan->registers.uses_agprs);
    value_set_int(root, "coherent_policy", target->coherent_policy);
    value_set_bool(root, "avoids_packed_f32", target->faulty_packed_f32);
    value_set_bool(root, "converts_fp8", target->converts_fp8);
    value_set_bool(root, "converts_fp4", target->converts_fp4);
    value_set_bool(root, "flushes_subnormals", target->flushes_f16);
    value_set_bool(root, "fnuz", target->fnuz);
}

static void set_grid(Value *root, const Plan *plan) {
    const Choices *choices = &plan->choices;
    Value *cluster = values_set_dims(root, "cluster", choices->cluster, 2);
    value_set_int(cluster, "size", (int64_t)choices->cluster[CKRT_M] * choices->cluster[CKRT_N]);
    Value *grid = value_set_record(root, "grid");
    value_set_string(grid, "kind", key_info(KEY_GRID)->choices[choices->grid]);
    value_set_bool(grid, "repeats", plan_repeats(choices));
    value_set_bool(grid, "shares", plan_shares_tiles(choices));
    value_set_bool(grid, "in_cluster", plan_reduces_in_cluster(choices));
    value_set_int(grid, "xcds", plan_xcds(plan));
    value_set_int(grid, "tile_group", TILE_GROUP);
    value_set_string(grid, "fast", choices->raster == RASTER_M ? "m" : "n");
    value_set_string(grid, "slow", choices->raster == RASTER_M ? "n" : "m");
    const char *blocks_m = plan_counts_blocks(plan) ? "blocks_m" : "p.blocks_m";
    value_set_bool(grid, "counts_blocks", plan_counts_blocks(plan));
    value_set_string(grid, "fast_blocks", choices->raster == RASTER_M ? blocks_m : "p.blocks_n");
    value_set_string(grid, "slow_blocks", choices->raster == RASTER_M ? "p.blocks_n" : blocks_m);
}

static void set_reduction(Value *root, const Plan *plan) {
    static const char *const kinds[][2] = {
        [CKRT_REDUCE_SEPARATE] = {"separate", "a second kernel adds their partials"},
        [CKRT_REDUCE_ORDERED] = {"workspace", "the last to finish adds their partials in order"},
        [CKRT_REDUCE_UNORDERED] = {"workspace", "they add their partials atomically"},
        [CKRT_REDUCE_CLUSTER] = {"cluster", "they add their partials in their cluster's LDS"}};
    const ckrt_split *split = &plan->entry.split;
    Value *reduction = value_set_record(root, "reduction");
    if (!plan_shares_tiles(&plan->choices)) {
        value_set_string(reduction, "part", "none");
        return;
    }
    value_set_string(reduction, "part", kinds[split->reduction][0]);
    value_set_string(reduction, "summary", kinds[split->reduction][1]);
    value_set_bool(reduction, "atomic", split->reduction == CKRT_REDUCE_UNORDERED);
    value_set_int(reduction, "partials_at_once", plan->registers.partials_at_once);
    value_set_format(reduction, "name", "%s_sum", plan->entry.name);
    value_set_int(reduction, "vectors", plan_sum_runs(plan));
    value_set_int(reduction, "splits_at_once", store_splits_at_once(plan));
    value_set_int(reduction, "threads", plan_sum_launch(&plan->entry).threads);
    value_set_int(reduction, "workgroups", plan_sum_launch(&plan->entry).workgroups.times);
}

static void set_tiling(Value *root, const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    values_set_dims(root, "tile", plan->choices.tile, 3);
    values_set_dims(root, "atom", tiling->atom, 2);
    values_set_dims(root, "atoms", tiling->atoms, 2);
    values_set_dims(root, "stride", tiling->stride, 2);
    values_set_digits(root, "wave", &tiling->accumulators.wave);
    values_set_digits(root, "lane", &tiling->accumulators.lane);
    values_set_digits(root, "element", &tiling->accumulators.element);
    value_set_int(root, "waves", tiling->waves);
    value_set_int(root, "k_waves", plan->choices.k_waves);
    value_set_int(root, "wave_partials_start", plan->memory.wave_partials_start);
    value_set_int(root, "pingpong_groups", tiling->pingpong_groups);
    value_set_int(root, "halves", tiling->halves);
    value_set_string(root, "half_atoms", tiling->halves > 1 ? "HALF_ATOMS" : "ATOMS_N");
    value_set_int(root, "accumulators", digits_size(&tiling->accumulators.element));
    value_set_bool(root, "transposed", plan->choices.transpose_c);
}

bool emit_kernel(Templates *templates, const Plan *plan, Arena *scratch, Text *out) {
    KernelValues values = {.arena = scratch, .plan = plan, .root = value_record(scratch)};
    set_target(values.root, plan);
    set_grid(values.root, plan);
    set_reduction(values.root, plan);
    set_tiling(values.root, plan);
    values_set_problem(&values);
    values_set_inputs(&values);
    values_set_multiply(&values);
    (plan->loop == LOOP_MULTISTAGE ? values_set_multistage : values_set_specialised)(&values);
    values_set_store(&values);
    emit_numbers(values.root, plan->target, &values.numbers);
    return emit_device_code(templates, "kernel.tpl", values.root, scratch, out);
}
