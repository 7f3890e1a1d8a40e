/* Mark and sweep over the tokens of a kernel. This is no C++ parser: a definition is known by its
 * first word and fills whole lines, and whatever is not known as one stays. */
#include "emit/kernel/prune.h"

#include "base/map.h"
#include "base/text.h"
#include "emit/kernel/tokens.h"

typedef enum ScopeKind { SCOPE_FILE, SCOPE_NAMESPACE, SCOPE_TYPE, SCOPE_BLOCK } ScopeKind;

/* These are the tokens between two braces. The unnamed namespace counts as the file. */
typedef struct Scope {
    ScopeKind kind;
    size_t first, end;
} Scope;

typedef struct Definition {
    struct Definition *parent;    /* This one encloses it. */
    struct Definition *namesake;  /* This is the next one of the same name. */
    struct Definition *statement; /* A constant shares this with the others that it declares. */
    size_t first, last, name;     /* These are tokens. Such a statement has no name. */
    Scope scope;
    bool is_type, live;
} Definition;

typedef struct Pruner {
    Arena *arena;
    const char *source;
    const Token *tokens;
    size_t count;
    Definition **owners; /* Each token has the innermost definition that holds it, or NULL. */
    Definition **definitions;
    size_t definition_count;
    Map names;
    bool *dropped; /* Each byte of the source has one. */
} Pruner;

/* The token after this one, or after the brackets that it opens. */
static size_t after(const Pruner *pruner, size_t i) {
    return (pruner->tokens[i].partner ? pruner->tokens[i].partner : i) + 1;
}

static Definition *define(Pruner *pruner, Definition shape) {
    Definition *definition = ARENA_NEW(pruner->arena, Definition, 1);
    *definition = shape;
    definition->parent = pruner->owners[shape.first];
    for (size_t i = shape.first; i <= shape.last; ++i) {
        pruner->owners[i] = definition;
    }
    Definition *known = shape.name
                            ? (Definition *)map_add(&pruner->names, pruner->arena,
                                                    pruner->tokens[shape.name].word, definition)
                            : NULL;
    if (known) {
        definition->namesake = known->namesake;
        known->namesake = definition;
    }
    ARENA_PUSH(pruner->arena, pruner->definitions, pruner->definition_count, definition);
    return definition;
}

/* `constexpr u32 A = 1, B = 2;` defines two constants, and either may go. */
static void define_constants(Pruner *pruner, Definition shape) {
    const Token *tokens = pruner->tokens;
    const size_t end = shape.last;
    shape.statement = define(pruner, (Definition){.first = shape.first, .last = end});
    for (size_t i = shape.name; i <= end; i = after(pruner, i)) {
        if (i == end ||
            (is_one_of(&tokens[i], ",") && tokens[i + 1].word && is_one_of(&tokens[i + 2], "=["))) {
            shape.first = shape.name;
            shape.last = i - 1;
            define(pruner, shape);
            shape.name = i + 1;
        }
    }
}

/* The name that a statement defines, or 0. It is the first word before "(", "=", "[" or a type's
 * body, outside a template's parameters. */
static size_t find_name(const Pruner *pruner, Definition *shape) {
    int angles = 0;
    for (size_t i = shape->first; i < shape->last; i = after(pruner, i)) {
        const Token *token = &pruner->tokens[i];
        angles += is_one_of(token, "<") - is_one_of(token, ">");
        if (angles > 0 || !token->word || is_word(token, "__attribute__") ||
            is_word(token, "alignas") || is_word(token, "decltype")) {
            continue;
        }
        if (is_word(token, "operator") || is_word(token, "extern")) {
            return 0;
        }
        if (shape->is_type) { /* A word after its body would be a variable. */
            return is_one_of(&pruner->tokens[shape->last - 1], "}") ? i : 0;
        }
        shape->is_type = is_word(token, "struct") || is_word(token, "union");
        if (!shape->is_type && is_one_of(token + 1, "(=[")) {
            return i;
        }
    }
    return 0;
}

static bool introduces(const Token *token) {
    static const char *const words[] = {"DEVICE", "INTRINSIC", "constexpr", "static",
                                        "struct", "template",  "union",     "using"};
    const bool begins =
        token->opens_line &&
        (token[-1].in_directive || token[-1].start == token[-1].end || is_one_of(token - 1, ";{}"));
    for (size_t i = 0; begins && i < COUNT_OF(words); ++i) {
        if (is_word(token, words[i])) {
            return true;
        }
    }
    return false;
}

static void find_macro(Pruner *pruner, size_t first) {
    size_t last = first + 1;
    while (!pruner->tokens[last + 1].opens_line) {
        ++last;
    }
    if (last > first + 1 && pruner->tokens[first + 2].word) {
        define(pruner, (Definition){.first = first, .last = last, .name = first + 2});
    }
}

