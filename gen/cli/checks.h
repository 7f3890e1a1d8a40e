/* What the commands that use a device share. */
#ifndef CLI_CHECKS_H
#define CLI_CHECKS_H

#include "base/text.h"
#include "check/rig.h"
#include "cli/cli.h"

RigRequest cli_rig_request(const Invocation *invocation, const LibraryPlan *plan);

/* Refuses, before the work starts, a path whose folder is missing or read-only. NULL is fine. */
bool cli_check_destination(const Invocation *invocation, const char *path);

/* Writes the file atomically, and frees the text. Returns `status`, unless that is STATUS_DONE and
 * the writing fails. */
Status cli_deliver(const Invocation *invocation, const char *path, Text *contents, Status status);

/* The GPU's target, or with --device sim the first AMD one; sets the request's device to suit. NULL
 * after an error. */
const TargetPlan *cli_timed_target(const Invocation *invocation, const char *command,
                                   RigRequest *request);

#endif
