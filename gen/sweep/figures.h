/* An entry's figures: modelled, counted from machine code, and measured. */
#ifndef SWEEP_FIGURES_H
#define SWEEP_FIGURES_H

#include "bench/benchmark.h"
#include "sweep/sweep.h"

/* The shape at which speed is stated, and the kernel that runs it. */
typedef struct Yardstick {
    bool found;
    Case test;
    double flops;
    uint32_t operation;
    Timing timing;
} Yardstick;

/* Takes the first that the unit accepts of: the request's first shape, the largest of the
 * operation's, and 4096 cubed. */
Yardstick figures_model(const SuiteRequest *request, const TargetPlan *plan, Unit unit,
                        uint32_t cus, Entry *entry);

void figures_count(const ContextRequest *request, const DeviceContext *context, uint32_t kernel,
                   Entry *entry);

/* On a GPU, or in cksim's timing model. A failure has been reported. */
Status figures_time(const ContextRequest *request, DeviceContext *context,
                    const Yardstick *yardstick, Entry *entry);

#endif
