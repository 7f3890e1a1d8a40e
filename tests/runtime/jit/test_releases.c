/* Machines with several releases of ROCm or CUDA, or with a driver older than the code. */
#include "fixture.h"
#include "jit/compiler.h"

#include "base/files.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MACHINE_CUDA = 190, MACHINE_AMDGPU = 224, CUDA_12_4 = 12040, ROCM_6_2 = 60241134 };

/* Copies a file into the fixture's folder. */
static const char *install(Fixture *fixture, const char *from, const char *name) {
    const char *path = fixture_path(fixture, name);
    Text bytes = {0};
    assert_int_equal(files_read(from, FILES_NO_LIMIT, &bytes), 0);
    assert_int_equal(files_make_folders(files_folder_of(&fixture->arena, path)), 0);
    assert_int_equal(files_write(path, bytes.bytes, bytes.size), 0);
    assert_int_equal(chmod(path, 0700), 0);
    text_free(&bytes);
    return path;
}

static const char *install_compiler(Fixture *fixture, const char *version, const char *name) {
    return install(fixture, fixture_compiler(fixture, "script", version, ""), name);
}

static ckrt_status open_toy(Fixture *fixture, const char *driver, ckrt_options options) {
    options.size = sizeof options;
    options.driver = driver;
    ckrt_library *library = NULL;
    const ckrt_status status =
        ckrt_open(&fixture->toy.table, &fixture->toy.code, 1, &options, &library);
    ckrt_close(library);
    return status;
}

static void mark_object(unsigned char *object, Elf64_Half machine, unsigned char abi_version) {
    object[EI_ABIVERSION] = abi_version;
    memcpy(object + offsetof(Elf64_Ehdr, e_machine), &machine, sizeof machine);
}

static void cuda_13_is_refused_on_a_cuda_12_driver(Fixture *fixture) {
    const Mock mock = mock_load(MOCK_CUDA);
    const ckrt_options forbid = {.never_compile = true};
    mark_object(fixture->toy.object, MACHINE_CUDA, 8);
    mock.state->version = 13000;
    assert_ok(open_toy(fixture, mock.path, forbid));
    assert_int_equal(mock.state->last_marker, 'E');

    mock.state->version = CUDA_12_4;
    assert_refused(open_toy(fixture, mock.path, forbid), CKRT_NO_COMPILER,
                   "needs a driver for CUDA 13.0, and this one is for 12.4: update the driver");
    assert_contains(ckrt_last_error(),
                    "--compiler naming one of CUDA 12.4, or generate with plain");
    fixture->toy.code.count = 0;
    const char *newer = install_compiler(fixture, "0.0, V13.0.3", "cuda/bin/nvcc");
    const char *older = install_compiler(fixture, "0.0, V12.8.2", "cuda-12.8/bin/nvcc");
    assert_refused(open_toy(fixture, mock.path, (ckrt_options){.compiler = newer}),
                   CKRT_NO_COMPILER,
                   "nvcc 13.0.3 is too new for the driver, which is for CUDA 12.4");
    assert_contains(ckrt_last_error(), "install the CUDA 12 toolkit");
    assert_ok(open_toy(fixture, mock.path, (ckrt_options){.compiler = older}));
    assert_int_equal(mock.state->last_marker, '2');

    ckrt_device device;
    ckrt_compiler found;
    setenv("PATH", fixture_path(fixture, "cuda/bin"), 1);
    setenv("CUDA_PATH", fixture_path(fixture, "cuda"), 1);
    assert_ok(ckrt_device_open(CKRT_API_CUDA, mock.path, 1, &device));
    assert_ok(ckrt_compiler_find(
        &(ckrt_search){.api = CKRT_API_CUDA, .arch = "sm_90a", .device = &device}, &found));
    assert_string_equal(found.name, "nvcc 12.8.2");
}

static void a_cubins_note_names_its_toolkit(Fixture *fixture) {
    static const char note[] = "Cuda compilation tools, release 12.8";
    unsigned char bytes[TOY_OBJECT_BYTES + sizeof note];
    memcpy(bytes, fixture->toy.object, TOY_OBJECT_BYTES);
    memcpy(bytes + TOY_OBJECT_BYTES, note, sizeof note);
    mark_object(bytes, MACHINE_CUDA, 8);
    assert_int_equal(ckrt_object_needs(&(ckrt_object){.bytes = bytes, .size = sizeof bytes}),
                     CKRT_RELEASE(12, 0));
    assert_int_equal(ckrt_object_needs(&(ckrt_object){.bytes = bytes, .size = sizeof bytes - 4}),
                     CKRT_RELEASE(13, 0));
}

static void code_objects_of_version_6_wait_for_rocm_6_3(Fixture *fixture) {
    const Mock mock = mock_load(MOCK_ROCM6);
    const ckrt_options forbid = {.never_compile = true};
    mark_object(fixture->toy.object, MACHINE_AMDGPU, 4);
    const ckrt_object object = {.bytes = fixture->toy.object, .size = TOY_OBJECT_BYTES};
    ckrt_cache cache = ckrt_cache_open(NULL);
    for (size_t i = 0; i < TOY_KERNELS; ++i) {
        assert_int_equal(ckrt_cache_store(&cache, &(ckrt_compiler){.arch = "gfx942"},
                                          fixture->toy.kernels[0][i].source, &object),
                         0);
    }
    mock.state->version = ROCM_6_2;
    assert_refused(open_toy(fixture, mock.path, forbid), CKRT_NO_COMPILER,
                   "needs a driver for ROCm 6.3, and this one is for 6.2");
    mock.state->version = ROCM_6_2 + 100000;
    fixture->toy.code.count = 0;
    assert_ok(open_toy(fixture, mock.path, forbid));
}

