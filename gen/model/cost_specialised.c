/* The cost of the ring, fitted to an H100: see docs/architecture.md. */
#include "model/cost.h"

#include <math.h>

enum {
    LDS_BYTES_PER_CYCLE = 150,
    /* From the L2 to one CU. CUs that ask for the same lines at once are served together, but
     * whether they do depends on where the launch has put them. */
    COPY_BYTES_PER_CYCLE = 50,
    SURE_COPY_BYTES_PER_CYCLE = 39,
    STORE_BYTES_PER_CYCLE = 31, /* from one CU, while all store at once */
    COPY_LATENCY_CYCLES = 1600,
    STREAM_LATENCY_CYCLES = 2500, /* while the memory is at its limit */
    START_CYCLES = 1500,
    CLUSTER_START_CYCLES = 50, /* for each of its workgroups */
    PINGPONG_CYCLES = 350,     /* more to start and end a launch */
    REALIGN_CYCLES = 4000,     /* for the kernel that copies first, besides its bytes */
    NEXT_TILE_CYCLES = 250,
    K_TILE_STALL_CYCLES = 40,
    PROMOTION_CYCLES = 150, /* to wait for products, and start the next ones */
    EPILOGUE_STEP_OPERATIONS = 8,
};
/* What these cost, beside a byte that is read from LDS, or one that the CU copies for itself. */
static const double LDS_WRITE_SHARE = 0.5, RECEIVED_SHARE = 0.32;
/* Traffic that hides behind the multiplies still costs power, and so speed. */
static const double UNHIDDEN_SHARE = 0.04;
/* A line that straddles two of the cache's is copied so much more slowly. */
static const double STRADDLING_FACTOR = 1.25;

/* Of a side, in one step. */
static double row_bytes(const Plan *plan, const Side *side) {
    return plan->choices.tile[CKRT_K] * side->k_bits / 8.0;
}

static int groups_of(const Plan *plan) {
    return plan->tiling.waves / WGMMA_WARPS;
}

static bool is_thin(const Plan *plan) {
    return min_int(plan->choices.tile[CKRT_M], plan->choices.tile[CKRT_N]) < 64;
}

/* That a workgroup asks for in a step. Some clusters along N proved slower than these bytes say. */
static double own_bytes(const Plan *plan) {
    const int *cluster = plan->choices.cluster;
    double bytes = 0;
    for (const Side *side = plan->memory.sides; side < plan->memory.sides + 2; ++side) {
        bytes += (double)side->halves * side->copy.box_lines *
                 max_int(side->copy.line_bytes, CACHE_LINE_BYTES / 2);
    }
    const bool wide = cluster[CKRT_N] > 2 || (cluster[CKRT_M] == 2 && cluster[CKRT_N] == 2);
    return bytes * (wide                                                      ? 1.25
                    : cluster[CKRT_N] > 1 && plan->tiling.pingpong_groups > 1 ? 1.1
                                                                              : 1);
}

double cost_copy_cycles(const Plan *plan) {
    const double own = own_bytes(plan);
    return (own + RECEIVED_SHARE * fmax(0, plan->memory.copied_bytes - own)) / COPY_BYTES_PER_CYCLE;
}

/* Each instruction reads both of its operands, and a sparse one's short lines more slowly. */
static double lds_cycles(const Plan *plan) {
    const Instruction *mma = &plan->choices.mma;
    const Side *sides = plan->memory.sides;
    const int first = plan_first(&plan->choices);
    const double bytes =
        mma->m * row_bytes(plan, &sides[first]) * (mma->form == INSTRUCTION_SPARSE ? 1.8 : 1) +
        mma->n * row_bytes(plan, &sides[1 - first]);
    const int instructions =
        groups_of(plan) * plan->tiling.atoms[CKRT_M] * plan->tiling.atoms[CKRT_N];
    return (instructions * bytes + LDS_WRITE_SHARE * plan->memory.copied_bytes) /
           LDS_BYTES_PER_CYCLE;
}

/* While a group of warps adds its products up, only other groups can keep the tensor cores busy. */
static double multiply_cycles(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const int promotions = plan->memory.promotes * tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] *
                           ceil_div(plan->choices.tile[CKRT_K], SCALE_BLOCK_SIDE);
    const double own =
        plan_multiply_cycles(plan) + promotions * (PROMOTION_CYCLES + plan->choices.mma.n);
    return fmax(fmax(plan_matrix_cycles(plan), own), lds_cycles(plan) + K_TILE_STALL_CYCLES);
}

