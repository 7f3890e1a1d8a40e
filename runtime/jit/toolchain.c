/* What each kind of compiler is told, and which versions will do. */
#define _GNU_SOURCE 1
#include "jit/toolchain.h"
#include "dispatch/common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* docs/building.md says how these were found. */
enum { OLDEST_CLANG = 15, OLDEST_CUDA = 12 };

/* The first release of LLVM that is right for the archs whose names begin so. */
static const struct {
    const char *arch;
    int clang;
    const char *rocm;
    bool miscompiled; /* Older ones know the arch, but not one of its hazards. */
} amd_arrivals[] = {
    {"gfx908", OLDEST_CLANG, "5.2", false},
    {"gfx90a", OLDEST_CLANG, "5.2", false},
    {"gfx942", 17, "6.0", false},
    {"gfx110", 16, "6.0", false},
    {"gfx1150", 17, "6.2", false},
    {"gfx1151", 17, "6.2", false},
    {"gfx1152", 19, "6.4", false},
    /* That release has the pass AMDGPUWaitSGPRHazards. */
    {"gfx120", 21, "7.2", true},
    {"gfx950", 20, "7.0", false},
};

/* An arch that is not listed is taken for a new one. */
static size_t find_arrival(const char *arch) {
    size_t i = 0;
    while (i + 1 < CKRT_COUNT_OF(amd_arrivals) &&
           strncmp(amd_arrivals[i].arch, arch, strlen(amd_arrivals[i].arch)) != 0) {
        ++i;
    }
    return i;
}

void ckrt_advise_compiler(const ckrt_search *search, char *text, size_t size) {
    const int driver_major = search->device != NULL ? search->device->release / 100 : 0;
    if (search->api == CKRT_API_CUDA && driver_major >= OLDEST_CUDA) {
        snprintf(text, size, "install the CUDA %d toolkit (nvcc or NVRTC), which suits the driver",
                 driver_major);
        return;
    }
    if (search->api == CKRT_API_CUDA) {
        snprintf(text, size, "install the CUDA toolkit, %d.0 or newer (nvcc or NVRTC)",
                 OLDEST_CUDA);
        return;
    }
    size_t arrival = find_arrival(search->arch);
    snprintf(
        text, size,
        "install clang and lld, %d or newer (apt install clang-22 lld-22), or ROCm %s or newer",
        amd_arrivals[arrival].clang, amd_arrivals[arrival].rocm);
}

ckrt_compiler_kind ckrt_kind_of_file(const char *path) {
    const char *name = ckrt_base_name(path);
    if (strstr(name, ".so") != NULL) {
        return strstr(name, "nvrtc") != NULL ? CKRT_NVRTC : CKRT_HIPRTC;
    }
    if (strstr(name, "nvcc") != NULL) {
        return CKRT_NVCC;
    }
    return strstr(name, "hipcc") != NULL ? CKRT_HIPCC : CKRT_CLANG;
}

ckrt_api ckrt_compiler_api(const char *path) {
    return ckrt_kind_api(ckrt_kind_of_file(path));
}

const char *ckrt_read_version(ckrt_compiler *compiler, const char *report, const char *marker) {
    const char *number = report != NULL ? strstr(report, marker) : NULL;
    if (number == NULL) {
        return NULL;
    }
    number += strlen(marker);
    char *end = NULL;
    compiler->major = (int)strtol(number, &end, 10);
    if (end == number || *end != '.') {
        return NULL;
    }
    compiler->minor = (int)strtol(end + 1, NULL, 10);
    snprintf(compiler->version, sizeof compiler->version, "%.*s", (int)strcspn(number, "\n"),
             number);
    return number;
}

static void add_flag(ckrt_flags *flags, const char *word) {
    flags->words[flags->count++] = word;
}

static void add_amd_flags(const ckrt_compiler *compiler, ckrt_flags *flags) {
    if (compiler->kind == CKRT_CLANG) {
        add_flag(flags, "-xhip");
        add_flag(flags, "--cuda-device-only");
        add_flag(flags, "--no-gpu-bundle-output");
    } else if (compiler->kind == CKRT_HIPCC) {
        add_flag(flags, "--genco");
    } else if (compiler->skips_header) {
        add_flag(flags, "--hiprtc-no-builtin-header");
    }
    add_flag(flags, "-O3");
    add_flag(flags, "-nogpuinc");
    add_flag(flags, "-nogpulib");
    /* Otherwise a symbol's name depends on the source's path. */
    add_flag(flags, "-fuse-cuid=none");
    /* Version 6 needs ROCm 6.3. Clang 15 defaults to version 4, and its 5 is unfinished. */
    if (compiler->major >= 16) {
        add_flag(flags, "-mcode-object-version=5");
    }
    /* For cksim's reports. hipRTC would record the name of a temporary folder. */
    if (compiler->kind != CKRT_HIPRTC) {
        add_flag(flags, "-gline-tables-only");
        add_flag(flags, "-fdebug-compilation-dir=.");
    }
}

/* Only ptxas's log tells of spills. */
static void add_nvidia_flags(const ckrt_compiler *compiler, ckrt_flags *flags) {
    if (compiler->kind == CKRT_NVCC) {
        add_flag(flags, "-cubin");
        add_flag(flags, "-O3");
    } else if (compiler->major * 100 + compiler->minor >= 1209) {
        /* NVRTC's own cache keeps no log. */
        add_flag(flags, "--no-cache");
    }
    add_flag(flags, "--ptxas-options=-v");
}

