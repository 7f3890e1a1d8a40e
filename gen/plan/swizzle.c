#include "plan/swizzle.h"

#include "plan/passes.h"

enum { BANK_BYTES = 4, MOST_BANKS = 64, MOST_LANES = 64, MOST_PERIOD = 128, WRITE_BANKS = 32 };

int swizzle_place(const Swizzle *swizzle, int line, int byte) {
    for (const SwizzleTerm *term = swizzle->terms; term < swizzle->terms + swizzle->count; ++term) {
        byte ^= line / term->lines % term->values * term->bytes;
    }
    return line * swizzle->line_bytes + byte;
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

/* An access, spelt out for each group of lanes that is served together. */
typedef struct Served {
    int count, group_lanes;
    int lines[MOST_LANES], places[MOST_LANES];
    int slot_bytes, slots;
} Served;

/* The target lists the groups for 16 bytes a lane. Narrower accesses go in runs of lanes. */
static Served serve(const Target *target, const Swizzle *swizzle, const Access *access) {
    const LaneGroups *groups = access->writes ? &target->lds_writes : &target->lds_reads;
    const LaneMap map = {.lane = access->lane};
    Served served = {.slot_bytes = max_int(access->bytes, BANK_BYTES)};
    served.slots =
        (access->writes ? WRITE_BANKS : target->lds_banks) * BANK_BYTES / served.slot_bytes;
    served.group_lanes = min_int(served.slots, target->wave_lanes);
    const bool listed = access->bytes == CHUNK_BYTES;
    for (int group = 0; group < (listed ? groups->count : 1); ++group) {
        for (int lane = 0; lane < target->wave_lanes; ++lane) {
            if (!listed || groups->lanes[group] >> lane & 1) {
                const Position at = lane_map_at(&map, lane, 0);
                served.lines[served.count] = at.row;
                served.places[served.count++] = swizzle_place(swizzle, at.row, at.column);
            }
        }
    }
    return served;
}

/* With one more term. Lanes that want the same word share it. */
static int conflicts_with(const Served *served, SwizzleTerm term) {
    const int line_shift = __builtin_ctz((unsigned)term.lines);
    const int slot_shift = __builtin_ctz((unsigned)served->slot_bytes);
    int lost = 0;
    for (int first = 0; first < served->count; first += served->group_lanes) {
        unsigned char uses[MOST_BANKS] = {0};
        int most = 1;
        int previous = -1;
        for (int i = first; i < first + served->group_lanes; ++i) {
            const int moved = (served->lines[i] >> line_shift & (term.values - 1)) * term.bytes;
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

int swizzle_conflicts(const Target *target, const Swizzle *swizzle, const Access *access) {
    const Served served = serve(target, swizzle, access);
    return conflicts_with(&served, (SwizzleTerm){1, 1, 0});
}

/* Adds the term that gains most, and the simplest among equals. The first access weighs more. */
static bool add_term(const Target *target, Swizzle *swizzle, const Access accesses[2]) {
    enum { FIRST_WEIGHT = 8 };
    const int span = (int)low_bit(swizzle->line_bytes | target->lds_banks * BANK_BYTES);
    const Served served[] = {serve(target, swizzle, &accesses[0]),
                             serve(target, swizzle, &accesses[1])};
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

static void derive(const Target *target, Swizzle *swizzle, Access first, Access second) {
    const Access accesses[] = {first, second};
    while (swizzle->count < MAX_SWIZZLE_TERMS && add_term(target, swizzle, accesses)) {
    }
}

Access swizzle_read_of(const Side *side) {
    return (Access){.lane = side->reader.lane, .bytes = side->reader.bytes};
}

/* Threads that share a stored line come first. A turned piece lands on as many lines as it was
 * wide. Async copies fill LDS in order, as a line's writes do if nothing is turned. */
Access swizzle_write_of(const Plan *plan, const Side *side) {
    const Copy *copy = &side->copy;
    const int vector = plan->choices.vector[side - plan->memory.sides];
    const int run_bytes = vector * side->lds_type->bits / 8;
    Access access = {.bytes = copy->write_bytes, .writes = true};
    if (side->across && !side->lds_across) {
        digits_append(&access.lane, (Digit){copy->line_threads, vector, 0});
        digits_append(&access.lane, (Digit){copy->lines / copy->depth, 0,
                                            copy->depth * type_bytes(side->lds_type)});
    } else {
        digits_append(&access.lane, (Digit){copy->line_threads, 0, run_bytes});
        digits_append(&access.lane, (Digit){MOST_LANES, 1, 0});
    }
    return access;
}

static void swizzle_cshuffle(Plan *plan) {
    Output *output = &plan->memory.output;
    const int sum_bytes = type_bytes(plan->problem->accumulator);
    const LaneMap accumulators = output->inner == CKRT_N
                                     ? plan->tiling.accumulators
                                     : lane_map_transposed(plan->tiling.accumulators);
    Access write = {
        .lane = accumulators.lane, .bytes = output->accumulator_run * sum_bytes, .writes = true};
    for (int i = 0; i < write.lane.count; ++i) {
        write.lane.digits[i].column_step *= sum_bytes;
    }
    Access read = {.bytes = min_int(output->run * sum_bytes, CHUNK_BYTES)};
    digits_append(&read.lane, (Digit){output->cshuffle_tile[output->inner] / output->run, 0,
                                      output->run * sum_bytes});
    digits_append(&read.lane, (Digit){output->cshuffle_tile[output->outer], 1, 0});
    derive(plan->target, &output->swizzle, write, read);
}

void plan_swizzles(Plan *plan) {
    for (Side *side = plan->memory.sides; side < plan->memory.sides + 2; ++side) {
        if (side->route != ROUTE_TMA && side->route != ROUTE_PACKED) {
            derive(plan->target, &side->swizzle, swizzle_read_of(side),
                   swizzle_write_of(plan, side));
        }
    }
    if (plan->memory.output.path == STORE_PATH_CSHUFFLE) {
        swizzle_cshuffle(plan);
    }
}

Swizzle swizzle_of_tma(int line_bytes) {
    const SwizzleTerm term = {TMA_WIDEST_PANEL_BYTES / line_bytes, line_bytes / CHUNK_BYTES,
                              CHUNK_BYTES};
    return (Swizzle){.line_bytes = line_bytes, .count = 1, .terms = {term}};
}
