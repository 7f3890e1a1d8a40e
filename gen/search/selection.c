/* This is facility location. A call's loss is its time under the chosen kernels over its time under
 * the best of all. The losses and a price for each kernel add up to a total, and kernels are added,
 * exchanged and dropped for as long as that falls. A kernel's worth depends only on the calls that
 * it serves, so a change to one end of a range leaves the kernels for the other end alone. */
#include "search/selection.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* A loss counts with its square too, so that one bad call outweighs many that are slightly slow. */
static const double SQUARE_WEIGHT = 30;
/* A kernel has to gain 0.5% over an octave of M, or 6% at one of its 32 samples. */
static const double KERNEL_PRICE = 0.006;
/* Losses are integers, whose sums do not depend on their order. */
static const double LOSS_UNITS = 1e5, MOST_LOG_LOSS = 25;

typedef struct Selection {
    size_t kernels, calls;
    int32_t *losses; /* [kernel][call] */
    size_t *members, member_count;
    /* For each call: the least and the next loss under the members, and the member with the least.
     */
    int32_t *least, *next;
    size_t *server;
} Selection;

static int32_t *losses_of(Arena *arena, const Contest *contest) {
    int32_t *losses = ARENA_NEW(arena, int32_t, contest->kernels * contest->calls);
    double *best = ARENA_NEW(arena, double, contest->calls);
    for (size_t k = 0; k < contest->kernels; ++k) {
        const double *cycles = &contest->cycles[k * contest->calls];
        for (size_t c = 0; c < contest->calls; ++c) {
            best[c] = k == 0 || cycles[c] < best[c] ? cycles[c] : best[c];
        }
    }
    for (size_t k = 0; k < contest->kernels; ++k) {
        for (size_t c = 0, i = k * contest->calls; c < contest->calls; ++c, ++i) {
            const double loss = contest->cycles[i] > best[c]
                                    ? fmin(log(contest->cycles[i] / best[c]), MOST_LOG_LOSS)
                                    : 0;
            losses[i] =
                (int32_t)(LOSS_UNITS * contest->weights[c] * loss * (1 + SQUARE_WEIGHT * loss));
        }
    }
    return losses;
}

static void assign_calls(Selection *selection) {
    for (size_t c = 0; c < selection->calls; ++c) {
        selection->least[c] = selection->next[c] = INT32_MAX;
        for (size_t i = 0; i < selection->member_count; ++i) {
            const int32_t loss = selection->losses[selection->members[i] * selection->calls + c];
            if (loss < selection->least[c]) {
                selection->next[c] = selection->least[c];
                selection->least[c] = loss;
                selection->server[c] = i;
            } else if (loss < selection->next[c]) {
                selection->next[c] = loss;
            }
        }
    }
}

/* One kernel comes and one member goes. Either may be NONE. */
typedef struct Move {
    size_t comes, goes;
    int64_t gain;
} Move;

static const size_t NONE = SIZE_MAX;

static void keep_better(Move *best, Move move) {
    *best = move.gain > best->gain ? move : *best;
}

/* Gives what a kernel gains by joining, and in `regrets` what each member's going would then lose.
 * Without `losses`, no kernel joins. */
static int64_t weigh_newcomer(const Selection *selection, const int32_t *losses, int64_t *regrets) {
    int64_t gain = 0;
    memset(regrets, 0, selection->member_count * sizeof *regrets);
    for (size_t c = 0; c < selection->calls; ++c) {
        const int32_t own = losses ? losses[c] : INT32_MAX;
        const int32_t least = selection->least[c];
        if (own < least) {
            gain += (int64_t)least - own;
        } else {
            regrets[selection->server[c]] +=
                (int64_t)(own < selection->next[c] ? own : selection->next[c]) - least;
        }
    }
    return gain;
}

static Move best_move(const Selection *selection, size_t most, int64_t *regrets) {
    const int64_t price = (int64_t)(LOSS_UNITS * KERNEL_PRICE);
    Move best = {NONE, NONE, 0};
    for (size_t k = 0; k < selection->kernels; ++k) {
        const int64_t gain =
            weigh_newcomer(selection, &selection->losses[k * selection->calls], regrets);
        if (selection->member_count < most) {
            keep_better(&best, (Move){k, NONE, gain - price});
        }
        for (size_t i = 0; i < selection->member_count; ++i) {
            keep_better(&best, (Move){k, i, gain - regrets[i]});
        }
    }
    if (selection->member_count > 1) {
        weigh_newcomer(selection, NULL, regrets);
        for (size_t i = 0; i < selection->member_count; ++i) {
            keep_better(&best, (Move){NONE, i, price - regrets[i]});
        }
    }
    return best;
}

bool *selection_choose(Arena *arena, const Contest *contest, size_t most) {
    Selection selection = {.kernels = contest->kernels,
                           .calls = contest->calls,
                           .losses = losses_of(arena, contest),
                           .members = ARENA_NEW(arena, size_t, most),
                           .least = ARENA_NEW(arena, int32_t, contest->calls),
                           .next = ARENA_NEW(arena, int32_t, contest->calls),
                           .server = ARENA_NEW(arena, size_t, contest->calls)};
    int64_t *regrets = ARENA_NEW(arena, int64_t, most);
    for (;;) {
        assign_calls(&selection);
        const Move move = best_move(&selection, most, regrets);
        if (move.gain == 0) {
            break;
        }
        if (move.goes != NONE) {
            selection.members[move.goes] = selection.members[--selection.member_count];
        }
        if (move.comes != NONE) {
            selection.members[selection.member_count++] = move.comes;
        }
    }
    bool *chosen = ARENA_NEW(arena, bool, contest->kernels);
    for (size_t i = 0; i < selection.member_count; ++i) {
        chosen[selection.members[i]] = true;
    }
    return chosen;
}
