#include "layout/swizzle.h"

#include "base/whole.h"

enum { MOST_BANKS = 64, MOST_PERIOD = 128 };

int swizzle_place(const Swizzle *swizzle, int row, int byte) {
    for (const SwizzleTerm *term = swizzle->terms; term < swizzle->terms + swizzle->count; ++term) {
        byte ^= row / term->lines % term->values * term->bytes;
    }
    return row * swizzle->line_bytes + byte;
}

int swizzle_period(const Swizzle *swizzle) {
    int period = 1;
    for (int i = 0; i < swizzle->count; ++i) {
        period = max_int(period, swizzle->terms[i].lines * swizzle->terms[i].values);
    }
    return period;
}

int swizzle_span(const Swizzle *swizzle) {
    int span = CHUNK_BYTES;
    for (int i = 0; i < swizzle->count; ++i) {
        span = max_int(span, swizzle->terms[i].bytes * swizzle->terms[i].values);
    }
    return span;
}

Served swizzle_serve(const Swizzle *swizzle, const Access *access) {
    const Layout addresses = {.lane = access->lane};
    Served served = {.slot_bytes = max_int(access->bytes, BANK_BYTES)};
    served.slots = access->banks * BANK_BYTES / served.slot_bytes;
    served.group_lanes = served.slots < access->wave_lanes ? served.slots : access->wave_lanes;
    const bool listed = access->bytes == CHUNK_BYTES;
    for (int group = 0; group < (listed ? access->group_count : 1); ++group) {
        for (int lane = 0; lane < access->wave_lanes; ++lane) {
            if (!listed || access->groups[group] >> lane & 1) {
                const Point at = layout_at(&addresses, (Point){.lane = lane});
                served.lanes[served.count] = lane;
                served.rows[served.count] = at.row;
                served.places[served.count++] = swizzle_place(swizzle, at.row, at.column);
            }
        }
    }
    return served;
}

/* Counts the conflicts that one more term would leave. Lanes that want the same word share it. */
static int conflicts_with(const Served *served, SwizzleTerm term) {
    const int row_shift = __builtin_ctz((unsigned)term.lines);
    const int slot_shift = __builtin_ctz((unsigned)served->slot_bytes);
    int lost = 0;
    for (int first = 0; first < served->count; first += served->group_lanes) {
        unsigned char uses[MOST_BANKS] = {0};
        int most = 1;
        int previous = -1;
        for (int i = first; i < first + served->group_lanes; ++i) {
            const int moved = (served->rows[i] >> row_shift & (term.values - 1)) * term.bytes;
            const int slot = (served->places[i] ^ moved) >> slot_shift;
            if (slot != previous) {
                most = max_int(most, ++uses[slot & (served->slots - 1)]);
            }
            previous = slot;
        }
        lost += most - 1;
    }
    return lost;
}

int swizzle_conflicts(const Swizzle *swizzle, const Access *access) {
    const Served served = swizzle_serve(swizzle, access);
    return conflicts_with(&served, (SwizzleTerm){1, 1, 0});
}

/* Adds the term that gains most, and the simplest among equals. It moves bytes within the largest
 * power of two that divides a row, and never further than once around the banks. */
static bool add_term(Swizzle *swizzle, const Access *first, const Access *second) {
    enum { FIRST_WEIGHT = 8 };
    const int bounds = swizzle->line_bytes | max_int(first->banks, second->banks) * BANK_BYTES;
    const int span = (int)low_bit(bounds);
    const Served served[] = {swizzle_serve(swizzle, first), swizzle_serve(swizzle, second)};
    SwizzleTerm best = {1, 1, 0};
    int fewest = FIRST_WEIGHT * conflicts_with(&served[0], best) + conflicts_with(&served[1], best);
    for (int period = 2; period <= MOST_PERIOD && fewest > 0; period *= 2) {
        for (int values = 2; values <= period; values *= 2) {
            for (int bytes = CHUNK_BYTES; bytes * values <= span; bytes *= 2) {
                const SwizzleTerm term = {period / values, values, bytes};
                const int lost = FIRST_WEIGHT * conflicts_with(&served[0], term) +
                                 conflicts_with(&served[1], term);
                if (lost < fewest) {
                    fewest = lost;
                    best = term;
                }
            }
        }
    }
    if (best.values > 1) {
        swizzle->terms[swizzle->count++] = best;
    }
    return best.values > 1;
}

void swizzle_derive(Swizzle *swizzle, const Access *first, const Access *second) {
    while (swizzle->count < MAX_SWIZZLE_TERMS && add_term(swizzle, first, second)) {
    }
}
