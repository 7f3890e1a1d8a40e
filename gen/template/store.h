/* The set of template files: found, parsed once, and kept. */
#ifndef TEMPLATE_STORE_H
#define TEMPLATE_STORE_H

#include "template/syntax.h"
#include "template/template.h"

typedef struct TemplateFile {
    Source source;
    Node *nodes;
    const Expr *unread; /* the first value that it takes and never reads */
    bool sound;
    uint64_t render; /* the last one that used this file */
} TemplateFile;

struct Templates {
    Arena arena;
    Diagnostics *diag;
    const Source *builtin;
    size_t builtin_count;
    const char *folder;
    Map files;
    Map symbols;
    const char **inputs;
    size_t input_count;
    uint64_t render; /* the number of the one under way, from 1 */
};

/* NULL if no built-in template has this path. */
const Source *store_builtin(const Templates *templates, const char *path);

/* NULL after an error, which is reported at `wanted_at` unless it lies inside the file. */
TemplateFile *store_find(Templates *templates, const char *path, Location wanted_at);

#endif
