/* Strings, shared libraries and files. */
#define _GNU_SOURCE 1
#include "ckrt_system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *ckrt_environment(const char *name) {
    const char *value = secure_getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

bool ckrt_path(char path[CKRT_PATH_BYTES], const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, CKRT_PATH_BYTES, format, arguments);
    va_end(arguments);
    return length >= 0 && length < CKRT_PATH_BYTES;
}

const char *ckrt_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

void ckrt_append(char *text, size_t size, const char *format, ...) {
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

ckrt_function ckrt_find_function(void *library, const char *name) {
    /* POSIX allows this conversion, but ISO C has no cast for it. */
    union {
        void *object;
        ckrt_function function;
    } address = {.object = dlsym(library, name)};
    return address.function;
}

const char *ckrt_bind(void *library, const ckrt_import *imports, size_t count, void *calls) {
    for (size_t i = 0; i < count; ++i) {
        ckrt_function function = ckrt_find_function(library, imports[i].name);
        if (function == NULL) {
            return imports[i].name;
        }
        memcpy((char *)calls + imports[i].offset, (const void *)&function, sizeof function);
    }
    return NULL;
}

const char *ckrt_library_file(void *library, const char *function) {
    Dl_info info;
    void *address = dlsym(library, function);
    return address != NULL && dladdr(address, &info) != 0 && info.dli_fname != NULL ? info.dli_fname
                                                                                    : "";
}

static int read_whole(int file, char **bytes, size_t *size) {
    struct stat about;
    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode)) {
        return EINVAL;
    }
    size_t capacity = (size_t)about.st_size;
    char *buffer = malloc(capacity + 1);
    if (buffer == NULL) {
        return ENOMEM;
    }
    size_t used = 0;
    while (used < capacity) {
        ssize_t count = read(file, buffer + used, capacity - used);
        if (count > 0) {
            used += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            free(buffer);
            return EIO;
        }
    }
    buffer[capacity] = '\0';
    *bytes = buffer;
    *size = capacity;
    return 0;
}

int ckrt_read_file_at(int folder, const char *name, char **bytes, size_t *size) {
    /* Without O_NONBLOCK, opening a FIFO would wait for ever. */
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return errno;
    }
    int error = read_whole(file, bytes, size);
    close(file);
    return error;
}

int ckrt_write_all(int file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, (const char *)bytes + done, size - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}