static void find_definition(Pruner *pruner, size_t first, Scope scope) {
    const Token *tokens = pruner->tokens;
    size_t next = after(pruner, first);
    while (next < scope.end && !is_one_of(&tokens[next - 1], ";") &&
           !(is_one_of(&tokens[next - 1], "}") && !is_one_of(&tokens[next], ";,") &&
             (tokens[next].opens_line || !is_one_of(&tokens[next + 1], "[;")))) {
        next = after(pruner, next);
    }
    Definition shape = {.first = first, .last = next - 1, .scope = scope};
    shape.name = find_name(pruner, &shape);
    if (!shape.name || !tokens[next].opens_line) {
        return;
    }
    const bool constant =
        is_word(&tokens[first], "constexpr") || is_word(&tokens[first + 1], "constexpr");
    if (constant && is_one_of(&tokens[shape.name + 1], "=[")) {
        define_constants(pruner, shape);
    } else {
        define(pruner, shape);
    }
}

static void find_definitions(Pruner *pruner, Scope scope) {
    ScopeKind next = SCOPE_BLOCK; /* The next brace opens this. */
    for (size_t i = scope.first; i < scope.end; i = after(pruner, i)) {
        const Token *token = &pruner->tokens[i];
        if (token->opens_line && token->in_directive && is_word(token + 1, "define")) {
            find_macro(pruner, i);
        } else if (introduces(token)) {
            find_definition(pruner, i, scope);
        }
        if (is_word(token, "namespace")) {
            next = token[1].word ? SCOPE_NAMESPACE : SCOPE_FILE;
        } else if (is_word(token, "struct") || is_word(token, "union") ||
                   (is_word(token, "class") && !is_one_of(token - 1, "<,"))) {
            next = SCOPE_TYPE;
        } else if (is_one_of(token, ";{")) {
            find_definitions(pruner, (Scope){next, i + 1, token->partner});
            next = SCOPE_BLOCK;
        }
    }
}

static bool is_live(const Definition *definition) {
    while (definition && definition->live) {
        definition = definition->parent;
    }
    return !definition;
}

static bool revive(Definition *definition) {
    const bool was_dead = !definition->live;
    definition->live = true;
    if (definition->statement) {
        definition->statement->live = true;
    }
    return was_dead;
}

/* Whether a word finds a definition in a scope around it, which hides those further out. */
static bool encloses(const Definition *definition, size_t word) {
    const Scope *scope = &definition->scope;
    return scope->kind != SCOPE_FILE && word < scope->end &&
           word >= (scope->kind == SCOPE_BLOCK ? definition->name : scope->first);
}

/* Marks all that a word may name. Types are not known, so a member stands for all its namesakes. */
static bool mark_named(const Pruner *pruner, size_t i) {
    const Token *token = &pruner->tokens[i];
    Definition *const named = (Definition *)map_get(&pruner->names, token->word);
    const bool member = is_one_of(token - 1, ".") && !is_one_of(token - 2, ".");
    const bool qualified = (is_one_of(token - 1, ":") && is_one_of(token - 2, ":")) ||
                           (is_one_of(token - 1, ">") && is_one_of(token - 2, "-"));
    size_t innermost = 0;
    for (const Definition *d = named; d && !member && !qualified; d = d->namesake) {
        if (encloses(d, i) && d->scope.first > innermost) {
            innermost = d->scope.first;
        }
    }
    bool changed = false;
    for (Definition *d = named; d; d = d->namesake) {
        const ScopeKind kind = d->scope.kind;
        if (innermost ? d->scope.first == innermost
                      : kind == SCOPE_TYPE || (kind == SCOPE_FILE && !member) ||
                            (kind == SCOPE_NAMESPACE && qualified)) {
            changed |= revive(d);
        }
    }
    return changed;
}

/* Uses mostly follow definitions, so passes from the end settle quickly. A word always names the
 * same definitions, so it is looked up only once. */
static void mark(const Pruner *pruner) {
    bool *followed = ARENA_NEW(pruner->arena, bool, pruner->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = pruner->count - 1; i > 0; --i) {
            const Definition *owner = pruner->owners[i];
            if (!followed[i] && pruner->tokens[i].word && is_live(owner) &&
                !(owner && owner->name == i)) {
                followed[i] = true;
                changed |= mark_named(pruner, i);
            }
        }
    }
}

static const char *line_start(const char *text, const char *place) {
    while (place > text && place[-1] != '\n') {
        --place;
    }
    return place;
}

static bool opens_with(const char *line, const char *prefix) {
    return starts_with(line + strspn(line, " "), prefix);
}

/* The start of a line, or of the comment right above it. */
static const char *comment_start(const char *text, const char *line) {
    while (line > text && opens_with(line_start(text, line - 1), "//")) {
        line = line_start(text, line - 1);
    }
    return line;
}

