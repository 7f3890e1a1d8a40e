/* Which compiler is chosen, among scripts that claim to be compilers. */
#include "fixture.h"
#include "jit/compiler.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ckrt_status find(Fixture *fixture, const char *arch, const char *path,
                        ckrt_compiler *found) {
    setenv("PATH", fixture_path(fixture, "bin"), 1);
    setenv("ROCM_PATH", fixture_path(fixture, "rocm"), 1);
    return ckrt_compiler_find(&(ckrt_search){.api = CKRT_API_HIP, .arch = arch, .path = path},
                              found);
}

static void assert_finds(Fixture *fixture, const char *path, const char *name) {
    ckrt_compiler found;
    assert_ok(find(fixture, "gfx942", path, &found));
    assert_string_equal(found.name, name);
}

static void write_script(Fixture *fixture, const char *name, const char *body) {
    const char *script = arena_format(&fixture->arena, "#!/bin/sh\n%s\n", body);
    assert_int_equal(files_write(fixture_path(fixture, name), script, strlen(script)), 0);
    chmod(fixture_path(fixture, name), 0700);
}

static void takes_the_newest_that_works(void **state) {
    Fixture *fixture = *state;
    fixture_compiler(fixture, "clang", "14.0.6", "");
    fixture_compiler(fixture, "hipcc", "18.0.0", "");
    assert_finds(fixture, NULL, "clang 18.0.0");
    fixture_compiler(fixture, "clang-19", "19.1.7", "");
    assert_finds(fixture, NULL, "clang 19.1.7");
    fixture_compiler(fixture, "clang", "20.1.0", "");
    assert_finds(fixture, NULL, "clang 20.1.0");

    const char *rocm = fixture_compiler(fixture, "moved", "21.0.0git", "");
    assert_int_equal(files_make_folders(fixture_path(fixture, "rocm/llvm/bin")), 0);
    assert_int_equal(symlink(rocm, fixture_path(fixture, "rocm/llvm/bin/clang")), 0);
    assert_finds(fixture, NULL, "clang 21.0.0");
    write_script(fixture, "bin/clang-22", "echo clang version 22.1.0; [ \"$1\" = --version ]");
    assert_finds(fixture, NULL, "clang 21.0.0");
    assert_finds(fixture, "clang-19", "clang 19.1.7");
}

static void a_given_compiler_is_never_replaced(void **state) {
    Fixture *fixture = *state;
    const ckrt_status none = CKRT_NO_COMPILER;
    ckrt_compiler found;
    fixture_compiler(fixture, "clang-22", "22.1.0", "");
    fixture_compiler(fixture, "clang", "14.0.6", "");
    write_script(fixture, "bin/gcc", "echo gcc 12.2.0");
    write_script(fixture, "bin/clang-20",
                 "[ \"$1\" = --version ] && echo clang version 20.1.0 && exit\n"
                 "echo 'clang: error: no lld'; exit 1");
    assert_refused(find(fixture, "gfx950", "clang", &found), none,
                   "clang 14.0.6 is too old for gfx950; install clang and lld, 20 or newer");
    assert_refused(find(fixture, "gfx950", "clang-20", &found), none,
                   "clang 20.1.0 cannot compile for gfx950 (error: no lld)");
    assert_refused(find(fixture, "gfx1201", "clang-20", &found), none,
                   "clang 20.1.0 is too old for gfx1201; install clang and lld, 21 or newer");
    assert_refused(find(fixture, "gfx942", "gcc", &found), none, "is not clang, hipcc or nvcc");
    assert_refused(find(fixture, "gfx942", "nvcc", &found), none, "another vendor");
    assert_refused(find(fixture, "gfx942", fixture->folder, &found), none, "there is no program");
    assert_refused(find(fixture, "gfx942", "libm.so.6", &found), none, "lacks hiprtcVersion");
}

/* A bundle of two entries: the host's, which is empty, and the toy's object. */
static size_t make_bundle(const Toy *toy, unsigned char *bundle) {
    const uint64_t entries[][4] = {{200, 0, 8, 0x74736f68}, {200, TOY_OBJECT_BYTES, 8, 0x706968}};
    static const char magic[32] = "__CLANG_OFFLOAD_BUNDLE__\2";
    memcpy(bundle, magic, sizeof magic);
    memcpy(bundle + sizeof magic, entries, sizeof entries);
    memcpy(bundle + 200, toy->object, TOY_OBJECT_BYTES);
    return 200 + TOY_OBJECT_BYTES;
}

static void bundles_are_unwrapped_within_their_bounds(void **state) {
    const Toy *toy = &((Fixture *)*state)->toy;
    unsigned char bundle[200 + TOY_OBJECT_BYTES] = {0};
    size_t size = make_bundle(toy, bundle);
    ckrt_object object = {0};
    assert_ok(ckrt_object_take(&object, bundle, size));
    assert_int_equal(object.size, TOY_OBJECT_BYTES);
    assert_memory_equal(object.bytes, toy->object, TOY_OBJECT_BYTES);
    ckrt_object_free(&object);
    for (size_t i = 0; i < size; ++i) {
        assert_refused(ckrt_object_take(&object, bundle, i), CKRT_COMPILE_FAILED, "whole ELF");
        bundle[i] ^= 0xff;
        ckrt_object_take(&object, bundle, size);
        assert_true(object.size <= size);
        ckrt_object_free(&object);
        bundle[i] ^= 0xff;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(takes_the_newest_that_works),
        FIXTURE_TEST(a_given_compiler_is_never_replaced),
        FIXTURE_TEST(bundles_are_unwrapped_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
