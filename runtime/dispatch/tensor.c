/* The size of an operand, and the checks on where a caller has put it. */
#include "dispatch/problem.h"

#include <inttypes.h>

enum { WIDEST_ACCESS_BITS = 128 };

static inline int64_t count_along(int64_t extent, ckrt_ratio ratio) {
    const uint64_t count = ckrt_ceil_div((uint64_t)extent, ratio.per);
    return (int64_t)(ratio.times > 1 ? ckrt_min(ckrt_times(count, ratio.times), INT64_MAX) : count);
}

static inline ckrt_lines count_lines(const ckrt_operand *operand, const ckrt_size *size) {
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

ckrt_lines ckrt_lines_of(const ckrt_operand *operand, const ckrt_size *size) {
    return count_lines(operand, size);
}

/* Only an index knows how many rows its tensor has. It has at least one. */
static inline ckrt_lines known_lines(const ckrt_operand *operand, const ckrt_size *size,
                                     bool indexed) {
    ckrt_lines lines = count_lines(operand, size);
    if (indexed) {
        int64_t *rows = operand->outer == CKRT_M ? &lines.outer : &lines.inner;
        *rows = *rows != 0;
    }
    return lines;
}

/* Every row starts a byte, so distances are multiples of so many elements. */
static int64_t byte_group(const ckrt_operand *operand) {
    return operand->element_bits >= 8 ? 1 : operand->element_bits == 4 ? 2 : 4;
}

/* For elements that are narrower than a byte, this rounds up. */
static uint64_t bytes_of(const ckrt_operand *operand, uint64_t elements) {
    const uint32_t bits = operand->element_bits;
    return bits >= 8 ? elements * (bits / 8) : elements - (elements >> (bits == 4 ? 1 : 2));
}

static const char *spell_byte_group(const ckrt_operand *operand) {
    return operand->element_bits == 4 ? "even, since a byte holds two elements"
                                      : "a multiple of 4, since three bytes hold four elements";
}

static ckrt_region region_of_lines(const ckrt_operand *operand, ckrt_lines lines, int64_t batch,
                                   const ckrt_tensor *tensor) {
    const uint64_t bytes = (operand->element_bits + 7) / 8;
    /* A region of narrower elements counts their bytes. */
    const uint64_t inner = (uint64_t)lines.inner;
    return (ckrt_region){
        .start = (uintptr_t)tensor->data,
        .element_bytes = bytes,
        .axes = {{operand->element_bits < 8 ? bytes_of(operand, inner) : inner,
                  (uint64_t)tensor->step * bytes},
                 {(uint64_t)lines.outer, bytes_of(operand, (uint64_t)tensor->ld)},
                 {operand->strided && batch > 1 ? (uint64_t)batch : 1,
                  bytes_of(operand, (uint64_t)tensor->stride)}},
    };
}

ckrt_region ckrt_region_of(const ckrt_operand *operand, const ckrt_size *size, bool indexed,
                           const ckrt_tensor *tensor) {
    return region_of_lines(operand, known_lines(operand, size, indexed), size->batch, tensor);
}

/* Nothing reads the ld of a single row, so it gets one that suits every kernel and tensor map. */
static int64_t unused_ld(const ckrt_operand *operand, int64_t inner) {
    const uint64_t unit = WIDEST_ACCESS_BITS / (operand->element_bits & -operand->element_bits);
    return (int64_t)ckrt_min(((uint64_t)inner + unit - 1) & ~(unit - 1), INT64_MAX);
}

static ckrt_status resolve_matrix(const ckrt_operand *operand, ckrt_lines lines, bool indexed,
                                  ckrt_tensor *tensor) {
    const int64_t spare = byte_group(operand) - 1;
    const int64_t inner = lines.inner;
    tensor->step = 1;
    if (lines.outer == 1 && !(indexed && operand->outer == CKRT_M)) {
        if (!operand->keeps_ld) {
            tensor->ld = unused_ld(operand, inner);
            return CKRT_OK;
        }
        tensor->ld = tensor->ld < inner || (tensor->ld & spare) != 0 ? 0 : tensor->ld;
    }
    if (tensor->ld == 0 && indexed && operand->inner == CKRT_M) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is 0, but %s is column-major and has an index, so m does not say "
                         "how long its columns are",
                         operand->ld_name, operand->name);
    }
    if (tensor->ld == 0) {
        tensor->ld = inner <= INT64_MAX - spare ? (inner + spare) & ~spare : inner;
    }
    if (tensor->ld < inner) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is %" PRId64 "; it must be at least %c%s (%" PRId64
                         "), or 0 for dense",
                         operand->ld_name, tensor->ld, ckrt_dim_letter(operand->inner),
                         operand->inner_ratio.per == 2 ? " / 2" : "", inner);
    }
    if ((tensor->ld & spare) != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s is %" PRId64 "; it must be %s", operand->ld_name,
                         tensor->ld, spell_byte_group(operand));
    }
    return CKRT_OK;
}

