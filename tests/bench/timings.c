#include "timings.h"

#include "base/files.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TIMINGS = 16384, MAX_COUNTERS = 64 };

/* The row's field under that name of the header; "" if there is none. */
static const char *field(Arena *arena, const char *header, const char *row, const char *name) {
    for (;;) {
        const size_t name_size = strcspn(header, ",\r\n");
        const size_t size = strcspn(row, ",\r\n");
        if (name_size == strlen(name) && strncmp(header, name, name_size) == 0) {
            return arena_copy(arena, row, size);
        }
        if (header[name_size] != ',' || row[size] != ',') {
            return "";
        }
        header += name_size + 1;
        row += size + 1;
    }
}

/* _ZN5aiter24NAMEE is in hsa/ARCH/FAMILY/NAME.co. */
static const char *find_object(Arena *arena, const char *folder, const char *arch,
                               const char *symbol) {
    char *name = NULL;
    const int size = (int)strtol(symbol + strlen("_ZN5aiter"), &name, 10);
    glob_t found;
    const char *path = glob(arena_format(arena, "%s/hsa/%s/*/%.*s.co", folder, arch, size, name), 0,
                            NULL, &found) == 0
                           ? arena_format(arena, "%s", found.gl_pathv[0])
                           : NULL;
    globfree(&found);
    return path;
}

static bool read_row(Arena *arena, const char *folder, const char *header, const char *row,
                     Published *timing) {
#define FIELD(name) field(arena, header, row, name)
#define WHOLE(name) strtol(FIELD(name), NULL, 10)
    const char *symbol = FIELD("kernelName");
    if (strncmp(symbol, "_ZN5aiter", strlen("_ZN5aiter")) != 0 ||
        strcmp(FIELD("outdtype"), "torch.float32") == 0) {
        return false;
    }
    /* The fp4 tables give the logarithm. */
    const long splits = strstr(symbol, "f4gemm") ? 1L << (WHOLE("splitK") & 15) : WHOLE("splitK");
    *timing = (Published){
        .arch = FIELD("gfx"),
        .cus = (int)WHOLE("cu_num"),
        .problem = {WHOLE("M"), WHOLE("N"), WHOLE("K"), splits > 1 ? splits : 1, .blank = true},
        .microseconds = strtod(FIELD("us"), NULL),
    };
    timing->path = find_object(arena, folder, timing->arch, symbol);
    return timing->path && timing->microseconds > 0;
}

static int compare_timings(const void *left, const void *right) {
    const Published *a = left;
    const Published *b = right;
    const int by_arch = strcmp(a->arch, b->arch);
    const int by_kernel = strcmp(a->path, b->path);
    return by_arch            ? by_arch
           : a->cus != b->cus ? a->cus - b->cus
           : by_kernel ? by_kernel
                       : (a->microseconds > b->microseconds) - (a->microseconds < b->microseconds);
}

Published *timings_read(Arena *arena, const char *folder, size_t *count) {
    Published *timings = ARENA_NEW(arena, Published, MAX_TIMINGS);
    glob_t tables;
    glob(arena_format(arena, "%s/aiter/configs/*gemm*.csv", folder), 0, NULL, &tables);
    glob(arena_format(arena, "%s/aiter/configs/*/*gemm*.csv", folder), GLOB_APPEND, NULL, &tables);
    *count = 0;
    for (size_t i = 0; i < tables.gl_pathc; ++i) {
        Text text = {0};
        files_read(tables.gl_pathv[i], FILES_NO_LIMIT, &text);
        const char *header = text_string(&text);
        for (const char *end = strchr(header, '\n'); end && *count < MAX_TIMINGS;
             end = strchr(end + 1, '\n')) {
            *count += read_row(arena, folder, header, end + 1, &timings[*count]);
        }
        text_free(&text);
    }
    globfree(&tables);
    qsort(timings, *count, sizeof *timings, compare_timings);
    return timings;
}

Modelled timings_take(void) {
    static const char *const wanted[] = {"modelled_cycles", "modelled_nanoseconds",
                                         "modelled_loop_matrix_cycles", "modelled_loop_cycles"};
    const char *names[MAX_COUNTERS];
    uint64_t values[MAX_COUNTERS];
    double found[COUNT_OF(wanted)] = {0};
    for (size_t i = cksim_take_counters(names, values, MAX_COUNTERS); i-- > 0;) {
        for (size_t w = 0; w < COUNT_OF(wanted); ++w) {
            found[w] = strcmp(names[i], wanted[w]) == 0 ? (double)values[i] : found[w];
        }
    }
    return (Modelled){found[0], 1e-3 * found[1], found[3] > 0 ? found[2] / found[3] : 0};
}
