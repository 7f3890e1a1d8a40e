#include "import/hf/patterns.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WILDCARDS = 4096, MAX_REGEX_BYTES = 2048, MAX_REGEX_DEPTH = 8, MAX_REPEATS = 16 };

typedef struct Wildcard {
    const char *text;
    const char *inside; /* It matches the modules inside those that `text` matches, or is NULL. */
    size_t plain_size;  /* So many of its first bytes stand for themselves. */
    regex_t *regex;
    const void *value;
} Wildcard;

/* Returns what follows the escape, or NULL where POSIX has nothing like it. */
static const char *add_escape(Text *out, const char *next, bool in_brackets) {
    const char *set = next[1] == 'd' ? "0-9" : next[1] == 'w' ? "A-Za-z0-9_" : NULL;
    if (set) {
        text_format(out, in_brackets ? "%s" : "[%s]", set);
    } else if (ispunct((unsigned char)next[1]) && !(in_brackets && strchr("]^-", next[1]))) {
        text_format(out, in_brackets || !strchr(".[]()*+?{}|^$\\", next[1]) ? "%c" : "\\%c",
                    next[1]);
    } else {
        return NULL;
    }
    return next + 2;
}

/* Likewise. Only one character may be counted, since regcomp() copies whatever is. */
static const char *add_repeat(Text *out, const char *next, char last) {
    const size_t size = *next == '{' ? strspn(next + 1, "0123456789,") + 2 : 1;
    if (strchr("*+?}(|^", last)) {
        return NULL;
    }
    if (*next == '{') {
        const char *comma = memchr(next, ',', size - 1);
        if (last == ')' || next[size - 1] != '}' || strtol(next + 1, NULL, 10) > MAX_REPEATS ||
            (comma && strtol(comma + 1, NULL, 10) > MAX_REPEATS)) {
            return NULL;
        }
    }
    text_append(out, next, size);
    return next + size + (next[size] == '?'); /* A lazy repeat matches the same names. */
}

/* From Python's syntax to POSIX's. */
static bool translate(const char *next, Text *out) {
    bool in_brackets = false;
    char last = '(';
    int depth = 0;
    text_add(out, "^(");
    while (next && *next && depth >= 0 && depth <= MAX_REGEX_DEPTH) {
        const char byte = *next;
        if (byte == '\\') {
            next = add_escape(out, next, in_brackets);
        } else if (!in_brackets && strchr("*+?{", byte)) {
            next = add_repeat(out, next, last);
        } else {
            text_add_char(out, byte);
            depth += in_brackets ? 0 : (byte == '(') - (byte == ')');
            next += !in_brackets && strncmp(next, "(?:", 3) == 0 ? 3 : 1;
            in_brackets = in_brackets ? byte != ']' : byte == '[';
        }
        last = (char)(byte == '{' ? '}' : byte);
    }
    text_add_char(out, ')');
    return next && depth == 0 && out->size <= MAX_REGEX_BYTES;
}

static regex_t *compile(Arena *arena, const char *pattern) {
    regex_t *regex = ARENA_NEW(arena, regex_t, 1);
    Text posix = {0};
    const bool sound = translate(pattern, &posix) &&
                       regcomp(regex, text_string(&posix), REG_EXTENDED | REG_NOSUB) == 0;
    text_free(&posix);
    return sound ? regex : NULL;
}

