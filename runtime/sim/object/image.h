/* Finds the code object in what a program hands to hipModuleLoadData. */
#ifndef SIM_OBJECT_IMAGE_H
#define SIM_OBJECT_IMAGE_H

#include "core/arch.h"
#include "core/error.h"
#include "core/reader.h"

/* HIP passes an image without its size. With this, the image's own headers are believed as far
 * as the process's memory can be read. */
#define SIM_UNKNOWN_BYTES UINT64_MAX

/* `image` is a bare ELF file or a clang offload bundle. From a bundle, `elf` gets the entry for
 * `arch`; with a NULL `arch`, the first for any simulated target. */
bool sim_image_find_elf(const void *image, uint64_t bytes, const sim_arch *arch, sim_reader *elf,
                        sim_error *error);

#endif
