/* Walks a parsed template. `edge` is the output column of the left edge of the body in hand. */
#include "template/eval.h"
#include "template/store.h"

#include <string.h>

/* They stop a template that would never end. */
enum { MAX_CALL_DEPTH = 64, MAX_ITERATIONS = 1 << 24, MAX_OUTPUT_BYTES = 1 << 28 };
enum { MAX_CALLERS_SHOWN = 8 };

typedef struct Renderer {
    Templates *templates;
    Diagnostics *diag;
    Text *out;
    size_t start_size; /* of `out` */
    bool whole_file;
    bool importing;
    bool joining;
    int depth;
    int iterations; /* of loops, and calls */
    int callers_shown;
} Renderer;

static bool render_nodes(Renderer *renderer, const Scope *scope, const Node *nodes, long edge);

static void add_integer(Text *out, int64_t number) {
    char digits[24];
    char *first = digits + sizeof digits;
    uint64_t magnitude = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do {
        *--first = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (number < 0) {
        *--first = '-';
    }
    text_append(out, first, (size_t)(digits + sizeof digits - first));
}

static void add_string(Text *out, const char *string, size_t indent) {
    for (const char *end = strchr(string, '\n'); end; end = strchr(string, '\n')) {
        text_append(out, string, (size_t)(end + 1 - string));
        string = end + 1;
        text_repeat(out, ' ', *string == '\n' ? 0 : indent);
    }
    text_add(out, string);
}

static bool add_value(const Scope *scope, const Expr *expr, size_t indent, Text *out) {
    Value value;
    if (!eval_value(scope, expr, &value)) {
        return false;
    }
    if (value.kind == VALUE_INT) {
        add_integer(out, value.number);
    } else if (value.kind == VALUE_BOOL) {
        text_add(out, value.number ? "true" : "false");
    } else if (value.kind == VALUE_STRING) {
        add_string(out, value.string, indent);
    } else {
        diag_error(scope->diag, expr->at, "cannot print %s", value_kind_name(value.kind));
        return false;
    }
    return true;
}

static bool add_pieces(const Scope *scope, const Piece *pieces, size_t indent, Text *out) {
    for (const Piece *piece = pieces; piece; piece = piece->next) {
        text_append(out, piece->text, piece->size);
        if (piece->expr && !add_value(scope, piece->expr, indent, out)) {
            return false;
        }
    }
    return true;
}

static void end_line(const Renderer *renderer) {
    Text *out = renderer->out;
    while (out->size > renderer->start_size && out->bytes[out->size - 1] == ' ') {
        --out->size;
    }
    text_resize(out, out->size);
    if (!renderer->whole_file || out->size > renderer->start_size) {
        text_add_char(out, '\n');
    }
}

static bool render_line(Renderer *renderer, const Scope *scope, const Node *line, long column) {
    if (renderer->importing) {
        if (line->pieces) {
            diag_error(renderer->diag, line->at, "an imported file has text outside its macros");
        }
        return !line->pieces;
    }
    const size_t indent = column > 0 ? (size_t)column : 0;
    text_repeat(renderer->out, ' ', renderer->joining ? 0 : indent);
    if (!add_pieces(scope, line->pieces, indent, renderer->out)) {
        return false;
    }
    renderer->joining = line->joins;
    if (!line->joins) {
        end_line(renderer);
    }
    return true;
}

static bool count_iteration(Renderer *renderer, const Node *node) {
    if (++renderer->iterations > MAX_ITERATIONS ||
        renderer->out->size - renderer->start_size > MAX_OUTPUT_BYTES) {
        diag_error(renderer->diag, node->at,
                   "stopped, at the limit of %d iterations or %d MiB of output", MAX_ITERATIONS,
                   MAX_OUTPUT_BYTES >> 20);
        return false;
    }
    return true;
}

static bool render_if(Renderer *renderer, const Scope *scope, const Node *node, long column) {
    Value condition;
    return eval_as(scope, node->exprs[0], VALUE_BOOL, &condition) &&
           render_nodes(renderer, scope, condition.number ? node->body : node->otherwise, column);
}

static bool render_iteration(Renderer *renderer, const Scope *scope, const Node *loop, long column,
                             Value item, int64_t index, int64_t count) {
    Value *slots = &scope->slots[loop->slot];
    slots[0] = item;
    slots[1] = (Value){.kind = VALUE_INT, .number = index};
    slots[2] = (Value){.kind = VALUE_INT, .number = count};
    return count_iteration(renderer, loop) && render_nodes(renderer, scope, loop->body, column);
}

static bool render_list(Renderer *renderer, const Scope *scope, const Node *loop, long column) {
    Value list;
    bool sound = eval_as(scope, loop->exprs[0], VALUE_LIST, &list);
    for (uint32_t i = 0; sound && i < list.count; ++i) {
        sound =
            render_iteration(renderer, scope, loop, column, *list.members[i].value, i, list.count);
    }
    return sound;
}

static bool render_range(Renderer *renderer, const Scope *scope, const Node *loop, long column) {
    Value item;
    Value end;
    if (!eval_as(scope, loop->exprs[0], VALUE_INT, &item) ||
        !eval_as(scope, loop->exprs[1], VALUE_INT, &end)) {
        return false;
    }
    int64_t count = 0;
    if (__builtin_sub_overflow(end.number, item.number, &count)) {
        count = INT64_MAX;
    }
    bool sound = true;
    for (int64_t i = 0; sound && item.number < end.number; ++i, ++item.number) {
        sound = render_iteration(renderer, scope, loop, column, item, i, count);
    }
    return sound;
}

static bool define_macro(const Renderer *renderer, const Node *macro) {
    Symbol *symbol = macro->symbol;
    if (symbol->render == renderer->templates->render && symbol->macro != macro) {
        diag_error(renderer->diag, macro->at, "macro '%s' is defined twice", symbol->name);
        diag_note(renderer->diag, symbol->macro->at, "the other definition is here");
        return false;
    }
    symbol->macro = macro;
    symbol->render = renderer->templates->render;
    return true;
}

static const Node *find_macro(const Renderer *renderer, const Symbol *symbol, size_t arguments,
                              Location at) {
    if (symbol->render != renderer->templates->render) {
        diag_error(renderer->diag, at, "no file imported so far defines a macro '%s'",
                   symbol->name);
        return NULL;
    }
    if (symbol->macro->slot != arguments) {
        diag_error(renderer->diag, at, "macro '%s' takes %zu argument%s, not %zu", symbol->name,
                   symbol->macro->slot, symbol->macro->slot == 1 ? "" : "s", arguments);
        diag_note(renderer->diag, symbol->macro->at, "it is defined here");
        return NULL;
    }
    return symbol->macro;
}

/* Renders a macro's or a file's body on behalf of `caller`, whom errors then name. */
static bool render_nested(Renderer *renderer, const Scope *scope, const Node *body, long column,
                          const Node *caller) {
    if (renderer->depth == MAX_CALL_DEPTH) {
        diag_error(renderer->diag, caller->at, "calls nest more than %d deep", MAX_CALL_DEPTH);
        return false;
    }
    ++renderer->depth;
    const bool sound =
        count_iteration(renderer, caller) && render_nodes(renderer, scope, body, column);
    --renderer->depth;
    if (!sound && caller->at.source && renderer->callers_shown++ < MAX_CALLERS_SHOWN) {
        diag_note(renderer->diag, caller->at, "%s from here",
                  caller->kind == NODE_CALL ? "called" : "imported");
    }
    return sound;
}

static bool render_call(Renderer *renderer, const Scope *scope, const Node *call, long column) {
    const Node *macro = find_macro(renderer, call->symbol, call->expr_count, call->at);
    Value slots[MAX_SLOTS];
    bool sound = macro != NULL;
    for (size_t i = 0; sound && i < call->expr_count; ++i) {
        sound = eval_value(scope, call->exprs[i], &slots[i]);
    }
    const Scope inner = {.diag = scope->diag,
                         .globals = scope->globals,
                         .slots = slots,
                         .call = call,
                         .caller = scope};
    return sound && render_nested(renderer, &inner, macro->body, column, call);
}

/* A file's outermost macros are defined first, so that they can be called from above. */
static bool render_file(Renderer *renderer, const Value *globals, const char *path,
                        const Node *caller) {
    TemplateFile *file = store_find(renderer->templates, path, caller->at);
    if (!file || file->render == renderer->templates->render) {
        return file != NULL;
    }
    file->render = renderer->templates->render;
    for (const Node *node = file->nodes; node; node = node->next) {
        if (node->kind == NODE_MACRO && !define_macro(renderer, node)) {
            return false;
        }
    }
    Value slots[MAX_SLOTS];
    const Scope scope = {.diag = renderer->diag, .globals = globals, .slots = slots};
    return render_nested(renderer, &scope, file->nodes, 0, caller);
}

static bool render_import(Renderer *renderer, const Scope *scope, const Node *node) {
    const bool was_importing = renderer->importing;
    Text path = {0};
    renderer->importing = true;
    const bool sound = add_pieces(scope, node->pieces, 0, &path) &&
                       render_file(renderer, scope->globals, text_string(&path), node);
    renderer->importing = was_importing;
    text_free(&path);
    return sound;
}

static bool render_require(const Scope *scope, const Node *node) {
    Value condition;
    if (!eval_as(scope, node->exprs[0], VALUE_BOOL, &condition)) {
        return false;
    }
    Text message = {0};
    if (!condition.number && add_pieces(scope, node->pieces, 0, &message)) {
        diag_error(scope->diag, node->at, "%s", text_string(&message));
    }
    text_free(&message);
    return condition.number;
}

static bool render_node(Renderer *renderer, const Scope *scope, const Node *node, long column) {
    switch (node->kind) {
    case NODE_LINE:
        return render_line(renderer, scope, node, column);
    case NODE_IF:
        return render_if(renderer, scope, node, column);
    case NODE_FOR_LIST:
        return render_list(renderer, scope, node, column);
    case NODE_FOR_RANGE:
        return render_range(renderer, scope, node, column);
    case NODE_MACRO:
        return define_macro(renderer, node);
    case NODE_CALL:
        return render_call(renderer, scope, node, column);
    case NODE_BODY:
        return !scope->call ||
               render_nested(renderer, scope->caller, scope->call->body, column, scope->call);
    case NODE_IMPORT:
        return render_import(renderer, scope, node);
    case NODE_REQUIRE:
        return render_require(scope, node);
    case NODE_TAKES:
        return true;
    }
    return false;
}

static bool render_nodes(Renderer *renderer, const Scope *scope, const Node *nodes, long edge) {
    for (const Node *node = nodes; node; node = node->next) {
        if (!render_node(renderer, scope, node, edge + node->indent)) {
            return false;
        }
    }
    return true;
}

static Renderer begin_render(Templates *templates, Text *out) {
    ++templates->render;
    return (Renderer){
        .templates = templates, .diag = templates->diag, .out = out, .start_size = out->size};
}

bool templates_render(Templates *templates, const char *path, const Value *globals, Text *out) {
    Renderer renderer = begin_render(templates, out);
    renderer.whole_file = true;
    return render_file(&renderer, globals, path, &(Node){.kind = NODE_IMPORT});
}

bool templates_call(Templates *templates, const char *path, const char *macro, const Value *globals,
                    Text *out) {
    Renderer renderer = begin_render(templates, out);
    renderer.importing = true;
    if (!render_file(&renderer, globals, path, &(Node){.kind = NODE_IMPORT})) {
        return false;
    }
    renderer.importing = false;
    Symbol *symbol = (Symbol *)map_get(&templates->symbols, macro);
    if (!symbol || symbol->render != templates->render) {
        diag_error(templates->diag, NOWHERE, "template '%s' lacks the macro '%s'", path, macro);
        return false;
    }
    const Scope scope = {.diag = templates->diag, .globals = globals};
    return render_call(&renderer, &scope, &(Node){.kind = NODE_CALL, .symbol = symbol}, 0);
}
