/* Lists a sweep's units, deals them out to shards, and hashes all that decides their results. */
#include "sweep/sweep.h"

#include "base/suggest.h"
#include "base/version.h"
#include "device/case_text.h"
#include "emit/kernel/kernel.h"
#include "emit/templates.h"
#include "jit/hash.h"

#include <stdlib.h>
#include <string.h>

typedef struct Listed {
    Unit unit;
    const char *name;
    uint64_t hash; /* of the name */
} Listed;

typedef struct Lister {
    const SweepRequest *request;
    const ContextRequest *context;
    Templates *templates;
    ckrt_hasher hasher;
    Sweep *sweep;
} Lister;

static int by_name(const void *left, const void *right) {
    const Listed *a = left;
    const Listed *b = right;
    return a->unit.dispatch != b->unit.dispatch ? a->unit.dispatch - b->unit.dispatch
                                                : strcmp(a->name, b->name);
}

static int by_hash(const void *left, const void *right) {
    const Listed *a = left;
    const Listed *b = right;
    return a->unit.dispatch != b->unit.dispatch || a->hash == b->hash ? by_name(a, b)
           : a->hash < b->hash                                        ? -1
                                                                      : 1;
}

static Listed listed(Unit unit, const char *name) {
    return (Listed){.unit = unit, .name = name, .hash = ckrt_hash(name, strlen(name))};
}

/* A kernel goes with the first operation that has it; they all give it the same problem. */
static size_t list_units(const Lister *lister, const TargetPlan *plan, Listed *list) {
    const SweepRequest *request = lister->request;
    bool *seen = ARENA_NEW(lister->context->arena, bool, plan->kernel_count);
    size_t count = 0;
    for (uint32_t i = 0; i < lister->context->plan->config->operation_count; ++i) {
        const OperationPlan *operation = &plan->operations[i];
        for (uint32_t j = 0; j < operation->table->kernel_count; ++j) {
            const uint32_t kernel = operation->table->kernels[j];
            const char *name = plan->kernels[kernel]->entry.name;
            if (!seen[kernel] && (request->kernel ? strcmp(name, request->kernel) == 0
                                                  : request->cases.shape_count == 0)) {
                list[count++] = listed((Unit){.operation = i, .kernel = kernel}, name);
            }
            seen[kernel] = true;
        }
        if (operation->problem && !request->kernel) {
            list[count++] =
                listed((Unit){.dispatch = true, .operation = i}, operation->operation->name);
        }
        if (operation->table->layer.name && !request->kernel && request->cases.shape_count == 0) {
            list[count++] = listed((Unit){.dispatch = true, .layer = true, .operation = i},
                                   operation->table->layer.name);
        }
    }
    return count;
}

static bool hash_units(Lister *lister, const TargetPlan *plan, const Listed *list, size_t count) {
    Arena scratch = {0};
    Text source = {0};
    bool sound = true;
    ckrt_hasher_add_string(&lister->hasher, plan->target->name);
    for (size_t i = 0; i < count; ++i) {
        ckrt_hasher_add_string(&lister->hasher, list[i].name);
    }
    for (size_t i = 0; sound && i < plan->kernel_count; ++i) {
        const char *only = lister->request->kernel;
        if (!only || strcmp(only, plan->kernels[i]->entry.name) == 0) {
            sound = emit_kernel(lister->templates, plan->kernels[i], &scratch, &source);
            ckrt_hasher_add_string(&lister->hasher, text_string(&source));
            text_clear(&source);
            arena_reset(&scratch);
        }
    }
    text_free(&source);
    arena_free(&scratch);
    return sound;
}

/* Dealt in turn, shards differ by at most one unit. The order is that of a hash, since in the
 * matrix's own order one shard might get all the large tiles. */
static size_t keep_shard(Lister *lister, Listed *list, size_t count) {
    const SweepRequest *request = lister->request;
    size_t kept = 0;
    qsort(list, count, sizeof *list, by_hash);
    for (size_t i = 0; i < count; ++i) {
        if (lister->sweep->report.total++ % request->shards == request->shard - 1) {
            list[kept++] = list[i];
        }
    }
    qsort(list, kept, sizeof *list, by_name);
    return kept;
}

static void list_refused(const Lister *lister, const TargetPlan *plan, ArchReport *report) {
    for (size_t i = 0; i < lister->context->plan->config->operation_count; ++i) {
        const OperationPlan *operation = &plan->operations[i];
        for (size_t j = 0; j < operation->skipped_count; ++j) {
            const Skipped *skipped = &operation->skipped[j];
            ARENA_PUSH(lister->context->arena, report->refused, report->refused_count,
                       (Refused){.operation = operation->operation->name,
                                 .settings = plan_skipped_settings(lister->context->arena,
                                                                   operation, skipped),
                                 .reason = skipped->reason});
        }
    }
}