static ckrt_status refuse_half_a_layout(const ckrt_operand *operand, ckrt_lines lines,
                                        const ckrt_tensor *tensor) {
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "%s is %" PRId64 " and step_%s is %" PRId64 ", which leaves the order of %s "
                     "open; set both to 0 for dense rows of %" PRId64 ", or set both: if it is "
                     "stored transposed, %s to 1 and step_%s to its count of rows",
                     operand->ld_name, tensor->ld, operand->name, tensor->step, operand->name,
                     lines.inner, operand->ld_name, operand->name);
}

/* One of the two distances may be left out only if the other shows that rows are contiguous. */
static ckrt_status resolve_scales(const ckrt_operand *operand, ckrt_lines lines, bool indexed,
                                  ckrt_tensor *tensor) {
    const bool uses_ld = lines.outer > 1 || indexed;
    const bool uses_step = lines.inner > 1;
    if ((uses_ld && tensor->ld < 0) || (uses_step && tensor->step < 0)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is %" PRId64 " and step_%s is %" PRId64 "; neither may be negative",
                         operand->ld_name, tensor->ld, operand->name, tensor->step);
    }
    if (uses_ld &&
        (tensor->ld == 0 ? tensor->step > 1 : tensor->step == 0 && tensor->ld < lines.inner)) {
        return refuse_half_a_layout(operand, lines, tensor);
    }
    tensor->step = uses_step && tensor->step != 0 ? tensor->step : 1;
    tensor->ld = uses_ld && tensor->ld != 0 ? tensor->ld : lines.inner;
    return CKRT_OK;
}

static ckrt_status resolve_lines(const ckrt_operand *operand, ckrt_lines lines, bool indexed,
                                 ckrt_tensor *tensor) {
    if (operand->form == CKRT_FORM_MATRIX) {
        return resolve_matrix(operand, lines, indexed, tensor);
    }
    if (operand->form == CKRT_FORM_SCALES) {
        return resolve_scales(operand, lines, indexed, tensor);
    }
    tensor->ld = lines.inner;
    tensor->step = 1;
    return CKRT_OK;
}

static ckrt_status refuse_stride(const ckrt_operand *operand, const ckrt_size *size,
                                 int64_t stride) {
    const char *name = operand->name;
    const bool groups = size->grouped || size->grouped_k;
    const char *one = groups ? "group" : "batch";
    if (stride == CKRT_BROADCAST) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "stride_%s is CKRT_BROADCAST, but %s is written, so each %s needs its own",
                         name, name, one);
    }
    return ckrt_fail(CKRT_BAD_ARGUMENT,
                     "stride_%s is %" PRId64 ", but there are %" PRId64 " %s; set it to the "
                     "elements from one %s's %s forward to the next's%s",
                     name, stride, size->batch, groups ? "groups" : "batches", one, name,
                     operand->written ? "" : ", or to CKRT_BROADCAST if all have the same");
}

static ckrt_status resolve_stride(const ckrt_operand *operand, const ckrt_size *size,
                                  ckrt_tensor *tensor) {
    const int64_t stride = operand->strided ? tensor->stride : CKRT_BROADCAST;
    tensor->stride = 0;
    if (size->batch == 0 && stride != 0 && stride != CKRT_BROADCAST) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "batch is 0, but stride_%s is %" PRId64 "; set batch to the count of "
                         "matrices, even if that is 1, or leave the strides at 0",
                         operand->name, stride);
    }
    if (size->batch <= 1 || !operand->strided || (stride == CKRT_BROADCAST && !operand->written)) {
        return CKRT_OK;
    }
    if (stride <= 0) {
        return refuse_stride(operand, size, stride);
    }
    if ((stride & (byte_group(operand) - 1)) != 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "stride_%s is %" PRId64 "; it must be %s",
                         operand->name, stride, spell_byte_group(operand));
    }
    tensor->stride = stride;
    return CKRT_OK;
}

static bool add_axis(int64_t count, int64_t distance, int64_t *elements) {
    int64_t last = 0;
    return !__builtin_mul_overflow(count - 1, distance, &last) &&
           !__builtin_add_overflow(*elements, last, elements);
}

