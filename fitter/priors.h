/* What the constants would be by data sheets and counts of instructions. The fit starts there, and
 * a constant that the timings say little about stays there. */
#ifndef FITTER_PRIORS_H
#define FITTER_PRIORS_H

#include "model/rates.h"

enum { RATE_COUNT = sizeof(Rates) / sizeof(double) };

const char *rate_name(size_t index);
double *rate_at(Rates *rates, size_t index);

/* How much surer than the others a prior is. */
double rate_firmness(size_t index);

Rates rates_prior(const Target *target, Loop loop);

/* Nothing times RDNA, so its constants are those of a CDNA chip, changed where the guides differ.
 */
TargetRates rates_for_rdna(const TargetRates *cdna);

#endif
