/* The hipblaslt-bench commands in a log or a script, whatever else it holds. */
#ifndef IMPORT_HIPBLASLT_LOG_H
#define IMPORT_HIPBLASLT_LOG_H

#include "config/ini.h"

typedef struct BenchFlag {
    Phrase name;  /* without its dashes; a short one is spelt out, but for m, n and k */
    Phrase value; /* A switch that has none gets "1". */
} BenchFlag;

typedef struct BenchCommand {
    Location at;
    BenchFlag *flags;
    size_t count;
    const char *text; /* the flags as they stand */
    size_t size;
} BenchCommand;

/* Finds the next command from `*offset` on, and moves that past it. The flags are not read yet. */
bool bench_find(const Source *source, size_t *offset, BenchCommand *command);

/* False after an error, as for a flag that ckgen does not know. */
bool bench_read_flags(Arena *arena, BenchCommand *command, Diagnostics *diag);

/* The flag where it is last given, or NULL. */
const BenchFlag *bench_flag(const BenchCommand *command, const char *name);

#endif
