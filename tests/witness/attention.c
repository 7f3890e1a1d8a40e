/* Each query equals two of the keys and is far from the others, so the softmax is two halves and
 * the result is exact: the mean of two rows of V. The arguments are those of
 * csrc/cpp_itfs/mha_fwd.cu. */
#include "attention.h"

#include "base/random.h"
#include "device/format.h"

#include <string.h>

enum { QUERIES = 256, DEPTH = 128, THREADS = 512, TUNING = 5 };

static void copy_row(Table *to, int64_t row, const Table *from, int64_t from_row) {
    memcpy(&to->values[row * DEPTH], &from->values[from_row * DEPTH], DEPTH * sizeof(double));
}

static void match_queries(Table *queries, Table *keys, const Table *values, Table *means) {
    const int64_t length = keys->rows;
    for (int64_t key = 0; key < length / 2; ++key) {
        copy_row(keys, length - 1 - key, keys, key);
    }
    for (int64_t query = 0; query < QUERIES; ++query) {
        const int64_t key = random_below(1, query, length);
        copy_row(queries, query, keys, key);
        for (int64_t i = 0; i < DEPTH; ++i) {
            means->values[query * DEPTH + i] =
                (values->values[key * DEPTH + i] + values->values[(length - 1 - key) * DEPTH + i]) /
                2;
        }
    }
}

static void attend(Product *product, hipFunction_t function, TypeId type, int64_t length) {
    Table queries = PRODUCT_TABLE(product, QUERIES, DEPTH, 0);
    Table means = PRODUCT_TABLE(product, QUERIES, DEPTH, 0);
    Table keys = PRODUCT_TABLE(product, length, DEPTH, -1, 1);
    const Table values = PRODUCT_TABLE(product, length, DEPTH, 1, 2, 3, 5, 7, 10, 13, 16);
    const Table one = PRODUCT_TABLE(product, 1, 1, 1);
    match_queries(&queries, &keys, &values, &means);
    const int64_t row = format_bytes(type_get(type), DEPTH);
    const int64_t out_row = format_bytes(type_get(TYPE_BF16), DEPTH);
    const void *scale = product_upload(product, &one, TYPE_F32, place_by_rows);
    const void *out = product_allocate(product, (size_t)(QUERIES * out_row));
    /* clang-format off */
    Slot arguments[] = {
        ADDRESS(out), ADDRESS(product_upload(product, &queries, type, place_by_rows)),
        ADDRESS(product_upload(product, &keys, type, place_by_rows)),
        ADDRESS(product_upload(product, &values, type, place_by_rows)),
        [5] = NUMBER(F32_ONE), NUMBER(QUERIES),
        NUMBER(row), NUMBER(QUERIES * row), NUMBER(QUERIES * row), NUMBER(QUERIES * row), NUMBER(1),
        NUMBER(row), NUMBER(length * row), NUMBER(length * row), NUMBER(TUNING),
        [17] = NUMBER(length), NUMBER(DEPTH), NUMBER(DEPTH), NUMBER(1),
        NUMBER(row), NUMBER(length * row), NUMBER(length * row),
        NUMBER(out_row), NUMBER(QUERIES * out_row), NUMBER(QUERIES * out_row),
        [32] = ADDRESS(scale), ADDRESS(scale), ADDRESS(scale), [40] = NUMBER(0)};
    /* clang-format on */
    if (!product->failure &&
        product_hip(product, product_launch(function, (const int64_t[]){1, 1, 1}, THREADS,
                                            arguments, sizeof arguments))) {
        product_check(product, &means, out, TYPE_BF16, place_by_rows);
    }
}

bool attention_run(Product *product, const char *path, int64_t length) {
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    const KernelNames found = product_load(product, path, 0, &module);
    if (found.count &&
        product_hip(product, hipModuleGetFunction(&function, module, found.names[0]))) {
        attend(product, function, strstr(found.names[0], "fp8") ? TYPE_E4M3 : TYPE_BF16, length);
    }
    if (module) {
        hipModuleUnload(module);
    }
    return !product->failure;
}
