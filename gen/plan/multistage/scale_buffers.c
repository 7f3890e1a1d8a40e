/* Decides which scales pass through LDS: see ScaleBuffer. */
#include "plan/passes.h"

enum {
    ENOUGH_WORKGROUPS = 4, /* on a CU, past which LDS is not what limits them */
    SLOT_PADDING_ROWS = 8  /* These put the slots that a wave writes in different banks. */
};

/* The bands move on through a matrix by a constant distance, which gathered rows do not have. Only
 * AMD's loops have been timed with a buffer. */
static bool suits_buffer(const Plan *plan, const ScaleOperand *scales) {
    return plan->choices.mma.family == FAMILY_MFMA && scales->kind == OPERAND_BLOCK_SCALES &&
           scales->side == CKRT_A && plan->problem->scales[CKRT_A].type->id == TYPE_F32 &&
           scales->block_k == plan->choices.tile[CKRT_K] && !plan->problem->grouped &&
           !plan->choices.fallback && plan->choices.k_waves == 1;
}

/* The fewer rows a band has, the fewer cache lines it touches. Lanes that a row does not need for
 * its window repeat the others. */
static int band_rows_of(const Plan *plan, const ScaleOperand *scales) {
    const int waves = plan->tiling.waves;
    int wave_rows = 1;
    while (wave_rows * waves * SCALE_WINDOW < plan->choices.tile[scales->side] &&
           wave_rows * SCALE_WINDOW < plan->target->wave_lanes) {
        wave_rows *= 2;
    }
    return wave_rows * waves;
}

static int workgroups_with(const Plan *plan, int lds_bytes) {
    return min_int(plan->target->lds_bytes / lds_bytes, ENOUGH_WORKGROUPS);
}

int plan_scale_buffers(Plan *plan, int start) {
    Memory *memory = &plan->memory;
    int end = start;
    for (ScaleOperand *scales = memory->scale_operands;
         scales < memory->scale_operands + memory->scale_operand_count; ++scales) {
        const int band_rows = band_rows_of(plan, scales);
        const int bands = ceil_div(plan->choices.tile[scales->side], band_rows);
        const int slot_bytes = (bands * band_rows + SLOT_PADDING_ROWS) * (int)sizeof(float);
        const int bytes = SCALE_SLOTS * slot_bytes;
        scales->buffer = (ScaleBuffer){0};
        if (suits_buffer(plan, scales) && bands > 1 && bands <= SCALE_WINDOW &&
            workgroups_with(plan, end + bytes) >= max_int(workgroups_with(plan, end), 1)) {
            scales->buffer = (ScaleBuffer){bands, band_rows, slot_bytes, end};
            end += bytes;
        }
    }
    return end;
}
