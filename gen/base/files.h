/* Whole files and folders. Each call returns 0 or an errno value, for strerror(). */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

#define FILES_NO_LIMIT SIZE_MAX

/* Appends a file's bytes; a pipe will do. EFBIG if it holds more than `limit_bytes`. */
int files_read(const char *path, size_t limit_bytes, Text *contents);

/* Appends a file's first bytes, at most `most_bytes` of them. */
int files_read_opening(const char *path, size_t most_bytes, Text *opening);

/* Whether a regular file holds exactly these bytes. */
bool files_equal(const char *path, const void *bytes, size_t size);

/* Makes a folder and the missing ones above it. */
int files_make_folders(const char *path);

/* Writes in place, so a failure can leave part of the file. */
int files_write(const char *path, const void *bytes, size_t size);

/* An absolute path to the same place, with no link, "." or "..". The place need not exist. A link
 * to a descriptor, as /dev/stdout is, is followed no further than that descriptor. */
const char *files_resolve(Arena *arena, const char *path);

/* The descriptor of this process that a path names, as /dev/stdout names 1; otherwise -1. */
int files_descriptor(const char *path);

/* Whether the path leads to a descriptor, a pipe or a character device. Those are only added to. */
bool files_is_stream(const char *path);

/* Opens a stream for writing after what it holds. Returns a new descriptor, or -1 with errno. */
int files_open_stream(const char *path);

/* Writes under a temporary name and renames, so the file is the old one or the new one. It keeps
 * its permissions, and a link to it stays one. A stream is added to. The folder must exist. */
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