static void a_release_under_core_needs_no_link(Fixture *fixture) {
    install(fixture, MOCK_ROCM5, "rocm/core-7.9/lib/libamdhip64.so.7");
    install(fixture, MOCK_ROCM5, "rocm-6.4.1/lib/libamdhip64.so.6");
    const char *newest = install(fixture, MOCK_ROCM6, "rocm/core-7.14/lib/libamdhip64.so.7");
    install_compiler(fixture, "23.0.0", "rocm/core-7.14/lib/llvm/bin/clang");
    setenv("ROCM_PATH", fixture_path(fixture, "rocm"), 1);
    setenv("PATH", fixture_path(fixture, "bin"), 1);
    ckrt_device device;
    ckrt_compiler found;
    assert_ok(ckrt_device_open(CKRT_API_HIP, NULL, 0, &device));
    assert_string_equal(device.file, newest);
    assert_ok(ckrt_compiler_find(&(ckrt_search){.api = CKRT_API_HIP, .arch = "gfx950"}, &found));
    assert_string_equal(found.name, "clang 23.0.0");
}

static void a_process_gets_one_hip_runtime(Fixture *fixture) {
    const char *bundled = install(fixture, MOCK_ROCM5, "torch/libamdhip64-1a2b3c.so.8");
    const char *system = install(fixture, MOCK_ROCM6, "rocm/lib/libamdhip64.so.6");
    setenv("ROCM_PATH", fixture_path(fixture, "rocm"), 1);
    assert_non_null(dlopen(bundled, RTLD_NOW | RTLD_LOCAL));
    ckrt_device device;
    ckrt_compiler found;
    assert_ok(ckrt_device_open(CKRT_API_HIP, NULL, 0, &device));
    assert_string_equal(device.file, bundled);
    assert_ok(ckrt_device_open(CKRT_API_HIP, bundled, 0, &device));
    assert_refused(ckrt_device_open(CKRT_API_HIP, system, 0, &device), CKRT_NO_DEVICE,
                   "would be a second HIP runtime in a process that has loaded");
    assert_refused(
        ckrt_compiler_find(&(ckrt_search){.api = CKRT_API_HIP, .arch = "gfx90a", .path = system},
                           &found),
        CKRT_NO_COMPILER, "would be a second HIP runtime");
    assert_false(ckrt_is_loaded(system));
}

/* A mock of CUDA stands for each hipRTC, since it only matters which one is loaded. */
static void hiprtc_comes_from_the_drivers_installation(Fixture *fixture) {
    const Mock mock = mock_load(install(fixture, MOCK_ROCM6, "usr/lib/libamdhip64.so.6"));
    const char *own = install(fixture, MOCK_CUDA, "usr/lib/libhiprtc.so.6");
    const char *others[] = {install(fixture, MOCK_CUDA, "usr/lib/libhiprtc.so.7"),
                            install(fixture, MOCK_CUDA, "rocm/lib/libhiprtc.so.6")};
    install_compiler(fixture, "22.0.4", "bin/clang");
    setenv("ROCM_PATH", fixture_path(fixture, "rocm"), 1);
    setenv("PATH", fixture_path(fixture, "bin"), 1);
    fixture->toy.code.count = 0;
    mock.state->version = ROCM_6_2;
    assert_ok(open_toy(fixture, NULL, (ckrt_options){0}));
    assert_int_equal(mock.state->last_marker, '4');
    assert_true(ckrt_is_loaded(own));
    assert_false(ckrt_is_loaded(others[0]) || ckrt_is_loaded(others[1]));
}

typedef struct Scenario {
    void (*run)(Fixture *fixture);
    void *fixture;
} Scenario;

static int set_up(void **state) {
    return fixture_setup(&((Scenario *)*state)->fixture);
}

static int tear_down(void **state) {
    return fixture_teardown(&((Scenario *)*state)->fixture);
}

/* A driver is never unloaded, so each scenario has a process of its own. */
static void run_alone(void **state) {
    const Scenario *scenario = *state;
    const pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        scenario->run(scenario->fixture);
        _exit(0);
    }
    int result = -1;
    assert_int_equal(waitpid(child, &result, 0), child);
    assert_int_equal(result, 0);
}

#define SCENARIO(function)                                     \
    {                                                          \
        #function, run_alone, set_up, tear_down, &(Scenario) { \
            .run = (function)                                  \
        }                                                      \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(cuda_13_is_refused_on_a_cuda_12_driver),
        SCENARIO(a_cubins_note_names_its_toolkit),
        SCENARIO(code_objects_of_version_6_wait_for_rocm_6_3),
        SCENARIO(a_release_under_core_needs_no_link),
        SCENARIO(a_process_gets_one_hip_runtime),
        SCENARIO(hiprtc_comes_from_the_drivers_installation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
