#include "check/peer.h"

#include "plan/passes.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

ckrt_status peer_check(const Peer *peer, int status, const char *what) {
    return status == 0 ? CKRT_OK
                       : ckrt_fail(CKRT_DRIVER_FAILED, "%s cannot %s (status %d)",
                                   peer->library->name, what, status);
}

void peer_bind(void *library, const char *symbol, void *slot, ckrt_status *status) {
    void *function = dlsym(library, symbol);
    memcpy(slot, (const void *)&function, sizeof function);
    if (!function) {
        *status = ckrt_fail(CKRT_NO_DEVICE, "the library lacks %s", symbol);
    }
}

int peer_type(const ElementType *type) {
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
    return -1;
}

static void *load_library(Arena *arena, const PeerLibrary *library) {
    const char *named = getenv(library->variable);
    if (named && named[0]) {
        return dlopen(named, RTLD_NOW | RTLD_LOCAL);
    }
    const char *home = getenv("CUDA_PATH");
    const char *const folders[] = {
        "", arena_format(arena, "%s/lib64/", home ? home : "/usr/local/cuda")};
    void *loaded = NULL;
    for (size_t i = 0; !loaded && i < COUNT_OF(folders) * COUNT_OF(library->files); ++i) {
        const char *file = library->files[i % COUNT_OF(library->files)];
        if (file) {
            loaded =
                dlopen(arena_format(arena, "%s%s", folders[i / COUNT_OF(library->files)], file),
                       RTLD_NOW | RTLD_LOCAL);
        }
    }
    return loaded;
}

ckrt_status peer_open(Arena *arena, PeerKind kind, Device *device, Peer *peer) {
    const PeerLibrary *library = kind == PEER_DENSE ? &peer_cublaslt : &peer_cusparselt;
    *peer = (Peer){.library = library, .device = device};
    /* It is never unloaded, as it leaves exit handlers behind. */
    void *loaded = load_library(arena, library);
    if (!loaded) {
        return ckrt_fail(CKRT_NO_DEVICE, "%s; %s can name %s's path", dlerror(), library->variable,
                         library->name);
    }
    ckrt_status status = library->start(arena, loaded, peer);
    if (status == CKRT_OK &&
        (status = device_allocate(device, PEER_WORKSPACE_BYTES, &peer->workspace)) != CKRT_OK) {
        peer_close(peer);
    }
    return status;
}

void peer_close(Peer *peer) {
    if (peer->name && !peer->device->lost) {
        device_release(peer->device, peer->workspace);
        peer->library->stop(peer);
    }
    peer->name = NULL;
}

static Setting type_setting(TypeId type) {
    return (Setting){.given = true, .number = type};
}

/* The peers multiply 8-bit operands only where both lie along K, and have no e5m2 x e5m2. */
static void choose_types(const Problem *problem, Spec *spec) {
    const ElementType *a = problem->fed[CKRT_A];
    const ElementType *b = problem->fed[CKRT_B];
    const ElementType *c = problem->types[CKRT_C];
    const bool known = peer_type(a) >= 0 && peer_type(b) >= 0 && (a->id != TYPE_E5M2 || a != b);
    if (!known) {
        a = b = type_get(TYPE_BF16);
    }
    const bool wide_c = c->exponent_bits && c->bits >= 16 && c->bits <= 32;
    spec->keys[KEY_A_TYPE] = type_setting(a->id);
    spec->keys[KEY_B_TYPE] = type_setting(b->id);
    spec->keys[KEY_C_TYPE] =
        type_setting(a->id == TYPE_I8 ? TYPE_I32
                     : a->bits == 8   ? (wide_c ? c->id : TYPE_BF16)
                     : a->id == TYPE_TF32 || (a->bits == 16 && c->id == TYPE_F32) ? TYPE_F32
                                                                                  : a->id);
    const int along_k = (problem->layout & ~LAYOUT_A_COLUMNS) | LAYOUT_B_COLUMNS;
    spec->keys[KEY_LAYOUT] =
        (Setting){.given = true, .number = a->bits == 8 ? along_k : problem->layout};
}

const OperationPlan *peer_stand_in(Arena *arena, PeerKind kind, const Target *target,
                                   const OperationPlan *operation) {
    const Problem *ours = operation->problem;
    if (ours->grouped || (kind == PEER_SPARSE && ours->sparse == SPARSE_NONE)) {
        return NULL;
    }
    Spec spec = {0};
    choose_types(ours, &spec);
    Problem *problem = ARENA_NEW(arena, Problem, 1);
    if (!plan_problem(arena, &spec, target, problem, &(Refusal){0})) {
        return NULL;
    }
    ckrt_operation *table = ARENA_NEW(arena, ckrt_operation, 1);
    *table = problem_operation(problem);
    table->name = operation->table->name;
    OperationPlan *stand_in = ARENA_NEW(arena, OperationPlan, 1);
    *stand_in =
        (OperationPlan){.operation = operation->operation, .problem = problem, .table = table};
    return stand_in;
}

ckrt_status peer_prepare(PeerProblem *prepared) {
    return prepared->peer->library->prepare(prepared);
}

void peer_forget(PeerProblem *prepared) {
    if (prepared->peer) {
        prepared->peer->library->forget(prepared);
    }
    *prepared = (PeerProblem){0};
}

ckrt_status peer_launch(const PeerProblem *prepared, int choice, int copy,
                        const ckrt_problem *call) {
    return prepared->peer->library->launch(prepared, choice, copy, call);
}
