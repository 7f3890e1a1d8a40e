/* Finds the word that a misspelt one was meant to be. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include <stddef.h>

/* Starts as {.word = misspelt}. `nearest` stays NULL until a candidate is near enough. */
typedef struct Suggestion {
    const char *word;
    const char *nearest;
    size_t distance;
} Suggestion;

/* Letter case does not count. Of equally near candidates, the first is kept. */
void suggest_consider(Suggestion *suggestion, const char *candidate);

/* The nearest of several, or NULL. */
const char *suggest_nearest(const char *word, const char *const *candidates, size_t count);

#endif
