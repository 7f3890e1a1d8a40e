/* What the planner promises of its choices, over random sections. */
#include "../plan/drawn.h"
#include "base/map.h"
#include "emit/kernel/kernel.h"
#include "emit/templates.h"
#include "plan/passes.h"

/* A matrix of alternatives also gives these keys to kernels in which they have no part. */
static bool has_no_part(const Plan *plan, KeyId key, const char *given) {
    return (key == KEY_REDUCTION && !plan_shares_tiles(&plan->choices)) ||
           (key == KEY_SPLIT_K && plan->choices.grid != GRID_SPLITK && strcmp(given, "1") == 0) ||
           (key == KEY_CLUSTER && plan->loop == LOOP_MULTISTAGE && strcmp(given, "1x1") == 0);
}

static void check_honoured(Arena *arena, const Plan *plan, const Spec *spec, int *honoured) {
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        if (spec->keys[key].given) {
            const char *given = key_spell(arena, key, &spec->keys[key]);
            const char *taken = plan_spell(arena, plan, key);
            if (taken ? strcmp(given, taken) != 0 : !has_no_part(plan, key, given)) {
                fail_msg("%s = %s led to %s", key_name(key), given, plan->entry.name);
            }
            honoured[key] += taken != NULL;
        }
    }
}

static void a_given_key_is_honoured_or_refused(void **state) {
    uint64_t seed = 1;
    int honoured[KEY_COUNT] = {0};
    for (int i = 0; i < 250; ++i) {
        const char *problem = draw_problem(*state, &seed);
        const char *keys =
            arena_format(*state, "%s%sfallback = no\n", problem, draw_keys(*state, &seed, 6));
        const Planned planned = plan_section(*state, draw_arch(&seed), keys);
        assert_int_equal(planned.errors, planned.target->kernel_count == 0);
        const Spec spec = config_candidate(planned.target->operations->operation, 0);
        for (size_t k = 0; k < planned.target->kernel_count; ++k) {
            check_honoured(*state, planned.target->kernels[k], &spec, honoured);
        }
    }
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        assert_true(honoured[key] > 0);
    }
}

/* All that a name stands for: the choices, and the source. */
static const char *meaning_of(Arena *arena, Templates *templates, const Plan *plan) {
    Text text = {0};
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        const char *value = plan_spell(arena, plan, key);
        text_format(&text, "%s = %s\n", key_name(key), value ? value : "auto");
    }
    assert_true(emit_kernel(templates, plan, arena, &text));
    return text_finish(&text, arena);
}

typedef struct Names {
    Arena arena;
    Templates *templates;
    Map meanings;
    int repeats;
} Names;

static void check_names(Names *names, const char *arch, const char *keys) {
    const Planned planned = plan_section(&names->arena, arch, keys);
    for (size_t k = 0; k < planned.target->kernel_count; ++k) {
        const Plan *plan = planned.target->kernels[k];
        const char *meaning = meaning_of(&names->arena, names->templates, plan);
        const char *known = map_add(&names->meanings, &names->arena, plan->entry.name, meaning);
        if (known && strcmp(known, meaning) != 0) {
            fail_msg("%s names two kernels on %s; the second has\n%s", plan->entry.name, arch,
                     keys);
        }
        names->repeats += known != NULL;
    }
}

/* Names collide among near neighbours, so each section differs from the plain one in a key. */
static void check_neighbours(Names *names, const char *arch, uint64_t *seed) {
    static const char *const changes[] = {
        "batch_invariant = yes",
        "n = 256",
        "k = 256",
        "c_type = f32",
        "c_type = f16",
        "compute_type = f16",
        "compute_type = f32",
        "layout = rcc",
        "preshuffle = yes",
        "sparse = a",
        "sparse = b",
        "sparse = b\npreshuffle = yes",
        "grouped = yes",
        "a_scale = tensor",
        "b_scale = tensor",
        "a_scale = channel",
        "epilogue = clamp(-6, 6)",
        "epilogue = clamp(6, 6)",
        "epilogue = clamp(-6, 6.5)",
        "epilogue = add | mul",
        "epilogue = mul | add",
        "epilogue = add(x)",
        "epilogue = add(y)",
        "epilogue = add",
    };
    Arena *arena = &names->arena;
    const char *plain = "type = bf16\ntile = 64x64x64\nfallback = no\n";
    for (size_t i = 0; i < COUNT_OF(changes); ++i) {
        check_names(names, arch, arena_format(arena, "%s%s\n", plain, changes[i]));
    }
    for (KeyId key = KEY_WAVES; key < KEY_FALLBACK; ++key) {
        for (int i = 0; i < 4; ++i) {
            check_names(names, arch,
                        arena_format(arena, "%s%s = %s\n", plain, key_name(key),
                                     draw_word(arena, seed, key_choices(key))));
        }
    }
}

