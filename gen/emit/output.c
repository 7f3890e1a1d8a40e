#include "emit/output.h"

#include "base/files.h"
#include "emit/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ATTEMPTS = 8 };

struct OutputFile {
    Output *output;
    const char *path;
    size_t number; /* its name while it waits */
    FILE *stream;
    FILE *old; /* the file that it replaces, for as long as the two agree */
    bool unchanged;
};

struct Output {
    Arena arena;
    Arena scratch;
    Diagnostics *diag;
    const char *folder;
    const char *library;
    const char *staging;
    OutputMode mode;
    int lock;
    bool failed;
    bool drifted;
    Ledger previous, others, current;
    OutputFile **files; /* those that wait */
    size_t file_count;
    const char **new_folders; /* that this run made, outermost first */
    size_t new_folder_count;
};

static const char *final_path(Output *output, const char *path) {
    return files_join(&output->scratch, output->folder, path);
}

static const char *staged_path(const OutputFile *file) {
    return arena_format(&file->output->scratch, "%s/%zu", file->output->staging, file->number);
}

static void check(Output *output, int error, const char *path) {
    if (error && !output->failed) {
        diag_error(output->diag, NOWHERE, "cannot write %s: %s", path, strerror(error));
        output->failed = true;
    }
}

static int make_folders(Output *output, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) {
        return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    }
    if (errno != ENOENT || strcmp(path, ".") == 0) {
        return errno;
    }
    const int error = make_folders(output, files_folder_of(&output->scratch, path));
    if (error || mkdir(path, 0777) != 0) {
        return error ? error : errno == EEXIST ? 0 : errno;
    }
    ARENA_PUSH(&output->arena, output->new_folders, output->new_folder_count,
               arena_copy(&output->arena, path, strlen(path)));
    return 0;
}

