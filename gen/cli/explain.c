/* ckgen explain: the plan in words, and with --html in drawings. */
#include "cli/destination.h"
#include "emit/report/describe.h"
#include "emit/report/page.h"
#include "emit/report/plan_page.h"
#include "emit/report/plot.h"

#include <inttypes.h>

static void add_problem(Text *out, const Problem *problem) {
    for (uint32_t i = 0; i < problem->operand_count; ++i) {
        text_format(out, "%s%s %s", i ? ", " : "  ", problem->operands[i].name,
                    problem->types[i]->name);
        if (i <= CKRT_C) {
            text_add(out, problem->layout >> i & 1 ? " column-major" : " row-major");
        }
    }
    text_format(out, "; summed in %s\n", problem->accumulator->name);
}

/* Where --html collects the kernels that are described, and the plots. */
typedef struct Gallery {
    Json *json, *plots; /* NULL without --html */
    const char *group;
} Gallery;

static void add_kernel(Text *out, Gallery gallery, const Plan *plan, const Operation *operation) {
    text_format(out, "\n  %s\n", plan->entry.name);
    const size_t start = out->size;
    describe_kernel(out, plan);
    describe_alternatives(out, plan, operation);
    if (gallery.json) {
        json_begin_object(gallery.json, NULL);
        json_inline(gallery.json);
        json_string(gallery.json, "group", gallery.group);
        json_string(gallery.json, "arch", plan->target->name);
        json_string(gallery.json, "name", plan->entry.name);
        json_string(gallery.json, "words", text_string(out) + start);
        emit_plan_drawing(gallery.json, plan);
        json_end_object(gallery.json);
    }
}

static const char *kernel_for(const TargetPlan *target, const OperationPlan *operation,
                              const Shape *shape) {
    uint32_t kernel = 0;
    return plan_dispatch(target->table, operation->table, shape, (uint32_t)target->target->cus,
                         &kernel) == CKRT_OK
               ? target->table->kernels[kernel].name
               : "no kernel takes this";
}

/* Spells what follows M. */
static const char *spell_rest(Arena *arena, const OperationPlan *operation, const Shape *shape) {
    const char *batch =
        arena_format(arena, ", %s = %" PRId64,
                     problem_has_groups(operation->problem) ? "groups" : "batch", shape->batch);
    return arena_format(arena, " x %" PRId64 " x %" PRId64 "%s", shape->extent[CKRT_N],
                        shape->extent[CKRT_K], shape->batch ? batch : "");
}

/* Each plot weighs every kernel that the planner has, so a long list has only its first plotted. */
static void add_plots(Text *out, Gallery gallery, const TargetPlan *target,
                      const OperationPlan *operation) {
    enum { MOST_PLOTS = 16 };
    Arena scratch = {0};
    size_t count = 0;
    size_t ranges = 0;
    const Series *all = samples_series(&scratch, operation->operation, SPACING_POWERS, &count);
    for (const Series *series = all; series < all + count; ++series) {
        if (series->point_count == 1 || ++ranges > MOST_PLOTS) {
            continue;
        }
        const Plot plot = {target, series, coverage_of(&scratch, target, operation, series),
                           problem_has_groups(operation->problem),
                           arena_format(&scratch, "%" PRId64 "..%" PRId64 "%s", series->m.first,
                                        series->m.last,
                                        spell_rest(&scratch, operation, &series->shape))};
        if (plot.coverage.count > 0) {
            plot_in_text(out, &plot);
        }
        if (plot.coverage.count > 0 && gallery.plots) {
            json_begin_object(gallery.plots, NULL);
            json_inline(gallery.plots);
            json_string(gallery.plots, "group", gallery.group);
            plot_in_json(gallery.plots, &plot);
            json_end_object(gallery.plots);
        }
    }
    if (ranges > MOST_PLOTS) {
        text_format(out, "\n  Only the first %d of %zu ranges are plotted.\n", MOST_PLOTS, ranges);
    }
    arena_free(&scratch);
}

