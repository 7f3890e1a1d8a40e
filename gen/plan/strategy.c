/* Which loop a kernel has, and whether the problem and the other choices go with it. */
#include "plan/passes.h"
#include "plan/store/store.h"

enum {
    MOST_MULTISTAGE_STAGES = 8,
    MOST_SPECIALISED_STAGES = 32 /* one warp sets up their barriers */
};

bool plan_has_step(const Problem *problem, StepKind kind) {
    for (size_t i = 0; i < problem->epilogue.count; ++i) {
        if (problem->epilogue.steps[i].kind == kind) {
            return true;
        }
    }
    return false;
}

static bool check_multistage(const Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    if (choices->stages > MOST_MULTISTAGE_STAGES) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_STAGES, "%s takes at most %d stages, not %d",
                      choices->mma.name, MOST_MULTISTAGE_STAGES, choices->stages);
    }
    if (choices->cluster[CKRT_M] > 1 || choices->cluster[CKRT_N] > 1) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_CLUSTER,
                      "a cluster shares copies made by TMA, which %s on %s does not use",
                      choices->mma.name, plan->target->name);
    }
    if (choices->scheduler == SCHEDULER_PINGPONG &&
        (int64_t)choices->waves[CKRT_M] * choices->waves[CKRT_N] * choices->k_waves % 2 != 0) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_SCHEDULER,
                      "scheduler = pingpong needs two equal groups of waves, not %dx%d waves",
                      choices->waves[CKRT_M], choices->waves[CKRT_N]);
    }
    return true;
}

static bool widens_for_wgmma(const Problem *problem) {
    const ElementType *from = problem->types[CKRT_B];
    const int to_bits = problem->mma_types[CKRT_B]->bits;
    const bool byte = from->id == TYPE_I8 || from->id == TYPE_E4M3 || from->id == TYPE_E5M2;
    return problem->sparse == SPARSE_NONE &&
           (from->bits == 4 ? to_bits <= 16 : byte && to_bits == 16);
}

/* TMA leaves the operands in LDS just as they are stored. wgmma reads them there by itself, or else
 * takes the first from registers. */
static const char *specialised_obstacle(const Problem *problem) {
    if (problem->batch_pointers) {
        return "batch_pointers, since TMA would need a tensor map for each matrix";
    }
    if (problem->extras.k_index && problem->grouped) {
        return "reorder_k with groups";
    }
    if (problem->chunked) {
        return "integer sums that could overflow its accumulators";
    }
    if (problem->types[CKRT_A] != problem->mma_types[CKRT_A] ||
        (problem->types[CKRT_B] != problem->mma_types[CKRT_B] && !widens_for_wgmma(problem))) {
        return "operands that are converted, other than a dense B of i4, fp4, i8, e4m3 or e5m2 "
               "that is widened to at most 16 bits";
    }
    if (plan_is_packed(problem, CKRT_B) && problem->sparse != SPARSE_NONE) {
        return "a preshuffled B beside a sparse A";
    }
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        if (problem_promotes_zeros(problem, operand)) {
            return "zero points, unless they come off as B is widened";
        }
        if (plan_is_mn_major(problem, operand) && problem->types[operand]->bits != 16) {
            return "a column-major A or a row-major B, unless it has 16 bits";
        }
        if (problem->grouped_k && !plan_is_mn_major(problem, operand)) {
            return "grouped = k, unless A is column-major and B is row-major";
        }
    }
    if (plan_is_mn_major(problem, CKRT_A) && (problem->grouped || problem->batch_invariant)) {
        return "a column-major A with grouped or batch_invariant";
    }
    return NULL;
}

