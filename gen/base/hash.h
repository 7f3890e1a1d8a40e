/* FNV-1a. Kernels' names and the halves of the timing model's rows depend on its values. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* Adds bytes to a hash, which starts as HASH_START. */
static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; ++i) {
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
    }
    return hash;
}

#endif
