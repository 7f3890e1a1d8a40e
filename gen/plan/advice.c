/* Finds the nearest value that works, by planning each neighbour of a refused value. */
#include "plan/passes.h"
#include "plan/search.h"

#include <math.h>

typedef struct Nearest {
    const Request *request;
    KeyId key;
    Setting best;
    double distance;
} Nearest;

static bool works(const Request *request, KeyId key, Setting setting) {
    Spec spec = *request->spec;
    spec.keys[key] = setting;
    Request changed = *request;
    changed.spec = &spec;
    Arena scratch = {0};
    Pool pool = {0};
    const bool fits = pool_fill(&scratch, &changed, &pool, NULL);
    arena_free(&scratch);
    return fits;
}

static double apart(double a, double b) {
    return fabs(log((a + 0.5) / (b + 0.5)));
}

/* Changing a later dimension counts for a little less: a shorter step keeps the tile of C. */
static void consider(Nearest *nearest, Setting setting) {
    const Setting *asked = &nearest->request->spec->keys[nearest->key];
    double distance = apart((double)setting.number, (double)asked->number);
    for (int d = 0; d < 3; ++d) {
        distance += apart(setting.dims[d], asked->dims[d]) * (d == CKRT_K ? 0.4 : 1);
    }
    setting.given = true;
    if (distance < nearest->distance && works(nearest->request, nearest->key, setting)) {
        nearest->best = setting;
        nearest->distance = distance;
    }
}

static void consider_dims(Nearest *nearest, const int *sides, size_t side_count, const int *depths,
                          size_t depth_count) {
    for (size_t i = 0; i < side_count * side_count * depth_count; ++i) {
        consider(nearest,
                 (Setting){.dims = {sides[i % side_count], sides[i / side_count % side_count],
                                    depths[i / side_count / side_count]}});
    }
}

static void consider_numbers(Nearest *nearest, int first, int last) {
    for (int number = first; number <= last; ++number) {
        consider(nearest, (Setting){.number = number});
    }
}

static void consider_neighbours(Nearest *nearest) {
    static const int sides[] = {256, 192, 128, 96, 64, 48, 32, 16};
    static const int depths[] = {64, 32, 128, 16, 256, 8, 512};
    static const int counts[] = {1, 2, 4, 8};
    switch (nearest->key) {
    case KEY_TILE:
        consider_dims(nearest, sides, COUNT_OF(sides), depths, COUNT_OF(depths));
        break;
    case KEY_WAVES:
    case KEY_CLUSTER:
        consider_dims(nearest, counts, COUNT_OF(counts), (const int[]){0}, 1);
        break;
    case KEY_MMA:
        for (size_t i = 0; i < instruction_count(); ++i) {
            const Instruction *mma = instruction_get(i);
            consider(nearest, (Setting){.dims = {mma->m, mma->n, mma->k}});
        }
        break;
    case KEY_VECTOR_A:
    case KEY_VECTOR_B:
    case KEY_VECTOR_C:
    case KEY_STAGES:
    case KEY_SPLIT_K:
        consider_numbers(nearest, 1, CHUNK_BYTES);
        break;
    default: /* every other key has at least these two values */
        consider_numbers(nearest, 0, 1);
        break;
    }
}

static const char *change_of(Arena *arena, const Request *request, KeyId key) {
    if (!request->spec->keys[key].given) {
        return NULL;
    }
    Nearest nearest = {.request = request, .key = key, .distance = INFINITY};
    if (!works(request, key, (Setting){0}) && key != KEY_TILE) {
        return NULL; /* auto tries all that could help */
    }
    consider_neighbours(&nearest);
    if (!nearest.best.given && key == KEY_TILE) {
        return NULL;
    }
    return arena_format(arena, "%s = %s", key_name(key),
                        nearest.best.given ? key_spell(arena, key, &nearest.best) : "auto");
}

const char *advice_for(Arena *arena, const Request *request, KeyId refused) {
    const char *first = refused >= KEY_FIRST_KERNEL ? change_of(arena, request, refused) : NULL;
    for (KeyId key = KEY_FIRST_KERNEL; key < KEY_FALLBACK; ++key) {
        const char *other = key == refused ? NULL : change_of(arena, request, key);
        if (first && other) {
            return arena_format(arena, "%s works, and so does %s", first, other);
        }
        first = first ? first : other;
    }
    return first ? arena_format(arena, "%s works", first) : NULL;
}
