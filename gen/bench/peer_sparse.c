/* cuSPARSELt, with its own search. As in PyTorch, the sparse operand comes first: for a sparse B it
 * computes the transposed product. */
#include "base/memory.h"
#include "base/whole.h"
#include "bench/peer.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, COPY_ALIGNMENT = 4096, MATRICES = 3 };

typedef struct SparsePlan {
    SpObject matrices[MATRICES], product, selection, plan;
    int described;
    bool planned;
    void *compressed; /* each copy's */
    size_t copy_bytes;
} SparsePlan;

static ckrt_status start(Arena *arena, Peer *peer) {
    int version = 0;
    peer->handle = ARENA_NEW(arena, SpObject, 1);
    const ckrt_status status = peer_check(peer, peer->sp.create(peer->handle), "start");
    if (status == CKRT_OK) {
        peer->sp.version(peer->handle, &version);
        peer->name = arena_format(arena, "cuSPARSELt %d.%d.%d", version / 1000, version / 100 % 10,
                                  version % 100);
    }
    return status;
}

static void stop(Peer *peer) {
    peer->sp.destroy(peer->handle);
}

static ckrt_status describe(PeerProblem *prepared) {
    const Peer *peer = prepared->peer;
    const int64_t *extent = prepared->call->extent;
    SparsePlan *plan = prepared->sparse;
    const ckrt_dim first = (ckrt_dim)prepared->first;
    const ckrt_dim second = (ckrt_dim)prepared->second;
    const uint32_t operands[MATRICES] = {prepared->first, prepared->second, CKRT_C};
    const ckrt_dim axes[MATRICES][2] = {{first, CKRT_K}, {CKRT_K, second}, {first, second}};
    int status = 0;
    for (int i = 0; status == 0 && i < MATRICES; ++i) {
        const int64_t rows = extent[axes[i][0]];
        const int64_t columns = extent[axes[i][1]];
        const int64_t ld = prepared->call->tensors[operands[i]].ld;
        const int type = peer_type(prepared->problem->types[operands[i]]);
        const int order = prepared->problem->operands[operands[i]].outer == axes[i][0]
                              ? SP_ROW_MAJOR
                              : SP_COLUMN_MAJOR;
        status = i == 0 ? peer->sp.describe_sparse(peer->handle, &plan->matrices[i], rows, columns,
                                                   ld, ALIGNMENT, type, order, 0)
                        : peer->sp.describe_dense(peer->handle, &plan->matrices[i], rows, columns,
                                                  ld, ALIGNMENT, type, order);
        plan->described += status == 0;
    }
    if (status == 0) {
        status = peer->sp.describe_product(
            peer->handle, &plan->product, 0, 0, &plan->matrices[0], &plan->matrices[1],
            &plan->matrices[2], &plan->matrices[2],
            prepared->problem->accumulator->exponent_bits ? SP_COMPUTE_F32 : SP_COMPUTE_I32);
    }
    if (status == 0 &&
        (status = peer->sp.select(peer->handle, &plan->selection, &plan->product, 0)) == 0) {
        status = peer->sp.plan(peer->handle, &plan->plan, &plan->product, &plan->selection);
        plan->planned = status == 0;
    }
    return peer_check(peer, status, "plan this shape");
}

static void *compressed_copy(const SparsePlan *plan, int copy) {
    return (void *)((uintptr_t)plan->compressed + (size_t)copy * plan->copy_bytes);
}

