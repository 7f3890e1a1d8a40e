#include "import/stamp.h"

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

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool has_sound_stamp(const Text *file) {
    const char *rest = next_line(text_string(file));
    Text stamp = {0};
    spell_stamp(rest, file->size - (size_t)(rest - text_string(file)), &stamp);
    const bool sound = starts_with(text_string(file), text_string(&stamp));
    text_free(&stamp);
    return sound;
}

static const char *skip_heading(const char *text) {
    while (starts_with(text, "; Imported from ")) {
        text = next_line(text);
    }
    if (starts_with(text, "; Not carried over:\n")) {
        do {
            text = next_line(text);
        } while (starts_with(text, ";   "));
    }
    return text + (*text == '\n');
}

static const char *skip_revised(const char *line, const ImportResult *result) {
    for (size_t i = 0; i < result->revised_count; ++i) {
        if (starts_with(line, result->revised[i])) {
            return skip_revised(next_line(line), result);
        }
    }
    return line;
}

static bool has_former_settings(const char *old, const ImportResult *result) {
    const char *ours = result->former;
    if (!ours) {
        return false;
    }
    for (;; old = next_line(old), ours = next_line(ours)) {
        old = skip_revised(old, result);
        ours = skip_revised(ours, result);
        if (!*ours || strncmp(old, ours, (size_t)(next_line(ours) - ours)) != 0) {
            return !*ours && !*old;
        }
    }
}

static bool is_unedited(const Text *file, const void *result) {
    const char *text = text_string(file);
    return starts_with(text, "; Imported from ")
               ? !result || has_former_settings(skip_heading(text), result)
               : has_sound_stamp(file);
}

FileKind stamp_kind(const ImportResult *result) {
    return (FileKind){"an unedited config from ckgen import", ENCODING_MAX_BYTES, is_unedited,
                      result};
}
