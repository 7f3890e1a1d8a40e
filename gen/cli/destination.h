/* The files that a command line names. emit/claims.h has the rule for them. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "cli/commands.h"

/* Claims what the operands and flags name, but for -o and run's arrays, which their commands
 * claim. False after errors. */
bool cli_claim_files(const Invocation *invocation, const Command *command);

/* Writes a claimed file atomically, and frees the text. Returns `status`, unless that is
 * STATUS_DONE and the writing fails. */
Status cli_deliver(const Invocation *invocation, const char *path, Text *contents, Status status);

#endif
