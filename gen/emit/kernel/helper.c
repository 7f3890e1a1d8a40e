#include "emit/kernel/helper.h"

#include "emit/kernel/kernel.h"
#include "emit/kernel/layer.h"
#include "emit/kernel/numbers.h"
#include "emit/kernel/prune.h"
#include "prepare/request.h"

static const char *template_of(ckrt_preparing kind) {
    return kind == CKRT_PREPARE_PACK       ? "helpers/pack.tpl"
           : kind == CKRT_PREPARE_COMPRESS ? "helpers/sparse.tpl"
                                           : "helpers/quantize.tpl";
}

Value *emit_helper_values(Arena *arena, const Target *target, const char *name, int64_t threads) {
    Value *root = value_record(arena);
    value_set_string(root, "name", name);
    emit_dialect(root, target);
    value_set_int(root, "threads", threads);
    value_set_bool(root, "tensor_maps", false);
    return root;
}

static void set_quantizer(Value *root, const Target *target, const Helper *helper) {
    const Scaling *scaling = &helper->scaling;
    emit_scale_type(root, "scale", target, scaling->type);
    value_set_int(root, "block_k", scaling->block_k);
    value_set_int(root, "sharers", ckrt_sharers_of_block((uint32_t)scaling->block_k));
    value_set_int(root, "most_k_of_a_wave", CKRT_MOST_K_OF_A_WAVE);
    value_set_bool(root, "by_tensor", helper->kind == CKRT_PREPARE_QUANTIZE_TENSOR);
    Numbers numbers = {.decoded = numbers_bit(scaling->type)};
    numbers_add(&numbers, type_get(TYPE_BF16), helper->type);
    emit_numbers(root, target, &numbers);
}

static bool emit_helper(Templates *templates, const Target *target, const Helper *helper,
                        Arena *scratch, Text *out) {
    Value *root = emit_helper_values(scratch, target, helper->entry.name, helper->entry.threads);
    value_set_int(root, "lds_bytes", helper->lds_bytes);
    value_set_bool(root, "avoids_packed_f32", target->faulty_packed_f32);
    value_set_bool(root, "overlaps", helper->entry.overlaps);
    if (helper->layer) {
        const char *path = emit_layer_helper(root, target, helper);
        return emit_device_code(templates, path, root, scratch, out);
    }
    emit_type(root, "type", target, helper->type);
    if (helper->kind >= CKRT_PREPARE_QUANTIZE_ROWS) {
        set_quantizer(root, target, helper);
    }
    return emit_device_code(templates, template_of(helper->kind), root, scratch, out);
}

bool emit_source(Templates *templates, const TargetPlan *target, size_t index, Arena *scratch,
                 Text *out) {
    return index < target->kernel_count
               ? emit_kernel(templates, plan_kernel(scratch, target, index), scratch, out)
               : emit_helper(templates, target->target,
                             &target->helpers[index - target->kernel_count], scratch, out);
}
