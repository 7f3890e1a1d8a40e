/* A case's operands and workspace on the device, and the call that uses them. Calls that fail leave
 * a sentence in ckrt_last_error(). */
#ifndef DEVICE_OPERANDS_H
#define DEVICE_OPERANDS_H

#include "device/buffer.h"
#include "device/context.h"
#include "device/store.h"

/* The part of an operand that a launch will touch. NULL stands for all. */
typedef struct Live {
    const Indices *lines;    /* as in BufferLayout */
    const Indices *elements; /* of each line */
} Live;

/* An input's lines, one after another. A stage that finds none here leaves its own, and one that
 * finds some takes them in place of its supply's. The owner frees the bytes. */
typedef struct KeptLines {
    unsigned char *bytes;
    bool whole;
} KeptLines;

/* It points into itself, so it must not move. */
typedef struct Stage {
    /* The caller sets these, and zeroes the rest. */
    DeviceContext *context;
    const OperationPlan *operation;
    const Case *test;
    Tensor tensors[CKRT_MAX_OPERANDS];
    Supply supply;
    Live live[CKRT_MAX_OPERANDS];
    KeptLines *kept[CKRT_MAX_OPERANDS]; /* only for an operand that is all live; or NULL */
    bool bare_inputs;                   /* without guards */

    Buffer buffers[CKRT_MAX_OPERANDS];
    void *arrays[CKRT_MAX_OPERANDS]; /* of the tensors that go by pointer */
    Tensor scratch;
    Buffer workspace;
    ckrt_problem call; /* as a user would make it; it lacks only the scalars */
} Stage;

/* Allocates and fills the operands. Whatever the status, stage_close() must follow. */
ckrt_status stage_open(Stage *stage);
void stage_close(Stage *stage);

/* Gives the call a workspace of garbage, of exactly this size, `offset` bytes out of line. */
ckrt_status stage_set_workspace(Stage *stage, size_t bytes, int64_t offset);

/* Puts back what the outputs held at first: filler, or the old C. */
ckrt_status stage_reset(Stage *stage);

/* Makes part of a line in an output's image what it was at first. */
void stage_restore(const Stage *stage, Stretch stretch, unsigned char *image);

/* Where an operand's image differs from what it was at first, in words; or NULL. */
const char *stage_find_stray(const Stage *stage, Arena *arena, uint32_t operand,
                             const unsigned char *image);
/* The same for the guards around the workspace. */
ckrt_status stage_check_workspace(const Stage *stage, Arena *arena, const char **stray);

#endif
