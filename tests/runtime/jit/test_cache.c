/* Compiling at open, through the cache, with a script for a compiler and a mock for a driver. */
#include "fixture.h"

#include "base/files.h"
#include "jit/compiler.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ENTRIES "cache/ckgen/objects-1"

enum { KERNELS = 3 };

static ckrt_status open_with(Fixture *fixture, const ckrt_code_list *code, ckrt_options options) {
    options.size = sizeof options;
    options.driver = MOCK_ROCM6;
    ckrt_library *library = NULL;
    ckrt_status status = ckrt_open(&fixture->toy.table, code, 1, &options, &library);
    ckrt_close(library);
    return status;
}

static size_t compiles_to_open(Fixture *fixture, const char *compiler) {
    assert_ok(open_with(fixture, NULL, (ckrt_options){.compiler = compiler}));
    return fixture_compiles(fixture);
}

static size_t count_files(Fixture *fixture, const char *folder) {
    size_t count = 0;
    fixture_list(fixture, folder, &count);
    return count;
}

static unsigned char last_loaded(void) {
    return mock_load(MOCK_ROCM6).state->last_marker;
}

static void compiles_once_for_each_source_and_compiler(void **state) {
    Fixture *fixture = *state;
    const char *clang = fixture_compiler(fixture, "clang", "22.0.1", "");
    assert_int_equal(compiles_to_open(fixture, clang), KERNELS);
    assert_int_equal(compiles_to_open(fixture, clang), 0);
    fixture->toy.kernels[0][TOY_SMALL].source = "edited";
    assert_int_equal(compiles_to_open(fixture, clang), 1);

    const char *other = fixture_compiler(fixture, "other-clang", "22.0.2", "");
    assert_int_equal(compiles_to_open(fixture, other), KERNELS);
    assert_int_equal(last_loaded(), '2');
    setenv("CKRT_COMPILER", clang, 1);
    assert_int_equal(compiles_to_open(fixture, NULL), 0);
    assert_int_equal(last_loaded(), '1');
    fixture_compiler(fixture, "clang", "22.0.1", ": rebuilt");
    assert_int_equal(compiles_to_open(fixture, clang), KERNELS);
    assert_int_equal(count_files(fixture, "tmp"), 0);
}

static void stale_embedded_code_is_never_loaded(void **state) {
    Fixture *fixture = *state;
    Toy *toy = &fixture->toy;
    ckrt_options options = {.compiler = fixture_compiler(fixture, "clang", "22.0.1", "")};
    assert_ok(open_with(fixture, &toy->code, options));
    assert_true(fixture_compiles(fixture) == 0 && last_loaded() == 'E');
    ++toy->objects[TOY_FALLBACK].source_hash;
    assert_ok(open_with(fixture, &toy->code, options));
    assert_true(fixture_compiles(fixture) == 1 && last_loaded() == '1');
    toy->kernels[0][TOY_FALLBACK].source = NULL;
    assert_refused(open_with(fixture, &toy->code, options), CKRT_NO_COMPILER,
                   "fallback has neither a source nor an up-to-date code object");
}

static void never_compile_takes_only_what_is_cached(void **state) {
    Fixture *fixture = *state;
    ckrt_options options = {.compiler = fixture_compiler(fixture, "clang", "22.0.1", ""),
                            .cache = fixture_path(fixture, "my caché/deep"),
                            .never_compile = true};
    assert_refused(open_with(fixture, NULL, options), CKRT_NO_COMPILER,
                   "nor cached, and options.never_compile is set");
    assert_int_equal(fixture_compiles(fixture), 0);
    options.never_compile = false;
    assert_ok(open_with(fixture, NULL, options));
    assert_int_equal(unlink(options.compiler), 0);
    options.never_compile = true;
    assert_ok(open_with(fixture, NULL, options));
    assert_int_equal(count_files(fixture, "cache"), 0);
}

static void every_damaged_entry_is_replaced(void **state) {
    Fixture *fixture = *state;
    const char *clang = fixture_compiler(fixture, "clang", "22.0.1", "echo a warning");
    compiles_to_open(fixture, clang);
    size_t count = 0;
    const char **entries = fixture_list(fixture, ENTRIES, &count);
    assert_int_equal(count, KERNELS);
    Text sound = {0};
    assert_int_equal(files_read(entries[0], FILES_NO_LIMIT, &sound), 0);
    const ckrt_options forbid = {.never_compile = true};
    for (size_t i = 0; i < sound.size; ++i) {
        files_write(entries[0], sound.bytes, i);
        assert_refused(open_with(fixture, NULL, forbid), CKRT_NO_COMPILER, "nor cached");
        sound.bytes[i] ^= 0x40;
        files_write(entries[0], sound.bytes, sound.size);
        sound.bytes[i] ^= 0x40;
        assert_refused(open_with(fixture, NULL, forbid), CKRT_NO_COMPILER, "nor cached");
    }
    /* One is damaged, one is another kernel's, and one would block a reader. */
    files_write(entries[1], sound.bytes, sound.size);
    assert_true(unlink(entries[2]) == 0 && mkfifo(entries[2], 0600) == 0);
    assert_int_equal(compiles_to_open(fixture, clang), KERNELS);
    assert_true(files_equal(entries[0], sound.bytes, sound.size));
    assert_int_equal(compiles_to_open(fixture, clang), 0);
    text_free(&sound);
}

