/* Lines and directives. */
#include "template/parser.h"

#include "base/suggest.h"

#include <limits.h>
#include <string.h>

enum { MAX_OPEN_BLOCKS = 32 };

typedef struct Directive {
    const char *name;
    void (*parse)(Parser *parser, Node *node);
} Directive;

static Node *parse_nodes(Parser *parser);

static Node *new_node(Parser *parser, NodeKind kind, long indent) {
    Node *node = ARENA_NEW(parser->arena, Node, 1);
    *node = (Node){.kind = kind, .at = parser_location(parser, parser->cursor), .indent = indent};
    return node;
}

static void add_expr(Parser *parser, Node *node, const Expr *expr) {
    ARENA_PUSH(parser->arena, node->exprs, node->expr_count, expr);
}

static void next_line(Parser *parser) {
    parser->cursor += strcspn(parser->cursor, "\n");
    parser->cursor += *parser->cursor == '\n';
}

static void end_directive(Parser *parser) {
    const char *rest = parser_skip_blanks(parser);
    if (*rest && *rest != '\n') {
        parser_fail(parser, rest, "expected the end of the line");
    }
    next_line(parser);
}

/* Splits the text from the cursor to `end` at each ${...}. */
static const Piece *parse_pieces(Parser *parser, const char *end) {
    Piece *first = NULL;
    parser->in_directive = false;
    for (Piece **link = &first; parser->cursor < end; link = &(*link)->next) {
        Piece *piece = *link = ARENA_NEW(parser->arena, Piece, 1);
        const char *c = piece->text = parser->cursor;
        while (c < end && (c[0] != '$' || c[1] != '{')) {
            ++c;
        }
        piece->size = (size_t)(c - piece->text);
        if (c == end) {
            parser->cursor = end;
        } else if (piece->size > 0 && c[-1] == '$') {
            parser->cursor = c + 1;
        } else {
            parser->cursor = c + 2;
            piece->expr = parser_expr(parser);
            parser_expect(parser, "}");
        }
    }
    return first;
}

static const char *trimmed_line_end(const char *start) {
    const char *end = start + strcspn(start, "\n");
    while (end > start && strchr(" \t\r", end[-1])) {
        --end;
    }
    return end;
}

static Node *parse_text_line(Parser *parser, long indent) {
    Node *node = new_node(parser, NODE_LINE, indent);
    const char *end = trimmed_line_end(parser->cursor);
    if (end > parser->cursor && end[-1] == '\\') {
        --end;
        node->joins = end == parser->cursor || end[-1] != '\\';
    }
    node->pieces = parse_pieces(parser, end);
    next_line(parser);
    return node;
}

/* Quoted text that ends its line. */
static void parse_quoted(Parser *parser, Node *node) {
    parser_expect(parser, "\"");
    const char *end = trimmed_line_end(parser->cursor);
    if (end == parser->cursor || end[-1] != '"') {
        parser_fail(parser, end, "expected '\"' at the end of the line");
        return;
    }
    node->pieces = parse_pieces(parser, end - 1);
    next_line(parser);
}

static bool is_blank_line(const Node *node) {
    return node->kind == NODE_LINE && !node->pieces && !node->joins;
}

/* The least indented line of a body moves to its directive's column. A line to the left of the
 * directive, such as a #pragma, has no say in that. */
static Node *parse_body(Parser *parser, const Node *block) {
    end_directive(parser);
    if (++parser->open_blocks > MAX_OPEN_BLOCKS) {
        parser_fail(parser, parser->source->text + block->at.offset,
                    "blocks nest more than %d deep", MAX_OPEN_BLOCKS);
    }
    Node *body = parse_nodes(parser);
    --parser->open_blocks;
    long edge = LONG_MAX;
    for (const Node *node = body; node; node = node->next) {
        if (!is_blank_line(node) && node->indent >= block->indent && node->indent < edge) {
            edge = node->indent;
        }
    }
    for (Node *node = body; node; node = node->next) {
        node->indent -= edge == LONG_MAX ? block->indent : edge;
    }
    return body;
}

static bool accept_directive(Parser *parser, const char *name) {
    const char *line = parser->cursor;
    parser->in_directive = true;
    if (parser_accept(parser, "@") && parser_accept(parser, name)) {
        return true;
    }
    parser->cursor = line;
    return false;
}

static void expect_end(Parser *parser, const Node *block) {
    if (accept_directive(parser, "end")) {
        end_directive(parser);
    } else if (*parser->cursor) {
        parser_fail(parser, parser_skip_blanks(parser), "expected @end, for the block on line %zu",
                    diag_line_number(block->at));
    } else {
        parser_fail(parser, parser->source->text + block->at.offset, "this block has no @end");
    }
}

