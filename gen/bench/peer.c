#include "bench/peer.h"

#include "plan/passes.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

ckrt_status peer_check(const Peer *peer, int status, const char *what) {
    return status == 0 ? CKRT_OK
                       : ckrt_fail(CKRT_DRIVER_FAILED, "%s cannot %s (status %d)",
                                   peer->library->name, what, status);
}

int peer_type(const ElementType *type) {
    static const struct {
        TypeId ours;
        int theirs;
    } types[] = {{TYPE_F64, LT_F64},
                 {TYPE_F32, LT_F32},
                 {TYPE_TF32, LT_F32},
                 {TYPE_F16, LT_F16},
                 {TYPE_BF16, LT_BF16},
                 {TYPE_I32, LT_I32},
                 {TYPE_I8, LT_I8},
                 {TYPE_E4M3, LT_E4M3},
                 {TYPE_E5M2, LT_E5M2},
                 {TYPE_E4M3FNUZ, LT_E4M3_FNUZ},
                 {TYPE_E5M2FNUZ, LT_E5M2_FNUZ}};
    for (size_t i = 0; i < COUNT_OF(types); ++i) {
        if (types[i].ours == type->id) {
            return types[i].theirs;
        }
    }
    return -1;
}

/* The driver that CKRT_DRIVER names may be a mock that stands in for either vendor. */
const PeerLibrary *peer_library(PeerKind kind, const Device *device) {
    static const PeerLibrary *const libraries[] = {&peer_cublaslt, &peer_hipblaslt,
                                                   &peer_cusparselt};
    const PeerLibrary *own = NULL;
    for (size_t i = 0; i < COUNT_OF(libraries); ++i) {
        const PeerLibrary *library = libraries[i];
        if (library->kind != kind) {
            continue;
        }
        if (ckrt_environment(library->variable) && ckrt_environment("CKRT_DRIVER")) {
            return library;
        }
        own = library->api == device->ckrt.api ? library : own;
    }
    return own;
}

typedef struct Loading {
    Arena *arena;
    const PeerLibrary *library;
    const ckrt_device *device;
    void *loaded;
} Loading;

/* It is never unloaded, as it leaves exit handlers behind. */
static bool load_file(const char *path, void *context) {
    Loading *loading = context;
    loading->loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return loading->loaded != NULL;
}

/* From a CUDA toolkit, or with NULL from where the dynamic linker looks. The number in a file's
 * name is no greater than the major release of CUDA that it needs. */
static bool load_from_toolkit(const char *toolkit, void *context) {
    Loading *loading = context;
    const PeerLibrary *library = loading->library;
    for (size_t i = 0; !loading->loaded && i < COUNT_OF(library->files) && library->files[i]; ++i) {
        const char *file = library->files[i];
        const int major = (int)strtol(strrchr(file, '.') + 1, NULL, 10);
        const char *path =
            toolkit ? arena_format(loading->arena, "%s/lib64/%s", toolkit, file) : file;
        if (ckrt_device_has(loading->device, CKRT_RELEASE(major, 0))) {
            load_file(path, loading);
        }
    }
    return loading->loaded != NULL;
}

/* The hipBLASLt of another installation would load that one's HIP runtime too. */
static bool load_beside_driver(Loading *loading) {
    const PeerLibrary *library = loading->library;
    for (size_t i = 0; !loading->loaded && i < COUNT_OF(library->files) && library->files[i]; ++i) {
        ckrt_each_beside(loading->device->file, library->files[i], load_file, loading);
    }
    return loading->loaded != NULL;
}

static bool load_library(Loading *loading) {
    const char *named = ckrt_environment(loading->library->variable);
    if (named) {
        return load_file(named, loading);
    }
    if (loading->library->api == CKRT_API_HIP) {
        return load_beside_driver(loading);
    }
    return load_from_toolkit(NULL, loading) ||
           ckrt_each_installation(ckrt_named_root(CKRT_API_CUDA), load_from_toolkit, loading) ||
           ckrt_each_installation(ckrt_usual_root(CKRT_API_CUDA), load_from_toolkit, loading);
}

