/* A JSON file of the output, which is written a piece at a time. */
#ifndef EMIT_JSON_FILE_H
#define EMIT_JSON_FILE_H

#include "base/json.h"
#include "emit/emitter.h"

typedef struct JsonFile {
    Emitter *emitter;
    OutputFile *file;
    Text text;
    Json json;
} JsonFile;

void json_file_open(JsonFile *writer, Emitter *emitter, const char *path);
/* Writes out what `json` has been given. This empties the emitter's `scratch`. */
void json_file_flush(JsonFile *writer);
void json_file_close(JsonFile *writer);

#endif
