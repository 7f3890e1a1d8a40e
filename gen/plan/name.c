/* A plan's choices in words: as a config spells them, and as the kernel's name. */
#include "base/text.h"
#include "plan/passes.h"

static Setting dims_setting(const int *dims, size_t count) {
    Setting setting = {.given = true};
    for (size_t i = 0; i < count; ++i) {
        setting.dims[i] = dims[i];
    }
    return setting;
}

static Setting number_setting(int64_t number) {
    return (Setting){.given = true, .number = number};
}

static Setting setting_of(const Plan *plan, KeyId key) {
    const Choices *choices = &plan->choices;
    switch (key) {
    case KEY_TILE:
        return dims_setting(choices->tile, 3);
    case KEY_WAVES:
        return dims_setting(choices->waves, 2);
    case KEY_K_WAVES:
        return number_setting(choices->k_waves);
    case KEY_MMA:
        return dims_setting((const int[]){choices->mma.m, choices->mma.n, choices->mma.k}, 3);
    case KEY_PAD_M:
    case KEY_PAD_N:
    case KEY_PAD_K:
        return number_setting(choices->pad[key - KEY_PAD_M]);
    case KEY_VECTOR_A:
    case KEY_VECTOR_B:
    case KEY_VECTOR_C:
        return number_setting(choices->vector[key - KEY_VECTOR_A]);
    case KEY_SCHEDULER:
        return number_setting(choices->scheduler);
    case KEY_STAGES:
        return number_setting(choices->stages);
    case KEY_PACKED_ROUTE:
        return plan_is_packed(plan->problem, CKRT_B) ? number_setting(choices->packed_in_lds)
                                                     : (Setting){0};
    case KEY_TRANSPOSE_C:
        return number_setting(choices->transpose_c);
    case KEY_STORE:
        return number_setting(choices->store);
    case KEY_GRID:
        return number_setting(choices->grid);
    case KEY_SPLIT_K:
        return choices->split_k ? number_setting(choices->split_k) : (Setting){0};
    case KEY_REDUCTION:
        return plan_shares_tiles(choices) ? number_setting(choices->reduction) : (Setting){0};
    case KEY_RASTER:
        return number_setting(choices->raster);
    case KEY_CLUSTER:
        return plan->loop == LOOP_SPECIALISED ? dims_setting(choices->cluster, 2) : (Setting){0};
    default:
        return (Setting){0};
    }
}

const char *plan_spell(Arena *arena, const Plan *plan, KeyId key) {
    const Setting setting = setting_of(plan, key);
    return setting.given ? key_spell(arena, key, &setting) : NULL;
}

static void name_types(Text *name, const Problem *problem) {
    const ElementType *const *types = problem->types;
    text_format(name, "gemm_%s", types[CKRT_A]->name);
    if (types[CKRT_B] != types[CKRT_A]) {
        text_format(name, "_%s", types[CKRT_B]->name);
    }
    if (problem->mma_types[CKRT_A] != types[CKRT_A] ||
        problem->mma_types[CKRT_B] != types[CKRT_B]) {
        text_format(name, "_as_%s", problem->mma_types[CKRT_A]->name);
    }
    if (types[CKRT_C] != types[CKRT_A]) {
        text_format(name, "_to_%s", types[CKRT_C]->name);
    }
}

static void name_scales(Text *name, const Problem *problem) {
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Scaling *scaling = &problem->scales[operand];
        const bool square = operand == CKRT_A || scaling->block_rows == SCALE_BLOCK_SIDE;
        if (scaling->kind == SCALE_NONE) {
            continue;
        }
        text_format(name, "_%c%s", "ab"[operand], key_info(KEY_A_SCALE)->choices[scaling->kind]);
        if (scaling->kind == SCALE_GROUP) {
            text_format(name, "%d", scaling->block_k);
        } else if (scaling->kind == SCALE_BLOCK &&
                   !(square && scaling->block_k == SCALE_BLOCK_SIDE)) {
            text_format(name, "%dx%d", scaling->block_rows, scaling->block_k);
        }
        if (scaling->type != scaling_usual_type(problem, operand)) {
            text_add(name, scaling->type->name);
        }
        if (problem->extras.zeros[operand] &&
            scaling->zeros != (scaling->place == SCALED_AS_WIDENED)) {
            text_add(name, scaling->zeros ? "_zeros" : "_nozeros");
        }
    }
}

