/* The words NAME=VALUE of `run`. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include "cli/cli.h"
#include "device/arrays.h"

typedef struct Word {
    const char *name;
    const char *value; /* NULL unless it was given */
    Text file;
    double number;
} Word;

/* It points into itself, so it must not move. */
typedef struct Words {
    const Invocation *invocation;
    Word items[CKRT_PRODUCTS * (CKRT_MAX_OPERANDS + CKRT_MAX_SCALARS)];
    size_t count;
} Words;

/* Adds a name that a word may have, and then all of a problem's scalars. */
void words_offer(Words *words, const char *name);
void words_offer_scalars(Words *words, const Problem *problem);
/* Sorts the invocation's words among those names. */
void words_take(Words *words);

/* NULL for a name that was not offered, or not given. */
const char *words_value(const Words *words, const char *name);
/* Reads the file or the number of a word, if it was given. These two report their errors. */
void words_read_array(Words *words, const char *name, bool needed, UserArray *input);
void words_read_scalars(const Words *words, const Problem *problem, double *scalars);

void words_free(Words *words);

#endif
