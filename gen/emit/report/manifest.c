#include "emit/report/manifest.h"

#include "base/version.h"

/* Rises when a field goes, or changes its meaning. */
enum { MANIFEST_VERSION = 1 };

void manifest_begin(Json *json, const LibraryPlan *plan) {
    json_begin_object(json, NULL);
    json_string(json, "format", "ckgen-manifest");
    json_int(json, "version", MANIFEST_VERSION);
    json_string(json, "generator", "ckgen " CKGEN_VERSION);
    json_string(json, "library", plan->config->name);
    json_begin_array(json, "targets");
}

void manifest_begin_target(Json *json, const TargetPlan *target, const char *compiler) {
    json_begin_object(json, NULL);
    json_string(json, "arch", target->target->name);
    if (compiler) {
        json_string(json, "compiler", compiler);
    }
    json_begin_array(json, "kernels");
}

static void begin_line(Json *json, const char *key) {
    json_begin_object(json, key);
    json_inline(json);
}

static void add_bytes(Json *json, ManifestPlace place, const ckrt_digest *digest) {
    char text[CKRT_DIGEST_TEXT_BYTES];
    ckrt_digest_spell(digest, text);
    json_string(json, place.is_literal ? "literal_in" : "path", place.path);
    json_string(json, "sha256", text);
}

static void add_settings(Json *json, Arena *scratch, const Plan *plan) {
    begin_line(json, "settings");
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        const char *value = plan_spell(scratch, plan, key);
        if (value) {
            json_string(json, key_name(key), value);
        }
    }
    json_end_object(json);
}

static void add_limit(Json *json, const char *key, int64_t limit) {
    if (limit) {
        json_int(json, key, limit);
    }
}

static void add_conditions(Json *json, const Plan *plan) {
    static const char *const multiples[CKRT_DIMS] = {"m_multiple", "n_multiple", "k_multiple"};
    const ckrt_kernel *entry = &plan->entry;
    begin_line(json, "conditions");
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        json_int(json, multiples[dim], entry->multiple[dim] ? entry->multiple[dim] : 1);
    }
    add_limit(json, "max_extent", entry->max_extent);
    add_limit(json, "max_k", entry->max_k);
    for (uint32_t o = 0; o < plan->problem->operand_count; ++o) {
        json_begin_object(json, plan->problem->operands[o].name);
        json_int(json, "align_bytes", entry->access[o].align_bytes);
        add_limit(json, "min_ld", entry->access[o].min_ld);
        add_limit(json, "max_ld", entry->access[o].max_ld);
        json_end_object(json);
    }
    json_end_object(json);
}

static void add_object(Json *json, const EmitObject *object, ManifestPlace place) {
    const ckrt_digest digest = ckrt_sha256(object->bytes, object->size);
    begin_line(json, "object");
    add_bytes(json, place, &digest);
    json_int(json, "bytes", (int64_t)object->size);
    json_int(json, "registers", object->registers);
    json_int(json, "scalar_registers", object->scalar_registers);
    json_int(json, "spilled_registers", object->spilled_registers);
    json_int(json, "scratch_bytes", object->scratch_bytes);
    json_int(json, "accumulator_moves", object->accumulator_moves);
    json_end_object(json);
}

void manifest_begin_helpers(Json *json) {
    json_end_array(json);
    json_begin_array(json, "helpers");
}

void manifest_add_kernel(Json *json, Arena *scratch, const ManifestKernel *kernel) {
    const Plan *plan = kernel->plan;
    json_begin_object(json, NULL);
    json_string(json, "name", kernel->name);
    if (plan) {
        json_bool(json, "fallback", plan->entry.fallback);
        json_int(json, "threads", plan->entry.threads);
        json_int(json, "lds_bytes", plan->memory.lds_bytes);
        json_int(json, "occupancy", plan->entry.resident);
        add_settings(json, scratch, plan);
        add_conditions(json, plan);
    }
    begin_line(json, "source");
    add_bytes(json, kernel->source_place, &kernel->source_digest);
    json_end_object(json);
    if (kernel->object) {
        add_object(json, kernel->object, kernel->object_place);
    }
    json_end_object(json);
}

static void add_problem(Json *json, const Problem *problem) {
    Arena arena = {0};
    const Setting layout = {.given = true, .number = problem->layout};
    begin_line(json, "problem");
    for (uint32_t o = 0; o < problem->operand_count; ++o) {
        json_string(json, arena_format(&arena, "%s_type", problem->operands[o].name),
                    problem->types[o]->name);
    }
    json_string(json, "compute_type", problem->mma_types[CKRT_A]->name);
    json_string(json, "layout", key_spell(&arena, KEY_LAYOUT, &layout));
    json_end_object(json);
    arena_free(&arena);
}

void manifest_begin_operations(Json *json) {
    json_end_array(json);
    json_begin_array(json, "operations");
}

void manifest_begin_operation(Json *json, const TargetPlan *target,
                              const OperationPlan *operation) {
    json_begin_object(json, NULL);
    json_string(json, "name", operation->operation->name);
    if (operation->problem) {
        add_problem(json, operation->problem);
    }
    json_begin_array(json, "kernels");
    for (uint32_t i = 0; i < operation->table->kernel_count; ++i) {
        json_string(json, NULL, plan_kernel_name(target, operation->table->kernels[i]));
    }
    json_end_array(json);
    json_begin_array(json, "skipped");
}

void manifest_add_skipped(Json *json, Arena *scratch, const OperationPlan *operation,
                          const Skipped *skipped) {
    begin_line(json, NULL);
    json_string(json, "settings", plan_skipped_settings(scratch, operation, skipped));
    json_string(json, "reason", skipped->reason);
    json_end_object(json);
}

void manifest_end_operation(Json *json, Arena *scratch, const TargetPlan *target,
                            const OperationPlan *operation) {
    size_t count = 0;
    const Finding **passed = plan_passed_over(scratch, target, operation, &count);
    json_end_array(json);
    json_begin_array(json, "passed_over");
    for (size_t i = 0; i < count; ++i) {
        begin_line(json, NULL);
        json_string(json, "kernel", passed[i]->plan->entry.name);
        json_string(json, "reason", passed[i]->flaw);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void manifest_end_target(Json *json) {
    json_end_array(json);
    json_end_object(json);
}

void manifest_end(Json *json) {
    json_end_array(json);
    json_end_object(json);
}
