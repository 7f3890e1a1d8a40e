#include "import/aiter_table.h"

#include "base/text.h"
#include "config/keys.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define GEMM_COLUMNS "M N K"
#define LAYER_COLUMNS                                                                           \
    "token model_dim inter_dim expert topk act_type dtype q_dtype_a q_dtype_w q_type use_g1u1 " \
    "doweight_stage1"

static const char optional_for_gemms[] = "B bias dtype outdtype scaleAB bpreshuffle q_dtype_w";
static const char optional_for_layers[] = "gate_mode hidden_pad intermediate_pad shared_expert_id";

/* These name the kernel that won, or its time. */
static const char of_tuning[] =
    "libtype kernelId kernelName solidx soltimes splitK us tflops bw errRatio err_ratio block_m "
    "ksplit us1 us2 "
    "kernelName1 kernelName2 err1 err2 total_us tag run_1stage xbf16 flat max_m tile_m tile_n "
    "tile_k tile_m2 "
    "tile_n2 tile_k2 m_warp n_warp m_warp2 n_warp2 num_buffers num_buffer_stage2 split_k1 split_k2 "
    "grouped_persistent_m persistent_workers wave_specialized_tdm tdm_as_in_prologue cluster_n "
    "waves_per_tensor_tdm next_stage_prefetch";
static const char of_no_effect[] =
    "gfx cu_num _tag comment comments note notes remark remarks description name label model count";

/* The first of `names` that the row lacks, or NULL. */
static const char *first_missing(Arena *arena, const CsvRow *row, const char *names) {
    for (; *names; names += strspn(names, " ")) {
        const char *name = arena_copy(arena, names, strcspn(names, " "));
        size_t i = 0;
        while (i < row->count && strcasecmp(row->cells[i].text, name) != 0) {
            ++i;
        }
        if (i == row->count) {
            return name;
        }
        names += strlen(name);
    }
    return NULL;
}

/* pandas leaves its index without a name, and calls it "Unnamed: 0" when it reads it again. */
static void check_column(AiterTable *table, const Phrase *cell) {
    const char *name = cell->text;
    if (import_among(name, of_tuning)) {
        import_lose(table->importer, cell->at,
                    "AITER's kernels and their times: ckgen picks its own");
    } else if (*name && table_cell(table, name)) {
        diag_error(table->importer->diag, cell->at, "the column %s is there twice", name);
    } else if (*name && !starts_with(name, "Unnamed: ") && !import_among(name, of_no_effect) &&
               !import_among(name, table->of_layers ? LAYER_COLUMNS : GEMM_COLUMNS) &&
               !import_among(name, table->of_layers ? optional_for_layers : optional_for_gemms)) {
        diag_error(table->importer->diag, cell->at,
                   "unknown column '%s', which may change what is computed", name);
        diag_note(table->importer->diag, cell->at, "if it does not, remove it");
    }
}

static bool read_header(AiterTable *table, bool of_layers) {
    Importer *importer = table->importer;
    const CsvRow *row = &table->row;
    const int errors = importer->diag->errors;
    table->at = row->cells->at;
    table->of_layers = of_layers;
    table->reader.separator = row->separator;
    table->columns = ARENA_NEW(importer->arena, const char *, row->count);
    table->column_count = 0;
    for (size_t i = 0; i < row->count; ++i) {
        check_column(table, &row->cells[i]);
        table->columns[table->column_count++] =
            arena_format(importer->arena, "%s", row->cells[i].text);
    }
    const char *missing = of_layers ? first_missing(&table->scratch, row, LAYER_COLUMNS) : NULL;
    if (missing) {
        diag_error(importer->diag, table->at, "a file of fused MoE layers needs the column %s",
                   missing);
    }
    return importer->diag->errors == errors;
}

/* A spreadsheet's errors begin with the same mark. */
static bool is_comment(const CsvRow *row) {
    const char *text = row->cells->text;
    const bool only_marks = !text[strspn(text, "#")] && row->count > 1;
    return *text == '#' && !only_marks &&
           !import_among(text, "#N/A #VALUE! #DIV/0! #REF! #NAME? #NUM! #NULL!");
}

