#include "product.h"

#include "base/files.h"
#include "base/random.h"
#include "device/format.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

int64_t place_by_rows(const Table *table, const ElementType *type, int64_t row, int64_t column) {
    (void)type;
    return row * table->columns + column;
}

int64_t place_by_columns(const Table *table, const ElementType *type, int64_t row, int64_t column) {
    (void)type;
    return column * table->rows + row;
}

void product_close(Product *product) {
    for (size_t i = 0; i < product->buffer_count; ++i) {
        hipFree(product->buffers[i]);
    }
    arena_free(&product->arena);
}

bool product_hip(Product *product, hipError_t status) {
    if (status != hipSuccess && !product->failure) {
        product->failure = arena_format(&product->arena, "%s", cksim_last_report());
    }
    return !product->failure;
}

Table product_table(Product *product, int64_t rows, int64_t columns, const double *choices,
                    size_t count) {
    const Table table = {rows, columns,
                         ARENA_NEW(&product->arena, double, (size_t)(rows * columns))};
    for (int64_t i = 0; i < rows * columns; ++i) {
        table.values[i] = choices[random_at(1, product->draws++) % count];
    }
    return table;
}

void table_scale(Table *table, const Table *scales, int64_t block_rows, int64_t block_columns) {
    for (int64_t row = 0; row < table->rows; ++row) {
        for (int64_t column = 0; column < table->columns; ++column) {
            table->values[row * table->columns + column] *=
                scales->values[row / block_rows * scales->columns + column / block_columns];
        }
    }
}

void *product_allocate(Product *product, size_t bytes) {
    void **buffer = &product->buffers[product->buffer_count];
    product->buffer_count += !product->failure && product_hip(product, hipMalloc(buffer, bytes));
    return *buffer;
}

void *product_upload(Product *product, const Table *table, TypeId id, Placement *place) {
    const ElementType *type = type_get(id);
    const size_t bytes = (size_t)format_bytes(type, table->rows * table->columns);
    void *packed = arena_alloc(&product->arena, bytes, 1);
    for (int64_t row = 0; row < table->rows; ++row) {
        for (int64_t column = 0; column < table->columns; ++column) {
            format_put(type, packed, place(table, type, row, column),
                       format_encode(type, table->values[row * table->columns + column]));
        }
    }
    void *device = product_allocate(product, bytes);
    product_hip(product, hipMemcpyHtoD(device, packed, bytes));
    return device;
}

void table_add_product(Table *sums, const Table *a, const Table *b) {
    for (int64_t m = 0; m < a->rows; ++m) {
        for (int64_t n = 0; n < b->rows; ++n) {
            double sum = 0;
            for (int64_t k = 0; k < a->columns; ++k) {
                sum += a->values[m * a->columns + k] * b->values[n * b->columns + k];
            }
            sums->values[m * b->rows + n] += sum;
        }
    }
}

void product_check(Product *product, const Table *exact, const void *device, TypeId id,
                   Placement *place) {
    const ElementType *type = type_get(id);
    const int64_t count = exact->rows * exact->columns;
    const size_t bytes = (size_t)format_bytes(type, count);
    void *packed = arena_alloc(&product->arena, bytes, 1);
    product_hip(product, hipMemcpyDtoH(packed, device, bytes));
    for (int64_t i = 0; i < count && !product->failure; ++i) {
        const int64_t row = i / exact->columns;
        const int64_t column = i % exact->columns;
        const double wanted = exact->values[i];
        const double got =
            format_decode(type, format_get(type, packed, place(exact, type, row, column)));
        if (!(fabs(got - wanted) <= fabs(format_round(type, wanted) - wanted))) {
            product->failure = arena_format(
                &product->arena, "wrong product: C[%" PRId64 "][%" PRId64 "] is %g, not %g", row,
                column, got, wanted);
        }
    }
}

typedef struct Listing {
    Arena *arena;
    KernelNames found;
} Listing;

static int note_name(void *context, const char *arch, const char *name) {
    Listing *self = context;
    self->found.arch = self->found.arch ? self->found.arch : arena_format(self->arena, "%s", arch);
    ARENA_PUSH(self->arena, self->found.names, self->found.count,
               arena_format(self->arena, "%s", name));
    return 0;
}

static void take_nothing(void *context, const cksim_kernel_facts *facts) {
    (void)context, (void)facts;
}

KernelNames product_load(Product *product, const char *path, int cus, hipModule_t *module) {
    Text image = {0};
    Listing listing = {.arena = &product->arena};
    const int error = files_read(path, FILES_NO_LIMIT, &image);
    if (error) {
        product->failure =
            arena_format(&product->arena, "cannot read %s: %s", path, strerror(error));
    }
    const cksim_inspector inspector = {note_name, take_nothing, &listing};
    const bool loaded =
        product_hip(product,
                    (hipError_t)cksim_inspect(text_string(&image), image.size, &inspector)) &&
        product_hip(product, (hipError_t)cksim_set_device(listing.found.arch, cus)) &&
        product_hip(product, hipModuleLoadData(module, image.bytes));
    text_free(&image);
    return loaded ? listing.found : (KernelNames){0};
}

hipError_t product_launch(hipFunction_t function, const int64_t groups[3], int64_t threads,
                          void *arguments, size_t bytes) {
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &bytes, HIP_LAUNCH_PARAM_END};
    return hipModuleLaunchKernel(function, (unsigned)groups[0], (unsigned)groups[1],
                                 (unsigned)groups[2], (unsigned)threads, 1, 1, 0, NULL, NULL,
                                 extra);
}
