/* A tuning file: the kernel that `ckgen tune` found fastest for each shape. */
#ifndef CONFIG_TUNING_H
#define CONFIG_TUNING_H

#include "base/text.h"
#include "config/keys.h"

enum { TUNING_VERSION = 1 };

typedef struct TuningRow {
    Location at;
    const char *arch, *operation;
    const char *problem; /* its keys, as they were then */
    int64_t extent[3], batch, cus;
    int64_t first_m;               /* for which the row holds; 0 leaves that to the kernel's tile */
    const char *kernel;            /* the name that these keys gave then */
    const struct TuningKeys *keys; /* a tenth of a Spec's size, since rows may be very many */
    int64_t splits;                /* 0 for a kernel that leaves no choice */
    /* These only inform. The second time is that of the planner's own choice. */
    const char *device;
    bool modelled;
    double us, untuned_us;
} TuningRow;

typedef struct Tuning {
    const Source *source; /* NULL unless it was read */
    TuningRow *rows;
    size_t count;
} Tuning;

/* Each reports every error, and keeps the rows that are sound. */
Tuning tuning_load(Arena *arena, const char *path, Diagnostics *diag);
Tuning tuning_parse(Arena *arena, const Source *source, Diagnostics *diag);

/* The kernel keys that ask for a row's kernel. */
Spec tuning_row_keys(const TuningRow *row);
void tuning_set_row_keys(Arena *arena, TuningRow *row, const Spec *keys);

/* The rows of one operation on one arch, which are neighbours once the rows are sorted. */
const TuningRow *tuning_rows_for(const Tuning *tuning, const char *arch, const char *operation,
                                 size_t *count);

/* Whether two rows are for the same calls, so that one replaces the other. */
bool tuning_same_place(const TuningRow *one, const TuningRow *other);
/* By arch, operation, CUs, batch, N, K and M. */
void tuning_sort(Tuning *tuning);

void tuning_write(const Tuning *tuning, Text *out);

#endif
