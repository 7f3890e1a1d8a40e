#include "core/error.h"

#include <stdio.h>
#include <string.h>

void sim_error_add_list(sim_error *error, const char *format, va_list list) {
    const size_t used = strlen(error->text);
    vsnprintf(error->text + used, sizeof error->text - used, format, list);
}

void sim_error_add(sim_error *error, const char *format, ...) {
    va_list list;
    va_start(list, format);
    sim_error_add_list(error, format, list);
    va_end(list);
}

bool sim_fail(sim_error *error, hipError_t status, const char *format, ...) {
    error->status = status;
    error->text[0] = '\0';
    va_list list;
    va_start(list, format);
    sim_error_add_list(error, format, list);
    va_end(list);
    return false;
}

bool sim_fail_memory(sim_error *error) {
    return sim_fail(error, hipErrorOutOfMemory, "the host is out of memory");
}