ckrt_status peer_open(Arena *arena, const PeerLibrary *library, Device *device, Peer *peer) {
    static const char hip_call[] = "hipModuleLaunchKernel";
    *peer = (Peer){.library = library, .device = device};
    Loading loading = {arena, library, &device->ckrt, NULL};
    if (!load_library(&loading)) {
        return ckrt_fail(CKRT_NO_DEVICE, "%s; %s can name %s's path", dlerror(), library->variable,
                         library->name);
    }
    void *loaded = loading.loaded;
    const ckrt_function its_launch = ckrt_find_function(loaded, hip_call);
    if (its_launch && its_launch != ckrt_device_symbol(&device->ckrt, hip_call)) {
        return ckrt_fail(CKRT_NO_DEVICE, "it belongs to the HIP runtime %s, and the device's is %s",
                         ckrt_library_file(loaded, hip_call), device->ckrt.file);
    }
    const char *lacking = ckrt_bind(loaded, library->imports, library->import_count, peer);
    ckrt_status status = lacking ? ckrt_fail(CKRT_NO_DEVICE, "the library lacks %s", lacking)
                                 : library->start(arena, peer);
    if (status == CKRT_OK) {
        status = device_allocate(device, PEER_WORKSPACE_BYTES, &peer->workspace);
    }
    if (status != CKRT_OK) {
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
    const ElementType *a = problem->mma_types[CKRT_A];
    const ElementType *b = problem->mma_types[CKRT_B];
    const ElementType *c = problem->types[CKRT_C];
    const bool known = peer_type(a) >= 0 && peer_type(b) >= 0 &&
                       (a != b || (a->id != TYPE_E5M2 && a->id != TYPE_E5M2FNUZ));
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

/* The dense peers scale 8-bit floats, and both inputs alike. */
static void choose_scales(const PeerLibrary *library, const Problem *problem, Spec *spec) {
    const Scaling *a = &problem->scales[CKRT_A];
    const Scaling *b = &problem->scales[CKRT_B];
    const ElementType *type = type_get((TypeId)spec->keys[KEY_A_TYPE].number);
    const Scale kind = a->kind > b->kind ? a->kind : b->kind;
    if (library->kind != PEER_DENSE || type->bits != 8 || !type->exponent_bits) {
        return;
    }
    if (kind <= SCALE_CHANNEL ||
        (library->numbers->takes_blocks && a->block_k == SCALE_BLOCK_SIDE &&
         b->block_k == SCALE_BLOCK_SIDE && b->block_rows == SCALE_BLOCK_SIDE)) {
        spec->keys[KEY_A_SCALE] = spec->keys[KEY_B_SCALE] =
            (Setting){.given = true, .number = kind > SCALE_CHANNEL ? SCALE_BLOCK : kind};
    }
}

Case peer_case(const Problem *stand_in, const Case *ours) {
    Case test = {.shape = ours->shape, .batch = ours->batch};
    const int *scales = stand_in->extras.scales;
    if (scales[CKRT_A] && case_planes(ours) > 1) {
        test.places[scales[CKRT_A]].stride = test.places[scales[CKRT_B]].stride = BROADCAST;
    }
    if (stand_in->scales[CKRT_B].kind == SCALE_BLOCK) {
        const int64_t padded_k = (int64_t)LT_BLOCK_PADDING * SCALE_BLOCK_SIDE;
        test.places[scales[CKRT_A]].across = true;
        test.places[scales[CKRT_B]].ld =
            (ours->shape.extent[CKRT_K] + padded_k - 1) / padded_k * LT_BLOCK_PADDING;
    }
    return test;
}

const OperationPlan *peer_stand_in(Arena *arena, const PeerLibrary *library, const Target *target,
                                   const OperationPlan *operation) {
    const Problem *ours = operation->problem;
    if (problem_has_groups(ours) || (library->kind == PEER_SPARSE && ours->sparse == SPARSE_NONE)) {
        return NULL;
    }
    Spec spec = {0};
    choose_types(ours, &spec);
    choose_scales(library, ours, &spec);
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
