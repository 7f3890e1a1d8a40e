/* The size of an operand, and the checks on where a caller has put it. */
#include "ckrt_internal.h"

#include <inttypes.h>

static int64_t count_along(int64_t extent, ckrt_ratio ratio) {
    const uint64_t count = ckrt_ceil_div((uint64_t)extent, ratio.per);
    return (int64_t)(ratio.times > 1 ? ckrt_min(ckrt_times(count, ratio.times), INT64_MAX) : count);
}

ckrt_lines ckrt_lines_of(const ckrt_operand *operand, const ckrt_size *size) {
    if (operand->form == CKRT_FORM_SINGLE) {
        return (ckrt_lines){1, 1};
    }
    if (operand->form == CKRT_FORM_PER_GROUP) {
        return (ckrt_lines){size->batch > 1 ? size->batch : 1, 1};
    }
    const bool vector = operand->form == CKRT_FORM_VECTOR;
    return (ckrt_lines){
        .outer = count_along(size->extent[operand->outer], operand->outer_ratio),
        .inner = vector ? 1 : count_along(size->extent[operand->inner], operand->inner_ratio),
    };
}

static ckrt_status resolve_matrix(const ckrt_operand *operand, int64_t inner, ckrt_tensor *tensor) {
    const bool paired = operand->element_bits < 8;
    if (tensor->ld == 0) {
        tensor->ld = inner + (paired && inner % 2 != 0 && inner < INT64_MAX);
    }
    if (tensor->ld < inner) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is %" PRId64 "; it must be at least %c%s (%" PRId64
                         "), or 0 for dense",
                         operand->ld_name, tensor->ld, ckrt_dim_letter(operand->inner),
                         operand->inner_ratio.per == 2 ? " / 2" : "", inner);
    }
    if (paired && tensor->ld % 2 != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is %" PRId64 "; it must be even, since a byte holds two elements",
                         operand->ld_name, tensor->ld);
    }
    tensor->step = 1;
    return CKRT_OK;
}

static ckrt_status resolve_scales(const ckrt_operand *operand, int64_t inner, ckrt_tensor *tensor) {
    if (tensor->ld < 0 || tensor->step < 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is %" PRId64 " and step_%s is %" PRId64 "; neither may be negative",
                         operand->ld_name, tensor->ld, operand->name, tensor->step);
    }
    tensor->step += tensor->step == 0;
    if (tensor->ld == 0) {
        tensor->ld =
            (int64_t)ckrt_min(ckrt_times((uint64_t)inner, (uint64_t)tensor->step), INT64_MAX);
    }
    return CKRT_OK;
}

static ckrt_status resolve_lines(const ckrt_operand *operand, int64_t inner, ckrt_tensor *tensor) {
    if (operand->form == CKRT_FORM_MATRIX) {
        return resolve_matrix(operand, inner, tensor);
    }
    if (operand->form == CKRT_FORM_SCALES) {
        return resolve_scales(operand, inner, tensor);
    }
    tensor->ld = inner;
    tensor->step = 1;
    return CKRT_OK;
}

static ckrt_status resolve_stride(const ckrt_operand *operand, int64_t batch, ckrt_tensor *tensor) {
    if (!operand->strided || batch <= 1) {
        tensor->stride = 0;
    }
    if (tensor->stride < 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "stride_%s is %" PRId64 "; it must not be negative",
                         operand->name, tensor->stride);
    }
    if (operand->element_bits < 8 && tensor->stride % 2 != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "stride_%s is %" PRId64
                         "; it must be even, since a byte holds two elements",
                         operand->name, tensor->stride);
    }
    return CKRT_OK;
}

typedef struct ckrt_axis {
    int64_t count, distance;
} ckrt_axis;

enum { AXES = 3 };

/* Whether every byte has an address, and an offset that fits in int64_t. */
static bool fits_address_space(const ckrt_operand *operand, const void *data,
                               const ckrt_axis axes[AXES]) {
    int64_t elements = 1;
    for (int i = 0; i < AXES; ++i) {
        int64_t last = 0;
        if (__builtin_mul_overflow(axes[i].count - 1, axes[i].distance, &last) ||
            __builtin_add_overflow(elements, last, &elements)) {
            return false;
        }
    }
    int64_t bytes = 0;
    uintptr_t end = 0;
    return !__builtin_mul_overflow(elements, (int64_t)(operand->element_bits + 7) / 8, &bytes) &&
           !__builtin_add_overflow((uintptr_t)data, bytes, &end);
}