void patterns_add(Importer *importer, Patterns *patterns, const char *text, Location at,
                  const void *value) {
    Arena *arena = importer->arena;
    const Matching matching = patterns->matching;
    const bool is_marked = strncmp(text, "re:", 3) == 0;
    /* transformers reads such a list as regular expressions, with no mark. */
    const bool is_regex =
        is_marked || (matching == MATCH_PARTS && (strpbrk(text, "\\(|^$+") || *text == '.'));
    if (!is_regex && matching != MATCH_ANYWHERE &&
        (matching == MATCH_WHOLE || !strpbrk(text, "*?["))) {
        map_add(&patterns->names, arena, text, value);
        return;
    }
    if (patterns->wildcard_count == MAX_WILDCARDS) {
        diag_error(importer->diag, at, "a list has at most %d patterns with wildcards",
                   MAX_WILDCARDS);
        return;
    }
    Wildcard wildcard = {.text =
                             matching == MATCH_ANYWHERE ? arena_format(arena, "*%s*", text) : text,
                         .value = value};
    wildcard.inside = matching == MATCH_PARTS ? arena_format(arena, "%s.*", text) : NULL;
    wildcard.plain_size = strcspn(wildcard.text, "*?[\\");
    if (is_regex && !(wildcard.regex = compile(arena, text + (is_marked ? 3 : 0)))) {
        diag_error(importer->diag, at, "ckgen cannot follow this regular expression");
        diag_note(
            importer->diag, at,
            "it takes those of POSIX, with \\d, \\w and (?:), so no lookahead or backreference");
        return;
    }
    ARENA_PUSH(arena, patterns->wildcards, patterns->wildcard_count, wildcard);
}

void patterns_add_list(Importer *importer, Patterns *patterns, const JsonValue *list,
                       const void *value) {
    if (list && list->kind == JSON_STRING) {
        patterns_add(importer, patterns, list->text, list->at, value);
    } else if (list && list->kind != JSON_ARRAY) {
        diag_error(importer->diag, list->at, "expected the names of modules, in quotes");
    }
    for (size_t i = 0; list && list->kind == JSON_ARRAY && i < list->count; ++i) {
        patterns_add_list(importer, patterns, &list->items[i], value);
    }
}

static int compare_wildcards(const void *a, const void *b) {
    return strcmp(((const Wildcard *)a)->text, ((const Wildcard *)b)->text);
}

void patterns_sort(Patterns *patterns) {
    if (patterns->wildcard_count > 1) {
        qsort(patterns->wildcards, patterns->wildcard_count, sizeof(Wildcard), compare_wildcards);
    }
}

/* Longer runs are tried first. */
static const void *find_parts(const Map *names, const char *name) {
    char run[MODULE_NAME_BYTES];
    snprintf(run, sizeof run, "%s", name);
    for (char *end = run + strlen(run); end; end = strrchr(run, '.')) {
        *end = '\0';
        for (const char *start = run; start; start = strchr(start, '.')) {
            start += *start == '.';
            if (map_get(names, start)) {
                return map_get(names, start);
            }
        }
    }
    return NULL;
}

static bool matches(const Wildcard *wildcard, const char *name) {
    if (wildcard->regex) {
        return regexec(wildcard->regex, name, 0, NULL, 0) == 0;
    }
    return strncmp(name, wildcard->text, wildcard->plain_size) == 0 &&
           (fnmatch(wildcard->text, name, 0) == 0 ||
            (wildcard->inside && fnmatch(wildcard->inside, name, 0) == 0));
}

const void *patterns_find(const Patterns *patterns, const Module *module) {
    for (size_t i = 0; patterns->names.count > 0 && i < module->count; ++i) {
        const void *value = patterns->matching == MATCH_PARTS
                                ? find_parts(&patterns->names, module->names[i])
                                : map_get(&patterns->names, module->names[i]);
        if (value) {
            return value;
        }
    }
    for (size_t w = 0; w < patterns->wildcard_count; ++w) {
        for (size_t i = 0; i < module->own_count; ++i) {
            if (matches(&patterns->wildcards[w], module->names[i])) {
                return patterns->wildcards[w].value;
            }
        }
    }
    return NULL;
}

void patterns_free(Patterns *patterns) {
    for (size_t w = 0; w < patterns->wildcard_count; ++w) {
        if (patterns->wildcards[w].regex) {
            regfree(patterns->wildcards[w].regex);
        }
    }
    patterns->wildcard_count = 0;
}
