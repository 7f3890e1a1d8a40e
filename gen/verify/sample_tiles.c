/* Chosen tiles of a launch that is too large to simulate. */
#include "base/random.h"
#include "plan/launches.h"
#include "verify/sample.h"

#include <math.h>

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

/* Loading an element takes the simulator about as long as 64 multiplications, and storing the tile
 * as long as 64 more of K, and as much again for each op of the epilogue. */
double sample_tile_cost(const Plan *plan, int64_t depth) {
    const uint32_t *tile = plan->entry.tile;
    const double work_k =
        (double)round_up(depth, tile[CKRT_K]) + 64.0 * (double)(1 + plan->problem->epilogue.count);
    return work_k * ((double)tile[CKRT_M] * tile[CKRT_N] + 64.0 * (tile[CKRT_M] + tile[CKRT_N]));
}

/* A tile that some running workgroup works on. */
typedef struct Visit {
    Work work;
    uint32_t parts_run;
} Visit;

typedef struct Chooser {
    Arena *arena;
    const Plan *plan;
    const ckrt_geometry *geometry;
    const Data *data;
    int64_t tiles[2]; /* that hold some of C: in all batches or groups along M, and along N */
    TileIndex chosen[MOST_TILES];
    int chosen_count;
    Visit *visits;
    size_t visit_count;
} Chooser;

static int64_t plane_tiles(const Chooser *chooser, int64_t plane) {
    const Data *data = chooser->data;
    return divide_up(case_rows(data->test, data->problem, plane),
                     chooser->plan->entry.tile[CKRT_M]);
}

/* Its count of rows is 0 for a tile that lies outside C. */
static Region region_of(const Chooser *chooser, TileIndex tile) {
    const Data *data = chooser->data;
    const uint32_t *size = chooser->plan->entry.tile;
    const int64_t width = size[CKRT_N] / (data->problem->gated ? 2 : 1);
    Region region = {.plane = tile.batch, .first[CKRT_N] = tile.n * width};
    int64_t m = tile.m;
    for (; data->problem->grouped && region.plane + 1 < case_planes(data->test) &&
           m >= plane_tiles(chooser, region.plane);
         ++region.plane) {
        m -= plane_tiles(chooser, region.plane);
        region.first[CKRT_M] += case_rows(data->test, data->problem, region.plane);
    }
    const int64_t rows = case_rows(data->test, data->problem, region.plane) - m * size[CKRT_M];
    region.first[CKRT_M] += m * size[CKRT_M];
    region.count[CKRT_N] = least(width, data->tensors[CKRT_C].columns - region.first[CKRT_N]);
    region.count[CKRT_M] = rows > 0 && region.count[CKRT_N] > 0 ? least(size[CKRT_M], rows) : 0;
    return region;
}

static int64_t place_along(Place place, int64_t tiles, uint64_t seed, int index) {
    return place == FIRST ? 0 : place == LAST ? tiles - 1 : random_below(seed, index, tiles);
}

static void choose_tiles(Chooser *chooser, int count) {
    const Data *data = chooser->data;
    const int64_t batch_tiles = data->problem->grouped ? INT64_MAX : plane_tiles(chooser, 0);
    for (int i = 0; i < count; ++i) {
        const Place *place = places[data->pass][i];
        const int64_t m = place_along(place[CKRT_M], chooser->tiles[CKRT_M], data->seed, 2 * i);
        const int64_t n = place_along(place[CKRT_N], chooser->tiles[CKRT_N], data->seed, 2 * i + 1);
        chooser->chosen[chooser->chosen_count++] =
            (TileIndex){.m = (uint32_t)(m % batch_tiles),
                        .n = (uint32_t)n,
                        .batch = (uint32_t)(m / batch_tiles)};
    }
}

static bool same_tile(TileIndex a, TileIndex b) {
    return a.m == b.m && a.n == b.n && a.batch == b.batch;
}

static bool feeds_choice(const Chooser *chooser, uint32_t workgroup) {
    Work work;
    for (uint32_t iteration = 0;
         plan_work_at(chooser->plan, chooser->geometry, workgroup, iteration, &work); ++iteration) {
        for (int i = 0; i < chooser->chosen_count; ++i) {
            if (same_tile(chooser->chosen[i], work.tile)) {
                return true;
            }
        }
    }
    return false;
}

static Visit *find_visit(const Chooser *chooser, TileIndex tile) {
    for (size_t i = 0; i < chooser->visit_count; ++i) {
        if (same_tile(chooser->visits[i].work.tile, tile)) {
            return &chooser->visits[i];
        }
    }
    return NULL;
}