static void parse_if(Parser *parser, Node *node) {
    node->kind = NODE_IF;
    Node *branch = node;
    for (;;) {
        add_expr(parser, branch, parser_expr(parser));
        branch->body = parse_body(parser, node);
        if (!accept_directive(parser, "elif")) {
            break;
        }
        branch = branch->otherwise = new_node(parser, NODE_IF, 0);
    }
    if (accept_directive(parser, "else")) {
        branch->otherwise = parse_body(parser, node);
    }
    expect_end(parser, node);
}

static void add_slot(Parser *parser, const Node *node, const char *name) {
    if (parser->slot_count == MAX_SLOTS) {
        parser_fail(parser, parser->source->text + node->at.offset,
                    "too many parameters and loops are in scope");
    } else {
        parser->slots[parser->slot_count++] = name;
    }
}

static void parse_for(Parser *parser, Node *node) {
    const char *name = parser_name(parser);
    parser_expect(parser, "in");
    node->kind = parser_accept(parser, "range") ? NODE_FOR_RANGE : NODE_FOR_LIST;
    if (node->kind == NODE_FOR_RANGE) {
        parser_expect(parser, "(");
        const Expr *first = parser_expr(parser);
        const bool has_start = parser_accept(parser, ",");
        add_expr(parser, node, has_start ? first : parser_zero(parser));
        add_expr(parser, node, has_start ? parser_expr(parser) : first);
        parser_expect(parser, ")");
    } else {
        add_expr(parser, node, parser_expr(parser));
    }
    node->slot = parser->slot_count;
    for (int i = 0; i < LOOP_SLOTS; ++i) {
        add_slot(parser, node, i == 0 ? name : NULL);
    }
    node->body = parse_body(parser, node);
    parser->slot_count = node->slot;
    expect_end(parser, node);
}

static Symbol *parse_symbol(Parser *parser) {
    Symbol *symbol = ARENA_NEW(parser->arena, Symbol, 1);
    symbol->name = parser_name(parser);
    const Symbol *known = map_add(parser->symbols, parser->arena, symbol->name, symbol);
    return known ? (Symbol *)known : symbol;
}

/* An empty list may go without its parentheses. */
static void parse_list(Parser *parser, Node *node, void (*parse_item)(Parser *, Node *)) {
    if (parser_accept(parser, "(") && !parser_accept(parser, ")")) {
        do {
            parse_item(parser, node);
        } while (parser_accept(parser, ","));
        parser_expect(parser, ")");
    }
}

static void parse_parameter(Parser *parser, Node *macro) {
    const char *where = parser_skip_blanks(parser);
    const char *name = parser_name(parser);
    for (size_t slot = 0; slot < parser->slot_count && !parser->failed; ++slot) {
        if (strcmp(parser->slots[slot], name) == 0) {
            parser_fail(parser, where, "two parameters are named '%s'", name);
        }
    }
    add_slot(parser, macro, name);
}

static void parse_macro(Parser *parser, Node *node) {
    node->kind = NODE_MACRO;
    if (parser->in_macro || parser->slot_count > 0) {
        parser_fail(parser, parser->source->text + node->at.offset,
                    "a macro cannot be defined inside a macro or a loop");
        return;
    }
    node->symbol = parse_symbol(parser);
    parse_list(parser, node, parse_parameter);
    node->slot = parser->slot_count;
    parser->in_macro = true;
    node->body = parse_body(parser, node);
    parser->in_macro = false;
    parser->slot_count = 0;
    expect_end(parser, node);
    /* Blank lines after a definition only set it apart from the next. */
    while (*parser->cursor && trimmed_line_end(parser->cursor) == parser->cursor) {
        next_line(parser);
    }
}

static void parse_argument(Parser *parser, Node *call) {
    add_expr(parser, call, parser_expr(parser));
}

static void parse_callee(Parser *parser, Node *node) {
    node->kind = NODE_CALL;
    node->at = parser_location(parser, parser_skip_blanks(parser));
    node->symbol = parse_symbol(parser);
    parse_list(parser, node, parse_argument);
}

static void parse_call(Parser *parser, Node *node) {
    parse_callee(parser, node);
    end_directive(parser);
}

static void parse_within(Parser *parser, Node *node) {
    parse_callee(parser, node);
    node->body = parse_body(parser, node);
    expect_end(parser, node);
}

static void parse_callers_body(Parser *parser, Node *node) {
    node->kind = NODE_BODY;
    if (!parser->in_macro) {
        parser_fail(parser, parser->source->text + node->at.offset, "@body belongs in a macro");
    }
    end_directive(parser);
}

static void parse_import(Parser *parser, Node *node) {
    node->kind = NODE_IMPORT;
    parse_quoted(parser, node);
}

static void parse_require(Parser *parser, Node *node) {
    node->kind = NODE_REQUIRE;
    add_expr(parser, node, parser_expr(parser));
    parser_expect(parser, ",");
    parse_quoted(parser, node);
}

