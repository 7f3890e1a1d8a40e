#include "aiter.h"

#include "device/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 256, SEMAPHORE_BYTES = 4096, E8M0_ONE = 127 };

typedef struct Operands {
    Table a, b, sums; /* a and b as they are once scaled */
    TypeId c_type;
    void *a_data, *b_data, *c_data, *a_scales, *b_scales, *bias;
} Operands;

static int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* Such as bf16gemm_fp32bf16_tn_96x64_bshuffle_splitk_clean. */
static bool read_name(AiterKernel *kernel) {
    static const struct {
        const char *word;
        int64_t tile_k;
    } families[] = {[AITER_BF16] = {"bf16gemm_", 64},
                    [AITER_FP4] = {"f4gemm_", 256},
                    [AITER_FP8] = {"fp8gemm_", 128},
                    [AITER_I8] = {"I8gemm_", 128}};
    const char *name = kernel->name;
    for (size_t i = 0; i < COUNT_OF(families); ++i) {
        if (strstr(name, families[i].word)) {
            kernel->family = (AiterFamily)i;
            kernel->tile_k = families[i].tile_k;
        }
    }
    for (const char *at = strchr(name, '_'); at; at = strchr(at + 1, '_')) {
        char *end = NULL;
        const int64_t rows = strtol(at + 1, &end, 10);
        if (*end == 'x') {
            kernel->tile_m = rows;
            kernel->tile_n = strtol(end + 1, NULL, 10);
        }
    }
    kernel->shuffled = strstr(name, "huffle") && !strstr(name, "noBpre");
    kernel->can_split = kernel->family == AITER_BF16  ? strstr(name, "_clean") != NULL
                        : kernel->family == AITER_FP4 ? strstr(name, "_BpreShuffle_256x256") ||
                                                            strstr(name, "_BpreShuffle_128x512")
                                                      : !strstr(name, "_112x256");
    return kernel->tile_k && kernel->tile_m > 0 && kernel->tile_n > 0;
}

bool aiter_open(Product *product, const char *path, int cus, AiterKernel *kernel) {
    *kernel = (AiterKernel){0};
    const KernelNames found = product_load(product, path, cus, &kernel->module);
    if (!found.count) {
        return false;
    }
    kernel->arch = found.arch;
    kernel->name = found.names[0];
    if (!read_name(kernel)) {
        product->failure = arena_format(&product->arena, "%s is none of AITER's GEMMs", path);
    }
    return product_hip(product,
                       hipModuleGetFunction(&kernel->function, kernel->module, kernel->name));
}

/* Pieces of 16 rows by 16 bytes. */
static int64_t place_shuffled(const Table *table, const ElementType *type, int64_t row,
                              int64_t column) {
    const int64_t piece = 128 / type->bits;
    return row / 16 * 16 * table->columns + column / piece * 16 * piece + row % 16 * piece +
           column % piece;
}

/* Pieces of 32 rows by 8 scales, in which a lane's dword has the four that it needs. */
static int64_t place_e8m0(const Table *table, const ElementType *type, int64_t row,
                          int64_t column) {
    (void)type;
    return row / 32 * 32 * table->columns + column / 8 * 256 + column % 4 * 64 + row % 16 * 4 +
           column / 4 % 2 * 2 + row / 16 % 2;
}

/* AITER pads them to whole blocks of 256 rows. */
static void *scale_by_e8m0(Product *product, Table *table) {
    Table scales =
        PRODUCT_TABLE(product, divide_up(table->rows, 256) * 256, table->columns / 32, 1, 2);
    table_scale(table, &scales, 1, 32);
    for (int64_t i = 0; i < scales.rows * scales.columns; ++i) {
        scales.values[i] = (int8_t)(E8M0_ONE + ilogb(scales.values[i]));
    }
    return product_upload(product, &scales, TYPE_I8, place_e8m0);
}

static void *scale_by_f32(Product *product, Table *table, int64_t block_rows, int64_t block_columns,
                          Placement *place) {
    const Table scales = PRODUCT_TABLE(product, divide_up(table->rows, block_rows),
                                       table->columns / block_columns, 1, 2);
    table_scale(table, &scales, block_rows, block_columns);
    return product_upload(product, &scales, TYPE_F32, place);
}

