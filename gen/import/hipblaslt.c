/* hipBLASLt computes, with column-major matrices,
 *
 *     D = scaleD * activation(alpha * scaleA * scaleB * op(A) op(B) + beta * scaleC * C + bias)
 *
 * Read row by row, the same memory holds the transposed product. So its B is our A, and its n our
 * M. That gives PyTorch's linear layers their tokens as M and the layout rcr. */
#include "import/hipblaslt.h"

#include "base/whole.h"
#include "import/hipblaslt_log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Product {
    Importer *importer;
    const BenchCommand *command;
    Imported operation;
    ImportedInput a, b; /* ours */
    const char *d_type;
    bool dropped; /* It has had an error or a refusal. */
} Product;

/* A flag's values, with blanks between those that mean the same. */
typedef struct Meaning {
    const char *values, *ours;
} Meaning;

static void refuse(Product *product, const BenchFlag *flag, const char *reason) {
    if (!product->dropped) {
        const bool is_switch = flag->value.at.offset == flag->name.at.offset;
        import_refuse(product->importer, flag->name.at, "%s%s%s%s: %s",
                      flag->name.text[1] ? "--" : "-", flag->name.text, is_switch ? "" : " ",
                      is_switch ? "" : flag->value.text, reason);
    }
    product->dropped = true;
}

static void reject(Product *product, const BenchFlag *flag, const char *expected) {
    if (!product->dropped) {
        diag_error(product->importer->diag, flag->value.at, "%s takes %s, not '%.100s'",
                   flag->name.text, expected, flag->value.text);
    }
    product->dropped = true;
}

/* The program's defaults for sizes and types would hide a line that was cut short. */
static const BenchFlag *require(Product *product, const char *name, const char *other) {
    const BenchFlag *flag = bench_flag(product->command, name);
    flag = flag || !other ? flag : bench_flag(product->command, other);
    if (!flag && !product->dropped) {
        diag_error(product->importer->diag, product->command->at,
                   "this command has no %s%s; is the line cut short?", name[1] ? "--" : "-", name);
    }
    product->dropped |= !flag;
    return flag;
}

/* The flag, if it is given and not turned off. */
static const BenchFlag *enabled(Product *product, const char *name) {
    const BenchFlag *flag = bench_flag(product->command, name);
    if (flag && !import_among(flag->value.text, "0 false 1 true")) {
        reject(product, flag, "0, 1 or no value");
    }
    return flag && import_among(flag->value.text, "1 true") ? flag : NULL;
}

static double number_of(Product *product, const char *name, double otherwise) {
    const BenchFlag *flag = bench_flag(product->command, name);
    char *end = NULL;
    const double number = flag ? strtod(flag->value.text, &end) : otherwise;
    if (flag && (*end || isnan(number))) {
        reject(product, flag, "a number");
    }
    return number;
}

static int64_t size_of(Product *product, const BenchFlag *flag) {
    char *end = NULL;
    const long long size = flag ? strtoll(flag->value.text, &end, 10) : 1;
    if (flag && (*end || size < 0 || size > MAX_EXTENT)) {
        reject(product, flag, "a whole number up to 2^40, without separators");
        return 0;
    }
    return size;
}

/* The first meaning is that of a flag that is not given. */
static const char *choose(Product *product, const BenchFlag *flag, const Meaning *meanings) {
    for (const Meaning *meaning = meanings; flag && meaning->values; ++meaning) {
        if (import_among(flag->value.text, meaning->values)) {
            return meaning->ours;
        }
    }
    if (flag) {
        refuse(product, flag, "ckgen has nothing that corresponds");
    }
    return meanings->ours;
}

/* The log has f8_r for both forms of fp8. */
static const char *type_of(Product *product, const BenchFlag *flag) {
    static const Meaning types[] = {{"f16_r h", "f16"},
                                    {"bf16_r", "bf16"},
                                    {"f32_r s", "f32"},
                                    {"f64_r d", "f64"},
                                    {"i8_r", "i8"},
                                    {"i32_r", "i32"},
                                    {"f8_r", "fp8"},
                                    {"bf8_r", "bf8"},
                                    {"f8_fnuz_r", "e4m3fnuz"},
                                    {"bf8_fnuz_r", "e5m2fnuz"},
                                    {"f6_r", "e2m3"},
                                    {"bf6_r", "e3m2"},
                                    {"f4_r", "fp4"},
                                    {0}};
    return choose(product, flag, types);
}

