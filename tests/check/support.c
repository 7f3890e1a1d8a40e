#include "support.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void expect_says(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part)) {
        fprintf(stderr, "expected \"%s\" in:\n%s\n", part, text ? text : "(null)");
        _fail(file, line);
    }
}

Problem support_problem(TypeId a, TypeId b, TypeId c, int layout) {
    static const ckrt_operand row_major[] = {
        {"a", "lda", .outer = CKRT_M, .inner = CKRT_K},
        {"b", "ldb", .outer = CKRT_K, .inner = CKRT_N},
        {"c", "ldc", .outer = CKRT_M, .inner = CKRT_N, .written = true}};
    const TypeId accumulator = a == TYPE_F64 ? TYPE_F64 : a == TYPE_I8 ? TYPE_I32 : TYPE_F32;
    Problem problem = {.types = {type_get(a), type_get(b), type_get(c)},
                       .fed = {type_get(a), type_get(a)},
                       .accumulator = type_get(accumulator),
                       .layout = layout,
                       .operand_count = COUNT_OF(row_major)};
    for (uint32_t i = 0; i < problem.operand_count; ++i) {
        problem.operands[i] = row_major[i];
        problem.operands[i].element_bits = (uint32_t)problem.types[i]->bits;
        if (layout >> i & 1) {
            problem.operands[i].outer = row_major[i].inner;
            problem.operands[i].inner = row_major[i].outer;
        }
    }
    return problem;
}

int desk_setup(void **state) {
    Desk *desk = test_calloc(1, sizeof *desk);
    const char *root = getenv("TMPDIR");
    *state = desk;
    desk->folder = mkdtemp(arena_format(&desk->arena, "%s/ckgen-XXXXXX", root ? root : "/tmp"));
    return !desk->folder || chdir(desk->folder) != 0 ||
           setenv("XDG_CACHE_HOME", arena_format(&desk->arena, "%s/cache", desk->folder), 1) != 0;
}

int desk_teardown(void **state) {
    Desk *desk = *state;
    const int error = files_remove_tree(desk->folder);
    arena_free(&desk->arena);
    test_free(desk);
    return error;
}

void desk_write(Desk *desk, const char *path, const char *text) {
    assert_int_equal(files_make_folders(files_folder_of(&desk->arena, path)), 0);
    assert_int_equal(files_write(path, text, strlen(text)), 0);
}

const char *desk_read(Desk *desk, const char *path) {
    Text text = {0};
    assert_int_equal(files_read(path, FILES_NO_LIMIT, &text), 0);
    return text_finish(&text, &desk->arena);
}

const char *expect_command(Desk *desk, const char *file, int line, int status, const char *format,
                           ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *command = arena_vformat(&desk->arena, format, arguments);
    va_end(arguments);
    /* NOLINTNEXTLINE(bugprone-command-processor): the tests type what a user would. */
    const int result = system(arena_format(&desk->arena, "(%s) >.said 2>&1", command));
    const char *said = desk_read(desk, ".said");
    if (!WIFEXITED(result) || WEXITSTATUS(result) != status) {
        fprintf(stderr, "%s\nended with %d, not %d:\n%s\n", command, WEXITSTATUS(result), status,
                said);
        _fail(file, line);
    }
    return said;
}
