/* Looks for compilers, and takes the best one that works. */
#define _GNU_SOURCE 1
#include "dispatch/common.h"
#include "jit/toolchain.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Debian and LLVM name their programs clang-NN. Those outside this range are not looked for. */
enum { FIRST_NUMBERED_CLANG = 13, LAST_NUMBERED_CLANG = 40, MOST_CLANGS = 40 };

typedef struct ckrt_hunt {
    const ckrt_search *search;
    ckrt_compiler *found;
    char refusals[1536];
    char obstacle[1536]; /* what on this machine stopped a compiler */
    bool stopped_program;
} ckrt_hunt;

typedef struct ckrt_clang_list {
    ckrt_hunt *hunt;
    ckrt_compiler items[MOST_CLANGS];
    size_t count;
} ckrt_clang_list;

static bool is_program(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && access(path, X_OK) == 0;
}

static bool find_on_path(const char *name, char path[CKRT_PATH_BYTES]) {
    const char *folder = ckrt_environment("PATH");
    for (folder = folder != NULL ? folder : "/usr/bin:/bin"; *folder != '\0';) {
        size_t length = strcspn(folder, ":");
        if (length > 0 && ckrt_path(path, "%.*s/%s", (int)length, folder, name) &&
            is_program(path)) {
            return true;
        }
        folder += length + (folder[length] == ':');
    }
    return false;
}

/* Called through a link in /usr/bin, clang 15 and 16 take that folder's lld, which may be older,
 * and nvcc does not find its own parts. A link to something else, such as ccache, has to stay. */
static void follow_link(ckrt_compiler *compiler) {
    char *real = realpath(compiler->path, NULL);
    if (real != NULL && compiler->kind != CKRT_HIPCC &&
        strncmp(ckrt_base_name(real), compiler->kind == CKRT_NVCC ? "nvcc" : "clang", 4) == 0) {
        ckrt_path(compiler->path, "%s", real);
    }
    free(real);
}

/* `name` is a path, or is looked for on PATH or by the dynamic linker. */
static bool locate(const ckrt_hunt *hunt, const char *name, ckrt_compiler *compiler) {
    *compiler = (ckrt_compiler){.kind = ckrt_kind_of_file(name)};
    snprintf(compiler->arch, sizeof compiler->arch, "%s", hunt->search->arch);
    if (!ckrt_path(compiler->path, "%s", name)) {
        return false;
    }
    if (ckrt_is_library(compiler->kind)) {
        return strchr(name, '/') != NULL ? access(name, F_OK) == 0
                                         : dlopen(name, RTLD_LAZY | RTLD_LOCAL) != NULL;
    }
    if (strchr(name, '/') != NULL ? !is_program(name) : !find_on_path(name, compiler->path)) {
        return false;
    }
    follow_link(compiler);
    return true;
}

static bool accept_status(ckrt_hunt *hunt, ckrt_status status) {
    if (status == CKRT_COMPILE_FAILED && hunt->obstacle[0] == '\0') {
        ckrt_append(hunt->obstacle, sizeof hunt->obstacle, "%s", ckrt_last_error());
    } else if (status != CKRT_OK && strstr(hunt->refusals, ckrt_last_error()) == NULL) {
        ckrt_append(hunt->refusals, sizeof hunt->refusals, "%s; ", ckrt_last_error());
    }
    return status == CKRT_OK;
}

/* What stops one program is no reason to settle for an older one. hipRTC needs more room for its
 * files than they do, and NVRTC needs no file and no process. */
static bool may_try(const ckrt_hunt *hunt, const ckrt_compiler *compiler) {
    return !hunt->stopped_program || compiler->kind == CKRT_NVRTC;
}

static bool judge_compiler(ckrt_hunt *hunt, const ckrt_compiler *compiler, ckrt_status status) {
    hunt->stopped_program |= status == CKRT_COMPILE_FAILED && !ckrt_is_library(compiler->kind);
    return accept_status(hunt, status);
}

