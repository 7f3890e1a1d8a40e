#include "product.h"

#include "base/random.h"
#include "device/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The registers, counted from v8, in the order of the input's planes. */
enum { FIRST = 8, A = 0, B = 8, C = 16, INDEX = 48, A_SCALE, B_SCALE, PLANES };
enum { MAX_K = 128, MAX_ROWS = 64 };

typedef uint32_t Planes[SNIPPET_BUFFER_BYTES / 256][64];

Number number_named(const char *name, const char *arch) {
    const int fnuz = strcmp(arch, "gfx942") == 0;
    const struct {
        const char *name;
        unsigned bits, exponent_bits;
        int bias;
    } numbers[] = {
        {"f64", 64, 11, 1023}, {"f32", 32, 8, 127},     {"xf32", 32, 8, 127},
        {"f16", 16, 5, 15},    {"bf16", 16, 8, 127},    {"i32", 32, 0, 0},
        {"i8", 8, 0, 0},       {"fp8", 8, 4, 7 + fnuz}, {"bf8", 8, 5, 15 + fnuz},
        {"iu8", 8, 0, 0},      {"iu4", 4, 0, 0},        {"fp6", 6, 2, 1},
        {"bf6", 6, 3, 3},      {"fp4", 4, 2, 1},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); ++i) {
        if (strncmp(name, numbers[i].name, strlen(numbers[i].name)) == 0) {
            return (Number){numbers[i].bits, numbers[i].exponent_bits, numbers[i].bias, false};
        }
    }
    fail_msg("no type starts %s", name);
    return (Number){0};
}

Product product_named(Fixture *fixture, const char *arch, const char *opcode) {
    const char *shape = strchr(opcode, 'x');
    while (shape[-1] != '_') {
        --shape;
    }
    char *rest = NULL;
    Product product = {.opcode = opcode,
                       .modifiers = "",
                       .d = number_named(shape - (shape[-5] == 'b' ? 5 : 4), arch),
                       .side = (unsigned)strtoul(shape, &rest, 10),
                       .sparse = opcode[2] == 's',
                       .slots = ARENA_NEW(&fixture->arena, Slot, MAX_SLOTS)};
    product.k = (unsigned)strtoul(strchr(rest + 1, 'x') + 1, &rest, 10);
    const char *blocks = strstr(rest, "b_");
    const char *types = blocks ? blocks + 2 : rest + (*rest == '_');
    if (strcmp(types, "f8f6f4") != 0) {
        product.a = number_named(types, arch);
        product.b = strstr(types, "8_") ? number_named(types + 4, arch) : product.a;
    }
    if (strncmp(types, "iu", 2) == 0) {
        product.modifiers = "neg_lo:[1,1,0]";
    }
    return product;
}

static void put_bits(Planes planes, unsigned plane, unsigned lane, unsigned bit, unsigned count,
                     uint64_t value) {
    for (unsigned i = 0; i < count; ++i) {
        uint32_t *dword = &planes[plane + (bit + i) / 32][lane];
        const uint32_t mask = 1U << (bit + i) % 32;
        *dword = value >> i & 1 ? *dword | mask : *dword & ~mask;
    }
}

/* Stores any integer of up to 8 bits, or one of 1, 1.5, 2 and 3 with a sign, which every format
 * has. */
static double put_random(Planes planes, unsigned plane, const Slot *slot, unsigned bit,
                         Number number, uint64_t random) {
    if (!number.exponent_bits) {
        const uint64_t values = number.bits < 8 ? 1U << number.bits : 256;
        const int64_t value = (int64_t)(random % values - (number.is_unsigned ? 0 : values / 2));
        put_bits(planes, plane, slot->lane, bit, number.bits, (uint64_t)value);
        return (double)value;
    }
    const uint64_t half = random & 1, doubled = random >> 1 & 1, sign = random >> 2 & 1;
    const uint64_t top = (sign << number.exponent_bits | ((uint64_t)number.bias + doubled)) << 1;
    put_bits(planes, plane, slot->lane, bit, number.bits,
             (top | half) << (number.bits - number.exponent_bits - 2));
    return (sign ? -1 : 1) * (half ? 1.5 : 1) * (doubled ? 2 : 1);
}

