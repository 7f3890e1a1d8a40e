#include "emit/host/vendor.h"

#include "base/map.h"
#include "base/text.h"

#include <string.h>

#define INCLUDE "#include \""
#define JIT "jit/"
#define GNU_SOURCE "#define _GNU_SOURCE 1\n"

static const char *const public_headers[] = {"ckrt.h", "ckrt_table.h"};

typedef struct Joiner {
    Arena *arena;
    Map included;
    Text out;
} Joiner;

/* The name may leave out folders at the start of the path, as an #include does. */
static const Source *find_file(const char *name) {
    for (size_t i = 0; i < emit_runtime_files_count; ++i) {
        const char *path = emit_runtime_files[i].path;
        const char *at = strstr(path, name);
        if (at && strcmp(at, name) == 0 && (at == path || at[-1] == '/')) {
            return &emit_runtime_files[i];
        }
    }
    return NULL;
}

static bool is_wanted(const Source *file, const char *suffix, bool jit) {
    const char *dot = strrchr(file->path, '.');
    return dot && strcmp(dot, suffix) == 0 && (jit || !starts_with(file->path, JIT));
}

static const Source *included_file(Arena *arena, const char *line) {
    if (!starts_with(line, INCLUDE)) {
        return NULL;
    }
    line += strlen(INCLUDE);
    return find_file(arena_copy(arena, line, strcspn(line, "\"")));
}

/* A header stands where it is first included. */
static void join_file(Joiner *joiner, const Source *file) {
    if (map_add(&joiner->included, joiner->arena, file->path, file)) {
        return;
    }
    text_format(&joiner->out, "\n/* ---- %s ---- */\n", file->path);
    for (const char *line = file->text; *line;) {
        size_t size = strcspn(line, "\n");
        size += line[size] == '\n';
        const Source *header = included_file(joiner->arena, line);
        if (header) {
            join_file(joiner, header);
        } else if (!starts_with(line, GNU_SOURCE)) {
            text_append(&joiner->out, line, size);
        }
        line += size;
    }
}

static const char *without_last_newline(Arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text) - 1);
}

static const char *join_sources(Arena *arena, bool jit) {
    Joiner joiner = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(public_headers); ++i) {
        const Source *header = find_file(public_headers[i]);
        map_add(&joiner.included, arena, header->path, header);
    }
    for (size_t i = 0; i < emit_runtime_files_count; ++i) {
        if (is_wanted(&emit_runtime_files[i], ".c", jit)) {
            join_file(&joiner, &emit_runtime_files[i]);
        }
    }
    return without_last_newline(arena, text_finish(&joiner.out, arena));
}

/* Whatever two of ckrt's files share is a function that a header declares. */
static void add_functions(Arena *arena, const Source *header, Map *known, Value *functions) {
    for (const char *at = strstr(header->text, "ckrt_"); at; at = strstr(at + 1, "ckrt_")) {
        const size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_");
        const char *name = arena_copy(arena, at, size);
        if (at[size] == '(' && at[size + 1] != '*' && !map_add(known, arena, name, name)) {
            value_push(functions, value_string(arena, name));
        }
    }
}

void vendor_values(Arena *arena, bool jit, Value *globals) {
    value_set_string(globals, "licence", without_last_newline(arena, find_file("LICENSE")->text));
    value_set_string(globals, "runtime", join_sources(arena, jit));
    value_set_string(globals, "ckrt_h",
                     without_last_newline(arena, find_file(public_headers[0])->text));
    value_set_string(globals, "ckrt_table_h",
                     without_last_newline(arena, find_file(public_headers[1])->text));
    Value *functions = value_set_list(globals, "functions");
    Map known = {0};
    for (size_t i = 0; i < emit_runtime_files_count; ++i) {
        if (is_wanted(&emit_runtime_files[i], ".h", jit)) {
            add_functions(arena, &emit_runtime_files[i], &known, functions);
        }
    }
}

/* kernels/ may be the user's too, so a pattern stops at a folder of the second level. */
void vendor_patterns(Arena *arena, const PathList *paths, Value *globals) {
    Value *patterns = value_set_list(globals, "patterns");
    Map known = {0};
    for (size_t i = 0; i < paths->count; ++i) {
        const char *path = paths->paths[i];
        const char *first = strchr(path, '/');
        const char *second = first ? strchr(first + 1, '/') : NULL;
        const char *pattern = second ? arena_format(arena, "/%.*s/**", (int)(second - path), path)
                                     : arena_format(arena, "/%s", path);
        if (!map_add(&known, arena, pattern, pattern)) {
            value_push(patterns, value_string(arena, pattern));
        }
    }
}
