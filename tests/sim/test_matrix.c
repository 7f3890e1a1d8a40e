/* The matrix instructions against the layouts that AMD's Matrix Instruction Calculator prints,
 * from the folder that the first argument names. It has none for what gfx950 adds, so those are
 * written out here from the CDNA4 guide. */
#include "product.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PRODUCTS = 128, MAX_SLOTS = 8192 };

static const char *layouts = "";

/* A name such as v_smfmac_f32_16x16x64_fp8_bf8 says all but the layout. */
static Product product_named(Desk *desk, const char *arch, const char *opcode) {
    const char *shape = strchr(opcode, 'x');
    while (shape[-1] != '_') {
        --shape;
    }
    char *rest = NULL;
    Product product = {.opcode = opcode,
                       .modifiers = "",
                       .d = number_named(shape - 4, arch),
                       .side = (unsigned)strtoul(shape, &rest, 10),
                       .sparse = strstr(opcode, "smfmac") != NULL,
                       .slots = ARENA_NEW(&desk->arena, Slot, MAX_SLOTS)};
    product.k = (unsigned)strtoul(strchr(rest + 1, 'x') + 1, &rest, 10);
    const char *blocks = strstr(rest, "b_");
    const char *types = blocks ? blocks + 2 : rest + (*rest == '_');
    if (strcmp(types, "f8f6f4") != 0) {
        product.a = number_named(types, arch);
        product.b = strstr(types, "8_") ? number_named(types + 4, arch) : product.a;
    }
    return product;
}

static void read_slots(Desk *desk, const char *path, Product *product) {
    for (const char *line = strchr(desk_read(desk, path), '\n'); line && line[1];
         line = strchr(line + 1, '\n')) {
        unsigned fields[7];
        char *next = (char *)line + 2;
        for (size_t i = 0; i < COUNT_OF(fields); ++i) {
            fields[i] = (unsigned)strtoul(next + 1, &next, 10);
        }
        product->slots[product->slot_count++] =
            (Slot){line[1], fields[0], 32 * fields[1] + fields[2], fields[4], fields[5], fields[6]};
    }
}

static void expect_published(Desk *desk, const char *arch, const char *listed_as) {
    const char *list = arena_format(&desk->arena, "%s/instructions.csv", layouts);
    if (access(list, R_OK) != 0) {
        print_message("no layouts at %s\n", list);
        skip();
    }
    Product products[MAX_PRODUCTS];
    size_t count = 0;
    const char *key = arena_format(&desk->arena, "\n%s,", listed_as);
    for (const char *name = strstr(desk_read(desk, list), key); name; name = strstr(name, key)) {
        name += strlen(key);
        const char *opcode = arena_copy(&desk->arena, name, strcspn(name, ","));
        if (strcmp(arch, "gfx950") == 0 && strstr(opcode, "xf32")) {
            continue;
        }
        products[count] = product_named(desk, arch, opcode);
        read_slots(desk, arena_format(&desk->arena, "%s/%s/%s.csv", layouts, listed_as, opcode),
                   &products[count]);
        if (products[count++].sparse) { /* also with the second set of positions */
            products[count] = products[count - 1];
            products[count].modifiers = "abid:1";
            products[count].index_bit = 128 / products[count].a.bits;
            ++count;
        }
    }
    expect_products(desk, arch, products, count);
}

static void published_layouts(void **state) {
    expect_published(*state, "gfx908", "gfx908");
    expect_published(*state, "gfx90a", "gfx90a");
    expect_published(*state, "gfx942", "gfx942");
    expect_published(*state, "gfx950", "gfx942");
}

/* A lane holds runs of 16 bytes, or of 32 values where those are narrower than a byte. */
static void lay_out_dense(Product *product, char operand, unsigned bits) {
    const unsigned groups = 64 / product->side;
    const unsigned run = bits < 8 ? 32 : 128 / bits;
    for (unsigned index = 0; index < product->side; ++index) {
        for (unsigned k = 0; k < product->k; ++k) {
            product->slots[product->slot_count++] =
                (Slot){operand, k / run % groups * product->side + index,
                       (k / run / groups * run + k % run) * bits, .row = operand == 'A' ? index : k,
                       .column = operand == 'A' ? k : index};
        }
    }
}

static void lay_out_sparse(Product *product) {
    const unsigned run = product->k * product->side / 64;
    for (unsigned row = 0; row < product->side; ++row) {
        for (unsigned k = 0; k < product->k; k += 4) {
            const unsigned lane = k / run * product->side + row;
            product->slots[product->slot_count++] =
                (Slot){'A', lane, k % run / 2 * product->a.bits, 0, row, k};
            product->slots[product->slot_count++] = (Slot){'I', lane, k % run, 0, row, k};
        }
    }
}

static Product lay_out(Product product) {
    const unsigned groups = 64 / product.side;
    if (product.sparse) {
        lay_out_sparse(&product);
    } else {
        lay_out_dense(&product, 'A', product.a.bits);
    }
    lay_out_dense(&product, 'B', product.b.bits);
    for (unsigned i = 0; i < product.side * product.side; ++i) {
        const unsigned row = i / product.side;
        const unsigned column = i % product.side;
        product.slots[product.slot_count++] = (Slot){'D',
                                                     row / 4 % groups * product.side + column,
                                                     32 * (row / 4 / groups * 4 + row % 4),
                                                     0,
                                                     row,
                                                     column};
    }
    return product;
}

