#include "base/quote.h"

#include "base/utf8.h"

#include <string.h>

void quote_shell_word(Text *command, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,";
    text_add(command, command->size ? " " : "");
    if (word[0] && word[strspn(word, plain)] == '\0') {
        text_add(command, word);
        return;
    }
    text_add(command, "'");
    for (; *word; ++word) {
        text_append(command, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    }
    text_add(command, "'");
}

void quote_shell_flag(Text *command, const char *flag, const char *value) {
    if (value) {
        quote_shell_word(command, flag);
        quote_shell_word(command, value);
    }
}

/* To Make, what follows a semicolon or != is a command. */
bool quote_make_path(Text *rule, const char *path) {
    if (strpbrk(path, "\\;\t\n\v\f\r") || strstr(path, "!=")) {
        return false;
    }
    for (; *path; ++path) {
        text_add(rule, *path == '$' ? "$" : strchr(" #:", *path) ? "\\" : "");
        text_add_char(rule, *path);
    }
    return true;
}

void quote_markup(Text *out, const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code = 0;
        const size_t size = utf8_decode(text, (size_t)(end - text), &code);
        if (size == 0 || (code < ' ' && code != '\n' && code != '\t') || (code | 1) == 0xffff) {
            utf8_append(out, 0xfffd);
        } else if (size == 1 && strchr("<>&\"'", *text)) {
            text_format(out, "&#%d;", *text);
        } else {
            text_append(out, text, size);
        }
        text += size ? size : 1;
    }
}
