#include "timing/census.h"

#include "isa/bits.h"

#include <math.h>

/* Lengths within this ratio are of one class. */
#define ALIKE 1.1

static void add_step(sim_totals *totals, const sim_step *step) {
    switch ((sim_step_kind)step->kind) {
    case SIM_STEP_MATRIX:
        totals->matrix_cycles[step->width] += step->cycles;
        break;
    case SIM_STEP_VECTOR:
    case SIM_STEP_PACKED:
        totals->vector_cycles += step->cycles;
        break;
    case SIM_STEP_LOAD:
        totals->missed_lines[step->source] += step->misses;
        totals->streamed_lines[step->source] += step->flags & SIM_STEP_STREAMS ? step->misses : 0;
        totals->lds_cycles += step->cycles;
        break;
    case SIM_STEP_LDS_READ:
    case SIM_STEP_LDS_WRITE:
        totals->lds_cycles += step->cycles;
        break;
    case SIM_STEP_STORE:
    case SIM_STEP_ATOMIC:
        totals->written_pieces += step->pieces;
        break;
    default:
        break;
    }
}

static double ratio_to(const sim_group_steps *steps, double length) {
    const double own = (double)sim_steps_length(steps);
    return fmax(own / length, length / own);
}

static sim_group_steps *nearest_class(sim_census *census, double length) {
    sim_group_steps *best = census->classes;
    for (unsigned i = 1; i < census->class_count; ++i) {
        if (ratio_to(&census->classes[i], length) < ratio_to(best, length)) {
            best = &census->classes[i];
        }
    }
    return best;
}

bool sim_census_add(sim_census *census, const sim_group_steps *steps) {
    const size_t length = sim_steps_length(steps);
    for (const sim_wave_steps *wave = steps->waves; wave < steps->waves + SIM_MAX_WAVES; ++wave) {
        for (size_t i = 0; i < wave->count; ++i) {
            add_step(&census->totals, &wave->steps[i]);
        }
    }
    census->totals.steps += (double)length;
    census->shortest_length = census->count++ ? SIM_MIN(census->shortest_length, length) : length;
    const bool is_new = census->class_count == 0 ||
                        (census->class_count < SIM_LENGTH_CLASSES &&
                         ratio_to(nearest_class(census, (double)length), (double)length) > ALIKE);
    return (!is_new || sim_steps_copy(&census->classes[census->class_count++], steps, false)) &&
           (length <= sim_steps_length(&census->longest) ||
            sim_steps_copy(&census->longest, steps, false));
}

bool sim_census_is_uneven(const sim_census *census) {
    return (double)sim_steps_length(&census->longest) > ALIKE * (double)census->shortest_length;
}

static void scale(double *values, size_t count, double factor) {
    for (size_t i = 0; i < count; ++i) {
        values[i] *= factor;
    }
}

void sim_census_close(sim_census *census, sim_profile *profile) {
    const double count = fmax((double)census->count, 1);
    sim_group_steps *usual = nearest_class(census, census->totals.steps / count);
    profile->roles[SIM_USUAL] = *usual;
    profile->roles[SIM_LONGEST] = census->longest;
    *usual = (sim_group_steps){0};
    for (unsigned i = 0; i < census->class_count; ++i) {
        sim_steps_free(&census->classes[i]);
    }
    const double factor = (double)profile->groups / count;
    sim_totals *totals = &profile->totals;
    *totals = census->totals;
    totals->steps *= factor;
    totals->vector_cycles *= factor;
    totals->lds_cycles *= factor;
    totals->written_pieces *= factor;
    scale(totals->matrix_cycles, SIM_WIDTHS, factor);
    scale(totals->missed_lines, SIM_SOURCES, factor);
    scale(totals->streamed_lines, SIM_SOURCES, factor);
    *census = (sim_census){0};
}
