/* A [moe.NAME] section: a layer of experts, and the two grouped products that it is made of. */
#ifndef CONFIG_LAYER_H
#define CONFIG_LAYER_H

#include "config/section.h"

/* Whether a section of this kind takes the word. [defaults] takes them all. */
bool layer_allows_word(bool of_layer, int word);

/* Reports the words that the section may not have, and those that a layer lacks. */
bool layer_check_words(const Section *section, Diagnostics *diag);

/* Appends the products of the layer that has this name and these problem keys. False after an
 * error. */
bool layer_expand(Arena *arena, const Operation *whole, Config *config, Diagnostics *diag);

#endif
