#include "emit/report/plan_page.h"

#include "plan/multistage/schedule.h"
#include "plan/swizzle.h"

enum { MOST_LINES_SHOWN = 16 };

static void write_counts(Json *json, const char *key, const int *counts, int count) {
    json_begin_array(json, key);
    for (int i = 0; i < count; ++i) {
        json_int(json, NULL, counts[i]);
    }
    json_end_array(json);
}

static void write_digits(Json *json, const char *key, const Digits *digits) {
    json_begin_array(json, key);
    for (const Digit *digit = digits->digits; digit < digits->digits + digits->count; ++digit) {
        int size_and_steps[] = {digit->size, 0, 0};
        size_and_steps[1 + digit->axis] = digit->step;
        write_counts(json, NULL, size_and_steps, 3);
    }
    json_end_array(json);
}

static void write_map(Json *json, const char *key, Layout map) {
    json_begin_object(json, key);
    write_digits(json, "lane", &map.lane);
    write_digits(json, "element", &map.element);
    json_end_object(json);
}

static void write_tiling(Json *json, const Plan *plan) {
    const Tiling *tiling = &plan->tiling;
    const Instruction *mma = &plan->choices.mma;
    write_counts(json, "tile", plan->choices.tile, CKRT_DIMS);
    write_counts(json, "atom", tiling->atom, 2);
    write_counts(json, "atoms", tiling->atoms, 2);
    write_counts(json, "stride", tiling->stride, 2);
    json_int(json, "halves", tiling->halves);
    json_int(json, "k_waves", plan->choices.k_waves);
    write_digits(json, "wave", &tiling->accumulators.wave);
    write_map(json, "accumulators", tiling->accumulators);
    json_string(json, "instruction", mma->name);
    write_map(json, "first", instruction_map(mma, ROLE_A));
    write_map(json, "second", layout_transposed(instruction_map(mma, ROLE_B)));
    json_bool(json, "transposed", plan->choices.transpose_c);
}

/* Each lane with its byte, in the order in which LDS serves them. */
static void write_access(Json *json, const char *key, const Swizzle *swizzle, Access access) {
    const Served served = swizzle_serve(swizzle, &access);
    json_begin_object(json, key);
    json_int(json, "bytes", access.bytes);
    json_int(json, "banks", access.banks);
    json_int(json, "conflicts", swizzle_conflicts(swizzle, &access));
    json_begin_array(json, "lanes");
    for (int i = 0; i < served.count; ++i) {
        write_counts(json, NULL, (int[]){served.lanes[i], served.places[i]}, 2);
    }
    json_end_array(json);
    json_end_object(json);
}

/* Writes where each chunk of the first rows lies, as far as they trade places. */
static void write_chunks(Json *json, const Target *target, const Swizzle *swizzle, int lines) {
    const int row_bytes = target->lds_banks * BANK_BYTES;
    json_begin_array(json, "chunks");
    for (int line = 0; line < lines && line < MOST_LINES_SHOWN; ++line) {
        json_begin_array(json, NULL);
        for (int byte = 0; byte < swizzle->line_bytes && byte < row_bytes; byte += CHUNK_BYTES) {
            json_int(json, NULL, swizzle_place(swizzle, line, byte));
        }
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_side(Json *json, const Plan *plan, const Side *side) {
    json_begin_object(json, NULL);
    json_string(json, "route", plan_route_name(side->route));
    if (side->route != ROUTE_PACKED) {
        json_int(json, "start", side->lds_start);
        json_int(json, "stages", side->stages);
        json_int(json, "stride", side->stage_bytes);
        json_int(json, "bytes", (int64_t)side->half_bytes * side->halves);
        json_int(json, "line_bytes", side->swizzle.line_bytes);
        write_chunks(json, plan->target, &side->swizzle,
                     side->half_bytes / side->swizzle.line_bytes);
    }
    if (side->route != ROUTE_PACKED && plan->loop == LOOP_MULTISTAGE) {
        write_access(json, "read", &side->swizzle, swizzle_read_of(plan, side));
    }
    if (side->route == ROUTE_REGISTERS) {
        write_access(json, "write", &side->swizzle, swizzle_write_of(plan, side));
    }
    json_end_object(json);
}

static void write_memory(Json *json, const Plan *plan) {
    const Memory *memory = &plan->memory;
    json_int(json, "lds_bytes", memory->lds_bytes);
    json_int(json, "lds_limit", plan->target->lds_bytes);
    json_int(json, "banks", plan->target->lds_banks);
    json_int(json, "stages", plan->choices.stages);
    json_int(json, "stage_bytes", memory->stage_bytes);
    json_int(json, "output_start", memory->output.lds_start);
    json_int(json, "output_bytes", memory->output.lds_bytes);
    json_begin_array(json, "sides");
    write_side(json, plan, &memory->sides[CKRT_A]);
    write_side(json, plan, &memory->sides[CKRT_B]);
    json_end_array(json);
}

/* Writes the operations from `first` up to the next wait as one phase, and returns that wait. */
static int write_phase(Json *json, const Schedule *loop, int first) {
    int counts[OP_KINDS] = {0};
    int end = first;
    do {
        ++counts[loop->operations[end++].kind];
    } while (end < loop->count && !schedule_starts_waiting(loop, end));
    json_begin_object(json, NULL);
    json_int(json, "multiplies", counts[OP_MMA]);
    json_int(json, "reads", counts[OP_LDS_READ]);
    json_int(json, "writes", counts[OP_LDS_WRITE]);
    json_int(json, "loads", counts[OP_GLOBAL_LOAD] + counts[OP_PACKED_LOAD]);
    json_bool(json, "barrier", counts[OP_BARRIER] > 0);
    json_bool(json, "awaits", counts[OP_WAIT_LOADS] > 0);
    json_end_object(json);
    return end;
}

static void write_schedule(Json *json, const Plan *plan) {
    Schedule loop;
    const bool listed = plan->loop == LOOP_MULTISTAGE && schedule_loop(plan, &loop);
    json_bool(json, "pingpong", plan->choices.scheduler == SCHEDULER_PINGPONG);
    json_begin_array(json, "phases");
    for (int i = 0; listed && i < loop.count;) {
        i = write_phase(json, &loop, i);
    }
    json_end_array(json);
}

void emit_plan_drawing(Json *json, const Plan *plan) {
    write_tiling(json, plan);
    write_memory(json, plan);
    write_schedule(json, plan);
}
