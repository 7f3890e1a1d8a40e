#include "search/findings.h"

#include "model/registers.h"
#include "plan/passes.h"

#include <math.h>

enum { LIKE_TILE, LIKE_WAVES, LIKENESSES };

/* Kernels that share a tile tend to fail alike, and still more so with as many waves. Each such
 * failure but the first makes an untried one look slower, so that the search moves on. Together the
 * factors stay under a spill's penalty. */
static const struct {
    double step, most;
} suspicions[LIKENESSES] = {[LIKE_TILE] = {0.05, 1.25}, [LIKE_WAVES] = {0.25, 3}};

static const char *likeness_key(Arena *arena, const Choices *choices, int likeness) {
    const int *tile = choices->tile;
    return arena_format(arena, "%d %d %d %d", tile[CKRT_M], tile[CKRT_N], tile[CKRT_K],
                        likeness == LIKE_WAVES
                            ? choices->waves[CKRT_M] * choices->waves[CKRT_N] * choices->k_waves
                            : 0);
}

/* It is the same for kernels that differ only in their grid, or also in how they store C. */
static const char *loop_key(Arena *arena, const Plan *plan, bool any_store) {
    Plan tiled = *plan;
    tiled.choices.grid = GRID_TILED;
    tiled.choices.split_k = 0;
    if (any_store) {
        tiled.choices.store = STORE_DIRECT;
        tiled.choices.vector[CKRT_C] = 0;
    }
    return plan_name(arena, &tiled);
}

void findings_add(Findings *findings, Arena *arena, Finding finding) {
    Finding *kept = ARENA_NEW(arena, Finding, 1);
    *kept = finding;
    map_add(&findings->kernels, arena, finding.plan->entry.name, kept);
    ARENA_PUSH(arena, findings->items, findings->count, kept);
    if (finding.flaw && finding.penalty < FINDINGS_WRONG &&
        !plan_shares_tiles(&finding.plan->choices)) {
        map_add(&findings->loops, arena, loop_key(arena, finding.plan, finding.in_main_loop), kept);
    }
    for (int likeness = 0; finding.flaw && likeness < LIKENESSES; ++likeness) {
        const char *key = likeness_key(arena, &finding.plan->choices, likeness);
        map_add(&findings->flawed, arena, key, ARENA_NEW(arena, int, 1));
        ++*(int *)map_get(&findings->flawed, key);
    }
}

const Finding *findings_named(const Findings *findings, const char *kernel) {
    return findings ? map_get(&findings->kernels, kernel) : NULL;
}

/* Until it has been tried, a kernel is taken to have the flaw of another with the same main loop,
 * if that lies in the loop. It is also taken to have any flaw of its twin that shares no tiles,
 * since sharing only adds to a kernel. */
static const Finding *finding_of(const Findings *findings, const Plan *plan) {
    Arena scratch = {0};
    const Finding *finding = findings ? findings_named(findings, plan_name(&scratch, plan)) : NULL;
    if (findings && !finding && findings->trying != TRYING_NONE) {
        finding = map_get(&findings->loops, loop_key(&scratch, plan, true));
        if (!finding && plan_shares_tiles(&plan->choices)) {
            finding = map_get(&findings->loops, loop_key(&scratch, plan, false));
        }
    }
    arena_free(&scratch);
    return finding;
}

bool findings_fault(const Findings *findings, const Plan *plan) {
    const Finding *finding = finding_of(findings, plan);
    return finding && finding->flaw;
}

static double suspicion_of(const Findings *findings, const Plan *plan) {
    Arena scratch = {0};
    double factor = 1;
    for (int likeness = 0; likeness < LIKENESSES; ++likeness) {
        const int *count =
            map_get(&findings->flawed, likeness_key(&scratch, &plan->choices, likeness));
        factor *=
            count ? fmin(1 + suspicions[likeness].step * (*count - 1), suspicions[likeness].most)
                  : 1;
    }
    arena_free(&scratch);
    return factor;
}

static bool is_smaller_than_flawed(const Findings *findings, const Plan *plan) {
    for (size_t i = 0; i < findings->count; ++i) {
        const Plan *other = findings->items[i]->plan;
        if (findings->items[i]->flaw && other->choices.fallback == plan->choices.fallback &&
            registers_of_accumulators(other) * 3 / 4 < registers_of_accumulators(plan)) {
            return false;
        }
    }
    return true;
}

double findings_penalty(const Findings *findings, const Plan *plan) {
    if (!findings) {
        return 1;
    }
    const Finding *finding = finding_of(findings, plan);
    if (finding) {
        return finding->penalty;
    }
    const bool barred =
        findings->trying == TRYING_NONE ||
        (findings->trying == TRYING_SMALLER && !is_smaller_than_flawed(findings, plan));
    return barred ? FINDINGS_WRONG * FINDINGS_WRONG : suspicion_of(findings, plan);
}