/* Blocks lie side by side: a row of A, and a column of B or C, is block * side + its own. */
typedef struct Data {
    Planes input;
    double a[MAX_ROWS][MAX_K], b[MAX_K][MAX_ROWS], c[MAX_ROWS][MAX_ROWS];
} Data;

/* The two positions of a sparse group, in rising order. */
static unsigned positions_of(const Slot *slot) {
    static const unsigned pairs[] = {0 | 1 << 2, 0 | 2 << 2, 0 | 3 << 2,
                                     1 | 2 << 2, 1 | 3 << 2, 2 | 3 << 2};
    return pairs[random_at(slot->row, slot->column) % COUNT_OF(pairs)];
}

static void fill_slot(Data *data, const Product *product, const Slot *slot, uint64_t random) {
    const unsigned first = slot->block * product->side;
    if (slot->operand == 'I') {
        put_bits(data->input, INDEX, slot->lane, product->index_bit + slot->bit, 4,
                 positions_of(slot));
    } else if (slot->operand == 'B') {
        data->b[slot->row][first + slot->column] =
            put_random(data->input, B, slot, slot->bit, product->b, random);
    } else if (slot->operand == 'D') {
        data->c[slot->row][first + slot->column] =
            put_random(data->input, C, slot, product->result_bit + slot->bit, product->d, random);
    } else {
        for (unsigned i = 0; i <= product->sparse; ++i, random >>= 8) {
            const unsigned position = product->sparse ? positions_of(slot) >> 2 * i & 3 : 0;
            data->a[first + slot->row][slot->column + position] = put_random(
                data->input, A, slot, slot->bit + i * product->a.bits, product->a, random);
        }
    }
}

static void fill(Data *data, const Product *product) {
    memset(data, 0, sizeof *data);
    for (unsigned lane = 0; lane < 64; ++lane) {
        data->input[INDEX][lane] = (uint32_t)random_at(1, lane);
        data->input[A_SCALE][lane] = 0x7e7e7e7e + ((uint32_t)random_at(2, lane) & 0x03030303);
        data->input[B_SCALE][lane] = 0x7e7e7e7e + ((uint32_t)random_at(3, lane) & 0x03030303);
    }
    /* An element that several lanes hold is the same in each. */
    for (const Slot *slot = product->slots; slot < product->slots + product->slot_count; ++slot) {
        const uint64_t element = (slot->block * MAX_K + slot->row) * MAX_K + slot->column;
        fill_slot(data, product, slot, random_at((uint64_t)slot->operand, element));
    }
}

static const ElementType *half_type(Number number) {
    return number.bits == 16 ? type_get(number.exponent_bits == 5 ? TYPE_F16 : TYPE_BF16) : NULL;
}

static double expected_at(const Data *data, const Product *product, const Slot *slot) {
    const unsigned first = slot->block * product->side;
    double sum = data->c[slot->row][first + slot->column];
    for (unsigned k = 0; k < product->k; ++k) {
        const unsigned lane = k / 32 * product->side;
        const uint32_t scales = product->scaled
                                    ? (data->input[A_SCALE][lane + slot->row] >> 8 & 255) +
                                          (data->input[B_SCALE][lane + slot->column] >> 16 & 255)
                                    : 254;
        sum += ldexp(data->a[first + slot->row][k] * data->b[k][first + slot->column],
                     (int)scales - 254);
    }
    const ElementType *half = half_type(product->d);
    return half ? format_decode(half, format_encode(half, sum)) : sum;
}

static double result_at(Planes output, const Product *product, const Slot *slot) {
    const Number number = product->d;
    if (half_type(number)) {
        const uint32_t dword = output[slot->bit / 32][slot->lane];
        return format_decode(half_type(number),
                             dword >> (slot->bit + product->result_bit) % 32 & 0xffff);
    }
    const union {
        uint32_t dwords[2];
        int32_t integer;
        float narrow;
        double wide;
    } value = {{output[slot->bit / 32][slot->lane], output[slot->bit / 32 + 1][slot->lane]}};
    return number.bits == 64      ? value.wide
           : number.exponent_bits ? value.narrow
                                  : (double)value.integer;
}

