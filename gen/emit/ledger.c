#include "emit/ledger.h"

#include "base/files.h"

#include <dirent.h>
#include <string.h>

#define LEDGER_SUFFIX ".ckgen"
#define LEDGER_HEADING "ckgen files 1\n"

void ledger_add(Arena *arena, Ledger *ledger, const char *path) {
    if (!map_add(&ledger->known, arena, path, path)) {
        ARENA_PUSH(arena, ledger->paths, ledger->count, path);
    }
}

static void read_file(Arena *arena, const char *path, Ledger *ledger) {
    Text text = {0};
    if (files_read(path, FILES_NO_LIMIT, &text) == 0 &&
        strncmp(text_string(&text), LEDGER_HEADING, strlen(LEDGER_HEADING)) == 0) {
        const char *line = text_string(&text) + strlen(LEDGER_HEADING);
        for (const char *end = strchr(line, '\n'); end; end = strchr(line, '\n')) {
            const char *listed = arena_copy(arena, line, (size_t)(end - line));
            if (listed[0] && listed[0] != '/' && listed[0] != '.' && !strstr(listed, "..")) {
                ledger_add(arena, ledger, listed);
            }
            line = end + 1;
        }
    }
    text_free(&text);
}

void ledger_read(Arena *arena, const char *folder, const char *library, Ledger *own,
                 Ledger *others) {
    const char *own_name = arena_format(arena, ".%s" LEDGER_SUFFIX, library);
    DIR *listing = opendir(folder);
    if (!listing) {
        return;
    }
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const char *name = entry->d_name;
        const char *suffix = strrchr(name, '.');
        if (name[0] == '.' && suffix && suffix > name && strcmp(suffix, LEDGER_SUFFIX) == 0) {
            read_file(arena, arena_format(arena, "%s/%s", folder, name),
                      strcmp(name, own_name) == 0 ? own : others);
        }
    }
    closedir(listing);
}

const char *ledger_path(Arena *arena, const char *folder, const char *library) {
    return arena_format(arena, "%s/.%s" LEDGER_SUFFIX, folder, library);
}

int ledger_write(const char *path, const Ledger *ledger) {
    Text text = {0};
    text_add(&text, LEDGER_HEADING);
    for (size_t i = 0; i < ledger->count; ++i) {
        text_format(&text, "%s\n", ledger->paths[i]);
    }
    const int error = files_equal(path, text.bytes, text.size)
                          ? 0
                          : files_write_atomic(path, text.bytes, text.size);
    text_free(&text);
    return error;
}