static double k_tile_cycles(const Plan *plan) {
    const double copy = cost_copy_cycles(plan);
    const double hoped = fmax(multiply_cycles(plan), copy);
    const double feared = fmax(hoped, own_bytes(plan) / SURE_COPY_BYTES_PER_CYCLE);
    /* Neither the parts of a tile nor thin tiles share many lines. */
    const double risk = plan_shares_tiles(&plan->choices) || is_thin(plan) ? 1 : 0.33;
    return hoped + risk * (feared - hoped) + UNHIDDEN_SHARE * (lds_cycles(plan) + copy / 2);
}

/* A lone group of warps has one to each scheduler, which hides no latency. Narrow patches take many
 * turns. */
static double store_cycles(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const bool narrow =
        output->path == STORE_PATH_CSHUFFLE && output->cshuffle_tile[output->inner] < 32;
    return cost_store_cycles(plan) * (narrow ? 2 : 1) * (groups_of(plan) == 1 ? 1.12 : 1);
}

static double epilogue_cycles(const Plan *plan) {
    const int *tile = plan->choices.tile;
    const double operations = (double)tile[CKRT_M] * tile[CKRT_N] * EPILOGUE_STEP_OPERATIONS *
                              (double)plan->problem->epilogue.count;
    const double rate = plan->target->simds * plan->target->wave_lanes;
    return operations / rate * (groups_of(plan) == 1 ? 2 : 1);
}

/* The part of a tile's exit for which the tensor cores wait. */
static double exposed_cycles(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const double hidden = output->deferred ? 0.7 * output->deferred / output->turns
                          : plan->memory.promotes && groups_of(plan) > 2 ? 0.2
                                                                         : 0;
    const double path = store_cycles(plan) * (1 - hidden) + epilogue_cycles(plan);
    return NEXT_TILE_CYCLES + (plan->tiling.pingpong_groups > 1 ? 0 : path);
}

ckrt_cost cost_specialised(const Plan *plan) {
    const Choices *choices = &plan->choices;
    const bool pingpong_groups = plan->tiling.pingpong_groups > 1;
    const double step = multiply_cycles(plan);
    const double copy = cost_copy_cycles(plan);
    const double path = NEXT_TILE_CYCLES + store_cycles(plan) + epilogue_cycles(plan);
    const double exposed = exposed_cycles(plan);
    const double c_bytes = (double)choices->tile[CKRT_M] * choices->tile[CKRT_N] /
                           plan->tiling.halves * type_bytes(plan->problem->types[CKRT_C]);
    /* A stage is taken while it is filled, multiplied, and until the next multiply has started. */
    const double round_trip =
        (is_thin(plan) ? STREAM_LATENCY_CYCLES : COPY_LATENCY_CYCLES) + copy / 2 + 2 * step;
    const bool realigns = plan_realigns(plan);
    const bool along_k = !plan->memory.sides[CKRT_A].across || !plan->memory.sides[CKRT_B].across;
    return (ckrt_cost){
        .k_tile_busy = (uint32_t)k_tile_cycles(plan),
        .k_tile_latency = (uint32_t)(round_trip / choices->stages),
        .k_tile_straddling = (uint32_t)fmax(0, copy * STRADDLING_FACTOR - fmax(step, copy)),
        .line_k = along_k && !realigns
                      ? (uint32_t)(CACHE_LINE_BYTES / type_bytes(plan->problem->mma_types[CKRT_A]))
                      : 0,
        .tile_busy = (uint32_t)exposed,
        .tile_latency = (uint32_t)(pingpong_groups ? path / 4 : exposed),
        .launch =
            (uint32_t)(START_CYCLES + (realigns ? REALIGN_CYCLES : 0) + path - exposed +
                       c_bytes / STORE_BYTES_PER_CYCLE + (pingpong_groups ? PINGPONG_CYCLES : 0) +
                       CLUSTER_START_CYCLES * choices->cluster[CKRT_M] * choices->cluster[CKRT_N]),
    };
}
