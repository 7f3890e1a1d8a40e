/* Which cases verify runs on a target. */
#ifndef VERIFY_SUITES_H
#define VERIFY_SUITES_H

#include "device/context.h"
#include "verify/cases.h"

typedef struct SuiteRequest {
    ContextRequest context;
    /* If there are any, they replace the kernels' own cases and the config's shapes. */
    const Shape *shapes;
    size_t shape_count;
    const char *with; /* the rest of each such case, as case_parse() takes it; or NULL */
} SuiteRequest;

typedef struct SuiteCase {
    Case test;
    uint32_t kernel;
} SuiteCase;

/* Starts as {0}. */
typedef struct Suite {
    SuiteCase *cases;
    size_t count;
} Suite;

/* The cases of one of an operation's kernels, or of its dispatch, on a device of `cus` CUs. False,
 * after an error, if the user or the config names a case that is not accepted. */
bool suite_of_kernel(const SuiteRequest *request, const TargetPlan *target, uint32_t index,
                     uint32_t kernel, uint32_t cus, Suite *suite);
bool suite_of_dispatch(const SuiteRequest *request, const TargetPlan *target, uint32_t index,
                       uint32_t cus, Suite *suite);

/* The case that the user asks for with a shape, and with words or NULL; otherwise reports an error.
 */
bool suites_parse_case(const ContextRequest *request, const OperationPlan *operation,
                       const Shape *shape, const char *with, Case *test);

#endif
