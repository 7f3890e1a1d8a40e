/* How the operands move, and what lies where in LDS. */
#include "plan/passes.h"
#include "plan/swizzle.h"

enum {
    MOST_BOX_ROWS = 256,      /* cuTensorMapEncodeTiled */
    WIDEST_PANEL_BYTES = 128, /* the widest swizzle of TMA and wgmma */
    SWIZZLE_GROUP_ROWS = 8,   /* after which that swizzle repeats */
    PANEL_ALIGN_BYTES = 1024, /* where it starts afresh */
    PATCH_ROWS = 16,          /* one stmatrix */
    BARRIER_BYTES = 8,
};

static KeyId vector_key(int operand) {
    return (KeyId)(KEY_VECTOR_A + operand);
}

static bool check_vector(const Plan *plan, int operand, int least, int most, const char *why,
                         Refusal *refusal) {
    const int vector = plan->choices.vector[operand];
    if (vector >= least && vector <= most && vector == low_bit(vector)) {
        return true;
    }
    const KeyId key = vector_key(operand);
    if (least == most) {
        return refuse(refusal, HURDLE_ACCESS, key, "%s must be %d, not %d: %s", key_name(key), most,
                      vector, why);
    }
    return refuse(refusal, HURDLE_ACCESS, key, "%s must be a power of two up to %d, not %d: %s",
                  key_name(key), most, vector, why);
}

static int chunk_elements(const Plan *plan, int operand) {
    return CHUNK_BYTES / type_bytes(plan->problem->types[operand]);
}

static bool copy_through_registers(Plan *plan, int operand, Refusal *refusal) {
    if (!check_vector(plan, operand, 1, chunk_elements(plan, operand),
                      "the widest access is 16 bytes", refusal)) {
        return false;
    }
    const int threads = plan->tiling.waves * plan->target->wave_lanes;
    const int vector = plan->choices.vector[operand];
    const int rows = plan->choices.tile[operand];
    const int row_vectors = plan->choices.tile[CKRT_K] / vector;
    Copy *copy = &plan->memory.copies[operand];
    copy->piece_bytes = vector * type_bytes(plan->problem->types[operand]);
    copy->row_threads = min_int(row_vectors, (int)low_bit(threads));
    copy->row_pieces = row_vectors / copy->row_threads;
    copy->pass_rows = threads / copy->row_threads;
    copy->pieces = ceil_div(rows, copy->pass_rows) * copy->row_pieces;
    copy->overhangs = rows % copy->pass_rows != 0;
    return true;
}

static bool copy_through_map(Plan *plan, int operand, Refusal *refusal) {
    const int whole = chunk_elements(plan, operand);
    if (!check_vector(plan, operand, whole, whole, "TMA moves aligned 16-byte chunks", refusal)) {
        return false;
    }
    const int rows = plan->choices.tile[operand];
    Copy *copy = &plan->memory.copies[operand];
    copy->sharers = plan->choices.cluster[1 - operand];
    copy->box_rows = rows / copy->sharers;
    if (rows % (copy->sharers * SWIZZLE_GROUP_ROWS) != 0) {
        return refuse(refusal, HURDLE_ACCESS, KEY_CLUSTER,
                      "%d workgroups cannot share the tile's %c, %d, in groups of %d rows",
                      copy->sharers, "MN"[operand], rows, SWIZZLE_GROUP_ROWS);
    }
    if (copy->box_rows > MOST_BOX_ROWS) {
        return refuse(refusal, HURDLE_ACCESS, KEY_TILE,
                      "the tile's %c needs copies of %d rows; TMA moves at most %d", "MN"[operand],
                      copy->box_rows, MOST_BOX_ROWS);
    }
    return true;
}

static int aligned_up(int bytes, int align) {
    return ceil_div(bytes, align) * align;
}

