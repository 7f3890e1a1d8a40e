/* Which files of an output folder each library made. It is kept there, in .NAME.ckgen. */
#ifndef EMIT_LEDGER_H
#define EMIT_LEDGER_H

#include "base/map.h"

/* Paths inside the folder, without repeats. Starts as {0}. */
typedef struct Ledger {
    const char **paths;
    size_t count;
    Map known;
} Ledger;

/* The path is not copied. */
void ledger_add(Arena *arena, Ledger *ledger, const char *path);

/* Reads the library's ledger, and into `others` those of every other. A missing or unreadable one
 * lists nothing, and a path that leads outside the folder is dropped. Returns NULL, or the path of
 * one that needs a newer ckgen. */
const char *ledger_read(Arena *arena, const char *folder, const char *library, Ledger *own,
                        Ledger *others);

const char *ledger_path(Arena *arena, const char *folder, const char *library);

/* Returns 0 or an errno value. */
int ledger_write(const char *path, const Ledger *ledger);

#endif
