/* A folder holds the old output or the new, and nobody else's file is touched. */
#include "base/files.h"
#include "emit/output.h"
#include "heard.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 400 };

typedef struct Result {
    Status status;
    const char *said;
} Result;

/* `files` has a path and a text for each, and then NULL. Those at the top are streamed. */
static Result put_files(void **state, const char *library, OutputMode mode, const char **files) {
    Listener listener;
    Output *output = output_begin("out", library, mode, listen_to(&listener));
    for (; *files; files += 2) {
        if (strchr(files[0], '/')) {
            output_put(output, files[0], files[1], strlen(files[1]));
        } else {
            output_append(output_open(output, files[0]), files[1], strlen(files[1]));
        }
    }
    const Status status = output_commit(output);
    return (Result){status, heard(&listener, arena_of(state))};
}

#define WRITE(library, ...) \
    put_files(state, library, OUTPUT_WRITE, (const char *[]){__VA_ARGS__, NULL})
#define CHECK(library, ...) \
    put_files(state, library, OUTPUT_CHECK, (const char *[]){__VA_ARGS__, NULL})

static const char *contents(void **state) {
    return desk_run(*state, 0, "cd out && grep -r '' --exclude='.*.ckgen' . | LC_ALL=C sort");
}

static void only_what_changed_is_written(void **state) {
    WRITE("x", "same", "1", "longer", "1", "shorter", "12", "k/same", "1", "k/other", "1");
    desk_run(*state, 0, "find out -exec touch -d 2001-01-01 {} +");
    WRITE("x", "same", "1", "longer", "12", "shorter", "1", "k/same", "1", "k/other", "2");
    assert_string_equal(desk_run(*state, 0, "find out -type f -newermt 2002-01-01 | sort"),
                        "out/k/other\nout/longer\nout/shorter\n");
    assert_string_equal(contents(state),
                        "./k/other:2\n./k/same:1\n./longer:12\n./same:1\n./shorter:1\n");
}

static void only_its_own_stale_files_are_removed(void **state) {
    WRITE("x", "top", "x", "gone/deep/old", "x", "k/old", "x", "k/shared", "both");
    WRITE("y", "k/shared", "both");
    desk_write(*state, "out/k/users", "mine");
    desk_write(*state, "outside", "mine");
    desk_run(*state, 0, "printf '../outside\\n%%s/outside\\n' \"$PWD\" >>out/.x.ckgen");
    assert_int_equal(WRITE("x", "k/new", "x").status, STATUS_DONE);
    assert_string_equal(contents(state), "./k/new:x\n./k/shared:both\n./k/users:mine\n");
    desk_run(*state, 0, "test -f outside && ! test -e out/gone");
}

static void a_users_file_is_not_replaced(void **state) {
    WRITE("x", "k/a", "old");
    desk_write(*state, "out/x.h", "mine");
    const Result result = WRITE("x", "k/a", "new", "x.h", "new");
    assert_int_equal(result.status, STATUS_BAD_INPUT);
    assert_says(result.said, "out/x.h is in the way");
    assert_string_equal(contents(state), "./k/a:old\n./x.h:mine\n");
}

static void a_check_names_each_difference_and_changes_nothing(void **state) {
    assert_says(CHECK("x", "top", "1").said, "out/top is missing");
    assert_int_not_equal(access("out", F_OK), 0);
    WRITE("x", "top", "1", "k/a", "1", "k/b", "1", "k/c", "1");
    assert_int_equal(CHECK("x", "top", "1", "k/a", "1", "k/b", "1", "k/c", "1").status,
                     STATUS_DONE);
    const char *before = contents(state);
    const Result result = CHECK("x", "top", "12", "k/a", "1", "k/b", "2", "k/d", "1");
    assert_int_equal(result.status, STATUS_WRONG);
    assert_string_equal(result.said, "ckgen: error: out/k/b differs\n"
                                     "ckgen: error: out/k/d is missing\n"
                                     "ckgen: error: out/top differs\n"
                                     "ckgen: error: out/k/c is no longer made\n");
    assert_string_equal(contents(state), before);
}

