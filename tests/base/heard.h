/* Diagnostics that a test can read, and seeded numbers. */
#ifndef TESTS_BASE_HEARD_H
#define TESTS_BASE_HEARD_H

#include "base/text.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

typedef struct Listener {
    Diagnostics diag;
    char *text;
    size_t size;
} Listener;

static inline Diagnostics *listen_to(Listener *listener) {
    *listener = (Listener){0};
    listener->diag.stream = open_memstream(&listener->text, &listener->size);
    return &listener->diag;
}

/* Ends the listening. */
static inline const char *heard(Listener *listener, Arena *arena) {
    fclose(listener->diag.stream);
    const char *text = arena_copy(arena, listener->text, listener->size);
    free(listener->text);
    return text;
}

static inline Arena *arena_of(void **state) {
    return &((Fixture *)*state)->arena;
}

static inline const char *repeated(Arena *arena, const char *piece, size_t count) {
    Text text = {0};
    while (count-- > 0) {
        text_add(&text, piece);
    }
    return text_finish(&text, arena);
}

static inline size_t pick_below(uint64_t *seed, size_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*seed >> 33) % limit;
}

/* A few bytes replaced by others of the text, which mostly keeps it near its grammar. */
static inline const char *mutated(Arena *arena, const char *text, uint64_t *seed) {
    const size_t size = strlen(text);
    char *copy = arena_copy(arena, text, size);
    for (size_t edits = 1 + pick_below(seed, 3); edits > 0; --edits) {
        const size_t to = pick_below(seed, size);
        copy[to] = text[pick_below(seed, size)];
    }
    return copy;
}

#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

#endif
