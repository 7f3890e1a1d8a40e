/* The problem of a section that is given as text, without planning any kernel. */
#ifndef TESTS_PLAN_DESCRIBED_H
#define TESTS_PLAN_DESCRIBED_H

#include "config/config.h"
#include "plan/passes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* It points into itself. */
typedef struct Described {
    bool accepted;
    Refusal refusal;
    Problem problem;
    ckrt_operation operation;
    ckrt_target target;
    ckrt_table table;
} Described;

/* `keys` is the body of one section, with `;` between its lines. */
static inline Described *try_describe(Arena *arena, const char *arch, const char *keys) {
    char *text = arena_format(arena, "[library]\nname = t\narch = %s\n[gemm.x]\n%s\n", arch, keys);
    for (char *c = strchr(text, ';'); c; c = strchr(c, ';')) {
        *c = '\n';
    }
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = "t.ini", .text = text, .size = strlen(text)};
    Diagnostics diag = {.stream = stderr};
    const Config *config = config_parse(arena, source, &diag);
    assert_int_equal(diag.errors, 0);
    Described *made = ARENA_NEW(arena, Described, 1);
    made->accepted = plan_problem(arena, &config->operations[0].problem, config->targets[0],
                                  &made->problem, &made->refusal);
    if (made->accepted) {
        made->operation = problem_operation(&made->problem);
        made->operation.name = "x";
        made->target = (ckrt_target){.arch = arch, .operations = &made->operation};
        made->table = (ckrt_table){CKRT_TABLE_LAYOUT, "t", &made->target, 1, 1, NULL};
    }
    return made;
}

static inline Described *describe(Arena *arena, const char *arch, const char *keys) {
    Described *made = try_describe(arena, arch, keys);
    if (!made->accepted) {
        fail_msg("%s: %s", keys, made->refusal.text);
    }
    return made;
}

static inline int operand_named(const Described *described, const char *name) {
    for (uint32_t i = 0; i < described->problem.operand_count; ++i) {
        if (strcmp(described->problem.operands[i].name, name) == 0) {
            return (int)i;
        }
    }
    fail_msg("no operand %s", name);
    return 0;
}

#endif
