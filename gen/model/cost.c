/* What the two loops' costs have in common. */
#include "model/cost.h"

#include <math.h>

enum {
    SECTOR_BYTES = 32,
};

double cost_lds_rate(const Target *target) {
    return target->lds_banks * 4.0;
}

double cost_reads(const Plan *plan, int operand) {
    const Reader *reader = &plan->memory.sides[operand].reader;
    return (double)plan->tiling.atoms[operand] * plan->tiling.k_blocks *
           digits_size(&reader->reads);
}

double cost_loads(const Plan *plan, int operand) {
    const Side *side = &plan->memory.sides[operand];
    if (side->route == ROUTE_PACKED) {
        return cost_reads(plan, operand) * side->reader.bytes / CHUNK_BYTES;
    }
    return (double)side->halves * side->copy.pieces * side->copy.depth;
}

/* A line shorter than a cache line fetches that more than once. Waves that share a packed B's
 * columns each load them, and mostly meet in the L1. */
double cost_fetch_cycles(const Plan *plan) {
    double bytes = 0;
    for (const Side *side = plan->memory.sides; side < plan->memory.sides + 2; ++side) {
        const Copy *copy = &side->copy;
        const double waste = side->route == ROUTE_PACKED
                                 ? sqrt(plan->choices.waves[CKRT_M])
                                 : fmax(1.0, (double)CACHE_LINE_BYTES / copy->line_bytes);
        bytes += (double)side->halves * copy->lines * copy->line_bytes * waste /
                 max_int(copy->sharers, 1);
    }
    return bytes / plan->target->l2_bytes_per_cycle;
}

/* C, and those that move as it does. */
static int matrices_of(const Problem *problem) {
    int count = 0;
    for (uint32_t i = CKRT_C; i < problem->operand_count; ++i) {
        count += problem->operands[i].form == CKRT_FORM_MATRIX;
    }
    return count;
}

double cost_store_cycles(const Plan *plan) {
    const Output *output = &plan->memory.output;
    const double accumulators = (double)plan->choices.tile[CKRT_M] * plan->choices.tile[CKRT_N];
    const double element_bytes = type_bytes(plan->problem->types[CKRT_C]);
    const double bytes = accumulators / plan->tiling.halves * element_bytes;
    const double lds = cost_lds_rate(plan->target);
    if (output->path == STORE_PATH_TMA) {
        return (output->store_warps > 1 ? 5.2 : 5) * bytes / lds;
    }
    if (output->path == STORE_PATH_SECTORS) {
        /* A warp takes as long over a short row as over one of 256 bytes. */
        const double row_bytes = output->cshuffle_tile[output->inner] * element_bytes;
        const double waste = element_bytes == 2 ? 1 : fmax(1, 256 / row_bytes);
        return fmax(9 * bytes * waste / lds, matrices_of(plan->problem) > 1 ? accumulators / 2 : 0);
    }
    const double lanes = bytes / (output->run * element_bytes);
    if (plan->loop == LOOP_SPECIALISED &&
        plan->choices.vector[CKRT_C] * element_bytes < CHUNK_BYTES) {
        return accumulators; /* An H100 is slow to write part of a sector. */
    }
    if (output->path != STORE_PATH_DIRECT) {
        return 2 * accumulators * type_bytes(plan->problem->accumulator) / lds +
               fmax(bytes / SECTOR_BYTES / 2, lanes / ADDRESSES_PER_CYCLE / 2);
    }
    return matrices_of(plan->problem) * fmax(bytes / SECTOR_BYTES * 2, lanes / ADDRESSES_PER_CYCLE);
}

double cost_rework_cycles(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const int *tile = plan->choices.tile;
    double operations = 0;
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        const double elements = (double)tile[operand] * tile[CKRT_K];
        if (side->lds_type != plan->problem->mma_types[operand]) {
            operations += 2 * elements * plan->choices.waves[1 - operand];
        } else if (side->lds_type != plan->problem->types[operand]) {
            operations += 4 * elements;
        }
        operations += side->across != side->lds_across ? elements : 0;
        operations += plan_prescales(plan) ? 1.4 * elements * plan->choices.waves[1 - operand] : 0;
    }
    if (plan->memory.promotes) {
        operations += (double)tile[CKRT_M] * tile[CKRT_N] *
                      (plan->loop == LOOP_SPECIALISED ? ceil_div(tile[CKRT_K], SCALE_BLOCK_SIDE)
                                                      : tiling->k_blocks);
    }
    return operations / (plan->target->simds * (plan->target->wave_lanes == 64 ? 16 : 32));
}

/* Counters are cleared before the kernel starts, which holds it up for longer than a sum that may
 * overlap its end. */
static void cost_reduction(Plan *plan) {
    enum { PARTIAL_BYTES_PER_CYCLE = 17, OVERLAPPED_SUM_CYCLES = 2300 };
    const Target *target = plan->target;
    const bool overlapped_sum =
        target->overlaps_launches && plan->choices.reduction == REDUCTION_SEPARATE;
    plan->entry.cost.partial_busy = plan->entry.split.slot_bytes / PARTIAL_BYTES_PER_CYCLE;
    plan->entry.cost.reduction_latency =
        overlapped_sum ? OVERLAPPED_SUM_CYCLES : 4 * (uint32_t)target->load_latency_cycles;
}

/* Parts go from CU to CU, with no launch between. */
static void cost_cluster_reduction(Plan *plan) {
    enum { PARTIAL_BYTES_PER_CYCLE = 35, CLUSTER_REDUCTION_CYCLES = 300 };
    plan->entry.cost.partial_busy = plan->entry.split.slot_bytes / PARTIAL_BYTES_PER_CYCLE;
    plan->entry.cost.reduction_latency = CLUSTER_REDUCTION_CYCLES;
}

void plan_cost(Plan *plan) {
    const Target *target = plan->target;
    ckrt_cost *cost = &plan->entry.cost;
    const bool mfma = plan->choices.mma.family == FAMILY_MFMA;
    *cost = (mfma                             ? cost_mfma
             : plan->loop == LOOP_SPECIALISED ? cost_specialised
                                              : cost_mma_sync)(plan);
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const int bits =
            plan->problem->types[operand]->bits / (plan_is_sparse(plan->problem, operand) ? 2 : 1);
        /* An H100's memory streams faster in pieces longer than a cache line. */
        const bool choppy = plan->loop == LOOP_SPECIALISED &&
                            plan->memory.sides[operand].copy.line_bytes <= CACHE_LINE_BYTES;
        cost->input_read[operand] = (uint32_t)((choppy ? 1.04 : 1) * 0x1p16 * bits / 8 *
                                               target->cus / target->dram_bytes_per_cycle);
    }
    if (plan_reduces_in_cluster(&plan->choices)) {
        cost_cluster_reduction(plan);
    } else if (!mfma && plan_shares_tiles(&plan->choices)) {
        cost_reduction(plan);
    }
}
