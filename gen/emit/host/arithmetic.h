/* Spells out what a product computes, so that a binding can differentiate it. */
#ifndef EMIT_HOST_ARITHMETIC_H
#define EMIT_HOST_ARITHMETIC_H

#include "problem/problem.h"
#include "template/value.h"

/* Whether A and B are plain 16-bit floats, and C is a float of at least as many bits. */
bool arithmetic_has_gradient(const Problem *problem);

/* Adds the names of its operands and the steps of its epilogue to a record. */
void arithmetic_describe(Arena *arena, const Problem *problem, Value *record);

#endif
