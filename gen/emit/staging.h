/* A locked folder, and the files that wait in a hidden folder inside it until all can take their
 * places. Each call that returns an int gives 0 or an errno value. */
#ifndef EMIT_STAGING_H
#define EMIT_STAGING_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct StagedFile {
    const char *path;  /* where it waits */
    const char *place; /* where it goes, past any link */
    bool is_outside;   /* it waits beside its place, which is on another file system */
} StagedFile;

typedef struct Staging {
    Arena arena;
    const char *folder;
    const char *hidden; /* NULL unless files can be staged */
    int lock;
    size_t name_count;
    StagedFile *files;
    size_t file_count;
    const char **new_folders; /* that this run made, outermost first */
    size_t new_folder_count;
} Staging;

/* Waits for any other run that is writing in the folder. Without `writes` it changes nothing, and
 * the folder need not exist. staging_end() follows, even after an error. */
int staging_begin(Staging *staging, const char *folder, bool writes);

/* A name in the hidden folder, for the caller to write to. */
const char *staging_new_path(Staging *staging);
/* Says where such a file is to go, and makes the folders for that. */
int staging_aim(Staging *staging, const char *staged, const char *final);

/* Copies each file that cannot be renamed into its place to where it can be. */
int staging_bring_near(Staging *staging);
/* Renames them all, in the order in which they were aimed. */
int staging_rename(Staging *staging);
/* Removes whatever still waits. */
void staging_clear(Staging *staging);

/* Clears and unlocks. After a failure, it also removes the folders that it made. */
void staging_end(Staging *staging, bool failed);

#endif
