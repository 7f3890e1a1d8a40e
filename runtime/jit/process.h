/* Files, and the processes that compilers run as. */
#ifndef CKRT_JIT_PROCESS_H
#define CKRT_JIT_PROCESS_H

#include "driver/system.h"

/* These two return 0 or an errno value. What is read is followed by a NUL; the caller frees it. */
int ckrt_read_file_at(int folder, const char *name, char **bytes, size_t *size);
int ckrt_write_all(int file, const void *bytes, size_t size);

/* A private temporary folder, in which a program's input, output and log are kept. */
typedef struct ckrt_scratch {
    char path[CKRT_PATH_BYTES];
    int folder;
} ckrt_scratch;

/* CKRT_COMPILE_FAILED, with a sentence that names the folder for temporary files and its trouble.
 */
ckrt_status ckrt_scratch_refuse(const char *trouble);

ckrt_status ckrt_scratch_open(ckrt_scratch *scratch);
void ckrt_scratch_close(ckrt_scratch *scratch);
ckrt_status ckrt_scratch_write(const ckrt_scratch *scratch, const char *name, const char *text);

/* Runs the program at the path argv[0], with no shell, and waits for it. All that it prints goes to
 * `*log`, which the caller frees whatever the status. CKRT_NO_COMPILER if it cannot start, and
 * CKRT_COMPILE_FAILED if it fails. */
ckrt_status ckrt_scratch_run(const ckrt_scratch *scratch, const char *const *argv, char **log);

#endif
