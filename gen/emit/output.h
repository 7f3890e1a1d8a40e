/* One change to an output folder. Files wait in a hidden folder inside it, and take their names
 * only when all have been written. Paths are relative to the folder.
 *
 * After the first error, which is reported, every call does nothing, and output_commit() fails. */
#ifndef EMIT_OUTPUT_H
#define EMIT_OUTPUT_H

#include "emit/claims.h"
#include "emit/ledger.h"

typedef struct Output Output;
typedef struct OutputFile OutputFile;

typedef enum OutputMode {
    OUTPUT_WRITE,
    OUTPUT_CHECK,    /* changes nothing, and reports each file that writing would make, change or
                        remove */
    OUTPUT_REHEARSE, /* changes nothing, and reports what writing would refuse */
} OutputMode;

/* Makes the folder, and waits for any other run that is writing there. Never NULL. */
Output *output_begin(const char *folder, const char *library, OutputMode mode, Claims *claims);
bool output_failed(const Output *output);

/* The files that it has been given so far. */
const PathList *output_paths(const Output *output);
/* Whether a file that ckgen did not write lies there, so that writing would be refused. */
bool output_is_taken(Output *output, const char *path);

void output_put(Output *output, const char *path, const void *bytes, size_t size);
/* For a text that may quote ckgen's command line. The paths in that depend on where the command
 * ran, so a check lets another stand in its place. `command` may be NULL. */
void output_put_quoting(Output *output, const char *path, const Text *text, const char *command);

/* For a file too large to hold. The end of the output closes it, unless the caller has. */
OutputFile *output_open(Output *output, const char *path);
const char *output_path_of(const OutputFile *file);
void output_append(OutputFile *file, const void *bytes, size_t size);
void output_close(OutputFile *file);

/* Either of these ends the output, and frees it. A commit leaves alone the files that have not
 * changed, and removes those that the library's last run made and this one did not. After a check
 * that found a difference, its status is STATUS_WRONG. */
Status output_commit(Output *output);
void output_abandon(Output *output);

#endif
