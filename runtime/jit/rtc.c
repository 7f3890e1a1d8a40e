/* Compilers that are libraries: hipRTC and NVRTC. */
#define _GNU_SOURCE 1
#include "jit/rtc_api.h"

#include "dispatch/common.h"
#include "jit/toolchain.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define RTC_MEMBER(Result, member, hip, cuda, parameters) Result(*member) parameters;
#define HIPRTC_IMPORT(Result, member, hip, cuda, parameters) {#hip, offsetof(ckrt_rtc, member)},
#define NVRTC_IMPORT(Result, member, hip, cuda, parameters) {#cuda, offsetof(ckrt_rtc, member)},

typedef struct ckrt_rtc {
    CKRT_RTC_CALLS(RTC_MEMBER, void *, const char **)
    CKRT_PTX_CALLS(RTC_MEMBER, void *)
    bool keeps_ptx;
} ckrt_rtc;

static ckrt_status bind_rtc(const ckrt_compiler *compiler, ckrt_rtc *rtc) {
    static const ckrt_import hip[] = {CKRT_RTC_CALLS(HIPRTC_IMPORT, void *, const char **)};
    static const ckrt_import cuda[] = {CKRT_RTC_CALLS(NVRTC_IMPORT, void *, const char **)
                                           CKRT_PTX_CALLS(NVRTC_IMPORT, void *)};
    *rtc = (ckrt_rtc){.keeps_ptx = ckrt_compiler_keeps_ptx(compiler)};
    const char *lacking = compiler->kind == CKRT_HIPRTC
                              ? ckrt_bind(compiler->library, hip, CKRT_COUNT_OF(hip), rtc)
                              : ckrt_bind(compiler->library, cuda, CKRT_COUNT_OF(cuda), rtc);
    return lacking == NULL ? CKRT_OK
                           : ckrt_fail(CKRT_NO_COMPILER, "%s lacks %s", compiler->path, lacking);
}

static char *fetch_log(const ckrt_rtc *rtc, void *program) {
    size_t size = 0;
    char *log = rtc->log_size(program, &size) == 0 ? calloc(size + 1, 1) : NULL;
    if (log != NULL && size > 0) {
        rtc->log(program, log);
    }
    return log;
}

static ckrt_status fetch_code(const ckrt_rtc *rtc, void *program, ckrt_object *object) {
    size_t size = 0;
    if (rtc->keeps_ptx) {
        object->ptx = rtc->ptx_size(program, &size) == 0 ? calloc(size + 1, 1) : NULL;
        if (object->ptx == NULL || rtc->ptx(program, object->ptx) != 0) {
            return ckrt_fail(CKRT_COMPILE_FAILED, "the compiler gave no PTX");
        }
    }
    char *bytes = rtc->code_size(program, &size) == 0 ? malloc(size + 1) : NULL;
    ckrt_status status = bytes != NULL && rtc->code(program, bytes) == 0
                             ? ckrt_object_take(object, bytes, size)
                             : ckrt_fail(CKRT_COMPILE_FAILED, "the compiler gave no code object");
    free(bytes);
    return status;
}

static ckrt_status run_rtc(const ckrt_rtc *rtc, const char *file, const char *source,
                           ckrt_flags *flags, ckrt_object *object) {
    void *program = NULL;
    unsigned result = rtc->create(&program, source, file, 0, NULL, NULL);
    if (result != 0) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "%s", rtc->error_string(result));
    }
    result = rtc->compile(program, (int)flags->count, flags->words);
    object->log = fetch_log(rtc, program);
    ckrt_status status = result == 0
                             ? fetch_code(rtc, program, object)
                             : ckrt_fail(CKRT_COMPILE_FAILED, "%s", rtc->error_string(result));
    rtc->destroy(&program);
    return status;
}

/* hipRTC compiles through LLVM's global options, which two threads must not set at once. Vendored
 * copies of ckrt share no symbol, so they lock a folder that is this process's alone. */