static bool check_specialised(const Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const Instruction *mma = &choices->mma;
    const int64_t cluster = (int64_t)choices->cluster[CKRT_M] * choices->cluster[CKRT_N];
    const char *obstacle = specialised_obstacle(plan->problem);
    if (obstacle) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_MMA, "wgmma cannot take %s", obstacle);
    }
    if (plan_feeds_registers(plan) && !choices->transpose_c) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_TRANSPOSE_C,
                      "wgmma takes only its first operand from registers, so a B that is widened "
                      "needs transpose_c = yes");
    }
    if (plan_is_packed(plan->problem, CKRT_B) && !choices->packed_in_lds) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_PACKED_ROUTE,
                      "with wgmma, B passes through LDS, so packed_route must be lds");
    }
    if (mma->d == TYPE_I32 && mma->n > 32 && mma->n % 16 != 0) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_MMA,
                      "above 32, the N of an integer wgmma is a multiple of 16, not %d", mma->n);
    }
    if (choices->stages < 2 || choices->stages > MOST_SPECIALISED_STAGES) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_STAGES,
                      "wgmma's pipeline needs from 2 to %d stages, not %d", MOST_SPECIALISED_STAGES,
                      choices->stages);
    }
    if (cluster > plan->target->max_cluster) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_CLUSTER,
                      "cluster %dx%d has more than the %d workgroups that %s allows",
                      choices->cluster[CKRT_M], choices->cluster[CKRT_N], plan->target->max_cluster,
                      plan->target->name);
    }
    return true;
}

/* Rows that an index scatters are not neighbours, and a group may start at any row. */
static bool check_groups(const Plan *plan, Refusal *refusal) {
    const Problem *problem = plan->problem;
    const char *why = "the rows of a group lie anywhere in a column";
    if (!problem->grouped) {
        return true;
    }
    if (!plan->choices.pad[CKRT_M]) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_PAD_M,
                      "grouped = yes needs pad_m = yes: only the device knows the groups' sizes");
    }
    return (!plan_is_mn_major(problem, CKRT_A) ||
            plan_check_vector(plan, CKRT_A, 1, 1, why, refusal)) &&
           (plan_inner(problem) == CKRT_N || plan_check_vector(plan, CKRT_C, 1, 1, why, refusal));
}

/* A group may start at any k, and only the device knows how many K tiles it has. */
static bool check_depths(const Plan *plan, Refusal *refusal) {
    if (!plan->problem->grouped_k) {
        return true;
    }
    if (!plan->choices.pad[CKRT_K]) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_PAD_K,
                      "grouped = k needs pad_k = yes: only the device knows the groups' depths");
    }
    if (plan->choices.grid == GRID_STREAMK) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_GRID,
                      "grid = streamk has to count all K tiles, which with grouped = k only the "
                      "device can");
    }
    for (int input = CKRT_A; input <= CKRT_B; ++input) {
        if (plan_starts_anywhere(plan->target, plan->problem, input) &&
            !plan_check_vector(plan, input, 1, 1, "a group starts anywhere in a row", refusal)) {
            return false;
        }
    }
    return true;
}

static bool check_cluster_reduction(const Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const int64_t size =
        (int64_t)choices->cluster[CKRT_M] * choices->cluster[CKRT_N] * choices->split_k;
    if (plan->loop != LOOP_SPECIALISED || choices->grid != GRID_SPLITK) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_REDUCTION,
                      "reduction = cluster needs wgmma and grid = splitk");
    }
    if (size > CKRT_MAX_CLUSTER) {
        return refuse(
            refusal, HURDLE_STRATEGY, KEY_SPLIT_K,
            "with reduction = cluster, a tile's splits make a cluster of %lld workgroups; "
            "%s allows %d",
            (long long)size, plan->target->name, CKRT_MAX_CLUSTER);
    }
    return true;
}

/* The fallback does not sum as wgmma does, so no M may send a call there. */
static bool check_any_m(const Plan *plan, Refusal *refusal) {
    if (!plan->choices.pad[CKRT_M]) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_PAD_M,
                      "with batch_invariant, wgmma needs pad_m = yes: the fallback sums otherwise");
    }
    return plan_inner(plan->problem) == CKRT_N ||
           plan_check_vector(plan, CKRT_C, 1, 1,
                             "with batch_invariant, wgmma has to take a column-major C of any M",
                             refusal);
}

