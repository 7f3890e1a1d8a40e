/* What lies where in LDS. */
#include "plan/passes.h"
#include "plan/swizzle.h"

enum { BARRIER_BYTES = 8, WARM_BYTES = 256 << 10, WARM_BYTES_PER_CYCLE = 64 };

static void place_stage(Plan *plan) {
    const bool specialised = plan->loop == LOOP_SPECIALISED;
    const int align = specialised ? TMA_PANEL_ALIGN_BYTES : CHUNK_BYTES;
    const int k = plan->choices.tile[CKRT_K];
    Memory *memory = &plan->memory;
    memory->stage_bytes = 0;
    for (Side *side = memory->sides; side < memory->sides + 2; ++side) {
        const int bytes = side->route == ROUTE_PACKED ? 0 : side->rows * k * side->k_bits / 8;
        side->lds_start = memory->stage_bytes;
        side->half_bytes = aligned_up(side->paired ? 2 * bytes : bytes, align);
        memory->stage_bytes += side->paired ? 0 : side->halves * side->half_bytes;
    }
    memory->positions_start = memory->stage_bytes;
    if (specialised && plan->problem->sparse != SPARSE_NONE) {
        const int bytes = plan->choices.tile[plan_first(&plan->choices)] * k / 8;
        memory->stage_bytes += aligned_up(bytes, align);
    }
}

/* Returns where the last stage ends. */
static int place_stages(Plan *plan) {
    Memory *memory = &plan->memory;
    place_stage(plan);
    int end = plan->choices.stages * memory->stage_bytes;
    for (Side *side = memory->sides; side < memory->sides + 2; ++side) {
        side->stage_bytes = side->paired ? side->halves * side->half_bytes : memory->stage_bytes;
        if (side->paired) {
            side->lds_start = end;
            end += side->stages * side->stage_bytes;
        }
    }
    return end;
}

/* A tile's partials are reduced where the stages were. A workgroup gets all partials of some waves.
 */
static int cluster_reduction_bytes(const Plan *plan) {
    const Choices *choices = &plan->choices;
    if (!plan_reduces_in_cluster(choices)) {
        return 0;
    }
    const int room = CKRT_MAX_CLUSTER / (choices->cluster[CKRT_M] * choices->cluster[CKRT_N]);
    const int most = choices->split_k ? choices->split_k : room;
    const int waves = plan->tiling.waves;
    int slots = 0;
    for (int parts = max_int(choices->split_k, 2); parts <= most; ++parts) {
        slots = max_int(slots, aligned_up(waves, parts));
    }
    const int accumulators = choices->tile[CKRT_M] * choices->tile[CKRT_N] / waves;
    return aligned_up(slots * accumulators * type_bytes(plan->problem->accumulator),
                      TMA_PANEL_ALIGN_BYTES);
}

static int wave_partials_bytes(const Plan *plan) {
    const Choices *choices = &plan->choices;
    return (choices->k_waves - 1) * choices->tile[CKRT_M] * choices->tile[CKRT_N] *
           type_bytes(plan->problem->accumulator);
}

/* The multistage loop is over when a tile is stored, so CShuffle tiles and the waves' partials
 * reuse its stages. A warp-specialised pipeline is never idle. */
bool plan_memory(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const bool specialised = plan->loop == LOOP_SPECIALISED;
    Memory *memory = &plan->memory;
    const int stages_end = place_stages(plan);
    memory->warm_k_tiles = max_int(1, WARM_BYTES / max_int(1, memory->stage_bytes));
    memory->warm_cycles = memory->stage_bytes / WARM_BYTES_PER_CYCLE;
    const int loop_bytes =
        max_int(plan_scale_buffers(plan, stages_end), cluster_reduction_bytes(plan));
    const bool meets = plan_reduces_in_cluster(choices);
    const int barrier_bytes =
        specialised ? (2 * choices->stages + 1 + (meets ? plan->tiling.waves : 0)) * BARRIER_BYTES
                    : 0;
    if (!plan_output(
            plan, specialised ? plan->target->lds_bytes - loop_bytes - barrier_bytes : loop_bytes,
            refusal)) {
        return false;
    }
    memory->output.lds_start = specialised ? loop_bytes : 0;
    memory->wave_partials_start = memory->output.lds_start + memory->output.lds_bytes;
    memory->barriers_start =
        max_int(loop_bytes, memory->wave_partials_start + wave_partials_bytes(plan));
    memory->lds_bytes = memory->barriers_start + barrier_bytes;
    if (memory->lds_bytes > plan->target->lds_bytes) {
        return refuse_excess(
            refusal, HURDLE_LDS, (double)plan->target->lds_bytes / memory->lds_bytes, KEY_TILE,
            "tile %dx%dx%d with stages = %d needs %d bytes of LDS; %s has %d",
            choices->tile[CKRT_M], choices->tile[CKRT_N], choices->tile[CKRT_K], choices->stages,
            memory->lds_bytes, plan->target->name, plan->target->lds_bytes);
    }
    return true;
}
