/* verify runs the planner's table, and users run the one in NAME.c. Whole structs are compared, so
 * a new member that is not emitted shows. */
#include "jit/hash.h"
#include "support.h"

#include GENERATED /* NOLINT(bugprone-suspicious-include): its table is static */

#include <string.h>

/* Variables of one type. Only GCC can leave out their padding. */
#if __has_builtin(__builtin_clear_padding)
#define assert_same(a, b)                           \
    do {                                            \
        __builtin_clear_padding(&(a));              \
        __builtin_clear_padding(&(b));              \
        assert_memory_equal(&(a), &(b), sizeof(a)); \
    } while (0)
#else
#define assert_same(a, b) ((void)(a), (void)(b), skip())
#endif

/* Either may be NULL. */
static void take_string(const char **planned, const char *emitted) {
    assert_string_equal(*planned ? *planned : "(none)", emitted ? emitted : "(none)");
    *planned = emitted;
}

static void take_fields(const ckrt_field **planned, const ckrt_field *emitted, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
        assert_memory_equal(&(*planned)[i], &emitted[i], sizeof *emitted);
    }
    *planned = emitted;
}

static void compare_launches(ckrt_launch_row planned, ckrt_launch_row emitted) {
    take_string(&planned.suffix, emitted.suffix);
    take_fields(&planned.fields, emitted.fields, emitted.field_count);
    assert_same(planned, emitted);
}

static void compare_kernels(ckrt_kernel planned, ckrt_kernel emitted) {
    assert_string_equal(planned.name, emitted.name);
    assert_int_equal(emitted.source_hash, ckrt_hash(emitted.source, strlen(emitted.source)));
    planned.name = emitted.name;
    planned.source = emitted.source;
    planned.source_hash = emitted.source_hash;
    take_fields(&planned.fields, emitted.fields, emitted.field_count);
    for (uint32_t i = 0; i < emitted.launch_count; ++i) {
        compare_launches(planned.launches[i], emitted.launches[i]);
    }
    planned.launches = emitted.launches;
    assert_same(planned, emitted);
}

static void compare_operands(ckrt_operand planned, ckrt_operand emitted) {
    assert_string_equal(planned.name, emitted.name);
    assert_string_equal(planned.ld_name, emitted.ld_name);
    planned.name = emitted.name;
    planned.ld_name = emitted.ld_name;
    assert_same(planned, emitted);
}

static void compare_picks(ckrt_pick planned, ckrt_pick emitted) {
    assert_same(planned, emitted);
}

static void compare_operations(const ckrt_operation *whole, ckrt_operation emitted) {
    ckrt_operation planned = *whole;
    assert_string_equal(planned.name, emitted.name);
    planned.name = emitted.name;
    planned.operands = emitted.operands;
    planned.kernels = emitted.kernels;
    planned.picks = emitted.picks;
    take_string(&planned.scalars_flag, emitted.scalars_flag);
    for (size_t i = 0; i < COUNT_OF(planned.needed_scalars); ++i) {
        take_string(&planned.needed_scalars[i], emitted.needed_scalars[i]);
    }
    assert_same(planned, emitted);
    for (uint32_t i = 0; i < whole->operand_count; ++i) {
        compare_operands(whole->operands[i], emitted.operands[i]);
    }
    for (uint32_t i = 0; i < whole->kernel_count; ++i) {
        assert_int_equal(whole->kernels[i], emitted.kernels[i]);
    }
    for (uint32_t i = 0; i < whole->pick_count; ++i) {
        compare_picks(whole->picks[i], emitted.picks[i]);
    }
}

static void the_emitted_table_is_the_planned_one(void **state) {
    (void)state;
    Arena arena = {0};
    Diagnostics diag = {.stream = stderr};
    Config *config = config_load(&arena, CONFIG, &diag);
    if (config->tuning_path) {
        config->tuning = tuning_load(&arena, config->tuning_path, &diag);
    }
    const ckrt_table *table = &plan_library(&arena, config, &diag)->table;
    assert_int_equal(diag.errors, 0);
    assert_int_equal(table->target_count, ckgen_table.target_count);
    assert_int_equal(table->operation_count, ckgen_table.operation_count);
    for (uint32_t t = 0; t < table->target_count; ++t) {
        const ckrt_target *planned = &table->targets[t];
        const ckrt_target *emitted = &ckgen_table.targets[t];
        assert_int_equal(planned->kernel_count, emitted->kernel_count);
        for (uint32_t i = 0; i < planned->kernel_count; ++i) {
            compare_kernels(planned->kernels[i], emitted->kernels[i]);
        }
        for (uint32_t i = 0; i < table->operation_count; ++i) {
            compare_operations(&planned->operations[i], emitted->operations[i]);
        }
    }
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_emitted_table_is_the_planned_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
