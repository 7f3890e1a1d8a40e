/* Which loop a kernel has, and whether the other choices go with it. */
#include "plan/passes.h"

static bool check_staged(const Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const char *arch = plan->target->name;
    if (choices->stages > 2) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_STAGES,
                      "stages = %d is of no use to %s on %s: loads wait in registers, and at most "
                      "2 steps in LDS",
                      choices->stages, choices->mma.name, arch);
    }
    if (choices->store == STORE_CSHUFFLE) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_STORE,
                      "this version of ckgen supports store = cshuffle only with wgmma, not with "
                      "%s on %s",
                      choices->mma.name, arch);
    }
    if (choices->cluster[CKRT_M] > 1 || choices->cluster[CKRT_N] > 1) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_CLUSTER,
                      "a cluster shares copies made by TMA, which %s on %s does not use",
                      choices->mma.name, arch);
    }
    return true;
}

static bool check_ring(const Plan *plan, Refusal *refusal) {
    enum { MOST_STAGES = 32 }; /* one warp sets up their barriers */
    const Choices *choices = &plan->choices;
    const int64_t cluster = (int64_t)choices->cluster[CKRT_M] * choices->cluster[CKRT_N];
    if (choices->stages < 2 || choices->stages > MOST_STAGES) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_STAGES,
                      "wgmma's ring needs from 2 to %d stages, not %d", MOST_STAGES,
                      choices->stages);
    }
    if (cluster > plan->target->max_cluster) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_CLUSTER,
                      "cluster %dx%d has more than the %d workgroups that %s allows",
                      choices->cluster[CKRT_M], choices->cluster[CKRT_N], plan->target->max_cluster,
                      plan->target->name);
    }
    if (choices->store == STORE_CSHUFFLE &&
        (choices->transpose_c || plan->problem->types[CKRT_C]->bits != 16)) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_STORE,
                      "store = cshuffle needs a 16-bit C and transpose_c = no");
    }
    return true;
}

bool plan_strategy(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    if (choices->scheduler != SCHEDULER_DEFAULT && choices->mma.family != FAMILY_MFMA) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_SCHEDULER,
                      "%s has only scheduler = default: its compiler takes no hints",
                      plan->target->name);
    }
    plan->loop = choices->mma.family == FAMILY_WGMMA ? LOOP_RING : LOOP_STAGED;
    return plan->loop == LOOP_RING ? check_ring(plan, refusal) : check_staged(plan, refusal);
}
