#include "config/encoding.h"

#include "base/files.h"
#include "base/utf8.h"

#include <string.h>

static const EncodingLimit of_config = {ENCODING_MAX_BYTES, "a config"};

static bool begins_with(const Source *source, const char *mark) {
    return source->size >= strlen(mark) && memcmp(source->text, mark, strlen(mark)) == 0;
}

static bool convert_utf16(Arena *arena, Source *source) {
    Text text = {0};
    const bool converted = utf8_append_from(&text, "UTF-16", source->text, source->size);
    source->size = text.size;
    source->text = text_finish(&text, arena);
    return converted;
}

static void unify_line_ends(Arena *arena, Source *source) {
    char *text = arena_alloc(arena, source->size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < source->size; ++i) {
        if (source->text[i] != '\r') {
            text[size++] = source->text[i];
        } else if (i + 1 == source->size || source->text[i + 1] != '\n') {
            text[size++] = '\n';
        }
    }
    source->text = text;
    source->size = size;
}

static const Source *decode(Arena *arena, const Source *raw, EncodingLimit limit,
                            Diagnostics *diag) {
    if (raw->size > limit.bytes) {
        diag_error(diag, NOWHERE, "%s is too large for %s: the limit is %zu bytes", raw->path,
                   limit.noun, limit.bytes);
        return NULL;
    }
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = *raw;
    if (begins_with(raw, "\xef\xbb\xbf")) {
        source->text += 3;
        source->size -= 3;
    } else if ((begins_with(raw, "\xff\xfe") || begins_with(raw, "\xfe\xff")) &&
               !convert_utf16(arena, source)) {
        diag_error(diag, NOWHERE, "cannot read %s as UTF-16; save it as UTF-8", raw->path);
        return NULL;
    }
    unify_line_ends(arena, source);
    const size_t before_nul = strlen(source->text);
    if (before_nul < source->size) {
        diag_error(diag, (Location){source, before_nul},
                   "a NUL byte: this is not text in UTF-8, or in UTF-16 with a byte-order mark");
        return NULL;
    }
    return source;
}

const Source *encoding_decode(Arena *arena, const Source *raw, Diagnostics *diag) {
    return decode(arena, raw, of_config, diag);
}

const Source *encoding_load(Arena *arena, const char *path, Diagnostics *diag) {
    return encoding_load_within(arena, path, of_config, diag);
}

const Source *encoding_load_within(Arena *arena, const char *path, EncodingLimit limit,
                                   Diagnostics *diag) {
    Text bytes = {0};
    const int error = files_read(path, limit.bytes, &bytes);
    const Source *source = NULL;
    if (error && bytes.size <= limit.bytes) {
        diag_error(diag, NOWHERE, "cannot read %s: %s", path, strerror(error));
    } else {
        source = decode(arena, &(Source){path, text_string(&bytes), bytes.size}, limit, diag);
    }
    text_free(&bytes);
    return source;
}