static void name_problem(Arena *arena, Text *name, const Problem *problem) {
    name_types(name, problem);
    text_add(name, "_");
    for (int operand = CKRT_A; operand <= CKRT_C; ++operand) {
        text_add(name, problem->layout >> operand & 1 ? "c" : "r");
    }
    for (int d = CKRT_N; d < CKRT_DIMS; ++d) {
        if (problem->fixed[d]) {
            text_format(name, "_%c%lld", "mnk"[d], (long long)problem->fixed[d]);
        }
    }
    text_add(name, plan_is_packed(problem, CKRT_B) ? "_packed" : "");
    text_add(name, problem->extras.k_index ? "_reordered" : "");
    text_add(name, problem->grouped ? "_grouped" : problem->grouped_k ? "_groupedk" : "");
    text_add(name, problem->batch_pointers ? "_pointers" : "");
    if (problem->sparse != SPARSE_NONE) {
        text_add(name, problem->sparse == SPARSE_A ? "_sparsea" : "_sparseb");
    }
    name_scales(name, problem);
    if (problem->epilogue.count > 0) {
        text_format(name, "_%s", epilogue_spell(arena, &problem->epilogue));
    }
    text_add(name, problem->interleaved ? "_interleaved" : "");
    const ElementType *c_scale = problem->types[problem->extras.c_scale];
    if (epilogue_find(&problem->epilogue, "quantize_block") &&
        (problem->c_block != SCALE_BLOCK_SIDE || c_scale->id != TYPE_F32)) {
        text_format(name, "_c%d%s", problem->c_block, c_scale->name);
    }
    if (problem->bias_type) {
        text_format(name, "_bias%s", problem->bias_type->name);
    }
}

/* A name holds every choice, so equal names mean equal kernels. The second half leaves out the
 * plainest value of each key, so that adding a key renames nothing. */
const char *plan_name(Arena *arena, const Plan *plan) {
    const Choices *c = &plan->choices;
    Text name = {0};
    name_problem(arena, &name, plan->problem);
    text_add(&name, plan_flushes(plan) ? "_flush" : "");
    text_format(&name, "_%dx%dx%d_w%dx%d_i%dx%dx%d_v%dx%dx%d_s%d", c->tile[CKRT_M], c->tile[CKRT_N],
                c->tile[CKRT_K], c->waves[CKRT_M], c->waves[CKRT_N], c->mma.m, c->mma.n, c->mma.k,
                c->vector[CKRT_A], c->vector[CKRT_B], c->vector[CKRT_C], c->stages);

    static const KeyId worded[] = {KEY_PACKED_ROUTE, KEY_SCHEDULER, KEY_STORE, KEY_GRID};
    for (size_t i = 0; i < COUNT_OF(worded); ++i) {
        if (setting_of(plan, worded[i]).number != 0) {
            text_format(&name, "_%s", plan_spell(arena, plan, worded[i]));
        }
    }
    if (c->split_k) {
        text_format(&name, "%d", c->split_k);
    }
    if (plan_shares_tiles(c)) {
        text_format(&name, "_%s", plan_spell(arena, plan, KEY_REDUCTION));
    }
    if (c->k_waves > 1) {
        text_format(&name, "_kw%d", c->k_waves);
    }
    text_add(&name, c->transpose_c ? "_tc" : "");
    text_add(&name, c->raster == RASTER_N ? "_rastern" : "");
    if (c->cluster[CKRT_M] * c->cluster[CKRT_N] > 1) {
        text_format(&name, "_c%dx%d", c->cluster[CKRT_M], c->cluster[CKRT_N]);
    }
    if (!c->pad[CKRT_M] || !c->pad[CKRT_N] || !c->pad[CKRT_K]) {
        text_format(&name, "_whole%s%s%s", c->pad[CKRT_M] ? "" : "m", c->pad[CKRT_N] ? "" : "n",
                    c->pad[CKRT_K] ? "" : "k");
    }
    text_add(&name, c->fallback ? "_fallback" : "");
    return text_finish(&name, arena);
}

Spec plan_keys(const Plan *plan) {
    Spec spec = {0};
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        spec.keys[key] = setting_of(plan, key);
    }
    return spec;
}