static void failed_compiles_leave_no_entry(void **state) {
    static const char *const cases[][2] = {
        {"printf '\\177ELF' >\"$output\"; kill -9 $$", "killed by signal 9"},
        {"printf '\\177ELF' >\"$output\"; exit 0", "not a whole ELF file"},
        {"exit 0", "left no code object"},
        {"echo \"$output:3: error: no\" >&2; exit 1", "large for gfx942:\nobject:3: error: no\n"},
    };
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(cases); ++i) {
        ckrt_options options = {.compiler =
                                    fixture_compiler(fixture, "clang", "22.0.1", cases[i][0])};
        assert_refused(open_with(fixture, NULL, options), CKRT_COMPILE_FAILED, cases[i][1]);
        assert_int_equal(count_files(fixture, ENTRIES) + count_files(fixture, "tmp"), 0);
    }
}

static pid_t open_in_child(Fixture *fixture, const char *compiler) {
    pid_t child = fork();
    if (child == 0) {
        _exit((int)open_with(fixture, NULL, (ckrt_options){.compiler = compiler}));
    }
    assert_true(child > 0);
    return child;
}

static void a_process_killed_half_way_blocks_nobody(void **state) {
    Fixture *fixture = *state;
    const char *clang =
        fixture_compiler(fixture, "clang", "22.0.1", "[ -z \"$DIE\" ] || { kill -9 $PPID; exit; }");
    setenv("DIE", "1", 1);
    int result = 0;
    waitpid(open_in_child(fixture, clang), &result, 0);
    assert_true(WIFSIGNALED(result));
    unsetenv("DIE");

    const char *old = fixture_path(fixture, ENTRIES "/partial-old");
    const char *fresh = fixture_path(fixture, ENTRIES "/partial-fresh");
    assert_true(files_write(old, "x", 1) == 0 && files_write(fresh, "x", 1) == 0);
    assert_int_equal(utimensat(AT_FDCWD, old, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_true(compiles_to_open(fixture, clang) >= KERNELS);
    assert_true(access(old, F_OK) != 0 && access(fresh, F_OK) == 0);
    assert_int_equal(count_files(fixture, ENTRIES), KERNELS + 1);
}

static void eight_processes_fill_one_cache(void **state) {
    Fixture *fixture = *state;
    const char *clang = fixture_compiler(fixture, "clang", "22.0.1", "sleep 0.05");
    pid_t children[8];
    for (size_t i = 0; i < COUNT_OF(children); ++i) {
        children[i] = open_in_child(fixture, clang);
    }
    for (size_t i = 0; i < COUNT_OF(children); ++i) {
        int result = -1;
        waitpid(children[i], &result, 0);
        assert_int_equal(result, 0);
    }
    fixture_compiles(fixture);
    assert_int_equal(count_files(fixture, ENTRIES), KERNELS);
    assert_int_equal(compiles_to_open(fixture, clang), 0);
}

static void a_full_disk_leaves_no_entry(void **state) {
    Fixture *fixture = *state;
    const ckrt_compiler compiler = {.arch = "gfx942"};
    ckrt_object object = {.bytes = fixture->toy.object, .size = TOY_OBJECT_BYTES};
    ckrt_cache cache = ckrt_cache_open(NULL);
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){TOY_OBJECT_BYTES, TOY_OBJECT_BYTES});
        ckrt_cache_store(&cache, &compiler, "source", &object);
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(count_files(fixture, ENTRIES), 0);
    ckrt_cache_store(&cache, &compiler, "source", &object);
    assert_true(ckrt_cache_find(&cache, &compiler, "source", &object));
    ckrt_object_free(&object);
    ckrt_cache_close(&cache);
}

static void the_cache_is_private_and_optional(void **state) {
    Fixture *fixture = *state;
    const char *clang = fixture_compiler(fixture, "clang", "22.0.1", "");
    mode_t mask = umask(0);
    compiles_to_open(fixture, clang);
    umask(mask);
    struct stat about;
    assert_int_equal(stat(fixture_path(fixture, ENTRIES), &about), 0);
    assert_int_equal(about.st_mode & 0777, 0700);
    chmod(fixture_path(fixture, ENTRIES), 0777);
    assert_int_equal(compiles_to_open(fixture, clang), KERNELS);
    setenv("XDG_CACHE_HOME", clang, 1);
    assert_int_equal(compiles_to_open(fixture, clang), KERNELS);
}

static void compiles_in_a_program_that_ignores_its_children(void **state) {
    Fixture *fixture = *state;
    const char *clang = fixture_compiler(fixture, "clang", "22.0.1", "");
    signal(SIGCHLD, SIG_IGN);
    size_t compiles = compiles_to_open(fixture, clang);
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(compiles, KERNELS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(compiles_once_for_each_source_and_compiler),
        FIXTURE_TEST(stale_embedded_code_is_never_loaded),
        FIXTURE_TEST(never_compile_takes_only_what_is_cached),
        FIXTURE_TEST(every_damaged_entry_is_replaced),
        FIXTURE_TEST(failed_compiles_leave_no_entry),
        FIXTURE_TEST(a_process_killed_half_way_blocks_nobody),
        FIXTURE_TEST(eight_processes_fill_one_cache),
        FIXTURE_TEST(a_full_disk_leaves_no_entry),
        FIXTURE_TEST(the_cache_is_private_and_optional),
        FIXTURE_TEST(compiles_in_a_program_that_ignores_its_children),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
