/* cuBLASLt and hipBLASLt, with the first choices of their heuristics. */
#include "bench/peer.h"

/* ROCm 6.0's. The one before it numbers the types otherwise. */
enum { OLDEST_HIPBLASLT = 600 };

static ckrt_status start_cublaslt(Arena *arena, Peer *peer) {
    const ckrt_status status = peer_check(peer, peer->lt.create(&peer->handle), "start");
    if (status == CKRT_OK) {
        const size_t version = ((size_t (*)(void))peer->lt.version)();
        peer->name = arena_format(arena, "cuBLASLt %zu.%zu.%zu", version / 10000,
                                  version / 100 % 100, version % 100);
    }
    return status;
}

static ckrt_status start_hipblaslt(Arena *arena, Peer *peer) {
    const ckrt_status status = peer_check(peer, peer->lt.create(&peer->handle), "start");
    if (status != CKRT_OK) {
        return status;
    }
    int version = 0;
    ((int (*)(void *, int *))peer->lt.version)(peer->handle, &version);
    peer->name = arena_format(arena, "hipBLASLt %d.%d.%d", version / 100000, version / 100 % 1000,
                              version % 100);
    return version >= OLDEST_HIPBLASLT
               ? CKRT_OK
               : ckrt_fail(CKRT_WRONG_VERSION, "%s is older than ROCm 6.0's", peer->name);
}

static void stop(Peer *peer) {
    peer->lt.destroy(peer->handle);
}

/* Also sets alpha, which has the accumulator's type. */
static int choose_arithmetic(const Problem *problem, PeerProblem *prepared) {
    const LtNumbers *numbers = prepared->peer->library->numbers;
    switch (problem->accumulator->id) {
    case TYPE_F64:
        prepared->one.f64 = 1;
        return numbers->compute_f64;
    case TYPE_I32:
        prepared->one.i32 = 1;
        return numbers->compute_i32;
    default:
        prepared->one.f32 = 1;
        return problem->mma_types[CKRT_A]->id == TYPE_TF32 ? numbers->compute_tf32
                                                           : numbers->compute_f32;
    }
}

/* The library is column-major, so each of our operands is an `inner` x `outer` matrix to it. The
 * input that shares C's inner dimension therefore comes first, and is transposed if K is its inner
 * dimension; the second is transposed if K is its outer one. */
static ckrt_status describe_product(const Problem *problem, PeerProblem *prepared) {
    const Lt *lt = &prepared->peer->lt;
    prepared->first = problem->operands[CKRT_C].inner == CKRT_M ? CKRT_A : CKRT_B;
    prepared->second = CKRT_A + CKRT_B - prepared->first;
    const LtNumbers *numbers = prepared->peer->library->numbers;
    const bool transposed[2] = {problem->operands[prepared->first].inner == CKRT_K,
                                problem->operands[prepared->second].outer == CKRT_K};
    int status = lt->create_product(&prepared->product, choose_arithmetic(problem, prepared),
                                    peer_type(problem->accumulator));
    for (size_t i = 0; status == 0 && i < COUNT_OF(transposed); ++i) {
        const int32_t value = transposed[i] ? numbers->transposed : numbers->plain;
        status = lt->set_product(prepared->product, numbers->transposes[i], &value, sizeof value);
    }
    return peer_check(prepared->peer, status, "describe the product");
}

static int point_to_scales(const PeerProblem *prepared, const ckrt_problem *call) {
    const uint32_t inputs[] = {prepared->first, prepared->second};
    int status = 0;
    for (int i = 0; status == 0 && i < 2; ++i) {
        const int scales = prepared->problem->extras.scales[inputs[i]];
        status = scales ? prepared->peer->lt.set_product(
                              prepared->product, prepared->peer->library->numbers->scales + i,
                              (const void *)&call->tensors[scales].data, sizeof(void *))
                        : 0;
    }
    return status;
}

/* One scale for a tensor is what the library expects unless it is told. */
static ckrt_status describe_scales(const PeerProblem *prepared) {
    const uint32_t inputs[] = {prepared->first, prepared->second};
    int status = point_to_scales(prepared, prepared->call);
    for (int i = 0; status == 0 && i < 2; ++i) {
        const Scaling *scaling = &prepared->problem->scales[inputs[i]];
        const int32_t mode = scaling->kind == SCALE_CHANNEL ? LT_CHANNELS
                             : scaling->block_rows == 1     ? LT_ROW_BLOCKS
                                                            : LT_BLOCKS;
        if (scaling->kind > SCALE_TENSOR) {
            status = prepared->peer->lt.set_product(prepared->product, LT_SCALE_MODE + i, &mode,
                                                    sizeof mode);
        }
    }
    return peer_check(prepared->peer, status, "take such scales");
}