static ckrt_status compress(PeerProblem *prepared) {
    const Peer *peer = prepared->peer;
    Device *device = peer->device;
    SparsePlan *plan = prepared->sparse;
    size_t bytes = 0;
    size_t scratch_bytes = 0;
    void *scratch = NULL;
    ckrt_status status = peer_check(
        peer, peer->sp.compressed_size(peer->handle, &plan->plan, &bytes, &scratch_bytes),
        "size the operand");
    plan->copy_bytes = (size_t)round_up((int64_t)bytes, COPY_ALIGNMENT);
    if (status == CKRT_OK &&
        (status = device_allocate(device, plan->copy_bytes * (size_t)prepared->copies,
                                  &plan->compressed)) == CKRT_OK &&
        (status = device_allocate(device, scratch_bytes, &scratch)) == CKRT_OK) {
        status = peer_check(peer,
                            peer->sp.compress(peer->handle, &plan->plan,
                                              prepared->call->tensors[prepared->first].data,
                                              plan->compressed, scratch, device->stream),
                            "compress");
    }
    status = status != CKRT_OK ? status : device_finish(device);
    for (int copy = 1; status == CKRT_OK && copy < prepared->copies; ++copy) {
        status = DEVICE_CALL(device, copy, compressed_copy(plan, copy), plan->compressed, bytes);
    }
    device_release(device, scratch);
    return status;
}

static ckrt_status multiply(const PeerProblem *prepared, bool search, int copy,
                            const ckrt_problem *call) {
    const Peer *peer = prepared->peer;
    void *c = (void *)call->tensors[CKRT_C].data;
    return peer_check(peer,
                      (search ? peer->sp.search : peer->sp.multiply)(
                          peer->handle, &prepared->sparse->plan, &prepared->one,
                          compressed_copy(prepared->sparse, copy),
                          call->tensors[prepared->second].data, &prepared->zero, c, c,
                          peer->workspace, &peer->device->stream, 1),
                      search ? "search" : "multiply");
}

static ckrt_status check_workspace(const PeerProblem *prepared) {
    const Peer *peer = prepared->peer;
    size_t bytes = 0;
    const ckrt_status status =
        peer_check(peer, peer->sp.workspace(peer->handle, &prepared->sparse->plan, &bytes),
                   "size its workspace");
    return bytes > PEER_WORKSPACE_BYTES
               ? ckrt_fail(CKRT_NO_MEMORY, "cuSPARSELt wants a workspace of %zu bytes", bytes)
               : status;
}

static ckrt_status prepare(PeerProblem *prepared) {
    if (prepared->call->batch > 1) {
        return ckrt_fail(CKRT_NO_KERNEL, "bench gives cuSPARSELt no batches");
    }
    prepared->sparse = memset(memory_resize(NULL, sizeof(SparsePlan)), 0, sizeof(SparsePlan));
    prepared->first = prepared->pruned == SPARSE_A ? CKRT_A : CKRT_B;
    prepared->second = CKRT_A + CKRT_B - prepared->first;
    prepared->one.f32 = 1;
    prepared->choice_count = 1;
    ckrt_status status = describe(prepared);
    if (status == CKRT_OK && (status = check_workspace(prepared)) == CKRT_OK &&
        (status = compress(prepared)) == CKRT_OK &&
        (status = multiply(prepared, true, 0, prepared->call)) == CKRT_OK) {
        status = check_workspace(prepared);
    }
    return status;
}

static void forget(PeerProblem *prepared) {
    const Peer *peer = prepared->peer;
    SparsePlan *plan = prepared->sparse;
    if (plan && !peer->device->lost) {
        if (plan->planned) {
            peer->sp.destroy_plan(&plan->plan);
        }
        while (plan->described > 0) {
            peer->sp.destroy_matrix(&plan->matrices[--plan->described]);
        }
        device_release(peer->device, plan->compressed);
    }
    free(plan);
}

static ckrt_status launch(const PeerProblem *prepared, int choice, int copy,
                          const ckrt_problem *call) {
    (void)choice;
    return multiply(prepared, false, copy, call);
}

#define IMPORT(name, symbol, Result, parameters) {"cusparseLt" #symbol, offsetof(Peer, sp.name)},
static const ckrt_import imports[] = {SP_CALLS(IMPORT)};

const PeerLibrary peer_cusparselt = {
    .name = "cuSPARSELt",
    .variable = "CKGEN_CUSPARSELT",
    .kind = PEER_SPARSE,
    .api = CKRT_API_CUDA,
    .files = {"libcusparseLt.so.0", "libcusparseLt.so"},
    .imports = imports,
    .import_count = COUNT_OF(imports),
    .start = start,
    .stop = stop,
    .prepare = prepare,
    .forget = forget,
    .launch = launch,
};
