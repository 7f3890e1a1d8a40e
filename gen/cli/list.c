/* What is supported, straight from the tables. */
#include "cli/cli.h"

#include "cli/lane_maps.h"
#include "cli/list_types.h"
#include "hw/instructions.h"

#include <string.h>

static void list_archs(Arena *arena, unsigned archs) {
    (void)arena;
    printf("%-8s %-7s %5s %4s %10s %10s  %s\n", "arch", "driver", "lanes", "CUs", "LDS bytes",
           "registers", "product");
    for (size_t i = 0; i < target_count(); ++i) {
        const Target *target = target_get(i);
        if (archs & target->bit) {
            printf("%-8s %-7s %5d %4d %10d %10d  %s\n", target->name,
                   target->dialect->cuda_driver ? "CUDA" : "HIP", target->wave_lanes, target->cus,
                   target->lds_bytes, target->wave_registers, target->product);
        }
    }
}

static void list_instruction(Arena *arena, const Instruction *instruction, int name_columns) {
    const char *n = instruction->family == FAMILY_WGMMA
                        ? arena_format(arena, "%d..%d", WGMMA_N_STEP, instruction->n)
                        : arena_format(arena, "%d", instruction->n);
    printf("%-*s %-13s %-8s %-8s %-4s %6d ", name_columns, instruction->name,
           arena_format(arena, "%dx%sx%d", instruction->m, n, instruction->k),
           type_get(instruction->a)->name, type_get(instruction->b)->name,
           type_get(instruction->d)->name, instruction->cycles);
    for (size_t i = 0; i < target_count(); ++i) {
        if (instruction_on(instruction, target_get(i))) {
            printf(" %s", target_get(i)->name);
        }
    }
    putchar('\n');
}

static void list_instructions(Arena *arena, unsigned archs) {
    int name_columns = 0;
    for (size_t i = 0; i < instruction_count(); ++i) {
        const int size = (int)strlen(instruction_get(i)->name);
        name_columns = size > name_columns ? size : name_columns;
    }
    printf("%-*s %-13s %-8s %-8s %-4s %6s  %s\n", name_columns, "instruction", "mma", "A", "B", "D",
           "cycles", "archs");
    for (size_t i = 0; i < instruction_count(); ++i) {
        if (archs & instruction_get(i)->targets) {
            list_instruction(arena, instruction_get(i), name_columns);
        }
    }
    puts("\n`ckgen list instructions NAME` prints an instruction's lane maps.");
}

static void list_key(Arena *arena, int word) {
    printf("  %-16s %s\n", key_info(word)->name, key_info(word)->help);
    printf("  %-16s values: %s\n", "", key_values(arena, word));
}

static void list_keys(Arena *arena, unsigned archs) {
    (void)archs;
    puts("[library]");
    printf("  %-16s %s\n", "name", "begins the name of every generated file and function");
    printf("  %-16s %s\n", "arch", "the chips to generate for; see `ckgen list archs`");
    printf("  %-16s %s\n", "tuning",
           "optional: a file from `ckgen tune`, from the config's folder");
    printf("  %-16s %s\n", "format", "optional: the version of the config's language, 1");
    puts("\n[gemm.NAME] and [defaults]: problem keys, whose alternatives make several operations");
    list_key(arena, WORD_TYPE);
    for (int key = 0; key < KEY_COUNT; ++key) {
        if (key == KEY_A_SCALE) {
            list_key(arena, WORD_SCALE);
        } else if (key == KEY_FIRST_KERNEL) {
            for (int word = WORD_SHAPES; word < WORD_FIRST_OF_LAYER; ++word) {
                list_key(arena, word);
            }
            puts("\nKernel keys, whose alternatives make several kernels; each defaults to auto");
        }
        list_key(arena, key);
    }
    puts("\n[moe.NAME]: a layer of experts, with the keys above for types, scales and kernels");
    for (int word = WORD_FIRST_OF_LAYER; word < WORD_COUNT; ++word) {
        list_key(arena, word);
    }
}

Status cli_list(const Invocation *invocation) {
    static const struct {
        const char *name;
        void (*print)(Arena *arena, unsigned archs);
    } lists[] = {{"archs", list_archs},
                 {"types", cli_list_types},
                 {"instructions", list_instructions},
                 {"keys", list_keys}};
    const unsigned archs = cli_arch_bits(invocation);
    if (invocation->diag->errors) {
        return STATUS_BAD_INPUT;
    }
    if (invocation->operand_count > 1) {
        if (strcmp(invocation->operands[0], "instructions") == 0) {
            return cli_list_lane_maps(invocation, invocation->operands[1], archs);
        }
        diag_error(invocation->diag, NOWHERE, "only `list instructions` takes a name, such as '%s'",
                   invocation->operands[1]);
        return STATUS_BAD_INPUT;
    }
    for (size_t i = 0; i < COUNT_OF(lists); ++i) {
        if (strcmp(lists[i].name, invocation->operands[0]) == 0) {
            lists[i].print(invocation->arena, archs);
            return STATUS_DONE;
        }
    }
    diag_error(invocation->diag, NOWHERE,
               "there is no list of '%s'; try archs, types, instructions or keys",
               invocation->operands[0]);
    return STATUS_BAD_INPUT;
}
