/* The matrix instructions against three accounts of their layouts: the rules of AMD's guides, the
 * generator's maps, and what AMD's Matrix Instruction Calculator prints. */
#include "../hw/guide.h"
#include "hw/instructions.h"
#include "product.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PRODUCTS = 128 };

static const char *const amd_archs[] = {"gfx908", "gfx90a", "gfx942", "gfx950"};

static void read_slots(Fixture *fixture, const char *path, Product *product) {
    for (const char *line = strchr(fixture_read(fixture, path), '\n'); line && line[1];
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

/* Returns the new count. A sparse form is also tried with a second set of positions, if it has one.
 */
static size_t add_product(Product *products, size_t count, Product product) {
    assert_true(count + 2 <= MAX_PRODUCTS);
    products[count++] = product;
    const unsigned set_bits = product.side * product.k / 64;
    if (product.sparse && strstr(product.opcode, "swmmac")) {
        product.index_key = product.k == 32;
        product.index_bit = 16 * product.index_key;
        products[count++] = product;
    } else if (product.sparse && set_bits < 32) {
        product.modifiers = "abid:1";
        product.index_bit = set_bits;
        products[count++] = product;
    }
    return count;
}

static void expect_published(Fixture *fixture, const char *arch, const char *listed_as) {
    const char *layouts = getenv("CKGEN_LAYOUTS");
    if (!layouts || !*layouts) {
        print_message("CKGEN_LAYOUTS is not set; docs/testing.md says what it names\n");
        skip();
    }
    const char *list = arena_format(&fixture->arena, "%s/instructions.csv", layouts);
    Product products[MAX_PRODUCTS];
    size_t count = 0;
    const char *key = arena_format(&fixture->arena, "\n%s,", listed_as);
    for (const char *name = strstr(fixture_read(fixture, list), key); name;
         name = strstr(name, key)) {
        name += strlen(key);
        const char *opcode = arena_copy(&fixture->arena, name, strcspn(name, ","));
        if (strcmp(arch, "gfx950") == 0 && strstr(opcode, "xf32")) {
            continue;
        }
        Product product = product_named(fixture, arch, opcode);
        read_slots(fixture,
                   arena_format(&fixture->arena, "%s/%s/%s.csv", layouts, listed_as, opcode),
                   &product);
        count = add_product(products, count, product);
    }
    if (count == 0 && is_rdna(arch)) {
        print_message("CKGEN_LAYOUTS lists nothing for %s\n", arch);
        skip();
    }
    expect_products(fixture, arch, products, count);
}

static void published_layouts_of_rdna(void **state) {
    expect_published(*state, "gfx1100", "gfx1100");
    expect_published(*state, "gfx1201", "gfx1201");
}

static void published_layouts(void **state) {
    expect_published(*state, "gfx908", "gfx908");
    expect_published(*state, "gfx90a", "gfx90a");
    expect_published(*state, "gfx942", "gfx942");
    expect_published(*state, "gfx950", "gfx942");
}

/* `at` counts the kept values of a sparse A. A slot holds two of those, and has their positions
 * beside it, two bits each. */
static void add_slot(Product *product, char operand, GuidePlace place, unsigned block, Point at) {
    const Number number = operand == 'A' ? product->a : operand == 'B' ? product->b : product->d;
    const bool kept = operand == 'A' && product->sparse;
    const unsigned row = (unsigned)at.row;
    const unsigned column = (unsigned)at.column * (kept ? 2 : 1);
    if (!kept || at.column % 2 == 0) {
        product->slots[product->slot_count++] =
            (Slot){operand, place.lane, place.item * number.bits, block, row, column};
    }
    if (kept && at.column % 2 == 0) {
        product->slots[product->slot_count++] =
            (Slot){'I', place.lane, place.item * 2, 0, row, column};
    }
}

static Product lay_out_blocks(Product product, unsigned blocks) {
    const GuideShape shape = {product.side, product.k, blocks};
    const GuideShape kept = {product.side, product.k / (product.sparse ? 2 : 1), blocks};
    for (unsigned line = 0; line < blocks * shape.side; ++line) {
        const unsigned block = line / shape.side;
        const unsigned i = line % shape.side;
        for (unsigned k = 0; k < kept.k; ++k) {
            add_slot(&product, 'A', guide_input(kept, product.a.bits, block, i, k), block,
                     (Point){.row = (int)i, .column = (int)k});
        }
        for (unsigned k = 0; k < shape.k; ++k) {
            add_slot(&product, 'B', guide_input(shape, product.b.bits, block, i, k), block,
                     (Point){.row = (int)k, .column = (int)i});
        }
        for (unsigned j = 0; j < shape.side; ++j) {
            add_slot(&product, 'D', guide_output(shape, product.d.bits == 64, block, i, j), block,
                     (Point){.row = (int)i, .column = (int)j});
        }
    }
    return product;
}

static Product lay_out(Product product) {
    return lay_out_blocks(product, 1);
}

/* The forms of several blocks, which the generator does not use. From gfx942 on, an opcode names
 * its count of blocks. */
static void forms_of_several_blocks_follow_the_guides(void **state) {
    static const struct {
        const char *d, *type;
        unsigned k, targets;
    } families[] = {
        {"f32", "f32", 1, ~0U},
        {"f32", "f16", 4, ~0U},
        {"i32", "i8", 4, ~0U},
        {"f32", "bf16", 2, ON_GFX908 | ON_GFX90A},
        {"f32", "bf16_1k", 4, ON_GFX90A},
        {"f32", "bf16", 4, ON_GFX942 | ON_GFX950},
        {"f64", "f64", 4, ON_GFX90A | ON_GFX942 | ON_GFX950},
    };
    static const unsigned sides[] = {4, 16, 32};
    Fixture *fixture = *state;
    for (size_t t = 0; t < COUNT_OF(amd_archs); ++t) {
        const Target *target = target_find(amd_archs[t]);
        Product products[MAX_PRODUCTS];
        size_t count = 0;
        for (size_t i = 0; i < COUNT_OF(families) * COUNT_OF(sides); ++i) {
            const size_t f = i / COUNT_OF(sides);
            const unsigned side = sides[i % COUNT_OF(sides)];
            const bool f64 = strcmp(families[f].d, "f64") == 0;
            const unsigned blocks = f64 ? 4 : 64 / side;
            if ((families[f].targets & target->bit) && (!f64 || side == 4)) {
                const char *infix =
                    target->bit >= ON_GFX942 ? arena_format(&fixture->arena, "_%ub_", blocks) : "";
                const char *opcode =
                    arena_format(&fixture->arena, "v_mfma_%s_%ux%ux%u%s%s", families[f].d, side,
                                 side, families[f].k, infix, families[f].type);
                products[count++] =
                    lay_out_blocks(product_named(fixture, target->name, opcode), blocks);
            }
        }
        expect_products(fixture, target->name, products, count);
    }
}

static Product lay_out_as_generated(Product product, const Instruction *mma, unsigned lanes) {
    for (Role role = ROLE_A; role <= ROLE_D; ++role) {
        const Layout listed = instruction_map(mma, role);
        const Layout map = role == ROLE_B ? layout_transposed(listed) : listed;
        for (unsigned i = 0; i < lanes * (unsigned)digits_size(&map.element); ++i) {
            add_slot(
                &product, "ABD" [role], (GuidePlace) { i % lanes, i / lanes }, 0,
                layout_at(&map, (Point){.element = (int)(i / lanes), .lane = (int)(i % lanes)}));
        }
    }
    return product;
}

static Product product_of(Fixture *fixture, const char *arch, const Instruction *mma) {
    static const struct {
        const char *name;
        unsigned code;
    } formats[TYPE_COUNT] = {[TYPE_E4M3] = {"fp8", 0},
                             [TYPE_E5M2] = {"bf8", 1},
                             [TYPE_E2M3] = {"fp6", 2},
                             [TYPE_E3M2] = {"bf6", 3},
                             [TYPE_FP4] = {"fp4", 4}};
    Product product = product_named(fixture, arch, mma->name);
    if (mma->form == INSTRUCTION_SCALED) {
        product.a = number_named(formats[mma->a].name, arch);
        product.b = number_named(formats[mma->b].name, arch);
        product.modifiers = arena_format(&fixture->arena, "cbsz:%u blgp:%u", formats[mma->a].code,
                                         formats[mma->b].code);
    }
    return product;
}

/* tests/hw holds the same maps to the guides, element by element. */
static void the_generators_maps_give_right_products(void **state) {
    static const char *const archs[] = {"gfx908", "gfx90a",  "gfx942",
                                        "gfx950", "gfx1100", "gfx1201"};
    Fixture *fixture = *state;
    for (size_t t = 0; t < COUNT_OF(archs); ++t) {
        const unsigned lanes = is_rdna(archs[t]) ? 32 : 64;
        Product products[MAX_PRODUCTS];
        size_t count = 0;
        for (size_t i = 0; i < instruction_count(); ++i) {
            const Instruction *mma = instruction_get(i);
            if (instruction_on(mma, target_find(archs[t]))) {
                count = add_product(
                    products, count,
                    lay_out_as_generated(product_of(fixture, archs[t], mma), mma, lanes));
            }
        }
        expect_products(fixture, archs[t], products, count);
    }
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
    Fixture *fixture = *state;
    Product products[2 * COUNT_OF(forms)];
    for (size_t i = 0; i < COUNT_OF(products); ++i) {
        const unsigned side = 16U << i % 2;
        const char *opcode = arena_format(&fixture->arena, "v_%s_%ux%ux%u_%s", forms[i / 2].family,
                                          side, side, forms[i / 2].k >> i % 2, forms[i / 2].types);
        products[i] = lay_out(product_named(fixture, "gfx950", opcode));
    }
    expect_products(fixture, "gfx950", products, COUNT_OF(products));
}

static void gfx950_mixes_small_formats(void **state) {
    static const char *const formats[] = {"fp8", "bf8", "fp6", "bf6", "fp4"};
    Fixture *fixture = *state;
    Product products[4 * 5 * 5];
    for (unsigned i = 0; i < COUNT_OF(products); ++i) {
        const unsigned a = i / 4 / 5;
        const unsigned b = i / 4 % 5;
        const bool scaled = i & 2;
        Product product =
            product_named(fixture, "gfx950",
                          arena_format(&fixture->arena, "v_mfma%s_f32_%s_f8f6f4",
                                       scaled ? "_scale" : "", i & 1 ? "32x32x64" : "16x16x128"));
        product.a = number_named(formats[a], "gfx950");
        product.b = number_named(formats[b], "gfx950");
        product.scaled = scaled;
        product.modifiers = arena_format(&fixture->arena, "%s cbsz:%u blgp:%u",
                                         scaled ? "op_sel:[1,0,0] op_sel_hi:[0,1,0]" : "", a, b);
        products[i] = lay_out(product);
    }
    expect_products(fixture, "gfx950", products, COUNT_OF(products));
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

/* Lanes 0 to 15 hold `first` in their first dword of A or B, and `later` in their fifth. In the
 * forms of eight dwords, those belong to different groups of 32 products. All else is zero. */
#define FP8_OPERAND(reg, first, later)                                                            \
    "s_mov_b64 exec, 0xffff; v_mov_b32 v[" #reg "], " #first "; v_mov_b32 v[" #reg "+4], " #later \
    "; s_mov_b64 exec, -1;"
#define FP8_MFMA "v_mfma_f32_16x16x32_fp8_fp8 v[8:11], v[16:17], v[24:25], "
#define F8F6F4_OPERANDS "_f32_16x16x128_f8f6f4 v[8:11], v[16:23], v[24:31], 0"

/* In e4m3, 0x38 is 1, 0x78 is 256, 0x10 is 2^-5, 0x08 is 2^-6, and 0x1f is 15 x 2^-7. Read as
 * gfx942's, each is half that. */
static void gfx950_drops_small_fp8_products(void **state) {
    /* clang-format off */
    static const struct {
        const char *arch, *body;
        float expected;
    } sums[] = {
        {"gfx942", FP8_OPERAND(16, 0x0878, 0) FP8_OPERAND(24, 0x3838, 0) "s_nop 4;" FP8_MFMA "0", 64 + 0x1p-8F},
        {"gfx950", FP8_OPERAND(16, 0x0878, 0) FP8_OPERAND(24, 0x3838, 0) "s_nop 4;" FP8_MFMA "0", 256},
        {"gfx950", FP8_OPERAND(16, 0x8878, 0) FP8_OPERAND(24, 0x3838, 0) "s_nop 4;" FP8_MFMA "0", 256},
        {"gfx950", FP8_OPERAND(16, 0x1078, 0) FP8_OPERAND(24, 0x3838, 0) "s_nop 4;" FP8_MFMA "0", 256 + 0x1p-5F},
        {"gfx950", FP8_OPERAND(16, 0x781f, 0) FP8_OPERAND(24, 0x3838, 0) "s_nop 4;" FP8_MFMA "0", 256 + 0x3p-5F},
        /* The accumulator sets no precision, and another group's products set none. */
        {"gfx950", FP8_OPERAND(16, 0x08, 0) FP8_OPERAND(24, 0x08, 0) "s_nop 4;" FP8_MFMA "4.0", 4 + 0x1p-12F},
        {"gfx950", FP8_OPERAND(16, 0x78, 0x08) FP8_OPERAND(24, 0x38, 0x38) "s_nop 4; v_mfma" F8F6F4_OPERANDS, 256 + 0x1p-6F},
        {"gfx950", FP8_OPERAND(16, 0, 0x0878) FP8_OPERAND(24, 0, 0x3838) "s_nop 4; v_mfma" F8F6F4_OPERANDS, 256},
        {"gfx950", FP8_OPERAND(16, 0, 0x0878) FP8_OPERAND(24, 0, 0x3838) "v_mov_b32 v4, 128; s_nop 4;"
         "v_mfma_scale" F8F6F4_OPERANDS ", v4, v4 op_sel_hi:[0,0,0]", 1024},
        {"gfx950", FP8_OPERAND(16, 0x0878, 0) FP8_OPERAND(24, 0x3838, 0) "v_mov_b32 v4, 0x44444444; s_nop 4;"
         "v_smfmac_f32_16x16x64_fp8_fp8 v[8:11], v[16:17], v[24:27], v4", 256},
        /* 0x7c is e5m2's infinity, and 0x7f is NaN. */
        {"gfx950", FP8_OPERAND(16, 0x387c, 0) FP8_OPERAND(24, 0x3838, 0) "s_nop 4; v_mfma" F8F6F4_OPERANDS " cbsz:1", INFINITY},
        {"gfx950", FP8_OPERAND(16, 0x387f, 0) FP8_OPERAND(24, 0x3838, 0) "s_nop 4;" FP8_MFMA "0", NAN},
    };
    /* clang-format on */
    static float output[SNIPPET_BUFFER_BYTES / 4];
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(sums); ++i) {
        Snippets snippets = {.arch = sums[i].arch};
        snippets_add(&snippets,
                     arena_format(&fixture->arena,
                                  ".set i, 8; .rept 24; v_mov_b32 v[i], 0; .set i, i + 1; .endr;"
                                  "%s; s_nop 15; global_store_dword v1, v8, s[6:7]",
                                  sums[i].body));
        snippets_load(&snippets, fixture);
        for (int portable = 1; portable >= 0; --portable) {
            assert_hip(cksim_set("CKSIM_PORTABLE", portable ? "1" : "0"));
            assert_null(snippets_run(&snippets, 0, (SnippetRun){.output = output}));
            if (isnan(sums[i].expected) ? !isnan(output[0]) : output[0] != sums[i].expected) {
                fail_msg("%s\ngave %a, not %a", sums[i].body, output[0], sums[i].expected);
            }
        }
        snippets_free(&snippets);
    }
}

/* In workgroup i, row r of A holds only the byte 16 i + r. The portable code looks each up. */
static void every_fp8_byte_is_the_same_with_simd(void **state) {
    static const char *const archs[] = {"gfx942", "gfx950"};
    static const char *const types[] = {"fp8", "bf8"};
    static float outputs[2][SNIPPET_BUFFER_BYTES / 4];
    Fixture *fixture = *state;
    for (size_t i = 0; i < 4; ++i) {
        Snippets snippets = {.arch = archs[i / 2]};
        snippets_add(
            &snippets,
            arena_format(
                &fixture->arena,
                ".irp reg, 4, 5, 6, 7; v_mov_b32 v[\\reg], 0; .endr; s_mov_b64 exec, 0xffff;"
                "v_lshl_add_u32 v4, s2, 4, v0; v_mov_b32 v6, 0x38; s_mov_b64 exec, -1; s_nop 4;"
                "v_mfma_f32_16x16x32_%s_fp8 v[8:11], v[4:5], v[6:7], 0; s_nop 15;"
                "v_lshl_add_u32 v3, s2, 6, v0; v_lshlrev_b32 v3, 4, v3; global_store_dwordx4 v3, "
                "v[8:11], s[6:7]",
                types[i % 2]));
        snippets_load(&snippets, fixture);
        for (int portable = 1; portable >= 0; --portable) {
            assert_hip(cksim_set("CKSIM_PORTABLE", portable ? "1" : "0"));
            assert_null(snippets_run(&snippets, 0, (SnippetRun){16, .output = outputs[portable]}));
        }
        assert_memory_equal(outputs[0], outputs[1], sizeof outputs[0]);
        assert_true(outputs[0][1] > 0 && outputs[0][2] == 2 * outputs[0][1]);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_generators_maps_give_right_products),
        cmocka_unit_test(forms_of_several_blocks_follow_the_guides),
        cmocka_unit_test(published_layouts),
        cmocka_unit_test(published_layouts_of_rdna),
        cmocka_unit_test(gfx950_doubles_k),
        cmocka_unit_test(gfx950_mixes_small_formats),
        cmocka_unit_test(gfx950_drops_small_fp8_products),
        cmocka_unit_test(every_fp8_byte_is_the_same_with_simd),
        cmocka_unit_test(a_result_may_replace_a_scale),
        cmocka_unit_test(only_gfx90a_flushes_denormals),
    };
    return cmocka_run_group_tests(tests, fixture_setup, fixture_teardown);
}