bool table_next(AiterTable *table) {
    enum { MAX_COLUMNS = 1000 };
    Diagnostics *diag = table->importer->diag;
    CsvRow *row = &table->row;
    for (arena_reset(&table->scratch); csv_next(&table->scratch, &table->reader, row, diag);
         arena_reset(&table->scratch)) {
        if (is_comment(row)) {
            continue;
        }
        if (row->count > MAX_COLUMNS) {
            diag_error(diag, row->cells->at, "a row has at most %d cells", MAX_COLUMNS);
            return false;
        }
        const bool of_layers = !first_missing(&table->scratch, row, "model_dim inter_dim");
        if (of_layers || !first_missing(&table->scratch, row, GEMM_COLUMNS)) {
            if (!read_header(table, of_layers)) {
                return false;
            }
        } else if (table->columns && row->count > table->column_count) {
            diag_error(diag, row->cells[table->column_count].at,
                       "this row has %zu cells, and the header has %zu", row->count,
                       table->column_count);
        } else if (table->columns) {
            table->row_is_bad = false;
            return true;
        }
    }
    if (!table->columns) {
        diag_error(diag, NOWHERE,
                   "%s is not JSON, has no hipblaslt-bench command, and has no header with M,N,K "
                   "or token,model_dim,inter_dim",
                   table->reader.source->path);
    }
    return false;
}

void table_free(AiterTable *table) {
    arena_free(&table->scratch);
}

const Phrase *table_cell(const AiterTable *table, const char *column) {
    static const Phrase empty = {.text = ""};
    for (size_t i = 0; i < table->column_count; ++i) {
        if (strcasecmp(table->columns[i], column) == 0) {
            return i < table->row.count ? &table->row.cells[i] : &empty;
        }
    }
    return NULL;
}

void table_reject(AiterTable *table, const Phrase *cell, const char *column, const char *expected) {
    if (!table->row_is_bad) {
        diag_error(table->importer->diag,
                   cell->at.source ? cell->at : table->row.cells[table->row.count - 1].at,
                   "%s takes %s, not '%.100s'", column, expected, cell->text);
    }
    table->row_is_bad = true;
}

/* pandas writes 4096.0 in a column that has gaps. Three zeros would be thousands in some places. */
static bool is_empty_fraction(const char *text) {
    const size_t zeros = *text == '.' || *text == ',' ? strspn(text + 1, "0") : 0;
    return !*text || (zeros > 0 && zeros < 3 && !text[zeros + 1]);
}

/* A spreadsheet writes 4.096E+03. With fewer digits than that, it may have rounded. */
static bool read_scientific(const char *text, long long *count) {
    const char *mark = strpbrk(text, "eE");
    const char *point = strchr(text, '.');
    char *end = NULL;
    const double number = strtod(text, &end);
    if (!mark || *end || !(number >= 0 && number <= (double)MAX_EXTENT)) {
        return false;
    }
    *count = (long long)number;
    return (double)*count == number && strtol(mark + 1, NULL, 10) <= (point ? mark - point - 1 : 0);
}

int64_t table_count(AiterTable *table, const char *column, int64_t minimum) {
    const Phrase *cell = table_cell(table, column);
    if (!cell) {
        return 0;
    }
    char *end = NULL;
    long long count = strtoll(cell->text, &end, 10);
    if (end == cell->text || !(is_empty_fraction(end) || read_scientific(cell->text, &count)) ||
        count < minimum || count > MAX_EXTENT) {
        table_reject(table, cell, column,
                     minimum ? "a whole number from 1 to 2^40, without separators"
                             : "a whole number");
        return 0;
    }
    return count;
}

bool table_flag(AiterTable *table, const char *column) {
    const Phrase *cell = table_cell(table, column);
    const bool is_set = cell && import_among(cell->text, "true 1 1.0 yes");
    if (cell && !is_set && !import_among(cell->text, "false 0 0.0 no")) {
        table_reject(table, cell, column, "True or False");
    }
    return is_set;
}
