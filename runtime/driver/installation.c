/* Where releases of ROCm and CUDA lie, and which of their libraries the process already has. */
#define _GNU_SOURCE 1
#include "driver/system.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

const char *ckrt_named_root(ckrt_api api) {
    const bool cuda = api == CKRT_API_CUDA;
    const char *root = ckrt_environment(cuda ? "CUDA_PATH" : "ROCM_PATH");
    return root == NULL && cuda ? ckrt_environment("CUDA_HOME") : root;
}

const char *ckrt_usual_root(ckrt_api api) {
    return api == CKRT_API_CUDA ? "/usr/local/cuda" : "/opt/rocm";
}

static bool folder_of(const char *file, char folder[CKRT_PATH_BYTES]) {
    const char *name = ckrt_base_name(file);
    return name != file && ckrt_path(folder, "%.*s/", (int)(name - file - 1), file);
}

/* Offers STEM-X.Y for each version there is, the newest first. */
static bool each_version(const char *stem, ckrt_taker *take, void *context) {
    char folder[CKRT_PATH_BYTES];
    struct dirent **entries = NULL;
    const int count = folder_of(stem, folder) ? scandir(folder, &entries, NULL, versionsort) : 0;
    const char *prefix = ckrt_base_name(stem);
    const size_t length = strlen(prefix);
    bool taken = false;
    for (int i = count - 1; i >= 0; --i) {
        const char *name = entries[i]->d_name;
        char path[CKRT_PATH_BYTES];
        taken = taken || (strncmp(name, prefix, length) == 0 && name[length] == '-' &&
                          name[length + 1] >= '0' && name[length + 1] <= '9' &&
                          ckrt_path(path, "%s%s", folder, name) && take(path, context));
        free(entries[i]);
    }
    free((void *)entries);
    return taken;
}

/* From ROCm 7.14, a release lies in /opt/rocm/core-X.Y, and the dynamic linker is not told of it
 * (ROCm/TheRock, issue 6716). */
bool ckrt_each_installation(const char *root, ckrt_taker *take, void *context) {
    char core[CKRT_PATH_BYTES];
    return root != NULL && ckrt_path(core, "%s/core", root) &&
           (take(root, context) || take(core, context) || each_version(core, take, context) ||
            each_version(root, take, context));
}

bool ckrt_each_beside(const char *file, const char *name, ckrt_taker *take, void *context) {
    char *real = realpath(file, NULL);
    const char *const files[] = {file, real != NULL ? real : ""};
    bool taken = false;
    for (size_t i = 0; !taken && i < 2; ++i) {
        char folder[CKRT_PATH_BYTES];
        char path[CKRT_PATH_BYTES];
        taken = folder_of(files[i], folder) && ckrt_path(path, "%s%s", folder, name) &&
                take(path, context);
    }
    free(real);
    return taken;
}

bool ckrt_is_loaded(const char *library) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (handle != NULL) {
        dlclose(handle);
    }
    return handle != NULL;
}

/* Links are followed, since cksim also goes by the runtime's names. */
static bool is_hip_runtime(const char *file) {
    char *real = ckrt_base_name(file) != file ? realpath(file, NULL) : NULL;
    const char *name = ckrt_base_name(real != NULL ? real : file);
    const bool is_runtime = strncmp(name, "libamdhip64", strlen("libamdhip64")) == 0;
    free(real);
    return is_runtime;
}

static int note_hip_runtime(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    return is_hip_runtime(library->dlpi_name) && ckrt_path(path, "%s", library->dlpi_name);
}

bool ckrt_find_hip_runtime(char path[CKRT_PATH_BYTES]) {
    return dl_iterate_phdr(note_hip_runtime, path) != 0;
}

/* The order of the tests matters, since another thread may load this very library between them. */
ckrt_status ckrt_refuse_second_runtime(const char *library, ckrt_status refusal) {
    char first[CKRT_PATH_BYTES];
    return is_hip_runtime(library) && ckrt_find_hip_runtime(first) && !ckrt_is_loaded(library)
               ? ckrt_fail(refusal,
                           "%s would be a second HIP runtime in a process that has loaded %s",
                           library, first)
               : CKRT_OK;
}
