/* What the parser of lines (parse.c) and the parser of expressions (parse_expr.c) share. */
#ifndef TEMPLATE_PARSER_H
#define TEMPLATE_PARSER_H

#include "template/syntax.h"

/* After an error, `cursor` rests on the final NUL, so that every caller unwinds without a check. */
typedef struct Parser {
    Arena *arena;
    Diagnostics *diag;
    const Source *source;
    Map *symbols;
    const char *cursor;
    bool failed;

    const char *slots[MAX_SLOTS]; /* names in scope; NULL for a loop's index and count */
    size_t slot_count;
    const Expr **declared, **read; /* the globals in each @takes, and in expressions */
    size_t declared_count, read_count;
    int open_blocks;
    bool in_macro;
    bool in_directive;
    int open_brackets; /* a directive goes on past a line's end while one is open */
    int expr_terms;
} Parser;

void parser_fail(Parser *parser, const char *where, const char *format, ...) PRINTF_LIKE(3, 4);
Location parser_location(const Parser *parser, const char *where);

/* These skip blanks first. A token that is a word only matches a whole word. */
const char *parser_skip_blanks(Parser *parser);
bool parser_accept(Parser *parser, const char *token);
void parser_expect(Parser *parser, const char *token);
const char *parser_name(Parser *parser);

/* Never NULL. */
const Expr *parser_expr(Parser *parser);
const Expr *parser_zero(Parser *parser);

#endif