/* False unless every byte has an address, and an offset that fits in int64_t. */
static bool measure_span(const ckrt_operand *operand, const ckrt_tensor *tensor, ckrt_lines lines,
                         int64_t batch, ckrt_byte_span *span) {
    int64_t elements = 1;
    int64_t bytes = 0;
    if (!add_axis(lines.inner, tensor->step, &elements) ||
        !add_axis(lines.outer, tensor->ld, &elements) ||
        !add_axis(batch, tensor->stride, &elements) ||
        __builtin_mul_overflow(elements, (int64_t)(operand->element_bits + 7) / 8, &bytes)) {
        return false;
    }
    span->begin = (uintptr_t)tensor->data;
    return !__builtin_add_overflow(span->begin, bytes_of(operand, (uint64_t)elements), &span->end);
}

/* The rows of a matrix never overlap each other. The batches of an input may, as sliding windows
 * do, unless it is packed. */
static ckrt_status check_own_overlap(const ckrt_operand *operand, const ckrt_tensor *tensor,
                                     ckrt_lines lines, int64_t batch) {
    if (operand->form == CKRT_FORM_SCALES && (tensor->step != 1 || tensor->ld < lines.inner)) {
        const ckrt_region one = region_of_lines(operand, lines, 1, tensor);
        if (ckrt_region_overlaps_itself(&one)) {
            return ckrt_fail(CKRT_BAD_ARGUMENT,
                             "the %" PRId64 " x %" PRId64 " elements of %s overlap: %s is %" PRId64
                             " and step_%s is %" PRId64,
                             lines.outer, lines.inner, operand->name, operand->ld_name, tensor->ld,
                             operand->name, tensor->step);
        }
    }
    if (tensor->stride == 0 || !(operand->written || operand->form == CKRT_FORM_PACKED)) {
        return CKRT_OK;
    }
    const int64_t span = (lines.outer - 1) * tensor->ld + (lines.inner - 1) * tensor->step + 1;
    const ckrt_region all = region_of_lines(operand, lines, batch, tensor);
    if (tensor->stride < span && ckrt_region_overlaps_itself(&all)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is %s, but its %" PRId64 " batches overlap: stride_%s is %" PRId64
                         ", and each spans %" PRId64,
                         operand->name, operand->written ? "written" : "packed", batch,
                         operand->name, tensor->stride, span);
    }
    return CKRT_OK;
}

static ckrt_status check_pointer(const ckrt_operand *operand, const void *data, ckrt_lines lines) {
    if (data == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s is NULL, but has %" PRId64 " x %" PRId64 " elements", operand->name,
                         lines.outer, lines.inner);
    }
    const uint32_t element_bytes = operand->by_pointer ? sizeof data : operand->element_bits / 8;
    if (!ckrt_is_multiple((uintptr_t)data, element_bytes)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s (%p) is not aligned to its %" PRIu32 "-byte %s",
                         operand->name, data, element_bytes,
                         operand->by_pointer ? "pointers" : "elements");
    }
    return CKRT_OK;
}

ckrt_status ckrt_resolve_tensor(const ckrt_operand *operand, const ckrt_size *size, bool indexed,
                                ckrt_tensor *tensor, ckrt_byte_span *span) {
    const ckrt_lines lines = known_lines(operand, size, indexed);
    /* As in BLAS, an empty result reads nothing. */
    if ((ckrt_is_empty(size->extent) && !operand->outlasts_c) || lines.outer == 0 ||
        lines.inner == 0 || (operand->optional && tensor->data == NULL)) {
        *tensor = (ckrt_tensor){.ld = lines.inner, .step = 1};
        *span = (ckrt_byte_span){0};
        return CKRT_OK;
    }
    ckrt_status status = check_pointer(operand, tensor->data, lines);
    if (status == CKRT_OK && operand->leader == 0) {
        status = resolve_lines(operand, lines, indexed, tensor);
        status = status == CKRT_OK ? resolve_stride(operand, size, tensor) : status;
    }
    if (status != CKRT_OK) {
        return status;
    }
    if (!measure_span(operand, tensor, lines, size->batch, span)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s does not fit in memory: it has %" PRId64 " x %" PRId64
                         " elements, %s is %" PRId64 " and stride_%s is %" PRId64,
                         operand->name, lines.outer, lines.inner, operand->ld_name, tensor->ld,
                         operand->name, tensor->stride);
    }
    if (operand->by_pointer) {
        span->end = span->begin + (uintptr_t)size->batch * sizeof(void *);
    }
    return check_own_overlap(operand, tensor, lines, size->batch);
}
