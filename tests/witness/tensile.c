#include "tensile.h"

#include "device/format.h"

#include <stdlib.h>
#include <string.h>

enum { ALPHA = 2 };

const char *const tensile_families[] = {"_SB_MT",     "_DB_MT",      "_HB_MT",
                                        "_HHS_BH_MT", "_HSS_BH_MT",  "_BBS_BH_MT",
                                        "_BSS_BH_MT", "_I8II_BH_MT", NULL};

/* In the same order. */
static const struct {
    TypeId input, output, scalar;
} types[] = {
    {TYPE_F32, TYPE_F32, TYPE_F32},  {TYPE_F64, TYPE_F64, TYPE_F64},
    {TYPE_F16, TYPE_F16, TYPE_F16},  {TYPE_F16, TYPE_F16, TYPE_F32},
    {TYPE_F16, TYPE_F32, TYPE_F32},  {TYPE_BF16, TYPE_BF16, TYPE_F32},
    {TYPE_BF16, TYPE_F32, TYPE_F32}, {TYPE_I8, TYPE_I32, TYPE_I32},
};

/* Of the numbers that follow `key`, as in _MT64x128x16 or _WG32_8_1. */
static int64_t number(const char *name, const char *key, int index) {
    const size_t size = strlen(key);
    const char *at = strstr(name, key);
    while (at && (at[size] < '0' || at[size] > '9')) {
        at = strstr(at + 1, key);
    }
    char *end = NULL;
    int64_t value = at ? strtol(at + size, &end, 10) : -1;
    for (int i = 0; at && i < index; ++i) {
        value = strtol(end + 1, &end, 10);
    }
    return value;
}

/* Persistent kernels take more arguments, and most that split K leave their sums in a workspace. */
int tensile_family(const char *name) {
    for (int i = 0; tensile_families[i]; ++i) {
        const bool adds_in_place = strstr(name, "_GSUASB_") && types[i].input == TYPE_F32;
        if (strstr(name, tensile_families[i]) && number(name, "_PK", 0) == 0 &&
            strstr(name, "_ASAE01_ASCE01_") && (number(name, "_GSU", 0) == 1 || adds_in_place)) {
            return i;
        }
    }
    return -1;
}

static int64_t round_up(int64_t value, int64_t step) {
    return (value + step - 1) / step * step;
}

static uint64_t scalar(TypeId type, int value) {
    const uint64_t bits = format_encode(type_get(type), value);
    return type == TYPE_F16 ? bits | bits << 16 : bits;
}

/* A mask for the step of K at which each workgroup starts. */
static uint64_t stagger(const char *name, int64_t k, TypeId input) {
    const int64_t depth = number(name, "_MT", 2);
    const int64_t stride = number(name, "_SUS", 0) / format_bytes(type_get(input), depth);
    const int64_t steps = k / depth / number(name, "_GSU", 0);
    int64_t starts = number(name, "_SU", 0);
    while (starts > 1 && steps < starts * (stride > 1 ? stride : 1)) {
        starts /= 2;
    }
    return starts > 0 ? (uint64_t)starts - 1 : 0;
}

typedef struct Call {
    int64_t m, n, k;
    int64_t lda, ldb;
    void *a, *b, *c, *d;
    uint64_t alpha, beta, stagger;
} Call;

static hipError_t launch(hipFunction_t function, const char *name, const Call *call) {
    const uint64_t m = (uint64_t)call->m;
    const uint64_t n = (uint64_t)call->n;
    const uint64_t k = (uint64_t)call->k;
    const uint64_t tiles_m = (m - 1) / (uint64_t)number(name, "_MT", 0) + 1;
    const uint64_t tiles_n = (n - 1) / (uint64_t)number(name, "_MT", 1) + 1;
    const uint64_t band = (uint64_t)number(name, "_WGM", 0);
    const uint64_t last_band = (tiles_n - 1) % band + 1;
    /* clang-format off */
    uint64_t values[] = {
        m * n, m * k, n * k,
        (uintptr_t)call->d, (uintptr_t)call->c, (uintptr_t)call->a, (uintptr_t)call->b,
        0, 0, 0, 0, /* their offsets */
        call->alpha, call->beta,
        m, m * n, m, m * n, (uint64_t)call->lda, m * k, (uint64_t)call->ldb, n * k, /* strides */
        m, n, 1, k,
        call->stagger, tiles_m, tiles_n, tiles_n / band, last_band, (1ULL << 31) / last_band + 1,
        0, /* padding */
    };
    /* clang-format on */
    void *parameters[COUNT_OF(values)];
    for (size_t i = 0; i < COUNT_OF(values); ++i) {
        parameters[i] = &values[i];
    }
    const int64_t threads =
        number(name, "_WG", 0) * number(name, "_WG", 1) * number(name, "_WG", 2);
    return hipModuleLaunchKernel(function, (unsigned)tiles_m,
                                 (unsigned)(tiles_n * (uint64_t)number(name, "_GSU", 0)), 1,
                                 (unsigned)threads, 1, 1, 0, NULL, parameters, NULL);
}

bool tensile_run(Product *product, hipModule_t module, const char *name, int beta) {
    const int family = tensile_family(name);
    const int64_t splits = number(name, "_GSU", 0);
    const bool a_by_rows = strstr(name, "_Alik_") != NULL;
    const bool b_by_rows = strstr(name, "_Bljk_") != NULL;
    Call call = {
        .m = round_up(number(name, "_MT", 0) + 21, number(name, "_AF0EM", 0)),
        .n = round_up(number(name, "_MT", 1) + 35, number(name, "_AF1EM", 0)),
        .k = round_up(number(name, "_MT", 2) * (splits < 8 ? 4 + splits : 12) + 7,
                      number(name, "_ASEM", 0)),
        .alpha = scalar(types[family].scalar, ALPHA),
        .beta = scalar(types[family].scalar, beta),
    };
    call.lda = a_by_rows ? call.k : call.m;
    call.ldb = b_by_rows ? call.k : call.n;
    call.stagger = stagger(name, call.k, types[family].input);

    /* Small enough for sums in f16 to be exact. */
    Table a = PRODUCT_TABLE(product, call.m, call.k, -2, -1, 0, 1, 2);
    const Table b = PRODUCT_TABLE(product, call.n, call.k, -3, -1, 0, 1, 3);
    Table sums = PRODUCT_TABLE(product, call.m, call.n, -5, -2, 0, 1, 7);
    const TypeId input = types[family].input;
    const TypeId output = types[family].output;
    call.a = product_upload(product, &a, input, a_by_rows ? place_by_rows : place_by_columns);
    call.b = product_upload(product, &b, input, b_by_rows ? place_by_rows : place_by_columns);
    call.c = product_upload(product, &sums, output, place_by_columns);
    table_scale(&sums, &(Table){1, 1, (double[]){beta}}, call.m, call.n);
    /* Where splits add to D, another kernel has first filled it with beta C. */
    call.d = splits > 1 ? product_upload(product, &sums, output, place_by_columns)
                        : product_allocate(product,
                                           (size_t)format_bytes(type_get(output), call.m * call.n));
    table_scale(&a, &(Table){1, 1, (double[]){ALPHA}}, call.m, call.k);
    table_add_product(&sums, &a, &b);

    hipFunction_t function = NULL;
    if (product_hip(product, hipModuleGetFunction(&function, module, name)) &&
        product_hip(product, launch(function, name, &call))) {
        product_check(product, &sums, call.d, output, place_by_columns);
    }
    return !product->failure;
}
