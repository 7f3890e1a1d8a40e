/* Places the staged loop's loads among its phases, and counts what a wait leaves in flight.
 *
 * Loads in a burst fill the L1's queue, and stall the waves that should multiply. So under
 * intrawave they are spread out, from where their place in LDS or in registers comes free, and on
 * into the next turn. */
#include "plan/passes.h"

#include <math.h>

enum { MOST_IN_FLIGHT = 63 /* that vmcnt can name */ };

static int size_of(Span span) {
    return span.end - span.first;
}

static int turn_multiplies(const Schedule *schedule) {
    return schedule->phases[schedule->count - 1].multiplies.end;
}

/* Over how many multiplies loads may be spread, if they are needed so many turns after the first.
 */
static int spread_of(const Plan *plan, double turns) {
    const double latency = plan->target->load_latency_cycles / plan_matrix_cycles(plan);
    return (int)(fmin(turns - latency, 1) * turn_multiplies(&plan->schedule));
}

/* Spreads the pieces evenly over so many multiplies from a phase on, and at least over that one. */
static void spread(Plan *plan, size_t from, Span pieces, int multiplies) {
    Schedule *schedule = &plan->schedule;
    const int lead = plan->memory.sides[CKRT_A].route == ROUTE_ASYNC ? plan->choices.stages : 2;
    int sent = pieces.first;
    int passed = 0;
    for (size_t i = from; sent < pieces.end; ++i) {
        Phase *phase = &schedule->phases[i % schedule->count];
        const bool wrapped = i >= schedule->count;
        passed += size_of(phase->multiplies);
        const int end = passed >= multiplies
                            ? pieces.end
                            : pieces.first + ceil_div(size_of(pieces) * passed, multiplies);
        phase->global_loads = (Span){sent, end};
        phase->lead = lead - wrapped;
        phase->refills = schedule->b_first && pieces.first == 0;
        schedule->first_loads = wrapped ? schedule->first_loads : end;
        sent = end;
    }
}

static void pace_async(Plan *plan) {
    const Schedule *schedule = &plan->schedule;
    const size_t last = schedule->count - 1;
    Span pieces = {0, schedule->pieces};
    int multiplies = spread_of(plan, plan->choices.stages - 1);
    if (schedule->b_first) {
        size_t from = 0;
        while (!schedule->phases[from].refills) {
            ++from;
        }
        const int early =
            schedule->phases[last].multiplies.first - schedule->phases[from].multiplies.first;
        pieces.first = pieces.end - plan_pieces(&plan->memory.sides[CKRT_A]);
        spread(plan, from, (Span){0, pieces.first}, early);
        multiplies = min_int(multiplies, turn_multiplies(schedule) - early);
    }
    spread(plan, last, pieces, multiplies);
}

/* With a spare stage, each piece is written and loaded again at its own point of the turn. */
static void pace_through_registers(Plan *plan) {
    Schedule *schedule = &plan->schedule;
    const size_t last = schedule->count - 1;
    const Span pieces = {0, schedule->pieces};
    if (size_of(schedule->phases[last - 1].writes) > 0) {
        spread(plan, last - 1, pieces, spread_of(plan, 1));
        return;
    }
    spread(plan, 0, pieces, schedule->phases[last].multiplies.first);
    for (size_t i = 0; i < last; ++i) {
        schedule->phases[i].writes = schedule->phases[i].global_loads;
    }
}

/* A load of a packed B follows the last row of atoms in each slice. Narrower reads than a chunk are
 * not counted, since the compiler may merge them. */
static int packed_loads(const Plan *plan, Span multiplies) {
    const Side *b = &plan->memory.sides[CKRT_B];
    const int *atoms = plan->tiling.atoms;
    if (b->route != ROUTE_PACKED || b->reader.bytes != CHUNK_BYTES ||
        plan->choices.scheduler != SCHEDULER_INTRAWAVE) {
        return 0;
    }
    int count = 0;
    for (int number = multiplies.first; number < multiplies.end; ++number) {
        count += (number / atoms[CKRT_N] + 1) % atoms[CKRT_M] == 0;
    }
    return count * digits_size(&b->reader.reads);
}

/* The loads that surely come after the next step's last piece. To count too few is safe. */
static int later_loads(const Plan *plan, const Phase *waiting) {
    const int stages = plan->choices.stages;
    int count = (stages - 2) * plan->schedule.pieces;
    Span since = {0, waiting->multiplies.first};
    for (const Phase *phase = plan->schedule.phases; phase < waiting; ++phase) {
        count += phase->lead == stages ? size_of(phase->global_loads) : 0;
        if (phase->lead == 1 && size_of(phase->global_loads) > 0) {
            since.first = phase->multiplies.end;
        }
    }
    return min_int(count + packed_loads(plan, since), MOST_IN_FLIGHT);
}

void plan_loads(Plan *plan) {
    Schedule *schedule = &plan->schedule;
    const bool async = plan->memory.sides[CKRT_A].route == ROUTE_ASYNC;
    if (plan->choices.scheduler != SCHEDULER_INTRAWAVE) {
        schedule->first_loads = async ? 0 : schedule->pieces;
    } else if (async) {
        pace_async(plan);
    } else {
        pace_through_registers(plan);
    }
    for (Phase *phase = schedule->phases; phase < schedule->phases + schedule->count; ++phase) {
        phase->in_flight = phase->after_copies ? later_loads(plan, phase) : 0;
    }
}
