/* The cost of the staged loop on AMD. The terms follow cksim's timing model, and the constants were
 * fitted to its times for bf16 kernels: see docs/architecture.md. */
#include "model/cost.h"
#include "model/registers.h"

#include <math.h>

enum {
    L1_LOAD_CYCLES = 21, /* for a wave's load of eight cache lines */
    L1_BYTES = 32768,
    MEMORY_LATENCY_CYCLES = 575, /* without the wait behind a step's other loads */
    PACKED_LATENCY_CYCLES = 1000,
    TRIP_CYCLES = 720, /* to memory and back */
    BARRIER_BUSY_CYCLES = 8,
    ADDRESSING_CYCLES = 30,
    BARRIER_LATENCY_CYCLES = 90,
    START_CYCLES = 1400,
    START_CYCLES_A_LOAD = 25,
    CSHUFFLE_LATENCY_CYCLES = 300,
    SECOND_LAUNCH_CYCLES = 8200, /* more than it takes, since dispatch overrates short parts */
    PARTIAL_SUM_CYCLES = 125,    /* a thread of the second kernel takes its parts a few at a time */
    COUNTER_CYCLES = 3000,
    PARTIAL_BYTES_PER_CYCLE = 13,
    MOST_STILL_ACCUMULATORS =
        160, /* with more in accumulation registers, clang keeps moving them about */
};

/* Of a step's traffic. It is more than fails to hide in cksim, which has no clock that follows the
 * power drawn: of two tiles that are about as fast there, the larger is the safer choice. */
static const double TRAFFIC_SHARE = 0.125;

/* What a step asks of a CU. */
typedef struct Demand {
    double multiply;               /* cycles of one wave */
    double reads, writes, loads;   /* instructions of one wave */
    double fetch, l1, lds, rework; /* cycles of each unit, for the workgroup */
} Demand;

/* The busiest unit sets the pace, but one that is nearly as busy adds to it: the 8-norm. */
static double busiest(double a, double b, double c, double d) {
    const double units[] = {a, b, c, d};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(units); ++i) {
        const double fourth = units[i] * units[i] * units[i] * units[i];
        sum += fourth * fourth;
    }
    return sqrt(sqrt(sqrt(sum)));
}

/* In accumulation registers, sums may be moved about (counted in clang's output). */
static double move_penalty(const Plan *plan) {
    if (plan->target->separate_accumulators) {
        return plan->choices.mma.m < 32 ? 1.3 : 1;
    }
    const bool still = registers_of_accumulators(plan) <= MOST_STILL_ACCUMULATORS &&
                       !plan->memory.promotes && !plan_prescales(plan);
    return !plan->registers.uses_agprs || still ? 1 : 1.6;
}

/* Prescaling puts two branches beside each multiply, and a larger instruction hides more of them.
 */
static double prescale_penalty(const Plan *plan) {
    return !plan_prescales(plan) ? 1 : plan->choices.mma.m < 32 ? 1.25 : 1.1;
}

/* Waves that share a packed B's columns each load them, and meet in the L1 if a step fits there. */
static double fetch_cycles(const Plan *plan) {
    const Side *b = &plan->memory.sides[CKRT_B];
    if (b->route != ROUTE_PACKED) {
        return cost_fetch_cycles(plan);
    }
    const int sharers = plan->choices.waves[CKRT_M];
    const double bytes = (double)b->halves * b->copy.lines * b->copy.line_bytes;
    const double missed = fmin(1, fmax(0.08, (bytes + plan->memory.stage_bytes) / L1_BYTES - 0.9));
    return cost_fetch_cycles(plan) +
           bytes * (1 + missed * (sharers - 1) - sqrt(sharers)) / plan->target->l2_bytes_per_cycle;
}

/* Scaling a weight takes about 5.5 instructions, or 10 where bf16 is rounded by hand (counted). */
static double rework_cycles(const Plan *plan) {
    const Problem *problem = plan->problem;
    const bool by_hand =
        problem->mma_types[CKRT_B]->id == TYPE_BF16 && !plan->target->converts_bf16;
    const double widening = by_hand ? 5 : 2.75;
    return cost_rework_cycles(plan) * (problem->scales[CKRT_B] == SCALE_GROUP ? widening : 1);
}

static double scale_loads(const Plan *plan) {
    const Memory *memory = &plan->memory;
    double loads = 0;
    for (const ScaleOperand *scales = memory->scale_operands;
         scales < memory->scale_operands + memory->scale_operand_count; ++scales) {
        loads +=
            plan->tiling.atoms[scales->side] * digits_size(&scales->map.element) * scales->loads;
    }
    return loads;
}

static Demand demand_of(const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    Demand step = {.multiply =
                       plan_multiply_cycles(plan) * move_penalty(plan) * prescale_penalty(plan),
                   .fetch = fetch_cycles(plan),
                   .rework = rework_cycles(plan)};
    double read_bytes = 0;
    double write_cycles = 0; /* of one wave, on the paths to LDS */
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        const Side *side = &plan->memory.sides[operand];
        const double loads = cost_loads(plan, operand);
        step.loads += loads;
        if (side->route != ROUTE_PACKED) {
            const double reads = cost_reads(plan, operand);
            const double writes = side->route == ROUTE_ASYNC
                                      ? 0
                                      : loads * side->copy.load_bytes * side->lds_type->bits /
                                            plan->problem->types[operand]->bits /
                                            side->copy.write_bytes;
            step.writes += writes;
            write_cycles += writes * (side->copy.write_bytes / 2.0 + 2);
            step.reads += reads;
            read_bytes += reads * side->reader.bytes;
        }
    }
    const double lds_bytes =
        read_bytes * tiling->waves * plan->target->wave_lanes + plan->memory.stage_bytes;
    step.l1 = (step.loads + scale_loads(plan) / 2) * tiling->waves * L1_LOAD_CYCLES;
    step.lds = 1.1 * fmax(lds_bytes / cost_lds_rate(plan->target), write_cycles * tiling->waves);
    return step;
}