static void visit_tiles(Chooser *chooser, uint32_t workgroup) {
    Work work;
    for (uint32_t iteration = 0;
         plan_work_at(chooser->plan, chooser->geometry, workgroup, iteration, &work); ++iteration) {
        Visit *visit = find_visit(chooser, work.tile);
        if (visit) {
            ++visit->parts_run;
        } else {
            ARENA_PUSH(chooser->arena, chooser->visits, chooser->visit_count, (Visit){work, 1});
        }
    }
}

/* A tile with a split that does not run is never finished, and C stays as it was there. */
static void add_visit(const Chooser *chooser, const Visit *visit, Sample *sample) {
    Arena *arena = chooser->arena;
    const uint32_t sum_workgroups = plan_sum_launch(&chooser->plan->entry).workgroups.times;
    const Region region = region_of(chooser, visit->work.tile);
    if (region.count[CKRT_M] == 0) {
        return;
    }
    ARENA_PUSH(arena, sample->touched, sample->touched_count, region);
    if (visit->parts_run < visit->work.parts) {
        return;
    }
    for (uint32_t i = 0; visit->work.parts > 1 && i < sum_workgroups; ++i) {
        ARENA_PUSH(arena, sample->sums.workgroups, sample->sums.count,
                   (uint64_t)visit->work.shared * sum_workgroups + i);
    }
    Lattice lattice = {.plane = region.plane};
    for (int dim = CKRT_M; dim <= CKRT_N; ++dim) {
        Indices *along = &lattice.along[dim];
        along->items = ARENA_NEW(arena, int64_t, (size_t)region.count[dim]);
        for (; along->count < region.count[dim]; ++along->count) {
            along->items[along->count] = region.first[dim] + along->count;
        }
    }
    ARENA_PUSH(arena, sample->written, sample->written_count, region);
    ARENA_PUSH(arena, sample->lattices, sample->lattice_count, lattice);
    sample->share += (double)region.count[CKRT_M] * (double)region.count[CKRT_N];
}

static bool run_choice(Chooser *chooser, Sample *sample) {
    for (uint32_t workgroup = 0; workgroup < chooser->geometry->workgroups; ++workgroup) {
        if (feeds_choice(chooser, workgroup)) {
            ARENA_PUSH(chooser->arena, sample->main.workgroups, sample->main.count, workgroup);
            visit_tiles(chooser, workgroup);
        }
    }
    for (size_t i = 0; i < chooser->visit_count; ++i) {
        add_visit(chooser, &chooser->visits[i], sample);
    }
    for (int i = 0; i < chooser->chosen_count; ++i) {
        const Visit *visit = find_visit(chooser, chooser->chosen[i]);
        if (!visit || visit->parts_run != visit->work.parts) {
            return false;
        }
    }
    return true;
}

bool sample_tiles(Arena *arena, const Plan *plan, const ckrt_geometry *geometry, const Data *data,
                  double budget, Sample *sample) {
    const int64_t *extent = data->test->shape.extent;
    Chooser chooser = {.arena = arena, .plan = plan, .geometry = geometry, .data = data};
    double elements = 0;
    int64_t depth = 0;
    for (int64_t plane = 0; plane < case_planes(data->test); ++plane) {
        chooser.tiles[CKRT_M] += plane_tiles(&chooser, plane);
        depth = greatest(depth, case_depth(data->test, data->problem, plane));
        elements += (double)case_rows(data->test, data->problem, plane) *
                    (double)data->tensors[CKRT_C].columns;
    }
    chooser.tiles[CKRT_N] = divide_up(extent[CKRT_N], plan->entry.tile[CKRT_N]);
    const double tiles = (double)chooser.tiles[CKRT_M] * (double)chooser.tiles[CKRT_N];
    const double affordable = budget / sample_tile_cost(plan, depth);
    if (tiles <= fmax(affordable, LEAST_TILES)) {
        *sample = sample_lattice(arena, plan, data, INFINITY);
        return true;
    }
    const double iterations = ceil(tiles / geometry->workgroups);
    choose_tiles(
        &chooser,
        (int)fmin(fmax(affordable / iterations, iterations > 1 ? 1 : LEAST_TILES), MOST_TILES));
    *sample = (Sample){.partial = true};
    const bool whole = run_choice(&chooser, sample);
    sample->share /= elements;
    return whole;
}
