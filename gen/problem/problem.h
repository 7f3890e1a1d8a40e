/* What an operation computes on one target, with every default filled in. */
#ifndef PROBLEM_PROBLEM_H
#define PROBLEM_PROBLEM_H

#include "ckrt_table.h"
#include "config/epilogue.h"
#include "config/keys.h"
#include "hw/instructions.h"
#include "hw/targets.h"
#include "problem/refusal.h"

enum {
    PACKED_ROWS = 16,       /* a packed B lies in panels of so many of its columns */
    SCALE_BLOCK_SIDE = 128, /* by default */
    MX_BLOCK_K = 32,
    POSITION_ROWS = 16, /* the positions of a sparse operand lie in blocks of so many rows, */
    POSITION_K = 32,    /* with one 32-bit word for so much of a row */
    SPARSE_PAD_K = 256, /* values and positions are padded to a multiple of this K */
};

/* The operands that not every operation has, as indices into `operands`; 0 where it has none.
 * Here and below, an array of two is indexed by CKRT_A and CKRT_B. */
typedef struct Extras {
    int positions; /* They belong to the sparse operand. */
    int scales[2];
    int zeros[2]; /* Zero points are laid out as their scales. */
    int counts;   /* These are the groups' rows, or their depths. */
    int a_index, c_index;
    int k_index; /* With this, kernels read a reordered copy of A, which is K-major. */
    int c_scale; /* written by quantize_block */
} Extras;

/* Where a kernel applies an input's scales. */
typedef enum ScalePlace {
    SCALED_NOWHERE,
    SCALED_IN_EPILOGUE, /* They hold for all of K. */
    SCALED_BY_MMA,      /* The instruction takes them. */
    SCALED_AS_WIDENED,  /* Each weight is multiplied on its way to the MMA type. */
    SCALED_AS_PROMOTED, /* A block's products are added up apart, and then multiplied in f32. */
} ScalePlace;

/* An input's scales. Each covers a block of its rows and of K. */
typedef struct Scaling {
    Scale kind;
    const ElementType *type;
    int block_rows;
    int block_k; /* 0 for all of K */
    ScalePlace place;
    bool zeros; /* Kernels take zero points, if the call has some. */
} Scaling;

/* The operand or the scalar behind each input of one op of the epilogue. */
typedef struct StepInputs {
    int of[MAX_STEP_INPUTS];
} StepInputs;

typedef struct Problem {
    const ElementType *types[CKRT_MAX_OPERANDS]; /* Each operand is stored as this. */
    const ElementType *mma_types[2];             /* The matrix instruction takes these. */
    const ElementType *accumulator;
    /* The epilogue works in f32 or f64, or in i32 where i32 accumulators go to an integer C with no
     * scale and no epilogue. */
    const ElementType *real;
    const ElementType *scalar; /* The call's scalars are f32, or f64 beside an f64 operand. */
    /* Integer sums have to be exact, and the instruction's accumulators are so only up to `exact_k`
     * products; 0 means no limit. A `chunked` problem adds such sums up in f64, and takes any K.
     * One that is not leaves a deeper K to the fallback, which computes `deep`. */
    int64_t exact_k;
    bool chunked;
    const struct Problem *deep;
    /* Unless this is NULL, kernels lack some zero points, and a second fallback computes it. */
    const struct Problem *with_zeros;
    bool may_flush; /* Subnormal f16 inputs may count as zero. */
    int layout;     /* A packed or sparse operand's source has this; it is stored K-major. */
    ckrt_operand operands[CKRT_MAX_OPERANDS];
    uint32_t operand_count;
    uint32_t first_late; /* From this operand on, a call has their fields at its very end. */
    Extras extras;

    int64_t fixed[CKRT_DIMS]; /* 0 where the call gives the extent */
    bool packed;              /* B is preshuffled */
    bool grouped;             /* Groups share out M, and each has its own B. */
    bool grouped_k;           /* Groups share out K, and each has its own C, as a batch has. */
    bool batch_pointers;      /* What would have a stride is an array of pointers. */
    bool batch_invariant;
    Sparse sparse;
    Scaling scales[2];

    Epilogue epilogue;
    StepInputs step_inputs[MAX_EPILOGUE_STEPS];
    const char *scalar_names[CKRT_MAX_SCALARS];
    uint32_t scalar_count;
    const ElementType *bias_type; /* NULL where the epilogue's vectors have their usual type */
    int c_block;                  /* So many elements of a row of C share a scale; or 0. */
    const char *scalars_flag;     /* the call's field that says that they are set; NULL with none */
    bool gated;                   /* The epilogue has a STEP_GATE. */
    bool interleaved;             /* Its gates are the even columns, and not the first half. */
    ckrt_fp8_form fp8_form;       /* the target's, if the config says fp8 or bf8 */
} Problem;

