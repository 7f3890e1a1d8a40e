/* Keeps B from one case to the next. A dispatch suite runs many values of M on each N and K, and
 * making B's elements, or compressing them, would otherwise be most of a GPU's host's work. */
#ifndef VERIFY_WEIGHTS_H
#define VERIFY_WEIGHTS_H

#include "device/operands.h"
#include "verify/inputs.h"

/* It starts as {0}, and serves the cases of one problem. */
typedef struct Weights {
    Case test; /* for which the lines were made */
    KeptLines lines[PASS_COUNT][CKRT_MAX_OPERANDS];
} Weights;

/* Gives a stage that is not open yet the lines of its B, which are empty unless they fit its case.
 */
void weights_lend(Weights *weights, Pass pass, Stage *stage);
void weights_free(Weights *weights);

#endif
