/* Plans a config that a hint describes, to see whether it would generate. */
#ifndef SEARCH_JUDGE_H
#define SEARCH_JUDGE_H

#include "search/operation.h"

typedef enum Verdict {
    VERDICT_ACCEPTED,
    VERDICT_REFUSED,
    VERDICT_UNKNOWN, /* it would take too long to find out */
} Verdict;

typedef struct Judge {
    /* The searches of one tile that are left for all of a run's hints, so that a refusal is soon
     * over however large the config. It counts work and not time, so runs agree. */
    int64_t allowance;
} Judge;

/* Accepted if every operation gets a kernel on every arch. With `may_lack`, an arch may lack an
 * operation's problem, as long as it has another of the same section. `failure` is the first
 * refusal, and one of a problem comes before any of a kernel. */
Verdict judge_config(Judge *judge, const Config *config, bool may_lack, Failure *failure);

/* Whether some kernel fits one spec on one target. It is much quicker, and rules most changes out.
 */
bool judge_may_fit(Judge *judge, const Target *target, const Spec *spec);

#endif
