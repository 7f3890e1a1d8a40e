/* What each operand of a case is, and how it is stored. This follows the documented formats, and
 * takes nothing from the runtime's sizes or packing, so that it can witness them. */
#ifndef DEVICE_TENSOR_H
#define DEVICE_TENSOR_H

#include "device/case.h"

/* A tensor is `planes` matrices. A row of B or of its scales is one n, as a row of A is one m. */
typedef enum Purpose {
    FOR_FACTOR, /* A, B, and the positions of a sparse one */
    FOR_SCALE,
    FOR_ZERO,
    FOR_MATRIX,  /* C, and what the epilogue reads or saves beside it */
    FOR_COLUMNS, /* one row */
    FOR_ROWS,    /* one column */
    FOR_C_SCALE,
    FOR_TOTAL,   /* one row of column sums, one column of row sums, or an amax */
    FOR_K_INDEX, /* one column, which goes with B */
    FOR_ROUTE,   /* rows, depths, a_index and c_index: one column */
} Purpose;

typedef enum Storage { STORED_PLAIN, STORED_PACKED, STORED_VALUES, STORED_POSITIONS } Storage;

typedef struct Tensor {
    Purpose purpose;
    Storage storage;
    const ElementType *type;
    uint32_t side;   /* CKRT_A or CKRT_B, for a factor and its scales */
    bool present;    /* it has memory of its own */
    bool written;    /* by the launch */
    bool read;       /* by the launch; for C, with beta or an alias */
    bool has_ld;     /* the call may give one */
    bool has_planes; /* the same for a stride */
    InputKind total; /* of a total */
    int64_t planes, rows, columns;
    int64_t row_span, column_span; /* of the operand that one scale covers */

    /* In memory, in elements: each plane has `lines` of `length`. */
    bool column_major;
    int64_t lines, length, ld, stride, offset;

    bool by_pointer; /* The call takes an array with a pointer to each plane. */
    int64_t grain;   /* Those are multiples of this. */
    /* If this is not 0, it shuffles the planes. Each then lies somewhere in a slot of `stride`,
     * with room for a line before it and after it. */
    int64_t shuffle;
} Tensor;

/* Describes every operand. With an index, A has fewer rows than M, and C has more. */
void tensors_describe(const Problem *problem, const Case *test, Tensor *tensors);
/* Returns NULL, or why the operands cannot be laid out like that. */
const char *tensors_check(Arena *arena, const Problem *problem, const Case *test);

/* The plane that serves a batch or group. */
static inline int64_t tensor_plane(const Tensor *tensor, int64_t plane) {
    return tensor->planes > 1 ? plane : 0;
}

/* The elements from the tensor's address to a plane's. */
int64_t tensor_plane_start(const Tensor *tensor, int64_t plane);

/* From its address to its last element, or to the end of its last slot. */
int64_t tensor_bytes(const Tensor *tensor);
/* With each operand moved once, and a sparse one's zeros counted as multiplied. */
double case_bytes(const Case *test, const Problem *problem);
double case_flops(const Case *test, const Problem *problem);

/* The call of a case, before ckrt_resolve() and without scalars or workspace. With no `addresses`,
 * it has some that are good only for their alignment. For a tensor that goes by pointer, the
 * address is that of its array. */
ckrt_problem tensors_call(const Problem *problem, const Case *test, const Tensor *tensors,
                          void *const *addresses);
/* That, resolved. */
ckrt_status case_resolve(const Case *test, const OperationPlan *operation, ckrt_problem *call);
/* The kernel that dispatch picks for it; false if there is none. */
bool case_select(const TargetPlan *target, uint32_t operation, const Case *test, uint32_t cus,
                 uint32_t *kernel);
/* The case with the split count that tuning gives it, once dispatch has picked this kernel. */
Case case_dispatched(const Case *test, const OperationPlan *operation, uint32_t kernel,
                     uint32_t cus);
/* How a kernel covers it on a device of `cus` CUs. */
ckrt_status case_cover(const Case *test, const OperationPlan *operation, const ckrt_kernel *kernel,
                       uint32_t cus, ckrt_geometry *geometry);

#endif