static bool check_grid(const Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    if (choices->split_k > 1 && choices->grid != GRID_SPLITK) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_SPLIT_K, "split_k = %d needs grid = splitk",
                      choices->split_k);
    }
    if (plan_reduces_in_cluster(choices) && !check_cluster_reduction(plan, refusal)) {
        return false;
    }
    if (plan_shares_tiles(choices) && plan_reduction(plan) == REDUCTION_SEPARATE &&
        epilogue_sums(&plan->problem->epilogue)) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_REDUCTION,
                      "column_sum and row_sum are taken as a wave stores its accumulators, so no "
                      "second kernel can reduce those");
    }
    if (!plan->problem->batch_invariant) {
        return true;
    }
    if (choices->grid == GRID_STREAMK || (choices->grid == GRID_SPLITK && choices->split_k == 0)) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_GRID,
                      "with batch_invariant, the cuts in K must not depend on M, as they do with "
                      "streamk, and with splitk where split_k is on auto");
    }
    if (choices->grid == GRID_SPLITK && choices->reduction == REDUCTION_UNORDERED) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_REDUCTION,
                      "reduction = unordered changes the bits from run to run, which "
                      "batch_invariant forbids");
    }
    return plan->loop != LOOP_SPECIALISED || check_any_m(plan, refusal);
}

static bool check_k_waves(const Plan *plan, Refusal *refusal) {
    const char *obstacle = plan->loop == LOOP_SPECIALISED                      ? "wgmma"
                           : plan->problem->batch_invariant                    ? "batch_invariant"
                           : plan_has_step(plan->problem, STEP_QUANTIZE_BLOCK) ? "quantize_block"
                                                                               : NULL;
    return plan->choices.k_waves == 1 || !obstacle ||
           refuse(refusal, HURDLE_STRATEGY, KEY_K_WAVES, "with %s, k_waves must be 1, not %d",
                  obstacle, plan->choices.k_waves);
}

static bool check_fixed(const Plan *plan, Refusal *refusal) {
    for (int d = CKRT_N; d < CKRT_DIMS; ++d) {
        const int64_t extent = plan->problem->fixed[d];
        if (!plan->choices.pad[d] && extent % plan->choices.tile[d] != 0) {
            return refuse(refusal, HURDLE_STRATEGY, (KeyId)(KEY_PAD_M + d),
                          "pad_%c = no, but %c = %lld is not a multiple of the tile's %d", "mnk"[d],
                          "mnk"[d], (long long)extent, plan->choices.tile[d]);
        }
    }
    return true;
}

bool plan_strategy(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const bool pingpong_groups =
        choices->scheduler == SCHEDULER_PINGPONG && choices->mma.family == FAMILY_WGMMA;
    if (choices->scheduler != SCHEDULER_DEFAULT && !instruction_is_amds(&choices->mma) &&
        !pingpong_groups) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_SCHEDULER,
                      "%s has only scheduler = default%s: its compiler takes no hints",
                      plan->target->name,
                      plan->target->tensor_maps ? ", and pingpong with wgmma" : "");
    }
    if (pingpong_groups && choices->grid != GRID_PERSISTENT) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_GRID,
                      "with wgmma, scheduler = pingpong gives two warpgroups whole tiles in "
                      "turn, so it needs grid = persistent");
    }
    if (plan->problem->sparse != SPARSE_NONE &&
        !plan_is_sparse(plan->problem, plan_first(choices))) {
        return refuse(refusal, HURDLE_STRATEGY, KEY_TRANSPOSE_C,
                      "the instruction takes the sparse operand first, so transpose_c must be %s",
                      choices->transpose_c ? "no" : "yes");
    }
    if (choices->store == STORE_DIRECT && !store_may_be_direct(plan->problem, refusal)) {
        return false;
    }
    plan->loop = choices->mma.family == FAMILY_WGMMA ? LOOP_SPECIALISED : LOOP_MULTISTAGE;
    return (plan->loop == LOOP_SPECIALISED ? check_specialised(plan, refusal)
                                           : check_multistage(plan, refusal)) &&
           check_groups(plan, refusal) && check_depths(plan, refusal) &&
           check_grid(plan, refusal) && check_k_waves(plan, refusal) && check_fixed(plan, refusal);
}
