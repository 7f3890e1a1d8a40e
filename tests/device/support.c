#include "support.h"

#include "base/files.h"
#include "plan/passes.h"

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

OperationPlan *support_operation(Arena *arena, const char *arch, const char *keys) {
    Source *source = ARENA_NEW(arena, Source, 1);
    source->path = "t.ini";
    source->text =
        arena_format(arena, "[library]\nname = t\narch = %s\n[gemm.x]\n%s\n", arch, keys);
    source->size = strlen(source->text);
    Diagnostics diag = {.stream = stderr};
    const Config *config = config_parse(arena, source, &diag);
    assert_int_equal(diag.errors, 0);
    Problem *problem = ARENA_NEW(arena, Problem, 1);
    Refusal refusal = {0};
    if (!plan_problem(arena, &config->operations->problem, config->targets[0], problem, &refusal)) {
        fail_msg("%s: %s", keys, refusal.text);
    }
    ckrt_operation *table = ARENA_NEW(arena, ckrt_operation, 1);
    *table = problem_operation(problem);
    table->name = "x";
    OperationPlan *operation = ARENA_NEW(arena, OperationPlan, 1);
    *operation =
        (OperationPlan){.operation = config->operations, .problem = problem, .table = table};
    return operation;
}

int fixture_setup(void **state) {
    Fixture *fixture = test_calloc(1, sizeof *fixture);
    const char *root = getenv("TMPDIR");
    *state = fixture;
    fixture->folder =
        mkdtemp(arena_format(&fixture->arena, "%s/ckgen-XXXXXX", root ? root : "/tmp"));
    return !fixture->folder || chdir(fixture->folder) != 0 ||
           setenv("XDG_CACHE_HOME", arena_format(&fixture->arena, "%s/cache", fixture->folder),
                  1) != 0;
}

int fixture_teardown(void **state) {
    Fixture *fixture = *state;
    const int error = files_remove_tree(fixture->folder);
    arena_free(&fixture->arena);
    test_free(fixture);
    return error;
}

void fixture_write(Fixture *fixture, const char *path, const char *text) {
    assert_int_equal(files_make_folders(files_folder_of(&fixture->arena, path)), 0);
    assert_int_equal(files_write(path, text, strlen(text)), 0);
}

const char *fixture_read(Fixture *fixture, const char *path) {
    Text text = {0};
    assert_int_equal(files_read(path, FILES_NO_LIMIT, &text), 0);
    return text_finish(&text, &fixture->arena);
}

const char *expect_command(Fixture *fixture, const char *file, int line, int status,
                           const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *command = arena_vformat(&fixture->arena, format, arguments);
    va_end(arguments);
    /* NOLINTNEXTLINE(bugprone-command-processor): the tests type what a user would. */
    const int result = system(arena_format(&fixture->arena, "(%s) >.said 2>&1", command));
    const char *said = fixture_read(fixture, ".said");
    if (!WIFEXITED(result) || WEXITSTATUS(result) != status) {
        fprintf(stderr, "%s\nended with %d, not %d:\n%s\n", command, WEXITSTATUS(result), status,
                said);
        _fail(file, line);
    }
    return said;
}
