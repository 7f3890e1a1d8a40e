#include "emit/kernel/values.h"

#include "plan/swizzle.h"

const char *values_dim_name(int d) {
    static const char *const names[] = {"m", "n", "k"};
    return names[d];
}

const char *values_dim_label(int d) {
    static const char *const labels[] = {"M", "N", "K"};
    return labels[d];
}

Value *values_set_dims(Value *record, const char *name, const int *dims, int count) {
    Value *value = value_set_record(record, name);
    for (int d = 0; d < count; ++d) {
        value_set_int(value, values_dim_name(d), dims[d]);
    }
    return value;
}

void values_set_swizzle(Value *record, const Swizzle *swizzle) {
    Value *value = value_set_record(record, "swizzle");
    const int width = swizzle->line_bytes;
    value_set_int(value, "line_bytes", width);
    value_set_int(value, "period", swizzle_period(swizzle));
    value_set_int(value, "span", swizzle_span(swizzle));
    value_set_int(value, "mode",
                  width == 128  ? 1
                  : width == 64 ? 2
                  : width == 32 ? 3
                                : 0); /* as wgmma codes it */
    Value *terms = value_set_list(value, "terms");
    for (int i = 0; i < swizzle->count; ++i) {
        Value *term = value_push_record(terms);
        value_set_int(term, "lines", swizzle->terms[i].lines);
        value_set_int(term, "values", swizzle->terms[i].values);
        value_set_int(term, "bytes", swizzle->terms[i].bytes);
    }
}

static void set_terms(Value *record, const char *name, const Digits *digits,
                      const char *const axes[2]) {
    Value *value = value_set_record(record, name);
    Value *terms[] = {value_set_list(value, axes[0]), value_set_list(value, axes[1])};
    int divisor = 1;
    for (int i = 0; i < digits->count; ++i) {
        const Digit *digit = &digits->digits[i];
        if (digit->step > 0) {
            Value *term = value_push_record(terms[digit->axis]);
            value_set_int(term, "divisor", divisor);
            value_set_int(term, "modulus", i + 1 < digits->count ? digit->size : 0);
            value_set_int(term, "step", digit->step);
        }
        divisor *= digit->size;
    }
}

void values_set_digits(Value *record, const char *name, const Digits *digits) {
    set_terms(record, name, digits, (const char *const[]){"rows", "columns"});
}

void values_set_holders(Value *record, const char *name, const Digits *digits) {
    set_terms(record, name, digits, (const char *const[]){"element", "lane"});
}

Value *values_push_operation(const KernelValues *values, Value *list, const LoopOp *operation) {
    static const char *const kind_names[OP_KINDS] = {
        [OP_GLOBAL_LOAD] = "global_load",
        [OP_PACKED_LOAD] = "packed_load",
        [OP_SCALE_LOAD] = "scale_load",
        [OP_LDS_WRITE] = "lds_write",
        [OP_REFILL] = "refill",
        [OP_LDS_READ] = "lds_read",
        [OP_CONVERT] = "convert",
        [OP_PRESCALE] = "prescale",
        [OP_RESCALE] = "rescale",
        [OP_MMA] = "mma",
        [OP_PROMOTE] = "promote",
        [OP_DEQUEUE] = "dequeue",
        [OP_MOVE] = "move",
        [OP_COMMIT] = "commit",
        [OP_WAIT_LOADS] = "wait_loads",
        [OP_WAIT_LDS] = "wait_lds",
        [OP_BARRIER] = "barrier",
        [OP_LOCATE] = "locate",
        [OP_ADVANCE] = "advance",
        [OP_PRIORITY] = "priority",
        [OP_CLEAR] = "clear",
        [OP_MEND] = "mend",
        [OP_FENCE_MMAS] = "fence_mmas",
        [OP_WAIT_MMAS] = "wait_mmas",
        [OP_RELEASE] = "release",
        [OP_DEFERRED] = "deferred",
    };
    Value *value = value_push_record(list);
    value_set_string(value, "kind", kind_names[operation->kind]);
    value_set_int(value, "number", operation->number);
    value_set_int(value, "ahead", operation->ahead);
    value_set_bool(value, "starts", operation->starts);
    value_set_int(value, "i", operation->atom[CKRT_M]);
    value_set_int(value, "j", operation->atom[CKRT_N]);
    value_set_int(value, "k_block", operation->k_block);
    value_set(value, "side", values->operands[operation->operand]);
    return value;
}
