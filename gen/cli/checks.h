/* What the commands that use a device share. */
#ifndef CLI_CHECKS_H
#define CLI_CHECKS_H

#include "cli/cli.h"
#include "device/context.h"

ContextRequest cli_context_request(const Invocation *invocation, const LibraryPlan *plan);

/* The GPU's target, or with --device sim the first AMD one; sets the request's device to suit. NULL
 * after an error. */
const TargetPlan *cli_timed_target(const Invocation *invocation, const char *command,
                                   ContextRequest *request);

#endif