static void a_name_means_one_kernel(void **state) {
    (void)state;
    uint64_t seed = 2;
    Diagnostics diag = {.stream = stderr};
    for (size_t t = 0; t < target_count(); ++t) {
        if (target_get(t)->sibling) {
            continue;
        }
        Names names = {.templates = emit_open_templates(NULL, &diag)};
        check_neighbours(&names, target_get(t)->name, &seed);
        assert_true(names.repeats > 0);
        templates_close(names.templates);
        arena_free(&names.arena);
    }
}

static void assert_same_order(const Plan *one, const Plan *other) {
    const Choices *x = &one->choices;
    const Choices *y = &other->choices;
    if (strcmp(x->mma.name, y->mma.name) != 0 || x->tile[CKRT_K] != y->tile[CKRT_K] ||
        one->tiling.k_block_size != other->tiling.k_block_size ||
        max_int(x->split_k, 1) != max_int(y->split_k, 1)) {
        fail_msg("%s and %s sum in different orders", one->entry.name, other->entry.name);
    }
    assert_int_not_equal(x->grid, GRID_STREAMK);
    assert_true(x->grid != GRID_SPLITK || (x->split_k > 0 && x->reduction != REDUCTION_UNORDERED));
}

/* Every M has a kernel, and all of those sum alike. Returns how often it changed kernel. */
static int check_invariance(const TargetPlan *target, int64_t n, int64_t k) {
    static const int64_t rows[] = {1, 7, 8, 64, 100, 256, 1001, 4096, 8191};
    const Plan *before = NULL;
    int changes = 0;
    for (size_t i = 0; i < COUNT_OF(rows); ++i) {
        uint32_t kernel = 0;
        assert_int_equal(plan_dispatch(target->table, target->operations->table,
                                       &(Shape){.extent = {rows[i], n, k}},
                                       (uint32_t)target->target->cus, &kernel),
                         CKRT_OK);
        const Plan *plan = target->kernels[kernel];
        assert_same_order(plan, before ? before : plan);
        changes += before && before != plan;
        before = plan;
    }
    return changes;
}

static int check_invariant_section(Arena *arena, const char *arch, const char *keys) {
    const Planned planned =
        plan_section(arena, arch, arena_format(arena, "batch_invariant = yes\n%s", keys));
    return planned.errors ? 0
                          : check_invariance(planned.target, 4096, 4096) +
                                check_invariance(planned.target, 4096, 1004) +
                                check_invariance(planned.target, 1002, 4096);
}

static void batch_invariant_kernels_share_one_order(void **state) {
    uint64_t seed = 3;
    int changes = 0;
    for (int i = 0; i < 120; ++i) {
        const char *problem = draw_problem(*state, &seed);
        const char *keys = i % 20 == 0 ? "" : draw_keys(*state, &seed, 10);
        changes += check_invariant_section(*state, i % 3 ? draw_arch(&seed) : "sm_90a",
                                           arena_format(*state, "%s%s", problem, keys));
    }
    assert_true(changes > 30);
}

/* There, M decides C's alignment. */
static void a_column_major_c_keeps_its_order(void **state) {
    static const char *const cases[] = {"", "vector_c = 8", "tile = 128x128x64\nvector_c = 2",
                                        "shapes = 64x4096x4096, 8192x4096x1004"};
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        const char *keys = arena_format(
            *state, "type = bf16\nlayout = rcc\nbatch_invariant = yes\n%s\n", cases[i]);
        const Planned planned = plan_section(*state, "sm_90a", keys);
        assert_int_equal(planned.errors, 0);
        check_invariance(planned.target, 4096, 4096);
    }
}

int main(void) {
    Arena arena = {0};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_given_key_is_honoured_or_refused, &arena),
        cmocka_unit_test(a_name_means_one_kernel),
        cmocka_unit_test_prestate(batch_invariant_kernels_share_one_order, &arena),
        cmocka_unit_test_prestate(a_column_major_c_keeps_its_order, &arena),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
