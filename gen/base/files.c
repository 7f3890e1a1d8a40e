#define _XOPEN_SOURCE 700
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16, MAX_LINKS = 40, OPEN_FOLDERS = 16 };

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

int files_read_opening(const char *path, size_t most_bytes, Text *opening) {
    const size_t start = opening->size;
    const int error = files_read(path, most_bytes, opening);
    if (error == EFBIG) {
        text_resize(opening, start + most_bytes);
    }
    return error == EFBIG ? 0 : error;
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

/* Linux shows each process's descriptors as links in /proc/PID/fd. */
static bool is_descriptor(const char *place) {
    int size = 0;
    return sscanf(place, "/proc/%*[0-9]/fd/%*[0-9]%n", &size) == 0 && size > 0 && !place[size];
}

/* NULL for what is no link. */
static const char *target_of(Arena *arena, const char *place) {
    struct stat status;
    if (lstat(place, &status) != 0 || !S_ISLNK(status.st_mode)) {
        return NULL;
    }
    char *target = ARENA_NEW(arena, char, PATH_MAX);
    return readlink(place, target, PATH_MAX - 1) > 0 ? target : NULL;
}

/* realpath() would fail on a file that is still to be made, or a link to one. */
static const char *resolve_from(Arena *arena, const char *folder, const char *path, int *links) {
    const char *place = path[0] == '/' ? "/" : folder;
    for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
        const char *name = arena_copy(arena, path, strcspn(path, "/"));
        path += strlen(name);
        if (strcmp(name, "..") == 0) {
            place = files_folder_of(arena, place);
        } else if (strcmp(name, ".") != 0) {
            const char *next = files_join(arena, place, name);
            const char *target = !*path && is_descriptor(next) ? NULL : target_of(arena, next);
            place =
                target && ++*links <= MAX_LINKS ? resolve_from(arena, place, target, links) : next;
        }
    }
    return place;
}

const char *files_resolve(Arena *arena, const char *path) {
    char here[PATH_MAX];
    int links = 0;
    /* Either of these paths fails when it is used. */
    if (strlen(path) >= PATH_MAX || (path[0] != '/' && !getcwd(here, sizeof here))) {
        return path;
    }
    return resolve_from(arena, path[0] == '/' ? "/" : arena_copy(arena, here, strlen(here)), path,
                        &links);
}

int files_descriptor(const char *path) {
    Arena arena = {0};
    const char *place = files_resolve(&arena, path);
    const bool is_ours =
        is_descriptor(place) &&
        strcmp(files_folder_of(&arena, place), files_resolve(&arena, "/proc/self/fd")) == 0;
    const int descriptor = is_ours ? (int)strtol(strrchr(place, '/') + 1, NULL, 10) : -1;
    arena_free(&arena);
    return descriptor;
}

bool files_is_stream(const char *path) {
    Arena arena = {0};
    struct stat status;
    const bool is =
        is_descriptor(files_resolve(&arena, path)) ||
        (stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode)));
    arena_free(&arena);
    return is;
}

/* Opening one of our descriptors by name would give it a second offset, and the two would write
 * over each other. */
int files_open_stream(const char *path) {
    const int descriptor = files_descriptor(path);
    fflush(stdout);
    return descriptor >= 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0)
                           : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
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
    if (files_is_stream(path)) {
        const int file = files_open_stream(path);
        return file < 0 ? errno : write_and_close(file, bytes, size);
    }
    Arena arena = {0};
    const int error = replace(files_resolve(&arena, path), bytes, size);
    arena_free(&arena);
    return error;
}

/* An entry that stays keeps the root from going, so only the root's result counts. */
static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    return remove(path) != 0 && walk->level == 0 ? -1 : 0;
}

int files_remove_tree(const char *path) {
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 ? 0 : errno;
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
