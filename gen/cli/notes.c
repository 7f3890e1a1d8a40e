/* What generating tells a user about the speed of a plan. */
#include "cli/cli.h"

#include "emit/report/describe.h"

#include <math.h>

/* Says what `subnormals = flush` would gain, where a config has left that key out. */
void cli_note_subnormals(const Invocation *invocation, const LibraryPlan *plan) {
    for (const TargetPlan *target = plan->targets; target < plan->targets + plan->target_count;
         ++target) {
        const Operation *first = NULL;
        double least = INFINITY;
        double most = 0;
        for (size_t i = 0; i < plan->config->operation_count; ++i) {
            const OperationPlan *operation = &target->operations[i];
            if (!operation->problem || !problem_prescales(operation->problem, target->target) ||
                operation->operation->problem.keys[KEY_SUBNORMALS].given) {
                continue;
            }
            first = first ? first : operation->operation;
            for (uint32_t k = 0; k < operation->table->kernel_count; ++k) {
                Arena scratch = {0};
                const double gain = describe_flush_gain(
                    plan_kernel(&scratch, target, operation->table->kernels[k]));
                least = fmin(least, gain);
                most = fmax(most, gain);
                arena_free(&scratch);
            }
        }
        if (first && most > 0) {
            fflush(stdout);
            diag_note(invocation->diag, first->at,
                      "on %s, f16 kernels keep subnormal inputs; with `subnormals = flush` those "
                      "count as 0, and the main loops are modelled %s times as fast",
                      target->target->name,
                      most - least < 0.01
                          ? arena_format(invocation->arena, "%.2f", most)
                          : arena_format(invocation->arena, "%.2f to %.2f", least, most));
        }
    }
}

static bool may_spill(const TargetPlan *target, uint32_t kernel) {
    if (target->recipes[kernel]->choices.room != ROOM_TIGHT) {
        return false;
    }
    Arena scratch = {0};
    const Registers registers = plan_kernel(&scratch, target, kernel)->registers;
    arena_free(&scratch);
    return registers.most > registers.limit;
}

void cli_note_tight_tiles(const Invocation *invocation, const LibraryPlan *plan) {
    for (const TargetPlan *target = plan->targets; target < plan->targets + plan->target_count;
         ++target) {
        for (size_t i = 0; i < plan->config->operation_count; ++i) {
            const OperationPlan *operation = &target->operations[i];
            const int *tile = NULL;
            for (uint32_t k = 0; !tile && k < operation->chosen_count; ++k) {
                const uint32_t kernel = operation->table->kernels[k];
                tile = may_spill(target, kernel) ? target->recipes[kernel]->choices.tile : NULL;
            }
            if (tile) {
                fflush(stdout);
                diag_note(invocation->diag, operation->operation->at,
                          "on %s, tile %dx%dx%d leaves a compiler few registers, and may spill; "
                          "`ckgen build` tells whether it does",
                          target->target->name, tile[CKRT_M], tile[CKRT_N], tile[CKRT_K]);
            }
        }
    }
}
