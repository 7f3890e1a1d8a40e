/* The model's benchmark: how near its times are to the timings, and its picks to the fastest. */
#ifndef FITTER_SCORE_H
#define FITTER_SCORE_H

#include "predict.h"

void score_print_heading(FILE *out);
/* Prints a row for each work, and then one for the fitted shapes and one for the others. */
void score_print(FILE *out, const Predictor *predictor, const TargetRates *rates);

/* Lists the fitted shapes on which the pick loses over 5%, to show what the model lacks. Held-out
 * shapes stay unseen. */
void score_print_misses(FILE *out, const Predictor *predictor, const TargetRates *rates);

#endif
