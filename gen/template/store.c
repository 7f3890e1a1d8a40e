#include "template/store.h"

#include "base/files.h"
#include "base/memory.h"
#include "base/suggest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TEMPLATE_BYTES = 1 << 20 };

Templates *templates_open(const Source *builtin, size_t count, const char *folder,
                          Diagnostics *diag) {
    Templates *templates = memory_resize(NULL, sizeof *templates);
    *templates =
        (Templates){.diag = diag, .builtin = builtin, .builtin_count = count, .folder = folder};
    return templates;
}

void templates_close(Templates *templates) {
    if (templates) {
        arena_free(&templates->arena);
        free(templates);
    }
}

const char *const *templates_inputs(const Templates *templates, size_t *count) {
    *count = templates->input_count;
    return templates->inputs;
}

static void note_input(Templates *templates, const char *path) {
    while (access(path, F_OK) != 0 && strchr(path, '/')) {
        path = files_folder_of(&templates->arena, path);
    }
    ARENA_PUSH(&templates->arena, templates->inputs, templates->input_count, path);
}

static int read_override(Templates *templates, const char *path, Source *source) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    Text text = {0};
    source->path = files_join(&templates->arena, templates->folder, path);
    note_input(templates, source->path);
    const int error = files_read(source->path, MAX_TEMPLATE_BYTES, &text);
    const size_t skipped = strncmp(text_string(&text), byte_order_mark, 3) == 0 ? 3 : 0;
    source->size = text.size - skipped;
    source->text = text_finish(&text, &templates->arena) + skipped;
    return error;
}

const Source *store_builtin(const Templates *templates, const char *path) {
    for (size_t i = 0; i < templates->builtin_count; ++i) {
        if (strcmp(templates->builtin[i].path, path) == 0) {
            return &templates->builtin[i];
        }
    }
    return NULL;
}

static bool read_builtin(Templates *templates, const char *path, Location at, Source *source) {
    const Source *builtin = store_builtin(templates, path);
    if (builtin) {
        *source = *builtin;
        source->text = arena_copy(&templates->arena, source->text, source->size);
        return true;
    }
    diag_error(templates->diag, at, "there is no template '%s'", path);
    Suggestion suggestion = {.word = path};
    for (size_t i = 0; i < templates->builtin_count; ++i) {
        suggest_consider(&suggestion, templates->builtin[i].path);
    }
    if (suggestion.nearest) {
        diag_note(templates->diag, at, "did you mean '%s'?", suggestion.nearest);
    }
    return false;
}

static bool read_source(Templates *templates, const char *path, Location at, Source *source) {
    if (!path[0] || path[0] == '/' || strstr(path, "..")) {
        diag_error(templates->diag, at, "'%s' is no path inside the templates' folder", path);
        return false;
    }
    const int error = templates->folder ? read_override(templates, path, source) : ENOENT;
    if (error == ENOENT) {
        return read_builtin(templates, path, at, source);
    }
    if (error == EFBIG) {
        diag_error(templates->diag, at, "%s is too large for a template: the limit is %d bytes",
                   source->path, MAX_TEMPLATE_BYTES);
    } else if (error) {
        diag_error(templates->diag, at, "cannot read %s: %s", source->path, strerror(error));
    }
    return !error;
}

TemplateFile *store_find(Templates *templates, const char *path, Location wanted_at) {
    Arena *arena = &templates->arena;
    TemplateFile *file = (TemplateFile *)map_get(&templates->files, path);
    if (!file) {
        file = ARENA_NEW(arena, TemplateFile, 1);
        map_add(&templates->files, arena, arena_copy(arena, path, strlen(path)), file);
        file->sound = read_source(templates, path, wanted_at, &file->source) &&
                      template_parse(arena, &file->source, &templates->symbols, templates->diag,
                                     &file->nodes, &file->unread);
    }
    return file->sound ? file : NULL;
}

bool templates_check_file(Templates *templates, const char *path) {
    const TemplateFile *file = store_find(templates, path, NOWHERE);
    if (file && file->unread) {
        diag_error(templates->diag, file->unread->at, "this file takes '%s', and never reads it",
                   file->unread->name);
    }
    return file && !file->unread;
}
