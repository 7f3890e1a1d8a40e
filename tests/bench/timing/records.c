#include "records.h"

#include "base/files.h"
#include "timing/estimate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const RecordKind kinds[] = {
    {"bf16", "type = bf16", SIM_WIDTH_16, 2, 2},
    {"fp8-channel", "type = fp8\nscale = channel", SIM_WIDTH_8, 1, 1},
    {"fp8-block", "type = fp8\nscale = block", SIM_WIDTH_8, 1 + 4. / 128, 1},
    {"mxfp4", "type = mxfp4", SIM_WIDTH_4, 0.5 + 1. / 32, 0.5 + 1. / 32},
    {"bf16-mxfp4", NULL, SIM_WIDTH_16, 2, 0.5 + 1. / 32},
    {"bf16-int4-group32", "a_type = bf16\nb_type = i4\nb_scale = group\ngroup_size = 32",
     SIM_WIDTH_16, 2, 0.5 + 2. / 32},
};

typedef struct Line {
    Arena *arena;
    Diagnostics *diag;
    const char *header;
    Location at;
} Line;

/* The field under that name in the header, or NULL. */
static const char *field(const Line *line, const char *name) {
    for (const char *header = line->header, *row = line->header + line->at.offset;;) {
        const size_t name_size = strcspn(header, ",\r\n");
        const size_t size = strcspn(row, ",\r\n");
        if (name_size == strlen(name) && strncmp(header, name, name_size) == 0) {
            return arena_copy(line->arena, row, size);
        }
        if (header[name_size] != ',' || row[size] != ',') {
            return NULL;
        }
        header += name_size + 1;
        row += size + 1;
    }
}

static double number(const Line *line, const char *name) {
    const char *text = field(line, name);
    char *end = NULL;
    const double value = strtod(text ? text : "", &end);
    if (value > 0 && value <= INT32_MAX && !*end && (value >= 1 || strcmp(name, "us") == 0)) {
        return value;
    }
    diag_error(line->diag, line->at, "this row needs a positive number in the column `%s`", name);
    return 1;
}

static void read_product(const Line *line, Record *record) {
    const double m = number(line, "m");
    const double n = number(line, "n");
    const double k = number(line, "k");
    record->m = (int64_t)m;
    record->n = (int64_t)n;
    record->k = (int64_t)k;
    record->shape = arena_format(line->arena, "%.0fx%.0fx%.0f", m, n, k);
    record->flops = 2 * m * n * k;
    record->bytes = k * (m * record->kind->a_bytes + n * record->kind->b_bytes);
}

/* Each token picks its experts at random, and an expert that none picks is not read. */
static void read_layer(const Line *line, Record *record) {
    const double hidden = number(line, "hidden");
    const double intermediate = number(line, "intermediate");
    const double experts = number(line, "experts");
    const double top_k = number(line, "top_k");
    const double tokens = number(line, "tokens");
    const double weights = 3 * hidden * intermediate;
    const double picked = experts * (1 - pow(1 - fmin(top_k / experts, 1), tokens));
    record->m = (int64_t)tokens;
    record->shape = arena_format(line->arena, "%.0f x %.0f of %.0f, %.0fx%.0f", tokens, top_k,
                                 experts, hidden, intermediate);
    record->flops = 2 * tokens * top_k * weights;
    record->bytes =
        picked * weights * record->kind->b_bytes + tokens * hidden * record->kind->a_bytes;
}

static Record read_record(const Line *line) {
    const char *arch = field(line, "arch");
    const char *kind = field(line, "kind");
    Record record = {arch ? sim_arch_by_name(arch) : NULL, (unsigned)number(line, "cus"),
                     .us = number(line, "us")};
    Text names = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); ++i) {
        record.kind = kind && strcmp(kind, kinds[i].name) == 0 ? &kinds[i] : record.kind;
        text_format(&names, "%s%s", i ? ", " : "", kinds[i].name);
    }
    if (!record.arch) {
        diag_error(line->diag, line->at, "the column `arch` takes " SIM_ARCH_NAMES);
    }
    if (!record.kind) {
        diag_error(line->diag, line->at, "the column `kind` takes %s", text_string(&names));
    } else {
        (field(line, "experts") ? read_layer : read_product)(line, &record);
    }
    text_free(&names);
    return record;
}

Record *records_read(Arena *arena, const char *path, size_t *count, Diagnostics *diag) {
    Text text = {0};
    const int error = files_read(path, FILES_NO_LIMIT, &text);
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){path, .size = text.size};
    source->text = text_finish(&text, arena);
    Record *records = NULL;
    *count = 0;
    for (const char *end = strchr(source->text, '\n'); end; end = strchr(end + 1, '\n')) {
        const Line line = {arena, diag, source->text, {source, (size_t)(end + 1 - source->text)}};
        if (strcspn(end + 1, "\r\n") > 0) {
            const Record record = read_record(&line);
            ARENA_PUSH(arena, records, *count, record);
        }
    }
    if (error || *count == 0) {
        diag_error(diag, NOWHERE, "cannot read %s: %s", path,
                   error ? strerror(error) : "it has no row under its line of headings");
    }
    return records;
}

double record_least_us(const Record *record) {
    const sim_model model = sim_model_of(record->arch, record->cus);
    return 1e-3 * sim_least_nanoseconds(&model, record->kind->width, record->flops, record->bytes);
}