/* Two patches let a wave fill one while the other leaves, if a tile uses them equally often. */
static bool place_patches(Plan *plan, Refusal *refusal) {
    const Tiling *tiling = &plan->tiling;
    Memory *memory = &plan->memory;
    const int whole = chunk_elements(plan, CKRT_C);
    const int element_bytes = type_bytes(plan->problem->types[CKRT_C]);
    if (!check_vector(plan, CKRT_C, whole, whole, "store = cshuffle moves aligned 16-byte chunks",
                      refusal)) {
        return false;
    }
    if (tiling->atom[CKRT_N] % PATCH_ROWS != 0) {
        return refuse(refusal, HURDLE_ACCESS, KEY_STORE,
                      "store = cshuffle needs an instruction whose N is a multiple of %d, not %d",
                      PATCH_ROWS, tiling->atom[CKRT_N]);
    }
    memory->patch_n =
        min_int((int)low_bit(tiling->atom[CKRT_N]), WIDEST_PANEL_BYTES / element_bytes);
    memory->patch_swizzle = swizzle_of_tma(memory->patch_n * element_bytes);
    memory->patches_start = aligned_up(memory->lds_bytes, PANEL_ALIGN_BYTES);

    const int turns =
        tiling->atoms[CKRT_M] * tiling->atoms[CKRT_N] * tiling->atom[CKRT_N] / memory->patch_n;
    const int set_bytes = tiling->waves * PATCH_ROWS * memory->patch_n * element_bytes;
    const int room =
        plan->target->lds_bytes - memory->patches_start - 2 * plan->choices.stages * BARRIER_BYTES;
    memory->patches = turns % 2 == 0 && 2 * set_bytes <= room ? 2 : 1;
    memory->lds_bytes = memory->patches_start + memory->patches * set_bytes;
    return true;
}

static bool check_direct_store(const Plan *plan, Refusal *refusal) {
    const int run = min_int(lane_map_run(&plan->tiling.sums), chunk_elements(plan, CKRT_C));
    return check_vector(plan, CKRT_C, 1, run,
                        "a lane holds no longer run of a row of C, and store = direct", refusal);
}

bool plan_memory(Plan *plan, Refusal *refusal) {
    const Choices *choices = &plan->choices;
    const bool ring = plan->loop == LOOP_RING;
    Memory *memory = &plan->memory;
    *memory = (Memory){
        .buffers = plan->target->buffer_loads && !choices->fallback,
        .row_bytes = choices->tile[CKRT_K] * type_bytes(plan->problem->fed[CKRT_A]),
    };
    for (int operand = CKRT_A; operand <= CKRT_B; ++operand) {
        if (!(ring ? copy_through_map : copy_through_registers)(plan, operand, refusal)) {
            return false;
        }
        memory->copies[operand].lds_start = memory->stage_bytes;
        memory->stage_bytes += choices->tile[operand] * memory->row_bytes;
    }
    memory->lds_bytes = choices->stages * memory->stage_bytes;
    if (!(choices->store == STORE_CSHUFFLE ? place_patches(plan, refusal)
                                           : check_direct_store(plan, refusal))) {
        return false;
    }
    if (ring) {
        memory->swizzle = swizzle_of_tma(min_int(memory->row_bytes, WIDEST_PANEL_BYTES));
        memory->barriers_start = memory->lds_bytes;
        memory->lds_bytes += 2 * choices->stages * BARRIER_BYTES;
    }
    if (memory->lds_bytes > plan->target->lds_bytes) {
        return refuse_excess(
            refusal, HURDLE_LDS, (double)plan->target->lds_bytes / memory->lds_bytes, KEY_TILE,
            "tile %dx%dx%d with stages = %d needs %d bytes of LDS; %s has %d",
            choices->tile[CKRT_M], choices->tile[CKRT_N], choices->tile[CKRT_K], choices->stages,
            memory->lds_bytes, plan->target->name, plan->target->lds_bytes);
    }
    return true;
}
