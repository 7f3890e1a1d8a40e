#include "emit/report/describe.h"

#include "model/cost.h"
#include "plan/store/store.h"
#include "plan/swizzle.h"
#include "search/fit.h"

static void describe_tiling(Text *out, const Plan *plan) {
    const Choices *c = &plan->choices;
    const Tiling *tiling = &plan->tiling;
    text_format(out, "    tile       %dx%d of C, K tiles of %d; %dx%d waves with %dx%d each%s\n",
                c->tile[CKRT_M], c->tile[CKRT_N], c->tile[CKRT_K], c->waves[CKRT_M],
                c->waves[CKRT_N], c->tile[CKRT_M] / c->waves[CKRT_M],
                c->tile[CKRT_N] / c->waves[CKRT_N],
                tiling->pingpong_groups > 1 ? ", in two ping-pong warpgroups" : "");
    if (c->k_waves > 1) {
        text_format(out, "    k_waves    %d sets of those waves, with %d of each K tile\n",
                    c->k_waves, plan_wave_k(plan));
    }
    text_format(out, "    multiply   %s as %dx%dx%d, on %dx%d atoms a wave%s\n", c->mma.name,
                c->mma.m, c->mma.n, c->mma.k, tiling->atoms[CKRT_M], tiling->atoms[CKRT_N],
                c->transpose_c ? ", with A and B swapped" : "");
}

static void describe_side(Text *out, const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    const char *way = side->buffer ? "a buffer descriptor" : "64-bit pointers";
    text_format(out, "    %c          ", "AB"[operand]);
    if (side->route == ROUTE_TMA) {
        text_add(out, side->realigned ? "realigned in the workspace, then " : "");
        text_add(out, "by TMA, from a producer warp");
        if (side->copy.sharers > 1) {
            text_format(out, ", shared by %d workgroups", side->copy.sharers);
        }
    } else if (side->route == ROUTE_GATHERED) {
        text_add(out, "gathered by a producer warpgroup, 16 bytes a lane, straight to LDS");
    } else if (side->route == ROUTE_PACKED) {
        text_format(out, "%d bytes a lane by %s, straight to registers", side->reader.bytes, way);
    } else {
        const Access read = swizzle_read_of(plan, side);
        text_add(out, side->realigned ? "reordered in the workspace, then " : "");
        text_format(out, "%d bytes a lane by %s, %s LDS%s; %d cycles of bank conflict a read",
                    side->copy.load_bytes, way,
                    side->route == ROUTE_ASYNC ? "straight to" : "through registers to",
                    !side->mn_major      ? ""
                    : side->lds_mn_major ? ", transposed as it is read"
                                         : ", transposed as it is written",
                    swizzle_conflicts(&side->swizzle, &read));
    }
    text_add(out, "\n");
}

static void describe_memory(Text *out, const Plan *plan) {
    describe_side(out, plan, CKRT_A);
    describe_side(out, plan, CKRT_B);
    text_format(out, "    C          %d bytes a lane, %s\n", plan_output_access_bytes(plan, CKRT_C),
                store_method(plan->memory.output.path)->route);
    text_format(out, "    LDS        %d of %d bytes, with %d stage%s\n", plan->memory.lds_bytes,
                plan->target->lds_bytes, plan->choices.stages,
                plan->choices.stages == 1 ? "" : "s");
}

static void describe_conditions(Text *out, const Plan *plan) {
    const ckrt_kernel *entry = &plan->entry;
    if (entry->fallback) {
        text_add(out, "    needs      nothing: it takes what no other kernel can\n");
        return;
    }
    text_add(out, "    needs      ");
    for (uint32_t i = 0; i < plan->problem->operand_count; ++i) {
        const char *name = plan->problem->operands[i].name;
        if (entry->access[i].absent) {
            text_format(out, ", no %s", name);
        } else if (entry->access[i].align_bytes > 0) {
            text_format(out, "%s%s aligned to %u bytes", i ? ", " : "", name,
                        entry->access[i].align_bytes);
        }
        if (entry->access[i].min_ld > 0) {
            text_format(out, ", ld%s of at least %u", name, entry->access[i].min_ld);
        }
    }
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        if (entry->multiple[d] > 1) {
            text_format(out, ", %c a multiple of %u", "MNK"[d], entry->multiple[d]);
        }
    }
    if (entry->max_k) {
        text_format(out, ", K of at most %lld", (long long)entry->max_k);
    }
    text_add(out, "\n");
}

