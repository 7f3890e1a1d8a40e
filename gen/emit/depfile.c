#include "emit/depfile.h"

#include "base/files.h"
#include "base/quote.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool add_paths(Text *out, const PathList *paths, const char *before, const char *after,
                      Diagnostics *diag) {
    for (size_t i = 0; i < paths->count; ++i) {
        text_add(out, out->size ? before : "");
        if (!quote_make_path(out, paths->paths[i])) {
            diag_error(diag, NOWHERE, "a depfile cannot name '%s'", paths->paths[i]);
            diag_note(diag, NOWHERE, "Make misreads a tab, a line break, \\, ; and != in a path");
            return false;
        }
        text_add(out, after);
    }
    return true;
}

bool depfile_spell(const Depfile *depfile, Text *out, Diagnostics *diag) {
    if (!add_paths(out, &depfile->targets, " ", "", diag)) {
        return false;
    }
    text_add(out, ":");
    if (!add_paths(out, &depfile->inputs, " \\\n  ", "", diag)) {
        return false;
    }
    /* With an empty rule for each, Make goes on when an input has been deleted. */
    text_add(out, "\n");
    return add_paths(out, &depfile->inputs, "\n", ":\n", diag);
}

bool depfile_write(const char *path, const Text *rule, Diagnostics *diag) {
    Arena arena = {0};
    int error = files_make_folders(files_folder_of(&arena, files_resolve(&arena, path)));
    arena_free(&arena);
    error = error ? error : files_write_atomic(path, rule->bytes, rule->size);
    if (error) {
        diag_error(diag, NOWHERE, "cannot write %s: %s", path, strerror(error));
        return false;
    }
    /* Renaming has made its folder newer, and that may be one of the inputs. */
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}
