/* What a compiled kernel uses, as its compiler recorded it. */
#ifndef BUILD_RESOURCES_H
#define BUILD_RESOURCES_H

#include "base/text.h"
#include "jit/compiler.h"

/* Counted from the machine code, for each thread. */
typedef struct Resources {
    int registers; /* vector registers; where accumulators are apart, the larger of the two counts
                    */
    int scalar_registers;
    int spilled_registers;
    int spilled_scalar_registers; /* into lanes of vector registers, not to memory */
    int scratch_bytes;
} Resources;

/* From an AMD object's metadata, or from ptxas's log. False if the record is missing. */
bool build_read_resources(ckrt_api api, const ckrt_object *object, Resources *resources);

/* What a CU sets aside for one kernel of an object: registers for a lane or a wave, and static LDS
 * for a workgroup. */
typedef struct Footprint {
    int registers, scalar_registers, lds_bytes;
} Footprint;

/* False if the object has no such kernel. */
bool build_read_footprint(ckrt_api api, const ckrt_object *object, const char *kernel,
                          Footprint *footprint);

/* Appends the lines of a successful compile's log that are not such routine figures. */
void build_read_remarks(const char *log, Text *remarks);

#endif
