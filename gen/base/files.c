#define _XOPEN_SOURCE 700
#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16 };

static ssize_t read_some(int file, void *bytes, size_t size) {
    ssize_t got = read(file, bytes, size);
    while (got < 0 && errno == EINTR) {
        got = read(file, bytes, size);
    }
    return got;
}

static int read_to_end(int file, size_t limit_bytes, Text *contents) {
    for (size_t total = 0; total <= limit_bytes;) {
        text_reserve(contents, CHUNK_BYTES);
        const ssize_t got = read_some(file, contents->bytes + contents->size, CHUNK_BYTES);
        if (got <= 0) {
            return got < 0 ? errno : 0;
        }
        text_resize(contents, contents->size + (size_t)got);
        total += (size_t)got;
    }
    return EFBIG;
}

int files_read(const char *path, size_t limit_bytes, Text *contents) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno;
    }
    const int error = read_to_end(file, limit_bytes, contents);
    close(file);
    return error;
}

static bool continues_with(int file, const char *bytes, size_t size) {
    char chunk[CHUNK_BYTES];
    while (size > 0) {
        const ssize_t got = read_some(file, chunk, size < sizeof chunk ? size : sizeof chunk);
        if (got <= 0 || memcmp(chunk, bytes, (size_t)got) != 0) {
            return false;
        }
        bytes += got;
        size -= (size_t)got;
    }
    return true;
}

bool files_equal(const char *path, const void *bytes, size_t size) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    struct stat status;
    const bool equal = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                       (size_t)status.st_size == size && continues_with(file, bytes, size);
    close(file);
    return equal;
}

static int make_folder(const char *path) {
    if (mkdir(path, 0777) == 0) {
        return 0;
    }
    const int error = errno;
    struct stat status;
    if (stat(path, &status) != 0) {
        return error;
    }
    return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

int files_make_folders(const char *path) {
    int error = make_folder(path);
    if (error != ENOENT) {
        return error;
    }
    Text prefix = {0};
    error = 0;
    for (const char *c = path; *c && !error; ++c) {
        if (*c == '/' && c > path) {
            error = make_folder(text_string(&prefix));
        }
        text_add_char(&prefix, *c);
    }
    text_free(&prefix);
    return error ? error : make_folder(path);
}

static int write_and_close(int file, const char *bytes, size_t size) {
    int error = 0;
    while (size > 0 && !error) {
        const ssize_t put = write(file, bytes, size);
        if (put >= 0) {
            bytes += put;
            size -= (size_t)put;
        } else if (errno != EINTR) {
            error = errno;
        }
    }
    return close(file) != 0 && !error ? errno : error;
}

int files_write(const char *path, const void *bytes, size_t size) {
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return file < 0 ? errno : write_and_close(file, bytes, size);
}

/* Not mkstemp(), whose files ignore the umask and are private. */
static int create_beside(const char *path, Text *name) {
    for (unsigned attempt = 0;; ++attempt) {
        text_clear(name);
        text_format(name, "%s.%ld-%u.tmp", path, (long)getpid(), attempt);
        const int file = open(text_string(name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST) {
            return file;
        }
    }
}

bool files_is_replaceable(const char *path) {
    struct stat status;
    const bool names_stream =
        strncmp(path, "/dev/std", strlen("/dev/std")) == 0 || strstr(path, "/fd/") != NULL;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           !(names_stream && lstat(path, &status) == 0 && S_ISLNK(status.st_mode));
}

static int replace(const char *path, const void *bytes, size_t size) {
    Text name = {0};
    struct stat old;
    const int file = create_beside(path, &name);
    if (file >= 0 && stat(path, &old) == 0) {
        fchmod(file, old.st_mode & 0777);
    }
    int error = file < 0 ? errno : write_and_close(file, bytes, size);
    if (!error && rename(text_string(&name), path) != 0) {
        error = errno;
    }
    if (error && file >= 0) {
        unlink(text_string(&name));
    }
    text_free(&name);
    return error;
}

int files_write_atomic(const char *path, const void *bytes, size_t size) {
    struct stat status;
    char real[PATH_MAX];
    if (lstat(path, &status) != 0) {
        return replace(path, bytes, size);
    }
    return files_is_replaceable(path) && realpath(path, real) ? replace(real, bytes, size)
                                                              : files_write(path, bytes, size);
}

static int remove_entry(int parent, const char *name) {
    const int file = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) {
        return unlinkat(parent, name, 0) == 0 ? 0 : errno;
    }
    DIR *folder = fdopendir(file);
    if (!folder) {
        const int error = errno;
        close(file);
        return error;
    }
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            remove_entry(file, entry->d_name);
        }
    }
    closedir(folder);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0 ? 0 : errno;
}

int files_remove_tree(const char *path) {
    return remove_entry(AT_FDCWD, path);
}

const char *files_folder_of(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash) {
        return ".";
    }
    return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

const char *files_join(Arena *arena, const char *folder, const char *path) {
    size_t size = strlen(folder);
    while (size > 0 && folder[size - 1] == '/') {
        --size;
    }
    return arena_format(arena, "%.*s/%s", (int)size, folder, path);
}

const char *files_own_program(Arena *arena, const char *name) {
    char path[PATH_MAX];
    const ssize_t size = readlink("/proc/self/exe", path, sizeof path);
    return size > 0 ? arena_copy(arena, path, (size_t)size) : name;
}
