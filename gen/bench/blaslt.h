/* The part of cuBLASLt's interface that bench uses. hipBLASLt has the same calls, under another
 * prefix and with other numbers. A test holds ours against NVIDIA's header. */
#ifndef BENCH_BLASLT_H
#define BENCH_BLASLT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both vendors number the types alike. Only AMD has the last two. */
enum {
    LT_F32 = 0,
    LT_F64 = 1,
    LT_F16 = 2,
    LT_I8 = 3,
    LT_I32 = 10,
    LT_BF16 = 14,
    LT_E4M3 = 28,
    LT_E5M2 = 29,
    LT_E4M3_FNUZ = 1000,
    LT_E5M2_FNUZ = 1001
};
enum { LT_MOST_WORKSPACE = 1 }; /* a uint64_t */
/* The attribute for the first input's kind of scales, which the second's follows, and its values.
 * A row of blocks has its scales padded to a multiple of LT_BLOCK_PADDING. */
enum {
    LT_SCALE_MODE = 31,
    LT_CHANNELS = 3,
    LT_ROW_BLOCKS = 4,
    LT_BLOCKS = 5,
    LT_BLOCK_PADDING = 4
};

typedef struct LtNumbers {
    int compute_f32, compute_tf32, compute_f64, compute_i32;
    int transposes[2]; /* attributes for the first input and the second; each takes one of: */
    int32_t plain, transposed;
    int batch_count, batch_stride; /* attributes that take an int32_t and an int64_t */
    int scales;          /* the attribute for the first input's pointer; the second's follows */
    bool takes_blocks;   /* of 1x128 and 128x128 */
    size_t choice_bytes; /* of one answer of the heuristic, which begins with its algorithm */
} LtNumbers;

enum { LT_MOST_CHOICE_BYTES = 96 };

/* A row is: our name, the symbol less its prefix, the result, the parameters. Every handle is a
 * pointer. GetVersion has each vendor's own parameters. */
#define LT_CALLS(X)                                                                            \
    X(version, GetVersion, void, (void))                                                       \
    X(create, Create, int, (void **))                                                          \
    X(destroy, Destroy, int, (void *))                                                         \
    X(create_layout, MatrixLayoutCreate, int, (void **, int, uint64_t, uint64_t, int64_t))     \
    X(set_layout, MatrixLayoutSetAttribute, int, (void *, int, const void *, size_t))          \
    X(destroy_layout, MatrixLayoutDestroy, int, (void *))                                      \
    X(create_product, MatmulDescCreate, int, (void **, int, int))                              \
    X(set_product, MatmulDescSetAttribute, int, (void *, int, const void *, size_t))           \
    X(destroy_product, MatmulDescDestroy, int, (void *))                                       \
    X(create_wishes, MatmulPreferenceCreate, int, (void **))                                   \
    X(set_wishes, MatmulPreferenceSetAttribute, int, (void *, int, const void *, size_t))      \
    X(destroy_wishes, MatmulPreferenceDestroy, int, (void *))                                  \
    X(suggest, MatmulAlgoGetHeuristic, int,                                                    \
      (void *, void *, void *, void *, void *, void *, void *, int, void *, int *))            \
    X(multiply, Matmul, int,                                                                   \
      (void *, void *, const void *, const void *, void *, const void *, void *, const void *, \
       const void *, void *, void *, void *, const void *, void *, size_t, void *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are declarators. */
#define LT_FIELD(name, symbol, Result, parameters) Result(*name) parameters;

typedef struct Lt {
    LT_CALLS(LT_FIELD)
} Lt;

#endif
