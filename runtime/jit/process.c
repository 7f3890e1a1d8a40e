/* Runs a program, with a temporary folder for its files. Its output goes to one of them, since a
 * pipe could leak into a process that another thread starts, and never close. */
#define _GNU_SOURCE 1
#include "jit/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *temporary_folder(void) {
    const char *named = ckrt_environment("TMPDIR");
    return named != NULL ? named : "/tmp";
}

ckrt_status ckrt_scratch_refuse(const char *trouble) {
    return ckrt_fail(CKRT_COMPILE_FAILED,
                     "cannot write temporary files in %s: %s; set TMPDIR to a folder that is "
                     "writable and has room",
                     temporary_folder(), trouble);
}

ckrt_status ckrt_scratch_open(ckrt_scratch *scratch) {
    errno = ENAMETOOLONG;
    if (!ckrt_path(scratch->path, "%s/ckrt-XXXXXX", temporary_folder()) ||
        mkdtemp(scratch->path) == NULL) {
        ckrt_scratch_refuse(strerror(errno));
        return CKRT_COMPILE_FAILED;
    }
    scratch->folder = open(scratch->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (scratch->folder < 0) {
        ckrt_fail(CKRT_COMPILE_FAILED, "cannot open %s: %s", scratch->path, strerror(errno));
        rmdir(scratch->path);
        return CKRT_COMPILE_FAILED;
    }
    return CKRT_OK;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void ckrt_scratch_close(ckrt_scratch *scratch) {
    close(scratch->folder);
    nftw(scratch->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

ckrt_status ckrt_scratch_write(const ckrt_scratch *scratch, const char *name, const char *text) {
    int file = openat(scratch->folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int error = file < 0 ? errno : ckrt_write_all(file, text, strlen(text));
    if (file >= 0 && close(file) != 0 && error == 0) {
        error = errno;
    }
    return error == 0 ? CKRT_OK : ckrt_scratch_refuse(strerror(error));
}

static bool sets_variable(const char *entry, const char *name) {
    return strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == '=';
}

/* What was preloaded was for this program's sake: cksim, or a sanitiser. TMPDIR is replaced since
 * clang 15 leaves folders behind, as does any compiler that is killed. */
static char **child_environment(char *tmpdir_entry) {
    size_t count = 0;
    while (environ != NULL && environ[count] != NULL) {
        ++count;
    }
    char **kept = (char **)calloc(count + 2, sizeof *kept);
    if (kept == NULL) {
        return NULL;
    }
    kept[0] = tmpdir_entry;
    for (size_t i = 0, used = 1; i < count; ++i) {
        if (!sets_variable(environ[i], "LD_PRELOAD") && !sets_variable(environ[i], "TMPDIR")) {
            kept[used++] = environ[i];
        }
    }
    return kept;
}

static int start_child(const char *const *argv, const char *folder, pid_t *child) {
    char log_path[CKRT_PATH_BYTES];
    char tmpdir_entry[CKRT_PATH_BYTES];
    if (!ckrt_path(log_path, "%s/log", folder) || !ckrt_path(tmpdir_entry, "TMPDIR=%s", folder)) {
        return ENAMETOOLONG;
    }
    char **environment = child_environment(tmpdir_entry);
    if (environment == NULL) {
        return ENOMEM;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_path,
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);

    /* A compiler cannot wait for its own children if it inherits an ignored SIGCHLD. */
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    int error =
        posix_spawn(child, argv[0], &actions, &attributes, (char *const *)argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free((void *)environment);
    return error;
}

ckrt_status ckrt_scratch_run(const ckrt_scratch *scratch, const char *const *argv, char **log) {
    *log = NULL;
    pid_t child = 0;
    int error = start_child(argv, scratch->path, &child);
    if (error != 0) {
        return ckrt_fail(CKRT_NO_COMPILER, "cannot run %s: %s", argv[0], strerror(error));
    }
    /* A program that ignores SIGCHLD gets no result here. Callers check the output in any case. */
    int result = 0;
    while (waitpid(child, &result, 0) < 0 && errno == EINTR) {
    }
    size_t size = 0;
    error = ckrt_read_file_at(scratch->folder, "log", log, &size);
    if (error != 0) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "cannot read %s/log: %s", scratch->path,
                         strerror(error));
    }
    if (WIFSIGNALED(result)) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "%s was killed by signal %d (%s)", argv[0],
                         WTERMSIG(result), strsignal(WTERMSIG(result)));
    }
    if (WEXITSTATUS(result) != 0) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "%s exited with status %d", argv[0],
                         WEXITSTATUS(result));
    }
    return CKRT_OK;
}
