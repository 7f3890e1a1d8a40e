#include "import/stamp.h"

#include "base/text.h"
#include "config/encoding.h"
#include "jit/compiler.h"

#include <inttypes.h>
#include <string.h>

static void spell_stamp(const char *rest, size_t size, Text *out) {
    text_format(out,
                "; ckgen import 1, checksum %016" PRIx64
                ". Once you edit this file, import will not replace it.\n",
                ckrt_hash(rest, size));
}

void stamp_config(Text *config) {
    Text stamped = {0};
    spell_stamp(text_string(config), config->size, &stamped);
    text_append(&stamped, config->bytes, config->size);
    text_free(config);
    *config = stamped;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool has_sound_stamp(const Text *file, const void *context) {
    (void)context;
    const char *rest = next_line(text_string(file));
    Text stamp = {0};
    spell_stamp(rest, file->size - (size_t)(rest - text_string(file)), &stamp);
    const bool sound = starts_with(text_string(file), text_string(&stamp));
    text_free(&stamp);
    return sound;
}

FileKind stamp_kind(void) {
    return (FileKind){"an unedited config from ckgen import", ENCODING_MAX_BYTES, has_sound_stamp,
                      NULL};
}
