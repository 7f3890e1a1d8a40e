#include "check/peer.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { WORKSPACE_BYTES = 256 << 20, NO_TYPE = -1 };

static ckrt_status check(int status, const char *what) {
    return status == 0
               ? CKRT_OK
               : ckrt_fail(CKRT_DRIVER_FAILED, "cuBLASLt cannot %s (status %d)", what, status);
}

static void *load_library(Arena *arena) {
    static const char *const names[] = {"libcublasLt.so.13", "libcublasLt.so.12", "libcublasLt.so"};
    const char *named = getenv("CKGEN_CUBLASLT");
    if (named && named[0]) {
        return dlopen(named, RTLD_NOW | RTLD_LOCAL);
    }
    const char *home = getenv("CUDA_PATH");
    const char *const folders[] = {
        "", arena_format(arena, "%s/lib64/", home ? home : "/usr/local/cuda")};
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(folders) * COUNT_OF(names); ++i) {
        library = dlopen(
            arena_format(arena, "%s%s", folders[i / COUNT_OF(names)], names[i % COUNT_OF(names)]),
            RTLD_NOW | RTLD_LOCAL);
    }
    return library;
}

static void bind_call(void *library, const char *symbol, void *slot, ckrt_status *status) {
    void *function = dlsym(library, symbol);
    memcpy(slot, (const void *)&function, sizeof function);
    if (!function) {
        *status = ckrt_fail(CKRT_NO_DEVICE, "cuBLASLt lacks %s", symbol);
    }
}

