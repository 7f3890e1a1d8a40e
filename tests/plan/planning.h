/* Plans a config that is given as text, and keeps what was reported. */
#ifndef TESTS_PLAN_PLANNING_H
#define TESTS_PLAN_PLANNING_H

#include "search/library.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct Planned {
    const LibraryPlan *library;
    const TargetPlan *target; /* the first */
    int errors;
    const char *messages;
} Planned;

/* `keys` is the body of one section, which starts on line 5. */
static inline Planned plan_section(Arena *arena, const char *arch, const char *keys) {
    Source *source = ARENA_NEW(arena, Source, 1);
    source->path = "t.ini";
    source->text = arena_format(arena, "[library]\nname = t\narch = %s\n[gemm.x]\n%s", arch, keys);
    source->size = strlen(source->text);
    char *messages = NULL;
    size_t size = 0;
    Diagnostics diag = {.stream = open_memstream(&messages, &size)};
    Planned planned = {.library = plan_library(arena, config_parse(arena, source, &diag), &diag)};
    fclose(diag.stream);
    planned.target = planned.library->targets;
    planned.errors = diag.errors;
    planned.messages = arena_copy(arena, messages, size);
    free(messages);
    return planned;
}

/* Returns the kernel that the first operation runs for a shape. */
static inline const Plan *dispatched_for(const Planned *planned, const Shape *shape) {
    const TargetPlan *target = planned->target;
    uint32_t kernel = 0;
    assert_int_equal(plan_dispatch(target->table, target->operations->table, shape,
                                   (uint32_t)target->target->cus, &kernel),
                     CKRT_OK);
    return target->kernels[kernel];
}

static inline void assert_mentions(const Planned *planned, const char *text) {
    if (!strstr(planned->messages, text)) {
        fail_msg("expected \"%s\" in:\n%s", text, planned->messages);
    }
}

/* A small seeded generator: a number below `bound`. */
static inline uint32_t draw(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % bound;
}

#endif
