/* From a file's bytes to text. */
#ifndef CONFIG_ENCODING_H
#define CONFIG_ENCODING_H

#include "base/diag.h"

enum { ENCODING_MAX_BYTES = 1 << 20 };

/* UTF-8 with no byte-order mark, whose lines end in LF, and which ends in its only NUL. UTF-16 is
 * known by its byte-order mark. NULL after an error, as for more than ENCODING_MAX_BYTES. */
const Source *encoding_decode(Arena *arena, const Source *raw, Diagnostics *diag);

/* Reads a file, and decodes it. */
const Source *encoding_load(Arena *arena, const char *path, Diagnostics *diag);

typedef struct EncodingLimit {
    size_t bytes;
    const char *noun; /* The error calls the file this, as in "a config". */
} EncodingLimit;

/* The same, for a file that is no config. */
const Source *encoding_load_within(Arena *arena, const char *path, EncodingLimit limit,
                                   Diagnostics *diag);

#endif
