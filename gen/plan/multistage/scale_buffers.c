/* Decides which scales pass through LDS: see ScaleBuffer. */
#include "plan/passes.h"

enum {
    ENOUGH_WORKGROUPS = 4, /* on a CU, past which LDS is not what limits them */
    MOST_CHUNKS = CACHE_LINE_BYTES / CHUNK_BYTES,
    MOST_ACCESSES = 4,
    FEW_ACCUMULATORS = 32, /* These leave registers for more accesses than one. */
    ENOUGH_WINDOW_K = 2048,
};

/* A scale that many rows share costs few lines as it is. Only AMD's loops have been timed with a
 * buffer. */
static bool suits_buffer(const Plan *plan, const ScaleOperand *scales) {
    const int k = plan->choices.tile[CKRT_K];
    return instruction_is_amds(&plan->choices.mma) && scales->kind != OPERAND_POSITIONS &&
           scales->block_rows == 1 && scales->block_k > 0 && !plan->choices.fallback &&
           (scales->block_k % k == 0 || (k % scales->block_k == 0 && k == low_bit(k)));
}

/* Gives the widest window of at most so many chunks that is worth having, or none. One half of the
 * buffer is written while the other is read, so each has at least two K tiles. */
static ScaleBuffer widest_buffer(const Plan *plan, const ScaleOperand *scales, int most_chunks) {
    const int threads = plan->tiling.waves * plan->target->wave_lanes;
    const int rows = plan->choices.tile[scales->side];
    const int k = plan->choices.tile[CKRT_K];
    const int chunk_k = chunk_elements(plan->problem->scales[scales->side].type) * scales->block_k;
    const int most_accesses =
        registers_of_accumulators(plan) <= FEW_ACCUMULATORS ? MOST_ACCESSES : 1;
    int chunks = ceil_div(2 * k, chunk_k);
    while (2 * chunks <= most_chunks && chunks * chunk_k < ENOUGH_WINDOW_K &&
           2 * chunks * rows <= most_accesses * threads) {
        chunks *= 2;
    }
    const int accesses = ceil_div(chunks * rows, threads);
    return chunks <= MOST_CHUNKS && accesses <= MOST_ACCESSES
               ? (ScaleBuffer){.chunks = chunks,
                               .accesses = accesses,
                               .k_tiles = chunks * chunk_k / k}
               : (ScaleBuffer){0};
}

static int workgroups_with(const Plan *plan, int lds_bytes) {
    return min_int(plan->target->lds_arrays * plan->target->lds_bytes / lds_bytes,
                   ENOUGH_WORKGROUPS);
}

/* Returns where the buffers end. With no chunks, there are none. */
static int place_buffers(Plan *plan, int start, int most_chunks) {
    Memory *memory = &plan->memory;
    int end = start;
    for (ScaleOperand *scales = memory->scale_operands;
         scales < memory->scale_operands + memory->scale_operand_count; ++scales) {
        scales->buffer = most_chunks && suits_buffer(plan, scales)
                             ? widest_buffer(plan, scales, most_chunks)
                             : (ScaleBuffer){0};
        scales->buffer.lds_start = end;
        end += 2 * scales->buffer.chunks * CHUNK_BYTES * plan->choices.tile[scales->side] *
               (1 + scales->zeros);
    }
    return end;
}

/* Wider windows must not cost a CU one of its workgroups. */
int plan_scale_buffers(Plan *plan, int start) {
    const int workgroups = max_int(workgroups_with(plan, place_buffers(plan, start, 1)), 1);
    int chunks = MOST_CHUNKS;
    int end = place_buffers(plan, start, chunks);
    while (chunks > 0 && workgroups_with(plan, end) < workgroups) {
        chunks /= 2;
        end = place_buffers(plan, start, chunks);
    }
    return end;
}