static ImportedInput read_input(Product *product, const char *type_flag, const char *scale_flag) {
    static const struct {
        const char *values;
        ImportedInput input;
    } modes[] = {
        {"0", {0}},
        {"1 s", {.scale = SCALE_TENSOR}},
        {"2 v", {.scale = SCALE_CHANNEL}},
        {"3", {.scale = SCALE_MX}},
        {"4", {.scale = SCALE_GROUP, .scale_type = "e8m0", .k = 16}},
        {"5", {.scale = SCALE_GROUP, .scale_type = "e4m3", .k = 32}},
        {"6", {.scale = SCALE_GROUP, .scale_type = "e4m3", .k = 16}},
    };
    const char *type = type_of(product, require(product, type_flag, "precision"));
    const BenchFlag *flag = bench_flag(product->command, scale_flag);
    size_t mode = 0;
    while (flag && mode < COUNT_OF(modes) && !import_among(flag->value.text, modes[mode].values)) {
        ++mode;
    }
    if (flag && mode == COUNT_OF(modes)) {
        refuse(product, flag, "ckgen has no such scales");
        mode = 0;
    }
    ImportedInput input = modes[mode].input;
    input.type = type;
    return input;
}

static void read_compute_type(Product *product) {
    static const Meaning types[] = {{"f32_r s c_f32_r f64_r d c_f64_r i32_r c_i32_r", NULL},
                                    {"xf32_r x c_xf32_r", "tf32"},
                                    {"f32_bf16_r c_f32_fast_bf16_r", "bf16"},
                                    {"f32_f16_r c_f32_fast_f16_r", "f16"},
                                    {0}};
    const bool is_logged = strcmp(product->command->flags->name.text, "api_method") == 0 &&
                           bench_flag(product->command, "scale_type");
    const BenchFlag *flag = is_logged ? require(product, "compute_type", NULL)
                                      : bench_flag(product->command, "compute_type");
    const char *type = choose(product, flag, types);
    const bool in_f64 = flag && import_among(flag->value.text, "f64_r d c_f64_r");
    if (!type && (imported_is_wide(product->a.type) || imported_is_wide(product->b.type)) &&
        strcmp(product->a.type, product->b.type) != 0) {
        refuse(product, require(product, "a_type", "precision"),
               "hipBLASLt rounds the wider input to the other's type, and ckgen does not");
    }
    product->operation.keys[KEY_COMPUTE_TYPE] =
        in_f64 && strcmp(product->a.type, "f64") != 0 ? "f64" : type;
}

static void read_inputs(Product *product) {
    product->a = read_input(product, "b_type", "scaleB");
    product->b = read_input(product, "a_type", "scaleA");
    product->d_type = type_of(product, require(product, "d_type", "precision"));
    if (product->dropped) {
        return;
    }
    read_compute_type(product);
    if (product->a.k && product->b.k && product->a.k != product->b.k) {
        refuse(product, bench_flag(product->command, "scaleA"),
               "in ckgen, the groups of A and B have one size");
    }
    const BenchFlag *vector = enabled(product, "scaleAlpha_vector");
    if (vector && product->b.scale > SCALE_CHANNEL) {
        refuse(product, vector, "ckgen has no second set of scales for B");
    } else if (vector) {
        import_remark(
            product->importer,
            "With --scaleAlpha_vector, b_scale is that vector, times scaleA if there is one.");
        product->b.scale = SCALE_CHANNEL;
    }
}

static void read_layout(Product *product) {
    static const Meaning orders[] = {{"N", "r"}, {"T C", "c"}, {0}};
    const char **keys = product->operation.keys;
    keys[KEY_LAYOUT] =
        arena_format(product->importer->arena, "%s%sr",
                     choose(product, bench_flag(product->command, "transB"), orders),
                     choose(product, bench_flag(product->command, "transA"), orders));
    keys[KEY_BATCH_POINTERS] = enabled(product, "batch_mode") ? "yes" : NULL;
    if (enabled(product, "swizzleA")) {
        keys[KEY_PRESHUFFLE] = "yes";
        import_remark(product->importer,
                      "In place of --swizzleA's order, _pack_b packs the plain weights.");
    }
}

