#include "plan/describe.h"

#include "plan/passes.h"
#include "plan/swizzle.h"

static void describe_tiling(Text *out, const Plan *plan) {
    const Choices *c = &plan->choices;
    const Tiling *tiling = &plan->tiling;
    text_format(out, "    tile       %dx%d of C, %d of K a step; %dx%d waves with %dx%d each\n",
                c->tile[CKRT_M], c->tile[CKRT_N], c->tile[CKRT_K], c->waves[CKRT_M],
                c->waves[CKRT_N], c->tile[CKRT_M] / c->waves[CKRT_M],
                c->tile[CKRT_N] / c->waves[CKRT_N]);
    text_format(out, "    multiply   %s as %dx%dx%d, on %dx%d atoms a wave%s\n", c->mma.name,
                c->mma.m, c->mma.n, c->mma.k, tiling->atoms[CKRT_M], tiling->atoms[CKRT_N],
                c->transpose_c ? ", with A and B swapped" : "");
}

static void describe_memory(Text *out, const Plan *plan) {
    const Memory *memory = &plan->memory;
    const ckrt_access *access = plan->entry.access;
    if (plan->loop == LOOP_RING) {
        text_format(out, "    loads      TMA, from a producer warp, into a ring of %d stages",
                    plan->choices.stages);
        const int cluster = plan->choices.cluster[CKRT_M] * plan->choices.cluster[CKRT_N];
        if (cluster > 1) {
            text_format(out, ", shared by %d workgroups", cluster);
        }
    } else {
        text_format(out, "    loads      %u and %u bytes a lane by %s, into %d stage%s",
                    access[CKRT_A].align_bytes, access[CKRT_B].align_bytes,
                    memory->buffers ? "buffer descriptors" : "64-bit pointers",
                    plan->choices.stages, plan->choices.stages == 1 ? "" : "s");
    }
    text_format(out, "\n    LDS        %d of %d bytes", memory->lds_bytes, plan->target->lds_bytes);
    if (plan->loop == LOOP_STAGED) {
        text_format(out, "; %d cycles of bank conflict a read",
                    swizzle_conflicts(plan->target, &memory->swizzle, plan->tiling.atom[CKRT_M]));
    }
    text_format(out, "\n    stores     %s, %u bytes a lane\n",
                plan->choices.store == STORE_DIRECT ? "straight from registers" : "through LDS",
                access[CKRT_C].align_bytes);
}

static void describe_conditions(Text *out, const Plan *plan) {
    const ckrt_kernel *entry = &plan->entry;
    if (entry->fallback) {
        text_add(out, "    needs      nothing: it takes what no other kernel can\n");
        return;
    }
    text_add(out, "    needs      ");
    for (uint32_t i = 0; i < plan->problem->operand_count; ++i) {
        text_format(out, "%s%s aligned to %u bytes", i ? ", " : "", plan->problem->operands[i].name,
                    entry->access[i].align_bytes);
    }
    for (int d = CKRT_M; d < CKRT_DIMS; ++d) {
        if (entry->multiple[d] > 1) {
            text_format(out, ", %c a multiple of %u", "MNK"[d], entry->multiple[d]);
        }
    }
    text_add(out, "\n");
}

/* The share of a step for which the matrix units work, on a CU that is full. */
static double matrix_share(const Plan *plan) {
    const ckrt_cost *cost = &plan->entry.cost;
    const double latency = (double)cost->step_latency / plan->entry.resident;
    return plan_matrix_cycles(plan) / (latency > cost->step_busy ? latency : cost->step_busy);
}

void describe_kernel(Text *out, const Plan *plan) {
    describe_tiling(out, plan);
    describe_memory(out, plan);
    text_format(out, "    launch     %u threads, about %d of %d registers, %u a CU, %s\n",
                plan->entry.threads, plan->registers.estimate, plan->registers.limit,
                plan->entry.resident,
                plan->choices.grid == GRID_PERSISTENT ? "each taking tile after tile"
                                                      : "one for each tile");
    describe_conditions(out, plan);
    text_format(out, "    modelled   matrix units %.0f%% busy in the main loop\n",
                100 * matrix_share(plan));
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
        changed.choices.stages += plan->loop == LOOP_STAGED && plan->choices.stages == 2 ? -1 : 1;
        snprintf(change, sizeof change, "stages = %d", changed.choices.stages);
        describe_change(out, changed, change);
    }
    if (!spec.keys[KEY_WAVES].given && plan->loop == LOOP_STAGED) {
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
