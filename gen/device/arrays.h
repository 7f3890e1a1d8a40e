/* A user's arrays as the operands of one call. */
#ifndef DEVICE_ARRAYS_H
#define DEVICE_ARRAYS_H

#include "device/npy.h"
#include "device/store.h"

typedef struct UserArray {
    const char *path; /* NULL where there is none */
    NpyArray array;   /* in its mathematical shape, whatever the layout */
    /* Found by arrays_bind(): the leading axis, or -1 for none, and the strides that go with a
     * tensor's planes, rows and columns. */
    int64_t planes;
    int64_t strides[3];
} UserArray;

/* It points into itself, so it must not move. */
typedef struct Arrays {
    /* The caller sets these, with an array for each operand that must be read. */
    Arena *arena;
    Diagnostics *diag;
    const Problem *problem;
    UserArray inputs[CKRT_MAX_OPERANDS];

    Case test;
    Tensor tensors[CKRT_MAX_OPERANDS];
    bool batched;  /* the results have a leading axis, */
    int64_t batch; /* of this length */
} Arrays;

/* Finds the call that the arrays make, and checks their shapes, indices, values and sparsity.
 * False after errors. */
bool arrays_bind(Arrays *arrays);

/* The same where the caller has set the shape and the batch of `test`, and may give no A. */
bool arrays_bind_weights(Arrays *arrays);

/* Rounds them to their types. An output with no array starts as zeros. */
Supply arrays_supply(const Arrays *arrays);

#endif
