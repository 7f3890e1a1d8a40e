/* Decides which scales pass through LDS: see ScaleBuffer. */
#include "plan/passes.h"
#include <stdlib.h>

enum {
    ENOUGH_WORKGROUPS = 4, /* on a CU, past which LDS is not what limits them */
    SLOT_PADDING_ROWS = 8, /* These put the slots that a wave writes in different banks. */
    WIDEST_WINDOW = 8,
    WIDEST_PIECE_BYTES = 8,
};

/* A scale that many rows share costs few lines as it is. Only AMD's loops have been timed with a
 * buffer. */
static bool suits_buffer(const Plan *plan, const ScaleOperand *scales) {
    const int k = plan->choices.tile[CKRT_K];
    const int values = k / scales->block_k;
    return plan->choices.mma.family == FAMILY_MFMA && scales->kind != OPERAND_POSITIONS &&
           scales->block_rows == 1 && !plan->choices.fallback &&
           (values ? k % scales->block_k == 0 && k == low_bit(k) : scales->block_k % k == 0);
}

/* Bands move on through a matrix by a constant distance, which gathered rows do not have. Each
 * also lengthens the prologue, which counts where the tile is thin. */
static int widest_window(const Plan *plan, const ScaleOperand *scales) {
    enum { MOST_THIN_ROWS = 32 };
    const int *tile = plan->choices.tile;
    const bool gathered = plan->problem->grouped && scales->side == CKRT_A;
    if (getenv("W")) return atoi(getenv("W"));
    return gathered || tile[CKRT_M] <= MOST_THIN_ROWS ? 1 : WIDEST_WINDOW;
}

/* The fewer rows a band has, the fewer cache lines it touches. Lanes that a row does not need
 * repeat the others. Gives no bands where a thread would need more than one load. */
static ScaleBuffer buffer_with(const Plan *plan, const ScaleOperand *scales, int window) {
    const int waves = plan->tiling.waves;
    const int rows = plan->choices.tile[scales->side];
    const int size = type_bytes(plan->problem->scales[scales->side].type);
    int wave_rows = 1;
    while (wave_rows * waves * window < rows) {
        wave_rows *= 2;
    }
    const int pieces = plan->target->wave_lanes / wave_rows / window;
    ScaleBuffer buffer = {.window = window,
                          .band_rows = wave_rows * waves,
                          .values = max_int(1, plan->choices.tile[CKRT_K] / scales->block_k),
                          .slots = max_int(2 * window, 4)};
    buffer.bands = ceil_div(rows, buffer.band_rows);
    buffer.loaded = ceil_div(buffer.values, max_int(pieces, 1));
    buffer.slot_bytes = buffer.bands * buffer.band_rows * buffer.values * size;
    const int half = plan->memory.sides[scales->side].rows;
    const bool fits = pieces > 0 && buffer.loaded * size <= WIDEST_PIECE_BYTES &&
                      (window == 1 || (2 * buffer.bands > window &&
                                       (half == rows || half % buffer.band_rows == 0)));
    return fits ? buffer : (ScaleBuffer){0};
}

static int workgroups_with(const Plan *plan, int lds_bytes) {
    return min_int(plan->target->lds_bytes / lds_bytes, ENOUGH_WORKGROUPS);
}

/* Returns where the buffers end, if none has a wider window than this. */
static int place_buffers(Plan *plan, int start, int widest, bool padded) {
    Memory *memory = &plan->memory;
    int end = start;
    for (ScaleOperand *scales = memory->scale_operands;
         scales < memory->scale_operands + memory->scale_operand_count; ++scales) {
        ScaleBuffer *buffer = &scales->buffer;
        *buffer = (ScaleBuffer){0};
        for (int window = min_int(widest, widest_window(plan, scales));
             window > 0 && !buffer->bands && suits_buffer(plan, scales); window /= 2) {
            *buffer = buffer_with(plan, scales, window);
        }
        if (padded && buffer->window > 1) {
            buffer->slot_bytes +=
                SLOT_PADDING_ROWS * buffer->slot_bytes / (buffer->bands * buffer->band_rows);
        }
        buffer->lds_start = end;
        end += aligned_up(buffer->slots * buffer->slot_bytes * (1 + scales->zeros), CHUNK_BYTES);
    }
    return end;
}

/* The buffers must not cost a CU one of its workgroups, unless even the least would. */
int plan_scale_buffers(Plan *plan, int start) {
    if (plan->memory.scale_operand_count == 0) {
        return start;
    }
    const int least = place_buffers(plan, start, 1, false);
    const int workgroups = max_int(workgroups_with(plan, least), 1);
    for (int window = WIDEST_WINDOW; window > 0; window /= 2) {
        for (int padded = 1; padded >= 0; --padded) {
            const int end = place_buffers(plan, start, window, padded);
            if (workgroups_with(plan, end) >= workgroups) {
                return end;
            }
        }
    }
    return place_buffers(plan, start, 0, false);
}
