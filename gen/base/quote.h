/* A user's text, spelt so that it stays text for the program that reads it. */
#ifndef BASE_QUOTE_H
#define BASE_QUOTE_H

#include "base/text.h"

#include <stdbool.h>

/* Adds a word to a command for a POSIX shell, after a blank unless it is the first. */
void quote_shell_word(Text *command, const char *word);
/* Adds a flag and its value, unless that is NULL. */
void quote_shell_flag(Text *command, const char *flag, const char *value);

/* Adds a path to a depfile's rule. False where Make and Ninja share no spelling of it. */
bool quote_make_path(Text *rule, const char *path);

/* Adds text for XML or HTML, between tags or in an attribute's quotes. What XML cannot hold at all,
 * such as a control character, becomes U+FFFD. */
void quote_markup(Text *out, const char *text);

#endif
