/* Orders one turn of the staged loop.
 *
 * The turn's multiplies are cut into units, and each unit is multiplied while the next one's
 * fragments are read. A unit is small enough that two of them fit the registers beside the sums.
 * The last unit reads from the next step, so that step has to enter LDS just before. */
#include "plan/passes.h"

enum { UNIT_READS = 8 }; /* enough to hide the latency of LDS */

/* A unit is so many rows of atoms, counted slice after slice. */
static int unit_rows(const Tiling *tiling) {
    const int rows = tiling->atoms[CKRT_M];
    const int reads = rows + tiling->atoms[CKRT_N];
    if (reads > UNIT_READS && rows % 2 == 0) {
        return rows / 2;
    }
    int slices = 1;
    while (2 * slices * reads <= UNIT_READS && 4 * slices <= tiling->slices) {
        slices *= 2;
    }
    return slices * rows;
}

/* The reads that the first rows need. Each slice has those of B first, and then those of A. */
static int reads_for(const Tiling *tiling, int rows) {
    const int *atoms = tiling->atoms;
    const int rest = rows % atoms[CKRT_M];
    return rows / atoms[CKRT_M] * (atoms[CKRT_M] + atoms[CKRT_N]) +
           (rest ? atoms[CKRT_N] + rest : 0);
}

int plan_live_fragments(const Tiling *tiling) {
    return 2 * reads_for(tiling, unit_rows(tiling));
}

static Phase *add_phase(Arena *arena, Schedule *schedule, int multiply_end) {
    const int first = schedule->count ? schedule->phases[schedule->count - 1].multiplies.end : 0;
    ARENA_PUSH(arena, schedule->phases, schedule->count,
               (Phase){.multiplies = {first, multiply_end}});
    return &schedule->phases[schedule->count - 1];
}

void plan_schedule(Arena *arena, Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const int rows = unit_rows(tiling);
    const int units = tiling->slices * tiling->atoms[CKRT_M] / rows;
    const int atoms = rows * tiling->atoms[CKRT_N];
    Schedule *schedule = &plan->schedule;
    *schedule = (Schedule){.first_reads = reads_for(tiling, rows)};

    /* The copies have a phase of their own, made of a half of each of the last two units. */
    for (int unit = 1; unit < units; ++unit) {
        Phase *phase =
            add_phase(arena, schedule, unit * atoms - (unit + 1 < units ? 0 : atoms / 2));
        phase->reads = (Span){reads_for(tiling, unit * rows), reads_for(tiling, (unit + 1) * rows)};
    }
    Phase *copies = add_phase(arena, schedule, units * atoms - (atoms + 1) / 2);
    copies->after_barrier = plan->choices.stages == 1;
    copies->copies = true;

    Phase *last = add_phase(arena, schedule, units * atoms);
    last->after_barrier = true;
    last->reads = (Span){0, schedule->first_reads};
}
