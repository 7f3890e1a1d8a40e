/* The rows of a CSV file (RFC 4180), whose cells keep their places. */
#ifndef IMPORT_CSV_H
#define IMPORT_CSV_H

#include "config/ini.h"

/* Starts as {.source = source}. */
typedef struct CsvReader {
    const Source *source;
    size_t offset;
    char separator; /* With 0, each row has the first comma, semicolon or tab that it holds. */
} CsvReader;

typedef struct CsvRow {
    Phrase *cells; /* without quotes or outer blanks */
    size_t count;  /* up to the last one that is not empty */
    char separator;
} CsvRow;

/* Gives the next row that has any text. False at the end, or after an error. */
bool csv_next(Arena *arena, CsvReader *reader, CsvRow *row, Diagnostics *diag);

#endif