/* Neighbouring samples that go to one kernel make one line. */
static void add_dispatch(Arena *arena, Text *out, const TargetPlan *target,
                         const OperationPlan *operation) {
    size_t count = 0;
    const Shape *shapes =
        plan_sample_shapes(arena, target, operation, (uint32_t)target->target->cus, &count);
    if (count > 0) {
        text_format(out, "\n  Dispatch of the sampled shapes, on %d %s:\n", target->target->cus,
                    target_cus_name(target->target));
    }
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        const int64_t *extent = shapes[first].extent;
        const char *kernel = kernel_for(target, operation, &shapes[first]);
        while (last + 1 < count && shapes[last + 1].extent[CKRT_N] == extent[CKRT_N] &&
               shapes[last + 1].extent[CKRT_K] == extent[CKRT_K] &&
               shapes[last + 1].batch == shapes[first].batch &&
               kernel_for(target, operation, &shapes[last + 1]) == kernel) {
            ++last;
        }
        const char *m = last == first ? arena_format(arena, "%" PRId64, extent[CKRT_M])
                                      : arena_format(arena, "%" PRId64 "..%" PRId64, extent[CKRT_M],
                                                     shapes[last].extent[CKRT_M]);
        text_format(out, "    %12s%s  %s\n", m, spell_rest(arena, operation, &shapes[first]),
                    kernel);
    }
}

static void add_ranking(Text *out, Gallery gallery, const TargetPlan *target,
                        const OperationPlan *operation, const Shape *shape) {
    const uint32_t cus = (uint32_t)target->target->cus;
    const ckrt_operation *table = operation->table;
    ckrt_problem problem = {0};
    uint32_t chosen = UINT32_MAX;
    text_format(out, "\n  %" PRId64 "x%" PRId64 "x%" PRId64 ", dense and aligned, on %u %s:\n",
                shape->extent[CKRT_M], shape->extent[CKRT_N], shape->extent[CKRT_K], cus,
                target_cus_name(target->target));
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
            ckrt_size size = ckrt_size_of(table, &problem);
            const ckrt_pick *pick = ckrt_find_pick(table, &size, cus);
            const bool tuned = pick && pick->kernel == table->kernels[i];
            size = tuned ? ckrt_picked_size(pick, size) : size;
            text_format(out, "%u workgroups, %.0f cycles modelled%s\n",
                        ckrt_cover(kernel, &size, cus).workgroups, ckrt_cycles(kernel, &size, cus),
                        tuned ? "; the tuning file picks it" : "");
        } else {
            text_format(out, "ruled out, %s\n", why);
        }
    }
    add_kernel(out, gallery, target->kernels[chosen], operation->operation);
}

static void add_operation(const Invocation *invocation, Text *out, Gallery gallery,
                          const TargetPlan *target, const OperationPlan *operation) {
    if (operation->problem) {
        add_problem(out, operation->problem);
        for (size_t i = 0; i < invocation->shape_count; ++i) {
            add_ranking(out, gallery, target, operation, &invocation->shapes[i]);
        }
    }
    if (operation->problem && invocation->shape_count == 0) {
        add_dispatch(invocation->arena, out, target, operation);
        add_plots(out, gallery, target, operation);
        for (uint32_t i = 0; i < operation->table->kernel_count; ++i) {
            add_kernel(out, gallery, target->kernels[operation->table->kernels[i]],
                       operation->operation);
        }
    }
    if (operation->skipped_count > 0) {
        text_format(out, "\n  Skipped %zu:\n", operation->skipped_count);
    }
    for (size_t i = 0; i < operation->skipped_count; ++i) {
        Arena scratch = {0};
        const Skipped *skipped = &operation->skipped[i];
        text_format(out, "    %s: %s\n", plan_skipped_settings(&scratch, operation, skipped),
                    skipped->reason);
        arena_free(&scratch);
    }
}

