/* What a launch is modelled to cost, in cycles. */
#include "dispatch/cost.h"

/* Processors convert a signed count in one instruction. */
static double count_of(uint64_t count) {
    return (double)(int64_t)ckrt_min(count, INT64_MAX);
}

/* The busiest CU runs `workgroups`, each of so many K tiles and tiles. It is bound either by its
 * throughput, or by the latency of each round of them. */
static inline double busiest_cu(const ckrt_kernel *kernel, const ckrt_spread *spread,
                                uint64_t workgroups, double steps, double tiles) {
    const ckrt_cost *cost = &kernel->cost;
    const uint64_t rounds = ckrt_ceil_div(workgroups, kernel->resident);
    const double busy =
        count_of(workgroups) * (steps * spread->k_tile_busy + tiles * cost->tile_busy);
    const double latency =
        count_of(rounds) * (steps * cost->k_tile_latency + tiles * cost->tile_latency);
    return busy > latency ? busy : latency;
}

/* The slower of two things sets the pace, and some of the other fails to hide behind it. */
static double overlapped(const ckrt_cost *cost, double one, double other) {
    const double unhidden = cost->unhidden * 0x1p-16;
    return one > other ? one + unhidden * other : other + unhidden * one;
}

/* The host does not know the groups' rows, and takes each row to fall in any group alike. This
 * gives how many then have some, by the first terms of the series of exp. */
static double groups_with_rows(const ckrt_size *size) {
    const double mean = (double)size->extent[CKRT_M] / (double)size->batch;
    return (double)size->batch * (1 - 1 / (1 + mean * (1 + mean * (0.5 + mean / 6))));
}

/* Each such group leaves half of its last block empty, or more if that is its only one. */
static double used_share(const ckrt_kernel *kernel, const ckrt_size *size, double groups,
                         const ckrt_spread *spread) {
    const double side = (double)kernel->tile[CKRT_M] * ckrt_cluster(kernel, CKRT_M);
    const double blocks = (double)size->extent[CKRT_M] / side + groups / 2;
    const double share = (blocks > groups ? blocks : groups) / count_of(spread->blocks[CKRT_M]);
    return share < 1 ? share : 1;
}

static uint64_t count_used(const ckrt_spread *spread, uint64_t count) {
    return spread->used == 1 || count == 0 ? count
                                           : 1 + (uint64_t)(count_of(count - 1) * spread->used);
}

static double l2_cycles(const ckrt_kernel *kernel, const ckrt_size *size,
                        const ckrt_spread *spread) {
    const ckrt_cost *cost = &kernel->cost;
    const uint64_t rows =
        spread->blocks[CKRT_M] * kernel->tile[CKRT_M] * ckrt_cluster(kernel, CKRT_M);
    const double outside = count_of(rows - (uint64_t)size->extent[CKRT_M]);
    const double ragged = outside < cost->ragged_rows ? outside / cost->ragged_rows : 1;
    return count_of(spread->count) * spread->used * ckrt_cluster_size(kernel) *
           count_of(spread->steps) * (cost->k_tile_l2 + ragged * cost->k_tile_ragged);
}

void ckrt_weigh(const ckrt_kernel *kernel, const ckrt_size *size, ckrt_spread *spread) {
    const ckrt_cost *cost = &kernel->cost;
    const bool has_groups = size->grouped && size->batch > 1 && spread->count > 0;
    const double planes = has_groups ? groups_with_rows(size) : (double)size->batch;
    spread->used = has_groups ? used_share(kernel, size, planes, spread) : 1;
    const bool straddles = cost->line_k && ((uint64_t)size->extent[CKRT_K] & (cost->line_k - 1));
    spread->k_tile_busy = (double)cost->k_tile_busy + (straddles ? cost->k_tile_straddling : 0);
    spread->memory_cycles = (double)size->extent[CKRT_M] * (double)size->extent[CKRT_N] *
                            (size->batch > 1 && !size->grouped ? (double)size->batch : 1) *
                            cost->memory[CKRT_C] * 0x1p-16;
    spread->l2_cycles = l2_cycles(kernel, size, spread);
    spread->realign_cycles = 0;
    for (unsigned input = CKRT_A; input <= CKRT_B; ++input) {
        const bool batched =
            size->batch > 1 && !size->grouped_k && !(size->grouped && input == CKRT_A);
        const double elements = (double)size->extent[input] * (double)size->extent[CKRT_K] *
                                (batched ? planes : 1) * 0x1p-16;
        const double read = elements * cost->memory[input];
        /* Each block of a grouped problem has the B of its own group. */
        const double readers = count_of(spread->blocks[CKRT_B - input]) *
                               (size->grouped && batched ? spread->used / planes : 1);
        spread->memory_cycles +=
            read + (readers > 1 ? elements * (readers - 1) * cost->refetch[input] : 0);
        spread->realign_cycles += kernel->access[input].realigned_bytes ? 2 * read : 0;
    }
}

