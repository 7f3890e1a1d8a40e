/* The lists by which quantisers pick a model's modules: names, shell patterns and Python's regular
 * expressions. */
#ifndef IMPORT_HF_PATTERNS_H
#define IMPORT_HF_PATTERNS_H

#include "base/json_read.h"
#include "import/importer.h"

enum { MODULE_MAX_NAMES = 9, MODULE_NAME_BYTES = 128 };

typedef struct Module {
    /* Its own names, under each root that a checkpoint may have, come first. The rest are those of
     * the fused modules that hold it, which only a plain name can match. */
    char names[MODULE_MAX_NAMES][MODULE_NAME_BYTES];
    size_t own_count, count;
} Module;

/* Under each of them, "re:" opens a regular expression that must match from a name's start. */
typedef enum Matching {
    MATCH_WHOLE,    /* the whole name */
    MATCH_GLOB,     /* the same, with a shell's wildcards */
    MATCH_PARTS,    /* that, or any run of the parts between the dots */
    MATCH_ANYWHERE, /* any piece of the name */
} Matching;

/* Starts as {.matching = ...}. */
typedef struct Patterns {
    Matching matching;
    Map names;
    struct Wildcard *wildcards;
    size_t wildcard_count;
} Patterns;

void patterns_add(Importer *importer, Patterns *patterns, const char *text, Location at,
                  const void *value);
/* Adds each string of a list, which may be NULL or hold further lists. */
void patterns_add_list(Importer *importer, Patterns *patterns, const JsonValue *list,
                       const void *value);

static inline bool patterns_are_empty(const Patterns *patterns) {
    return patterns->names.count + patterns->wildcard_count == 0;
}

/* Puts the wildcards in the alphabet's order, where they would be tried as they were added. */
void patterns_sort(Patterns *patterns);

/* The value of a plain name that matches, or else of the first wildcard that does; or NULL. */
const void *patterns_find(const Patterns *patterns, const Module *module);

void patterns_free(Patterns *patterns);

#endif
