/* The environment, paths and shared libraries, and where the vendors install theirs. */
#ifndef CKRT_DRIVER_SYSTEM_H
#define CKRT_DRIVER_SYSTEM_H

#include "driver/device.h"

enum { CKRT_PATH_BYTES = 4096 };

/* NULL where the variable is unset or empty, or the program is privileged. */
const char *ckrt_environment(const char *name);

/* False if it is too long. */
bool ckrt_path(char path[CKRT_PATH_BYTES], const char *format, ...) CKRT_PRINTF_LIKE(2, 3);
const char *ckrt_base_name(const char *path);

/* Adds to a string in a buffer of `size` bytes, as far as there is room. */
void ckrt_append(char *text, size_t size, const char *format, ...) CKRT_PRINTF_LIKE(3, 4);

/* A function of a shared library, and the place of its pointer in a struct. */
typedef struct ckrt_import {
    const char *name;
    size_t offset;
} ckrt_import;

ckrt_function ckrt_find_function(void *library, const char *name);
/* Returns the name of an import that the library lacks, or NULL. */
const char *ckrt_bind(void *library, const ckrt_import *imports, size_t count, void *calls);
/* The file that a function of the library comes from, or "". */
const char *ckrt_library_file(void *library, const char *function);

/* Installations of ROCm and CUDA. */

/* The vendor's folder that the environment names, or NULL; and the usual one. */
const char *ckrt_named_root(ckrt_api api);
const char *ckrt_usual_root(ckrt_api api);

/* It is offered paths, which need not exist, until it returns true. So then does the search. */
typedef bool ckrt_taker(const char *path, void *context);
/* Offers ROOT, ROOT/core, each ROOT/core-X.Y and each ROOT-X.Y, newer ones first. A root of NULL
 * has none. */
bool ckrt_each_installation(const char *root, ckrt_taker *take, void *context);
/* Offers `name` in the folder of `file`, and then in the folder of what that links to. */
bool ckrt_each_beside(const char *file, const char *name, ckrt_taker *take, void *context);

bool ckrt_is_loaded(const char *library);
/* The file of the libamdhip64 that the process has loaded, whatever its version or suffix. */
bool ckrt_find_hip_runtime(char path[CKRT_PATH_BYTES]);
/* `refusal` if the library is a HIP runtime and the process has another. Neither would know the
 * other's memory or streams. */
ckrt_status ckrt_refuse_second_runtime(const char *library, ckrt_status refusal);

#endif