static bool identify(ckrt_hunt *hunt, ckrt_compiler *compiler) {
    return may_try(hunt, compiler) &&
           judge_compiler(hunt, compiler,
                          ckrt_is_library(compiler->kind) ? ckrt_identify_library(compiler)
                                                          : ckrt_identify_program(compiler));
}

static bool try_found(ckrt_hunt *hunt) {
    return may_try(hunt, hunt->found) &&
           judge_compiler(hunt, hunt->found, ckrt_try_compiler(hunt->found, hunt->search->device));
}

static bool try_name(const char *name, void *context) {
    ckrt_hunt *hunt = context;
    return locate(hunt, name, hunt->found) && identify(hunt, hunt->found) && try_found(hunt);
}

/* Files to offer from each of the vendor's installations. */
typedef struct ckrt_wanted {
    const char *const *names; /* up to a NULL */
    ckrt_taker *take;
    void *context;
} ckrt_wanted;

static bool offer_wanted(const char *installation, void *context) {
    const ckrt_wanted *wanted = context;
    bool taken = false;
    for (const char *const *name = wanted->names; !taken && *name != NULL; ++name) {
        char path[CKRT_PATH_BYTES];
        taken =
            ckrt_path(path, "%s/%s", installation, *name) && wanted->take(path, wanted->context);
    }
    return taken;
}

/* A named root stands in for the usual one, unless it is CUDA's and may be too new for the driver.
 */
static bool search_installations(const ckrt_search *search, ckrt_wanted wanted) {
    const char *named = ckrt_named_root(search->api);
    const bool also_usual =
        named == NULL || (search->api == CKRT_API_CUDA && search->device != NULL);
    return ckrt_each_installation(named, offer_wanted, &wanted) ||
           (also_usual &&
            ckrt_each_installation(ckrt_usual_root(search->api), offer_wanted, &wanted));
}

static bool try_installed(ckrt_hunt *hunt, const char *const *names) {
    return search_installations(hunt->search, (ckrt_wanted){names, try_name, hunt});
}

/* A clang whose name gives its version is not run until its turn comes. */
static void list_clang(ckrt_clang_list *list, const char *name, int major) {
    ckrt_hunt *hunt = list->hunt;
    ckrt_compiler *clang = &list->items[list->count];
    if (list->count == MOST_CLANGS || !locate(hunt, name, clang)) {
        return;
    }
    for (size_t i = 0; i < list->count; ++i) {
        if (strcmp(list->items[i].path, clang->path) == 0) {
            return;
        }
    }
    clang->major = major;
    list->count += major != 0 || identify(hunt, clang);
}

static bool list_installed_clang(const char *path, void *list) {
    list_clang(list, path, 0);
    return false;
}

static void list_clangs(ckrt_clang_list *list) {
    static const char *const installed[] = {"llvm/bin/clang", "lib/llvm/bin/clang", NULL};
    search_installations(list->hunt->search, (ckrt_wanted){installed, list_installed_clang, list});
    for (int major = LAST_NUMBERED_CLANG; major >= FIRST_NUMBERED_CLANG; --major) {
        char name[16];
        snprintf(name, sizeof name, "clang-%d", major);
        list_clang(list, name, major);
    }
    list_clang(list, "amdclang", 0);
    list_clang(list, "clang", 0);
}

static bool try_clangs(ckrt_hunt *hunt) {
    ckrt_clang_list *list = calloc(1, sizeof *list);
    if (list == NULL) {
        return accept_status(hunt, ckrt_fail(CKRT_COMPILE_FAILED, "out of memory"));
    }
    list->hunt = hunt;
    list_clangs(list);
    bool found = false;
    for (size_t tried = 0; !found && tried < list->count; ++tried) {
        ckrt_compiler *newest = &list->items[0];
        for (size_t i = 1; i < list->count; ++i) {
            newest = list->items[i].major > newest->major ? &list->items[i] : newest;
        }
        *hunt->found = *newest;
        newest->major = -1;
        found = (hunt->found->name[0] != '\0' || identify(hunt, hunt->found)) && try_found(hunt);
    }
    free(list);
    return found;
}

