/* From a tensor's elements to the bytes of its lines: plain, packed or compressed. */
#ifndef DEVICE_STORE_H
#define DEVICE_STORE_H

#include "device/tensor.h"

enum { STRIP_MOST = 256 };

/* Neighbouring elements of a row, or with `down` of a column; at most STRIP_MOST. */
typedef struct Strip {
    uint32_t operand;
    int64_t plane, row, column, count;
    bool down;
} Strip;

/* Gives the codes of a strip. It is called from several threads. A sparse operand is given dense,
 * with at most two of each four not zero. */
typedef struct Supply {
    void (*read)(const void *context, const Strip *strip, uint64_t *codes);
    const void *context;
} Supply;

/* Of one line of an operand's memory. */
typedef struct Stretch {
    uint32_t operand;
    int64_t plane, line, first, count;
} Stretch;

/* `bytes` is the start of the line. Only a plain form is written in part. */
void store_stretch(const Tensor *tensors, Supply supply, Stretch stretch, unsigned char *bytes);

/* True for both zeros. */
bool store_is_zero(const ElementType *type, uint64_t code);

#endif
