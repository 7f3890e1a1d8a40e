#include "support.h"

#include "jit/compiler.h"

#include <stdio.h>
#include <string.h>

void expect_status(int status, int expected, const char *part, const char *file, int line) {
    if (status != expected || !strstr(cksim_last_report(), part)) {
        fprintf(stderr, "got %s, expected %s \"%s\"; the last report is:\n%s\n",
                hipGetErrorName((hipError_t)status), hipGetErrorName((hipError_t)expected), part,
                cksim_last_report());
        _fail(file, line);
    }
}

const char *witness_program(Fixture *fixture, const char *name) {
    return arena_format(&fixture->arena, "%s/%s", WITNESS_PROGRAMS, name);
}

const char *find_clang(Fixture *fixture, const char *arch) {
    ckrt_compiler compiler;
    if (ckrt_compiler_find(&(ckrt_search){.api = CKRT_API_HIP, .arch = arch}, &compiler) !=
            CKRT_OK ||
        compiler.kind != CKRT_CLANG) {
        print_message("no clang for %s\n", arch);
        skip();
    }
    return arena_format(&fixture->arena, "%s", compiler.path);
}

const char *witness_compile(Fixture *fixture, const char *source_path, const char *arch,
                            const char *flags) {
    const char *clang = find_clang(fixture, arch);
    const char *path =
        arena_format(&fixture->arena, "%s.%s.hsaco", ckrt_base_name(source_path), arch);
    fixture_run(fixture, 0,
                "'%s' -xhip --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -w "
                "--offload-arch=%s %s '%s' -o '%s'",
                clang, arch, flags, source_path, path);
    return path;
}

void *witness_upload(const void *bytes, size_t size) {
    void *address = NULL;
    assert_hip(hipMalloc(&address, size));
    assert_hip(hipMemcpyHtoD(address, bytes, size));
    return address;
}
