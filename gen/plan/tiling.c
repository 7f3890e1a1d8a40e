/* Shares a tile among waves, atoms and lanes.
 *
 * The instruction's first operand is A, or B with transpose_c. A wave has one rectangle of the
 * tile, except under wgmma: its four warps must have neighbouring rows of the first operand, so
 * there they take atoms in turn. */
#include "plan/passes.h"

enum { MOST_TILE_SIDE = 1024 };

LaneMap plan_sums_map(const Instruction *mma, bool transposed) {
    LaneMap map = instruction_map(mma, ROLE_D);
    if (mma->family == FAMILY_MMA_SYNC) {
        /* One read of LDS feeds two instructions side by side. */
        digits_append(&map.element, (Digit){2, 0, mma->n});
    }
    return transposed ? lane_map_transposed(map) : map;
}

static bool share_tile(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Instruction *mma = &choices->mma;
    Tiling *tiling = &plan->tiling;
    const int first = choices->transpose_c ? CKRT_N : CKRT_M;
    const int second = 1 - first;

    tiling->atom[first] = mma->family == FAMILY_WGMMA ? mma->m / WGMMA_WARPS : mma->m;
    tiling->atom[second] = mma->family == FAMILY_MMA_SYNC ? 2 * mma->n : mma->n;
    if (mma->family == FAMILY_WGMMA && choices->waves[first] % WGMMA_WARPS != 0) {
        return refuse(refusal, HURDLE_TILING, KEY_WAVES,
                      "waves %dx%d: wgmma needs a multiple of %d warps along %c",
                      choices->waves[CKRT_M], choices->waves[CKRT_N], WGMMA_WARPS, "MN"[first]);
    }
    for (int d = CKRT_M; d <= CKRT_N; ++d) {
        const int unit = choices->waves[d] * tiling->atom[d];
        if (choices->tile[d] > MOST_TILE_SIDE) {
            return refuse(refusal, HURDLE_TILING, KEY_TILE, "a tile's %c is at most %d, not %d",
                          "MN"[d], MOST_TILE_SIDE, choices->tile[d]);
        }
        if (choices->tile[d] % unit != 0) {
            return refuse_excess(refusal, HURDLE_TILING, 0.5 / unit, KEY_TILE,
                                 "the tile's %c, %d, must be a multiple of %d: %d for each of %d "
                                 "wave%s along it",
                                 "MN"[d], choices->tile[d], unit, tiling->atom[d],
                                 choices->waves[d], choices->waves[d] == 1 ? "" : "s");
        }
        tiling->atoms[d] = choices->tile[d] / unit;
    }
    const bool in_turn = mma->family == FAMILY_WGMMA;
    tiling->stride[first] = (in_turn ? choices->waves[first] : 1) * tiling->atom[first];
    tiling->stride[second] = tiling->atom[second];
    tiling->waves = choices->waves[CKRT_M] * choices->waves[CKRT_N];

    LaneMap waves = {0};
    digits_append(&waves.lane,
                  (Digit){choices->waves[first],
                          (in_turn ? 1 : tiling->atoms[first]) * tiling->atom[first], 0});
    digits_append(&waves.lane, (Digit){choices->waves[second], 0,
                                       choices->tile[second] / choices->waves[second]});
    tiling->wave = (choices->transpose_c ? lane_map_transposed(waves) : waves).lane;
    tiling->sums = plan_sums_map(mma, choices->transpose_c);
    return true;
}

/* A slice is what a wave reads at once: a chunk in each lane. */
static bool slice_step(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    Tiling *tiling = &plan->tiling;
    const int element_bytes = type_bytes(plan->problem->fed[CKRT_A]);
    const int instruction_bytes = choices->mma.k * element_bytes;
    tiling->slice_bytes = choices->mma.family == FAMILY_MFMA
                              ? plan->target->wave_lanes / choices->mma.m * CHUNK_BYTES
                              : instruction_bytes;
    tiling->parts = tiling->slice_bytes / instruction_bytes;

    const int k = choices->tile[CKRT_K];
    const int least = tiling->slice_bytes / element_bytes;
    if (k < least || k > MOST_TILE_SIDE || k != low_bit(k)) {
        return refuse_excess(refusal, HURDLE_TILING, 0.9, KEY_TILE,
                             "the tile's K, %d, must be a power of two from %d to %d for %s", k,
                             least, MOST_TILE_SIDE, choices->mma.name);
    }
    tiling->slices = k / least;
    return true;
}

bool plan_tiling(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Target *target = plan->target;
    const int most =
        target->max_threads / target->wave_lanes - (plan->loop == LOOP_RING ? WGMMA_WARPS : 0);
    if ((int64_t)choices->waves[CKRT_M] * choices->waves[CKRT_N] > most) {
        return refuse(refusal, HURDLE_TILING, KEY_WAVES,
                      "waves %dx%d is more than the %d that a workgroup on %s has room for",
                      choices->waves[CKRT_M], choices->waves[CKRT_N], most, target->name);
    }
    return share_tile(plan, refusal) && slice_step(plan, refusal);
}
