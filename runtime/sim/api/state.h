/* What HIP's interface forces to be global: one device, its handles, and each thread's error. */
#ifndef SIM_API_STATE_H
#define SIM_API_STATE_H

#include "api/hip.h"
#include "exec/launch.h"

/* The error of the call in progress on this thread, to be passed to sim_api_finish(). */
sim_error *sim_api_error(void);
/* What a HIP call returns: success, or the status in sim_api_error(), which it records. */
hipError_t sim_api_finish(bool succeeded);
/* Records an error and returns its status. */
hipError_t sim_api_refuse(hipError_t status, const char *format, ...) SIM_PRINTF(2, 3);
/* With CKSIM_VERBOSE=1, every error is printed as it is returned. */
bool sim_api_is_verbose(void);
void sim_api_print_report(void);
/* Makes the call in progress print its error, since a program that was not written for cksim never
 * asks for the report. Returns false. */
bool sim_api_announce(void);
/* Refuses a NULL argument of the calling function. */
#define SIM_REFUSE_NULL(argument) \
    sim_api_refuse(hipErrorInvalidValue, "%s: `%s` is NULL", __func__, #argument)

/* These fail into sim_api_error(), as does every bool function here. A bad CKSIM_ variable makes
 * the first fail. */
bool sim_api_settings(sim_settings *settings);
bool sim_api_check_device(int device, sim_settings *settings);
sim_memory *sim_api_memory(void);
/* This thread's, by sim_counter. */
uint64_t *sim_api_counters(void);

typedef enum {
    SIM_HANDLE_MODULE,
    SIM_HANDLE_FUNCTION,
    SIM_HANDLE_STREAM,
    SIM_HANDLE_EVENT,
    SIM_HANDLE_GRAPH,
    SIM_HANDLE_GRAPH_INSTANCE,
} sim_handle;

/* Live handles are listed, so that a stale one is an error and not a crash. */
bool sim_handle_add(sim_handle kind, const void *handle);
bool sim_handle_check(sim_handle kind, const void *handle);
bool sim_handle_remove(sim_handle kind, const void *handle);
/* Zeroed memory, listed; NULL on failure. */
void *sim_handle_create(sim_handle kind, size_t bytes);

#endif
