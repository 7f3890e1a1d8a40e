/* A small kernel that prepares an operand: packs, compresses or quantises it. */
#ifndef SEARCH_HELPER_H
#define SEARCH_HELPER_H

#include "ckrt_table.h"
#include "hw/types.h"

enum { HELPER_THREADS = 256, HELPER_LDS_BYTES = 32 };

typedef struct Helper {
    ckrt_preparing kind;
    const ElementType *type; /* of the operand */
    ckrt_kernel entry;
} Helper;

#endif
