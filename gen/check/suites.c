#include "check/suites.h"

#include "check/tensor.h"

static void add_case(Arena *arena, Suite *suite, const Case *test, uint32_t kernel) {
    ARENA_PUSH(arena, suite->cases, suite->case_count,
               (CaseResult){.test = *test, .kernel = kernel});
}

/* Any operation that has the kernel will do, since they all give it the same problem. */
static uint32_t operation_with(const TargetPlan *target, size_t operation_count, uint32_t kernel) {
    for (uint32_t i = 0; i < operation_count; ++i) {
        const ckrt_operation *operation = target->operations[i].table;
        for (uint32_t j = 0; j < operation->kernel_count; ++j) {
            if (operation->kernels[j] == kernel) {
                return i;
            }
        }
    }
    return 0;
}

bool suites_parse_case(const RigRequest *request, const OperationPlan *operation,
                       const Shape *shape, const char *with, Case *test) {
    *test = case_of_shape(request->arena, operation->problem, shape);
    if (with) {
        *test = (Case){.shape = test->shape};
    }
    const char *fault = case_parse(request->arena, with ? with : "", operation->problem, test);
    if (fault) {
        diag_error(request->diag, NOWHERE, "cannot run %s on %s: %s", operation->operation->name,
                   shape_spell(request->arena, &test->shape), fault);
    }
    return !fault;
}

static bool check_accepted(const VerifyRequest *request, const OperationPlan *operation,
                           const ckrt_kernel *kernel, const Case *test) {
    ckrt_problem problem;
    char why[256] = "";
    const bool valid = case_resolve(test, operation, &problem) == CKRT_OK;
    if (valid && ckrt_accepts(operation->table, kernel, &problem, why, sizeof why)) {
        return true;
    }
    diag_error(request->rig.diag, NOWHERE, "%s does not take %s: %s", kernel->name,
               shape_spell(request->rig.arena, &test->shape), valid ? why : ckrt_last_error());
    return false;
}

static bool add_kernel(const VerifyRequest *request, uint32_t cus, uint32_t kernel,
                       TargetResult *target) {
    Arena *arena = request->rig.arena;
    const Plan *plan = target->plan->kernels[kernel];
    Suite suite = {.name = plan->entry.name,
                   .operation = operation_with(target->plan,
                                               request->rig.plan->config->operation_count, kernel)};
    const OperationPlan *operation = &target->plan->operations[suite.operation];
    size_t count = request->shape_count;
    const Case *cases = count ? NULL : cases_for_kernel(arena, plan, operation, cus, &count);
    for (size_t i = 0; i < count; ++i) {
        Case test = cases ? cases[i] : (Case){0};
        if (!cases && !(suites_parse_case(&request->rig, operation, &request->shapes[i],
                                          request->with, &test) &&
                        check_accepted(request, operation, &plan->entry, &test))) {
            return false;
        }
        add_case(arena, &suite, &test, kernel);
    }
    ARENA_PUSH(arena, target->suites, target->suite_count, suite);
    return true;
}

static bool select_kernel(const TargetPlan *target, uint32_t operation, const Case *test,
                          uint32_t cus, uint32_t *kernel) {
    const OperationPlan *plan = &target->operations[operation];
    ckrt_problem problem;
    return case_resolve(test, plan, &problem) == CKRT_OK &&
           ckrt_select(target->table, plan->table, &problem, test->cus ? test->cus : cus, kernel) ==
               CKRT_OK;
}

bool suites_dispatch(const RigRequest *request, const TargetPlan *target, uint32_t operation,
                     const Case *test, uint32_t cus, uint32_t *kernel) {
    if (select_kernel(target, operation, test, cus, kernel)) {
        return true;
    }
    diag_error(request->diag, NOWHERE, "cannot run %s: %s",
               shape_spell(request->arena, &test->shape), ckrt_last_error());
    return false;
}

/* Without a fallback, dispatch may refuse these. */
static void add_awkward(Arena *arena, const TargetPlan *target, uint32_t cus, Suite *suite) {
    size_t count = 0;
    const Case *awkward = cases_for_dispatch(arena, &target->operations[suite->operation], &count);
    for (size_t i = 0; i < count; ++i) {
        uint32_t kernel;
        if (select_kernel(target, suite->operation, &awkward[i], cus, &kernel)) {
            add_case(arena, suite, &awkward[i], kernel);
        }
    }
}

static bool add_operation(const VerifyRequest *request, uint32_t cus, uint32_t index,
                          TargetResult *target) {
    Arena *arena = request->rig.arena;
    const OperationPlan *operation = &target->plan->operations[index];
    Suite suite = {.name = operation->operation->name, .dispatched = true, .operation = index};
    size_t count = request->shape_count;
    const Shape *shapes = NULL;
    if (request->shape_count == 0) {
        shapes = plan_sample_shapes(arena, target->plan, operation, cus, &count);
        add_awkward(arena, target->plan, cus, &suite);
    }
    for (size_t i = 0; i < count; ++i) {
        Case test = shapes ? case_of_shape(arena, operation->problem, &shapes[i]) : (Case){0};
        uint32_t kernel;
        if ((!shapes && !suites_parse_case(&request->rig, operation, &request->shapes[i],
                                           request->with, &test)) ||
            !suites_dispatch(&request->rig, target->plan, index, &test, cus, &kernel)) {
            return false;
        }
        add_case(arena, &suite, &test, kernel);
    }
    ARENA_PUSH(arena, target->suites, target->suite_count, suite);
    return true;
}

bool suites_list(const VerifyRequest *request, uint32_t cus, TargetResult *target) {
    const TargetPlan *plan = target->plan;
    if (request->kernel) {
        return add_kernel(request, cus, rig_find_kernel(plan, request->kernel), target);
    }
    bool sound = true;
    for (uint32_t i = 0; sound && request->shape_count == 0 && i < plan->kernel_count; ++i) {
        sound = add_kernel(request, cus, i, target);
    }
    for (uint32_t i = 0; sound && i < request->rig.plan->config->operation_count; ++i) {
        sound = !plan->operations[i].problem || add_operation(request, cus, i, target);
    }
    return sound;
}
