/* Sets the values for the warp-specialised loop: its pipeline, and the planner's operations. */
#include "emit/kernel/values.h"
#include "plan/specialised/pipeline.h"
#include "plan/specialised/schedule.h"

static void set_body(const KernelValues *values, Value *body) {
    Schedule *loop = ARENA_NEW(values->arena, Schedule, 1);
    schedule_specialised_loop(values->plan, loop);
    for (int i = 0; i < loop->count; ++i) {
        const LoopOp *operation = &loop->operations[i];
        if (operation->implied) {
            continue;
        }
        Value *value = values_push_operation(values, body, operation);
        value_set_bool(value, "of_scales", operation->of_scales);
        if (operation->of_scales) {
            const int served = values->plan->tiling.k_blocks /
                               values->plan->memory.scale_operands[operation->number].loads;
            value_set(value, "scales", values->scale_operands[operation->number]);
            value_set_int(value, "load", operation->k_block / served);
        }
    }
}

void values_set_specialised(const KernelValues *values) {
    const Plan *plan = values->plan;
    const Registers *registers = &plan->registers;
    Value *pipeline = values->pipeline;
    value_set_bool(pipeline, "scale_operands",
                   plan->memory.scale_operand_count > (plan->problem->sparse != SPARSE_NONE));
    value_set_int(pipeline, "barriers_start", plan->memory.barriers_start);
    value_set_int(pipeline, "positions_start", plan->memory.positions_start);
    value_set_int(pipeline, "warm_k_tiles", plan->memory.warm_k_tiles);
    value_set_int(pipeline, "warm_cycles", plan->memory.warm_cycles);
    value_set_int(pipeline, "producer_registers", registers->producer_limit);
    value_set_int(pipeline, "consumer_registers", registers->producer_limit ? registers->limit : 0);
    value_set_bool(pipeline, "prefetches_epilogue", pipeline_prefetches_epilogue(plan));
    value_set_int(pipeline, "deferred_k_tiles", pipeline_deferred_k_tiles(plan));
    value_set_bool(pipeline, "clears", pipeline_clears(plan));
    int maps = 0;
    for (uint32_t i = 0; i < plan->entry.field_count; ++i) {
        const ckrt_field_kind kind = plan->entry.fields[i].kind;
        maps += kind == CKRT_FIELD_TENSOR_MAP || kind == CKRT_FIELD_EDGE_MAP;
    }
    value_set_int(pipeline, "maps", maps);
    Value *prefetched = value_set_list(pipeline, "prefetched");
    for (int operand = CKRT_B; operand >= CKRT_A; --operand) {
        if (pipeline_prefetches(plan, operand)) {
            value_push(prefetched, values->operands[operand]);
        }
    }
    set_body(values, value_set_list(pipeline, "body"));
}