static ckrt_status describe_operand(PeerProblem *prepared, uint32_t i) {
    const Lt *lt = &prepared->peer->lt;
    const LtNumbers *numbers = prepared->peer->library->numbers;
    const ckrt_problem *call = prepared->call;
    const ckrt_operand *operand = &prepared->problem->operands[i];
    const int32_t batch = (int32_t)call->batch;
    int status = lt->create_layout(&prepared->layouts[i], peer_type(prepared->problem->types[i]),
                                   (uint64_t)call->extent[operand->inner],
                                   (uint64_t)call->extent[operand->outer], call->tensors[i].ld);
    if (status == 0 && batch > 1 &&
        (status = lt->set_layout(prepared->layouts[i], numbers->batch_count, &batch,
                                 sizeof batch)) == 0) {
        status = lt->set_layout(prepared->layouts[i], numbers->batch_stride,
                                &call->tensors[i].stride, sizeof(int64_t));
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
        return ckrt_fail(CKRT_NO_KERNEL, "%s has no algorithm for it",
                         prepared->peer->library->name);
    }
    return peer_check(prepared->peer, status, "find an algorithm");
}

static ckrt_status prepare(PeerProblem *prepared) {
    ckrt_status status = describe_product(prepared->problem, prepared);
    status = status != CKRT_OK ? status : describe_scales(prepared);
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
    if (peer_check(peer, point_to_scales(prepared, call), "take such scales") != CKRT_OK) {
        return CKRT_DRIVER_FAILED;
    }
    return peer_check(
        prepared->peer,
        peer->lt.multiply(peer->handle, prepared->product, &prepared->one,
                          call->tensors[prepared->first].data, layouts[prepared->first],
                          call->tensors[prepared->second].data, layouts[prepared->second],
                          &prepared->zero, c, layouts[CKRT_C], c, layouts[CKRT_C],
                          prepared->choices + (size_t)choice * peer->library->numbers->choice_bytes,
                          peer->workspace, PEER_WORKSPACE_BYTES, peer->device->stream),
        "multiply");
}

#define CUDA_IMPORT(name, symbol, Result, parameters) {"cublasLt" #symbol, offsetof(Peer, lt.name)},
#define HIP_IMPORT(name, symbol, Result, parameters) {"hipblasLt" #symbol, offsetof(Peer, lt.name)},
static const ckrt_import cuda_imports[] = {LT_CALLS(CUDA_IMPORT)};
static const ckrt_import hip_imports[] = {LT_CALLS(HIP_IMPORT)};

#define SHARED_MEMBERS \
    .kind = PEER_DENSE, .stop = stop, .prepare = prepare, .forget = forget, .launch = launch

const PeerLibrary peer_cublaslt = {
    SHARED_MEMBERS,
    .name = "cuBLASLt",
    .variable = "CKGEN_CUBLASLT",
    .api = CKRT_API_CUDA,
    .files = {"libcublasLt.so.13", "libcublasLt.so.12", "libcublasLt.so"},
    .imports = cuda_imports,
    .import_count = COUNT_OF(cuda_imports),
    .numbers = &(const LtNumbers){.compute_f32 = 68,
                                  .compute_tf32 = 77,
                                  .compute_f64 = 70,
                                  .compute_i32 = 72,
                                  .transposes = {3, 4},
                                  .plain = 0,
                                  .transposed = 1,
                                  .batch_count = 5,
                                  .batch_stride = 6,
                                  .scales = 17,
                                  .takes_blocks = true,
                                  .choice_bytes = 96},
    .start = start_cublaslt,
};

/* The numbers are those of hipblaslt.h and hipblas-common.h, which have kept them since ROCm 6.0.
 */
const PeerLibrary peer_hipblaslt = {
    SHARED_MEMBERS,
    .name = "hipBLASLt",
    .variable = "CKGEN_HIPBLASLT",
    .api = CKRT_API_HIP,
    .files = {"libhipblaslt.so.1", "libhipblaslt.so.0", "libhipblaslt.so"},
    .imports = hip_imports,
    .import_count = COUNT_OF(hip_imports),
    .numbers = &(const LtNumbers){.compute_f32 = 2,
                                  .compute_tf32 = 6,
                                  .compute_f64 = 7,
                                  .compute_i32 = 9,
                                  .transposes = {0, 1},
                                  .plain = 111,
                                  .transposed = 112,
                                  .batch_count = 0,
                                  .batch_stride = 1,
                                  .scales = 5,
                                  .choice_bytes = 56},
    .start = start_hipblaslt,
};