/* Of a workgroup that is alone on its CU, and whose loads come at once. */
static double own_cycles(const Plan *plan, const Demand *step) {
    const int waves = plan->tiling.waves;
    const int simds = plan->target->simds;
    const double instructions = step->multiply / 16 + step->reads + 2 * step->loads + step->writes;
    const double vector = step->rework * simds / min_int(waves, simds);
    const double cycles = busiest(step->multiply * ceil_div(waves, simds), instructions + vector,
                                  step->l1, step->lds);
    /* A wave that has its SIMD to itself has no other to cover its stalls. */
    const double lone =
        (waves <= simds ? instructions / 10 : 0) + (waves < simds ? step->multiply / 4 : 0);
    /* With one stage, the writes have a stretch of the turn to themselves. */
    const double writing =
        plan->choices.stages == 1
            ? BARRIER_LATENCY_CYCLES + step->writes * waves * L1_LOAD_CYCLES * 0.4
            : 0;
    return cycles + lone + writing + step->lds / 12 + BARRIER_LATENCY_CYCLES;
}

/* The least time for a step, given how few loads are in flight. */
static double waiting_cycles(const Plan *plan, const Demand *step, double own) {
    const Side *sides = plan->memory.sides;
    const int stages = plan->choices.stages;
    const double queued = step->fetch / 5;
    if (sides[CKRT_A].route == ROUTE_ELEMENTS || sides[CKRT_B].route == ROUTE_ELEMENTS) {
        return step->loads / 4 * PACKED_LATENCY_CYCLES;
    }
    const double copies =
        sides[CKRT_A].route == ROUTE_ASYNC
            ? (MEMORY_LATENCY_CYCLES + step->fetch) / (plan_refills_early(plan) ? 1.9 : stages - 1)
            : MEMORY_LATENCY_CYCLES + (stages == 1 ? 0.5 * own : queued);
    const bool scale_operands =
        sides[CKRT_B].route == ROUTE_PACKED || plan->memory.scale_operand_count > 0;
    /* A slice of a packed B is loaded again once all rows have used it, which leaves it half a
     * turn. */
    const bool late = sides[CKRT_B].route == ROUTE_PACKED && plan->tiling.atoms[CKRT_M] > 1 &&
                      plan->tiling.k_blocks <= 2;
    const double streaming = late ? 2 * (TRIP_CYCLES + queued) : PACKED_LATENCY_CYCLES + queued;
    return scale_operands ? fmax(copies, streaming) : copies;
}

/* Clearing counters is a second launch too, and they then take more trips to memory. */
static uint32_t reduction_latency_of(const Plan *plan) {
    if (!plan_shares_tiles(&plan->choices)) {
        return 0;
    }
    return SECOND_LAUNCH_CYCLES + (plan->entry.split.tile_counters ? COUNTER_CYCLES : 0);
}

/* Scales cost each step a round of addresses and loads, however deep it is. So do transposing
 * reads, unless the loop has a turn for each stage. */
static double unhidden_cycles(const Plan *plan, const Demand *step) {
    const Side *sides = plan->memory.sides;
    const bool addresses = (sides[CKRT_A].lds_across || sides[CKRT_B].lds_across) &&
                           plan_turns(plan) < plan->choices.stages;
    return (addresses ? ADDRESSING_CYCLES : 0) + step->rework / 4 +
           1.5 * plan->memory.scale_operand_count * BARRIER_STALL_CYCLES;
}

ckrt_cost cost_mfma(const Plan *plan) {
    const Demand step = demand_of(plan);
    const int barriers = plan->choices.stages == 1 || plan_refills_early(plan) ? 2 : 1;
    const double multiply = step.multiply * plan->tiling.waves / plan->target->simds;
    const double extras = unhidden_cycles(plan, &step);
    const double own = own_cycles(plan, &step);
    const bool direct = plan->memory.output.path == STORE_PATH_DIRECT;
    const double store = cost_store_cycles(plan);
    return (ckrt_cost){
        .k_tile_busy =
            (uint32_t)(busiest(multiply, step.fetch, step.l1, fmax(step.lds, step.rework)) +
                       barriers * BARRIER_BUSY_CYCLES +
                       TRAFFIC_SHARE * (fmin(step.fetch, multiply) + step.lds) + extras),
        .k_tile_latency =
            (uint32_t)(busiest(own, waiting_cycles(plan, &step, own), step.fetch, 0) + extras),
        .tile_busy = (uint32_t)store,
        .tile_latency =
            (uint32_t)(START_CYCLES + START_CYCLES_A_LOAD * step.loads + step.fetch / 10 + store +
                       (direct ? 0 : CSHUFFLE_LATENCY_CYCLES)),
        .partial_busy = plan->entry.split.slot_bytes / PARTIAL_BYTES_PER_CYCLE,
        .partial_sum = PARTIAL_SUM_CYCLES,
        .reduction_latency = reduction_latency_of(plan),
    };
}
