/* A JSON object on one line: what a worker sends, and what a journal holds. */
#ifndef SWEEP_MESSAGE_H
#define SWEEP_MESSAGE_H

#include "sweep/report_json.h"

#include <sys/types.h>

/* It points into itself, so it must not move. */
typedef struct Message {
    Text text;
    Json json;
} Message;

/* Opens the object, for the caller to add members. */
void message_begin(Message *message);
/* Closes it, writes it and frees it. Returns 0 or an errno value. */
int message_send(Message *message, int file);

/* Appends what one read() gives, and returns its result. */
ssize_t message_read(int file, Text *text);
/* NULL if the line is no JSON. */
const JsonValue *message_parse(Arena *arena, const char *line, size_t size);

#endif
