/* NumPy's .npy files, versions 1 to 3, as numpy.lib.format describes them. */
#ifndef DEVICE_NPY_H
#define DEVICE_NPY_H

#include "base/text.h"
#include "hw/types.h"

#include <stdint.h>

enum { NPY_MAX_RANK = 32 };

/* A view into a file's bytes. */
typedef struct NpyArray {
    int rank;
    int64_t shape[NPY_MAX_RANK];
    int64_t strides[NPY_MAX_RANK]; /* in elements, so either order reads alike */
    char kind;                     /* b, i, u or f */
    int item_bytes;
    bool big_endian;
    const unsigned char *data;
} NpyArray;

/* Takes any real dtype. Returns NULL, or what is wrong with the file. */
const char *npy_parse(Arena *arena, const void *bytes, size_t size, NpyArray *array);

/* The element at a sum of indices times strides. */
double npy_value(const NpyArray *array, int64_t position);

/* "(3, 4)" */
const char *npy_spell_shape(Arena *arena, const int64_t *shape, int rank);

/* Starts a file in C order, of f32, f64 or i32. The elements follow, little-endian. */
void npy_write_header(Arena *arena, const ElementType *type, const int64_t *shape, int rank,
                      Text *out);

#endif
