/* A K tile loads several units of a CU, and the busiest sets the pace. A workgroup that is alone on
 * its CU is also held up by its own order and by its loads' latency. runtime/dispatch/cost.c turns
 * these figures into the time of a launch. */
#include "model/cost.h"

#include "plan/store/store.h"

#include <math.h>

enum { L1_BYTES = 32768, THIN_ROWS = 64 };

/* The timings are of graphs in which no product follows another. Anywhere else, a second launch
 * also costs the host, and keeps the next product from starting early. */
enum { SECOND_LAUNCH = 700 };

/* The cycles for which a workgroup's K tile keeps each unit busy. */
typedef struct Units {
    double matrix, vector; /* These are of one wave, on its SIMD. */
    double lds, l1, l2;
} Units;

/* The busier of two units sets the pace, but one that is nearly as busy adds to it. */
static double busier(const Rates *rates, double a, double b) {
    const double most = a > b ? a : b;
    const double ratio = most > 0 ? (a + b - most) / most : 0;
    return most * (1 + rates->contention * ratio * ratio * ratio * ratio);
}

static bool is_thin(const Plan *plan) {
    return min_int(plan->choices.tile[CKRT_M], plan->choices.tile[CKRT_N]) < THIN_ROWS;
}

/* CUs that ask for the same lines at once are served together, which those of thin tiles and of a
 * split K seldom do. Waves that share a packed B meet in the L1, if a K tile fits there. */
static double l2_cycles(const Plan *plan, const Workload *work, const Rates *rates) {
    const double rate = is_thin(plan)
                            ? rates->l2_thin
                            : rates->l2 * (1 + plan_shares_tiles(&plan->choices) * rates->split);
    const double own = work->own_bytes;
    const double missed = fmin(1, rates->repeated * own / L1_BYTES);
    const bool grouped = plan->problem->scales[CKRT_B].place == SCALED_AS_WIDENED;
    const double scales = work->scale_lines * plan->tiling.waves * CACHE_LINE_BYTES *
                          (grouped ? rates->group_miss : rates->scale_miss);
    const double bytes = scales +
                         own * (1 + rates->cluster_n * (plan->choices.cluster[CKRT_N] > 1)) +
                         rates->received * work->received_bytes + missed * work->repeated_bytes;
    return bytes * rate / plan->target->l2_bytes_per_cycle;
}

static Units units_of(const Plan *plan, const Workload *work, const Rates *rates) {
    const int waves = plan->tiling.waves;
    double lds = work->written_bytes * rates->lds_write;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        lds += work->read_bytes[operand] *
               (plan_is_sparse(plan->problem, operand) ? rates->sparse_read : rates->lds_read);
    }
    return (Units){
        .matrix = work->matrix_cycles * rates->matrix,
        .vector = (work->vector + work->mmas) * rates->vector,
        .lds = waves * busier(rates, lds / (plan->target->lds_arrays * plan->target->lds_banks * 4),
                              work->written_words * rates->lds_path),
        .l1 = waves * (work->load_lines * rates->l1 + work->gathered_lines * rates->gather +
                       work->scale_loads * rates->scale_load),
        .l2 = l2_cycles(plan, work, rates),
    };
}

/* With so many of the workgroup's waves on a SIMD, and no wait. Traffic that hides behind the MMAs
 * still costs power, and so speed. */
static double throughput_cycles(const Units *units, double waves, const Rates *rates) {
    const double simd = waves * busier(rates, units->matrix, units->vector);
    return busier(rates, busier(rates, simd, units->lds), busier(rates, units->l1, units->l2)) +
           rates->exposed_vector * waves * units->vector + rates->exposed_lds * units->lds +
           rates->exposed_l2 * units->l2;
}

/* A wave issues in order, so it takes this long even with a SIMD to itself. */
static double wave_cycles(const Workload *work, const Units *units, const Rates *rates) {
    const double vector = (work->vector - work->drained_vector) * rates->issue;
    const double memory = work->memory * rates->issue;
    return busier(rates, units->matrix + rates->serial * vector + rates->serial_memory * memory,
                  vector + memory + work->mmas * rates->mma_issue) +
           work->scale_loads * rates->wave_scale + work->drained_vector * rates->vector +
           work->drains * rates->drain + work->hasty_reads * rates->read_latency +
           work->barriers * rates->wave_barrier + units->lds * rates->wave_lds +
           units->l2 * rates->wave_fetch;
}

