#include "sweep/message.h"

#include "jit/process.h"

#include <errno.h>
#include <unistd.h>

void message_begin(Message *message) {
    *message = (Message){.json = {.out = &message->text}};
    json_begin_object(&message->json, NULL);
    json_inline(&message->json);
}

int message_send(Message *message, int file) {
    json_end_object(&message->json);
    const int error = ckrt_write_all(file, message->text.bytes, message->text.size);
    text_free(&message->text);
    return error;
}

ssize_t message_read(int file, Text *text) {
    char bytes[1 << 14];
    ssize_t size = 0;
    do {
        size = read(file, bytes, sizeof bytes);
    } while (size < 0 && errno == EINTR);
    text_append(text, bytes, size > 0 ? (size_t)size : 0);
    return size;
}

const JsonValue *message_parse(Arena *arena, const char *line, size_t size) {
    Diagnostics unheard = {0};
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.path = "", .text = arena_copy(arena, line, size), .size = size};
    return json_parse(arena, source, &unheard);
}
