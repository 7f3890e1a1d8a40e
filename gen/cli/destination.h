/* The single files that commands write. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "base/text.h"
#include "cli/cli.h"

/* Refuses, before the work starts, a path whose folder is missing or read-only, or that is one of
 * the command's operands. NULL is fine. */
bool cli_check_destination(const Invocation *invocation, const char *path);

/* The same for --json, --junit and --html. One that is taken for a switch swallows the next word,
 * so a report replaces only a file that looks like one. */
bool cli_check_report_files(const Invocation *invocation);

/* Writes the file atomically, and frees the text. Returns `status`, unless that is STATUS_DONE and
 * the writing fails. */
Status cli_deliver(const Invocation *invocation, const char *path, Text *contents, Status status);

#endif
