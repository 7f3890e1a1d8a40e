/* Looks for compilers, and takes the best one that works. */
#define _GNU_SOURCE 1
#include "ckrt_internal.h"
#include "ckrt_toolchain.h"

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
} ckrt_hunt;

typedef struct ckrt_clang_list {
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

static bool note_refusal(ckrt_hunt *hunt) {
    if (strstr(hunt->refusals, ckrt_last_error()) == NULL) {
        ckrt_append(hunt->refusals, sizeof hunt->refusals, "%s; ", ckrt_last_error());
    }
    return false;
}

static bool identify(ckrt_hunt *hunt, ckrt_compiler *compiler) {
    ckrt_status status = ckrt_is_library(compiler->kind) ? ckrt_identify_library(compiler)
                                                         : ckrt_identify_program(compiler);
    return status == CKRT_OK || note_refusal(hunt);
}

static bool try_found(ckrt_hunt *hunt) {
    return ckrt_try_compiler(hunt->found) == CKRT_OK || note_refusal(hunt);
}

static bool try_name(ckrt_hunt *hunt, const char *name) {
    return locate(hunt, name, hunt->found) && identify(hunt, hunt->found) && try_found(hunt);
}

static bool try_under(ckrt_hunt *hunt, const char *root, const char *folder, const char *name) {
    char path[CKRT_PATH_BYTES];
    return root != NULL && ckrt_path(path, "%s/%s/%s", root, folder, name) && try_name(hunt, path);
}

/* A clang whose name gives its version is not run until its turn comes. */
static void list_clang(ckrt_hunt *hunt, ckrt_clang_list *list, const char *name, int major) {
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

static void list_clangs(ckrt_hunt *hunt, ckrt_clang_list *list) {
    char name[CKRT_PATH_BYTES];
    if (ckrt_path(name, "%s/llvm/bin/clang", ckrt_vendor_root(CKRT_API_HIP))) {
        list_clang(hunt, list, name, 0);
    }
    for (int major = LAST_NUMBERED_CLANG; major >= FIRST_NUMBERED_CLANG; --major) {
        ckrt_path(name, "clang-%d", major);
        list_clang(hunt, list, name, major);
    }
    list_clang(hunt, list, "amdclang", 0);
    list_clang(hunt, list, "clang", 0);
}

static bool try_clangs(ckrt_hunt *hunt) {
    ckrt_clang_list *list = calloc(1, sizeof *list);
    if (list == NULL) {
        ckrt_fail(CKRT_NO_MEMORY, "out of memory");
        return note_refusal(hunt);
    }
    list_clangs(hunt, list);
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
        return try_name(hunt, "nvcc") ||
               try_under(hunt, ckrt_vendor_root(CKRT_API_CUDA), "bin", "nvcc");
    }
    return try_clangs(hunt) || try_name(hunt, "hipcc") ||
           try_under(hunt, ckrt_vendor_root(CKRT_API_HIP), "bin", "hipcc");
}

static bool is_loaded(const char *name) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (library != NULL) {
        dlclose(library);
    }
    return library != NULL;
}

static bool try_beside_driver(ckrt_hunt *hunt, const char *name) {
    const char *driver = hunt->search->driver_file;
    char path[CKRT_PATH_BYTES];
    return driver != NULL && ckrt_base_name(driver) != driver &&
           ckrt_path(path, "%.*s%s", (int)(ckrt_base_name(driver) - driver), driver, name) &&
           try_name(hunt, path);
}

/* First one that is loaded, or belongs to the driver: two releases of ROCm in one process clash. */
static bool try_libraries(ckrt_hunt *hunt) {
    static const char *const hip[] = {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5",
                                      "libhiprtc.so", NULL};
    static const char *const cuda[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so", NULL};
    bool nvidia = hunt->search->api == CKRT_API_CUDA;
    const char *const *names = nvidia ? cuda : hip;
    bool found = false;
    for (const char *const *name = names; !found && *name != NULL; ++name) {
        found = (is_loaded(*name) && try_name(hunt, *name)) || try_beside_driver(hunt, *name);
    }
    for (const char *const *name = names; !found && *name != NULL; ++name) {
        found =
            try_under(hunt, ckrt_vendor_root(hunt->search->api), nvidia ? "lib64" : "lib", *name) ||
            try_name(hunt, *name);
    }
    return found;
}

static bool try_given(ckrt_hunt *hunt) {
    const ckrt_search *search = hunt->search;
    if (ckrt_compiler_api(search->path) != search->api) {
        ckrt_fail(CKRT_NO_COMPILER, "%s is for another vendor's GPUs", search->path);
        return note_refusal(hunt);
    }
    if (!locate(hunt, search->path, hunt->found)) {
        ckrt_fail(CKRT_NO_COMPILER, "there is no %s %s",
                  ckrt_is_library(hunt->found->kind) ? "library" : "program", search->path);
        return note_refusal(hunt);
    }
    return identify(hunt, hunt->found) && try_found(hunt);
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
    char advice[160];
    ckrt_advise_compiler(search->api, search->arch, advice, sizeof advice);
    return ckrt_fail(CKRT_NO_COMPILER, "there is no compiler for %s: %s%s", search->arch,
                     hunt.refusals, advice);
}