void ckrt_compiler_flags(const ckrt_compiler *compiler, ckrt_flags *flags) {
    flags->count = 0;
    const char *arch = compiler->arch;
    if (ckrt_kind_api(compiler->kind) == CKRT_API_HIP) {
        snprintf(flags->arch_word, sizeof flags->arch_word, "--offload-arch=%s", arch);
        add_amd_flags(compiler, flags);
    } else {
        snprintf(flags->arch_word, sizeof flags->arch_word, "--gpu-architecture=%s", arch);
        add_nvidia_flags(compiler, flags);
    }
    add_flag(flags, "-std=c++17");
    add_flag(flags, flags->arch_word);
}

bool ckrt_compiler_keeps_ptx(const ckrt_compiler *compiler) {
    return ckrt_kind_api(compiler->kind) == CKRT_API_CUDA &&
           compiler->arch[strspn(compiler->arch, "sm_0123456789")] == '\0';
}

ckrt_digest ckrt_compiler_identity(const ckrt_compiler *compiler) {
    ckrt_hasher hasher = ckrt_hasher_start();
    ckrt_hasher_add_string(&hasher, compiler->name);
    ckrt_hasher_add_string(&hasher, compiler->version);
    ckrt_flags flags;
    ckrt_compiler_flags(compiler, &flags);
    for (size_t i = 0; i < flags.count; ++i) {
        ckrt_hasher_add_string(&hasher, flags.words[i]);
    }
    if (ckrt_compiler_keeps_ptx(compiler)) {
        ckrt_hasher_add_string(&hasher, "with PTX");
    }
    /* A compiler that was rebuilt may keep its version. */
    struct stat file;
    if (stat(compiler->path, &file) == 0) {
        const int64_t stamp[] = {file.st_size, file.st_mtime};
        ckrt_hasher_add(&hasher, stamp, sizeof stamp);
    }
    return ckrt_hasher_finish(&hasher);
}

static void log_last_error(ckrt_object *object) {
    char *log = NULL;
    if (asprintf(&log, "%s%s\n", ckrt_object_log(object), ckrt_last_error()) >= 0) {
        free(object->log);
        object->log = log;
    }
}

void ckrt_explain_failure(ckrt_object *object) {
    log_last_error(object);
    object->obstructed = ckrt_find_obstacle(ckrt_object_log(object));
    if (object->obstructed && strstr(ckrt_object_log(object), ckrt_last_error()) == NULL) {
        log_last_error(object);
    }
}

ckrt_status ckrt_reject_compiler(const ckrt_object *object, const char *verdict) {
    if (object->obstructed) {
        return CKRT_COMPILE_FAILED;
    }
    const char *log = ckrt_object_log(object);
    const char *line = strstr(log, "error");
    line = line != NULL ? line : log;
    return ckrt_fail(CKRT_NO_COMPILER, "%s (%.*s)", verdict, (int)strcspn(line, "\n"), line);
}

ckrt_status ckrt_compile(const ckrt_compiler *compiler, const char *name, const char *source,
                         ckrt_object *object) {
    *object = (ckrt_object){0};
    char file[256];
    snprintf(file, sizeof file, "%.200s.%s", name,
             ckrt_kind_api(compiler->kind) == CKRT_API_HIP ? "hip" : "cu");
    ckrt_status status = ckrt_is_library(compiler->kind)
                             ? ckrt_compile_by_library(compiler, file, source, object)
                             : ckrt_compile_by_program(compiler, file, source, object);
    if (status != CKRT_OK) {
        ckrt_explain_failure(object);
    }
    return status;
}

/* A trial finds what a version cannot: a missing linker, or a vendor's clang that is ahead of LLVM.
 */
static ckrt_status compile_trial(const ckrt_compiler *compiler) {
    ckrt_object object;
    ckrt_status status = ckrt_compile(
        compiler, "trial", "extern \"C\" __attribute__((global)) void trial() {}\n", &object);
    if (status != CKRT_OK) {
        char verdict[160];
        snprintf(verdict, sizeof verdict, "%s cannot compile for %s", compiler->name,
                 compiler->arch);
        status = ckrt_reject_compiler(&object, verdict);
    }
    ckrt_object_free(&object);
    return status;
}

ckrt_status ckrt_try_compiler(const ckrt_compiler *compiler, const ckrt_device *device) {
    const bool cuda = ckrt_kind_api(compiler->kind) == CKRT_API_CUDA;
    if (cuda && device != NULL && !ckrt_device_has(device, CKRT_RELEASE(compiler->major, 0))) {
        return ckrt_fail(CKRT_NO_COMPILER,
                         "%s is too new for the driver, which is for CUDA %d.%d and would have to "
                         "be updated",
                         compiler->name, device->release / 100, device->release % 100);
    }
    int oldest = cuda ? OLDEST_CUDA : OLDEST_CLANG;
    /* hipRTC gets no trial, since an arch that it does not know crashes it. */
    const size_t arrival = find_arrival(compiler->arch);
    if (compiler->kind == CKRT_HIPRTC || amd_arrivals[arrival].miscompiled) {
        oldest = amd_arrivals[arrival].clang;
    }
    if (compiler->major < oldest) {
        return ckrt_fail(CKRT_NO_COMPILER, "%s is too old for %s", compiler->name, compiler->arch);
    }
    return compiler->kind == CKRT_HIPRTC ? CKRT_OK : compile_trial(compiler);
}
