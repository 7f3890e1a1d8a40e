/* Finds the files in a folder of replacements that would have no effect. */
#include "template/store.h"

#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FOLDER_DEPTH = 8 };

typedef struct Replacement {
    const char *path; /* inside the folder */
    bool reached;
} Replacement;

typedef struct Folder {
    Templates *templates;
    Replacement *files;
    size_t count;
} Folder;

static const char *file_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* A folder may also hold notes and backups. A misspelt template has the ending of a built-in one,
 * or the rest of its path. */
static bool is_meant_as_template(const Templates *templates, const char *path) {
    const char *ending = strrchr(file_name(path), '.');
    bool meant = false;
    for (size_t i = 0; ending && i < templates->builtin_count; ++i) {
        const char *builtin = templates->builtin[i].path;
        meant |= strcmp(ending, strrchr(builtin, '.')) == 0 ||
                 (strncmp(path, builtin, (size_t)(ending - path) + 1) == 0 && !strchr(ending, '~'));
    }
    return meant;
}

static void list_folder(Folder *folder, const char *prefix, int depth) {
    Templates *templates = folder->templates;
    Arena *arena = &templates->arena;
    struct dirent **entries = NULL;
    const int count =
        scandir(files_join(arena, templates->folder, prefix), &entries, NULL, alphasort);
    if (count < 0 && depth == 0) {
        diag_error(templates->diag, NOWHERE, "cannot read the templates in '%s': %s",
                   templates->folder, strerror(errno));
    }
    for (int i = 0; i < count; ++i) {
        const char *name = entries[i]->d_name;
        const char *path = arena_format(arena, "%s%s", prefix, name);
        if (name[0] != '.' && is_meant_as_template(templates, path)) {
            ARENA_PUSH(arena, folder->files, folder->count, (Replacement){.path = path});
        } else if (name[0] != '.' && depth < MAX_FOLDER_DEPTH) {
            list_folder(folder, arena_format(arena, "%s/", path), depth + 1);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

static void reach(Folder *folder, Replacement *file);

/* A ${} in a path may stand for anything. But an import that was copied from `builtin` leads only
 * to built-in paths. */
static void follow_import(Folder *folder, const Node *import, const Source *builtin) {
    Arena *arena = &folder->templates->arena;
    const char *line = import->at.source->text + import->at.offset;
    if (builtin && strstr(arena_copy(arena, builtin->text, builtin->size),
                          arena_copy(arena, line, strcspn(line, "\r\n")))) {
        return;
    }
    const char *pattern = "";
    for (const Piece *piece = import->pieces; piece; piece = piece->next) {
        pattern = arena_format(arena, "%s%.*s%s", pattern, (int)piece->size, piece->text,
                               piece->expr ? "*" : "");
    }
    for (size_t i = 0; i < folder->count; ++i) {
        if (fnmatch(pattern, folder->files[i].path, 0) == 0) {
            reach(folder, &folder->files[i]);
        }
    }
}

static void follow_imports(Folder *folder, const Node *nodes, const Source *builtin) {
    for (const Node *node = nodes; node; node = node->next) {
        if (node->kind == NODE_IMPORT) {
            follow_import(folder, node, builtin);
        }
        follow_imports(folder, node->body, builtin);
        follow_imports(folder, node->otherwise, builtin);
    }
}

static void reach(Folder *folder, Replacement *file) {
    if (!file->reached) {
        file->reached = true;
        const TemplateFile *parsed = store_find(folder->templates, file->path, NOWHERE);
        follow_imports(folder, parsed ? parsed->nodes : NULL,
                       store_builtin(folder->templates, file->path));
    }
}

/* The length of the longest subsequence that two paths share. */
static size_t likeness(Arena *arena, const char *a, const char *b) {
    const size_t size = strlen(b);
    size_t *row = ARENA_NEW(arena, size_t, size + 1);
    for (; *a; ++a) {
        for (size_t j = 0, diagonal = 0; j < size; ++j) {
            const size_t above = row[j + 1];
            row[j + 1] = *a == b[j] ? diagonal + 1 : above > row[j] ? above : row[j];
            diagonal = above;
        }
    }
    return row[size];
}

/* A file that has only moved keeps its name, so that counts for more than any likeness. */
static const char *nearest_builtin(Templates *templates, const char *path) {
    const char *nearest = "";
    size_t best = 0;
    for (size_t i = 0; i < templates->builtin_count; ++i) {
        const char *candidate = templates->builtin[i].path;
        const size_t score = likeness(&templates->arena, path, candidate) +
                             (strcmp(file_name(path), file_name(candidate)) ? 0 : strlen(path));
        if (score > best || (score == best && strlen(candidate) < strlen(nearest))) {
            nearest = candidate;
            best = score;
        }
    }
    return nearest;
}

bool templates_check_folder(Templates *templates) {
    const int errors = templates->diag->errors;
    Folder folder = {.templates = templates};
    list_folder(&folder, "", 0);
    for (size_t i = 0; i < folder.count; ++i) {
        if (store_builtin(templates, folder.files[i].path)) {
            reach(&folder, &folder.files[i]);
        }
    }
    /* What a broken file imports is not known. */
    const bool parsed = templates->diag->errors == errors;
    for (size_t i = 0; parsed && i < folder.count; ++i) {
        const char *path = folder.files[i].path;
        if (!folder.files[i].reached) {
            diag_error(templates->diag, NOWHERE,
                       "%s replaces no template, and no replacement imports it; the nearest "
                       "built-in path is '%s'",
                       files_join(&templates->arena, templates->folder, path),
                       nearest_builtin(templates, path));
        }
    }
    return templates->diag->errors == errors;
}
