#include "cli/sweep_flags.h"

#include "sweep/report.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TIMEOUT_SECONDS = 1000000 };

void flag_take_html(Invocation *invocation, const char *value) {
    invocation->html = value;
}

void flag_take_junit(Invocation *invocation, const char *value) {
    invocation->junit = value;
}

void flag_take_baseline(Invocation *invocation, const char *value) {
    invocation->baseline = value;
}

void flag_take_slack(Invocation *invocation, const char *value) {
    char *end = NULL;
    double *slack = ARENA_NEW(invocation->arena, double, 1);
    *slack = strtod(value, &end);
    invocation->slack = slack;
    if (end == value || (*end && strcmp(end, "%") != 0) || !(*slack >= 0 && *slack <= 1e6)) {
        diag_error(invocation->diag, NOWHERE, "--slack takes a percentage, such as 2.5; not '%s'",
                   value);
    }
}

void flag_take_time(Invocation *invocation, const char *value) {
    (void)value;
    invocation->timed = true;
}

void flag_take_shard(Invocation *invocation, const char *value) {
    char *end = NULL;
    const long shard = strtol(value, &end, 10);
    const long shards = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || shard < 1 || shard > shards || shards > REPORT_MAX_SHARDS) {
        diag_error(invocation->diag, NOWHERE,
                   "--shard takes I/N, such as 1/4, with I from 1 to N and N at most %d; not '%s'",
                   REPORT_MAX_SHARDS, value);
        return;
    }
    invocation->shard = (int)shard;
    invocation->shards = (int)shards;
}

void flag_take_timeout(Invocation *invocation, const char *value) {
    char *end = NULL;
    const long seconds = strtol(value, &end, 10);
    if (*end || seconds < 1 || seconds > MAX_TIMEOUT_SECONDS) {
        diag_error(invocation->diag, NOWHERE, "--timeout takes seconds, from 1 to %d; not '%s'",
                   MAX_TIMEOUT_SECONDS, value);
        return;
    }
    invocation->timeout = (int)seconds;
}

void flag_take_journal(Invocation *invocation, const char *value) {
    invocation->journal = value;
}

void flag_take_restart(Invocation *invocation, const char *value) {
    (void)value;
    invocation->restart = true;
}
