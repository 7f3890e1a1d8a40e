/* The libraries that bench compares with, loaded with dlopen. Calls that fail leave a sentence in
 * ckrt_last_error(). */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "bench/cusparselt.h"
#include "device/case.h"
#include "device/device.h"
#include "driver/system.h"

typedef enum PeerKind { PEER_DENSE, PEER_SPARSE, PEER_KINDS } PeerKind;

enum { PEER_MOST_CHOICES = 8, PEER_WORKSPACE_BYTES = 256 << 20 };

typedef struct Peer {
    const struct PeerLibrary *library;
    const char *name; /* "cuBLASLt 13.1.0"; NULL while it is not open */
    Device *device;
    union {
        Lt lt;
        Sp sp;
    };
    void *handle;
    void *workspace;
} Peer;

/* The library of a kind for a device; NULL if there is none. */
const struct PeerLibrary *peer_library(PeerKind kind, const Device *device);
/* From the path in its variable, else from the installation that suits the device's driver. */
ckrt_status peer_open(Arena *arena, const struct PeerLibrary *library, Device *device, Peer *peer);
/* One that is zeroed, or did not open, is fine. */
void peer_close(Peer *peer);

/* What a peer is given in place of an operation: the product without its epilogue, of the same
 * types and scales if it has them and else of 16-bit floats. NULL where that would be no
 * comparison. */
const OperationPlan *peer_stand_in(Arena *arena, const struct PeerLibrary *library,
                                   const Target *target, const OperationPlan *operation);
/* Our case's sizes, with the scales laid out as the peer wants them. */
Case peer_case(const Problem *stand_in, const Case *ours);

/* One problem as the peer sees it, with the ways in which it may run it. */
typedef struct PeerProblem {
    /* The caller sets these, and zeroes the rest. The call is resolved. */
    Peer *peer;
    const Problem *problem;
    const ckrt_problem *call;
    Sparse pruned; /* the operand that is 2:4, though stored dense */
    int copies;    /* of the operands, that launches rotate through */

    int choice_count;
    uint32_t first, second; /* our operands, in the peer's order */
    union {
        float f32;
        double f64;
        int32_t i32;
    } one, zero;
    void *product;
    void *layouts[CKRT_C + 1];
    _Alignas(uint64_t) unsigned char choices[PEER_MOST_CHOICES * LT_MOST_CHOICE_BYTES];
    struct SparsePlan *sparse;
} PeerProblem;

/* Whatever the status, peer_forget() must follow. */
ckrt_status peer_prepare(PeerProblem *prepared);
/* A zeroed one is fine. */
void peer_forget(PeerProblem *prepared);

/* Enqueues on the device's stream. `call` has the addresses of copy number `copy`. */
ckrt_status peer_launch(const PeerProblem *prepared, int choice, int copy,
                        const ckrt_problem *call);

/* What each library's file gives to peer.c. */
typedef struct PeerLibrary {
    const char *name, *variable;
    PeerKind kind;
    ckrt_api api;
    const char *files[3];
    const ckrt_import *imports; /* with offsets into a Peer */
    size_t import_count;
    const LtNumbers *numbers;
    ckrt_status (*start)(Arena *arena, Peer *peer);
    void (*stop)(Peer *peer);
    ckrt_status (*prepare)(PeerProblem *prepared);
    void (*forget)(PeerProblem *prepared);
    ckrt_status (*launch)(const PeerProblem *prepared, int choice, int copy,
                          const ckrt_problem *call);
} PeerLibrary;

extern const PeerLibrary peer_cublaslt, peer_hipblaslt, peer_cusparselt;

/* And what they take from it. */
ckrt_status peer_check(const Peer *peer, int status, const char *what);
/* The vendors' number for a type; -1 if it has none. */
int peer_type(const ElementType *type);

#endif
