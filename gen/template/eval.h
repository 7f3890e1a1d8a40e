/* The values of expressions. Every function reports its error before it returns false. */
#ifndef TEMPLATE_EVAL_H
#define TEMPLATE_EVAL_H

#include "template/syntax.h"

typedef struct Scope {
    Diagnostics *diag;
    const Value *globals;
    Value *slots; /* MAX_SLOTS of them */
    /* In a macro, these are the call that led here and the scope in which that stands. */
    const Node *call;
    const struct Scope *caller;
} Scope;

bool eval_value(const Scope *scope, const Expr *expr, Value *result);
/* The same, for a value that must be of one kind. */
bool eval_as(const Scope *scope, const Expr *expr, ValueKind kind, Value *result);

#endif