static void drop(const Pruner *pruner, const Definition *definition) {
    const Token *first = &pruner->tokens[definition->first];
    const Token *last = &pruner->tokens[definition->last];
    const char *start = NULL;
    const char *end = last->end;
    if (!definition->statement) {
        start = comment_start(pruner->source, line_start(pruner->source, first->start));
        end += strcspn(end, "\n");
        end += *end == '\n';
    } else if (is_one_of(first - 1, ",") && !pruner->dropped[first[-1].start - pruner->source]) {
        start = first[-1].start; /* It takes the comma before it, or else the one after it. */
    } else {
        start = first->start;
        end = is_one_of(last + 1, ",") ? last[2].start : end;
    }
    memset(pruner->dropped + (start - pruner->source), true, (size_t)(end - start));
}

/* Whether a token in a list of parameters is the name of one. */
static bool names_parameter(const Token *token) {
    static const char *const qualifiers[] = {"const", "long", "signed", "unsigned"};
    bool follows_type = token[-1].word || is_one_of(token - 1, "&*");
    for (size_t i = 0; i < COUNT_OF(qualifiers); ++i) {
        follows_type &= !is_word(token - 1, qualifiers[i]);
    }
    return token->word && follows_type && is_one_of(token + 1, ",)");
}

/* A function keeps its parameters, but not the names of those that it never reads. */
static void drop_parameter_names(const Pruner *pruner, const Definition *function) {
    const Token *tokens = pruner->tokens;
    const size_t open = function->name + 1;
    if (!function->name || tokens[open].in_directive || !is_one_of(&tokens[open], "(") ||
        !is_one_of(&tokens[function->last], "}")) {
        return;
    }
    for (size_t i = open + 1; i < tokens[open].partner && !is_one_of(&tokens[i], "=");
         i = after(pruner, i)) {
        bool read = !names_parameter(&tokens[i]);
        for (size_t j = i + 1; j < function->last && !read; ++j) {
            read = is_word(&tokens[j], tokens[i].word) && is_live(pruner->owners[j]);
        }
        if (!read) {
            const char *start = tokens[i - 1].end;
            memset(pruner->dropped + (start - pruner->source), true,
                   (size_t)(tokens[i].end - start));
        }
    }
}

/* Appends a line, unless it is a blank one too many or closes a block that has become empty. */
static void add_line(Text *out, size_t origin, const char *line, size_t size) {
    const char *text = text_string(out) + origin;
    const char *end = text_string(out) + out->size;
    const char *previous = line_start(text, end - (end > text));
    const bool after_blank = end - previous <= 1;
    if (*line == '\n' && (after_blank || (end[-2] == '{' && !opens_with(previous, "namespace")))) {
        return;
    }
    if (opens_with(line, "#endif") && opens_with(previous, "#else") && previous > text) {
        previous = line_start(text, previous - 1);
    }
    if ((opens_with(line, "#endif") && opens_with(previous, "#if")) ||
        (opens_with(line, "} // namespace") && opens_with(previous, "namespace"))) {
        text_resize(out, origin + (size_t)(comment_start(text, previous) - text));
        return;
    }
    if (after_blank && end > text && opens_with(line, "}") && !opens_with(line, "} // namespace")) {
        text_resize(out, out->size - 1);
    }
    text_append(out, line, size);
}

/* A header might name anything, and a using-directive changes what a name finds. */
static bool hides_names(const Pruner *pruner) {
    for (const Token *token = pruner->tokens + 1; token < pruner->tokens + pruner->count; ++token) {
        if ((token->in_directive && is_word(token, "include")) ||
            (is_word(token - 1, "using") && is_word(token, "namespace"))) {
            return true;
        }
    }
    return false;
}

void prune_source(Arena *scratch, const char *source, Text *out) {
    const size_t size = strlen(source);
    Pruner pruner = {
        .arena = scratch, .source = source, .dropped = ARENA_NEW(scratch, bool, size + 1)};
    pruner.tokens = tokens_read(scratch, source, &pruner.count);
    if (!pruner.tokens || hides_names(&pruner)) {
        text_add(out, source);
        return;
    }
    pruner.owners = ARENA_NEW(scratch, Definition *, pruner.count);
    find_definitions(&pruner, (Scope){SCOPE_FILE, 1, pruner.count - 1});
    mark(&pruner);
    for (size_t i = 0; i < pruner.definition_count; ++i) {
        if (pruner.definitions[i]->live) {
            drop_parameter_names(&pruner, pruner.definitions[i]);
        } else {
            drop(&pruner, pruner.definitions[i]);
        }
    }
    char *kept = ARENA_NEW(scratch, char, size + 1);
    for (size_t i = 0, count = 0; i < size; ++i) {
        if (!pruner.dropped[i]) {
            kept[count++] = source[i];
        }
    }
    for (const size_t origin = out->size; *kept;) {
        const size_t line_size = strcspn(kept, "\n") + (strchr(kept, '\n') != NULL);
        add_line(out, origin, kept, line_size);
        kept += line_size;
    }
}

bool emit_device_code(Templates *templates, const char *path, const Value *globals, Arena *scratch,
                      Text *out) {
    Text all = {0};
    const bool sound = templates_render(templates, path, globals, &all);
    prune_source(scratch, text_string(&all), out);
    text_free(&all);
    return sound;
}
