/* ckgen explain: the plan in words. */
#include "cli/cli.h"
#include "plan/describe.h"

#include <inttypes.h>

static void add_problem(Text *out, const Problem *problem) {
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        text_format(out, "%s%s %s %s-major", i ? ", " : "  ", problem->operands[i].name,
                    problem->types[i]->name, problem->layout >> i & 1 ? "column" : "row");
    }
    text_format(out, "; summed in %s\n", problem->accumulator->name);
}

static void add_kernel(Text *out, const Plan *plan, const Operation *operation) {
    text_format(out, "\n  %s\n", plan->entry.name);
    describe_kernel(out, plan);
    describe_alternatives(out, plan, operation);
}

static const char *kernel_for(const TargetPlan *target, const OperationPlan *operation,
                              const Shape *shape) {
    uint32_t kernel = 0;
    return plan_dispatch(target->table, operation->table, shape, (uint32_t)target->target->cus,
                         &kernel) == CKRT_OK
               ? target->table->kernels[kernel].name
               : "no kernel takes this";
}

/* Neighbouring samples that go to one kernel make one line. */
static void add_dispatch(Arena *arena, Text *out, const TargetPlan *target,
                         const OperationPlan *operation) {
    size_t count = 0;
    const Shape *shapes =
        plan_sample_shapes(arena, target, operation, (uint32_t)target->target->cus, &count);
    if (count > 0) {
        text_format(out, "\n  Dispatch of the sampled shapes, on %d CUs:\n", target->target->cus);
    }
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        const int64_t *extent = shapes[first].extent;
        const char *kernel = kernel_for(target, operation, &shapes[first]);
        while (last + 1 < count && shapes[last + 1].extent[CKRT_N] == extent[CKRT_N] &&
               shapes[last + 1].extent[CKRT_K] == extent[CKRT_K] &&
               kernel_for(target, operation, &shapes[last + 1]) == kernel) {
            ++last;
        }
        const char *m = last == first ? arena_format(arena, "%" PRId64, extent[CKRT_M])
                                      : arena_format(arena, "%" PRId64 "..%" PRId64, extent[CKRT_M],
                                                     shapes[last].extent[CKRT_M]);
        text_format(out, "    %12s x %" PRId64 " x %" PRId64 "  %s\n", m, extent[CKRT_N],
                    extent[CKRT_K], kernel);
    }
}

static void add_ranking(Text *out, const TargetPlan *target, const OperationPlan *operation,
                        const Shape *shape) {
    const uint32_t cus = (uint32_t)target->target->cus;
    const ckrt_operation *table = operation->table;
    ckrt_problem problem = {0};
    uint32_t chosen = UINT32_MAX;
    text_format(out, "\n  %" PRId64 "x%" PRId64 "x%" PRId64 ", dense and aligned, on %u CUs:\n",
                shape->extent[CKRT_M], shape->extent[CKRT_N], shape->extent[CKRT_K], cus);
    if (plan_dense_problem(table, shape, &problem) != CKRT_OK ||
        ckrt_select(target->table, table, &problem, cus, &chosen) != CKRT_OK) {
        text_format(out, "    refused: %s\n", ckrt_last_error());
        return;
    }
    for (uint32_t i = 0; i < table->kernel_count; ++i) {
        const ckrt_kernel *kernel = &target->table->kernels[table->kernels[i]];
        char why[256];
        text_format(out, "    %s %s: ", table->kernels[i] == chosen ? "->" : "  ", kernel->name);
        if (ckrt_accepts(table, kernel, &problem, why, sizeof why)) {
            const ckrt_size size = ckrt_size_of(table, &problem);
            text_format(out, "%u workgroups, %.0f cycles modelled\n",
                        ckrt_cover(kernel, &size, cus).workgroups, ckrt_cycles(kernel, &size, cus));
        } else {
            text_format(out, "ruled out, %s\n", why);
        }
    }
    add_kernel(out, target->kernels[chosen], operation->operation);
}

static void add_operation(const Invocation *invocation, Text *out, const TargetPlan *target,
                          const OperationPlan *operation) {
    if (operation->problem) {
        add_problem(out, operation->problem);
        for (size_t i = 0; i < invocation->shape_count; ++i) {
            add_ranking(out, target, operation, &invocation->shapes[i]);
        }
    }
    if (operation->problem && invocation->shape_count == 0) {
        add_dispatch(invocation->arena, out, target, operation);
        for (uint32_t i = 0; i < operation->table->kernel_count; ++i) {
            add_kernel(out, target->kernels[operation->table->kernels[i]], operation->operation);
        }
    }
    if (operation->skipped_count > 0) {
        text_format(out, "\n  Skipped %zu:\n", operation->skipped_count);
    }
    for (size_t i = 0; i < operation->skipped_count; ++i) {
        text_format(out, "    %s: %s\n", operation->skipped[i].settings,
                    operation->skipped[i].reason);
    }
}

Status cli_explain(const Invocation *invocation) {
    const LibraryPlan *library = cli_plan(invocation);
    if (!library) {
        return STATUS_BAD_INPUT;
    }
    Text out = {0};
    for (size_t t = 0; t < library->target_count; ++t) {
        const TargetPlan *target = &library->targets[t];
        for (size_t i = 0; i < library->config->operation_count; ++i) {
            const OperationPlan *operation = &target->operations[i];
            text_format(&out, "%s%s_%s on %s (%s)\n", t + i ? "\n" : "", library->config->name,
                        operation->operation->name, target->target->name, target->target->product);
            add_operation(invocation, &out, target, operation);
            fputs(text_string(&out), stdout);
            text_clear(&out);
        }
    }
    text_free(&out);
    return STATUS_DONE;
}
