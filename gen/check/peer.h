/* The library that bench compares with: cuBLASLt, loaded with dlopen. Calls that fail leave a
 * sentence in ckrt_last_error(). */
#ifndef CHECK_PEER_H
#define CHECK_PEER_H

#include "check/cublaslt.h"
#include "check/device.h"
#include "plan/plan.h"

enum { PEER_MOST_CHOICES = 8 };

typedef struct Peer {
    const char *name; /* "cuBLASLt 13.1.0" */
    Device *device;
    Lt lt;
    void *handle;
    void *workspace;
} Peer;

/* From the path in CKGEN_CUBLASLT, else from where the loader or CUDA keeps it. Only success needs
 * peer_close(). */
ckrt_status peer_open(Arena *arena, Device *device, Peer *peer);
void peer_close(Peer *peer);

/* One problem as the peer sees it, with the first ways to run it that its heuristic names. */
typedef struct PeerProblem {
    Peer *peer;
    uint32_t first, second; /* our operands, in the peer's order */
    void *product;
    void *layouts[CKRT_C + 1];
    union {
        float f32;
        double f64;
        int32_t i32;
    } one, zero;
    LtChoice choices[PEER_MOST_CHOICES];
    int choice_count;
} PeerProblem;

/* For a resolved call. Whatever the status, peer_forget() must follow. */
ckrt_status peer_prepare(Peer *peer, const Problem *problem, const ckrt_problem *call,
                         PeerProblem *prepared);
/* A zeroed one is fine. */
void peer_forget(PeerProblem *prepared);

/* Enqueues on the device's stream. `call` may differ from the prepared one in its addresses. */
ckrt_status peer_launch(const PeerProblem *prepared, int choice, const ckrt_problem *call);

#endif
