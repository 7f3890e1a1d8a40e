/* The tokens of C++ source, without its comments. */
#ifndef EMIT_KERNEL_TOKENS_H
#define EMIT_KERNEL_TOKENS_H

#include "base/arena.h"

#include <stdbool.h>
#include <string.h>

/* It is a word, a number, a string or one other character. */
typedef struct Token {
    const char *start, *end;
    const char *word; /* NULL unless it is an identifier or a keyword */
    bool opens_line, in_directive;
    size_t partner; /* A bracket that opens has the index of the one that closes it. */
} Token;

/* The tokens lie between two empty ones, which count. NULL if the brackets do not pair up. */
const Token *tokens_read(Arena *arena, const char *source, size_t *count);

static inline bool is_one_of(const Token *token, const char *bytes) {
    return token->end == token->start + 1 && strchr(bytes, *token->start);
}

static inline bool is_word(const Token *token, const char *word) {
    return token->word && strcmp(token->word, word) == 0;
}

#endif
