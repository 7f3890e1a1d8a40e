#include "verify/suites.h"

#include "device/case_text.h"
#include "device/tensor.h"

static void add_case(Arena *arena, Suite *suite, const Case *test, uint32_t kernel) {
    ARENA_PUSH(arena, suite->cases, suite->count, (SuiteCase){.test = *test, .kernel = kernel});
}

bool suites_parse_case(const ContextRequest *request, const OperationPlan *operation,
                       const Shape *shape, const char *with, Case *test) {
    *test = case_of_shape(request->arena, operation->problem, shape);
    if (with) {
        *test = (Case){.shape = test->shape, .batch = shape->batch ? test->batch : 0};
    }
    const char *fault = case_parse(request->arena, with ? with : "", operation->problem, test);
    if (fault) {
        diag_error(request->diag, NOWHERE, "cannot run %s on %s: %s", operation->operation->name,
                   shape_spell(request->arena, &test->shape), fault);
    }
    return !fault;
}

static bool check_accepted(const SuiteRequest *request, const OperationPlan *operation,
                           const ckrt_kernel *kernel, const Case *test) {
    ckrt_problem problem;
    char why[256] = "";
    const bool valid = case_resolve(test, operation, &problem) == CKRT_OK;
    if (valid && ckrt_accepts(operation->table, kernel, &problem, why, sizeof why)) {
        return true;
    }
    diag_error(request->context.diag, NOWHERE, "%s does not take %s: %s", kernel->name,
               shape_spell(request->context.arena, &test->shape), valid ? why : ckrt_last_error());
    return false;
}

bool suite_of_kernel(const SuiteRequest *request, const TargetPlan *target, uint32_t index,
                     uint32_t kernel, uint32_t cus, Suite *suite) {
    Arena *arena = request->context.arena;
    const Plan *plan = target->kernels[kernel];
    const OperationPlan *operation = &target->operations[index];
    size_t count = request->shape_count;
    const Case *cases = count ? NULL : cases_for_kernel(arena, plan, operation, cus, &count);
    for (size_t i = 0; i < count; ++i) {
        Case test = cases ? cases[i] : (Case){0};
        if (!cases && !(suites_parse_case(&request->context, operation, &request->shapes[i],
                                          request->with, &test) &&
                        check_accepted(request, operation, &plan->entry, &test))) {
            return false;
        }
        add_case(arena, suite, &test, kernel);
    }
    return true;
}

/* Without a fallback, dispatch may refuse these. */
static void add_awkward(Arena *arena, const TargetPlan *target, uint32_t operation, uint32_t cus,
                        Suite *suite) {
    size_t count = 0;
    const Case *awkward = cases_for_dispatch(arena, &target->operations[operation], &count);
    for (size_t i = 0; i < count; ++i) {
        uint32_t kernel;
        if (case_select(target, operation, &awkward[i], cus, &kernel)) {
            add_case(arena, suite, &awkward[i], kernel);
        }
    }
}

bool suite_of_dispatch(const SuiteRequest *request, const TargetPlan *target, uint32_t index,
                       uint32_t cus, Suite *suite) {
    Arena *arena = request->context.arena;
    const OperationPlan *operation = &target->operations[index];
    size_t count = request->shape_count;
    const Shape *shapes = NULL;
    if (request->shape_count == 0) {
        shapes = plan_sample_shapes(arena, target, operation, cus, &count);
        add_awkward(arena, target, index, cus, suite);
    }
    for (size_t i = 0; i < count; ++i) {
        Case test = shapes ? case_of_shape(arena, operation->problem, &shapes[i]) : (Case){0};
        uint32_t kernel;
        if ((!shapes && !suites_parse_case(&request->context, operation, &request->shapes[i],
                                           request->with, &test)) ||
            !context_dispatch(&request->context, target, index, &test, cus, &kernel)) {
            return false;
        }
        add_case(arena, suite, &test, kernel);
    }
    return true;
}
