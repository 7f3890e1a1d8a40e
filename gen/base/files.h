/* Whole files and folders. Each call returns 0 or an errno value, for strerror(). */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

#define FILES_NO_LIMIT SIZE_MAX

/* Appends a file's bytes; a pipe will do. EFBIG if it holds more than `limit_bytes`. */
int files_read(const char *path, size_t limit_bytes, Text *contents);

/* Whether a regular file holds exactly these bytes. */
bool files_equal(const char *path, const void *bytes, size_t size);

/* Makes a folder and the missing ones above it. */
int files_make_folders(const char *path);

/* Writes in place, so a failure can leave part of the file. */
int files_write(const char *path, const void *bytes, size_t size);

/* Whether the path leads to a regular file, other than through a descriptor, as /dev/stdout may. */
bool files_is_replaceable(const char *path);

/* Writes under a temporary name and renames, so the file is the old one or the new one. It keeps
 * its permissions, and a link to it stays one. What is not replaceable is written in place. The
 * folder must exist. */
int files_write_atomic(const char *path, const void *bytes, size_t size);

/* Removes a file, or a folder with all that it holds. Links are removed, never followed. */
int files_remove_tree(const char *path);

/* All but the last part of a path: "." for a bare name. */
const char *files_folder_of(Arena *arena, const char *path);

/* A path inside a folder, with one slash between the two. */
const char *files_join(Arena *arena, const char *folder, const char *path);

/* The running program's file, where the system tells; otherwise `name`, which is argv[0]. */
const char *files_own_program(Arena *arena, const char *name);

#endif
