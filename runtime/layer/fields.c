#include "layer/fields.h"

#include <inttypes.h>
#include <stdio.h>

ckrt_field_name ckrt_layer_field(uint32_t product, const char *name) {
    const bool of_b = name[0] == 'b' && (name[1] == '\0' || name[1] == '_');
    ckrt_field_name field;
    snprintf(field.text, sizeof field.text, "w%" PRIu32 "%s%s", product + 1, of_b ? "" : "_",
             name + of_b);
    return field;
}

ckrt_status ckrt_refuse_product(const ckrt_operation *operation, uint32_t product,
                                ckrt_problem problem, ckrt_status status) {
    ckrt_operation renamed = *operation;
    ckrt_operand operands[CKRT_MAX_OPERANDS];
    ckrt_field_name names[CKRT_MAX_OPERANDS + CKRT_MAX_SCALARS];
    char ld_names[CKRT_MAX_OPERANDS][sizeof names->text + 3];
    for (uint32_t i = 0; i < operation->operand_count; ++i) {
        operands[i] = operation->operands[i];
        if (operands[i].strided) {
            names[i] = ckrt_layer_field(product, operands[i].name);
            snprintf(ld_names[i], sizeof ld_names[i], "ld_%.95s", names[i].text);
            operands[i].name = names[i].text;
            operands[i].ld_name = ld_names[i];
        }
    }
    for (uint32_t i = 0; i < operation->scalar_count; ++i) {
        if (operation->needed_scalars[i] != NULL) {
            names[CKRT_MAX_OPERANDS + i] = ckrt_layer_field(product, operation->needed_scalars[i]);
            renamed.needed_scalars[i] = names[CKRT_MAX_OPERANDS + i].text;
        }
    }
    renamed.operands = operands;
    renamed.scalars_flag = "scalars_set";
    ckrt_byte_span spans[CKRT_MAX_OPERANDS];
    (void)ckrt_check_call(&renamed, &problem, spans);
    return status;
}

ckrt_status ckrt_take_matrix(ckrt_matrix matrix, ckrt_tensor *tensor, ckrt_layer_memory *touched) {
    const uintptr_t start = (uintptr_t)tensor->data;
    if (start == 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is NULL, but has %" PRId64 " x %" PRId64 " elements", matrix.name,
                         matrix.rows, matrix.columns);
    }
    if (!ckrt_is_multiple(start, matrix.element_bytes)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s (%p) is not aligned to its %" PRIu32 "-byte elements", matrix.name,
                         tensor->data, matrix.element_bytes);
    }
    tensor->ld = tensor->ld == 0 || matrix.rows == 1 ? matrix.columns : tensor->ld;
    const uint64_t pitch = ckrt_times((uint64_t)tensor->ld, matrix.element_bytes);
    if (tensor->ld < matrix.columns) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "the ld of %s is %" PRId64 "; it must be at least %" PRId64
                         ", or 0 for dense",
                         matrix.name, tensor->ld, matrix.columns);
    }
    if (ckrt_times(pitch, (uint64_t)matrix.rows) > ckrt_min(INT64_MAX, UINTPTR_MAX - start)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s does not fit in memory: it has %" PRId64 " rows, %" PRId64 " apart",
                         matrix.name, matrix.rows, tensor->ld);
    }
    touched->items[touched->count].name = matrix.name;
    touched->items[touched->count].product = 0;
    touched->items[touched->count++].region = (ckrt_region){
        start,
        matrix.element_bytes,
        {{(uint64_t)matrix.columns, matrix.element_bytes}, {(uint64_t)matrix.rows, pitch}, {1, 0}}};
    return CKRT_OK;
}

static ckrt_field_name name_touched(const ckrt_layer_memory *touched, uint32_t item) {
    ckrt_field_name name;
    snprintf(name.text, sizeof name.text, "%s", touched->items[item].name);
    return touched->items[item].product == 0
               ? name
               : ckrt_layer_field(touched->items[item].product - 1, touched->items[item].name);
}

ckrt_status ckrt_check_apart(const ckrt_layer_memory *touched, uint32_t item, uint32_t end) {
    for (uint32_t i = 0; i < end; ++i) {
        if (ckrt_regions_overlap(&touched->items[item].region, &touched->items[i].region)) {
            return ckrt_fail(CKRT_BAD_ARGUMENT, "%s is written, but overlaps %s",
                             name_touched(touched, item).text, name_touched(touched, i).text);
        }
    }
    return CKRT_OK;
}

ckrt_status ckrt_audit_touched(const ckrt_device *device, const ckrt_layer_memory *touched) {
    ckrt_status status = CKRT_OK;
    for (uint32_t i = 0; status == CKRT_OK && i < touched->count; ++i) {
        status = ckrt_audit_span(device, name_touched(touched, i).text,
                                 ckrt_region_span(&touched->items[i].region));
    }
    return status;
}
