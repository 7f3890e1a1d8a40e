/* Shares a tile among waves, atoms and lanes.
 *
 * The instruction's first operand is A, or B with transpose_c. A wave has one rectangle of the
 * tile, unless several waves issue the instruction together: those must have neighbouring rows of
 * the first operand, so their atoms are interleaved. */
#include "plan/passes.h"

enum { MOST_TILE_SIDE = 1024 };

/* Where lanes read the operands, instructions stand side by side to make a square atom, so that A
 * and B are read alike. */
static int side_by_side(const Instruction *mma) {
    return instruction_reads_lds(mma) ? 1 : ceil_div(mma->m, mma->n);
}

/* Returns one atom's accumulators, whose rows are those of the first operand. */
static Layout atom_layout(const Instruction *mma) {
    Layout atom = instruction_map(mma, ROLE_D);
    digits_append(&atom.element, (Digit){side_by_side(mma), AXIS_COLUMN, mma->n});
    return atom;
}

int plan_accumulator_vector(const Problem *problem, const Instruction *mma, bool transposed) {
    Layout atom = atom_layout(mma);
    if (transposed != (plan_inner(problem) == CKRT_M)) {
        atom = layout_transposed(atom);
    }
    return min_int(layout_vector(&atom), chunk_elements(problem->accumulator));
}

