/* Runs a program, with a temporary folder for its files. Its output goes to one of them, since a
 * pipe could leak into a process that another thread starts, and never close. */
#define _GNU_SOURCE 1
#include "ckrt_system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

ckrt_status ckrt_scratch_open(ckrt_scratch *scratch) {
    const char *parent = ckrt_environment("TMPDIR");
    parent = parent != NULL ? parent : "/tmp";
    errno = ENAMETOOLONG;
    if (!ckrt_path(scratch->path, "%s/ckrt-XXXXXX", parent) || mkdtemp(scratch->path) == NULL) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "cannot make a folder in %s: %s; set TMPDIR", parent,
                         strerror(errno));
    }
    scratch->folder = open(scratch->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (scratch->folder < 0) {
        ckrt_fail(CKRT_COMPILE_FAILED, "cannot open %s: %s", scratch->path, strerror(errno));
        rmdir(scratch->path);
        return CKRT_COMPILE_FAILED;
    }
    return CKRT_OK;
}

void ckrt_scratch_close(ckrt_scratch *scratch) {
    DIR *listing = opendir(scratch->path);
    if (listing != NULL) {
        for (struct dirent *entry; (entry = readdir(listing)) != NULL;) {
            unlinkat(scratch->folder, entry->d_name, 0);
        }
        closedir(listing);
    }
    close(scratch->folder);
    rmdir(scratch->path);
}

ckrt_status ckrt_scratch_write(const ckrt_scratch *scratch, const char *name, const char *text) {
    int file = openat(scratch->folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int error = file < 0 ? errno : ckrt_write_all(file, text, strlen(text));
    if (file >= 0 && close(file) != 0 && error == 0) {
        error = errno;
    }
    if (error != 0) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "cannot write %s/%s: %s", scratch->path, name,
                         strerror(error));
    }
    return CKRT_OK;
}

/* The environment, without what was preloaded for this program's sake: cksim, or a sanitiser. */
static char **child_environment(void) {
    size_t count = 0;
    while (environ != NULL && environ[count] != NULL) {
        ++count;
    }
    char **kept = (char **)calloc(count + 1, sizeof *kept);
    for (size_t i = 0, used = 0; kept != NULL && i < count; ++i) {
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) {
            kept[used++] = environ[i];
        }
    }
    return kept;
}

static int start_child(const char *const *argv, const char *log_path, pid_t *child) {
    char **environment = child_environment();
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
    char log_path[CKRT_PATH_BYTES];
    int error = ckrt_path(log_path, "%s/log", scratch->path) ? start_child(argv, log_path, &child)
                                                             : ENAMETOOLONG;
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
        return ckrt_fail(CKRT_COMPILE_FAILED, "cannot read %s: %s", log_path, strerror(error));
    }
    if (WIFSIGNALED(result)) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "%s was killed by signal %d", argv[0],
                         WTERMSIG(result));
    }
    if (WEXITSTATUS(result) != 0) {
        return ckrt_fail(CKRT_COMPILE_FAILED, "%s exited with status %d", argv[0],
                         WEXITSTATUS(result));
    }
    return CKRT_OK;
}
