/* What a survey's workers have found, and the file that holds it. */
#ifndef SURVEY_RECORDS_H
#define SURVEY_RECORDS_H

#include "base/json_read.h"
#include "survey/agenda.h"

extern const JsonFormat survey_format;

typedef struct Record {
    const char *section, *id;
    JsonValue value;
    const char *fault; /* NULL unless its step failed */
} Record;

/* Starts with only `arena` set. */
typedef struct Records {
    Arena *arena;
    Record *items;
    size_t count;
    Status status;
    double seconds;
} Records;

/* NULL if there is none. It lasts until the next one is put. */
Record *records_find(const Records *records, const char *section, const char *id);
/* Keeps a copy of the value, in place of any with the same section and id. */
Record *records_put(Records *records, const char *section, const char *id, const JsonValue *value);
/* Gives a record the value's members whose names begin with "modelled". */
void records_amend(Record *record, Arena *arena, const JsonValue *value);

/* The file's text. A fault keeps only its first line, and of that what comes before any path. */
void records_write(const Records *records, const SurveyRequest *request, const Agenda *agenda,
                   Text *out);

#endif
