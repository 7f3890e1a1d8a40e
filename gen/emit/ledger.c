#include "emit/ledger.h"

#include "base/files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#define LEDGER_SUFFIX ".ckgen"
#define LEDGER_HEADING "ckgen files "

enum { LEDGER_VERSION = 1 };

void ledger_add(Arena *arena, Ledger *ledger, const char *path) {
    if (!map_add(&ledger->known, arena, path, path)) {
        ARENA_PUSH(arena, ledger->paths, ledger->count, path);
    }
}

/* Git may have given it other line ends. */
static void read_paths(Arena *arena, const char *lines, Ledger *ledger) {
    for (const char *end = strchr(lines, '\n'); end; end = strchr(lines, '\n')) {
        const char *listed = arena_copy(arena, lines, strcspn(lines, "\r\n"));
        if (listed[0] && listed[0] != '/' && listed[0] != '.' && !strstr(listed, "..")) {
            ledger_add(arena, ledger, listed);
        }
        lines = end + 1;
    }
}

/* False if it is of a newer version. */
static bool read_file(Arena *arena, const char *path, Ledger *ledger) {
    Text text = {0};
    long version = 0;
    char *rest = NULL;
    if (files_read(path, FILES_NO_LIMIT, &text) == 0 &&
        strncmp(text_string(&text), LEDGER_HEADING, strlen(LEDGER_HEADING)) == 0) {
        version = strtol(text_string(&text) + strlen(LEDGER_HEADING), &rest, 10);
    }
    if (version == LEDGER_VERSION) {
        read_paths(arena, rest, ledger);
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

int ledger_write(const char *path, const Ledger *ledger) {
    Text text = {0};
    text_format(&text, LEDGER_HEADING "%d\n", LEDGER_VERSION);
    for (size_t i = 0; i < ledger->count; ++i) {
        text_format(&text, "%s\n", ledger->paths[i]);
    }
    const int error = files_equal(path, text.bytes, text.size)
                          ? 0
                          : files_write_atomic(path, text.bytes, text.size);
    text_free(&text);
    return error;
}
