/* cuBLASLt, with the first choices of its heuristic. */
#include "check/peer.h"

static ckrt_status start(Arena *arena, void *library, Peer *peer) {
    ckrt_status status = CKRT_OK;
#define BIND(name, symbol, Result, parameters) \
    peer_bind(library, #symbol, (void *)&peer->lt.name, &status);
    LT_CALLS(BIND)
#undef BIND
    if (status == CKRT_OK &&
        (status = peer_check(peer, peer->lt.create(&peer->handle), "start")) == CKRT_OK) {
        const size_t version = peer->lt.version();
        peer->name = arena_format(arena, "cuBLASLt %zu.%zu.%zu", version / 10000,
                                  version / 100 % 100, version % 100);
    }
    return status;
}

static void stop(Peer *peer) {
    peer->lt.destroy(peer->handle);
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
                                    peer_type(problem->accumulator));
    if (status == 0) {
        status = lt->set_product(prepared->product, LT_TRANSPOSE_FIRST, &first, sizeof first);
    }
    if (status == 0) {
        status = lt->set_product(prepared->product, LT_TRANSPOSE_SECOND, &second, sizeof second);
    }
    return peer_check(prepared->peer, status, "describe the product");
}

static ckrt_status describe_operand(PeerProblem *prepared, uint32_t i) {
    const Lt *lt = &prepared->peer->lt;
    const ckrt_problem *call = prepared->call;
    const ckrt_operand *operand = &prepared->problem->operands[i];
    const int32_t batch = (int32_t)call->batch;
    int status = lt->create_layout(&prepared->layouts[i], peer_type(prepared->problem->types[i]),
                                   (uint64_t)call->extent[operand->inner],
                                   (uint64_t)call->extent[operand->outer], call->tensors[i].ld);
    if (status == 0 && batch > 1 &&
        (status = lt->set_layout(prepared->layouts[i], LT_BATCH_COUNT, &batch, sizeof batch)) ==
            0) {
        status = lt->set_layout(prepared->layouts[i], LT_BATCH_STRIDE, &call->tensors[i].stride,
                                sizeof(int64_t));
    }
    return peer_check(prepared->peer, status, "describe a matrix");
}

static ckrt_status ask_heuristic(PeerProblem *prepared) {
    const Lt *lt = &prepared->peer->lt;
    void *const *layouts = prepared->layouts;
    const uint64_t workspace_bytes = PEER_WORKSPACE_BYTES;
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
    return peer_check(prepared->peer, status, "find an algorithm");
}

static ckrt_status prepare(PeerProblem *prepared) {
    ckrt_status status = describe_product(prepared->problem, prepared);
    for (uint32_t i = 0; status == CKRT_OK && i < COUNT_OF(prepared->layouts); ++i) {
        status = describe_operand(prepared, i);
    }
    return status != CKRT_OK ? status : ask_heuristic(prepared);
}

static void forget(PeerProblem *prepared) {
    for (size_t i = 0; i < COUNT_OF(prepared->layouts); ++i) {
        if (prepared->layouts[i]) {
            prepared->peer->lt.destroy_layout(prepared->layouts[i]);
        }
    }
    if (prepared->product) {
        prepared->peer->lt.destroy_product(prepared->product);
    }
}

static ckrt_status launch(const PeerProblem *prepared, int choice, int copy,
                          const ckrt_problem *call) {
    (void)copy;
    const Peer *peer = prepared->peer;
    void *const *layouts = prepared->layouts;
    void *c = (void *)call->tensors[CKRT_C].data;
    return peer_check(
        prepared->peer,
        peer->lt.multiply(peer->handle, prepared->product, &prepared->one,
                          call->tensors[prepared->first].data, layouts[prepared->first],
                          call->tensors[prepared->second].data, layouts[prepared->second],
                          &prepared->zero, c, layouts[CKRT_C], c, layouts[CKRT_C],
                          prepared->choices[choice].algorithm, peer->workspace,
                          PEER_WORKSPACE_BYTES, peer->device->stream),
        "multiply");
}

const PeerLibrary peer_cublaslt = {"cuBLASLt",
                                   "CKGEN_CUBLASLT",
                                   {"libcublasLt.so.13", "libcublasLt.so.12", "libcublasLt.so"},
                                   start,
                                   stop,
                                   prepare,
                                   forget,
                                   launch};
