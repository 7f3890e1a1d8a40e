/* Finds the constants with which the model best predicts a target's timings. */
#ifndef FITTER_FIT_H
#define FITTER_FIT_H

#include "predict.h"

/* Starts from the priors, and never looks at the shapes that are held out. Each constant is rounded
 * to three digits. */
TargetRates fit_rates(const Predictor *predictor);

/* What the fit makes as small as it can. */
double fit_loss(const Predictor *predictor, const TargetRates *rates);

#endif
