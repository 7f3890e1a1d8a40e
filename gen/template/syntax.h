/* A template, parsed. Local names are resolved to slots and indentation to offsets while parsing,
 * so that rendering does neither. */
#ifndef TEMPLATE_SYNTAX_H
#define TEMPLATE_SYNTAX_H

#include "base/diag.h"
#include "base/map.h"
#include "template/value.h"
#include "template/value_layout.h"

/* A parameter takes one slot. A loop takes three: its item, then its index and its count. */
enum { MAX_SLOTS = 64, LOOP_SLOTS = 3 };

typedef enum ExprKind {
    EXPR_CONSTANT,
    EXPR_LOCAL,
    EXPR_GLOBAL,
    EXPR_LOOP_FIRST,
    EXPR_LOOP_LAST,
    EXPR_FIELD,
    EXPR_INDEX,
    EXPR_LEN,
    EXPR_CHOICE,
    EXPR_NOT,
    EXPR_AND,
    EXPR_OR,
    EXPR_EQUAL,
    EXPR_UNEQUAL,
    /* The rest take two integers. */
    EXPR_LESS,
    EXPR_AT_MOST,
    EXPR_GREATER,
    EXPR_AT_LEAST,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_REMAINDER,
} ExprKind;

typedef struct Expr {
    ExprKind kind;
    Location at;
    const struct Expr *operands[3];
    const char *name; /* of a global or a field */
    size_t slot;      /* of a local, or of a loop's index */
    Value constant;
} Expr;

/* Literal text, then the value of `expr` unless that is NULL. */
typedef struct Piece {
    const char *text;
    size_t size;
    const Expr *expr;
    struct Piece *next;
} Piece;

/* A macro's name, shared by all files. `macro` holds during the render numbered `render`. */
typedef struct Symbol {
    const char *name;
    const struct Node *macro;
    uint64_t render;
} Symbol;

typedef enum NodeKind {
    NODE_LINE,
    NODE_IF,
    NODE_FOR_LIST,
    NODE_FOR_RANGE,
    NODE_MACRO,
    NODE_CALL, /* That of a @within has a body. */
    NODE_BODY,
    NODE_IMPORT,
    NODE_REQUIRE,
    NODE_TAKES,
} NodeKind;

typedef struct Node {
    NodeKind kind;
    Location at;
    long indent;         /* from the left edge of the enclosing body */
    const Piece *pieces; /* of a line, a path or a message; NULL for a blank line */
    bool joins;          /* the next line continues this one */
    const Expr **exprs;  /* a condition, a list, a range's two ends, or a call's arguments */
    size_t expr_count;
    size_t slot; /* a loop's first; for a macro, the count of its parameters */
    Symbol *symbol;
    struct Node *body;
    struct Node *otherwise;
    struct Node *next;
} Node;

/* The text must end in NUL. `symbols` maps names to Symbols, and gains the new ones. Stops at the
 * first error. `unread` gets the first name in a @takes that the file never reads, or NULL. */
bool template_parse(Arena *arena, const Source *source, Map *symbols, Diagnostics *diag,
                    Node **nodes, const Expr **unread);

#endif
