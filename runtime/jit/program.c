/* Compilers that are programs: clang, hipcc and nvcc. */
#include "jit/toolchain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ckrt_status name_program(ckrt_compiler *compiler, const char *report) {
    const char *marker = compiler->kind == CKRT_NVCC ? ", V" : "clang version ";
    const char *number = ckrt_read_version(compiler, report, marker);
    if (number == NULL) {
        return ckrt_fail(CKRT_NO_COMPILER, "it reports no version");
    }
    int length = (int)strspn(number, "0123456789.");
    const char *hip = strstr(report, "HIP version: ");
    if (compiler->kind == CKRT_HIPCC && hip != NULL) {
        hip += strlen("HIP version: ");
        snprintf(compiler->name, sizeof compiler->name, "hipcc %.*s (clang %.*s)",
                 (int)strspn(hip, "0123456789."), hip, length, number);
    } else {
        snprintf(compiler->name, sizeof compiler->name, "%s %.*s",
                 compiler->kind == CKRT_NVCC ? "nvcc" : "clang", length, number);
    }
    return CKRT_OK;
}

ckrt_status ckrt_identify_program(ckrt_compiler *compiler) {
    ckrt_scratch scratch;
    ckrt_status status = ckrt_scratch_open(&scratch);
    if (status != CKRT_OK) {
        return status;
    }
    /* Without an arch, hipcc goes looking for GPUs. */
    const char *argv[] = {compiler->path, "--version",
                          compiler->kind == CKRT_HIPCC ? "--offload-arch=gfx908" : NULL, NULL};
    ckrt_object answer = {0};
    const bool ran = ckrt_scratch_run(&scratch, argv, &answer.log) == CKRT_OK;
    ckrt_scratch_close(&scratch);
    status = ran ? name_program(compiler, answer.log) : CKRT_NO_COMPILER;
    if (status != CKRT_OK) {
        char verdict[CKRT_PATH_BYTES];
        ckrt_path(verdict, "%s %s", compiler->path,
                  ran ? "is not clang, hipcc or nvcc" : "does not run");
        ckrt_explain_failure(&answer);
        status = ckrt_reject_compiler(&answer, verdict);
    }
    ckrt_object_free(&answer);
    return status;
}

/* The folder is gone by the time that anybody reads the log. */
static void drop_folder_name(char *log, const char *folder) {
    size_t length = strlen(folder);
    char *out = log;
    for (const char *in = log; *in != '\0';) {
        if (strncmp(in, folder, length) == 0 && in[length] == '/') {
            in += length + 1;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

static ckrt_status run_compiler(const ckrt_compiler *compiler, const ckrt_scratch *scratch,
                                const char *file, char **log) {
    char input[CKRT_PATH_BYTES];
    char output[CKRT_PATH_BYTES];
    char path_map[CKRT_PATH_BYTES];
    if (!ckrt_path(input, "%s/%s", scratch->path, file) ||
        !ckrt_path(output, "%s/object", scratch->path) ||
        !ckrt_path(path_map, "-ffile-prefix-map=%s/=", scratch->path)) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "TMPDIR is too long");
    }
    ckrt_flags flags;
    ckrt_compiler_flags(compiler, &flags);
    const char *argv[CKRT_MOST_FLAGS + 8] = {compiler->path};
    size_t count = 1;
    for (size_t i = 0; i < flags.count; ++i) {
        argv[count++] = flags.words[i];
    }
    if (compiler->kind != CKRT_NVCC) {
        argv[count++] = path_map;
    }
    if (ckrt_compiler_keeps_ptx(compiler)) {
        argv[count++] = "--keep";
        argv[count++] = "--keep-dir";
        argv[count++] = scratch->path;
    }
    argv[count++] = input;
    argv[count++] = "-o";
    argv[count] = output;
    ckrt_status status = ckrt_scratch_run(scratch, argv, log);
    if (*log != NULL) {
        drop_folder_name(*log, scratch->path);
    }
    return status;
}

static ckrt_status collect_object(const ckrt_compiler *compiler, const ckrt_scratch *scratch,
                                  ckrt_object *object) {
    char *bytes = NULL;
    size_t size = 0;
    int error = ckrt_read_file_at(scratch->folder, "object", &bytes, &size);
    if (error != 0) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "%s left no code object: %s", compiler->path,
                         strerror(error));
    }
    ckrt_status status = ckrt_object_take(object, bytes, size);
    free(bytes);
    return status;
}

/* nvcc names what it keeps after the source's file. */
static ckrt_status collect_ptx(const ckrt_compiler *compiler, const ckrt_scratch *scratch,
                               const char *file, ckrt_object *object) {
    char name[CKRT_PATH_BYTES];
    size_t size = 0;
    ckrt_path(name, "%.*s.ptx", (int)strcspn(file, "."), file);
    const int error = ckrt_read_file_at(scratch->folder, name, &object->ptx, &size);
    return error == 0 ? CKRT_OK
                      : ckrt_fail(CKRT_COMPILE_FAILED, "%s left no PTX: %s", compiler->path,
                                  strerror(error));
}

ckrt_status ckrt_compile_by_program(const ckrt_compiler *compiler, const char *file,
                                    const char *source, ckrt_object *object) {
    ckrt_scratch scratch;
    ckrt_status status = ckrt_scratch_open(&scratch);
    if (status != CKRT_OK) {
        return status;
    }
    status = ckrt_scratch_write(&scratch, file, source);
    if (status == CKRT_OK) {
        status = run_compiler(compiler, &scratch, file, &object->log);
    }
    if (status == CKRT_OK && ckrt_compiler_keeps_ptx(compiler)) {
        status = collect_ptx(compiler, &scratch, file, object);
    }
    if (status == CKRT_OK) {
        status = collect_object(compiler, &scratch, object);
    }
    ckrt_scratch_close(&scratch);
    return status;
}