static void add_scales(Product *product, AiterFamily family, Operands *self) {
    if (family == AITER_FP4) {
        self->a_scales = scale_by_e8m0(product, &self->a);
        self->b_scales = scale_by_e8m0(product, &self->b);
    } else if (family == AITER_FP8) {
        self->a_scales = scale_by_f32(product, &self->a, 1, 128, place_by_columns);
        self->b_scales = scale_by_f32(product, &self->b, 128, 128, place_by_rows);
    } else if (family == AITER_I8) {
        self->a_scales = scale_by_f32(product, &self->a, 1, self->a.columns, place_by_rows);
        self->b_scales = scale_by_f32(product, &self->b, 1, self->b.columns, place_by_rows);
    }
}

static void add_bias(Product *product, TypeId type, Operands *self) {
    const Table bias = PRODUCT_TABLE(product, 1, self->b.rows, -3, -1, 0, 2, 5);
    for (int64_t i = 0; i < self->sums.rows * self->sums.columns; ++i) {
        self->sums.values[i] = bias.values[i % bias.columns];
    }
    self->bias = product_upload(product, &bias, type, place_by_rows);
}

static void *zeros(Product *product, int64_t bytes) {
    void *device = product_allocate(product, (size_t)bytes);
    product_hip(product, hipMemset(device, 0, (size_t)bytes));
    return device;
}

static TypeId input_type(const AiterKernel *kernel) {
    const TypeId fp8 = strcmp(kernel->arch, "gfx942") == 0 ? TYPE_E4M3FNUZ : TYPE_E4M3;
    return (TypeId[]){TYPE_BF16, TYPE_FP4, fp8, TYPE_I8}[kernel->family];
}

static Operands blank_operands(Product *product, const AiterKernel *kernel,
                               const AiterProblem *problem) {
    const int64_t row_bytes = format_bytes(type_get(input_type(kernel)), problem->k);
    return (Operands){.c_type = TYPE_BF16,
                      .a_data = zeros(product, problem->m * row_bytes),
                      .b_data = zeros(product, problem->n * row_bytes),
                      .c_data = zeros(product, problem->m * problem->n * 2),
                      .a_scales = zeros(product, (problem->m + 256) * problem->k / 32),
                      .b_scales = zeros(product, (problem->n + 256) * problem->k / 32),
                      .bias = kernel->family >= AITER_FP8 ? zeros(product, problem->n * 4) : NULL};
}

/* The fp8 and i8 kernels keep the high half of each f32 with v_perm_b32, and do not round. */
static void truncate_to_bf16(Table *table) {
    for (int64_t i = 0; i < table->rows * table->columns; ++i) {
        const uint64_t bits = format_encode(type_get(TYPE_F32), table->values[i]);
        table->values[i] = format_decode(type_get(TYPE_BF16), bits >> 16);
    }
}

/* Splits add up in C, so their data is sparse enough for every partial sum to be exact in bf16. */
static Operands random_operands(Product *product, const AiterKernel *kernel,
                                const AiterProblem *problem) {
    const int64_t m = problem->m;
    const int64_t n = problem->n;
    const int64_t k = problem->k;
    const bool split = problem->splits > 1;
    const bool is_small_bf16 = kernel->family == AITER_BF16 && kernel->tile_n < 256;
    Operands self = {
        .a = split ? PRODUCT_TABLE(product, m, k, -1, 1, 0, 0, 0, 0, 0, 0)
                   : PRODUCT_TABLE(product, m, k, -6, -3, -2, -1, 0, 1, 2, 3, 4),
        .b = split ? PRODUCT_TABLE(product, n, k, -1, 1, 0, 0)
                   : PRODUCT_TABLE(product, n, k, -4, -3, -2, -1, 0, 1, 2, 3, 6),
        .sums = PRODUCT_TABLE(product, m, n, 0),
        .c_type = is_small_bf16 && m % 2 ? TYPE_F32 : TYPE_BF16,
    };
    self.a_data = product_upload(product, &self.a, input_type(kernel), place_by_rows);
    self.b_data = product_upload(product, &self.b, input_type(kernel),
                                 kernel->shuffled ? place_shuffled : place_by_rows);
    const int64_t c_bytes = format_bytes(type_get(self.c_type), m * n);
    self.c_data = split && kernel->family != AITER_BF16
                      ? zeros(product, c_bytes)
                      : product_allocate(product, (size_t)c_bytes);
    add_scales(product, kernel->family, &self);
    if (is_small_bf16 || kernel->family >= AITER_FP8) {
        add_bias(product, is_small_bf16 ? TYPE_BF16 : TYPE_F32, &self);
    }
    table_add_product(&self.sums, &self.a, &self.b);
    if (kernel->family >= AITER_FP8) {
        truncate_to_bf16(&self.sums);
    }
    return self;
}