/* Each version of the output has MANY files, of which half are its own. */
static Output *stage_version(Arena *arena, char version, Diagnostics *diag) {
    Output *output = output_begin("out", "x", OUTPUT_WRITE, diag);
    const char *text = repeated(arena, (char[]){version, 0}, 100);
    output_append(output_open(output, "top"), text, 100);
    for (int i = 1; i < MANY; ++i) {
        output_put(output, arena_format(arena, "k/%d%c", i, i % 2 ? '_' : version), text, 50);
    }
    return output;
}

static Status write_version(void **state, char version) {
    return output_commit(stage_version(arena_of(state), version, &(Diagnostics){0}));
}

/* A check waits for whoever is writing. */
static char whole_version(void **state) {
    CHECK("x", "top", "");
    const char *said = desk_run(*state, 0, "cut -c1 out/top out/k/* | sort | uniq -c");
    assert_int_equal(strtol(said, NULL, 10), MANY);
    assert_ptr_equal(strchr(said, '\n'), said + strlen(said) - 1);
    return said[strlen(said) - 2];
}

static int wait_for(pid_t child) {
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void a_kill_before_the_commit_leaves_the_old(void **state) {
    write_version(state, 'a');
    const pid_t child = fork();
    if (child == 0) {
        stage_version(arena_of(state), 'b', &(Diagnostics){0});
        raise(SIGKILL);
    }
    assert_true(WIFSIGNALED(wait_for(child)));
    assert_int_equal(whole_version(state), 'a');
    assert_int_equal(write_version(state, 'c'), STATUS_DONE);
    assert_int_equal(whole_version(state), 'c');
    assert_string_equal(desk_run(*state, 0, "LC_ALL=C ls -A out"), ".x.ckgen\nk\ntop\n");
}

static void a_kill_during_the_commit_leaves_the_new(void **state) {
    write_version(state, 'a');
    const pid_t child = fork();
    if (child == 0) {
        setpgid(0, 0);
        _exit((int)write_version(state, 'b'));
    }
    /* Until one of the first files has been renamed. */
    const char *early = arena_format(arena_of(state), "out/k/%db", MANY - 2);
    while (access(early, F_OK) != 0) {
    }
    kill(-child, SIGKILL);
    wait_for(child);
    assert_int_equal(whole_version(state), 'b');
}

static void a_full_disk_leaves_the_old(void **state) {
    write_version(state, 'a');
    /* Too small for a kernel; for the streamed file; for the ledger. */
    static const rlim_t limits[] = {10, 70, 1000};
    for (size_t i = 0; i < COUNT_OF(limits); ++i) {
        const pid_t child = fork();
        if (child == 0) {
            signal(SIGXFSZ, SIG_IGN);
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){limits[i], limits[i]});
            _exit((int)write_version(state, 'b'));
        }
        assert_int_equal(WEXITSTATUS(wait_for(child)), STATUS_BAD_INPUT);
        assert_int_equal(whole_version(state), 'a');
        assert_string_equal(desk_run(*state, 0, "LC_ALL=C ls -A out"), ".x.ckgen\nk\ntop\n");
    }
}

/* The first gives up, and so removes the folder if it made it. */
static void racing_runs_take_turns(void **state) {
    pid_t children[5];
    for (size_t i = 0; i < COUNT_OF(children); ++i) {
        children[i] = fork();
        if (children[i] == 0 && i == 0) {
            output_abandon(stage_version(arena_of(state), 'z', &(Diagnostics){0}));
            _exit(0);
        } else if (children[i] == 0) {
            _exit((int)write_version(state, (char)('a' + i)));
        }
    }
    for (size_t i = 0; i < COUNT_OF(children); ++i) {
        assert_int_equal(wait_for(children[i]), 0);
    }
    assert_in_range(whole_version(state), 'b', 'e');
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DESK_TEST(only_what_changed_is_written),
        DESK_TEST(only_its_own_stale_files_are_removed),
        DESK_TEST(a_users_file_is_not_replaced),
        DESK_TEST(a_check_names_each_difference_and_changes_nothing),
        DESK_TEST(a_kill_before_the_commit_leaves_the_old),
        DESK_TEST(a_kill_during_the_commit_leaves_the_new),
        DESK_TEST(a_full_disk_leaves_the_old),
        DESK_TEST(racing_runs_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
