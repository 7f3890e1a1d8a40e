/* Code objects, as a driver loads them. */
#ifndef CKRT_DRIVER_OBJECT_H
#define CKRT_DRIVER_OBJECT_H

#include "driver/device.h"

/* A bare ELF file, and what its compiler printed. Starts as {0}. */
typedef struct ckrt_object {
    void *bytes;
    size_t size;
    char *ptx; /* for later NVIDIA chips, if the arch has any; else NULL */
    char *log;
    bool obstructed; /* compiling failed because of the machine; the log's last line says how */
} ckrt_object;

/* Copies in an ELF file, or the GPU's part of a clang offload bundle. A file that is cut short is
 * refused, since drivers are handed an object without its size. */
ckrt_status ckrt_object_take(ckrt_object *object, const void *bytes, size_t size);
/* The oldest release of the driver that loads it, in the form of ckrt_device's; 0 if any will do.
 */
int ckrt_object_needs(const ckrt_object *object);
/* The same for PTX. */
int ckrt_ptx_needs(const char *ptx);
const char *ckrt_object_log(const ckrt_object *object);
void ckrt_object_free(ckrt_object *object);

#endif
