/* SHA-256, as FIPS 180-4 defines it. */
#include "jit/hash.h"

#include <string.h>

/* The first 32 bits of the fractions of the cube roots of the first 64 primes. */
static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static uint32_t rotate_right(uint32_t word, unsigned bits) {
    return word >> bits | word << (32 - bits);
}

static void expand_block(const unsigned char *block, uint32_t words[64]) {
    for (int i = 0; i < 16; ++i, block += 4) {
        words[i] = (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 | (uint32_t)block[2] << 8 |
                   block[3];
    }
    for (int i = 16; i < 64; ++i) {
        uint32_t far = words[i - 15];
        uint32_t near = words[i - 2];
        words[i] = words[i - 16] + (rotate_right(far, 7) ^ rotate_right(far, 18) ^ far >> 3) +
                   words[i - 7] + (rotate_right(near, 17) ^ rotate_right(near, 19) ^ near >> 10);
    }
}

static void compress_block(uint32_t state[8], const unsigned char *block) {
    uint32_t words[64];
    expand_block(block, words);
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int i = 0; i < 64; ++i) {
        uint32_t first = h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) +
                         ((e & f) ^ (~e & g)) + round_constants[i] + words[i];
        uint32_t second = (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) +
                          ((a & b) ^ (a & c) ^ (b & c));
        h = g;
        g = f;
        f = e;
        e = d + first;
        d = c;
        c = b;
        b = a;
        a = first + second;
    }
    const uint32_t result[8] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < 8; ++i) {
        state[i] += result[i];
    }
}

ckrt_hasher ckrt_hasher_start(void) {
    return (ckrt_hasher){.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                   0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
}

void ckrt_hasher_add(ckrt_hasher *hasher, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    while (size > 0) {
        size_t used = hasher->size % sizeof hasher->block;
        size_t taken = size < sizeof hasher->block - used ? size : sizeof hasher->block - used;
        memcpy(hasher->block + used, next, taken);
        hasher->size += taken;
        next += taken;
        size -= taken;
        if (used + taken == sizeof hasher->block) {
            compress_block(hasher->state, hasher->block);
        }
    }
}

void ckrt_hasher_add_string(ckrt_hasher *hasher, const char *string) {
    ckrt_hasher_add(hasher, string, strlen(string) + 1);
}

ckrt_digest ckrt_hasher_finish(ckrt_hasher *hasher) {
    unsigned char tail[72] = {0x80};
    size_t padding = 64 - (hasher->size + 8) % 64;
    for (size_t i = 0; i < 8; ++i) {
        tail[padding + i] = (unsigned char)(hasher->size * 8 >> (56 - 8 * i));
    }
    ckrt_hasher_add(hasher, tail, padding + 8);
    ckrt_digest digest;
    for (size_t i = 0; i < sizeof digest.bytes; ++i) {
        digest.bytes[i] = (unsigned char)(hasher->state[i / 4] >> (24 - 8 * (i % 4)));
    }
    return digest;
}

ckrt_digest ckrt_sha256(const void *bytes, size_t size) {
    ckrt_hasher hasher = ckrt_hasher_start();
    ckrt_hasher_add(&hasher, bytes, size);
    return ckrt_hasher_finish(&hasher);
}

void ckrt_digest_spell(const ckrt_digest *digest, char text[CKRT_DIGEST_TEXT_BYTES]) {
    for (size_t i = 0; i < sizeof digest->bytes; ++i) {
        *text++ = "0123456789abcdef"[digest->bytes[i] >> 4];
        *text++ = "0123456789abcdef"[digest->bytes[i] & 15];
    }
    *text = '\0';
}

uint64_t ckrt_hash(const void *bytes, size_t size) {
    ckrt_digest digest = ckrt_sha256(bytes, size);
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof hash; ++i) {
        hash = hash << 8 | digest.bytes[i];
    }
    return hash;
}