static ckrt_status run_hiprtc(const ckrt_rtc *rtc, const char *file, const char *source,
                              ckrt_flags *flags, ckrt_object *object) {
    static const char folder[] = "/proc/self/fd";
    /* If one of its temporary files cannot be written, hipRTC ends the whole process. */
    if (ckrt_check_room() != CKRT_OK) {
        return CKRT_COMPILE_FAILED;
    }
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "cannot open %s: %s", folder, strerror(errno));
    }
    int result = 0;
    while ((result = flock(lock, LOCK_EX)) != 0 && errno == EINTR) {
    }
    const ckrt_status status =
        result == 0 ? run_rtc(rtc, file, source, flags, object)
                    : ckrt_fail(CKRT_COMPILE_FAILED, "cannot lock %s: %s", folder, strerror(errno));
    /* Closing would not release it if a child had been forked meanwhile. */
    flock(lock, LOCK_UN);
    close(lock);
    return status;
}

static ckrt_status compile_with_flags(const ckrt_compiler *compiler, const char *file,
                                      const char *source, ckrt_flags *flags, ckrt_object *object) {
    ckrt_rtc rtc;
    ckrt_status status = bind_rtc(compiler, &rtc);
    if (status != CKRT_OK) {
        return status;
    }
    return (compiler->kind == CKRT_HIPRTC ? run_hiprtc : run_rtc)(&rtc, file, source, flags,
                                                                  object);
}

ckrt_status ckrt_compile_by_library(const ckrt_compiler *compiler, const char *file,
                                    const char *source, ckrt_object *object) {
    ckrt_flags flags;
    ckrt_compiler_flags(compiler, &flags);
    return compile_with_flags(compiler, file, source, &flags, object);
}

/* hiprtcVersion() gives 9.0 in both ROCm 5.2 and 6.3, so the version is read from an error message,
 * for an arch that every release knows. */
static bool ask_hiprtc(ckrt_compiler *compiler, ckrt_object *answer) {
    static const char question[] =
        "#define SPELL(x) #x\n"
        "#define VALUE(x) SPELL(x)\n"
        "static_assert(false, \"hipRTC \" VALUE(HIP_VERSION_MAJOR) \".\"\n"
        "    VALUE(HIP_VERSION_MINOR) \" with clang \" __clang_version__);\n";
    ckrt_flags flags = {.words = {"--offload-arch=gfx908", "--hiprtc-no-builtin-header"},
                        .count = compiler->skips_header ? 2 : 1};
    ckrt_object_free(answer);
    compile_with_flags(compiler, "version.hip", question, &flags, answer);
    /* 5.2 refuses the option, and answers all the same. */
    const char *log = ckrt_object_log(answer);
    const char *hip = strstr(log, "unsupported option") == NULL ? strstr(log, "hipRTC ") : NULL;
    const char *clang = hip != NULL ? ckrt_read_version(compiler, hip, " with clang ") : NULL;
    if (clang != NULL) {
        snprintf(compiler->name, sizeof compiler->name, "%.*s (clang %.*s)",
                 (int)(strstr(hip, " with clang ") - hip), hip, (int)strspn(clang, "0123456789."),
                 clang);
    }
    return clang != NULL;
}

static ckrt_status identify_hiprtc(ckrt_compiler *compiler) {
    ckrt_object answer = {0};
    ckrt_status status = CKRT_OK;
    compiler->skips_header = true;
    if (!ask_hiprtc(compiler, &answer)) {
        compiler->skips_header = false;
        if (!ask_hiprtc(compiler, &answer)) {
            char verdict[CKRT_PATH_BYTES];
            ckrt_path(verdict, "%s cannot compile anything", compiler->path);
            ckrt_explain_failure(&answer);
            status = ckrt_reject_compiler(&answer, verdict);
        }
    }
    ckrt_object_free(&answer);
    return status;
}

ckrt_status ckrt_identify_library(ckrt_compiler *compiler) {
    compiler->library = dlopen(compiler->path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (compiler->library == NULL) {
        return ckrt_fail(CKRT_NO_COMPILER, "%s", dlerror());
    }
    ckrt_rtc rtc;
    ckrt_status status = bind_rtc(compiler, &rtc);
    if (status != CKRT_OK) {
        return status;
    }
    bool hip = compiler->kind == CKRT_HIPRTC;
    ckrt_path(compiler->path, "%s",
              ckrt_library_file(compiler->library, hip ? "hiprtcVersion" : "nvrtcVersion"));
    if (hip) {
        return identify_hiprtc(compiler);
    }
    rtc.version(&compiler->major, &compiler->minor);
    snprintf(compiler->name, sizeof compiler->name, "NVRTC %d.%d", compiler->major,
             compiler->minor);
    return CKRT_OK;
}
