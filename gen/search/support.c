#include "search/support.h"

#include "hw/spellings.h"
#include "plan/passes.h"
#include "search/search.h"

static bool accepts(const Spec *spec, const Target *target, Refusal *refusal) {
    Arena scratch = {0};
    Problem problem;
    Plan general;
    const bool accepted = plan_problem(&scratch, spec, target, &problem, refusal) &&
                          portfolio_fallback(target, &problem, NULL, NULL, &general);
    arena_free(&scratch);
    return accepted;
}

Support support_of(const Spec *problem, const Target *target) {
    Refusal refusal = {0};
    if (accepts(problem, target, &refusal)) {
        return (Support){.accepted = true};
    }
    for (const Change *offer = refusal.offers; offer < refusal.offers + refusal.offer_count;
         ++offer) {
        const ElementType *type = offer->word == KEY_COMPUTE_TYPE ? type_find(offer->value) : NULL;
        if (type) {
            Spec mma_types = *problem;
            mma_types.keys[KEY_COMPUTE_TYPE] = (Setting){.given = true, .number = type->id};
            if (accepts(&mma_types, target, NULL)) {
                return (Support){true, type};
            }
        }
    }
    return (Support){0};
}
