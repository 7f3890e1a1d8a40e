/* A config from a string, and what was said about it. */
#ifndef TESTS_CONFIG_READING_H
#define TESTS_CONFIG_READING_H

#include "heard.h"

#define LIBRARY "[library]\nname = lib\narch = gfx942\n"
#define GEMM LIBRARY "[gemm.op]\ntype = f16\n" /* five lines */

typedef struct Reading {
    const Config *config;
    const char *said;
    int errors;
} Reading;

static inline Reading read_bytes(Arena *arena, const char *bytes, size_t size) {
    Listener listener;
    const Config *config =
        config_parse(arena, &(Source){"c.ini", bytes, size}, listen_to(&listener));
    return (Reading){config, heard(&listener, arena), listener.diag.errors};
}

static inline Reading read_text(Arena *arena, const char *text) {
    return read_bytes(arena, text, strlen(text));
}

/* Every operation with each of its candidates, one a line. */
static inline const char *spell_config(Arena *arena, Reading reading) {
    assert_string_equal(reading.said, "");
    Text text = {0};
    for (size_t i = 0; i < reading.config->operation_count; ++i) {
        const Operation *operation = &reading.config->operations[i];
        for (size_t c = 0; c < operation->candidate_count; ++c) {
            const Spec spec = config_candidate(operation, c);
            text_add(&text, operation->name);
            for (KeyId key = 0; key < KEY_COUNT; ++key) {
                if (spec.keys[key].given) {
                    text_format(&text, " %s=%s", key_name(key),
                                key_spell(arena, key, &spec.keys[key]));
                }
            }
            text_add(&text, "\n");
        }
    }
    return text_finish(&text, arena);
}

#endif
