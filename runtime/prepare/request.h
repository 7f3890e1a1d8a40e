/* What the host's and the device's ways of preparing an operand share. */
#ifndef CKRT_PREPARE_REQUEST_H
#define CKRT_PREPARE_REQUEST_H

#include "dispatch/problem.h"

enum {
    CKRT_PANEL_ROWS = 16,         /* of a packed B, and of a block of positions */
    CKRT_PANEL_VECTOR_BYTES = 16, /* of one row of a packed B that lie together */
    CKRT_WORD_K = 32,             /* that one word of positions covers */
    CKRT_QUANTIZED_VECTOR = 8,    /* the elements that a thread quantises at once */
    CKRT_MOST_K_OF_A_WAVE = 2048, /* A longer row takes a workgroup to quantise. */
    CKRT_MOST_SHARERS = 16,       /* the threads that quantise one block */
};

/* Element (row, k) of a batch is number batch * stride + row * row_step + k * k_step. */
typedef struct ckrt_view {
    void *data;
    int64_t row_step, k_step, stride;
} ckrt_view;

/* One checked request, and also the argument of every helper kernel: templates/helpers/head.tpl
 * declares it again. */
typedef struct ckrt_chore {
    ckrt_view source;
    ckrt_view made;    /* packed elements, a sparse operand's values, or a quantised A */
    ckrt_view partner; /* positions, or scales, whose `k` counts blocks */
    void *pruned;
    /* With this, a sparse operand is only checked. It gets the largest complement of the number of
     * a group with over two non-zeros, counting along K, then rows, then batches. */
    uint64_t *fault;
    int64_t rows, k, batch;
    int64_t workgroups;
    int64_t pass; /* One scale for a tensor is first reset, then found, and then used. */
    const int32_t
        *used_rows; /* On the device, this may leave a quantiser fewer rows of its batch. */
} ckrt_chore;

/* The memory that a request reads and writes. The source comes first. */
typedef struct ckrt_footprint {
    const char *names[4];
    ckrt_region regions[4];
    unsigned count;
} ckrt_footprint;

typedef struct ckrt_request {
    const ckrt_operation *operation;
    const ckrt_preparation *preparation;
    const ckrt_operand *operand;
    ckrt_chore chore;
    ckrt_footprint footprint;
    bool prune;
} ckrt_request;

/* ckrt_read_struct() for these two. The calls below take what it gives. */
ckrt_status ckrt_read_pack_args(const ckrt_pack_args *given, ckrt_pack_args *args);
ckrt_status ckrt_read_quantize_args(const ckrt_quantize_args *given, ckrt_quantize_args *args);

ckrt_status ckrt_size_pack(const ckrt_operation *operation, uint32_t input,
                           const ckrt_pack_args *args, ckrt_pack_sizes *sizes);
/* With `writes` false, the outputs are not looked at. An empty source becomes NULL. */
ckrt_status ckrt_request_pack(const ckrt_operation *operation, uint32_t input,
                              const ckrt_pack_args *args, bool writes, ckrt_request *request);
ckrt_status ckrt_request_quantize(const ckrt_operation *operation, const ckrt_quantize_args *args,
                                  ckrt_request *request);

/* Enqueues the helper that makes what a request asks for. */
ckrt_status ckrt_enqueue_request(const ckrt_library *library, const ckrt_request *request,
                                 void *stream);

/* Refuses a request to check what is not sparse. */
ckrt_status ckrt_need_sparse(const ckrt_request *request);
/* CKRT_OK for a `fault` of 0; otherwise names the group's place. */
ckrt_status ckrt_judge_fault(const ckrt_request *request, uint64_t fault);

/* The work itself, on the host. */
void ckrt_pack_panels(const ckrt_request *request);
uint64_t ckrt_find_fault(const ckrt_request *request);
void ckrt_compress_rows(const ckrt_request *request);
void ckrt_quantize_rows(const ckrt_request *request);

static inline uint32_t ckrt_sharers_of_block(uint32_t block_k) {
    const uint32_t vectors = block_k / CKRT_QUANTIZED_VECTOR | CKRT_MOST_SHARERS;
    return vectors & (0 - vectors);
}

/* The operand that is made beside the request's own. */
static inline const ckrt_operand *ckrt_partner_of(const ckrt_request *request) {
    return &request->operation->operands[request->preparation->partner];
}

static inline int64_t ckrt_view_at(const ckrt_view *view, int64_t batch, int64_t row, int64_t k) {
    return batch * view->stride + row * view->row_step + k * view->k_step;
}

#endif
