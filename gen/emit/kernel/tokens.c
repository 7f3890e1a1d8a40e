#include "emit/kernel/tokens.h"

#include <ctype.h>

typedef struct Lexer {
    Arena *arena;
    const char *source;
    Token *tokens;
    size_t count;
} Lexer;

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_';
}

static const char *token_end(const char *start) {
    const char *c = start + 1;
    if (*start == '"') {
        while (*c && *c != '"' && *c != '\n') {
            c += c[0] == '\\' && c[1] ? 2 : 1;
        }
        return c + (*c == '"');
    }
    if (*start == '\'' && *c) {
        return c[1] == '\'' ? c + 2 : c;
    }
    while (is_word_byte(*start) && is_word_byte(*c)) {
        ++c;
    }
    return c;
}

static void read_tokens(Lexer *lexer) {
    Token token = {.start = lexer->source, .end = lexer->source, .opens_line = true};
    ARENA_PUSH(lexer->arena, lexer->tokens, lexer->count, token);
    for (const char *c = lexer->source; *c;) {
        if (c[0] == '/' && c[1] == '/') {
            c += strcspn(c, "\n");
        } else if (c[0] == '/' && c[1] == '*' && strstr(c + 2, "*/")) {
            c = strstr(c + 2, "*/") + 2;
        } else if (c[0] == '\\' && c[1] == '\n') {
            c += 2;
        } else if (isspace((unsigned char)*c)) {
            token.opens_line |= *c++ == '\n';
        } else {
            token.in_directive = token.opens_line ? *c == '#' : token.in_directive;
            token.start = c;
            token.end = token_end(c);
            token.word = is_word_byte(*c) && !isdigit((unsigned char)*c)
                             ? arena_copy(lexer->arena, c, (size_t)(token.end - c))
                             : NULL;
            ARENA_PUSH(lexer->arena, lexer->tokens, lexer->count, token);
            token.opens_line = false;
            c = token.end;
        }
    }
    token = (Token){.start = token.end, .end = token.end, .opens_line = true};
    ARENA_PUSH(lexer->arena, lexer->tokens, lexer->count, token);
}

static bool pair_brackets(Lexer *lexer) {
    size_t open = 0;
    for (size_t i = 1; i < lexer->count; ++i) {
        Token *token = &lexer->tokens[i];
        if (is_one_of(token, "([{")) {
            token->partner = open;
            open = i;
        } else if (is_one_of(token, ")]}")) {
            if (open == 0) {
                return false;
            }
            const size_t outer = lexer->tokens[open].partner;
            lexer->tokens[open].partner = i;
            open = outer;
        }
    }
    return open == 0;
}

const Token *tokens_read(Arena *arena, const char *source, size_t *count) {
    Lexer lexer = {.arena = arena, .source = source};
    read_tokens(&lexer);
    *count = lexer.count;
    return pair_brackets(&lexer) ? lexer.tokens : NULL;
}
