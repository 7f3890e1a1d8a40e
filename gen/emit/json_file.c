#include "emit/json_file.h"

void json_file_open(JsonFile *writer, Emitter *emitter, const char *path) {
    *writer = (JsonFile){.emitter = emitter, .file = output_open(emitter->output, path)};
    writer->json.out = &writer->text;
}

void json_file_flush(JsonFile *writer) {
    output_append(writer->file, writer->text.bytes, writer->text.size);
    text_clear(&writer->text);
    arena_reset(&writer->emitter->scratch);
}

void json_file_close(JsonFile *writer) {
    json_file_flush(writer);
    output_close(writer->file);
    text_free(&writer->text);
}
