/* What ckrt needs of the operating system: shared libraries, files and processes. */
#ifndef CKRT_SYSTEM_H
#define CKRT_SYSTEM_H

#include "ckrt_device.h"

enum { CKRT_PATH_BYTES = 4096 };

/* NULL where the variable is unset or empty, or the program is privileged. */
const char *ckrt_environment(const char *name);
/* The folder of ROCm or of CUDA: the one that the environment names, else the usual one. */
const char *ckrt_vendor_root(ckrt_api api);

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

/* These two return 0 or an errno value. What is read is followed by a NUL; the caller frees it. */
int ckrt_read_file_at(int folder, const char *name, char **bytes, size_t *size);
int ckrt_write_all(int file, const void *bytes, size_t size);

/* A private temporary folder, in which a program's input, output and log are kept. */
typedef struct ckrt_scratch {
    char path[CKRT_PATH_BYTES];
    int folder;
} ckrt_scratch;

ckrt_status ckrt_scratch_open(ckrt_scratch *scratch);
void ckrt_scratch_close(ckrt_scratch *scratch);
ckrt_status ckrt_scratch_write(const ckrt_scratch *scratch, const char *name, const char *text);

/* Runs the program at the path argv[0], with no shell, and waits for it. All that it prints goes to
 * `*log`, which the caller frees whatever the status. CKRT_NO_COMPILER if it cannot start, and
 * CKRT_COMPILE_FAILED if it fails. */
ckrt_status ckrt_scratch_run(const ckrt_scratch *scratch, const char *const *argv, char **log);

#endif
