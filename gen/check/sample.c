#include "check/sample.h"

#include "check/random.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_TILES = 2, MOST_TILES = 8 };

typedef enum Place { FIRST, LAST, SEEDED } Place;

/* Along M and N, in the order in which they are taken. The passes complement each other. */
static const Place places[PASS_COUNT][MOST_TILES][2] = {
    [PASS_EXACT] = {{LAST, LAST},
                    {SEEDED, SEEDED},
                    {FIRST, FIRST},
                    {LAST, SEEDED},
                    {SEEDED, FIRST},
                    {SEEDED, SEEDED},
                    {SEEDED, SEEDED},
                    {SEEDED, SEEDED}},
    [PASS_RANDOM] = {{FIRST, LAST},
                     {LAST, FIRST},
                     {SEEDED, SEEDED},
                     {SEEDED, LAST},
                     {FIRST, SEEDED},
                     {SEEDED, SEEDED},
                     {SEEDED, SEEDED},
                     {SEEDED, SEEDED}},
};

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t count_tiles(const Plan *plan, const Shape *shape, int dim) {
    return (shape->extent[dim] + plan->entry.tile[dim] - 1) / plan->entry.tile[dim];
}

static Indices run_of(Arena *arena, int64_t first, int64_t count) {
    const Indices indices = {ARENA_NEW(arena, int64_t, (size_t)count), count};
    for (int64_t i = 0; i < count; ++i) {
        indices.items[i] = first + i;
    }
    return indices;
}

/* A seeded index in each stretch of `stride`; the two ends in the outer ones. */
static Indices spread(Arena *arena, int64_t extent, int64_t stride, uint64_t seed) {
    const Indices indices = run_of(arena, 0, (extent + stride - 1) / stride);
    for (int64_t i = 1; i < indices.count; ++i) {
        indices.items[i] =
            i + 1 == indices.count ? extent - 1 : i * stride + random_below(seed, i, stride);
    }
    return indices;
}

static double share_of(const Sample *sample, const Shape *shape) {
    const double all = (double)shape->extent[CKRT_M] * (double)shape->extent[CKRT_N];
    double compared = 0;
    for (size_t i = 0; i < sample->lattice_count; ++i) {
        const Indices *along = sample->lattices[i].along;
        compared += (double)along[CKRT_M].count * (double)along[CKRT_N].count;
    }
    return all > 0 ? compared / all : 1;
}

/* The longest stride, up to `wanted`, whose stretches never straddle two tiles. */
static int64_t fit_stride(int64_t tile, double wanted) {
    int64_t stride = (int64_t)fmax(1, fmin(ceil(wanted), (double)tile));
    while (tile % stride != 0) {
        --stride;
    }
    return stride;
}

Sample sample_lattice(Arena *arena, const Plan *plan, const Shape *shape, const Data *data,
                      double budget) {
    const int64_t *extent = shape->extent;
    Sample sample = {.lattices = ARENA_NEW(arena, Lattice, 1), .lattice_count = 1};
    /* A square lattice has the most elements for the inputs that it needs. */
    const double affordable = budget / fmax(1, (double)data->term_count);
    for (int dim = CKRT_M; dim <= CKRT_N; ++dim) {
        const double count = fmax(sqrt(affordable), affordable / fmax(1, (double)extent[1 - dim]));
        const bool all = (double)extent[CKRT_M] * (double)extent[CKRT_N] <= affordable;
        const int64_t stride =
            all ? 1 : fit_stride(plan->entry.tile[dim], (double)extent[dim] / count);
        sample.live[dim] = run_of(arena, 0, extent[dim]);
        sample.lattices->along[dim] =
            spread(arena, extent[dim], stride, random_at(data->seed, (uint64_t)dim));
    }
    sample.share = share_of(&sample, shape);
    return sample;
}

/* Loading an element takes the simulator about as long as 64 multiplications, and storing the tile
 * as long as one more step of 64. */
static double tile_cost(const Plan *plan, const Shape *shape) {
    const uint32_t *tile = plan->entry.tile;
    const double depth = (double)count_tiles(plan, shape, CKRT_K) * tile[CKRT_K] + 64;
    return depth * ((double)tile[CKRT_M] * tile[CKRT_N] + 64.0 * (tile[CKRT_M] + tile[CKRT_N]));
}

typedef struct Choice {
    TileIndex tiles[MOST_TILES];
    bool found[MOST_TILES];
    int count;
} Choice;

static uint32_t place_along(Place place, int64_t tiles, uint64_t seed, int index) {
    return (uint32_t)(place == FIRST  ? 0
                      : place == LAST ? tiles - 1
                                      : random_below(seed, index, tiles));
}

