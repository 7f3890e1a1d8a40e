/* Epilogues from a few lines of config. */
#ifndef TESTS_CHAINS_H
#define TESTS_CHAINS_H

#include "config/config.h"
#include "config/epilogue.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* The chain is on line 6, and the ops begin on line 7. NULL after an error. */
static inline const Epilogue *read_chain(Arena *arena, const char *chain, const char *ops,
                                         Diagnostics *diag) {
    const char *text = arena_format(
        arena, "[library]\nname = t\narch = gfx942\n[gemm.op]\ntype = f16\nepilogue = %s\n%s",
        chain, ops);
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = "t.ini", .text = text, .size = strlen(text)};
    const Config *config = config_parse(arena, source, diag);
    return diag->errors ? NULL : config->operations[0].problem.keys[KEY_EPILOGUE].epilogue;
}

static inline const Epilogue *sound_chain(Arena *arena, const char *chain, const char *ops) {
    Diagnostics diag = {.stream = stderr};
    const Epilogue *epilogue = read_chain(arena, chain, ops, &diag);
    assert_non_null(epilogue);
    return epilogue;
}

#endif
