#include "emit/claims.h"

#include "base/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Who has a place. */
typedef struct Holder {
    const char *writer; /* NULL for an input */
    const char *path;   /* as the command spells it */
    bool is_folder;     /* the place is a folder above that path */
} Holder;

static const char *keep(Claims *claims, const char *text) {
    return arena_copy(claims->arena, text, strlen(text));
}

static Holder *new_holder(Claims *claims, Holder holder) {
    Holder *kept = ARENA_NEW(claims->arena, Holder, 1);
    *kept = holder;
    kept->path = keep(claims, holder.path);
    return kept;
}

/* Empty for what is no regular file, since a terminal may well be both input and output. */
static const char *inode_of(Arena *arena, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? arena_format(arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)
               : "";
}

static const Holder *find_holder(const Claims *claims, Arena *scratch, const char *place) {
    const Holder *holder = map_get(&claims->places, place);
    return holder ? holder : map_get(&claims->inodes, inode_of(scratch, place));
}

static bool refuse_input(const Claims *claims, const char *writer, const char *input) {
    diag_error(claims->diag, NOWHERE, "%s would replace %s, which is an input", writer, input);
    return false;
}

static bool refuse_shared(const Claims *claims, const Claim *claim, const Holder *holder) {
    if (!holder->writer) {
        return refuse_input(claims, claim->writer, holder->path);
    }
    if (strcmp(holder->path, claim->path) == 0) {
        diag_error(claims->diag, NOWHERE, "%s and %s would both be written to %s", holder->writer,
                   claim->writer, claim->path);
    } else {
        diag_error(claims->diag, NOWHERE, "%s would be written to %s, where %s needs to write %s",
                   holder->writer, holder->path, claim->writer, claim->path);
    }
    return false;
}

bool claims_read(Claims *claims, const char *path) {
    if (!path) {
        return true;
    }
    const Holder *input = new_holder(claims, (Holder){.path = path});
    const char *inode = inode_of(claims->arena, path);
    if (*inode) {
        map_add(&claims->inodes, claims->arena, inode, input);
    }
    const Holder *holder =
        map_add(&claims->places, claims->arena, files_resolve(claims->arena, path), input);
    return !holder || !holder->writer || holder->is_folder ||
           refuse_input(claims, holder->writer, path);
}

static bool take_folders(Claims *claims, Arena *scratch, const Claim *claim, const char *place) {
    for (const char *folder = files_folder_of(scratch, place);;
         folder = files_folder_of(scratch, folder)) {
        const Holder *holder = map_get(&claims->places, folder);
        if (holder) {
            return holder->is_folder || !holder->writer || refuse_shared(claims, claim, holder);
        }
        map_add(&claims->places, claims->arena, keep(claims, folder),
                new_holder(claims, (Holder){claim->writer, claim->path, .is_folder = true}));
    }
}

static bool take_place(Claims *claims, Arena *scratch, const Claim *claim, const char *place) {
    const Holder *holder = find_holder(claims, scratch, place);
    if (holder) {
        const bool again = holder->writer && strcmp(holder->writer, claim->writer) == 0 &&
                           strcmp(holder->path, claim->path) == 0;
        return again || refuse_shared(claims, claim, holder);
    }
    map_add(&claims->places, claims->arena, keep(claims, place),
            new_holder(claims, (Holder){.writer = claim->writer, .path = claim->path}));
    return take_folders(claims, scratch, claim, place);
}

/* Returns 0, or the errno value that writing would meet. */
static int foresee_error(Arena *scratch, const Claim *claim, const char *place) {
    struct stat status;
    const int error = stat(place, &status) == 0 ? 0 : errno;
    if (error && error != ENOENT) {
        return error;
    }
    if (!claim->path[0]) {
        return ENOENT;
    }
    if (claim->path[strlen(claim->path) - 1] == '/' || (!error && S_ISDIR(status.st_mode))) {
        return EISDIR;
    }
    if (files_is_stream(place)) {
        return error;
    }
    const char *folder = files_folder_of(scratch, place);
    while (claim->makes_folders && access(folder, F_OK) != 0 && strlen(folder) > 1) {
        folder = files_folder_of(scratch, folder);
    }
    return access(folder, W_OK) == 0 ? 0 : errno;
}

static bool is_of_kind(const char *place, const FileKind *kind) {
    struct stat status;
    Text opening = {0};
    const bool is = stat(place, &status) == 0 && S_ISREG(status.st_mode) &&
                    files_read_opening(place, kind->opening_bytes, &opening) == 0 &&
                    (opening.size == 0 || kind->recognises(&opening, kind->context));
    text_free(&opening);
    return is;
}

static bool check_replacing(const Claims *claims, Arena *scratch, const Claim *claim,
                            const char *place) {
    const int error = foresee_error(scratch, claim, place);
    if (error) {
        diag_error(claims->diag, NOWHERE, "cannot write %s: %s", claim->path, strerror(error));
        return false;
    }
    if (access(place, F_OK) != 0 || files_is_stream(place) || is_of_kind(place, claim->kind)) {
        return true;
    }
    diag_error(claims->diag, NOWHERE, "%s would replace %s, which is not %s", claim->writer,
               claim->path, claim->kind->noun);
    diag_note(claims->diag, NOWHERE, "move or remove that file, or write somewhere else");
    return false;
}

bool claims_write(Claims *claims, Claim claim) {
    if (!claim.path) {
        return true;
    }
    Arena scratch = {0};
    const char *place = files_resolve(&scratch, claim.path);
    const bool granted = strcmp(place, "/dev/null") == 0 ||
                         (take_place(claims, &scratch, &claim, place) &&
                          (!claim.kind || check_replacing(claims, &scratch, &claim, place)));
    arena_free(&scratch);
    return granted;
}

bool claims_allow_removal(const Claims *claims, const char *path, const FileKind *kind) {
    Arena scratch = {0};
    const char *place = files_resolve(&scratch, path);
    const bool allowed = !find_holder(claims, &scratch, place) && is_of_kind(place, kind);
    arena_free(&scratch);
    return allowed;
}
