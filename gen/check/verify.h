/* Tests a library's kernels and its dispatch against the reference. */
#ifndef CHECK_VERIFY_H
#define CHECK_VERIFY_H

#include "base/text.h"
#include "check/cases.h"
#include "check/data.h"
#include "check/rig.h"

typedef struct VerifyRequest {
    RigRequest rig;
    FILE *out;
    const char *kernel; /* if not NULL, only this one is tested, and dispatch is not */
    /* If there are any, they replace the kernels' own cases and the config's shapes. */
    const Shape *shapes;
    size_t shape_count;
    const char *with;       /* the rest of each such case, as case_parse() takes it; or NULL */
    bool whole;             /* runs and compares every tile, however long that takes */
    bool need_every_target; /* one that must be skipped is a failure */
    const char *command;    /* the start of the command that repeats a failure */
} VerifyRequest;

/* From best to worst. */
typedef enum Outcome { OUTCOME_SKIPPED, OUTCOME_PASSED, OUTCOME_FAILED } Outcome;

typedef struct CaseResult {
    Case test;
    uint32_t kernel;
    Outcome outcome;
    const char *message;       /* why it failed or was skipped */
    const char *command;       /* that repeats a failure */
    double shares[PASS_COUNT]; /* of C's elements that each pass compared */
} CaseResult;

/* The cases of one kernel, or those of one operation's dispatch. */
typedef struct Suite {
    const char *name;
    bool dispatched;
    uint32_t operation;
    CaseResult *cases;
    size_t case_count;
    Outcome outcome;
    const Counters *counters; /* over all of its launches; NULL unless simulated */
} Suite;

typedef struct TargetResult {
    const TargetPlan *plan;
    const BuiltTarget *built; /* NULL where nothing ran */
    const char *skipped;      /* why nothing ran */
    const char *device;
    bool simulated;
    Suite *suites;
    size_t suite_count;
} TargetResult;

typedef struct VerifyReport {
    const LibraryPlan *plan;
    TargetResult *targets; /* in the order of the plan's */
    Status status;
} VerifyReport;

/* Prints a line for each suite, and each failure in full. */
VerifyReport verify_library(const VerifyRequest *request);

#endif
