/* Every cell of these tables is the planner's answer for one config. */
#include "cli/list_types.h"

#include "base/text.h"
#include "search/support.h"

#include <string.h>

typedef struct Variant {
    const char *name;
    Sparse sparse;
} Variant;

static const Variant variants[] = {
    {"any scales or none", SPARSE_NONE},
    {"sparse a", SPARSE_A},
    {"sparse b", SPARSE_B},
};

enum { VARIANTS = COUNT_OF(variants), CELL_COLUMNS = 8, LIST_COLUMNS = 30 };

static Support support(int a, int b, const Variant *variant, const Target *target) {
    Spec spec = {0};
    spec.keys[KEY_A_TYPE] = (Setting){.given = true, .number = a};
    spec.keys[KEY_B_TYPE] = (Setting){.given = true, .number = b};
    spec.keys[KEY_SPARSE] = (Setting){.given = true, .number = variant->sparse};
    return support_of(&spec, target);
}

/* One for each arch. Empty where none of them takes the pair. */
static const char *cells_of(Arena *arena, int a, int b, const Variant *variant, unsigned archs) {
    Text cells = {0};
    bool any = false;
    for (size_t t = 0; t < target_count(); ++t) {
        if (archs & target_get(t)->bit) {
            const Support found = support(a, b, variant, target_get(t));
            /* Most pairs have some MMA type. Only for one type is that alone worth a row. */
            any |= found.accepted && (a == b || !found.compute);
            text_format(&cells, "%*s", CELL_COLUMNS,
                        !found.accepted ? "-"
                        : found.compute ? arena_format(arena, "as %s", found.compute->name)
                                        : "yes");
        }
    }
    const char *text = text_finish(&cells, arena);
    return any ? text : "";
}

static void print_archs(unsigned archs) {
    for (size_t t = 0; t < target_count(); ++t) {
        if (archs & target_get(t)->bit) {
            printf("%*s", CELL_COLUMNS, target_get(t)->name);
        }
    }
    putchar('\n');
}

/* The cells of every variant of every pair of types. */
typedef struct Table {
    const char *cells[VARIANTS][TYPE_COUNT][TYPE_COUNT];
} Table;

static void list_single_types(const Table *table, unsigned archs) {
    printf("%-9s %-*s", "type", LIST_COLUMNS, "with");
    print_archs(archs);
    for (int type = 0; type < TYPE_COUNT; ++type) {
        bool done[VARIANTS] = {false};
        for (size_t v = 0; v < VARIANTS; ++v) {
            const char *cells = table->cells[v][type][type];
            Text names = {0};
            for (size_t other = v; other < VARIANTS && *cells; ++other) {
                if (!done[other] && strcmp(table->cells[other][type][type], cells) == 0 &&
                    (variants[other].sparse == SPARSE_NONE) ==
                        (variants[v].sparse == SPARSE_NONE)) {
                    done[other] = true;
                    text_format(&names, "%s%s", names.size ? ", " : "", variants[other].name);
                }
            }
            if (names.size > 0) {
                printf("%-9s %-*s%s\n", type_get((TypeId)type)->name, LIST_COLUMNS,
                       text_string(&names), cells);
            }
            text_free(&names);
        }
    }
}

static bool are_mixed_alike(const Table *table, size_t one, size_t other) {
    for (int a = 0; a < TYPE_COUNT; ++a) {
        for (int b = 0; b < TYPE_COUNT; ++b) {
            if (a != b && strcmp(table->cells[one][a][b], table->cells[other][a][b]) != 0) {
                return false;
            }
        }
    }
    return true;
}

/* A row for each A, and each set of Bs that fare alike with it. */
static void list_pairs(const Table *table, size_t v) {
    for (int a = 0; a < TYPE_COUNT; ++a) {
        bool done[TYPE_COUNT] = {false};
        done[a] = true;
        for (int first = 0; first < TYPE_COUNT; ++first) {
            const char *cells = table->cells[v][a][first];
            Text names = {0};
            for (int b = first; b < TYPE_COUNT && *cells && !(done[first] && !names.size); ++b) {
                const char *name = type_get((TypeId)b)->name;
                if (!done[b] && strcmp(table->cells[v][a][b], cells) == 0 &&
                    names.size + strlen(name) < LIST_COLUMNS) {
                    done[b] = true;
                    text_format(&names, "%s%s", names.size ? " " : "", name);
                }
            }
            if (names.size > 0) {
                printf("%-9s %-*s%s\n", type_get((TypeId)a)->name, LIST_COLUMNS,
                       text_string(&names), cells);
            }
            text_free(&names);
        }
    }
}

static void list_mixed_types(const Table *table, unsigned archs) {
    bool done[VARIANTS] = {false};
    for (size_t v = 0; v < VARIANTS; ++v) {
        bool any = false;
        for (int pair = 0; pair < TYPE_COUNT * TYPE_COUNT; ++pair) {
            const int a = pair / TYPE_COUNT;
            any |= a != pair % TYPE_COUNT && *table->cells[v][a][pair % TYPE_COUNT];
        }
        if (done[v] || !any) {
            continue;
        }
        printf("\nTwo types, with %s", variants[v].name);
        for (size_t other = v + 1; other < VARIANTS; ++other) {
            if (are_mixed_alike(table, v, other)) {
                done[other] = true;
                printf(", %s", variants[other].name);
            }
        }
        printf("\n%-9s %-*s", "a_type", LIST_COLUMNS, "b_type");
        print_archs(archs);
        list_pairs(table, v);
    }
}

/* Unless archs were asked for, one stands for each family. */
static unsigned columns_of(unsigned archs) {
    unsigned families = 0;
    for (size_t t = 0; t < target_count(); ++t) {
        families |= target_get(t)->sibling ? 0 : (unsigned)target_get(t)->bit;
    }
    return archs == ~0U ? families : archs;
}

void cli_list_types(Arena *arena, unsigned asked) {
    const unsigned archs = columns_of(asked);
    Table *table = ARENA_NEW(arena, Table, 1);
    for (size_t v = 0; v < VARIANTS; ++v) {
        for (int a = 0; a < TYPE_COUNT; ++a) {
            for (int b = 0; b < TYPE_COUNT; ++b) {
                table->cells[v][a][b] = cells_of(arena, a, b, &variants[v], archs);
            }
        }
    }
    puts("Either operand may have any scales. With 2:4, they must hold for an instruction's K.\n"
         "\"as bf16\" means that the config needs compute_type = bf16.");
    puts(archs == asked ? ""
                        : "gfx1100 stands for every gfx11 chip, and gfx1201 for every gfx12.\n");
    list_single_types(table, archs);
    list_mixed_types(table, archs);
}