static void add_layer(Arena *arena, Text *out, const TargetPlan *target,
                      const OperationPlan *products) {
    const Layer *layer = products->operation->layer;
    const ckrt_layer *row = &products->table->layer;
    text_format(
        out,
        "  Each token makes %d rows of the products, in %d groups. The launches are:\n    %s\n",
        layer_slots(layer), layer_groups(layer),
        plan_kernel_name(target, row->helpers[CKRT_LAYER_SORTER] - 1));
    for (int i = 0; i < CKRT_PRODUCTS; ++i) {
        const uint32_t quantizer = products[i].table->prepare[CKRT_A].helper;
        if (quantizer && !(i > 0 && row->c_scale)) {
            text_format(out, "    %s\n", plan_kernel_name(target, quantizer - 1));
        }
        const Epilogue *epilogue = &products[i].problem->epilogue;
        text_format(out, "    a kernel of %s, below%s%s\n", products[i].operation->name,
                    epilogue->count ? ", with " : "", epilogue_text(arena, epilogue));
    }
    text_format(out, "    %s\n", plan_kernel_name(target, row->helpers[CKRT_LAYER_COMBINER] - 1));
}

/* Prints as it goes, and keeps the words too if there is to be a page. */
static void explain_all(const Invocation *invocation, const LibraryPlan *library, Gallery gallery,
                        Text *words) {
    for (size_t t = 0; t < library->target_count; ++t) {
        const TargetPlan *target = &library->targets[t];
        for (size_t i = 0; i < library->config->operation_count; ++i) {
            const OperationPlan *operation = &target->operations[i];
            gallery.group = arena_format(invocation->arena, "%s_%s on %s (%s)",
                                         library->config->name, operation->operation->name,
                                         target->target->name, target->target->product);
            const size_t start = words->size;
            text_add(words, t + i ? "\n" : "");
            if (operation->table->layer.name) {
                text_format(words, "%s_%s on %s, a layer of experts\n", library->config->name,
                            operation->table->layer.name, target->target->name);
                add_layer(invocation->arena, words, target, operation);
                text_add(words, "\n");
            }
            text_format(words, "%s\n", gallery.group);
            add_operation(invocation, words, gallery, target, operation);
            fputs(text_string(words) + start, stdout);
            text_resize(words, gallery.json ? words->size : 0);
        }
    }
}

static Status explain_with_page(const Invocation *invocation, const LibraryPlan *library,
                                Text *words) {
    Text data = {0};
    Text page = {0};
    Json json = {.out = &data};
    json_begin_object(&json, NULL);
    json_begin_array(&json, "kernels");
    Text curves = {0};
    Json plots = {.out = &curves};
    json_begin_array(&plots, NULL);
    explain_all(invocation, library, (Gallery){.json = &json, .plots = &plots}, words);
    json_end_array(&plots);
    json_end_array(&json);
    text_format(&data, ", \"plots\": %s", text_string(&curves));
    text_free(&curves);
    json_string(&json, "words", text_string(words));
    json_end_object(&json);
    fflush(stdout);
    const char *title = arena_format(invocation->arena, "%s: plans", library->config->name);
    const Status status = emit_page("plan", title, text_string(&data), invocation->diag, &page)
                              ? cli_deliver(invocation, invocation->html, &page, STATUS_DONE)
                              : STATUS_BAD_INPUT;
    text_free(&data);
    text_free(&page);
    return status;
}

Status cli_explain(const Invocation *invocation) {
    const LibraryPlan *library = cli_plan(invocation);
    if (!library) {
        return STATUS_BAD_INPUT;
    }
    Text words = {0};
    Status status = STATUS_DONE;
    if (invocation->html) {
        status = explain_with_page(invocation, library, &words);
    } else {
        explain_all(invocation, library, (Gallery){0}, &words);
    }
    text_free(&words);
    return status;
}
