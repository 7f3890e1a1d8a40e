/* What a survey would do on each arch. test_survey.py runs it on AMD's, which cksim can be. */
#include "heard.h"
#include "survey/agenda.h"

static Agenda agenda_for(Arena *arena, const Target *target) {
    Diagnostics diag = {.stream = stderr};
    Agenda agenda = {.target = target};
    assert_true(agenda_make(&(SurveyRequest){.context = {.arena = arena, .diag = &diag}}, &agenda));
    return agenda;
}

static void every_arch_plans_its_operations(void **state) {
    (void)state;
    for (size_t t = 0; t < target_count(); ++t) {
        Arena arena = {0};
        Diagnostics diag = {.stream = stderr};
        const Target *target = target_get(t);
        if (target->sibling) {
            continue;
        }
        Agenda agenda = agenda_for(&arena, target);
        agenda.config.targets = &target;
        const TargetPlan *plan = plan_library(&arena, &agenda.config, &diag)->targets;
        assert_int_equal(diag.errors, 0);
        assert_true(agenda.config.operation_count >= 12);
        unsigned grids = 0;
        unsigned reductions = 0;
        for (size_t i = 0; i < plan->kernel_count; ++i) {
            const ckrt_kernel *entry = &plan->kernels[i]->entry;
            grids |= 1U << entry->grid;
            reductions |= entry->grid >= CKRT_GRID_SPLITK ? 1U << entry->split.reduction : 0;
        }
        assert_int_equal(grids, 0xf);
        assert_int_equal(reductions, target->max_cluster > 1       ? 0xf
                                     : target->loses_float_atomics ? 0x3
                                                                   : 0x7);
        arena_free(&arena);
    }
}

static void nvidias_probes_compile(void **state) {
    (void)state;
    for (size_t t = 0; t < target_count(); ++t) {
        const Target *target = target_get(t);
        const ckrt_search search = {
            .api = CKRT_API_CUDA, .arch = target->name, .libraries_first = true};
        ckrt_compiler compiler;
        if (!target->dialect->cuda_driver) {
            continue;
        }
        if (ckrt_compiler_find(&search, &compiler) != CKRT_OK) {
            print_message("skipped: %s\n", ckrt_last_error());
            skip();
        }
        Arena arena = {0};
        Map done = {0};
        const Agenda agenda = agenda_for(&arena, target);
        for (size_t i = 0; i < agenda.probe_count; ++i) {
            ckrt_object object = {0};
            if (!map_add(&done, &arena, agenda.sources[i], &done) &&
                ckrt_compile(&compiler, PROBE_KERNEL, agenda.sources[i], &object) != CKRT_OK) {
                fail_msg("%s: %s", agenda.probes[i]->name, ckrt_object_log(&object));
            }
            ckrt_object_free(&object);
        }
        assert_true(done.count >= 12);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_arch_plans_its_operations),
                                       cmocka_unit_test(nvidias_probes_compile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
