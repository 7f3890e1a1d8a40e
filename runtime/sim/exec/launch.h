/* Runs a kernel to its end. */
#ifndef SIM_EXEC_LAUNCH_H
#define SIM_EXEC_LAUNCH_H

#include "exec/counters.h"
#include "object/module.h"

/* The simulated device, and how it is run. */
typedef struct {
    const sim_arch *arch;
    unsigned cus;
    unsigned threads;           /* of the host */
    uint64_t seed;              /* for the order of workgroups; 0 is the grid's order */
    uint64_t instruction_limit; /* for one workgroup; 0 leaves it to the count of CUs */
    uint32_t checks_off;        /* a bit for each sim_fault */
    bool portable;
    bool timing; /* launches are timed, and neither checked nor computed */
} sim_settings;

typedef struct {
    const sim_kernel *kernel;
    uint32_t groups[3];
    uint32_t threads[3]; /* in a workgroup */
    uint32_t dynamic_lds_bytes;
    /* The arguments: a pointer to each, or else all of them in the kernel's layout. */
    void *const *parameters;
    const void *packed;
    size_t packed_bytes;
    /* If not NULL, the only workgroups to run, by linear index. */
    const uint64_t *selection;
    size_t selection_count;
    uint64_t *counters;   /* if not NULL, by sim_counter; the launch adds to them */
    const sim_task *task; /* its place among the streams */
} sim_launch_request;

/* The bits of `checks_off` that the first `length` bytes of `name` stand for; 0 if none. */
uint32_t sim_checks_named(const char *name, size_t length);
/* Adds the names to a report, each after a comma. */
void sim_list_checks(sim_error *error);

/* Launches from several threads run side by side. */
bool sim_launch_run(const sim_settings *settings, sim_memory *memory,
                    const sim_launch_request *request, sim_error *error);

#endif
