#include "search/neighbours.h"

#include "plan/plan.h"

#include <math.h>
#include <stdlib.h>

typedef struct Neighbours {
    Arena *arena;
    const Setting *asked;
    Neighbour *items;
    size_t count;
} Neighbours;

static double apart(double a, double b) {
    return fabs(log((a + 0.5) / (b + 0.5)));
}

/* Changing a later dimension counts for a little less: a shorter K tile keeps the tile of C. */
static void add(Neighbours *neighbours, Setting setting) {
    const Setting *asked = neighbours->asked;
    double distance = apart((double)setting.number, (double)asked->number);
    for (int d = 0; d < 3; ++d) {
        distance += apart(setting.dims[d], asked->dims[d]) * (d == CKRT_K ? 0.4 : 1);
    }
    setting.given = true;
    if (distance > 0) {
        const Neighbour neighbour = {setting, distance, neighbours->count};
        ARENA_PUSH(neighbours->arena, neighbours->items, neighbours->count, neighbour);
    }
}

/* A 0 in either list stands for the extent that was asked for. */
static void add_dims(Neighbours *neighbours, const int *sides, size_t side_count, const int *depths,
                     size_t depth_count) {
    for (size_t i = 0; i < side_count * side_count * depth_count; ++i) {
        Setting setting = {.dims = {sides[i % side_count], sides[i / side_count % side_count],
                                    depths[i / side_count / side_count]}};
        bool repeats = false;
        for (int d = 0; d < 3; ++d) {
            const int asked = neighbours->asked->dims[d];
            repeats |= asked != 0 && setting.dims[d] == asked;
            setting.dims[d] = setting.dims[d] ? setting.dims[d] : asked;
        }
        if (!repeats) {
            add(neighbours, setting);
        }
    }
}

static void add_numbers(Neighbours *neighbours, int first, int last, bool doubling) {
    for (int number = first; number <= last; number += doubling ? number : 1) {
        add(neighbours, (Setting){.number = number});
    }
}

static void add_values(Neighbours *neighbours, KeyId key) {
    static const int sides[] = {0, 256, 192, 128, 96, 64, 48, 32, 16};
    static const int depths[] = {0, 64, 32, 128, 16, 256, 8, 512};
    static const int counts[] = {0, 1, 2, 4, 8};
    enum { MOST_COUNT = 16 };
    const KeyInfo *info = key_info((int)key);
    if (key == KEY_TILE) {
        add_dims(neighbours, sides, COUNT_OF(sides), depths, COUNT_OF(depths));
    } else if (key == KEY_MMA) {
        for (size_t i = 0; i < instruction_count(); ++i) {
            const Instruction *mma = instruction_get(i);
            add(neighbours, (Setting){.dims = {mma->m, mma->n, mma->k}});
        }
    } else if (info->form == FORM_DIMS) {
        add_dims(neighbours, counts, COUNT_OF(counts), (const int[]){0}, 1);
    } else if (info->form == FORM_COUNT) {
        add_numbers(neighbours, 1, info->power_of_two ? (int)info->most : MOST_COUNT,
                    info->power_of_two);
    } else {
        int last = 1;
        while (info->form == FORM_CHOICE && info->choices[last + 1]) {
            ++last;
        }
        add_numbers(neighbours, 0, last, false);
    }
}

static int compare_neighbours(const void *left, const void *right) {
    const Neighbour *one = left;
    const Neighbour *other = right;
    if (one->distance != other->distance) {
        return one->distance < other->distance ? -1 : 1;
    }
    return (one->number > other->number) - (one->number < other->number);
}

const Neighbour *neighbours_of(Arena *arena, KeyId key, const Setting *asked, size_t *count) {
    Neighbours neighbours = {.arena = arena, .asked = asked};
    add_values(&neighbours, key);
    if (neighbours.items) {
        qsort(neighbours.items, neighbours.count, sizeof(Neighbour), compare_neighbours);
    }
    *count = neighbours.count;
    return neighbours.items;
}
