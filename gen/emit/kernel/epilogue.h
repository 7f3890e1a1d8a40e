/* The values for epilogue_steps() in templates/epilogue/steps.tpl. */
#ifndef EMIT_KERNEL_EPILOGUE_H
#define EMIT_KERNEL_EPILOGUE_H

#include "problem/problem.h"
#include "template/value.h"

/* Sets the field `steps` of `root`. */
void emit_epilogue_steps(Arena *arena, Value *root, const Problem *problem);

#endif