static Choice choose_tiles(const Plan *plan, const Shape *shape, const Data *data, int count) {
    Choice choice = {.count = count};
    for (int i = 0; i < count; ++i) {
        const Place *place = places[data->pass][i];
        choice.tiles[i] = (TileIndex){
            .m = place_along(place[CKRT_M], count_tiles(plan, shape, CKRT_M), data->seed, 2 * i),
            .n = place_along(place[CKRT_N], count_tiles(plan, shape, CKRT_N), data->seed,
                             2 * i + 1)};
    }
    return choice;
}

static bool feeds_choice(const Plan *plan, const ckrt_geometry *geometry, uint32_t workgroup,
                         Choice *choice) {
    bool feeds = false;
    Work work;
    for (uint32_t turn = 0; plan_work_at(plan, geometry, workgroup, turn, &work); ++turn) {
        for (int i = 0; i < choice->count; ++i) {
            if (choice->tiles[i].m == work.tile.m && choice->tiles[i].n == work.tile.n) {
                feeds = choice->found[i] = true;
            }
        }
    }
    return feeds;
}

static void add_tile(Arena *arena, const Plan *plan, const Shape *shape, TileIndex tile,
                     Sample *sample) {
    const int64_t index[2] = {tile.m, tile.n};
    Lattice lattice;
    for (int dim = CKRT_M; dim <= CKRT_N; ++dim) {
        const int64_t first = index[dim] * plan->entry.tile[dim];
        if (first >= shape->extent[dim]) {
            return;
        }
        lattice.along[dim] =
            run_of(arena, first, least(plan->entry.tile[dim], shape->extent[dim] - first));
    }
    for (size_t i = 0; i < sample->lattice_count; ++i) {
        const Indices *along = sample->lattices[i].along;
        if (along[CKRT_M].items[0] == lattice.along[CKRT_M].items[0] &&
            along[CKRT_N].items[0] == lattice.along[CKRT_N].items[0]) {
            return;
        }
    }
    ARENA_PUSH(arena, sample->lattices, sample->lattice_count, lattice);
}

static int compare_indices(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static Indices union_along(Arena *arena, const Plan *plan, const Sample *sample, int dim) {
    int64_t *items = ARENA_NEW(arena, int64_t, sample->lattice_count * plan->entry.tile[dim]);
    size_t total = 0;
    for (size_t i = 0; i < sample->lattice_count; ++i) {
        const Indices *indices = &sample->lattices[i].along[dim];
        for (int64_t j = 0; j < indices->count; ++j) {
            items[total++] = indices->items[j];
        }
    }
    qsort(items, total, sizeof *items, compare_indices);
    int64_t count = 0;
    for (size_t i = 0; i < total; ++i) {
        if (count == 0 || items[count - 1] != items[i]) {
            items[count++] = items[i];
        }
    }
    return (Indices){items, count};
}

static void add_workgroup(Arena *arena, const Plan *plan, const Shape *shape,
                          const ckrt_geometry *geometry, uint32_t workgroup, Sample *sample) {
    ARENA_PUSH(arena, sample->workgroups, sample->workgroup_count, workgroup);
    Work work;
    for (uint32_t turn = 0; plan_work_at(plan, geometry, workgroup, turn, &work); ++turn) {
        add_tile(arena, plan, shape, work.tile, sample);
    }
}

bool sample_tiles(Arena *arena, const Plan *plan, const Shape *shape, const Data *data,
                  double budget, uint32_t cus, Sample *sample) {
    const double tiles =
        (double)count_tiles(plan, shape, CKRT_M) * (double)count_tiles(plan, shape, CKRT_N);
    const double affordable = budget / tile_cost(plan, shape);
    if (tiles <= fmax(affordable, LEAST_TILES)) {
        *sample = sample_lattice(arena, plan, shape, data, INFINITY);
        return true;
    }
    const ckrt_size size = problem_size(plan->problem, shape->extent);
    const ckrt_geometry geometry = ckrt_cover(&plan->entry, &size, cus);
    const double turns = ceil(tiles / geometry.workgroups);
    Choice choice = choose_tiles(plan, shape, data,
                                 (int)fmin(fmax(affordable / turns, LEAST_TILES), MOST_TILES));
    *sample = (Sample){0};
    for (uint32_t workgroup = 0; workgroup < geometry.workgroups; ++workgroup) {
        if (feeds_choice(plan, &geometry, workgroup, &choice)) {
            add_workgroup(arena, plan, shape, &geometry, workgroup, sample);
        }
    }
    sample->live[CKRT_M] = union_along(arena, plan, sample, CKRT_M);
    sample->live[CKRT_N] = union_along(arena, plan, sample, CKRT_N);
    sample->share = share_of(sample, shape);
    for (int i = 0; i < choice.count; ++i) {
        if (!choice.found[i]) {
            return false;
        }
    }
    return true;
}
