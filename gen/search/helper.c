/* The helper kernels of a target. Operations share them. */
#include "search/helper.h"

#include "plan/launches.h"
#include "prepare/request.h"

#include <string.h>

/* Packing only moves bits, so types of one width share a kernel. */
static const char *helper_name(Arena *arena, ckrt_preparing kind, const ElementType *type) {
    static const char *const stems[] = {[CKRT_PREPARE_COMPRESS] = "compress",
                                        [CKRT_PREPARE_QUANTIZE_ROWS] = "quantize_rows",
                                        [CKRT_PREPARE_QUANTIZE_BLOCKS] = "quantize_blocks"};
    return kind == CKRT_PREPARE_PACK ? arena_format(arena, "pack_%d_bits", type->bits)
                                     : arena_format(arena, "%s_%s", stems[kind], type->name);
}

static size_t find_helper(Arena *arena, TargetPlan *target, ckrt_preparing kind,
                          const ElementType *type) {
    const char *name = helper_name(arena, kind, type);
    for (size_t i = 0; i < target->helper_count; ++i) {
        if (strcmp(target->helpers[i].entry.name, name) == 0) {
            return i;
        }
    }
    Helper helper = {
        kind,
        type,
        {.name = name, .threads = HELPER_THREADS, .argument_bytes = sizeof(ckrt_chore)}};
    const bool uses_lds = kind == CKRT_PREPARE_QUANTIZE_ROWS && target->target->dynamic_lds;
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
                const size_t index = find_helper(arena, target, preparation->kind,
                                                 target->operations[i].problem->types[input]);
                preparation->helper = (uint32_t)(1 + target->kernel_count + index);
            }
        }
    }
    table->kernel_count = (uint32_t)(target->kernel_count + target->helper_count);
}
