/* One pass over one case: its operands on the device, and the judgement of what a launch left. */
#ifndef CHECK_TRIAL_H
#define CHECK_TRIAL_H

#include "check/buffer.h"
#include "check/cases.h"
#include "check/rig.h"

typedef enum Verdict {
    VERDICT_RIGHT,
    VERDICT_WRONG,         /* a wrong result, a stray write, or a launch that failed */
    VERDICT_NO_MEMORY,     /* the device cannot hold the case */
    VERDICT_DEVICE_FAILED, /* outside a launch */
} Verdict;

typedef struct TrialSpec {
    uint32_t operation;
    uint32_t kernel;
    bool dispatched; /* launches through dispatch, which is known to pick `kernel` */
    Case test;
    Pass pass;
    /* Multiplications that cksim may spend, or on a GPU the reference in the random pass. */
    double budget;
} TrialSpec;

/* It points into itself, so it must not move. */
typedef struct Trial {
    Rig *rig;
    Arena *arena;
    TrialSpec spec;
    const Problem *problem;
    Data data;
    Sample sample;
    Buffer buffers[CKRT_MAX_OPERANDS];
    ckrt_problem call;
    double error_rate;   /* starts as reference_error_rate() */
    const char *message; /* for any verdict but VERDICT_RIGHT */
} Trial;

/* Writes the inputs and poisons C. The data depends only on the shape and the pass. Whatever the
 * verdict, trial_end() must follow. */
Verdict trial_begin(Trial *trial, Rig *rig, Arena *arena, const TrialSpec *spec);
void trial_end(Trial *trial);

/* Poisons C again, for another launch. */
Verdict trial_reset(Trial *trial);
/* Runs spec.kernel, and waits for it. */
Verdict trial_launch(Trial *trial);
/* C is right, and nothing around it has changed. */
Verdict trial_check_output(Trial *trial);
/* The inputs, and all around them, are as they were. */
Verdict trial_check_inputs(Trial *trial);

/* All of the above, from trial_begin() to trial_end(). */
Verdict trial_run(Trial *trial, Rig *rig, Arena *arena, const TrialSpec *spec);

#endif
