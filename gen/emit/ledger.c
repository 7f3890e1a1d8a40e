#include "emit/ledger.h"

#include "base/files.h"
#include "base/text.h"
#include "emit/kinds.h"
#include "jit/compiler.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEDGER_SUFFIX ".ckgen"
#define LEDGER_HEADING "ckgen files "
/* Every reader of version 1 passes over a line that starts with a slash. */
#define HASHES_HEADING "/hashes"

enum { LEDGER_VERSION = 1 };

/* As its line of the ledger. */
typedef struct Hash {
    char line[sizeof "/0123456789abcdef"];
} Hash;

void path_list_add(Arena *arena, PathList *list, const char *path) {
    if (!map_add(&list->known, arena, path, path)) {
        ARENA_PUSH(arena, list->paths, list->count, path);
    }
}

static Hash hash_of(const Text *opening) {
    Hash hash;
    snprintf(hash.line, sizeof hash.line, "/%016" PRIx64,
             ckrt_hash(text_string(opening), opening->size));
    return hash;
}

static bool is_marked(const Text *opening) {
    return kind_is_generated(opening) || kind_may_be_generated(opening);
}

void ledger_add_opening(Arena *arena, Ledger *ledger, const Text *opening) {
    if (!is_marked(opening)) {
        const Hash hash = hash_of(opening);
        path_list_add(arena, &ledger->hashes, arena_copy(arena, hash.line, strlen(hash.line)));
    }
}

/* Without hashes, an unmarked file is taken for the library's among the kernels, or where the
 * templates still leave the mark out. */
bool ledger_owns(const Ledger *ledger, const char *path, const Text *opening,
                 const Text *replacement) {
    if (!map_get(&ledger->files.known, path)) {
        return false;
    }
    const Hash hash = hash_of(opening);
    return is_marked(opening) || map_get(&ledger->hashes.known, hash.line) ||
           (ledger->lacks_hashes &&
            (strchr(path, '/') || (replacement && !is_marked(replacement))));
}

/* Of the hidden files, a library makes only one. */
static bool may_be_listed(const char *path) {
    return strcmp(path, LEDGER_GIT_ATTRIBUTES) == 0 ||
           (path[0] && path[0] != '/' && path[0] != '.' && !strstr(path, ".."));
}

/* Git may have given it other line ends. */
static void read_lines(Arena *arena, const char *lines, Ledger *ledger) {
    bool has_hashes = false;
    for (const char *end = strchr(lines, '\n'); end; end = strchr(lines, '\n')) {
        const char *line = arena_copy(arena, lines, strcspn(lines, "\r\n"));
        if (strcmp(line, HASHES_HEADING) == 0) {
            has_hashes = true;
        } else if (line[0] == '/' && has_hashes) {
            path_list_add(arena, &ledger->hashes, line);
        } else if (may_be_listed(line)) {
            path_list_add(arena, &ledger->files, line);
        }
        lines = end + 1;
    }
    ledger->lacks_hashes |= !has_hashes;
}

/* False if it is of a newer version. */
static bool read_file(Arena *arena, const char *path, Ledger *ledger) {
    Text text = {0};
    long version = 0;
    char *rest = NULL;
    if (files_read(path, FILES_NO_LIMIT, &text) == 0 &&
        starts_with(text_string(&text), LEDGER_HEADING)) {
        version = strtol(text_string(&text) + strlen(LEDGER_HEADING), &rest, 10);
    }
    if (version == LEDGER_VERSION) {
        read_lines(arena, rest, ledger);
    }
    text_free(&text);
    return version <= LEDGER_VERSION;
}

const char *ledger_read(Arena *arena, const char *folder, const char *library, Ledger *own,
                        Ledger *others) {
    const char *newer = NULL;
    const char *own_name = arena_format(arena, ".%s" LEDGER_SUFFIX, library);
    DIR *listing = opendir(folder);
    if (!listing) {
        return NULL;
    }
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *name = entry->d_name;
        const char *suffix = strrchr(name, '.');
        if (name[0] == '.' && suffix && suffix > name && strcmp(suffix, LEDGER_SUFFIX) == 0) {
            const char *path = files_join(arena, folder, name);
            newer =
                read_file(arena, path, strcmp(name, own_name) == 0 ? own : others) ? newer : path;
        }
    }
    closedir(listing);
    return newer;
}

const char *ledger_path(Arena *arena, const char *folder, const char *library) {
    return arena_format(arena, "%s/.%s" LEDGER_SUFFIX, folder, library);
}

static void add_lines(Text *text, const PathList *lines) {
    for (size_t i = 0; i < lines->count; ++i) {
        text_format(text, "%s\n", lines->paths[i]);
    }
}

int ledger_write(const char *path, const Ledger *ledger) {
    Text text = {0};
    text_format(&text, LEDGER_HEADING "%d\n", LEDGER_VERSION);
    add_lines(&text, &ledger->files);
    if (!ledger->lacks_hashes) {
        text_add(&text, HASHES_HEADING "\n");
        add_lines(&text, &ledger->hashes);
    }
    const int error = files_equal(path, text.bytes, text.size)
                          ? 0
                          : files_write_atomic(path, text.bytes, text.size);
    text_free(&text);
    return error;
}
