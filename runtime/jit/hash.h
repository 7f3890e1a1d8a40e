/* SHA-256. ckrt_hash() is its first eight bytes, so `sha256sum` confirms either. */
#ifndef CKRT_JIT_HASH_H
#define CKRT_JIT_HASH_H

#include <stddef.h>
#include <stdint.h>

enum { CKRT_DIGEST_TEXT_BYTES = 65 };

typedef struct ckrt_digest {
    unsigned char bytes[32];
} ckrt_digest;

typedef struct ckrt_hasher {
    uint32_t state[8];
    unsigned char block[64];
    uint64_t size;
} ckrt_hasher;

ckrt_hasher ckrt_hasher_start(void);
void ckrt_hasher_add(ckrt_hasher *hasher, const void *bytes, size_t size);
/* With its NUL, so that neighbouring strings cannot run together. */
void ckrt_hasher_add_string(ckrt_hasher *hasher, const char *string);
ckrt_digest ckrt_hasher_finish(ckrt_hasher *hasher);

uint64_t ckrt_hash(const void *bytes, size_t size);
ckrt_digest ckrt_sha256(const void *bytes, size_t size);
/* In lower-case hexadecimal. */
void ckrt_digest_spell(const ckrt_digest *digest, char text[CKRT_DIGEST_TEXT_BYTES]);

#endif