void sweep_add_unit(Arena *arena, ArchWork *work, Unit unit, Entry entry) {
    size_t count = work->report->entry_count;
    ARENA_PUSH(arena, work->units, count, unit);
    ARENA_PUSH(arena, work->report->entries, work->report->entry_count, entry);
}

static bool plan_arch(Lister *lister, ArchWork *work) {
    Arena *arena = lister->context->arena;
    const TargetPlan *plan = work->plan;
    Listed *list = ARENA_NEW(
        arena, Listed, plan->kernel_count + 2 * lister->context->plan->config->operation_count);
    size_t count = list_units(lister, plan, list);
    if (!hash_units(lister, plan, list, count)) {
        return false;
    }
    count = keep_shard(lister, list, count);
    *work->report = (ArchReport){.arch = plan->target->name};
    for (size_t i = 0; i < count; ++i) {
        const Unit unit = list[i].unit;
        sweep_add_unit(
            arena, work, unit,
            (Entry){.name = list[i].name,
                    .dispatch = unit.dispatch,
                    .operation = unit.layer ? list[i].name
                                            : plan->operations[unit.operation].operation->name,
                    .lds_bytes = unit.dispatch ? 0 : plan->kernels[unit.kernel]->memory.lds_bytes});
    }
    if (lister->request->shard == 1 && !lister->request->kernel) {
        list_refused(lister, plan, work->report);
    }
    return true;
}

static bool check_kernel_name(const SweepRequest *request) {
    const ContextRequest *context = &request->cases.context;
    Suggestion suggestion = {.word = request->kernel};
    for (size_t t = 0; t < context->plan->target_count; ++t) {
        const TargetPlan *target = &context->plan->targets[t];
        if (context_find_kernel(target, request->kernel) < target->kernel_count) {
            return true;
        }
        for (size_t i = 0; i < target->kernel_count; ++i) {
            suggest_consider(&suggestion, target->kernels[i]->entry.name);
        }
    }
    diag_error(context->diag, NOWHERE, "the config makes no kernel '%s'", request->kernel);
    if (suggestion.nearest) {
        diag_note(context->diag, NOWHERE, "did you mean '%s'?", suggestion.nearest);
    }
    return false;
}

static void hash_request(Lister *lister) {
    const SuiteRequest *cases = &lister->request->cases;
    Arena *arena = lister->context->arena;
    ckrt_hasher_add_string(&lister->hasher, CKGEN_VERSION);
    ckrt_hasher_add_string(&lister->hasher, lister->context->plan->config->source->text);
    const Source *tuning = lister->context->plan->config->tuning.source;
    ckrt_hasher_add_string(&lister->hasher, tuning ? tuning->text : "");
    ckrt_hasher_add_string(&lister->hasher,
                           arena_format(arena, "%d %d %s", lister->request->whole,
                                        lister->request->timed, cases->with ? cases->with : ""));
    ckrt_hasher_add_string(&lister->hasher, lister->context->plain ? "plain" : "");
    for (size_t i = 0; i < cases->shape_count; ++i) {
        ckrt_hasher_add_string(&lister->hasher, shape_spell(arena, &cases->shapes[i]));
    }
}

Sweep *sweep_plan(const SweepRequest *request) {
    const ContextRequest *context = &request->cases.context;
    const size_t count = context->plan->target_count;
    if (request->kernel && !check_kernel_name(request)) {
        return NULL;
    }
    Sweep *sweep = ARENA_NEW(context->arena, Sweep, 1);
    *sweep = (Sweep){.request = request,
                     .archs = ARENA_NEW(context->arena, ArchWork, count),
                     .report = {.library = context->plan->config->name,
                                .shard = request->shard,
                                .shards = request->shards,
                                .archs = ARENA_NEW(context->arena, ArchReport, count),
                                .arch_count = count}};
    Lister lister = {.request = request,
                     .context = context,
                     .templates = emit_open_templates(context->templates, context->diag),
                     .hasher = ckrt_hasher_start(),
                     .sweep = sweep};
    hash_request(&lister);
    bool sound = lister.templates != NULL;
    for (size_t i = 0; sound && i < count; ++i) {
        sweep->archs[i] =
            (ArchWork){.plan = &context->plan->targets[i], .report = &sweep->report.archs[i]};
        sound = plan_arch(&lister, &sweep->archs[i]);
    }
    templates_close(lister.templates);
    const ckrt_digest digest = ckrt_hasher_finish(&lister.hasher);
    char spelt[CKRT_DIGEST_TEXT_BYTES];
    ckrt_digest_spell(&digest, spelt);
    sweep->report.sweep = arena_copy(context->arena, spelt, 32);
    return sound ? sweep : NULL;
}
