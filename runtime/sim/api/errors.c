#include "api/state.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local sim_error current;
static _Thread_local sim_error last;
static _Thread_local hipError_t unread;
static _Thread_local bool announced;

sim_error *sim_api_error(void) {
    return &current;
}

bool sim_api_is_verbose(void) {
    const char *setting = getenv("CKSIM_VERBOSE");
    return setting && strcmp(setting, "1") == 0;
}

void sim_api_print_report(void) {
    fprintf(stderr, "cksim: %s: %s\n", hipGetErrorName(last.status), last.text);
}

bool sim_api_announce(void) {
    announced = true;
    return false;
}

hipError_t sim_api_finish(bool succeeded) {
    if (succeeded) {
        return hipSuccess;
    }
    last = current;
    unread = current.status;
    if (announced || sim_api_is_verbose()) {
        sim_api_print_report();
    }
    announced = false;
    return current.status;
}

hipError_t sim_api_refuse(hipError_t status, const char *format, ...) {
    current.status = status;
    current.text[0] = '\0';
    va_list list;
    va_start(list, format);
    sim_error_add_list(&current, format, list);
    va_end(list);
    return sim_api_finish(false);
}

const char *cksim_last_report(void) {
    return last.text;
}

hipError_t hipPeekAtLastError(void) {
    return unread;
}

hipError_t hipGetLastError(void) {
    const hipError_t status = unread;
    unread = hipSuccess;
    return status;
}

#define ROW(name, value, meaning) {name, #name, meaning},
static const struct {
    hipError_t status;
    const char *name, *meaning;
} statuses[] = {SIM_STATUSES(ROW)};

const char *hipGetErrorName(hipError_t status) {
    for (size_t i = 0; i < SIM_COUNT(statuses); ++i) {
        if (statuses[i].status == status) {
            return statuses[i].name;
        }
    }
    return "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t status) {
    for (size_t i = 0; i < SIM_COUNT(statuses); ++i) {
        if (statuses[i].status == status) {
            return statuses[i].meaning;
        }
    }
    return "unknown error";
}
