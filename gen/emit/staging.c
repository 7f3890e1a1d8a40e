#include "emit/staging.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ATTEMPTS = 8 };

static int make_folders(Staging *staging, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) {
        return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
    }
    if (errno != ENOENT || strcmp(path, ".") == 0) {
        return errno;
    }
    const int error = make_folders(staging, files_folder_of(&staging->arena, path));
    if (error || mkdir(path, 0777) != 0) {
        return error ? error : errno == EEXIST ? 0 : errno;
    }
    ARENA_PUSH(&staging->arena, staging->new_folders, staging->new_folder_count,
               arena_copy(&staging->arena, path, strlen(path)));
    return 0;
}

/* Where the file system has no locks, runs are not kept apart, but each still works. */
static int lock_folder(Staging *staging, int kind) {
    staging->lock = open(staging->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (staging->lock < 0) {
        return errno;
    }
    while (flock(staging->lock, kind) != 0 && errno == EINTR) {
    }
    /* During the wait, the folder may have been removed and made again, with a lock of its own. */
    struct stat locked;
    struct stat named;
    if (fstat(staging->lock, &locked) != 0 || stat(staging->folder, &named) != 0) {
        return errno;
    }
    return locked.st_dev == named.st_dev && locked.st_ino == named.st_ino ? 0 : ENOENT;
}

static int enter_folder(Staging *staging) {
    int error = make_folders(staging, files_resolve(&staging->arena, staging->folder));
    error = error ? error : lock_folder(staging, LOCK_EX);
    if (!error) {
        staging->hidden = files_join(&staging->arena, staging->folder, ".ckgen-staging");
        files_remove_tree(staging->hidden); /* what a killed run left */
        error = mkdir(staging->hidden, 0777) == 0 ? 0 : errno;
    }
    return error;
}

/* A run that fails removes the folder that it made, perhaps while this one waits for it. */
int staging_begin(Staging *staging, const char *folder, bool writes) {
    *staging = (Staging){.folder = folder, .lock = -1};
    if (!writes) {
        lock_folder(staging, LOCK_SH);
        return 0;
    }
    int error = enter_folder(staging);
    for (int attempt = 0; error == ENOENT && attempt < MAX_ATTEMPTS; ++attempt) {
        if (staging->lock >= 0) {
            close(staging->lock);
        }
        staging->lock = -1;
        staging->hidden = NULL;
        error = enter_folder(staging);
    }
    return error;
}

const char *staging_new_path(Staging *staging) {
    return arena_format(&staging->arena, "%s/%zu", staging->hidden, staging->name_count++);
}

int staging_aim(Staging *staging, const char *staged, const char *final) {
    Arena scratch = {0};
    const char *place = files_resolve(&scratch, final);
    const int error = make_folders(staging, files_folder_of(&scratch, place));
    ARENA_PUSH(&staging->arena, staging->files, staging->file_count,
               (StagedFile){staged, .place = arena_copy(&staging->arena, place, strlen(place))});
    arena_free(&scratch);
    return error;
}

static int copy_beside(StagedFile *file, const char *beside) {
    Text bytes = {0};
    int error = files_read(file->path, FILES_NO_LIMIT, &bytes);
    file->path = beside;
    file->is_outside = true;
    error = error ? error : files_write(beside, text_string(&bytes), bytes.size);
    text_free(&bytes);
    return error;
}

/* Only rename() can tell, since a bind mount has the device number of what is around it. So the
 * first file for each folder goes there and back. */
int staging_bring_near(Staging *staging) {
    const char *near = "";
    int error = 0;
    for (size_t i = 0; i < staging->file_count && !error; ++i) {
        StagedFile *file = &staging->files[i];
        const char *folder = files_folder_of(&staging->arena, file->place);
        if (strcmp(folder, near) == 0) {
            continue;
        }
        const char *beside =
            arena_format(&staging->arena, "%s/.ckgen-staging-%ld-%zu", folder, (long)getpid(), i);
        if (rename(file->path, beside) == 0) {
            error = rename(beside, file->path) == 0 ? 0 : errno;
            near = folder;
        } else {
            error = errno == EXDEV ? copy_beside(file, beside) : errno;
        }
    }
    return error;
}

int staging_rename(Staging *staging) {
    for (size_t i = 0; i < staging->file_count; ++i) {
        if (rename(staging->files[i].path, staging->files[i].place) != 0) {
            return errno;
        }
    }
    return 0;
}

void staging_clear(Staging *staging) {
    for (size_t i = 0; i < staging->file_count; ++i) {
        if (staging->files[i].is_outside) {
            unlink(staging->files[i].path);
        }
    }
    if (staging->hidden) {
        files_remove_tree(staging->hidden);
    }
}

void staging_end(Staging *staging, bool failed) {
    staging_clear(staging);
    for (size_t i = staging->new_folder_count; failed && i-- > 0;) {
        rmdir(staging->new_folders[i]);
    }
    if (staging->lock >= 0) {
        close(staging->lock);
    }
    arena_free(&staging->arena);
}
