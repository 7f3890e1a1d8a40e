/* Reads a file whose headers are not trusted. */
#ifndef CKRT_DRIVER_BYTES_H
#define CKRT_DRIVER_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct ckrt_bytes {
    const unsigned char *data;
    size_t size;
} ckrt_bytes;

static inline bool ckrt_bytes_hold(ckrt_bytes whole, uint64_t offset, uint64_t size) {
    return offset <= whole.size && size <= whole.size - offset;
}

static inline bool ckrt_bytes_read(ckrt_bytes whole, uint64_t offset, void *into, size_t size) {
    if (!ckrt_bytes_hold(whole, offset, size)) {
        return false;
    }
    memcpy(into, whole.data + offset, size);
    return true;
}

#endif