static bool try_programs(ckrt_hunt *hunt) {
    if (hunt->search->api == CKRT_API_CUDA) {
        return try_name("nvcc", hunt) || try_installed(hunt, (const char *[]){"bin/nvcc", NULL});
    }
    return try_clangs(hunt) || try_name("hipcc", hunt) ||
           try_installed(hunt, (const char *[]){"bin/hipcc", NULL});
}

/* Another release's hipRTC would bring its own comgr and LLVM, and in ROCm 5 its own runtime. One
 * folder may hold several releases, so the version in the name has to agree too. */
static bool try_drivers_hiprtc(ckrt_hunt *hunt) {
    const ckrt_device *device = hunt->search->device;
    const char *suffix = strstr(ckrt_base_name(device->file), ".so");
    char alike[CKRT_PATH_BYTES];
    char numbered[CKRT_PATH_BYTES];
    return (suffix != NULL && ckrt_path(alike, "libhiprtc%s", suffix) &&
            ckrt_each_beside(device->file, alike, try_name, hunt)) ||
           (ckrt_path(numbered, "libhiprtc.so.%d", device->release / 100) &&
            ckrt_each_beside(device->file, numbered, try_name, hunt));
}

/* One that is loaded comes first, and the dynamic linker's last. */
static bool try_libraries(ckrt_hunt *hunt) {
    static const char *const hip[] = {"lib/libhiprtc.so.7", "lib/libhiprtc.so.6",
                                      "lib/libhiprtc.so.5", "lib/libhiprtc.so", NULL};
    static const char *const cuda[] = {"lib64/libnvrtc.so.13", "lib64/libnvrtc.so.12",
                                       "lib64/libnvrtc.so", NULL};
    const ckrt_search *search = hunt->search;
    if (search->api == CKRT_API_HIP && search->device != NULL && !search->device->simulated) {
        return try_drivers_hiprtc(hunt);
    }
    const char *const *paths = search->api == CKRT_API_CUDA ? cuda : hip;
    bool found = false;
    for (const char *const *path = paths; !found && *path != NULL; ++path) {
        found = ckrt_is_loaded(ckrt_base_name(*path)) && try_name(ckrt_base_name(*path), hunt);
    }
    found = found || try_installed(hunt, paths);
    for (const char *const *path = paths; !found && *path != NULL; ++path) {
        found = try_name(ckrt_base_name(*path), hunt);
    }
    return found;
}

static bool try_given(ckrt_hunt *hunt) {
    const ckrt_search *search = hunt->search;
    ckrt_status status =
        ckrt_compiler_api(search->path) == search->api
            ? ckrt_refuse_second_runtime(search->path, CKRT_NO_COMPILER)
            : ckrt_fail(CKRT_NO_COMPILER, "%s is for another vendor's GPUs", search->path);
    if (status == CKRT_OK && !locate(hunt, search->path, hunt->found)) {
        status =
            ckrt_fail(CKRT_NO_COMPILER, "there is no %s %s",
                      ckrt_is_library(hunt->found->kind) ? "library" : "program", search->path);
    }
    return accept_status(hunt, status) && identify(hunt, hunt->found) && try_found(hunt);
}

ckrt_status ckrt_compiler_find(const ckrt_search *search, ckrt_compiler *compiler) {
    ckrt_hunt hunt = {.search = search, .found = compiler};
    bool found = false;
    if (search->path != NULL) {
        found = try_given(&hunt);
    } else if (search->libraries_first) {
        found = try_libraries(&hunt) || try_programs(&hunt);
    } else {
        found = try_programs(&hunt) || try_libraries(&hunt);
    }
    if (found) {
        return CKRT_OK;
    }
    if (hunt.obstacle[0] != '\0') {
        return ckrt_fail(CKRT_COMPILE_FAILED, "cannot compile for %s: %s", search->arch,
                         hunt.obstacle);
    }
    char advice[160];
    ckrt_advise_compiler(search, advice, sizeof advice);
    return ckrt_fail(CKRT_NO_COMPILER, "there is no compiler for %s: %s%s", search->arch,
                     hunt.refusals, advice);
}
