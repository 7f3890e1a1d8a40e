#include "cli/lane_maps.h"

#include "base/suggest.h"
#include "hw/instructions.h"

#include <strings.h>

enum { ROLES = ROLE_D + 1, MOST_RUNS_SHOWN = 4, MOST_EXTENT = 512, CELL_COLUMNS = 30 };

static const char *const axes[ROLES][2] = {{"m", "k"}, {"k", "n"}, {"m", "n"}};

static void add_terms(Text *text, const Digits *digits, const char *index, Axis axis) {
    int divisor = 1;
    for (int i = 0; i < digits->count; divisor *= digits->digits[i++].size) {
        const Digit *digit = &digits->digits[i];
        const int step = digit->axis == axis ? digit->step : 0;
        if (step == 0) {
            continue;
        }
        text_format(text, "%s%s", text->size ? " + " : "", index);
        if (divisor > 1) {
            text_format(text, " / %d", divisor);
        }
        if (i + 1 < digits->count) {
            text_format(text, " %% %d", digit->size);
        }
        if (step > 1) {
            text_format(text, " * %d", step);
        }
    }
}

static const char *formula(Arena *arena, const Layout *map, Axis axis) {
    Text text = {0};
    add_terms(&text, &map->lane, "lane", axis);
    add_terms(&text, &map->element, "e", axis);
    return text.size ? text_finish(&text, arena) : "0";
}

/* The rows or the columns that a lane has: "0-3", "1,9" or "0-1,8-9,...,248-249". */
static const char *spell_runs(Arena *arena, const Layout *map, int lane, Axis axis) {
    bool held[MOST_EXTENT + 1] = {false};
    for (int e = 0; e < digits_size(&map->element); ++e) {
        held[layout_at(map, (Point){.element = e, .lane = lane}).at[axis]] = true;
    }
    const char **runs = NULL;
    size_t count = 0;
    for (int first = 0, last = 0; first < MOST_EXTENT; first = ++last) {
        while (held[first] && held[last + 1]) {
            ++last;
        }
        if (held[first]) {
            ARENA_PUSH(arena, runs, count,
                       last > first ? arena_format(arena, "%d-%d", first, last)
                                    : arena_format(arena, "%d", first));
        }
    }
    if (count > MOST_RUNS_SHOWN) {
        return arena_format(arena, "%s,%s,...,%s", runs[0], runs[1], runs[count - 1]);
    }
    Text text = {0};
    for (size_t i = 0; i < count; ++i) {
        text_format(&text, "%s%s", i ? "," : "", runs[i]);
    }
    return text_finish(&text, arena);
}

static void print_table(Arena *arena, const Layout *maps) {
    for (int lane = -1; lane < digits_size(&maps[ROLE_D].lane); ++lane) {
        printf("  %4s", lane < 0 ? "lane" : arena_format(arena, "%d", lane));
        for (Role role = ROLE_A; role <= ROLE_D; ++role) {
            const Layout *map = &maps[role];
            if (map->lane.count > 0) {
                printf("  %-*s", role == ROLE_D ? 0 : CELL_COLUMNS,
                       arena_format(
                           arena, "%c[%s][%s]", "ABD"[role],
                           lane < 0 ? axes[role][0] : spell_runs(arena, map, lane, AXIS_ROW),
                           lane < 0 ? axes[role][1] : spell_runs(arena, map, lane, AXIS_COLUMN)));
            }
        }
        putchar('\n');
    }
}

static void print_instruction(Arena *arena, const Instruction *instruction) {
    const TypeId types[ROLES] = {instruction->a, instruction->b, instruction->d};
    Layout maps[ROLES];
    printf("%s, %dx%dx%d, on", instruction->name, instruction->m, instruction->n, instruction->k);
    for (size_t i = 0; i < target_count(); ++i) {
        if (instruction_on(instruction, target_get(i))) {
            printf(" %s", target_get(i)->name);
        }
    }
    puts("\nElement e of a lane, counted from the lowest bits of its first register, is at:");
    for (Role role = ROLE_A; role <= ROLE_D; ++role) {
        const Layout *map = &maps[role];
        const Layout listed = instruction_map(instruction, role);
        maps[role] = role == ROLE_B ? layout_transposed(listed) : listed;
        printf("  %c, %s: ", "ABD"[role], type_get(types[role])->name);
        if (map->lane.count == 0) {
            puts("read from LDS, and held by no lane");
        } else {
            printf("%s = %s; %s = %s; e < %d\n", axes[role][0], formula(arena, map, AXIS_ROW),
                   axes[role][1], formula(arena, map, AXIS_COLUMN), digits_size(&map->element));
        }
    }
    if (instruction->family == FAMILY_WGMMA) {
        printf("Warp w of the %d adds %d * w to m. A narrower N has the first N / 2 elements.\n",
               WGMMA_WARPS, instruction->m / WGMMA_WARPS);
        printf("%s", instruction->maps[ROLE_A] ? "A may also be read from LDS, as B is.\n" : "");
    } else if (instruction->form == INSTRUCTION_SPARSE) {
        puts("A is 2:4 sparse, and its k counts only the values that are kept.");
    }
    putchar('\n');
    print_table(arena, maps);
}

Status cli_list_lane_maps(const Invocation *invocation, const char *name, unsigned archs) {
    Suggestion suggestion = {.word = name};
    bool known = false;
    size_t shown = 0;
    for (size_t i = 0; i < instruction_count(); ++i) {
        const Instruction *instruction = instruction_get(i);
        const bool named = strcasecmp(instruction->name, name) == 0;
        known |= named;
        suggest_consider(&suggestion, instruction->name);
        if (named && (instruction->targets & archs)) {
            fputs(shown++ ? "\n" : "", stdout);
            print_instruction(invocation->arena, instruction);
        }
    }
    if (shown > 0) {
        return STATUS_DONE;
    }
    if (known) {
        diag_error(invocation->diag, NOWHERE, "%s is not on %s", name, invocation->arch);
    } else {
        diag_error(invocation->diag, NOWHERE, "there is no instruction '%s'%s", name,
                   suggestion.nearest
                       ? arena_format(invocation->arena, "; did you mean '%s'?", suggestion.nearest)
                       : "");
    }
    diag_note(invocation->diag, NOWHERE, "`ckgen list instructions` shows each, with its archs");
    return STATUS_BAD_INPUT;
}