/* Whether each axis steps over all that the shorter steps reach, in whatever order they come. */
static bool is_nested(const ckrt_axis axes[AXES]) {
    for (int i = 0; i < AXES; ++i) {
        int64_t reach = 0;
        for (int j = 0; j < AXES; ++j) {
            if (j != i && axes[j].distance <= axes[i].distance) {
                reach += (axes[j].count - 1) * axes[j].distance;
            }
        }
        if (axes[i].count > 1 && axes[i].distance <= reach) {
            return false;
        }
    }
    return true;
}

static ckrt_status refuse_overlap(const ckrt_operand *operand, const ckrt_tensor *tensor,
                                  ckrt_lines lines, int64_t batch) {
    const ckrt_axis one[AXES] = {{lines.inner, tensor->step}, {lines.outer, tensor->ld}, {1, 0}};
    if (!is_nested(one)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is written, but its %" PRId64 " x %" PRId64
                         " elements overlap: %s is %" PRId64 " and step_%s is %" PRId64,
                         operand->name, lines.outer, lines.inner, operand->ld_name, tensor->ld,
                         operand->name, tensor->step);
    }
    const int64_t span = (lines.outer - 1) * tensor->ld + (lines.inner - 1) * tensor->step + 1;
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "%s is written, but its %" PRId64 " batches overlap: stride_%s is %" PRId64
                     ", and each spans %" PRId64,
                     operand->name, batch, operand->name, tensor->stride, span);
}

static ckrt_status check_storage(const ckrt_operand *operand, const ckrt_tensor *tensor,
                                 ckrt_lines lines, int64_t batch) {
    if (tensor->data == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is NULL, but has %" PRId64 " x %" PRId64 " elements", operand->name,
                         lines.outer, lines.inner);
    }
    const uint32_t element_bytes = operand->element_bits / 8;
    if (!ckrt_is_multiple((uintptr_t)tensor->data, element_bytes)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s (%p) is not aligned to its %" PRIu32 "-byte elements", operand->name,
                         tensor->data, element_bytes);
    }
    const ckrt_axis axes[AXES] = {
        {lines.inner, tensor->step}, {lines.outer, tensor->ld}, {batch, tensor->stride}};
    if (!fits_address_space(operand, tensor->data, axes)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s does not fit in memory: it has %" PRId64 " x %" PRId64
                         " elements, %s is %" PRId64 " and stride_%s is %" PRId64,
                         operand->name, lines.outer, lines.inner, operand->ld_name, tensor->ld,
                         operand->name, tensor->stride);
    }
    return !operand->written || is_nested(axes) ? CKRT_OK
                                                : refuse_overlap(operand, tensor, lines, batch);
}

ckrt_status ckrt_resolve_tensor(const ckrt_operand *operand, const ckrt_size *size, bool indexed,
                                ckrt_tensor *tensor) {
    ckrt_lines lines = ckrt_lines_of(operand, size);
    /* Only the index knows how many rows there are; all that is sure is one. */
    if (indexed && operand->outer == CKRT_M) {
        lines.outer = lines.outer != 0;
    } else if (indexed && lines.inner != 0) {
        lines.inner = 1;
        if (tensor->ld == 0 && lines.outer != 0) {
            return ckrt_fail(CKRT_BAD_ARGUMENT,
                             "%s is 0, but %s is column-major and has an index, so m does not say "
                             "how long its columns are",
                             operand->ld_name, operand->name);
        }
    }
    ckrt_status status = resolve_lines(operand, lines.inner, tensor);
    if (status == CKRT_OK) {
        status = resolve_stride(operand, size->batch, tensor);
    }
    /* As in BLAS, an empty result reads nothing. */
    if (ckrt_is_empty(size->extent) || lines.outer == 0 || lines.inner == 0) {
        tensor->data = NULL;
        return status;
    }
    if (status != CKRT_OK || (operand->optional && tensor->data == NULL)) {
        return status;
    }
    return check_storage(operand, tensor, lines,
                         operand->strided && size->batch > 1 ? size->batch : 1);
}
