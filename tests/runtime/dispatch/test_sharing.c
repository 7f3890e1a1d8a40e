/* Seeded properties of the four grids, and of the workspace that they need. */
#include "dispatch/select.h"
#include "dispatch/workspace.h"
#include "fixture.h"
#include "plan/plan.h"

static uint32_t draw(uint64_t *seed, uint32_t bound) {
    return (uint32_t)(random_next(seed) % bound);
}

static uint32_t draw_cus(uint64_t *seed) {
    static const uint32_t known[] = {1, 20, 38, 80, 228, 304};
    return draw(seed, 2) ? known[draw(seed, COUNT_OF(known))] : 1 + draw(seed, 320);
}

static ckrt_kernel draw_kernel(uint64_t *seed) {
    ckrt_kernel kernel = {.name = "drawn", .threads = 256, .cluster = {1, 1}};
    for (int dim = 0; dim < CKRT_DIMS; ++dim) {
        kernel.tile[dim] = 16 * (1 + draw(seed, 6));
    }
    if (draw(seed, 4) == 0) {
        kernel.cluster[CKRT_M] += draw(seed, 2);
        kernel.cluster[CKRT_N] += draw(seed, 2);
    }
    kernel.resident = 1 + draw(seed, 3);
    kernel.grid = (ckrt_grid)draw(seed, 4);
    kernel.split = (ckrt_split){.slot_bytes = 256};
    kernel.split.reduction = (ckrt_reduction)draw(seed, 3);
    kernel.split.splits = draw(seed, 3) == 0 ? 1 + draw(seed, 9) : 0;
    kernel.split.tile_counters = draw(seed, 5);
    kernel.cost = (ckrt_cost){100, 400, 300, 900, 50, .reduction_latency = 1000};
    kernel.cost.k_tile_busy += draw(seed, 400);
    kernel.cost.reduction_latency += draw(seed, 2000);
    return kernel;
}

static ckrt_size draw_size(uint64_t *seed) {
    ckrt_size size = {0};
    size.extent[CKRT_M] = 1 + draw(seed, 4U << draw(seed, 9));
    size.extent[CKRT_N] = 1 + draw(seed, 4U << draw(seed, 9));
    size.extent[CKRT_K] = draw(seed, 4U << draw(seed, 11));
    size.batch = draw(seed, 4);
    size.grouped = draw(seed, 4) == 0;
    size.splits = draw(seed, 6) == 0 ? 1 + draw(seed, 20) : 0;
    return size;
}

/* What the workgroups of one launch have done. Owners count tiles from 1. */
typedef struct Ledger {
    const ckrt_kernel *kernel;
    ckrt_geometry geometry;
    uint32_t along[2], batches;
    unsigned char *steps;       /* for each tile and step */
    uint32_t *parts, *arrivals; /* for each tile: those promised, and those seen */
    uint32_t *slot_owners, *counter_owners;
} Ledger;

static void enter_part(Ledger *ledger, const Work *work, uint32_t tile) {
    assert_true(work->part < work->parts);
    assert_true(work->shared < ckrt_shared_tiles(ledger->kernel, &ledger->geometry));
    uint32_t *owner = &ledger->counter_owners[work->shared];
    assert_true(*owner == 0 || *owner == tile + 1);
    *owner = tile + 1;
    const bool unordered = ledger->kernel->split.reduction == CKRT_REDUCE_UNORDERED;
    const uint32_t slot = unordered ? work->shared : work->first_slot + work->part;
    assert_true(slot < ckrt_slots(ledger->kernel, &ledger->geometry));
    assert_true(unordered || ledger->slot_owners[slot] == 0);
    ledger->slot_owners[slot] = tile + 1;
}

static void enter_work(Ledger *ledger, const Work *work) {
    const uint32_t *along = ledger->along;
    assert_true(work->tile.m < along[CKRT_M] && work->tile.n < along[CKRT_N] &&
                work->tile.batch < ledger->batches);
    assert_true(work->first_k_tile <= work->end_k_tile &&
                work->end_k_tile <= ledger->geometry.steps);
    const uint32_t tile =
        (work->tile.batch * along[CKRT_M] + work->tile.m) * along[CKRT_N] + work->tile.n;
    for (uint32_t step = work->first_k_tile; step < work->end_k_tile; ++step) {
        ++ledger->steps[(size_t)tile * ledger->geometry.steps + step];
    }
    assert_true(ledger->parts[tile] == 0 || ledger->parts[tile] == work->parts);
    ledger->parts[tile] = work->parts;
    ++ledger->arrivals[tile];
    if (work->parts > 1) {
        enter_part(ledger, work, tile);
    }
}

