/* Reads AMD code objects through cksim, and words what it finds. */
#ifndef DEVICE_INSPECT_H
#define DEVICE_INSPECT_H

#include "base/diag.h"
#include "base/json.h"
#include "sim/cksim_inspect.h"

typedef struct InspectRequest {
    Arena *arena;
    Diagnostics *diag;
    const char *program; /* argv[0], which helps to find cksim */
    const char *path;    /* what errors call the image */
    const void *image;
    size_t bytes;
    const char *archs;  /* a list with commas; NULL for all */
    const char *kernel; /* a name, or a shell's pattern; NULL for all */
} InspectRequest;

typedef struct Inspection {
    Status status; /* errors have been reported */
    cksim_kernel_facts *kernels;
    size_t count;
    size_t passed_over; /* by `archs` and `kernel` */
} Inspection;

Inspection inspect_image(const InspectRequest *request);

/* Instructions other than matrix ones for each 16 matrix cycles; NaN if it has none. */
double inspect_overhead(const cksim_loop *loop);

void inspect_describe(const cksim_kernel_facts *kernel, Text *text);
/* Writes members into an open object. */
void inspect_json(const cksim_kernel_facts *kernel, Json *json);

#endif
