/* Finds the code objects in what a program hands to hipModuleLoadData. */
#ifndef SIM_OBJECT_IMAGE_H
#define SIM_OBJECT_IMAGE_H

#include "core/error.h"
#include "core/reader.h"

/* HIP passes an image without its size. With this, the image's own headers are believed as far
 * as the process's memory can be read. */
#define SIM_UNKNOWN_BYTES UINT64_MAX

/* `elf` lives only during the call. Returning false stops the search, and says that the error is
 * set. */
typedef bool sim_image_visitor(void *context, sim_reader elf, sim_error *error);

/* `image` is a bare ELF file, a clang offload bundle, compressed or not, or a host program or
 * library that holds such bundles. */
bool sim_image_visit(const void *image, uint64_t bytes, sim_image_visitor *visit, void *context,
                     sim_error *error);

#endif