/* The least time for an iteration in which no load comes late. */
static double lead_cycles(Lead lead, double latency, double iteration) {
    return lead.iterations ? (latency + lead.lost * iteration) / lead.iterations : 0;
}

/* A workgroup that is alone on its CU takes this long for a K tile. */
static double k_tile_latency(const Plan *plan, const Workload *work, const Units *units,
                             const Rates *rates) {
    Units unfetched = *units;
    unfetched.l2 = 0;
    const int waves = ceil_div(plan->tiling.waves, plan->target->simds);
    const double writing = plan->tiling.waves * work->written_words * rates->lds_path;
    const double bare_writing =
        work->write_cover < work->matrix_cycles ? fmax(0, writing - waves * work->write_cover) : 0;
    const double together = throughput_cycles(&unfetched, waves, rates);
    const double apart = wave_cycles(work, units, rates);
    const double nearness = fmin(together, apart) / fmax(together, apart);
    const double own =
        fmax(together, apart) +
        rates->interference * nearness * nearness * (apart - units->matrix) * (waves > 1) +
        bare_writing * rates->exposed_write + work->barriers * rates->barrier +
        work->round_trips * rates->copy_latency;
    const double queued = rates->queueing * units->l2;
    const double copying = is_thin(plan) ? rates->thin_latency : rates->copy_latency;
    const double loading = fmax(lead_cycles(work->scales, rates->load_latency + queued, own),
                                lead_cycles(work->packed, rates->packed_latency + queued, own));
    const double waiting = busier(rates, lead_cycles(work->copies, copying + queued, own), loading);
    return busier(rates, busier(rates, own, units->l2), waiting) + rates->exposed_l2 * units->l2;
}

static double c_elements(const Plan *plan) {
    return (double)plan->choices.tile[CKRT_M] * plan->choices.tile[CKRT_N] / plan->tiling.halves;
}

static double c_lines(const Plan *plan) {
    return c_elements(plan) * plan->problem->types[CKRT_C]->bits / 8 / CACHE_LINE_BYTES;
}

/* A wave writes each of C's cache lines in so many pieces. */
static double line_pieces(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const int row = output->path == STORE_PATH_DIRECT  ? plan->tiling.atom[output->inner]
                    : output->path == STORE_PATH_WHOLE ? plan->choices.tile[output->inner]
                                                       : output->cshuffle_tile[output->inner];
    return fmax(1, 8.0 * CACHE_LINE_BYTES / (row * plan->problem->types[CKRT_C]->bits));
}

/* This counts C, and the epilogue's operands that move as it does. */
static int matrices_of(const Problem *problem) {
    int count = 0;
    for (uint32_t i = CKRT_C; i < problem->operand_count; ++i) {
        count += problem->operands[i].form == CKRT_FORM_MATRIX;
    }
    return count;
}

/* This counts the lanes' accesses to C and to matrices beside it. TMA makes none, and a row that
 * leaves in sectors has only its two ends stored element by element. */
static double accesses_of(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const double each = c_elements(plan) / output->access;
    const double ends = (double)chunk_elements(plan->problem->types[CKRT_C]) * 2;
    const double of_c = output->path == STORE_PATH_TMA ? 0
                        : output->path == STORE_PATH_SECTORS
                            ? each * ends / output->cshuffle_tile[output->inner]
                            : each;
    const double preloaded = output->preloads_matrix * c_elements(plan) * 2 / CHUNK_BYTES;
    return of_c + preloaded + each * (matrices_of(plan->problem) - 1 - output->preloads_matrix);
}

/* The time to finish a tile and store it. */
static double store_cycles(const Plan *plan, const Rates *rates) {
    const Output *output = &plan->memory.output;
    const double line = output->path == STORE_PATH_TMA       ? rates->tma_store
                        : output->path == STORE_PATH_SECTORS ? rates->sector_store
                        : output->path == STORE_PATH_DIRECT  ? rates->direct_store
                                                             : rates->cshuffle_store;
    const double ops = c_elements(plan) * plan->tiling.halves *
                       (double)plan->problem->epilogue.count /
                       (plan->target->wave_lanes * plan->target->simds);
    return matrices_of(plan->problem) * c_lines(plan) * line *
               (1 + rates->narrow_store * (line_pieces(plan) - 1)) +
           accesses_of(plan) * rates->store_access + ops * rates->epilogue;
}