ckrt_status peer_open(Arena *arena, Device *device, Peer *peer) {
    *peer = (Peer){.device = device};
    /* It is never unloaded, as it leaves exit handlers behind. */
    void *library = load_library(arena);
    if (!library) {
        return ckrt_fail(CKRT_NO_DEVICE, "%s; CKGEN_CUBLASLT can name cuBLASLt's path", dlerror());
    }
    ckrt_status status = CKRT_OK;
#define BIND(name, symbol, Result, parameters) \
    bind_call(library, #symbol, (void *)&peer->lt.name, &status);
    LT_CALLS(BIND)
#undef BIND
    if (status != CKRT_OK || (status = check(peer->lt.create(&peer->handle), "start")) != CKRT_OK) {
        return status;
    }
    const size_t version = peer->lt.version();
    peer->name = arena_format(arena, "cuBLASLt %zu.%zu.%zu", version / 10000, version / 100 % 100,
                              version % 100);
    status = device_allocate(device, WORKSPACE_BYTES, &peer->workspace);
    if (status != CKRT_OK) {
        peer_close(peer);
    }
    return status;
}

void peer_close(Peer *peer) {
    device_release(peer->device, peer->workspace);
    if (!peer->device->lost) {
        peer->lt.destroy(peer->handle);
    }
}

static int lt_type(const ElementType *type) {
    static const struct {
        TypeId ours;
        int theirs;
    } types[] = {{TYPE_F64, LT_F64}, {TYPE_F32, LT_F32},   {TYPE_TF32, LT_F32},
                 {TYPE_F16, LT_F16}, {TYPE_BF16, LT_BF16}, {TYPE_I32, LT_I32},
                 {TYPE_I8, LT_I8},   {TYPE_E4M3, LT_E4M3}, {TYPE_E5M2, LT_E5M2}};
    for (size_t i = 0; i < COUNT_OF(types); ++i) {
        if (types[i].ours == type->id) {
            return types[i].theirs;
        }
    }
    return NO_TYPE;
}

/* Also sets alpha, which has the accumulator's type. */
static int choose_arithmetic(const Problem *problem, PeerProblem *prepared) {
    switch (problem->accumulator->id) {
    case TYPE_F64:
        prepared->one.f64 = 1;
        return LT_COMPUTE_F64;
    case TYPE_I32:
        prepared->one.i32 = 1;
        return LT_COMPUTE_I32;
    default:
        prepared->one.f32 = 1;
        return problem->fed[CKRT_A]->id == TYPE_TF32 ? LT_COMPUTE_TF32 : LT_COMPUTE_F32;
    }
}

/* cuBLASLt is column-major, so each of our operands is an `inner` x `outer` matrix to it. The input
 * that shares C's inner dimension therefore comes first, and is transposed if K is its inner
 * dimension; the second is transposed if K is its outer one. */
static ckrt_status describe_product(const Problem *problem, PeerProblem *prepared) {
    const Lt *lt = &prepared->peer->lt;
    prepared->first = problem->operands[CKRT_C].inner == CKRT_M ? CKRT_A : CKRT_B;
    prepared->second = CKRT_A + CKRT_B - prepared->first;
    const int32_t first = problem->operands[prepared->first].inner == CKRT_K;
    const int32_t second = problem->operands[prepared->second].outer == CKRT_K;
    int status = lt->create_product(&prepared->product, choose_arithmetic(problem, prepared),
                                    lt_type(problem->accumulator));
    if (status == 0) {
        status = lt->set_product(prepared->product, LT_TRANSPOSE_FIRST, &first, sizeof first);
    }
    if (status == 0) {
        status = lt->set_product(prepared->product, LT_TRANSPOSE_SECOND, &second, sizeof second);
    }
    return check(status, "describe the product");
}

static ckrt_status describe_operand(const Problem *problem, const ckrt_problem *call, uint32_t i,
                                    PeerProblem *prepared) {
    const ckrt_operand *operand = &problem->operands[i];
    const int type = lt_type(problem->types[i]);
    if (type == NO_TYPE) {
        return ckrt_fail(CKRT_NO_KERNEL, "cuBLASLt lacks %s", problem->types[i]->name);
    }
    return check(prepared->peer->lt.create_layout(
                     &prepared->layouts[i], type, (uint64_t)call->extent[operand->inner],
                     (uint64_t)call->extent[operand->outer], call->tensors[i].ld),
                 "describe a matrix");
}

static ckrt_status ask_heuristic(PeerProblem *prepared) {
    const Lt *lt = &prepared->peer->lt;
    void *const *layouts = prepared->layouts;
    const uint64_t workspace_bytes = WORKSPACE_BYTES;
    void *wishes = NULL;
    int status = lt->create_wishes(&wishes);
    if (status == 0) {
        status =
            lt->set_wishes(wishes, LT_MOST_WORKSPACE, &workspace_bytes, sizeof workspace_bytes);
    }
    if (status == 0) {
        status = lt->suggest(prepared->peer->handle, prepared->product, layouts[prepared->first],
                             layouts[prepared->second], layouts[CKRT_C], layouts[CKRT_C], wishes,
                             PEER_MOST_CHOICES, prepared->choices, &prepared->choice_count);
    }
    if (wishes) {
        lt->destroy_wishes(wishes);
    }
    if (status == 0 && prepared->choice_count == 0) {
        return ckrt_fail(CKRT_NO_KERNEL, "cuBLASLt has no algorithm for it");
    }
    return check(status, "find an algorithm");
}

ckrt_status peer_prepare(Peer *peer, const Problem *problem, const ckrt_problem *call,
                         PeerProblem *prepared) {
    memset(prepared, 0, sizeof *prepared);
    prepared->peer = peer;
    ckrt_status status = describe_product(problem, prepared);
    for (uint32_t i = 0; status == CKRT_OK && i < COUNT_OF(prepared->layouts); ++i) {
        status = describe_operand(problem, call, i, prepared);
    }
    return status != CKRT_OK ? status : ask_heuristic(prepared);
}

void peer_forget(PeerProblem *prepared) {
    for (size_t i = 0; i < COUNT_OF(prepared->layouts); ++i) {
        if (prepared->layouts[i]) {
            prepared->peer->lt.destroy_layout(prepared->layouts[i]);
        }
    }
    if (prepared->product) {
        prepared->peer->lt.destroy_product(prepared->product);
    }
    *prepared = (PeerProblem){0};
}

ckrt_status peer_launch(const PeerProblem *prepared, int choice, const ckrt_problem *call) {
    const Peer *peer = prepared->peer;
    void *const *layouts = prepared->layouts;
    void *c = (void *)call->tensors[CKRT_C].data;
    return check(peer->lt.multiply(peer->handle, prepared->product, &prepared->one,
                                   call->tensors[prepared->first].data, layouts[prepared->first],
                                   call->tensors[prepared->second].data, layouts[prepared->second],
                                   &prepared->zero, c, layouts[CKRT_C], c, layouts[CKRT_C],
                                   prepared->choices[choice].algorithm, peer->workspace,
                                   WORKSPACE_BYTES, peer->device->stream),
                 "multiply");
}
