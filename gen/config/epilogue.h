/* An epilogue: the chain of ops between an accumulator and C. */
#ifndef CONFIG_EPILOGUE_H
#define CONFIG_EPILOGUE_H

#include "config/expression.h"

enum { MAX_EPILOGUE_STEPS = 16, MAX_STEP_INPUTS = 8, MAX_STEP_CONSTANTS = 4 };

typedef enum InputKind {
    INPUT_SCALAR,  /* a number in the call */
    INPUT_COLUMNS, /* a tensor with one value for each column */
    INPUT_ROWS,    /* a tensor with one value for each row */
    INPUT_MATRIX,  /* a tensor laid out as C is, with strides of its own */
    INPUT_OLD_C,   /* C itself; read only where the step's first input, a scalar, is not zero */
    /* The rest are totals of x, which are written in f32. */
    INPUT_COLUMN_SUMS,
    INPUT_ROW_SUMS,
    INPUT_AMAX,
} InputKind;

typedef struct StepInput {
    const char *name; /* It names a field in the call; no two in a chain are the same. */
    InputKind kind;
    bool real; /* a tensor of f32 (f64 for f64), not of C's type */
} StepInput;

typedef enum StepKind {
    STEP_MAP,            /* x becomes an expression of x and the inputs */
    STEP_GATE,           /* the same, of a gate x and its partner y; N is then halved */
    STEP_SAVE,           /* writes x to its one input, a matrix */
    STEP_TOTAL,          /* takes x into its one input, a total */
    STEP_QUANTIZE_BLOCK, /* last: scales each block of a row to fill C's type, and writes the scales
                          */
} StepKind;

typedef struct Step {
    const char *name; /* It names the op. */
    bool builtin;     /* If not, an [op.NAME] section defines it. */
    StepKind kind;
    StepInput inputs[MAX_STEP_INPUTS];
    size_t input_count;
    double constants[MAX_STEP_CONSTANTS];
    size_t constant_count;
    /* Of a map or a gate. Its variables are x, a gate's y, the inputs, and the constants. */
    const Expression *expression;
    Location at;
} Step;

typedef struct Epilogue {
    const Step *steps;
    size_t count;
} Epilogue;

/* The first step that is this built-in op, or NULL. */
const Step *epilogue_find(const Epilogue *epilogue, const char *op);

bool epilogue_has_input(const Epilogue *epilogue, InputKind kind);

/* Whether it adds up rows or columns. */
static inline bool epilogue_sums(const Epilogue *epilogue) {
    return epilogue_has_input(epilogue, INPUT_COLUMN_SUMS) ||
           epilogue_has_input(epilogue, INPUT_ROW_SUMS);
}

/* Whether a step calls a function that is only fitted, so that no result can be exact. */
bool epilogue_is_fitted(const Epilogue *epilogue);

/* Counts the values that a step takes from the chain. */
static inline size_t step_values(const Step *step) {
    return step->kind == STEP_GATE ? 2 : 1;
}

/* What a map or a gate makes of x. For a gate, y comes before the inputs. */
Estimate epilogue_evaluate(const Step *step, Estimate x, const Estimate *inputs, bool f64);

/* As a clean config spells the chain: "bias | clamp(-6, 6)". */
const char *epilogue_text(Arena *arena, const Epilogue *epilogue);
/* Spells it for a name: "bias_silu". It differs wherever the arithmetic does. */
const char *epilogue_spell(Arena *arena, const Epilogue *epilogue);
/* The shortest decimal that reads back as `number` does, in f64 or in f32. */
const char *epilogue_spell_number(Arena *arena, double number, bool f64);

#endif
