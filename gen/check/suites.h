/* Which cases verify runs on a target. */
#ifndef CHECK_SUITES_H
#define CHECK_SUITES_H

#include "check/verify.h"

/* Lists the suites for a device of `cus` CUs. False, after an error, if the user or the config
 * names a case that no kernel accepts. */
bool suites_list(const VerifyRequest *request, uint32_t cus, TargetResult *target);

/* The case that the user asks for with a shape, and with words or NULL; otherwise reports an error.
 */
bool suites_parse_case(const RigRequest *request, const OperationPlan *operation,
                       const Shape *shape, const char *with, Case *test);

/* The kernel that dispatch picks; otherwise reports an error. */
bool suites_dispatch(const RigRequest *request, const TargetPlan *target, uint32_t operation,
                     const Case *test, uint32_t cus, uint32_t *kernel);

#endif
