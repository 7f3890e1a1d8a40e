/* For the table of flags: those of sweeps and their reports. */
#ifndef CLI_SWEEP_FLAGS_H
#define CLI_SWEEP_FLAGS_H

#include "cli/cli.h"

void flag_take_html(Invocation *invocation, const char *value);
void flag_take_junit(Invocation *invocation, const char *value);
void flag_take_baseline(Invocation *invocation, const char *value);
void flag_take_slack(Invocation *invocation, const char *value);
void flag_take_time(Invocation *invocation, const char *value);
void flag_take_shard(Invocation *invocation, const char *value);
void flag_take_timeout(Invocation *invocation, const char *value);
void flag_take_journal(Invocation *invocation, const char *value);
void flag_take_restart(Invocation *invocation, const char *value);

#endif
