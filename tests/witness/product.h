/* A product for someone else's kernel to compute, with data whose sums are exact in f32. */
#ifndef TESTS_WITNESS_PRODUCT_H
#define TESTS_WITNESS_PRODUCT_H

#include "api/hip.h"
#include "base/arena.h"
#include "hw/types.h"

/* A value for each row and column. Every device buffer has exactly its size, with no slack. */
typedef struct Table {
    int64_t rows, columns;
    double *values;
} Table;

/* Where element (row, column) is stored, counted in elements. */
typedef int64_t Placement(const Table *table, const ElementType *type, int64_t row, int64_t column);
Placement place_by_rows, place_by_columns;

enum { PRODUCT_MAX_BUFFERS = 12 };

/* Starts as {0}. After the first failure, every call does nothing. */
typedef struct Product {
    Arena arena;
    const char *failure;
    uint64_t draws;
    void *buffers[PRODUCT_MAX_BUFFERS];
    size_t buffer_count;
} Product;

void product_close(Product *product);
/* Keeps cksim's report if `status` is an error. True while nothing has failed. */
bool product_hip(Product *product, hipError_t status);

/* Each value is one of the choices, at random. */
Table product_table(Product *product, int64_t rows, int64_t columns, const double *choices,
                    size_t count);
#define PRODUCT_TABLE(product, rows, columns, ...)                       \
    product_table(product, rows, columns, (const double[]){__VA_ARGS__}, \
                  sizeof(const double[]){__VA_ARGS__} / sizeof(double))

/* Multiplies each block of the table by its scale. */
void table_scale(Table *table, const Table *scales, int64_t block_rows, int64_t block_columns);

/* Unwritten device memory. */
void *product_allocate(Product *product, size_t bytes);
void *product_upload(Product *product, const Table *table, TypeId id, Placement *place);

/* Adds A times the transpose of B to `sums`. */
void table_add_product(Table *sums, const Table *a, const Table *b);

/* Each element must be a nearest value of the type to the exact one; a tie may go either way. */
void product_check(Product *product, const Table *exact, const void *device, TypeId id,
                   Placement *place);

typedef struct KernelNames {
    const char *arch;
    const char **names;
    size_t count;
} KernelNames;

/* Sets the simulated device to the file's arch, with `cus` CUs or 0 for the usual count, and loads
 * it. The caller unloads the module. */
KernelNames product_load(Product *product, const char *path, int cus, hipModule_t *module);

/* Every argument of AITER's kernels has 16 bytes to itself. */
typedef struct Slot {
    uint64_t value, unused;
} Slot;

#define ADDRESS(pointer) {.value = (uintptr_t)(pointer)}
#define NUMBER(number) {.value = (uint64_t)(number)}

enum { F32_ONE = 0x3f800000 };

hipError_t product_launch(hipFunction_t function, const int64_t groups[3], int64_t threads,
                          void *arguments, size_t bytes);

#endif