static void gfx950_doubles_k(void **state) {
    static const struct {
        const char *family, *types;
        unsigned k; /* of the 16x16 form */
    } forms[] = {
        {"mfma_f32", "f16", 32},        {"mfma_f32", "bf16", 32},
        {"mfma_i32", "i8", 64},         {"smfmac_f32", "f16", 64},
        {"smfmac_f32", "bf16", 64},     {"smfmac_i32", "i8", 128},
        {"smfmac_f32", "fp8_fp8", 128}, {"smfmac_f32", "fp8_bf8", 128},
        {"smfmac_f32", "bf8_fp8", 128}, {"smfmac_f32", "bf8_bf8", 128},
    };
    Desk *desk = *state;
    Product products[2 * COUNT_OF(forms)];
    for (size_t i = 0; i < COUNT_OF(products); ++i) {
        const unsigned side = 16U << i % 2;
        const char *opcode = arena_format(&desk->arena, "v_%s_%ux%ux%u_%s", forms[i / 2].family,
                                          side, side, forms[i / 2].k >> i % 2, forms[i / 2].types);
        products[i] = lay_out(product_named(desk, "gfx950", opcode));
    }
    expect_products(desk, "gfx950", products, COUNT_OF(products));
}

static void gfx950_mixes_small_formats(void **state) {
    static const char *const formats[] = {"fp8", "bf8", "fp6", "bf6", "fp4"};
    Desk *desk = *state;
    Product products[4 * 5 * 5];
    for (unsigned i = 0; i < COUNT_OF(products); ++i) {
        const unsigned a = i / 4 / 5;
        const unsigned b = i / 4 % 5;
        const bool scaled = i & 2;
        Product product =
            product_named(desk, "gfx950",
                          arena_format(&desk->arena, "v_mfma%s_f32_%s_f8f6f4",
                                       scaled ? "_scale" : "", i & 1 ? "32x32x64" : "16x16x128"));
        product.a = number_named(formats[a], "gfx950");
        product.b = number_named(formats[b], "gfx950");
        product.scaled = scaled;
        product.modifiers = arena_format(&desk->arena, "%s cbsz:%u blgp:%u",
                                         scaled ? "op_sel:[1,0,0] op_sel_hi:[0,1,0]" : "", a, b);
        products[i] = lay_out(product);
    }
    expect_products(desk, "gfx950", products, COUNT_OF(products));
}

/* The smallest f16 times one, sixteen times over. */
static void only_gfx90a_flushes_denormals(void **state) {
    static const char *const archs[] = {"gfx90a", "gfx942"};
    for (size_t i = 0; i < COUNT_OF(archs); ++i) {
        static float output[SNIPPET_BUFFER_BYTES / 4];
        Snippets snippets = {.arch = archs[i]};
        snippets_add(&snippets, "v_mov_b32 v4, 0x10001; v_mov_b32 v5, v4; v_mov_b32 v6, 0x3c003c00;"
                                "v_mov_b32 v7, v6; s_nop 1;"
                                "v_mfma_f32_16x16x16f16 v[8:11], v[4:5], v[6:7], 0; s_nop 15;"
                                "global_store_dword v1, v8, s[6:7]");
        snippets_load(&snippets, *state);
        assert_null(snippets_run(&snippets, 0, (SnippetRun){.output = output}));
        assert_true(output[0] == (i ? 0x1p-20F : 0));
        snippets_free(&snippets);
    }
}

/* clang gives D the register of a scale that has died. 128 ones of fp4, times 4 and times 2. */
static void a_result_may_replace_a_scale(void **state) {
    static float output[SNIPPET_BUFFER_BYTES / 4];
    Snippets snippets = {.arch = "gfx950"};
    snippets_add(&snippets, "v_mov_b32 v4, 0x22222222; v_mov_b32 v5, v4; v_mov_b32 v6, v4;"
                            "v_mov_b32 v7, v4; v_mov_b32 v8, 129; v_mov_b32 v9, 128; s_nop 3;"
                            "v_mfma_scale_f32_16x16x128_f8f6f4 v[8:11], v[4:7], v[4:7], 0, v8, v9 "
                            "op_sel_hi:[0,0,0] cbsz:4 blgp:4; s_nop 15; s_nop 15;"
                            "global_store_dword v1, v11, s[6:7]");
    snippets_load(&snippets, *state);
    assert_null(snippets_run(&snippets, 0, (SnippetRun){.output = output}));
    assert_true(output[0] == 1024);
    snippets_free(&snippets);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_layouts),
        cmocka_unit_test(gfx950_doubles_k),
        cmocka_unit_test(gfx950_mixes_small_formats),
        cmocka_unit_test(a_result_may_replace_a_scale),
        cmocka_unit_test(only_gfx90a_flushes_denormals),
    };
    layouts = count > 1 ? arguments[1] : layouts;
    return cmocka_run_group_tests(tests, desk_setup, desk_teardown);
}
