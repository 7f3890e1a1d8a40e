/* The sentence behind a status. It is kept for each thread, so failing needs no lock or heap. */
#include "ckrt_table.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SENTENCE_BYTES = 4096 };

static _Thread_local char last_sentence[SENTENCE_BYTES];

const char *ckrt_last_error(void) {
    return last_sentence;
}

ckrt_status ckrt_fail(ckrt_status status, const char *format, ...) {
    /* The arguments may include the last sentence. */
    char sentence[SENTENCE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (length >= SENTENCE_BYTES) {
        memcpy(sentence + SENTENCE_BYTES - sizeof "...", "...", sizeof "...");
    }
    memcpy(last_sentence, sentence, strlen(sentence) + 1);
    return status;
}