static void add_operand(Text *text, const Product *product, char operand, bool rdna) {
    const Number number = operand == 'A' ? product->a : operand == 'B' ? product->b : product->d;
    unsigned count = 0;
    for (const Slot *slot = product->slots; slot < product->slots + product->slot_count; ++slot) {
        const unsigned end = (slot->bit + number.bits + 31) / 32;
        count = slot->operand == operand && end > count ? end : count;
    }
    const bool accumulator = operand == 'D' && !rdna;
    const unsigned first = accumulator ? 0 : FIRST + (operand == 'A' ? A : operand == 'B' ? B : C);
    text_format(text, " %c[%u:%u]", accumulator ? 'a' : 'v', first, first + count - 1);
}

static const char *kernel_of(Fixture *fixture, const Product *product, bool rdna) {
    Text text = {0};
    for (unsigned i = 0; i < PLANES; ++i) {
        text_format(&text, "s_movk_i32 s12, %u; buffer_load_dword v%u, v1, s[8:11], s12 offen;",
                    256 * i, FIRST + i);
    }
    text_add(&text, rdna ? "s_wait_idle;" : "s_waitcnt vmcnt(0);");
    for (unsigned i = 0; !rdna && i < INDEX - C; ++i) {
        text_format(&text, "v_accvgpr_write_b32 a%u, v%u;", i, FIRST + C + i);
    }
    text_format(&text, "s_nop 3; %s", product->opcode);
    for (const char *operand = product->sparse ? "DAB" : "DABD"; *operand; ++operand) {
        add_operand(&text, product, *operand, rdna);
        text_add(&text, operand[1] ? "," : "");
    }
    if (product->sparse) {
        text_format(&text, ", v%d", FIRST + INDEX);
    } else if (product->scaled) {
        text_format(&text, ", v%d, v%d", FIRST + A_SCALE, FIRST + B_SCALE);
    }
    text_format(&text, " %s %s; s_nop 15; s_nop 3;", product->index_key ? "index_key:1" : "",
                product->modifiers);
    for (unsigned i = 0; rdna && i < 8; ++i) {
        text_format(&text, "global_store_b32 v1, v%u, s[6:7] offset:%u;", FIRST + C + i, 256 * i);
    }
    for (unsigned i = 0; !rdna && i < INDEX - C; ++i) {
        text_format(&text,
                    "v_accvgpr_read_b32 v3, a%u; s_nop 1;"
                    "v_add_u32 v4, %u, v1; global_store_dword v4, v3, s[6:7];",
                    i, 256 * i);
    }
    return text_finish(&text, &fixture->arena);
}

static void expect_product(const Snippets *snippets, unsigned kernel, const Product *product) {
    static Data data;
    static Planes output;
    fill(&data, product);
    const char *report =
        snippets_run(snippets, kernel, (SnippetRun){.input = data.input, .output = output});
    if (report) {
        fail_msg("%s", report);
    }
    for (const Slot *slot = product->slots; slot < product->slots + product->slot_count; ++slot) {
        if (slot->operand == 'D' &&
            result_at(output, product, slot) != expected_at(&data, product, slot)) {
            fail_msg("%s %s on %s: block %u, row %u, column %u is %g, not %g", product->opcode,
                     product->modifiers, snippets->arch, slot->block, slot->row, slot->column,
                     result_at(output, product, slot), expected_at(&data, product, slot));
        }
    }
}

void expect_products(Fixture *fixture, const char *arch, const Product *products, size_t count) {
    assert_true(count > 0);
    Snippets snippets = {.arch = arch};
    for (size_t i = 0; i < count; ++i) {
        snippets_add(&snippets, kernel_of(fixture, &products[i], is_rdna(arch)));
    }
    snippets_load(&snippets, fixture);
    for (unsigned run = 0; run < 2 * count; ++run) {
        assert_hip(cksim_set("CKSIM_PORTABLE", run % 2 ? "0" : "1"));
        expect_product(&snippets, run / 2, &products[run / 2]);
    }
    snippets_free(&snippets);
}
