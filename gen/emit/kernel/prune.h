/* Templates print every definition that a kernel might need, and this removes those that it does
 * not. docs/architecture.md states the rules. */
#ifndef EMIT_KERNEL_PRUNE_H
#define EMIT_KERNEL_PRUNE_H

#include "template/template.h"

/* Appends `source` without the functions, types, constants and macros that the rest of it never
 * names. Each takes with it the comment right above it. Unread parameters lose their names. */
void prune_source(Arena *scratch, const char *source, Text *out);

/* As templates_render(), with the output pruned. */
bool emit_device_code(Templates *templates, const char *path, const Value *globals, Arena *scratch,
                      Text *out);

#endif