/* A wave that has a SIMD to itself waits for each of its subtiles. */
static double store_latency(const Plan *plan, const Rates *rates) {
    const Output *output = &plan->memory.output;
    return output->path == STORE_PATH_DIRECT
               ? 0
               : rates->lds_store + output->subtiles * rates->subtile +
                     store_late_strips(plan) * rates->late_strip;
}

static double wave_sum_cycles(const Plan *plan, const Rates *rates) {
    const int others = plan->choices.k_waves - 1;
    return others ? rates->wave_sum + others * registers_of_accumulators(plan) * rates->wave_partial
                  : 0;
}

/* The share of a store for which the matrix units wait. */
static double exposed_share(const Plan *plan, const Rates *rates) {
    const Output *output = &plan->memory.output;
    const double deferred = output->deferred ? (double)output->deferred / output->subtiles : 0;
    const bool drifts = plan->loop == LOOP_SPECIALISED && plan->memory.promotes &&
                        plan->tiling.waves > 2 * WGMMA_WARPS;
    return fmin(1, plan->tiling.pingpong_groups > 1 ? rates->pingpong_exposed
                   : drifts                         ? rates->drifting
                                                    : 1 - deferred + deferred * rates->deferred);
}

static uint32_t whole(double cycles) {
    return (uint32_t)fmin(cycles + 0.5, UINT32_MAX);
}

static void price_tile(const Plan *plan, const Workload *work, const Units *units,
                       const Rates *rates, ckrt_cost *cost) {
    const int *cluster = plan->choices.cluster;
    const double store = store_cycles(plan, rates);
    const double slow_store = store + store_latency(plan, rates) + wave_sum_cycles(plan, rates);
    const double exposed = exposed_share(plan, rates);
    const double fetches =
        rates->first_fetch + rates->prologue_fetch * max_int(0, work->copies.iterations - 1);
    const double start = plan_shares_tiles(&plan->choices) * rates->split_start +
                         (plan->entry.split.tile_counters > 0) * rates->ordered_start +
                         (plan->choices.grid == GRID_STREAMK) * rates->stream_start +
                         problem_has_groups(plan->problem) * rates->group_start;
    cost->tile_busy = whole(rates->tile_busy + exposed * store);
    cost->tile_latency = whole(rates->tile_latency + start + fetches * units->l2 +
                               rates->prologue_load * work->loads + exposed * slow_store);
    cost->round =
        whole(rates->round + (1 - exposed) * slow_store + rates->last_store * c_lines(plan) +
              rates->cluster_start * (cluster[CKRT_M] * cluster[CKRT_N] - 1) +
              rates->pingpong_start * (plan->tiling.pingpong_groups - 1));
}

/* The cycles for which 65536 elements keep one CU's share of the memory busy. */
static double memory_cycles(const Plan *plan, int operand) {
    const double bytes = plan->problem->types[operand]->bits / 8.0;
    return 0x1p16 * bytes * plan->target->cus / plan->target->dram_bytes_per_cycle;
}

static void price_launch(const Plan *plan, const Rates *rates, ckrt_cost *cost) {
    cost->launch = whole(rates->launch + (plan_realigns(plan) ? rates->realign : 0));
    cost->crowding = plan->entry.overlaps ? whole(rates->crowding) : 0;
    cost->cluster_crowding = plan->entry.overlaps ? whole(rates->cluster_crowding) : 0;
    cost->idle_gain = whole(0x1p16 * fmin(rates->idle_gain, 1));
    cost->unhidden = whole(0x1p16 * fmin(rates->unhidden, 1));
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        const bool short_rows =
            side->route != ROUTE_PACKED && side->copy.line_bytes <= CACHE_LINE_BYTES;
        /* A sparse operand has half of its values, and two bits of position for each. */
        const double stored = plan_is_sparse(plan->problem, operand)
                                  ? 0.5 + 1.0 / plan->problem->types[operand]->bits
                                  : 1;
        cost->memory[operand] = whole(memory_cycles(plan, operand) * stored * rates->memory *
                                      (1 + short_rows * rates->short_rows));
        cost->refetch[operand] = whole(memory_cycles(plan, operand) * stored *
                                       (operand == CKRT_A ? rates->refetch_a : rates->refetch_b));
    }
    cost->memory[CKRT_C] = whole(memory_cycles(plan, CKRT_C) * rates->memory_write *
                                 (1 + rates->narrow_write * (line_pieces(plan) - 1)) *
                                 matrices_of(plan->problem) / plan->tiling.halves);
}

