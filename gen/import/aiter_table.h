/* One of AITER's CSV files, row by row, with each cell under the name of its column. */
#ifndef IMPORT_AITER_TABLE_H
#define IMPORT_AITER_TABLE_H

#include "import/csv.h"
#include "import/importer.h"

/* Starts with `importer` and `reader`. */
typedef struct AiterTable {
    Importer *importer;
    CsvReader reader;
    Location at; /* The header stands here. */
    const char **columns;
    size_t column_count;
    bool of_layers; /* The rows are fused MoE layers, and no GEMMs. */
    CsvRow row;
    bool row_is_bad; /* One of its cells has been rejected. */
    Arena scratch;   /* It holds the row. */
} AiterTable;

/* Goes to the next row of values, past titles, comments and headers. False at the end, or at a
 * header that cannot be used, which it reports. */
bool table_next(AiterTable *table);
void table_free(AiterTable *table);

/* NULL if there is no such column. */
const Phrase *table_cell(const AiterTable *table, const char *column);

/* These give 0 if there is no such column, or for a bad cell, which they reject. */
int64_t table_count(AiterTable *table, const char *column, int64_t minimum);
bool table_flag(AiterTable *table, const char *column);

void table_reject(AiterTable *table, const Phrase *cell, const char *column, const char *expected);

#endif
