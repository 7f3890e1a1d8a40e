#include "emit/output.h"

#include "base/files.h"
#include "emit/kinds.h"
#include "emit/ledger.h"
#include "emit/staging.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char writer[] = "the library";

/* One that is streamed. */
struct OutputFile {
    Output *output;
    const char *path;
    const char *staged;
    FILE *stream;
    FILE *old; /* the file that it replaces, for as long as the two agree */
    Text opening;
    bool closed;
};

struct Output {
    Arena arena;
    Arena scratch;
    Claims *claims;
    Diagnostics *diag;
    const char *folder;
    const char *ledger;
    OutputMode mode;
    Staging staging;
    bool failed;
    bool drifted;
    Ledger previous, others, current;
    OutputFile **files;
    size_t file_count;
    PathList stale; /* found at the commit */
};

/* A file in the folder, and the opening of what would take its place; NULL if nothing would. */
typedef struct Occupant {
    const Output *output;
    const char *path;
    const Text *replacement;
} Occupant;

static const char *final_path(Output *output, const char *path) {
    return files_join(&output->scratch, output->folder, path);
}

static void check(Output *output, int error, const char *path) {
    if (error && !output->failed) {
        diag_error(output->diag, NOWHERE, "cannot write %s: %s", path, strerror(error));
        output->failed = true;
    }
}

Output *output_begin(const char *folder, const char *library, OutputMode mode, Claims *claims) {
    Arena arena = {0};
    Output *output = ARENA_NEW(&arena, Output, 1);
    *output = (Output){
        .arena = arena, .claims = claims, .diag = claims->diag, .folder = folder, .mode = mode};
    output->ledger = ledger_path(&output->arena, folder, library);
    check(output, staging_begin(&output->staging, folder, mode == OUTPUT_WRITE), folder);
    const char *newer = output->failed ? NULL
                                       : ledger_read(&output->arena, folder, library,
                                                     &output->previous, &output->others);
    if (newer) {
        diag_error(output->diag, NOWHERE, "%s needs a newer ckgen; use that, or another folder",
                   newer);
        output->failed = true;
    }
    const Claim ledger = {writer, output->ledger, &kind_ledger, .makes_folders = true};
    output->failed = output->failed || (mode != OUTPUT_CHECK && !claims_write(claims, ledger));
    return output;
}

bool output_failed(const Output *output) {
    return output->failed;
}

/* Output that was copied without its ledger still says what made it. A rehearsal does not know the
 * bytes of the code objects, so one that is not listed may yet turn out the same. */
static bool is_generated(const Text *opening, const void *context) {
    const Occupant *file = context;
    const Output *output = file->output;
    return kind_is_generated(opening) ||
           ledger_owns(&output->previous, file->path, opening, file->replacement) ||
           ledger_owns(&output->others, file->path, opening, file->replacement) ||
           (output->mode == OUTPUT_REHEARSE && kind_may_be_generated(opening) &&
            strchr(file->path, '/'));
}

static FileKind kind_of(const Occupant *file) {
    return (FileKind){"a file that ckgen generated", KIND_OPENING_BYTES, is_generated, file};
}

static bool exists(Output *output, const char *path) {
    return access(final_path(output, path), F_OK) == 0;
}

const PathList *output_paths(const Output *output) {
    return &output->current.files;
}

bool output_is_taken(Output *output, const char *path) {
    const Occupant occupant = {.output = output, .path = path};
    const FileKind kind = kind_of(&occupant);
    return exists(output, path) &&
           !claims_allow_removal(output->claims, final_path(output, path), &kind);
}

static void report_drift(Output *output, const char *path, const char *how) {
    diag_error(output->diag, NOWHERE, "%s %s", final_path(output, path),
               exists(output, path) ? how : "is missing");
    output->drifted = true;
}

/* Lists a file whose bytes are known, and refuses now what would fail, or destroy a user's file, in
 * the middle of the commit. Returns whether the file is to be written. */
static bool settle(Output *output, const char *path, const Text *opening, bool unchanged) {
    const char *final = final_path(output, path);
    const Occupant occupant = {output, path, opening};
    const FileKind kind = kind_of(&occupant);
    ledger_add_opening(&output->arena, &output->current, opening);
    if (output->failed) {
        return false;
    }
    if (output->mode == OUTPUT_CHECK) {
        if (!unchanged) {
            report_drift(output, path, "differs");
        }
        return false;
    }
    output->failed = !claims_write(
        output->claims, (Claim){writer, final, unchanged ? NULL : &kind, .makes_folders = true});
    check(output, !unchanged && files_is_stream(final) ? EEXIST : 0, final);
    return !output->failed && !unchanged && output->mode == OUTPUT_WRITE;
}

static const char *add_to_ledger(Output *output, const char *path) {
    const char *kept = arena_copy(&output->arena, path, strlen(path));
    path_list_add(&output->arena, &output->current.files, kept);
    return kept;
}

static void extend_opening(Text *opening, const void *bytes, size_t size) {
    const size_t room = KIND_OPENING_BYTES - opening->size;
    text_append(opening, bytes, size < room ? size : room);
}

void output_put(Output *output, const char *path, const void *bytes, size_t size) {
    arena_reset(&output->scratch);
    const char *final = final_path(output, path);
    Text opening = {0};
    extend_opening(&opening, bytes, size);
    if (settle(output, add_to_ledger(output, path), &opening, files_equal(final, bytes, size))) {
        const char *staged = staging_new_path(&output->staging);
        const int error = files_write(staged, bytes, size);
        check(output, error ? error : staging_aim(&output->staging, staged, final), final);
    }
    text_free(&opening);
}

