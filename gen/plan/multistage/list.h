/* A list of operations while it is being made. It gives each operation its size, and links each to
 * the operations whose values it uses. */
#ifndef PLAN_MULTISTAGE_LIST_H
#define PLAN_MULTISTAGE_LIST_H

#include "plan/operations.h"
#include "plan/plan.h"

/* A variable holds one value after another. Those of a kind are told apart by an operand, and then
 * by a k-block and an atom, or else by a number. */
typedef enum VariableKind {
    VARIABLE_FRAGMENT,
    VARIABLE_CONVERTED, /* This is a fragment after it has been widened or prescaled. */
    VARIABLE_SCALES,    /* Each scale operand has a kind, from this one on. */
    VARIABLE_ACCESS = VARIABLE_SCALES + MAX_SCALE_OPERANDS,
    VARIABLE_QUEUED, /* These are the positions that were loaded last. */
    VARIABLE_PRODUCTS,
    VARIABLE_KINDS
} VariableKind;

enum { MAX_PRODUCTS = 3 };

typedef struct List {
    const Plan *plan;
    Schedule *schedule;
    bool yielding; /* The wave has lowered its priority. */
    bool overflowed;
    int fragments;                               /* of a K tile */
    LoopOp blanks[OP_KINDS][MAX_SCALE_OPERANDS]; /* with their sizes, by operand or scales */
    /* This has the position of each variable's latest value, or -1 if that is from the iteration
     * before. */
    int16_t latest[VARIABLE_KINDS][MAX_OPERATIONS];
} List;

/* Returns false if the fragments or the accesses alone are too many. */
bool list_start(List *list, const Plan *plan, int accesses, Schedule *schedule);

/* Appends an operation, for the caller to fill in. `which` is its operand, the index of a scale
 * load's scales, or 0. */
LoopOp *list_add(List *list, LoopOpKind kind, int which);
/* Returns the operation that was appended last. */
LoopOp *list_last(List *list);
/* Pins that operation, unless the list is empty. */
void list_pin_last(List *list);
/* Appends a change of the wave's priority, across which the compiler moves nothing. */
void list_add_priority(List *list, int level);

/* The number of an operand's fragment among the variables of a kind. */
int list_fragment(const List *list, int operand, int k_block, int atom);
/* The last operation uses a variable's latest value. */
void list_use(List *list, int kind, int variable);
/* The last operation defines a variable's next value. If it is `early`, list_finish() does that. */
void list_define(List *list, int kind, int variable);

/* Appends the moves of early values, and links each iteration to the one before. Returns false if
 * the list is too long. */
bool list_finish(List *list);

#endif
