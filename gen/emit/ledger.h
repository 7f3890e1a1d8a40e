/* Which files of an output folder each library made. It is kept there, in .NAME.ckgen. */
#ifndef EMIT_LEDGER_H
#define EMIT_LEDGER_H

#include "base/map.h"
#include "base/text.h"

#include <stdbool.h>

#define LEDGER_GIT_ATTRIBUTES ".gitattributes"

/* Strings in their order, without repeats. Starts as {0}. */
typedef struct PathList {
    const char **paths;
    size_t count;
    Map known;
} PathList;

/* Starts as {0}. */
typedef struct Ledger {
    PathList files; /* inside the folder */
    /* Of the files that do not say what made them, as when a user's template leaves that out. */
    PathList hashes;
    bool lacks_hashes; /* the first release, which kept none, wrote it */
} Ledger;

/* The path is not copied. */
void path_list_add(Arena *arena, PathList *list, const char *path);

/* Takes note of a file's first KIND_OPENING_BYTES, if they do not show that ckgen made it. */
void ledger_add_opening(Arena *arena, Ledger *ledger, const Text *opening);

/* Whether the ledger lists the path, and the file there, which opens like that, is still the
 * library's. `replacement` is the opening of the file that would take its place, or NULL. */
bool ledger_owns(const Ledger *ledger, const char *path, const Text *opening,
                 const Text *replacement);

/* Reads the library's ledger, and into `others` those of every other. A missing or unreadable one
 * lists nothing, and a path that leads outside the folder is dropped. Returns NULL, or the path of
 * one that needs a newer ckgen. */
const char *ledger_read(Arena *arena, const char *folder, const char *library, Ledger *own,
                        Ledger *others);

const char *ledger_path(Arena *arena, const char *folder, const char *library);

/* Returns 0 or an errno value. */
int ledger_write(const char *path, const Ledger *ledger);

#endif
