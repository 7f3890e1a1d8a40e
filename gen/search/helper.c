/* The helper kernels of a target. Operations share them. */
#include "search/helper.h"

#include "layer/layer.h"
#include "plan/launches.h"
#include "prepare/request.h"

#include <string.h>

/* Packing only moves bits, so types of one width share a kernel. */
static const char *helper_name(Arena *arena, const Helper *helper) {
    static const char *const stems[] = {[CKRT_PREPARE_COMPRESS] = "compress",
                                        [CKRT_PREPARE_QUANTIZE_ROWS] = "quantize_rows",
                                        [CKRT_PREPARE_QUANTIZE_BLOCKS] = "quantize_blocks",
                                        [CKRT_PREPARE_QUANTIZE_TENSOR] = "quantize_tensor"};
    const Scaling *scaling = &helper->scaling;
    if (helper->kind == CKRT_PREPARE_PACK) {
        return arena_format(arena, "pack_%d_bits", helper->type->bits);
    }
    const char *name = arena_format(arena, "%s_%s", stems[helper->kind], helper->type->name);
    if (helper->kind == CKRT_PREPARE_QUANTIZE_BLOCKS && scaling->block_k != SCALE_BLOCK_SIDE) {
        name = arena_format(arena, "%s_%d", name, scaling->block_k);
    }
    return helper->kind == CKRT_PREPARE_COMPRESS || scaling->type->id == TYPE_F32
               ? name
               : arena_format(arena, "%s_%s", name, scaling->type->name);
}

/* Returns 1 + its index among the target's kernels. The helper's entry has its name and its sizes.
 */
static uint32_t find_helper(Arena *arena, TargetPlan *target, Helper helper) {
    size_t index = 0;
    while (index < target->helper_count &&
           strcmp(target->helpers[index].entry.name, helper.entry.name) != 0) {
        ++index;
    }
    if (index == target->helper_count) {
        const LaunchNeeds needs = {.dynamic_lds_bytes =
                                       target->target->dynamic_lds ? (uint32_t)helper.lds_bytes : 0,
                                   .zeroes = helper.kind == CKRT_PREPARE_COMPRESS};
        plan_launches(arena, needs, &helper.entry);
        ARENA_PUSH(arena, target->helpers, target->helper_count, helper);
    }
    return (uint32_t)(1 + target->kernel_count + index);
}

static void add_preparer(Arena *arena, TargetPlan *target, const Problem *problem, int input,
                         ckrt_preparation *preparation) {
    const ckrt_preparing kind = preparation->kind;
    const bool uses_lds =
        kind == CKRT_PREPARE_QUANTIZE_ROWS || kind == CKRT_PREPARE_QUANTIZE_TENSOR;
    Helper helper = {.kind = kind,
                     .type = problem->types[input],
                     .scaling = problem->scales[input],
                     .lds_bytes = uses_lds ? HELPER_LDS_BYTES : 0};
    helper.entry = (ckrt_kernel){.name = helper_name(arena, &helper),
                                 .threads = HELPER_THREADS,
                                 .argument_bytes = sizeof(ckrt_chore)};
    preparation->helper = find_helper(arena, target, helper);
}

/* Each wave of the sorter has a counter for each expert, and each of the router a score. */
static ckrt_layer add_layer(Arena *arena, TargetPlan *target, const OperationPlan *products) {
    enum { WAVES = 4 };
    const Layer *layer = products->operation->layer;
    const ElementType *out = products[1].problem->types[CKRT_C];
    const uint32_t threads = (uint32_t)(WAVES * target->target->wave_lanes);
    const char *routing = arena_format(arena, "top%d_of_%d_shared%d", layer->top_k, layer->experts,
                                       layer->shared_experts);
    Helper helpers[CKRT_LAYER_HELPERS] = {
        [CKRT_LAYER_SORTER] = {.lds_bytes =
                                   WAVES * (layer_groups(layer) + 2) * (int)sizeof(int32_t),
                               .entry = {.name = arena_format(arena, "sort_%s", routing),
                                         .threads = threads,
                                         .argument_bytes = sizeof(ckrt_routing)}},
        [CKRT_LAYER_COMBINER] = {.entry = {.name =
                                               arena_format(arena, "combine_%s_%d_%s", out->name,
                                                            (int)layer->hidden, routing),
                                           .threads = HELPER_THREADS,
                                           .argument_bytes = sizeof(ckrt_routing)}},
        [CKRT_LAYER_ROUTER] = {.lds_bytes = WAVES * CKRT_MAX_EXPERTS * (int)sizeof(float),
                               .entry = {.name = "route",
                                         .threads = threads,
                                         .argument_bytes = sizeof(ckrt_scores)}},
    };
    ckrt_layer row = {.name = layer->name,
                      .experts = (uint32_t)layer->experts,
                      .shared_experts = (uint32_t)layer->shared_experts,
                      .top_k = (uint32_t)layer->top_k,
                      .c_scale = (uint32_t)products->problem->extras.c_scale};
    for (ckrt_layer_helper job = 0; job < CKRT_LAYER_HELPERS; ++job) {
        helpers[job].layer = layer;
        helpers[job].job = job;
        helpers[job].type = out;
        row.helpers[job] = find_helper(arena, target, helpers[job]);
    }
    return row;
}

void plan_helpers(Arena *arena, const Config *config, TargetPlan *target,
                  ckrt_operation *operations, ckrt_target *table) {
    for (size_t i = 0; i < config->operation_count; ++i) {
        for (int input = CKRT_A; input <= CKRT_B && operations[i].kernel_count > 0; ++input) {
            if (operations[i].prepare[input].kind != CKRT_PREPARE_NOTHING) {
                add_preparer(arena, target, target->operations[i].problem, input,
                             &operations[i].prepare[input]);
            }
        }
        if (config_layer_at(config, i) && operations[i].kernel_count > 0 &&
            operations[i + 1].kernel_count > 0) {
            operations[i].layer = add_layer(arena, target, &target->operations[i]);
        }
    }
    table->kernel_count = (uint32_t)(target->kernel_count + target->helper_count);
}
