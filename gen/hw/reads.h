/* The instructions that exchange data among lanes as they read LDS. */
#ifndef HW_READS_H
#define HW_READS_H

#include "hw/targets.h"
#include "layout/layout.h"

typedef enum ReadKind {
    READ_PLAIN,       /* Each lane gets what it points at. */
    READ_TRANSPOSING, /* AMD's ds_read_tr */
    READ_MATRICES,    /* NVIDIA's ldmatrix */
} ReadKind;

typedef struct ReadInstruction {
    unsigned targets; /* TargetBits */
    ReadKind kind;
    int bits;        /* It reads elements of this size. */
    bool transposes; /* It is for an operand that is MN-major in LDS. */
    /* It was made for the matrix instruction's own order of K, and is used only with that. */
    bool keeps_order;
    /* Each lane points at a vector. This maps a lane and an element of its vector to the lane that
     * receives the element, and to its place there. */
    Layout delivery;
} ReadInstruction;

/* Returns NULL if the target has none. */
const ReadInstruction *read_find(const Target *target, int bits, bool transposes);

#endif