/* Adds what does not depend on the work of one CU. */
static double whole_launch(const ckrt_cost *cost, double own, const ckrt_spread *spread,
                           uint32_t cus) {
    const double fetching = spread->l2_cycles / cus;
    return cost->launch + spread->realign_cycles / cus +
           overlapped(cost, own > fetching ? own : fetching, spread->memory_cycles / cus);
}

/* Each CU writes `written` partials. A kernel of its own reads them back on all CUs at once; with
 * `ordered`, one workgroup reads all the `parts` of a tile. */
static double reduction_cycles(const ckrt_kernel *kernel, double written, double parts) {
    const ckrt_cost *cost = &kernel->cost;
    const double read = kernel->split.reduction == CKRT_REDUCE_ORDERED ? parts : written;
    return cost->reduction_latency + (written + read) * cost->partial_busy +
           parts * cost->partial_sum;
}

/* The work of the busiest CU, for the whole blocks or for the shares of the others. */
typedef struct ckrt_load {
    uint64_t per_cu;
    double steps, tiles; /* for each of those */
} ckrt_load;

static ckrt_load shared_load(const ckrt_kernel *kernel, const ckrt_spread *spread,
                             uint32_t usable) {
    const uint64_t blocks = spread->count - spread->whole;
    if (spread->shares == 0) {
        return (ckrt_load){0};
    }
    return (ckrt_load){
        .per_cu = ckrt_ceil_div(
            ckrt_times(count_used(spread, spread->shares), ckrt_cluster_size(kernel)), usable),
        .steps = count_of(ckrt_ceil_div(ckrt_times(blocks, spread->steps), spread->shares)),
        .tiles = kernel->grid == CKRT_GRID_STREAMK && spread->shares % blocks != 0 ? 2 : 1,
    };
}

/* With a single row of blocks, no two workgroups read the same B anyway. */
static double shared_cycles(const ckrt_kernel *kernel, const ckrt_spread *spread,
                            const ckrt_load *load) {
    const double own = busiest_cu(kernel, spread, load->per_cu, load->steps, load->tiles);
    const double unshared =
        load->tiles > 1 && spread->blocks[CKRT_M] > 1
            ? count_of(load->per_cu) * load->steps * kernel->cost.k_tile_unshared
            : 0;
    return own > unshared ? own : unshared;
}

double ckrt_spread_cycles(const ckrt_kernel *kernel, const ckrt_spread *spread, uint32_t cus) {
    const ckrt_cost *cost = &kernel->cost;
    const uint64_t size = ckrt_cluster_size(kernel);
    const uint64_t cluster = size * (ckrt_reduces_in_cluster(kernel) ? spread->splits : 1);
    const uint32_t usable = ckrt_usable_cus(kernel, cus, cluster);
    const double steps = count_of(spread->steps);
    const uint64_t whole =
        ckrt_ceil_div(ckrt_times(count_used(spread, spread->whole), size), usable);
    const ckrt_load shared = shared_load(kernel, spread, usable);
    const double done = count_of(spread->whole) * steps + count_of(spread->shares) * shared.steps;
    const double room = count_of(whole) * steps + count_of(shared.per_cu) * shared.steps;
    const double idle = 1 - done * spread->used * count_of(size) / (room * cus);
    const double own =
        (busiest_cu(kernel, spread, whole, steps, 1) + shared_cycles(kernel, spread, &shared)) *
        (1 - idle * cost->idle_gain * 0x1p-16);
    const bool repeats = kernel->grid == CKRT_GRID_PERSISTENT || kernel->grid == CKRT_GRID_STREAMK;
    const double rounds =
        repeats ? 1 : count_of(ckrt_ceil_div(whole + shared.per_cu, kernel->resident));
    double cycles = whole_launch(cost, own, spread, cus) + rounds * cost->round;
    /* A launch that leaves half of the device free lets the next one get ready there. */
    const bool sums_after = spread->shares > 0 && !ckrt_reduces_in_cluster(kernel);
    const double workgroups = (count_of(spread->whole) + count_of(spread->shares)) * count_of(size);
    if (kernel->overlaps && (sums_after || 2 * workgroups > (double)usable * kernel->resident)) {
        cycles += cost->crowding + cost->cluster_crowding * count_of(cluster);
    }
    if (spread->shares > 0) {
        const double parts = count_of(spread->shares) / count_of(spread->count - spread->whole);
        cycles += reduction_cycles(kernel, count_of(shared.per_cu) * shared.tiles,
                                   parts + shared.tiles - 1);
    }
    return cycles;
}

/* However the tiles are shared out, each keeps some CU busy. */
double ckrt_least_work(const ckrt_kernel *kernel, const ckrt_spread *spread) {
    const ckrt_cost *cost = &kernel->cost;
    return count_of(spread->count - (spread->used < 1)) * spread->used * ckrt_cluster_size(kernel) *
           (count_of(spread->steps) * cost->k_tile_busy + cost->tile_busy);
}
