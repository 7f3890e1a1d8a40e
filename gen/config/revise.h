/* A section as it would be after an edit, so that a hint can be tried before it is given. */
#ifndef CONFIG_REVISE_H
#define CONFIG_REVISE_H

#include "config/config.h"

/* The line `word = value`, added to a section or put in place of the one that it has. */
typedef struct Change {
    int word;
    const char *value; /* It is spelt as in a config, and is never an epilogue. */
} Change;

/* The config with only the section of this operation, after the changes. NULL if reading that
 * section would report an error. */
const Config *config_revise(Arena *arena, const Config *config, const Operation *operation,
                            const Change *changes, size_t count);

/* Whether the section of this operation has the word, from itself or from [defaults]. */
bool config_has_word(const Operation *operation, int word);

#endif
