#define _GNU_SOURCE 1
#include "fixture.h"

#include "base/files.h"
#include "driver/system.h"
#include "jit/hash.h"
#include "plan/launches.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void expect_part(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part) == NULL) {
        print_error("\"%s\" lacks \"%s\"\n", text, part);
        _fail(file, line);
    }
}

void expect_status(ckrt_status got, ckrt_status wanted, const char *part, const char *file,
                   int line) {
    if (got != wanted) {
        print_error("status %d, not %d: %s\n", got, wanted, ckrt_last_error());
        _fail(file, line);
    }
    expect_part(ckrt_last_error(), part, file, line);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name
#define FIELD(kind, member, index) {CKRT_FIELD_##kind, index, offsetof(ToyArgument, member[index])}

static const ckrt_field toy_fields[] = {
    FIELD(POINTER, pointers, 0),
    FIELD(POINTER, pointers, 1),
    FIELD(POINTER, pointers, 2),
    FIELD(LD, ld, 0),
    FIELD(LD, ld, 1),
    FIELD(LD, ld, 2),
    FIELD(EXTENT, extent, 0),
    FIELD(EXTENT, extent, 1),
    FIELD(EXTENT, extent, 2),
    FIELD(BLOCKS, blocks, 0),
    FIELD(BLOCKS, blocks, 1),
    {CKRT_FIELD_WORKGROUPS, 0, offsetof(ToyArgument, workgroups)},
    FIELD(TENSOR_MAP, maps, 0),
    FIELD(TENSOR_MAP, maps, 1),
};

static const ckrt_operand toy_operands[] = {
    {"a", "lda", CKRT_M, CKRT_K, 16, .strided = true},
    {"b", "ldb", CKRT_N, CKRT_K, 16, .strided = true},
    {"c", "ldc", CKRT_M, CKRT_N, 16, .written = true, .strided = true},
};

#define MAPPED(outer, inner, swizzle) \
    {.align_bytes = 16,               \
     .max_ld = 1 << 20,               \
     .box_outer = (outer),            \
     .box_inner = (inner),            \
     .swizzle_bytes = (swizzle)}

static const ckrt_kernel toy_kernels[TOY_KERNELS] = {
    {.name = "large",
     .threads = 384,
     .tile = {128, 256, 64},
     .cluster = {2, 1},
     .resident = 1,
     .grid = CKRT_GRID_PERSISTENT,
     .multiple = {1, 1, 8},
     .max_extent = INT32_MAX,
     .cost = {.k_tile_busy = 1000, .k_tile_latency = 1000, .tile_busy = 2000, .tile_latency = 2000},
     .access = {MAPPED(128, 64, 128), MAPPED(256, 32, 64), {.align_bytes = 4}}},
    {.name = "small",
     .threads = 256,
     .tile = {16, 48, 64},
     .cluster = {1, 1},
     .resident = 4,
     .multiple = {1, 3, 8},
     .cost = {.k_tile_busy = 100, .k_tile_latency = 300, .tile_busy = 200, .tile_latency = 600},
     .access = {MAPPED(16, 64, 128), MAPPED(48, 64, 128), {.align_bytes = 2}}},
    /* The cheapest, so that only its flag holds it back. */
    {.name = "fallback", .threads = 256, .tile = {64, 64, 32}, .resident = 2, .fallback = true},
    {.name = "unused", .threads = 64, .tile = {16, 16, 16}},
};

static void make_toy_target(Toy *toy, size_t index, const char *arch, ckrt_api api) {
    for (size_t i = 0; i < TOY_KERNELS; ++i) {
        ckrt_kernel *kernel = &toy->kernels[index][i];
        *kernel = toy_kernels[i];
        kernel->source = kernel->name;
        kernel->source_hash = ckrt_hash(kernel->source, strlen(kernel->source));
        kernel->fields = toy_fields;
        kernel->field_count =
            COUNT_OF(toy_fields) - (api == CKRT_API_CUDA && i < TOY_FALLBACK ? 0 : 2);
        kernel->argument_bytes = sizeof(ToyArgument);
        plan_launches(toy->arena, (LaunchNeeds){.dynamic_lds_bytes = i == TOY_LARGE ? 200000 : 0},
                      kernel);
        if (i != TOY_UNUSED) {
            toy->objects[toy->code.count++] = (ckrt_code){
                arch, kernel->name, kernel->source_hash, toy->object, TOY_OBJECT_BYTES, NULL};
        }
    }
    toy->targets[index] =
        (ckrt_target){arch, api, toy->kernels[index], TOY_KERNELS, toy->operations, 0};
}

static void make_toy(Toy *toy) {
    static const uint32_t indices[] = {TOY_LARGE, TOY_SMALL, TOY_FALLBACK};
    static const unsigned char magic[] = {0x7f, 'E', 'L', 'F', 2};
    memcpy(toy->object, magic, sizeof magic);
    toy->object[TOY_OBJECT_BYTES - 1] = 'E';
    toy->code.objects = toy->objects;
    toy->operations[TOY_GEMM] =
        (ckrt_operation){"gemm", toy_operands, 3, indices, .kernel_count = 3};
    toy->operations[TOY_ABSENT] = (ckrt_operation){.name = "absent"};
    make_toy_target(toy, 0, "gfx942", CKRT_API_HIP);
    make_toy_target(toy, 1, "sm_90a", CKRT_API_CUDA);
    toy->table = (ckrt_table){CKRT_TABLE_LAYOUT, "toy", toy->targets, 2, TOY_OPERATIONS, ckrt_jit};
}

ckrt_problem toy_problem(int64_t m, int64_t n, int64_t k) {
    return (ckrt_problem){
        .extent = {m, n, k},
        .tensors = {{.data = (void *)0x100000000000},
                    {.data = (void *)0x200000000000},
                    {.data = (void *)0x300000000000}},
    };
}

const char *fixture_path(Fixture *fixture, const char *name) {
    return arena_format(&fixture->arena, "%s/%s", fixture->folder, name);
}

static void save_environment(Fixture *fixture) {
    size_t count = 0;
    for (char **entry = environ; *entry != NULL; ++entry) {
        char *copy = arena_format(&fixture->arena, "%s", *entry);
        ARENA_PUSH(&fixture->arena, fixture->environment, count, copy);
    }
    ARENA_PUSH(&fixture->arena, fixture->environment, count, NULL);
}

static void restore_environment(const Fixture *fixture) {
    clearenv();
    for (char **entry = fixture->environment; *entry != NULL; ++entry) {
        char *equals = strchr(*entry, '=');
        if (equals != NULL) {
            *equals = '\0';
            setenv(*entry, equals + 1, 1);
        }
    }
}

int fixture_setup(void **state) {
    Fixture *fixture = calloc(1, sizeof *fixture);
    if (fixture == NULL) {
        return -1;
    }
    *state = fixture;
    save_environment(fixture);
    const char *parent = ckrt_environment("TMPDIR");
    fixture->folder = mkdtemp(
        arena_format(&fixture->arena, "%s/ckrt-test-XXXXXX", parent != NULL ? parent : "/tmp"));
    if (fixture->folder == NULL) {
        return -1;
    }
    fixture->toy.arena = &fixture->arena;
    make_toy(&fixture->toy);
    mkdir(fixture_path(fixture, "tmp"), 0700);
    mkdir(fixture_path(fixture, "bin"), 0700);
    setenv("TMPDIR", fixture_path(fixture, "tmp"), 1);
    setenv("XDG_CACHE_HOME", fixture_path(fixture, "cache"), 1);
    unsetenv("CKRT_DRIVER");
    unsetenv("CKRT_COMPILER");
    unsetenv("CKRT_CHECK");
    unsetenv("CKRT_LOG");
    return 0;
}

int fixture_teardown(void **state) {
    Fixture *fixture = *state;
    restore_environment(fixture);
    int error = files_remove_tree(fixture->folder);
    arena_free(&fixture->arena);
    free(fixture);
    return error;
}

const char **fixture_list(Fixture *fixture, const char *name, size_t *count) {
    const char *folder = fixture_path(fixture, name);
    struct dirent **entries = NULL;
    int found = scandir(folder, &entries, NULL, alphasort);
    const char **paths = ARENA_NEW(&fixture->arena, const char *, found > 0 ? (size_t)found : 1);
    *count = 0;
    for (int i = 0; i < found; ++i) {
        if (entries[i]->d_name[0] != '.') {
            paths[(*count)++] = arena_format(&fixture->arena, "%s/%s", folder, entries[i]->d_name);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return paths;
}

const char *fixture_compiler(Fixture *fixture, const char *name, const char *version,
                             const char *action) {
    const char *path = fixture_path(fixture, arena_format(&fixture->arena, "bin/%s", name));
    const char *script = arena_format(
        &fixture->arena,
        "#!/bin/sh\n"
        "if [ \"$1\" = --version ]; then echo 'Some clang version %s (script)'; exit; fi\n"
        "for output; do :; done\n"
        "write() { printf '\\177ELF\\2'; printf '\\0%%.0s' $(/usr/bin/seq 59); printf %c; }\n"
        "case \"$*\" in *trial.hip*) write >\"$output\"; exit;; esac\n"
        "printf x >>'%s/compiles'\n"
        "%s\n"
        "write >\"$output\"\n",
        version, version[strlen(version) - 1], fixture->folder, action);
    assert_int_equal(files_write(path, script, strlen(script)), 0);
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

size_t fixture_compiles(Fixture *fixture) {
    const char *path = fixture_path(fixture, "compiles");
    struct stat about = {0};
    stat(path, &about);
    unlink(path);
    return (size_t)about.st_size;
}

Mock mock_load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    assert_non_null(library);
    return (Mock){
        .path = path,
        .thread = (MockThread * (*)(void)) ckrt_find_function(library, "mock_thread"),
        .state = ((MockState * (*)(void)) ckrt_find_function(library, "mock_state"))(),
    };
}

/* Marsaglia's xorshift. */
uint64_t random_next(uint64_t *seed) {
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed;
}
