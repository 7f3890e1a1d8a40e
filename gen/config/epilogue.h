/* An epilogue: the chain of steps between a sum and C. */
#ifndef CONFIG_EPILOGUE_H
#define CONFIG_EPILOGUE_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_EPILOGUE_STEPS = 16, MAX_STEP_INPUTS = 8 };

typedef enum InputKind {
    INPUT_SCALAR,  /* a number in the call */
    INPUT_COLUMNS, /* a tensor with one value for each column */
    INPUT_ROWS,    /* a tensor with one value for each row */
    INPUT_MATRIX,  /* a tensor laid out as C is, with strides of its own */
    INPUT_OLD_C,   /* C itself; read only where the step's first input, a scalar, is not zero */
} InputKind;

typedef struct StepInput {
    const char *name; /* of its field in the call; no two in a chain are the same */
    InputKind kind;
    bool real; /* a tensor of f32 (f64 for f64), not of C's type */
} StepInput;

typedef enum StepKind {
    STEP_MAP,            /* x becomes an expression of x and the inputs */
    STEP_GATE,           /* the same, of x in the left half and y in the right; N is then halved */
    STEP_SAVE,           /* writes x to its one input, a matrix */
    STEP_QUANTIZE_BLOCK, /* last: scales each 1x128 block to fill C's type, and writes the scales */
} StepKind;

typedef struct Step {
    const char *name; /* of the op */
    StepKind kind;
    StepInput inputs[MAX_STEP_INPUTS];
    size_t input_count;
    const struct Expression *expression;
} Step;

typedef struct Epilogue {
    const Step *steps;
    size_t count;
} Epilogue;

#endif
