/* ckrt, the runtime under a generated library: what that library's callers need. */
#ifndef CKRT_H
#define CKRT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises when generated code needs something that an older runtime lacks. */
#define CKRT_VERSION 2

typedef enum ckrt_status {
    CKRT_OK = 0,
    CKRT_BAD_ARGUMENT = 1,
    CKRT_NO_KERNEL = 2,      /* none suits this problem, or this device */
    CKRT_NO_DEVICE = 3,      /* no driver, or no such device */
    CKRT_NO_COMPILER = 4,    /* a kernel must be compiled, and nothing can or may do that */
    CKRT_COMPILE_FAILED = 5, /* the sentence holds the compiler's log */
    CKRT_DRIVER_FAILED = 6,
    CKRT_NO_MEMORY = 7,
    CKRT_WRONG_VERSION = 8, /* the generated code does not suit this runtime */
} ckrt_status;

typedef enum ckrt_api { CKRT_API_ANY = 0, CKRT_API_HIP = 1, CKRT_API_CUDA = 2 } ckrt_api;

/* The two families of 8-bit floats. The same bits differ between them by a factor of two. */
typedef enum ckrt_fp8_form {
    CKRT_FP8_UNSAID = 0,
    CKRT_FP8_OCP = 1,  /* e4m3 and e5m2 */
    CKRT_FP8_FNUZ = 2, /* e4m3fnuz and e5m2fnuz, as on gfx942 */
} ckrt_fp8_form;

/* As a stride, this gives every batch or group the same input. No real distance has its value. */
#define CKRT_BROADCAST INT64_MIN

/* Zero is the default for every field but `size`. */
typedef struct ckrt_options {
    size_t size;          /* sizeof(ckrt_options) */
    ckrt_api api;         /* whose devices `device` counts */
    bool never_compile;   /* fail where a code object is neither embedded nor cached */
    const char *driver;   /* the path of the driver's shared library */
    const char *compiler; /* the path of a compiler to use in place of hipRTC or NVRTC */
    const char *cache;    /* the folder of the disk cache */
} ckrt_options;

/* The version of the packed and the sparse forms. Keep it beside weights that you store, and give
 * it back as a call's `packing`: a library that reads another version then refuses them. */
#define CKRT_PACKING 1

/* For packing an operand, or checking or compressing a 2:4 sparse one. Pointers are on the device,
 * or for the calls that end in _host on the host. No output may overlap the source or another
 * output, but that `pruned` may be the source itself. */
typedef struct ckrt_pack_args {
    size_t size;     /* sizeof(ckrt_pack_args) */
    int64_t m, n, k; /* m is only for A, and n only for B */
    /* The count of matrices, which are packed one after another. 0 means 1, and is refused with a
     * stride, or for the weights of a grouped operation. */
    int64_t batch;
    const void *source; /* dense, of the operand's type, and laid out as the config says */
    int64_t ld_source, stride_source;
    void *packed; /* of a sparse operand, its values. On the device, aligned to 16 bytes */
    size_t packed_bytes;

    /* The rest is only for sparse operands. */
    void *positions; /* aligned as `packed` is */
    size_t positions_bytes;
    bool prune;   /* keep the two largest magnitudes of each four, where more would be refused */
    void *pruned; /* optional: gets what is kept, laid out as the source; it may be the source */
    ckrt_fp8_form fp8_form; /* if the config says fp8 or bf8 */
} ckrt_pack_args;

/* Bytes are for the whole batch. Strides count elements, as the operation's call wants them. */
typedef struct ckrt_pack_sizes {
    size_t packed_bytes, positions_bytes;
    int64_t packed_stride, positions_stride;
} ckrt_pack_sizes;

/* For making A and its scales from bf16. The fields are as in the operation's call. */
typedef struct ckrt_quantize_args {
    size_t size; /* sizeof(ckrt_quantize_args) */
    int64_t m, k;
    int64_t batch;
    const void *source; /* bf16, laid out as A is */
    int64_t ld_source, stride_source;
    void *a;
    int64_t lda, stride_a;
    union {
        float *a_scale;
        void *a_narrow_scale; /* the same field, for scales of another type */
    };
    int64_t ld_a_scale, step_a_scale, stride_a_scale; /* ld and step are for scales along K */
    ckrt_fp8_form fp8_form;
} ckrt_quantize_args;

typedef enum ckrt_scoring { CKRT_SCORING_UNSET, CKRT_SOFTMAX, CKRT_SIGMOID } ckrt_scoring;

/* For choosing each token's experts. Pointers are on the device, and an ld of 0 means dense. */
typedef struct ckrt_route_args {
    size_t size; /* sizeof(ckrt_route_args) */
    int64_t tokens;
    int64_t global_experts; /* that have a logit; 0 means the layer's `experts` */
    /* One of these three is set: tokens x global_experts. */
    const float *logits;
    const void *logits_bf16, *logits_f16;
    int64_t ld_logits;
    ckrt_scoring scoring;
    const float *bias; /* optional, for each expert: it sways the choice, but not the weights */
    /* Optional: the experts lie in so many even groups, and a token takes from the best top_groups.
     * A group counts for its best score, or with a bias for the sum of its best two. */
    int64_t groups, top_groups;
    bool renormalize; /* makes a token's weights add up to 1 */
    float scale;      /* then multiplies them; 0 means 1 */
    /* One of the first two is set. Each is tokens x top_k, best first. */
    int32_t *ids;
    int64_t *ids64;
    float *weights;
    int64_t ld_ids, ld_weights;
} ckrt_route_args;

/* The sentence that goes with the last status other than CKRT_OK on this thread. */
const char *ckrt_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