static void parse_takes(Parser *parser, Node *node) {
    node->kind = NODE_TAKES;
    if (parser->open_blocks > 0) {
        parser_fail(parser, parser->source->text + node->at.offset,
                    "@takes speaks for the whole file, and cannot stand in a block");
    }
    do {
        Expr *global = ARENA_NEW(parser->arena, Expr, 1);
        global->at = parser_location(parser, parser_skip_blanks(parser));
        global->name = parser_name(parser);
        ARENA_PUSH(parser->arena, parser->declared, parser->declared_count, global);
    } while (parser_accept(parser, ","));
    end_directive(parser);
}

/* Those with no parser end a body. */
static const Directive directives[] = {
    {"if", parse_if},       {"for", parse_for},       {"macro", parse_macro},
    {"call", parse_call},   {"import", parse_import}, {"require", parse_require},
    {"takes", parse_takes}, {"within", parse_within}, {"body", parse_callers_body},
    {"elif", NULL},         {"else", NULL},           {"end", NULL},
};

static const Directive *parse_directive_name(Parser *parser) {
    const char *start = parser->cursor++;
    parser->in_directive = true;
    Suggestion suggestion = {.word = parser_name(parser)};
    for (size_t i = 0; i < COUNT_OF(directives); ++i) {
        if (strcmp(directives[i].name, suggestion.word) == 0) {
            return &directives[i];
        }
        suggest_consider(&suggestion, directives[i].name);
    }
    if (suggestion.nearest) {
        parser_fail(parser, start, "unknown directive @%s; did you mean @%s?", suggestion.word,
                    suggestion.nearest);
    } else {
        parser_fail(parser, start, "unknown directive @%s; write @@ for a literal @",
                    suggestion.word);
    }
    return NULL;
}

/* NULL at the end of a body, with the cursor on the line that ends it. */
static Node *parse_node(Parser *parser) {
    const char *line = parser->cursor;
    const char *first = line + strspn(line, " \t");
    while (first[0] == '@' && first[1] == '#') {
        next_line(parser);
        line = parser->cursor;
        first = line + strspn(line, " \t");
    }
    if (!*line) {
        return NULL;
    }
    const long indent = (long)strspn(line, " ");
    if (first[0] != '@' || first[1] == '@') {
        parser->cursor = first[0] == '@' ? first + 1 : line + indent;
        return parse_text_line(parser, indent);
    }
    parser->cursor = first;
    Node *node = new_node(parser, NODE_LINE, indent);
    const Directive *directive = parse_directive_name(parser);
    if (directive && directive->parse) {
        directive->parse(parser, node);
        return node;
    }
    if (directive && parser->open_blocks > 0) {
        parser->cursor = line;
    } else if (directive) {
        parser_fail(parser, first, "this @%s belongs to no block", directive->name);
    }
    return NULL;
}

static Node *parse_nodes(Parser *parser) {
    Node *first = NULL;
    for (Node **link = &first;; link = &(*link)->next) {
        *link = parse_node(parser);
        if (!*link) {
            return first;
        }
    }
}

/* The first of some globals whose name is not among the others, or NULL. */
static const Expr *first_missing(const Expr *const *some, size_t count, const Expr *const *others,
                                 size_t other_count) {
    Arena arena = {0};
    Map names = {0};
    for (size_t i = 0; i < other_count; ++i) {
        map_add(&names, &arena, others[i]->name, others[i]);
    }
    size_t i = 0;
    while (i < count && map_get(&names, some[i]->name)) {
        ++i;
    }
    arena_free(&arena);
    return i < count ? some[i] : NULL;
}

static void check_declared(Parser *parser) {
    const Expr *global =
        first_missing(parser->read, parser->read_count, parser->declared, parser->declared_count);
    if (!global || parser->failed) {
        return;
    }
    parser_fail(parser, parser->source->text + global->at.offset,
                "'%s' is no parameter, and is not in this file's @takes", global->name);
    Suggestion suggestion = {.word = global->name};
    for (size_t i = 0; i < parser->declared_count; ++i) {
        suggest_consider(&suggestion, parser->declared[i]->name);
    }
    if (suggestion.nearest) {
        diag_note(parser->diag, global->at, "did you mean '%s'?", suggestion.nearest);
    }
}

bool template_parse(Arena *arena, const Source *source, Map *symbols, Diagnostics *diag,
                    Node **nodes, const Expr **unread) {
    Parser parser = {
        .arena = arena, .diag = diag, .source = source, .symbols = symbols, .cursor = source->text};
    const size_t text_size = strlen(source->text);
    if (text_size < source->size) {
        parser_fail(&parser, source->text + text_size, "a template cannot hold a NUL byte");
    }
    *nodes = parse_nodes(&parser);
    check_declared(&parser);
    *unread = first_missing(parser.declared, parser.declared_count, parser.read, parser.read_count);
    return !parser.failed;
}