static hipError_t launch(Product *product, const AiterKernel *kernel, const AiterProblem *problem,
                         const Operands *self) {
    const int64_t m = problem->m;
    const int64_t n = problem->n;
    const int64_t k = problem->k;
    const int64_t c_row_bytes = format_bytes(type_get(self->c_type), n);
    /* clang-format off */
    Slot bf16[] = {
        ADDRESS(self->c_data), [2] = ADDRESS(self->a_data), ADDRESS(self->b_data), NUMBER(F32_ONE),
        [6] = NUMBER(c_row_bytes), [8] = NUMBER(c_row_bytes), [10] = NUMBER(2 * k), [12] = NUMBER(2 * k),
        [14] = NUMBER(m), NUMBER(n), NUMBER(k), NUMBER(problem->splits), NUMBER(self->c_type == TYPE_BF16),
        ADDRESS(self->bias), NUMBER(self->bias != NULL), ADDRESS(zeros(product, SEMAPHORE_BYTES))};
    Slot fp4[] = {
        ADDRESS(self->c_data), [2] = ADDRESS(self->a_data), ADDRESS(self->b_data), NUMBER(F32_ONE),
        [8] = NUMBER(n), [10] = NUMBER(k), [12] = NUMBER(k), [14] = NUMBER(m), NUMBER(n), NUMBER(k),
        ADDRESS(self->a_scales), ADDRESS(self->b_scales), NUMBER(k / 32), [21] = NUMBER(k / 32),
        [23] = NUMBER(ilogb((double)problem->splits))};
    Slot bytes[] = {
        ADDRESS(self->c_data), ADDRESS(self->a_data), ADDRESS(self->b_data), ADDRESS(self->a_scales),
        ADDRESS(self->b_scales), ADDRESS(self->bias), NUMBER(m), NUMBER(n), NUMBER(k), NUMBER(k),
        NUMBER(k), NUMBER(c_row_bytes), NUMBER(problem->splits), NUMBER(m), NUMBER(n / 128), NUMBER(k / 128)};
    /* clang-format on */
    int64_t groups[3];
    aiter_grid(kernel, problem, groups);
    if (kernel->family == AITER_BF16) {
        return product_launch(kernel->function, groups, THREADS, bf16, sizeof bf16);
    }
    return kernel->family == AITER_FP4
               ? product_launch(kernel->function, groups, THREADS, fp4, sizeof fp4)
               : product_launch(kernel->function, groups, THREADS, bytes, sizeof bytes);
}

void aiter_grid(const AiterKernel *kernel, const AiterProblem *problem, int64_t groups[3]) {
    groups[0] = divide_up(problem->n, kernel->tile_n);
    groups[1] = divide_up(problem->m, kernel->tile_m);
    groups[2] = 1;
    groups[kernel->family >= AITER_FP8 ? 0 : 2] *= problem->splits;
}

bool aiter_run(Product *product, const AiterKernel *kernel, const AiterProblem *problem) {
    const Operands operands = problem->blank ? blank_operands(product, kernel, problem)
                                             : random_operands(product, kernel, problem);
    if (!product->failure && product_hip(product, launch(product, kernel, problem, &operands)) &&
        !problem->blank) {
        product_check(product, &operands.sums, operands.c_data, operands.c_type, place_by_rows);
    }
    return !product->failure;
}
