/* Shares a tile among waves, atoms and lanes.
 *
 * The instruction's first operand is A, or B with transpose_c. A wave has one rectangle of the
 * tile, except under wgmma: its four warps must have neighbouring rows of the first operand, so
 * there they take atoms in turn. */
#include "plan/passes.h"

enum { MOST_TILE_SIDE = 1024 };

/* Where a lane's sums lie in an atom, for an instruction and its operands' order. */
static LaneMap accumulator_map(const Instruction *mma, bool transposed) {
    LaneMap map = instruction_map(mma, ROLE_D);
    if (mma->family == FAMILY_MMA_SYNC) {
        /* Instructions side by side make a square atom, so A and B are read alike. */
        digits_append(&map.element, (Digit){mma->m / mma->n, 0, mma->n});
    }
    return transposed ? lane_map_transposed(map) : map;
}

int plan_accumulator_run(const Problem *problem, const Instruction *mma, bool transposed) {
    const LaneMap along_lines = accumulator_map(mma, transposed != (plan_inner(problem) == CKRT_M));
    return min_int(lane_map_run(&along_lines), chunk_elements(problem->accumulator));
}

static bool share_tile(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Instruction *mma = &choices->mma;
    Tiling *tiling = &plan->tiling;
    const int first = plan_first(choices);
    const int second = 1 - first;

    tiling->halves = plan->problem->gated ? 2 : 1;
    const int halves[] = {1, tiling->halves};
    tiling->atom[first] = mma->family == FAMILY_WGMMA ? mma->m / WGMMA_WARPS : mma->m;
    tiling->atom[second] = mma->family == FAMILY_MMA_SYNC ? mma->m : mma->n;
    if (mma->family == FAMILY_WGMMA && choices->waves[first] % WGMMA_WARPS != 0) {
        return refuse(refusal, HURDLE_TILING, KEY_WAVES,
                      "waves %dx%d: wgmma needs a multiple of %d warps along %c",
                      choices->waves[CKRT_M], choices->waves[CKRT_N], WGMMA_WARPS, "MN"[first]);
    }
    for (int d = CKRT_M; d <= CKRT_N; ++d) {
        const int unit = choices->waves[d] * tiling->atom[d] * halves[d];
        if (choices->tile[d] > MOST_TILE_SIDE) {
            return refuse(refusal, HURDLE_TILING, KEY_TILE, "a tile's %c is at most %d, not %d",
                          "MN"[d], MOST_TILE_SIDE, choices->tile[d]);
        }
        if (choices->tile[d] % unit != 0) {
            return refuse_excess(refusal, HURDLE_TILING, 0.5 / unit, KEY_TILE,
                                 "the tile's %c, %d, must be a multiple of %d: %d for each of %d "
                                 "wave%s along it",
                                 "MN"[d], choices->tile[d], unit, unit / choices->waves[d],
                                 choices->waves[d], choices->waves[d] == 1 ? "" : "s");
        }
        tiling->atoms[d] = choices->tile[d] / unit * halves[d];
    }
    const bool in_turn = mma->family == FAMILY_WGMMA;
    tiling->stride[first] = (in_turn ? choices->waves[first] : 1) * tiling->atom[first];
    tiling->stride[second] = tiling->atom[second];
    tiling->waves = choices->waves[CKRT_M] * choices->waves[CKRT_N];

    LaneMap waves = {0};
    digits_append(
        &waves.lane,
        (Digit){choices->waves[first],
                (in_turn ? 1 : tiling->atoms[first] / halves[first]) * tiling->atom[first], 0});
    digits_append(&waves.lane,
                  (Digit){choices->waves[second], 0,
                          choices->tile[second] / halves[second] / choices->waves[second]});
    tiling->wave = (choices->transpose_c ? lane_map_transposed(waves) : waves).lane;
    tiling->accumulators = accumulator_map(mma, choices->transpose_c);
    return true;
}

/* Enough instructions for a lane to need a whole chunk of each operand. ldmatrix deals its chunks
 * out among lanes, and so feeds just one; it can neither read f64 nor widen what it reads. */
static int count_parts(const Target *target, const Problem *problem, const Instruction *mma) {
    const int bits = min_int(problem->mma_types[CKRT_A]->bits, problem->mma_types[CKRT_B]->bits);
    const int row_bits = mma->k * bits / (mma->form == INSTRUCTION_SPARSE ? 2 : 1);
    if (mma->family == FAMILY_MFMA) {
        return ceil_div(target->wave_lanes / mma->m * CHUNK_BYTES * 8, row_bits);
    }
    return bits == 64 || plan_widens(problem) ? 2 : 1;
}

int plan_least_k(const Target *target, const Problem *problem, const Instruction *mma) {
    const int chunk = max_int(chunk_elements(plan_lds_type(problem, CKRT_A)),
                              chunk_elements(plan_lds_type(problem, CKRT_B)));
    return max_int(count_parts(target, problem, mma) * mma->k, chunk);
}

static bool k_block_stride(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    Tiling *tiling = &plan->tiling;
    tiling->parts = count_parts(plan->target, plan->problem, &choices->mma);
    tiling->k_block_size = tiling->parts * choices->mma.k;

    const int k = choices->tile[CKRT_K];
    const int least = plan_least_k(plan->target, plan->problem, &choices->mma);
    if (k % least != 0 || k > MOST_TILE_SIDE) {
        return refuse_excess(refusal, HURDLE_TILING, 0.9 + 0.05 / least, KEY_TILE,
                             "the tile's K, %d, must be a multiple of %d up to %d for %s", k, least,
                             MOST_TILE_SIDE, choices->mma.name);
    }
    tiling->k_blocks = k / tiling->k_block_size;
    return true;
}

bool plan_tiling(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Target *target = plan->target;
    const bool specialised = plan->loop == LOOP_SPECIALISED;
    plan->tiling.pingpong_groups = specialised && choices->scheduler == SCHEDULER_PINGPONG ? 2 : 1;
    const int most = (target->max_threads / target->wave_lanes - (specialised ? WGMMA_WARPS : 0)) /
                     plan->tiling.pingpong_groups;
    if ((int64_t)choices->waves[CKRT_M] * choices->waves[CKRT_N] > most) {
        return refuse(refusal, HURDLE_TILING, KEY_WAVES,
                      "waves %dx%d is more than the %d that a workgroup on %s has room for",
                      choices->waves[CKRT_M], choices->waves[CKRT_N], most, target->name);
    }
    return share_tile(plan, refusal) && k_block_stride(plan, refusal);
}

double plan_multiply_cycles(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const Instruction *mma = &plan->choices.mma;
    const int side_by_side = mma->family == FAMILY_MMA_SYNC ? mma->m / mma->n : 1;
    return (double)tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] * tiling->k_blocks *
           tiling->parts * side_by_side * mma->cycles;
}

double plan_matrix_cycles(const Plan *plan) {
    return plan_multiply_cycles(plan) * plan->tiling.waves / plan->target->simds;
}