static void check_unsupported(Product *product) {
    static const Meaning flags[] = {
        {"gradient", "import does not know hipBLASLt's epilogues for gradients"},

        {"amaxScaleA", "ckgen finds no scale inside a product"},
        {"amaxScaleB", "ckgen finds no scale inside a product"},
        {"swizzleB", "ckgen packs only the other input"},
    };
    for (size_t i = 0; i < COUNT_OF(flags); ++i) {
        const BenchFlag *flag = enabled(product, flags[i].values);
        if (flag) {
            refuse(product, flag, flags[i].ours);
        }
    }
    const BenchFlag *rounding =
        bench_flag(product->command, "compute_input_typeA compute_input_typeB");
    if (rounding) {
        refuse(product, rounding, "ckgen does not quantise inside a product");
    }
    choose(product, bench_flag(product->command, "function"),
           (const Meaning[]){{"matmul", NULL}, {0}});
}

static void add_op(Product *product, const char *op) {
    imported_add_op(product->importer->arena, &product->operation, KEY_EPILOGUE, op);
}

/* The log does not say whether C is D, so it is a tensor of its own, which may be D. */
static void read_beta(Product *product) {
    const double beta = number_of(product, "beta", 0);
    const BenchFlag *c = beta != 0 ? require(product, "c_type", "precision") : NULL;
    const bool scaled = beta != 1 || enabled(product, "scaleC");
    const bool in_place = enabled(product, "c_equal_d");
    if (!c) {
        return;
    }
    if (strcmp(type_of(product, c), product->d_type) != 0 ||
        (!in_place && !imported_is_wide(product->d_type))) {
        refuse(product, c, "with a beta, C must have the type of D, and under 16 bits must be D");
    } else if (in_place) {
        add_op(product, "beta");
    } else {
        add_op(product, scaled ? "add_scaled" : "add");
        import_remark(product->importer,
                      scaled ? "In add_scaled, `addend` is hipBLASLt's C, which may be D, and "
                               "`weight` is beta x scaleC."
                             : "`add` is hipBLASLt's C under a beta of 1. It may be D.");
    }
}

static void read_bias(Product *product) {
    const BenchFlag *bias = enabled(product, "bias_vector");
    const BenchFlag *given = bench_flag(product->command, "bias_type");
    if (!bias) {
        return;
    }
    choose(product, bench_flag(product->command, "bias_source"),
           (const Meaning[]){{"d", NULL}, {0}});
    const char *type = given && !import_among(given->value.text, "default")
                           ? type_of(product, given)
                           : product->d_type;
    if (strcmp(type, product->d_type) != 0 || !imported_is_wide(type)) {
        product->operation.keys[KEY_BIAS_TYPE] = type;
    }
    add_op(product, "bias");
}

static void read_activation(Product *product) {
    static const Meaning ops[] = {{"none", NULL},         {"relu", "relu"},
                                  {"gelu", "gelu_tanh"},  {"swish silu", "silu"},
                                  {"sigmoid", "sigmoid"}, {0}};
    const BenchFlag *flag = bench_flag(product->command, "activation_type");
    if (!flag || !import_among(flag->value.text, "clamp")) {
        add_op(product, choose(product, flag, ops));
    } else if (bench_flag(product->command, "activation_arg1 activation_arg2")) {
        add_op(product, arena_format(product->importer->arena, "clamp(%.9g, %.9g)",
                                     number_of(product, "activation_arg1", 0),
                                     number_of(product, "activation_arg2", INFINITY)));
    } else {
        refuse(product, flag, "the line lacks its bounds, --activation_arg1 and --activation_arg2");
    }
}