static bool share_tile(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Instruction *mma = &choices->mma;
    Tiling *tiling = &plan->tiling;
    const int first = plan_first(choices);
    const int second = 1 - first;

    tiling->halves = problem_halves(plan->problem);
    const int halves[] = {1, tiling->halves};
    const int block = plan->problem->c_block * (plan->problem->gated ? 2 : 1);
    if (block && choices->tile[CKRT_N] % block != 0) {
        return refuse(refusal, HURDLE_ACCESS, KEY_TILE,
                      "a tile holds whole blocks of C's scales, so its N must be a multiple of %d",
                      block);
    }
    const int issuers = instruction_waves(mma);
    tiling->atom[first] = mma->m / issuers;
    tiling->atom[second] = mma->n * side_by_side(mma);
    if (choices->waves[first] % issuers != 0) {
        return refuse(refusal, HURDLE_TILING, KEY_WAVES,
                      "waves %dx%d: wgmma needs a multiple of %d warps along %c",
                      choices->waves[CKRT_M], choices->waves[CKRT_N], issuers, "MN"[first]);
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
    const bool interleaved = issuers > 1;
    tiling->stride[first] = (interleaved ? choices->waves[first] : 1) * tiling->atom[first];
    tiling->stride[second] = tiling->atom[second];
    tiling->waves = choices->waves[CKRT_M] * choices->waves[CKRT_N] * choices->k_waves;

    const int rows = (interleaved ? 1 : tiling->atoms[first] / halves[first]) * tiling->atom[first];
    const int columns = tiling->atoms[second] / halves[second] * tiling->atom[second];
    Layout layout = atom_layout(mma);
    layout.wave.count = 0;
    digits_append(&layout.wave, (Digit){choices->waves[first], AXIS_ROW, rows});
    digits_append(&layout.wave, (Digit){choices->waves[second], AXIS_COLUMN, columns});
    digits_append(&layout.wave, (Digit){.size = choices->k_waves});
    tiling->accumulators = choices->transpose_c ? layout_transposed(layout) : layout;
    return true;
}

static int narrowest_bits(const Problem *problem) {
    return min_int(problem->mma_types[CKRT_A]->bits, problem->mma_types[CKRT_B]->bits);
}

/* Whether a lane holds the same stretches of K in both operands. */
static bool deals_k_alike(const Instruction *mma) {
    const int kept = mma->form == INSTRUCTION_SPARSE ? 2 : 1;
    return kept * digits_span(&mma->maps[ROLE_A]->lane, AXIS_COLUMN) ==
           digits_span(&mma->maps[ROLE_B]->lane, AXIS_COLUMN);
}

/* K keeps the instruction's order where its scales go by k, where A and B would disagree, and where
 * the target has a read that was made for that order. Such a read cannot serve an operand that is
 * widened afterwards; a sparse one is read in small accesses instead, since positions keep K's
 * order.
 */
static bool permutes_k(const Target *target, const Problem *problem, const Instruction *mma) {
    if (instruction_reads_lds(mma) || mma->form == INSTRUCTION_SCALED) {
        return false;
    }
    const ReadInstruction *read = read_find(target, narrowest_bits(problem), false);
    return read && read->keeps_order ? plan_widens(problem) && problem->sparse != SPARSE_B
                                     : deals_k_alike(mma);
}

/* Counts the instructions along K for which a lane needs a whole chunk of each of its rows, or that
 * share their promoted scales if those are fewer. */
static int parts_for_a_chunk(const Problem *problem, const Instruction *mma) {
    const int held = digits_size_along(&mma->maps[ROLE_A]->element, AXIS_COLUMN);
    return min_int(ceil_div(CHUNK_BYTES * 8, held * narrowest_bits(problem)),
                   problem_promoted_k(problem) / mma->k);
}

/* A 4-bit fragment should be a whole chunk too, since its scale then serves more weights. Only
 * AMD's loops have been timed so. */
static int parts_of(const Plan *plan) {
    const Problem *problem = plan->problem;
    const Instruction *mma = &plan->choices.mma;
    const int least = parts_for_a_chunk(problem, mma);
    const ElementType *narrow = plan_lds_type(problem, CKRT_B);
    if (!instruction_is_amds(mma) || mma->form != INSTRUCTION_DENSE || narrow->bits >= 8 ||
        problem->mma_types[CKRT_B]->bits > 16 || plan_prescales(plan)) {
        return least;
    }
    const int lanes = digits_size_along(&mma->maps[ROLE_A]->lane, AXIS_COLUMN);
    const Scaling *scaling = &problem->scales[CKRT_B];
    const int scaled = scaling->place != SCALED_AS_WIDENED ? 0
                       : problem_rescales_exactly(problem) ? scaling->block_k
                                                           : scaling->block_k * lanes;
    const int k =
        plan_wave_k(plan) | problem_promoted_k(problem) | scaled | lanes * chunk_elements(narrow);
    return max_int(least, (int)low_bit(k) / mma->k);
}

static int least_k(const Problem *problem, int k_block_size) {
    const int chunk = max_int(chunk_elements(plan_lds_type(problem, CKRT_A)),
                              chunk_elements(plan_lds_type(problem, CKRT_B)));
    return max_int(k_block_size, chunk);
}

int plan_least_k(const Target *target, const Problem *problem, const Instruction *mma) {
    const int parts = permutes_k(target, problem, mma) ? parts_for_a_chunk(problem, mma) : 1;
    return least_k(problem, parts * mma->k);
}

static bool cut_k_blocks(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    Tiling *tiling = &plan->tiling;
    tiling->permutes_k = permutes_k(plan->target, plan->problem, &choices->mma);
    tiling->parts = tiling->permutes_k ? parts_of(plan) : 1;
    tiling->k_block_size = tiling->parts * choices->mma.k;

    const int k = choices->tile[CKRT_K];
    /* TMA's narrowest swizzle has two chunks, of which one is widened while another is multiplied.
     */
    const int least = plan_feeds_registers(plan)
                          ? 2 * chunk_elements(plan->problem->types[CKRT_B])
                          : least_k(plan->problem, tiling->k_block_size) * choices->k_waves;
    if (k % least != 0 || k > MOST_TILE_SIDE) {
        return refuse_excess(refusal, HURDLE_TILING, 0.9 + 0.05 / least, KEY_TILE,
                             "the tile's K, %d, must be a multiple of %d up to %d for %s%s", k,
                             least, MOST_TILE_SIDE, choices->mma.name,
                             choices->k_waves > 1 ? ", with these k_waves" : "");
    }
    tiling->k_blocks = plan_wave_k(plan) / tiling->k_block_size;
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
    if (choices->waves[CKRT_M] * choices->waves[CKRT_N] * choices->k_waves > most) {
        return refuse(refusal, HURDLE_TILING, KEY_K_WAVES,
                      "k_waves = %d with waves %dx%d is more than the %d waves that a workgroup on "
                      "%s has room for",
                      choices->k_waves, choices->waves[CKRT_M], choices->waves[CKRT_N], most,
                      target->name);
    }
    return share_tile(plan, refusal) && cut_k_blocks(plan, refusal);
}

double plan_multiply_cycles(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const Instruction *mma = &plan->choices.mma;
    return (double)tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] * tiling->k_blocks *
           tiling->parts * side_by_side(mma) * mma->cycles;
}

double plan_matrix_cycles(const Plan *plan) {
    return plan_multiply_cycles(plan) * plan->tiling.waves / plan->target->simds;
}
