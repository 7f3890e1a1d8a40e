/* Places the loads of scheduler = intrawave among the phases.
 *
 * Loads in a burst fill the L1's queue, and stall the waves that should multiply. So they are
 * spread out, from where their place in LDS or in registers comes free, and on into the next
 * iteration. */
#include "plan/multistage/phases.h"
#include "plan/passes.h"

#include <math.h>

static int multiplies_of(const Outline *outline) {
    return outline->phases[outline->count - 1].multiplies.end;
}

/* Loads may be spread over so many multiplies, if they are needed `iterations` after the first. */
static int spread_of(const Plan *plan, const Outline *outline, double iterations) {
    const double latency = plan->target->load_latency_cycles / plan_matrix_cycles(plan);
    return (int)(fmin(iterations - latency, 1) * multiplies_of(outline));
}

/* Spreads the accesses evenly over so many multiplies from a phase on, and at least over that one.
 */
static void spread(const Plan *plan, Outline *outline, int from, Span accesses, int multiplies) {
    const int ahead = plan_is_async(plan) ? plan->choices.stages : 2;
    int placed = accesses.first;
    int passed = 0;
    for (int i = from; placed < accesses.end; ++i) {
        Phase *phase = &outline->phases[i % outline->count];
        passed += span_size(phase->multiplies);
        const int end = passed >= multiplies
                            ? accesses.end
                            : accesses.first + ceil_div(span_size(accesses) * passed, multiplies);
        phase->loads = (Span){placed, end};
        phase->ahead = ahead - (i >= outline->count);
        phase->refills = outline->refills && accesses.first == 0;
        placed = end;
    }
}

static void spread_async(const Plan *plan, Outline *outline) {
    const int last = outline->count - 1;
    Span accesses = {0, outline->accesses};
    int multiplies = spread_of(plan, outline, plan->choices.stages - 1);
    if (outline->refills) {
        int from = 0;
        while (!outline->phases[from].refills) {
            ++from;
        }
        const int early =
            outline->phases[last].multiplies.first - outline->phases[from].multiplies.first;
        accesses.first = accesses.end - plan_accesses(&plan->memory.sides[CKRT_A]);
        spread(plan, outline, from, (Span){0, accesses.first}, early);
        multiplies = min_int(multiplies, multiplies_of(outline) - early);
    }
    spread(plan, outline, last, accesses, multiplies);
}

/* With a spare stage, each access is written and loaded again at its own point of the iteration. */
static void spread_through_registers(const Plan *plan, Outline *outline) {
    const int last = outline->count - 1;
    const Span accesses = {0, outline->accesses};
    if (span_size(outline->phases[last - 1].writes) > 0) {
        spread(plan, outline, last - 1, accesses, spread_of(plan, outline, 1));
        return;
    }
    spread(plan, outline, 0, accesses, outline->phases[last].multiplies.first);
    for (int i = 0; i < last; ++i) {
        outline->phases[i].writes = outline->phases[i].loads;
    }
}

void outline_spread_loads(const Plan *plan, Outline *outline) {
    (plan_is_async(plan) ? spread_async : spread_through_registers)(plan, outline);
}