/* Where the file system has no locks, runs are not kept apart, but each still works. */
static int lock_folder(Output *output, int kind) {
    output->lock = open(output->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (output->lock < 0) {
        return errno;
    }
    while (flock(output->lock, kind) != 0 && errno == EINTR) {
    }
    /* During the wait, the folder may have been removed and made again, with a lock of its own. */
    struct stat locked;
    struct stat named;
    if (fstat(output->lock, &locked) != 0 || stat(output->folder, &named) != 0) {
        return errno;
    }
    return locked.st_dev == named.st_dev && locked.st_ino == named.st_ino ? 0 : ENOENT;
}

static int enter_folder(Output *output) {
    int error = make_folders(output, output->folder);
    error = error ? error : lock_folder(output, LOCK_EX);
    if (!error) {
        output->staging = arena_format(&output->arena, "%s/.ckgen-staging", output->folder);
        files_remove_tree(output->staging); /* what a killed run left */
        error = mkdir(output->staging, 0777) == 0 ? 0 : errno;
    }
    return error;
}

/* A run that fails removes the folder that it made, perhaps while this one waits for it. */
static void begin_writing(Output *output) {
    int error = enter_folder(output);
    for (int attempt = 0; error == ENOENT && attempt < MAX_ATTEMPTS; ++attempt) {
        if (output->lock >= 0) {
            close(output->lock);
        }
        output->lock = -1;
        output->staging = NULL;
        error = enter_folder(output);
    }
    check(output, error, output->folder);
}

Output *output_begin(const char *folder, const char *library, OutputMode mode, Diagnostics *diag) {
    Arena arena = {0};
    Output *output = ARENA_NEW(&arena, Output, 1);
    *output = (Output){.arena = arena,
                       .diag = diag,
                       .folder = folder,
                       .library = library,
                       .mode = mode,
                       .lock = -1};
    if (mode == OUTPUT_WRITE) {
        begin_writing(output);
    } else {
        lock_folder(output, LOCK_SH); /* without a folder, every file is missing */
    }
    const char *newer = output->failed ? NULL
                                       : ledger_read(&output->arena, folder, library,
                                                     &output->previous, &output->others);
    if (newer) {
        diag_error(diag, NOWHERE, "%s needs a newer ckgen; use that, or another folder", newer);
        output->failed = true;
    }
    return output;
}

bool output_failed(const Output *output) {
    return output->failed;
}

/* Output that was copied without its ledger still says on its first lines what made it. */
static bool looks_generated(const char *path) {
    char start[128] = "";
    FILE *file = fopen(path, "rb");
    const size_t size = file ? fread(start, 1, sizeof start - 1, file) : 1;
    if (file) {
        fclose(file);
    }
    return size == 0 || strstr(start, "Generated by ckgen") || strstr(start, "\"ckgen-manifest\"");
}

/* Refuses now what would fail, or destroy a user's file, in the middle of the commit. */
static void claim(Output *output, const char *path) {
    const char *final = final_path(output, path);
    struct stat status;
    if (stat(final, &status) != 0) {
        check(output, make_folders(output, files_folder_of(&output->scratch, final)), final);
    } else if (!S_ISREG(status.st_mode)) {
        check(output, S_ISDIR(status.st_mode) ? EISDIR : EEXIST, final);
    } else if (!strchr(path, '/') && !map_get(&output->previous.known, path) &&
               !looks_generated(final)) {
        diag_error(output->diag, NOWHERE, "%s is in the way, and ckgen did not make it", final);
        diag_note(output->diag, NOWHERE, "move it, or choose another folder with -o");
        output->failed = true;
    }
}

static const char *add_to_ledger(Output *output, const char *path) {
    const char *kept = arena_copy(&output->arena, path, strlen(path));
    ledger_add(&output->arena, &output->current, kept);
    return kept;
}

static bool exists(Output *output, const char *path) {
    return access(final_path(output, path), F_OK) == 0;
}

static void report_drift(Output *output, const char *path, const char *how) {
    diag_error(output->diag, NOWHERE, "%s %s", final_path(output, path),
               exists(output, path) ? how : "is missing");
    output->drifted = true;
}

static OutputFile *add_file(Output *output, const char *path) {
    OutputFile *file = ARENA_NEW(&output->arena, OutputFile, 1);
    *file = (OutputFile){.output = output, .path = path, .number = output->file_count};
    ARENA_PUSH(&output->arena, output->files, output->file_count, file);
    return file;
}

void output_put(Output *output, const char *path, const void *bytes, size_t size) {
    arena_reset(&output->scratch);
    const char *final = final_path(output, path);
    path = add_to_ledger(output, path);
    if (output->failed || files_equal(final, bytes, size)) {
        return;
    }
    if (output->mode == OUTPUT_CHECK) {
        report_drift(output, path, "differs");
        return;
    }
    claim(output, path);
    if (!output->failed) {
        check(output, files_write(staged_path(add_file(output, path)), bytes, size), final);
    }
}

void output_put_unchecked(Output *output, const char *path, const void *bytes, size_t size) {
    if (output->mode == OUTPUT_CHECK && exists(output, path)) {
        add_to_ledger(output, path);
    } else {
        output_put(output, path, bytes, size);
    }
}

OutputFile *output_open(Output *output, const char *path) {
    OutputFile *file = add_file(output, add_to_ledger(output, path));
    if (!output->failed && output->mode == OUTPUT_WRITE) {
        claim(output, path);
    }
    if (!output->failed && output->mode == OUTPUT_WRITE) {
        file->stream = fopen(staged_path(file), "wb");
        check(output, file->stream ? 0 : errno, final_path(output, path));
    }
    file->old = output->failed ? NULL : fopen(final_path(output, path), "rb");
    return file;
}

static void compare_with_old(OutputFile *file, const char *bytes, size_t size) {
    char chunk[1 << 14];
    while (file->old && size > 0) {
        const size_t wanted = size < sizeof chunk ? size : sizeof chunk;
        if (fread(chunk, 1, wanted, file->old) != wanted || memcmp(chunk, bytes, wanted) != 0) {
            fclose(file->old);
            file->old = NULL;
        }
        bytes += wanted;
        size -= wanted;
    }
}

void output_append(OutputFile *file, const void *bytes, size_t size) {
    if (file->output->failed || size == 0) {
        return;
    }
    if (file->stream && fwrite(bytes, 1, size, file->stream) != size) {
        const int error = errno;
        check(file->output, error, final_path(file->output, file->path));
    }
    compare_with_old(file, bytes, size);
}

static void close_files(Output *output) {
    for (size_t i = 0; i < output->file_count; ++i) {
        OutputFile *file = output->files[i];
        if (file->old) {
            file->unchanged = !feof(file->old) && getc(file->old) == EOF;
            fclose(file->old);
        }
        if (file->stream && fclose(file->stream) != 0) {
            const int error = errno;
            check(output, error, final_path(output, file->path));
        }
    }
}

/* Last opened, first renamed: the files that name the others were opened before them. */
static int rename_files(Output *output) {
    for (size_t i = output->file_count; i-- > 0;) {
        const OutputFile *file = output->files[i];
        arena_reset(&output->scratch);
        if (!file->unchanged && rename(staged_path(file), final_path(output, file->path)) != 0) {
            return errno;
        }
    }
    return 0;
}

static void remove_with_empty_folders(Output *output, const char *path) {
    arena_reset(&output->scratch);
    unlink(final_path(output, path));
    do {
        path = files_folder_of(&output->scratch, path);
    } while (strcmp(path, ".") != 0 && rmdir(final_path(output, path)) == 0);
}

static bool is_stale(const Output *output, const char *path) {
    return !map_get(&output->current.known, path) && !map_get(&output->others.known, path);
}

/* Until the end, the ledger lists old and new, so that an interruption orphans no file. Both
 * ledgers are on the disk before anything changes. */
static int publish(Output *output) {
    const char *last = arena_format(&output->arena, "%s/ledger", output->staging);
    const char *ledger = ledger_path(&output->arena, output->folder, output->library);
    Ledger *both = &output->previous;
    for (size_t i = 0; i < output->current.count; ++i) {
        ledger_add(&output->arena, both, output->current.paths[i]);
    }
    const bool shrinks = both->count > output->current.count;
    int error = shrinks ? ledger_write(last, &output->current) : 0;
    error = error ? error : ledger_write(ledger, shrinks ? both : &output->current);
    error = error ? error : rename_files(output);
    for (size_t i = 0; i < both->count && !error; ++i) {
        if (is_stale(output, both->paths[i])) {
            remove_with_empty_folders(output, both->paths[i]);
        }
    }
    return error || !shrinks || rename(last, ledger) == 0 ? error : errno;
}

/* No system call renames many files at once, so a process of its own does it, which outlives a kill
 * of this one or of its group. It shares the lock, and a pipe brings its result. */
static int publish_apart(Output *output) {
    int ends[2];
    if (pipe(ends) != 0) {
        return publish(output);
    }
    const pid_t child = fork();
    int error = EINTR;
    if (child == 0) {
        setsid();
        error = publish(output);
        files_remove_tree(output->staging);
        _exit(write(ends[1], &error, sizeof error) < 0);
    }
    close(ends[1]);
    if (child < 0) {
        error = publish(output);
    } else if (read(ends[0], &error, sizeof error) >= 0) {
        waitpid(child, NULL, 0);
    }
    close(ends[0]);
    return error;
}

static void report_differences(Output *output) {
    for (size_t i = 0; i < output->file_count; ++i) {
        if (!output->files[i]->unchanged) {
            report_drift(output, output->files[i]->path, "differs");
        }
    }
    for (size_t i = 0; i < output->previous.count; ++i) {
        const char *path = output->previous.paths[i];
        arena_reset(&output->scratch);
        if (is_stale(output, path) && exists(output, path)) {
            report_drift(output, path, "is no longer made");
        }
    }
}

static void end(Output *output) {
    if (output->staging) {
        files_remove_tree(output->staging);
    }
    for (size_t i = output->new_folder_count; output->failed && i-- > 0;) {
        rmdir(output->new_folders[i]);
    }
    if (output->lock >= 0) {
        close(output->lock);
    }
    Arena arena = output->arena;
    arena_free(&output->scratch);
    arena_free(&arena);
}

Status output_commit(Output *output) {
    /* Any signal that can wait does so until the folder is whole. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    close_files(output);
    if (!output->failed && output->mode == OUTPUT_CHECK) {
        report_differences(output);
    } else if (!output->failed) {
        check(output, publish_apart(output), output->folder);
    }
    const Status status = output->failed    ? STATUS_BAD_INPUT
                          : output->drifted ? STATUS_WRONG
                                            : STATUS_DONE;
    end(output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

void output_abandon(Output *output) {
    output->failed = true;
    close_files(output);
    end(output);
}
