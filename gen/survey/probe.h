/* A probe is a small kernel that settles one fact about a device, or measures one figure. Calls
 * that fail leave a sentence in ckrt_last_error(). */
#ifndef SURVEY_PROBE_H
#define SURVEY_PROBE_H

#include "device/device.h"
#include "hw/instructions.h"
#include "template/template.h"

/* The instruction that a probe runs: one of 16 rows, or a wgmma. */
typedef struct ProbeMma {
    TypeId type; /* TYPE_FP8 is the target's own */
    Form form;
    bool wgmma;
    int k; /* 0 takes the deepest */
} ProbeMma;

/* Every probe's kernel has this name. */
#define PROBE_KERNEL "probe"

typedef struct ProbeRun ProbeRun;

typedef struct Probe {
    const char *name;
    const char *macro; /* of templates/survey/probes.tpl */
    ckrt_status (*run)(ProbeRun *run);
    bool (*suits)(const Target *target); /* NULL suits every target that has the instruction */
    const ProbeMma *mma;                 /* NULL if it runs none */
    uint32_t waves;                      /* of a workgroup; 0 means 1 */
    bool provokes;                       /* it does what cksim's checks report */
    bool overlaps;                       /* it may start before the last launch has ended */
    const char *unit;                    /* of a figure; NULL for a fact */
    size_t bytes;                        /* that a figure's kernel ranges over */
} Probe;

/* Each ends with a row that has no name. */
extern const Probe fact_probes[], matrix_probes[], figure_probes[];

/* These two are as templates/survey/probes.tpl has them. */
typedef struct ProbeArgument {
    void *in, *out;
    uint32_t steps, mask, workgroups, zero;
} ProbeArgument;

typedef struct ProbeOperands {
    uint32_t a[8], b[8], positions;
} ProbeOperands;

/* Starts with the members down to `device` set. */
struct ProbeRun {
    Arena *arena;
    const Probe *probe;
    const Target *target;
    Device *device;

    Instruction instruction; /* if the probe has one */
    void *module, *function;
    ProbeArgument argument;

    /* A fact holds unless the generator or cksim relies on something else. */
    const char *found, *expected;
    bool holds;
    double figure; /* 0 if the device cannot give it */
};

bool probe_suits(const Probe *probe, const Target *target);
uint32_t probe_threads(const Probe *probe, const Target *target);
/* NULL after an error in a template, which has been reported. */
const char *probe_source(Arena *arena, Templates *templates, const Probe *probe,
                         const Target *target);

/* Loads the code object, runs the probe, and frees what it took. */
ckrt_status probe_run(ProbeRun *run, const void *object);

/* What follows is for the probes themselves. */

/* Makes `in` a copy of `data`, or leaves it unwritten if that is NULL. `out` starts as zeros. */
ckrt_status probe_allocate(ProbeRun *run, const void *data, size_t in_bytes, size_t out_bytes);
/* Launches argument.workgroups. It suits stopwatch_capture(), with the run as the context. */
ckrt_status probe_enqueue(void *run, int index);
/* Allocates, launches, waits, and gives the words of `out`. NULL after a failure. */
const uint32_t *probe_launch(ProbeRun *run, uint32_t workgroups, const void *data, size_t in_bytes,
                             size_t out_words);
/* Sets a fact that holds if it is as expected. */
ckrt_status probe_conclude(ProbeRun *run, const char *found, const char *expected);

#endif
