/* Reads and writes whole files. */
#define _GNU_SOURCE 1
#include "jit/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