/* Returns the share of a K tile for which the matrix units work, on a CU that is full. */
static double matrix_share(const Plan *plan) {
    const ckrt_cost *cost = &plan->entry.cost;
    const double latency = (double)cost->k_tile_latency / plan->entry.resident;
    return plan_matrix_cycles(plan) / (latency > cost->k_tile_busy ? latency : cost->k_tile_busy);
}

void describe_kernel(Text *out, const Plan *plan) {
    static const char *const grids[] = {
        [GRID_TILED] = "one for each tile",
        [GRID_PERSISTENT] = "each taking tile after tile",
        [GRID_SPLITK] = "several for each tile, with a part of K each",
        [GRID_STREAMK] = "taking tile after tile, and sharing the K of a ragged last round"};
    describe_tiling(out, plan);
    describe_memory(out, plan);
    text_format(out, "    launch     %u threads, about %d of %d registers, %u a CU, %s\n",
                plan->entry.threads, plan->registers.estimate, plan->registers.limit,
                plan->entry.resident, grids[plan->choices.grid]);
    if (plan->registers.most > plan->registers.limit) {
        text_format(out, "    registers  may spill, since a compiler may want up to %d\n",
                    plan->registers.most);
    }
    if (plan_shares_tiles(&plan->choices) &&
        plan->entry.split.reduction != (ckrt_reduction)plan->choices.reduction) {
        text_format(out,
                    "    reduction  by a second kernel, since %s's float atomics can be lost\n",
                    plan->target->name);
    }
    describe_conditions(out, plan);
    text_format(out, "    modelled   matrix units %.0f%% busy in the main loop\n",
                100 * matrix_share(plan));
}

double describe_flush_gain(const Plan *plan) {
    Problem problem = *plan->problem;
    Plan flushing = *plan;
    problem.may_flush = true;
    flushing.problem = &problem;
    return plan_fit(&flushing, NULL) ? matrix_share(&flushing) / matrix_share(plan) : 1;
}

static void describe_change(Text *out, Plan changed, const char *change) {
    Refusal refusal = {0};
    if (plan_fit(&changed, &refusal)) {
        text_format(out, "    not taken  %s: %.0f%% busy, %u a CU\n", change,
                    100 * matrix_share(&changed), changed.entry.resident);
    } else {
        text_format(out, "    ruled out  %s: %s\n", change, refusal.text);
    }
}

void describe_alternatives(Text *out, const Plan *plan, const Operation *operation) {
    const Spec spec = config_candidate(operation, 0);
    const int *tile = plan->choices.tile;
    const int *waves = plan->choices.waves;
    char change[64];
    if (plan->entry.fallback) {
        return;
    }
    if (!spec.keys[KEY_STAGES].given) {
        Plan changed = *plan;
        changed.choices.stages +=
            plan->loop == LOOP_MULTISTAGE && plan->choices.stages == 2 ? -1 : 1;
        snprintf(change, sizeof change, "stages = %d", changed.choices.stages);
        describe_change(out, changed, change);
    }
    if (!spec.keys[KEY_WAVES].given && plan->loop == LOOP_MULTISTAGE) {
        Plan changed = *plan;
        const int most = waves[CKRT_N] > waves[CKRT_M];
        changed.choices.waves[most] = waves[most] > 1 ? waves[most] / 2 : 2;
        snprintf(change, sizeof change, "waves = %dx%d", changed.choices.waves[CKRT_M],
                 changed.choices.waves[CKRT_N]);
        describe_change(out, changed, change);
    }
    if (!spec.keys[KEY_TILE].given) {
        Plan changed = *plan;
        changed.choices.tile[CKRT_K] *= 2;
        snprintf(change, sizeof change, "tile = %dx%dx%d", tile[CKRT_M], tile[CKRT_N],
                 2 * tile[CKRT_K]);
        describe_change(out, changed, change);
    }
}