static void assert_covered_once(Arena *arena, const Plan *plan, const ckrt_size *size,
                                uint32_t cus) {
    const ckrt_kernel *kernel = &plan->entry;
    Ledger ledger = {.kernel = kernel, .geometry = ckrt_cover(kernel, size, cus)};
    const ckrt_geometry *geometry = &ledger.geometry;
    for (int dim = CKRT_M; dim <= CKRT_N; ++dim) {
        ledger.along[dim] = geometry->blocks[dim] * kernel->cluster[dim];
        assert_true((int64_t)ledger.along[dim] * kernel->tile[dim] >= size->extent[dim]);
    }
    assert_true((int64_t)geometry->steps * kernel->tile[CKRT_K] >= size->extent[CKRT_K]);
    ledger.batches = size->grouped || size->batch == 0 ? 1 : (uint32_t)size->batch;
    const size_t tiles = (size_t)ledger.along[CKRT_M] * ledger.along[CKRT_N] * ledger.batches;
    ledger.steps = ARENA_NEW(arena, unsigned char, tiles * geometry->steps);
    ledger.parts = ARENA_NEW(arena, uint32_t, tiles);
    ledger.arrivals = ARENA_NEW(arena, uint32_t, tiles);
    ledger.counter_owners = ARENA_NEW(arena, uint32_t, tiles);
    ledger.slot_owners = ARENA_NEW(arena, uint32_t, ckrt_slots(kernel, geometry));
    for (uint32_t workgroup = 0; workgroup < geometry->workgroups; ++workgroup) {
        Work work;
        uint32_t turn = 0;
        while (plan_work_at(plan, geometry, workgroup, turn, &work)) {
            enter_work(&ledger, &work);
            ++turn;
        }
        assert_true(turn > 0);
    }
    bool once = true;
    for (size_t i = 0; i < tiles * geometry->steps; ++i) {
        once = once && ledger.steps[i] == 1;
    }
    assert_true(once);
    assert_memory_equal(ledger.parts, ledger.arrivals, tiles * sizeof(uint32_t));
}

static void every_step_of_every_tile_is_taken_once(void **state) {
    (void)state;
    uint64_t seed = 11;
    int split[4] = {0};
    Arena arena = {0};
    for (int round = 0; round < 6000; ++round) {
        const ckrt_size size = draw_size(&seed);
        const Problem problem = {.grouped = size.grouped};
        Plan plan = {.problem = &problem, .entry = draw_kernel(&seed)};
        plan.target = target_get(draw(&seed, (uint32_t)target_count()));
        plan.choices.grid = (Grid)plan.entry.grid;
        plan.choices.raster = (Raster)draw(&seed, 2);
        const uint32_t cus = draw_cus(&seed);
        assert_covered_once(&arena, &plan, &size, cus);
        /* Dispatch passes over kernels on the strength of this. */
        const ckrt_spread spread = ckrt_tile(&plan.entry, &size);
        assert_true(ckrt_least_work(&plan.entry, &spread) <=
                    1.000001 * cus * ckrt_cycles(&plan.entry, &size, cus));
        const ckrt_geometry geometry = ckrt_cover(&plan.entry, &size, cus);
        split[plan.entry.grid] += geometry.whole != geometry.count;
        arena_reset(&arena);
    }
    arena_free(&arena);
    assert_true(split[CKRT_GRID_TILED] == 0 && split[CKRT_GRID_PERSISTENT] == 0);
    assert_true(split[CKRT_GRID_SPLITK] > 600 && split[CKRT_GRID_STREAMK] > 300);
}

static void groups_never_need_more_blocks_than_are_launched(void **state) {
    (void)state;
    uint64_t seed = 12;
    int tight = 0;
    for (int round = 0; round < 20000; ++round) {
        const ckrt_kernel kernel = draw_kernel(&seed);
        const uint32_t side = kernel.tile[CKRT_M] * kernel.cluster[CKRT_M];
        ckrt_size size = {.extent = {0, 1, 1}, .batch = 1 + draw(&seed, 6), .grouped = true};
        uint32_t blocks = 0;
        for (int64_t group = 0; group < size.batch; ++group) {
            const uint32_t rows = draw(&seed, 3) * side + draw(&seed, draw(&seed, 2) ? 2 : side);
            size.extent[CKRT_M] += rows;
            blocks += (rows + side - 1) / side;
        }
        const uint32_t launched = ckrt_cover(&kernel, &size, 8).blocks[CKRT_M];
        assert_true(blocks <= launched);
        tight += size.batch > 2 && blocks == launched;
    }
    assert_true(tight > 100);
}