static void read_epilogue(Product *product) {
    add_op(product, number_of(product, "alpha", 1) != 1 ? "alpha" : NULL);
    read_beta(product);
    read_bias(product);
    const BenchFlag *saves = enabled(product, "use_e");
    const BenchFlag *aux = bench_flag(product->command, "aux_type");
    const bool aux_differs = saves && aux && !import_among(aux->value.text, "default") &&
                             strcmp(type_of(product, aux), product->d_type) != 0;
    if (saves && (aux_differs || !imported_is_wide(product->d_type))) {
        refuse(product, saves, "E must have the type of D, of at least 16 bits");
    }
    add_op(product, saves ? "save" : NULL);
    read_activation(product);
    add_op(product, enabled(product, "amaxD") ? "amax" : NULL);
    add_op(product, enabled(product, "scaleD") ? "scale_output" : NULL);
}

/* A grouped command repeats its sizes for each group. Returns their count, and M as their sum. */
static int64_t read_groups(Product *product, int64_t *m, int64_t n, int64_t k) {
    int64_t counts[3] = {0};
    int64_t sum = 0;
    for (size_t i = 0; i < product->command->count; ++i) {
        const BenchFlag *flag = &product->command->flags[i];
        const int dim = import_among(flag->name.text, "n")   ? 0
                        : import_among(flag->name.text, "m") ? 1
                                                             : 2;
        if (!import_among(flag->name.text, "m n k")) {
            continue;
        }
        ++counts[dim];
        if (dim == 0) {
            sum = least(sum + size_of(product, flag), MAX_EXTENT);
        } else if (size_of(product, flag) != (dim == 1 ? n : k)) {
            refuse(product, flag, "the groups of a launch differ only in hipBLASLt's n");
        }
    }
    const int64_t groups = greatest(counts[0], greatest(counts[1], counts[2]));
    *m = counts[0] == groups ? sum : *m * groups;
    return groups;
}

static void read_command(Importer *importer, const BenchCommand *command, Gathering *gathering) {
    Product product = {.importer = importer, .command = command, .operation = {.at = command->at}};
    const int64_t n = size_of(&product, require(&product, "m", NULL));
    int64_t m = size_of(&product, require(&product, "n", NULL));
    const int64_t k = size_of(&product, require(&product, "k", NULL));
    int64_t count = size_of(&product, bench_flag(command, "batch_count"));
    const BenchFlag *grouped = enabled(&product, "grouped_gemm");
    if (grouped && count > 1) {
        refuse(&product, grouped, "a group has no batch");
    }
    count = grouped ? read_groups(&product, &m, n, k) : count;
    read_inputs(&product);
    check_unsupported(&product);
    read_layout(&product);
    read_epilogue(&product);
    if (product.dropped) {
        return;
    }
    if (m == 0 || n == 0 || k == 0 || count == 0) {
        import_lose(importer, command->at,
                    "products with a size of 0: they need no kernel of their own");
        return;
    }
    imported_set_inputs(importer, &product.operation, &product.a, &product.b, product.d_type);
    product.operation.keys[KEY_GROUPED] = grouped ? "yes" : NULL;
    product.operation.keys[WORD_BATCHES] = count > 1 && !grouped ? "" : NULL;
    Gathered *section = gathering_add(importer->arena, gathering, &product.operation);
    shapes_add(importer->arena, &section->shapes, extent_of(m), n, k);
    if (count > 1 || grouped) {
        extents_add(&section->counts, extent_of(count));
    }
}

bool hipblaslt_is_log(const Source *source) {
    return bench_find(source, &(size_t){0}, &(BenchCommand){0});
}

void hipblaslt_read(Importer *importer, const Source *source, Gathering *gathering) {
    Arena scratch = {0};
    Text text = {0};
    Map seen = {0};
    BenchCommand command;
    import_remark(importer, "hipBLASLt is column-major. Its B, A and D are our A, B and C, and its "
                            "n and m our M and N.");
    for (size_t offset = 0; bench_find(source, &offset, &command); arena_reset(&scratch)) {
        text_clear(&text);
        text_append(&text, command.text, command.size);
        if (map_get(&seen, text_string(&text))) {
            continue;
        }
        map_add(&seen, importer->arena, arena_copy(importer->arena, command.text, command.size),
                source);
        if (bench_read_flags(&scratch, &command, importer->diag) &&
            !bench_flag(&command, "help version")) {
            read_command(importer, &command, gathering);
        }
    }
    text_free(&text);
    arena_free(&scratch);
}
