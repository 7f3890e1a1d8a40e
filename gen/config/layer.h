/* A [moe.NAME] section: a layer of experts, and the two grouped products that it is made of. */
#ifndef CONFIG_LAYER_H
#define CONFIG_LAYER_H

#include "config/section.h"

/* Appends the products of the layer that has this name and these problem keys. False after an
 * error. */
bool layer_expand(Arena *arena, const Operation *whole, Config *config, Diagnostics *diag);

#endif