static void deep_and_small_is_split_and_large_is_not(void **state) {
    (void)state;
    const ckrt_kernel kernel = {.threads = 256,
                                .tile = {32, 64, 64},
                                .resident = 2,
                                .grid = CKRT_GRID_SPLITK,
                                .cost = {200, 400, 300, 900, 100, .reduction_latency = 3000}};
    const ckrt_size deep = {.extent = {32, 512, 7168}};
    assert_in_range(ckrt_cover(&kernel, &deep, 304).splits, 16, 76);
    assert_in_range(ckrt_cover(&kernel, &deep, 20).splits, 2, 5);
    assert_int_equal(ckrt_cover(&kernel, &deep, 4).splits, 1);
    assert_int_equal(ckrt_cover(&kernel, &(ckrt_size){.extent = {32, 512, 128}}, 304).splits, 1);
    assert_int_equal(ckrt_cover(&kernel, &(ckrt_size){.extent = {8192, 512, 7168}}, 304).splits, 1);
}

static void stream_k_keeps_its_steps_within_31_bits(void **state) {
    (void)state;
    const ckrt_kernel kernel = {.tile = {16, 16, 16}, .resident = 1, .grid = CKRT_GRID_STREAMK};
    const ckrt_geometry geometry =
        ckrt_cover(&kernel, &(ckrt_size){.extent = {48, 16, INT64_C(16) << 30}}, 304);
    assert_true(geometry.whole == 3 && geometry.workgroups == 3);
}

static size_t needed_by_dispatch(const ckrt_target *target, const ckrt_operation *operation,
                                 const ckrt_size *size, uint32_t cus, uint64_t *seed) {
    ckrt_problem problem = toy_problem(size->extent[0], size->extent[1], size->extent[2]);
    problem.batch = size->batch + (size->batch == 0);
    problem.splits = size->splits;
    for (int i = CKRT_A; i <= CKRT_C; ++i) {
        problem.tensors[i].data = (const void *)(uintptr_t)(0x10000 + (2U << draw(seed, 4)));
        problem.tensors[i].ld = 8192;
        problem.tensors[i].stride = 1 << 30;
    }
    uint32_t picked = 0;
    assert_ok(ckrt_resolve(operation, &problem));
    assert_ok(ckrt_select(target, operation, &problem, cus, &picked));
    const ckrt_geometry geometry = ckrt_cover(&target->kernels[picked], size, cus);
    return ckrt_workspace_bytes(&target->kernels[picked], &geometry);
}

static void the_queries_cover_whatever_dispatch_picks(void **state) {
    static const uint32_t indices[] = {0, 1, 2, 3};
    ckrt_operation operation = ((Fixture *)*state)->toy.operations[TOY_GEMM];
    ckrt_kernel kernels[COUNT_OF(indices)];
    const ckrt_target target = {.arch = "drawn", .kernels = kernels};
    operation.kernels = indices;
    operation.kernel_count = COUNT_OF(indices);
    uint64_t seed = 13;
    int needy = 0;
    for (int round = 0; round < 20000; ++round) {
        bool grows = false;
        ckrt_size size = draw_size(&seed);
        for (size_t i = 0; i < COUNT_OF(kernels); ++i) {
            kernels[i] = draw_kernel(&seed);
            kernels[i].fallback = i == 0;
            kernels[i].access[draw(&seed, 3)].align_bytes = i == 0 ? 0 : 2U << draw(&seed, 4);
            grows |=
                kernels[i].grid == CKRT_GRID_SPLITK && ckrt_given_splits(&kernels[i], &size) > 1;
        }
        operation.grouped = size.grouped;
        const uint32_t cus = draw_cus(&seed);
        const size_t needed = needed_by_dispatch(&target, &operation, &size, cus, &seed);
        const size_t most = ckrt_most_workspace(&target, &operation, &size, cus);
        size_t bound = 0;
        size.extent[CKRT_M] = grows ? size.extent[CKRT_M] + draw(&seed, 100) : 0;
        assert_ok(ckrt_bound_workspace(&target, &operation, &size, cus, &bound));
        assert_true(needed <= most && most <= bound);
        needy += needed > 0;
        size.extent[CKRT_M] = 0;
        if (grows) {
            assert_refused(ckrt_bound_workspace(&target, &operation, &size, cus, &bound),
                           CKRT_BAD_ARGUMENT, "set m to the largest");
        }
    }
    assert_true(needy > 2000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_step_of_every_tile_is_taken_once),
        cmocka_unit_test(groups_never_need_more_blocks_than_are_launched),
        cmocka_unit_test(deep_and_small_is_split_and_large_is_not),
        cmocka_unit_test(stream_k_keeps_its_steps_within_31_bits),
        FIXTURE_TEST(the_queries_cover_whatever_dispatch_picks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