static void price_reduction(const Plan *plan, const Rates *rates, ckrt_cost *cost) {
    const ckrt_split *split = &plan->entry.split;
    const bool cluster = plan_reduces_in_cluster(&plan->choices);
    const bool counts = split->tile_counters > 0;
    const double line = cluster  ? rates->cluster_partial
                        : counts ? rates->ordered_partial
                                 : rates->separate_partial;
    cost->partial_busy = whole(line * split->slot_bytes / CACHE_LINE_BYTES);
    const int *tile = plan->choices.tile;
    cost->k_tile_unshared = whole(
        rates->unshared * 0x1p-16 * tile[CKRT_K] *
        (tile[CKRT_M] * memory_cycles(plan, CKRT_A) + tile[CKRT_N] * memory_cycles(plan, CKRT_B)));
    cost->partial_sum = whole(rates->partial_sum);
    cost->reduction_latency = whole(cluster  ? rates->cluster_latency
                                    : counts ? rates->ordered_latency
                                             : rates->separate_latency);
}

ckrt_cost cost_of_workload(const Plan *plan, const Workload *work, const Rates *rates) {
    const Side *sides = plan->memory.sides;
    const double waves = (double)plan->tiling.waves / plan->target->simds;
    const Units units = units_of(plan, work, rates);
    const double busy = throughput_cycles(&units, waves, rates);
    const bool coupled = plan->problem->grouped && plan->choices.cluster[CKRT_M] > 1;
    const double order = 1 + (plan->choices.scheduler != SCHEDULER_INTRAWAVE) * rates->unpinned +
                         coupled * rates->group_cluster;
    const double latency = k_tile_latency(plan, work, &units, rates);
    const double waits = fmax(0, latency - busy) * fmin(rates->uncovered, 1) / plan->entry.resident;
    ckrt_cost cost = {.k_tile_busy =
                          whole(order * (busy + waits) + work->barriers * rates->barrier_busy),
                      .k_tile_latency = whole(order * latency)};
    if ((!sides[CKRT_A].mn_major || !sides[CKRT_B].mn_major) && !plan_realigns(plan)) {
        Units straddled = units;
        straddled.l2 *= 1 + rates->straddling;
        cost.k_tile_straddling = whole(throughput_cycles(&straddled, waves, rates) - busy);
        cost.line_k = (uint32_t)(CACHE_LINE_BYTES * 8 / slot_bits(plan->problem->types[CKRT_A]));
    }
    const double shared = work->own_bytes * rates->l2_shared / plan->target->l2_bytes_per_cycle;
    cost.k_tile_l2 = whole(shared);
    cost.k_tile_ragged = sides[CKRT_A].copy.stops_at_edge ? 0 : whole(shared * rates->ragged);
    cost.ragged_rows = whole(rates->ragged_rows);
    price_tile(plan, work, &units, rates, &cost);
    price_launch(plan, rates, &cost);
    if (plan_shares_tiles(&plan->choices)) {
        price_reduction(plan, rates, &cost);
    }
    return cost;
}

void plan_price(Plan *plan, const Schedule *loop) {
    const Workload work = workload_of(plan, loop);
    plan->entry.cost = cost_of_workload(plan, &work, rates_of(plan));
    if (plan->entry.overlaps && plan_shares_tiles(&plan->choices) &&
        plan_reduction(plan) == REDUCTION_SEPARATE) {
        plan->entry.cost.reduction_latency += SECOND_LAUNCH;
    }
}

void plan_cost(Plan *plan) {
    Schedule loop;
    model_loop(plan, &loop); /* The plan has been fitted, so its list is not too long. */
    plan_price(plan, &loop);
}