/* Whether `old` is the text, but for another command in the place of this one. */
static bool quotes_another_command(const Text *old, const Text *text, const char *command) {
    const char *quoted = strstr(text_string(text), command);
    if (!quoted) {
        return false;
    }
    const size_t before = (size_t)(quoted - text->bytes) + strlen("ckgen ");
    const char *after = quoted + strlen(command);
    if (old->size < before + strlen(after) || memcmp(old->bytes, text->bytes, before) != 0) {
        return false;
    }
    const size_t other = old->size - before - strlen(after);
    return !memchr(old->bytes + before, '\n', other) &&
           strcmp(old->bytes + before + other, after) == 0;
}

void output_put_quoting(Output *output, const char *path, const Text *text, const char *command) {
    Text old = {0};
    const bool agrees =
        command && output->mode == OUTPUT_CHECK &&
        files_read(final_path(output, path), 2 * text->size + PATH_MAX, &old) == 0 &&
        quotes_another_command(&old, text, command);
    output_put(output, path, text_string(agrees ? &old : text), (agrees ? &old : text)->size);
    text_free(&old);
}

OutputFile *output_open(Output *output, const char *path) {
    const char *final = final_path(output, path);
    OutputFile *file = ARENA_NEW(&output->arena, OutputFile, 1);
    *file = (OutputFile){.output = output, .path = add_to_ledger(output, path)};
    ARENA_PUSH(&output->arena, output->files, output->file_count, file);
    if (!output->failed && output->mode == OUTPUT_WRITE) {
        file->staged = staging_new_path(&output->staging);
        file->stream = fopen(file->staged, "wb");
        check(output, file->stream ? 0 : errno, final);
    }
    file->old = output->failed || files_is_stream(final) ? NULL : fopen(final, "rb");
    return file;
}

const char *output_path_of(const OutputFile *file) {
    return file->path;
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
    extend_opening(&file->opening, bytes, size);
    compare_with_old(file, bytes, size);
}

void output_close(OutputFile *file) {
    Output *output = file->output;
    arena_reset(&output->scratch);
    const char *final = final_path(output, file->path);
    const bool unchanged = file->old && !feof(file->old) && getc(file->old) == EOF;
    if (file->old) {
        fclose(file->old);
    }
    check(output, file->stream && fclose(file->stream) != 0 ? errno : 0, final);
    if (settle(output, file->path, &file->opening, unchanged)) {
        check(output, staging_aim(&output->staging, file->staged, final), final);
    }
    text_free(&file->opening);
    file->closed = true;
}

/* Last opened, first renamed: the files that name the others were opened before them. */
static void close_files(Output *output) {
    for (size_t i = output->file_count; i-- > 0;) {
        if (!output->files[i]->closed) {
            output_close(output->files[i]);
        }
    }
}

/* A file that somebody has put in the place of ours is theirs, and only leaves the ledger. */
static void find_stale_files(Output *output) {
    for (size_t i = 0; i < output->previous.files.count; ++i) {
        const char *path = output->previous.files.paths[i];
        const Occupant occupant = {.output = output, .path = path};
        const FileKind kind = kind_of(&occupant);
        arena_reset(&output->scratch);
        if (!map_get(&output->current.files.known, path) &&
            !map_get(&output->others.files.known, path) &&
            claims_allow_removal(output->claims, final_path(output, path), &kind)) {
            path_list_add(&output->arena, &output->stale, path);
        }
    }
}

static void remove_with_empty_folders(Output *output, const char *path) {
    arena_reset(&output->scratch);
    unlink(final_path(output, path));
    do {
        path = files_folder_of(&output->scratch, path);
    } while (strcmp(path, ".") != 0 && rmdir(final_path(output, path)) == 0);
}

static void join_lists(Arena *arena, PathList *list, const PathList *more) {
    for (size_t i = 0; i < more->count; ++i) {
        path_list_add(arena, list, more->paths[i]);
    }
}

/* Until the end, the ledger lists old and new, so that an interruption orphans no file. Both
 * ledgers are on the disk before anything changes. */
static int publish(Output *output) {
    Ledger *both = &output->previous;
    const Ledger *current = &output->current;
    join_lists(&output->arena, &both->files, &current->files);
    join_lists(&output->arena, &both->hashes, &current->hashes);
    const bool shrinks = both->lacks_hashes || both->files.count > current->files.count ||
                         both->hashes.count > current->hashes.count;
    const char *last = staging_new_path(&output->staging);
    int error = shrinks ? ledger_write(last, current) : 0;
    error = error ? error : staging_bring_near(&output->staging);
    error = error ? error : ledger_write(output->ledger, shrinks ? both : current);
    error = error ? error : staging_rename(&output->staging);
    for (size_t i = 0; i < output->stale.count && !error; ++i) {
        remove_with_empty_folders(output, output->stale.paths[i]);
    }
    error = error || !shrinks || rename(last, output->ledger) == 0 ? error : errno;
    staging_clear(&output->staging);
    return error;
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

static void end(Output *output) {
    staging_end(&output->staging, output->failed);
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
    if (!output->failed && output->mode != OUTPUT_REHEARSE) {
        find_stale_files(output);
    }
    for (size_t i = 0; output->mode == OUTPUT_CHECK && i < output->stale.count; ++i) {
        report_drift(output, output->stale.paths[i], "is no longer made");
    }
    if (!output->failed && output->mode == OUTPUT_WRITE) {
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
