/* One pass over one case: its operands on the device, and the judgement of what a launch left. */
#ifndef VERIFY_TRIAL_H
#define VERIFY_TRIAL_H

#include "verify/sample.h"
#include "verify/weights.h"

typedef enum Verdict {
    VERDICT_RIGHT,
    VERDICT_WRONG,         /* a wrong result, a stray write, or a launch that failed */
    VERDICT_NO_MEMORY,     /* the device cannot hold the case */
    VERDICT_DEVICE_FAILED, /* outside a launch */
} Verdict;

typedef struct TrialSpec {
    uint32_t operation;
    uint32_t kernel;
    bool dispatched;               /* launches through dispatch, which is known to pick `kernel` */
    const OperationPlan *stand_in; /* if not NULL, the problem that a peer is given in its place */
    Case test;
    Pass pass;
    /* Multiplications that cksim may spend, or on a GPU the reference in the random pass. */
    double budget;
    /* Many kernels will run. Outputs with the very bits of some that were right are then right too,
     * which is far quicker to see. */
    bool remembers;
    bool whole_scales; /* All scales are written, even those that the sample does not use. */
    Weights *weights;  /* if not NULL, B is kept there for the next case */
} TrialSpec;

/* It points into itself, so it must not move. */
typedef struct Trial {
    Arena *arena;
    TrialSpec spec;
    const Problem *problem;
    Data data;
    Sample sample;
    Stage stage;
    double error_rate;   /* starts as reference_error_rate() */
    const char *message; /* for any verdict but VERDICT_RIGHT */
    uint64_t *right_digests;
    size_t right_count;
} Trial;

/* Writes the inputs and poisons the outputs. Whatever the verdict, trial_end() must follow. */
Verdict trial_begin(Trial *trial, DeviceContext *context, Arena *arena, const TrialSpec *spec);
void trial_end(Trial *trial);

/* Poisons the outputs again, for another launch. */
Verdict trial_reset(Trial *trial);
/* Runs spec.kernel with a workspace of garbage, and waits for it. */
Verdict trial_launch(Trial *trial);
/* Only enqueues it again, on the device's stream. */
ckrt_status trial_enqueue(const Trial *trial);
/* The outputs are right, and nothing around them or the workspace has changed. */
Verdict trial_check_output(Trial *trial);
/* The inputs, and all around them, are as they were. */
Verdict trial_check_inputs(Trial *trial);

/* After a launch, makes the case's repeats. They alternate between two streams, and between plain
 * launches and replays of a graph, each stream with a workspace that the last launch left dirty. */
Verdict trial_repeat(Trial *trial);

/* A verdict as a status, with its message in ckrt_last_error(). */
ckrt_status trial_status(const Trial *trial, Verdict verdict);

/* All of the above, from trial_begin() to trial_end(). */
Verdict trial_run(Trial *trial, DeviceContext *context, Arena *arena, const TrialSpec *spec);

#endif
