/* Reads untrusted bytes. A read past the end gives zeros and sets `failed`, which stays set. */
#ifndef SIM_CORE_READER_H
#define SIM_CORE_READER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    uint64_t bytes; /* left to read */
    bool failed;
} sim_reader;

/* The next `bytes` bytes, as a reader of their own. */
static inline sim_reader sim_read_part(sim_reader *reader, uint64_t bytes) {
    if (reader->failed || bytes > reader->bytes) {
        *reader = (sim_reader){.failed = true};
        return *reader;
    }
    const sim_reader part = {.data = reader->data, .bytes = bytes};
    if (bytes) {
        reader->data += bytes;
        reader->bytes -= bytes;
    }
    return part;
}

static inline sim_reader sim_read_range(sim_reader whole, uint64_t offset, uint64_t bytes) {
    sim_read_part(&whole, offset);
    return sim_read_part(&whole, bytes);
}

static inline bool sim_read_into(sim_reader *reader, void *out, uint64_t bytes) {
    const sim_reader part = sim_read_part(reader, bytes);
    if (part.failed || !part.data) {
        memset(out, 0, bytes);
        return false;
    }
    memcpy(out, part.data, bytes);
    return true;
}

/* A little-endian number of up to 8 bytes. */
static inline uint64_t sim_read_number(sim_reader *reader, uint64_t bytes) {
    const sim_reader part = sim_read_part(reader, bytes);
    uint64_t value = 0;
    for (uint64_t i = 0; i < part.bytes && i < 8; ++i) {
        value |= (uint64_t)part.data[i] << 8 * i;
    }
    return value;
}

/* A string with its terminator; "" on failure. */
static inline const char *sim_read_string(sim_reader *reader) {
    const uint8_t *end = reader->bytes ? memchr(reader->data, 0, reader->bytes) : NULL;
    const sim_reader part =
        sim_read_part(reader, end ? (uint64_t)(end - reader->data) + 1 : UINT64_MAX);
    return part.failed ? "" : (const char *)part.data;
}

static inline bool sim_reader_equals(sim_reader reader, const char *text) {
    return reader.bytes && reader.bytes == strlen(text) &&
           memcmp(reader.data, text, reader.bytes) == 0;
}

#endif
