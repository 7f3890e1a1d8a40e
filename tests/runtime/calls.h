/* Calls of an operation that is given as text, at addresses that are never read. */
#ifndef TESTS_RUNTIME_CALLS_H
#define TESTS_RUNTIME_CALLS_H

#include "../plan/described.h"
#include "dispatch/problem.h"
#include "dispatch/select.h"
#include "dispatch/workspace.h"
#include "fixture.h"

typedef struct Call {
    const Described *described;
    ckrt_problem problem;
} Call;

/* Every tensor that is not optional is there, dense and far from the others. */
static inline Call start_call(void **state, const char *keys, int64_t m, int64_t n, int64_t k) {
    Call call = {describe(&((Fixture *)*state)->arena, "gfx942", keys), {.extent = {m, n, k}}};
    for (uint32_t i = 0; i < call.described->problem.operand_count; ++i) {
        if (!call.described->problem.operands[i].optional) {
            call.problem.tensors[i].data = (const void *)((uintptr_t)(i + 1) << 40);
        }
    }
    return call;
}

static inline ckrt_tensor *tensor(Call *call, const char *name) {
    return &call->problem.tensors[operand_named(call->described, name)];
}

/* Resolves the call, and checks it as a launch does that uses all of its workspace. */
static inline ckrt_status check_call(Call *call) {
    const ckrt_operation *operation = &call->described->operation;
    ckrt_byte_span spans[CKRT_MAX_OPERANDS];
    const ckrt_status status = ckrt_check_call(operation, &call->problem, spans);
    return status != CKRT_OK ? status
                             : ckrt_check_workspace(operation, &call->problem, spans,
                                                    call->problem.workspace_bytes);
}

/* Returns the call, resolved. */
static inline Call expect_call(Call call, ckrt_status status, const char *part, const char *file,
                               int line) {
    expect_status(check_call(&call), status, part, file, line);
    return call;
}

#define assert_good(call) expect_call(call, CKRT_OK, "", __FILE__, __LINE__)
#define assert_bad(call, part) expect_call(call, CKRT_BAD_ARGUMENT, part, __FILE__, __LINE__)

#endif
