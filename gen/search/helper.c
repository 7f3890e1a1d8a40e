/* The helper kernels of a target. Operations share them. */
#include "search/helper.h"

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

static size_t find_helper(Arena *arena, TargetPlan *target, Helper helper) {
    const ckrt_preparing kind = helper.kind;
    const char *name = helper_name(arena, &helper);
    for (size_t i = 0; i < target->helper_count; ++i) {
        if (strcmp(target->helpers[i].entry.name, name) == 0) {
            return i;
        }
    }
    helper.entry = (ckrt_kernel){
        .name = name, .threads = HELPER_THREADS, .argument_bytes = sizeof(ckrt_chore)};
    const bool uses_lds =
        (kind == CKRT_PREPARE_QUANTIZE_ROWS || kind == CKRT_PREPARE_QUANTIZE_TENSOR) &&
        target->target->dynamic_lds;
    plan_launches(arena,
                  (LaunchNeeds){.dynamic_lds_bytes = uses_lds ? HELPER_LDS_BYTES : 0,
                                .zeroes = kind == CKRT_PREPARE_COMPRESS},
                  &helper.entry);
    ARENA_PUSH(arena, target->helpers, target->helper_count, helper);
    return target->helper_count - 1;
}

void plan_helpers(Arena *arena, TargetPlan *target, ckrt_operation *operations, size_t count,
                  ckrt_target *table) {
    for (size_t i = 0; i < count; ++i) {
        for (int input = CKRT_A; input <= CKRT_B && operations[i].kernel_count > 0; ++input) {
            ckrt_preparation *preparation = &operations[i].prepare[input];
            if (preparation->kind != CKRT_PREPARE_NOTHING) {
                const Problem *problem = target->operations[i].problem;
                const size_t index = find_helper(arena, target,
                                                 (Helper){.kind = preparation->kind,
                                                          .type = problem->types[input],
                                                          .scaling = problem->scales[input]});
                preparation->helper = (uint32_t)(1 + target->kernel_count + index);
            }
        }
    }
    table->kernel_count = (uint32_t)(target->kernel_count + target->helper_count);
}
