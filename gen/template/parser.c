#include "template/parser.h"

#include <ctype.h>
#include <string.h>

Location parser_location(const Parser *parser, const char *where) {
    return (Location){.source = parser->source, .offset = (size_t)(where - parser->source->text)};
}

void parser_fail(Parser *parser, const char *where, const char *format, ...) {
    if (!parser->failed) {
        va_list arguments;
        va_start(arguments, format);
        diag_verror(parser->diag, parser_location(parser, where), format, arguments);
        va_end(arguments);
    }
    parser->failed = true;
    parser->cursor = parser->source->text + parser->source->size;
}

const char *parser_skip_blanks(Parser *parser) {
    const bool spans_lines = parser->in_directive && parser->open_brackets > 0;
    parser->cursor += strspn(parser->cursor, spans_lines ? " \t\r\n" : " \t\r");
    return parser->cursor;
}

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_';
}

bool parser_accept(Parser *parser, const char *token) {
    const char *start = parser_skip_blanks(parser);
    const size_t size = strlen(token);
    if (strncmp(start, token, size) != 0 || (is_word_byte(*token) && is_word_byte(start[size]))) {
        return false;
    }
    parser->open_brackets += (*token == '(' || *token == '[') - (*token == ')' || *token == ']');
    parser->cursor += size;
    return true;
}

void parser_expect(Parser *parser, const char *token) {
    if (!parser_accept(parser, token)) {
        parser_fail(parser, parser->cursor, "expected '%s'", token);
    }
}

const char *parser_name(Parser *parser) {
    const char *start = parser_skip_blanks(parser);
    if (!is_word_byte(*start) || isdigit((unsigned char)*start)) {
        parser_fail(parser, start, "expected a name");
        return "";
    }
    while (is_word_byte(*parser->cursor)) {
        ++parser->cursor;
    }
    return arena_copy(parser->arena, start, (size_t)(parser->cursor - start));
}
