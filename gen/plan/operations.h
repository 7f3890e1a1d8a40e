/* A main loop, as the list of what one wave does for one K tile. The templates print
 * the list in order, and the model takes registers and cycles from it.
 *
 * An operation defines at most one value, which holds `registers` from there to its last use. The
 * accumulators and the addresses live throughout, and are not values. */
#ifndef PLAN_OPERATIONS_H
#define PLAN_OPERATIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum LoopOpKind {
    OP_GLOBAL_LOAD, /* An access of a K tile goes to registers, or on the async route to LDS. */
    OP_PACKED_LOAD, /* A fragment of a preshuffled B goes from global memory to registers. */
    OP_SCALE_LOAD,  /* So do an atom's scales or positions; in a prologue, their first windows. */
    OP_LDS_WRITE, /* An access is written, transposed and converted as needed; or those windows. */
    OP_REFILL,    /* If it is due, a window of scales is written, and the next one loaded. */
    OP_LDS_READ,  /* A fragment is read, or an atom's scales from their buffer. */
    OP_CONVERT,   /* A fragment is widened to the MMA type, with its group's scale if any. */
    OP_PRESCALE,  /* An f16 fragment is lifted above the subnormals. */
    OP_RESCALE,   /* The wave votes on a group's scales, and branches if one is extreme. */
    OP_MMA,       /* One atom is multiplied over one k-block. */
    OP_PROMOTE,   /* An atom's products are scaled and added to its accumulators. */
    OP_DEQUEUE,   /* An atom's positions leave their queue, or its scales the lane that has them. */
    OP_MOVE,      /* A value that was fetched `early` replaces the one before it. */
    OP_COMMIT,    /* The async loads, or MMAs, so far become one group. */
    OP_WAIT_LOADS, /* The wave waits until at most `number` loads, or groups, are in flight. */
    OP_WAIT_LDS,   /* The wave waits for all of its LDS accesses. */
    OP_BARRIER,    /* It does the same, and then waits for the other waves. */
    OP_LOCATE,     /* Scalar instructions find the K tile that the following loads are for. */
    OP_ADVANCE,    /* The next stage becomes the current one, and the current one the spare. */
    OP_PRIORITY,   /* The wave's priority becomes `number`. */
    OP_CLEAR,      /* In a prologue, the accumulators are cleared here and no later. */
    OP_MEND,       /* In a prologue, accesses that end inside a vector are copied by elements. */
    OP_FENCE_MMAS, /* A chain of asynchronous MMAs begins. */
    OP_WAIT_MMAS,  /* The wave waits until at most `number` groups of those are in flight. */
    OP_RELEASE,    /* The producer gets a stage back. */
    OP_DEFERRED,   /* A little of the work between tiles is done. */
    OP_KINDS
} LoopOpKind;

enum { MAX_INPUTS = 5, MAX_OPERATIONS = 4096 };

typedef struct LoopOp {
    LoopOpKind kind;
    int16_t operand; /* CKRT_A or CKRT_B, for what belongs to one of them */
    int16_t k_block; /* for scales, the first one that they serve */
    int16_t atom[2]; /* An operand's fragment or scales use only atom[operand]. */
    /* This is an access's number, counted through the halves of its operand; the buffer of products
     * that an MMA or a promotion uses; or as above. */
    int16_t number;
    int16_t ahead; /* It works on the K tile that is so many after the one being multiplied. */

    int16_t
        instructions;  /* of its own unit: memory, LDS, the matrix unit, or else the vector ALU */
    int16_t bytes;     /* that each memory or LDS instruction moves for a lane */
    int16_t vector;    /* instructions of the vector ALU that it needs besides */
    int16_t registers; /* of the value that it defines */
    /* These are the positions of the operations whose values it uses. A negative one lies in the
     * iteration before, at `count` plus that. OP_WAIT_LOADS names the last load that it awaits,
     * which may lie several iterations back. */
    int16_t inputs[MAX_INPUTS];
    int16_t input_count;

    bool implied;   /* The producer or another operation does this, so nothing is printed. */
    bool of_scales; /* It moves scales, and `number` is their index in Memory.scale_operands. */
    bool spare;     /* It uses the spare stage of LDS, and not the current one. */
    bool early;     /* The value before it is still in use, so an OP_MOVE follows. */
    bool starts;    /* An MMA starts its products from zero. */
    bool holds;     /* The compiler may not delay it until its result is needed. */
    bool padded; /* An MMA holds, and has one more wait state after it than the compiler knows. */
    bool pinned; /* The compiler may move nothing across its end. */
} LoopOp;

/* This is large, so leave it uninitialised. */
typedef struct Schedule {
    int count;
    LoopOp operations[MAX_OPERATIONS];
} Schedule;

/* Whether an operation is the first of the waits that precede some work. */
static inline bool schedule_starts_waiting(const Schedule *schedule, int position) {
    const LoopOpKind kind = schedule->operations[position].kind;
    const bool awaited = position > 0 && schedule->operations[position - 1].kind == OP_WAIT_LOADS;
    return kind == OP_WAIT_LOADS || kind == OP_WAIT_LDS || (kind == OP_BARRIER && !awaited);
}

#endif