bool plan_problem(Arena *arena, const Spec *spec, const Target *target, Problem *problem,
                  Refusal *refusal);

/* Whether A or B is MN-major before any packing. */
static inline bool problem_crosses_k(const Problem *problem, int input) {
    return input == CKRT_A ? (problem->layout & LAYOUT_A_COLUMNS) != 0
                           : (problem->layout & LAYOUT_B_COLUMNS) == 0;
}

/* A tile takes its columns from so many parts of N, which a gate then joins. */
static inline int problem_halves(const Problem *problem) {
    return problem->gated && !problem->interleaved ? 2 : 1;
}

/* So many neighbouring columns of a tile make one of C. */
static inline int problem_fold(const Problem *problem) {
    return problem->interleaved ? 2 : 1;
}

/* Whether the device holds counts that say where each group lies. */
static inline bool problem_has_groups(const Problem *problem) {
    return problem->grouped || problem->grouped_k;
}

/* Whether the instruction would take subnormal f16 inputs for zero. */
static inline bool problem_meets_flushing(const Problem *problem, const Target *target) {
    return target->flushes_f16 && problem->mma_types[CKRT_A]->id == TYPE_F16;
}

/* Whether kernels scale their fragments so that none is subnormal. */
static inline bool problem_prescales(const Problem *problem, const Target *target) {
    return problem_meets_flushing(problem, target) && !problem->may_flush;
}

static inline bool problem_scales_in(const Problem *problem, ScalePlace place) {
    return problem->scales[CKRT_A].place == place || problem->scales[CKRT_B].place == place;
}

/* Whether a weight times its scale may not fit the MMA type, so that kernels have to watch. */
static inline bool problem_rescales(const Problem *problem) {
    const Scaling *scaling = &problem->scales[CKRT_B];
    return scaling->place == SCALED_AS_WIDENED && scaling->type->id != TYPE_E4M3;
}

/* Whether each of a column's weights in a k-block needs the same scale. Rescaling moves them all by
 * one power of two, and only f16 has too little range for that. */
static inline bool problem_rescales_exactly(const Problem *problem) {
    return problem_rescales(problem) && problem->mma_types[CKRT_B]->id == TYPE_F16;
}

static inline Form problem_form(const Problem *problem) {
    return problem->sparse != SPARSE_NONE              ? INSTRUCTION_SPARSE
           : problem_scales_in(problem, SCALED_BY_MMA) ? INSTRUCTION_SCALED
                                                       : INSTRUCTION_DENSE;
}

/* Returns the largest power of two of K within which no promoted scale changes. */
int problem_promoted_k(const Problem *problem);

/* What a quantiser needs to know to round a scale to this type. */
ckrt_scale_type scaling_codes(const ElementType *type);

/* The type of an input's scales where the config names none. */
const ElementType *scaling_usual_type(const Problem *problem, int input);

/* Whether an operand holds zero points that the problem's kernels do not take. */
static inline bool problem_lacks_zeros(const Problem *problem, int operand) {
    const int *zeros = problem->extras.zeros;
    return operand > CKRT_C && (operand == zeros[CKRT_A] || operand == zeros[CKRT_B]) &&
           !problem->scales[operand == zeros[CKRT_B]].zeros;
}

/* Whether an input's zero points come off its products, by way of sums of the other input. */
static inline bool problem_promotes_zeros(const Problem *problem, int input) {
    return problem->scales[input].zeros && problem->scales[input].place == SCALED_AS_PROMOTED;
}

static inline const Problem *problem_of_fallback(const Problem *problem) {
    return problem->deep ? problem->deep : problem;
}

/* The scalar that multiplies the old C, or -1. */
int problem_beta(const Problem *problem);

/* Its row of the dispatch table, without a name or kernels. */
ckrt_operation problem_operation(const Problem *problem);

/* A copy of a layer's product, in which each expert's tensors and the scalars have the names of the
 * layer's fields. */
const Problem *problem_in_layer(Arena *arena, const Problem *problem, uint32_t product);

/* A layer's tokens are of this type, if this is its first product. */
static inline const ElementType *problem_token_type(const Problem *problem) {
    return problem->types[CKRT_A]->bits < 16 ? type_get(TYPE_BF16) : problem->types[CKRT_A];
}

/* One batch or group of these extents. */
static inline ckrt_size problem_size(const Problem *problem, const int64_t extent[CKRT_DIMS]) {
    return (ckrt_size){.extent = {extent[CKRT_M], extent[CKRT_N], extent[CKRT_K]},
                       .grouped = problem->grouped,
                       .grouped_k = problem->grouped_k};
}

#endif
