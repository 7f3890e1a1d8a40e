/* From a file's bytes to text. */
#ifndef CONFIG_ENCODING_H
#define CONFIG_ENCODING_H

#include "base/diag.h"

/* UTF-8 with no byte-order mark, whose lines end in LF, and which ends in its only NUL. UTF-16 is
 * known by its byte-order mark. NULL after an error. */
const Source *encoding_decode(Arena *arena, const Source *raw, Diagnostics *diag);

#endif
