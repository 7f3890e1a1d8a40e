/* Checks a request to prepare an operand. */
#include "prepare/request.h"

#include <inttypes.h>

static ckrt_status refuse_kind(const ckrt_operation *operation, uint32_t input, const char *what) {
    ckrt_fail(CKRT_BAD_ARGUMENT, "%s has no %s %c", operation->name, what,
              input == CKRT_A ? 'A' : 'B');
    return CKRT_BAD_ARGUMENT;
}

/* The extent that the operand lacks only has to be valid, and not empty. `size` gets the batch
 * as the caller gave it. */
static ckrt_status begin_request(const ckrt_operation *operation, uint32_t input, int64_t rows,
                                 int64_t k, int64_t batch, ckrt_request *request, ckrt_size *size) {
    ckrt_problem problem = {.extent = {1, operation->fixed[CKRT_N] != 0 ? 0 : 2, k},
                            .batch = batch + (batch == 0)};
    const ckrt_dim dim = input == CKRT_A ? CKRT_M : CKRT_N;
    problem.extent[dim] = rows;
    const ckrt_status status = ckrt_resolve_size(operation, &problem);
    *size = ckrt_size_of(operation, &problem);
    *request = (ckrt_request){
        .operation = operation,
        .preparation = &operation->prepare[input],
        .operand = &operation->operands[input],
        .chore = {.rows = size->extent[dim], .k = size->extent[CKRT_K], .batch = size->batch},
    };
    size->batch = batch;
    size->grouped = false;
    return status;
}

/* Refuses a region that overlaps one of the earlier ones, from number `first` on. */
static ckrt_status add_region(ckrt_footprint *footprint, const char *name, ckrt_region region,
                              unsigned first) {
    for (unsigned i = first; i < footprint->count; ++i) {
        if (ckrt_regions_overlap(&region, &footprint->regions[i])) {
            return ckrt_fail(CKRT_BAD_ARGUMENT,
                             "%s (%p) is written, but overlaps %s (%p); it needs memory of its own",
                             name, (void *)region.start, footprint->names[i],
                             (void *)footprint->regions[i].start);
        }
    }
    footprint->names[footprint->count] = name;
    footprint->regions[footprint->count++] = region;
    return CKRT_OK;
}

static ckrt_status view_tensor(ckrt_operand operand, const ckrt_size *size, ckrt_tensor tensor,
                               ckrt_footprint *footprint, ckrt_view *view) {
    operand.strided = true;
    operand.by_pointer = false;
    ckrt_byte_span span;
    const ckrt_status status = ckrt_resolve_tensor(&operand, size, false, &tensor, &span);
    const bool across_k = operand.outer == CKRT_K;
    *view = (ckrt_view){.data = (void *)tensor.data,
                        .row_step = across_k ? tensor.step : tensor.ld,
                        .k_step = across_k ? tensor.ld : tensor.step,
                        .stride = tensor.stride};
    return status != CKRT_OK || tensor.data == NULL
               ? status
               : add_region(footprint, operand.name, ckrt_region_of(&operand, size, false, &tensor),
                            0);
}

static ckrt_status view_source(ckrt_request *request, uint32_t bits, const ckrt_size *size,
                               ckrt_tensor tensor) {
    const ckrt_dim rows = request->operand == request->operation->operands ? CKRT_M : CKRT_N;
    const bool across_k = request->preparation->across_k;
    const ckrt_operand source = {.name = "source",
                                 .ld_name = "ld_source",
                                 .outer = across_k ? CKRT_K : rows,
                                 .inner = across_k ? rows : CKRT_K,
                                 .element_bits = bits};
    return view_tensor(source, size, tensor, &request->footprint, &request->chore.source);
}

/* A packed operand is dense, and so is a batch of them. */
static ckrt_status size_packed(const ckrt_operand *operand, const ckrt_size *size, ckrt_view *view,
                               size_t *bytes) {
    const ckrt_lines lines = ckrt_lines_of(operand, size);
    const uint64_t elements = ckrt_times((uint64_t)lines.outer, (uint64_t)lines.inner);
    const uint64_t batch = ckrt_max((uint64_t)size->batch, 1);
    const uint64_t bits = ckrt_times(ckrt_times(elements, batch), operand->element_bits);
    if (bits > INT64_MAX) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "%s does not fit in memory: it has %" PRIu64 " x %" PRId64 " x %" PRId64
                         " elements",
                         operand->name, batch, lines.outer, lines.inner);
    }
    *view = (ckrt_view){.row_step = lines.inner, .k_step = 1, .stride = (int64_t)elements};
    *bytes = bits / 8;
    return CKRT_OK;
}

/* Refuses the zeros that would pack nothing, or only the first group's weights. */
static ckrt_status check_pack_counts(const ckrt_request *request, uint32_t input,
                                     const ckrt_pack_args *args) {
    const int64_t other = input == CKRT_A ? args->n : args->m;
    if (request->chore.rows == 0 && other != 0) {
        const char own = ckrt_dim_letter(input == CKRT_A ? CKRT_M : CKRT_N);
        return ckrt_fail(
            CKRT_BAD_ARGUMENT, "%c is 0 and %c is %" PRId64 ", but %c counts the rows of %s", own,
            ckrt_dim_letter(input == CKRT_A ? CKRT_N : CKRT_M), other, own, request->operand->name);
    }
    if (request->operation->grouped && args->batch == 0) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "batch is 0, but %s is grouped; set it to the count of groups whose "
                         "weights the source holds, even if that is 1",
                         request->operation->name);
    }
    return CKRT_OK;
}

static ckrt_status size_request(const ckrt_operation *operation, uint32_t input,
                                const ckrt_pack_args *args, ckrt_request *request, ckrt_size *size,
                                ckrt_pack_sizes *sizes) {
    const ckrt_preparing kind = input <= CKRT_B ? operation->prepare[input].kind : 0;
    if (kind != CKRT_PREPARE_PACK && kind != CKRT_PREPARE_COMPRESS) {
        return refuse_kind(operation, input, "packed or sparse");
    }
    ckrt_chore *chore = &request->chore;
    ckrt_status status = begin_request(operation, input, input == CKRT_A ? args->m : args->n,
                                       args->k, args->batch, request, size);
    if (status == CKRT_OK) {
        status = check_pack_counts(request, input, args);
    }
    if (status == CKRT_OK) {
        status = size_packed(request->operand, size, &chore->made, &sizes->packed_bytes);
    }
    if (status == CKRT_OK && kind == CKRT_PREPARE_COMPRESS) {
        status = size_packed(&operation->operands[request->preparation->partner], size,
                             &chore->partner, &sizes->positions_bytes);
    }
    sizes->packed_stride = chore->made.stride;
    sizes->positions_stride = chore->partner.stride;
    return status;
}

ckrt_status ckrt_size_pack(const ckrt_operation *operation, uint32_t input,
                           const ckrt_pack_args *args, ckrt_pack_sizes *sizes) {
    ckrt_request request;
    ckrt_size size;
    return size_request(operation, input, args, &request, &size, sizes);
}

static ckrt_status take_output(const char *name, void *data, size_t bytes, size_t needed,
                               ckrt_footprint *footprint, ckrt_view *view) {
    if (needed != 0 && data == NULL) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s is NULL; it needs %zu bytes of its own", name,
                         needed);
    }
    if (bytes < needed) {
        return ckrt_fail(CKRT_BAD_ARGUMENT, "%s_bytes is %zu, but these sizes need %zu", name,
                         bytes, needed);
    }
    view->data = data;
    return needed == 0 ? CKRT_OK
                       : add_region(footprint, name, ckrt_region_of_bytes(data, needed), 0);
}

/* `pruned` lies as the source does, and may be the source itself. */
static ckrt_status take_pruned(void *pruned, ckrt_request *request) {
    ckrt_region region = request->footprint.regions[0];
    region.start = (uintptr_t)pruned;
    if (!ckrt_is_multiple(region.start, region.element_bytes)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "pruned (%p) is not aligned to its %" PRIu64 "-byte elements", pruned,
                         region.element_bytes);
    }
    if (ckrt_region_overlaps_itself(&region)) {
        return ckrt_fail(CKRT_BAD_ARGUMENT,
                         "pruned is written and lies as the source does, but with this "
                         "stride_source its %" PRId64 " batches overlap",
                         request->chore.batch);
    }
    request->chore.pruned = pruned;
    return add_region(&request->footprint, "pruned", region, pruned == request->chore.source.data);
}

static ckrt_status take_pruning(const ckrt_pack_args *args, ckrt_request *request) {
    if (!args->prune && args->pruned == NULL) {
        return CKRT_OK;
    }
    const ckrt_status status = ckrt_need_sparse(request);
    request->prune = args->prune;
    return status == CKRT_OK && args->pruned != NULL && request->chore.source.data != NULL
               ? take_pruned(args->pruned, request)
               : status;
}

ckrt_status ckrt_read_pack_args(const ckrt_pack_args *given, ckrt_pack_args *args) {
    *args = (ckrt_pack_args){0};
    return ckrt_read_struct(args, sizeof *args,
                            offsetof(ckrt_pack_args, fp8_form) + sizeof args->fp8_form, given,
                            "args");
}

ckrt_status ckrt_read_quantize_args(const ckrt_quantize_args *given, ckrt_quantize_args *args) {
    *args = (ckrt_quantize_args){0};
    return ckrt_read_struct(args, sizeof *args,
                            offsetof(ckrt_quantize_args, fp8_form) + sizeof args->fp8_form, given,
                            "args");
}

/* Packing only moves bits, but 0x80 is a zero in one form of fp8 and NaN in the other. */
static bool needs_fp8_form(const ckrt_preparation *preparation) {
    return preparation->kind != CKRT_PREPARE_PACK && preparation->element > CKRT_ELEMENT_I8;
}

ckrt_status ckrt_request_pack(const ckrt_operation *operation, uint32_t input,
                              const ckrt_pack_args *args, bool writes, ckrt_request *request) {
    ckrt_pack_sizes sizes = {0};
    ckrt_size size;
    ckrt_status status = size_request(operation, input, args, request, &size, &sizes);
    if (status == CKRT_OK && needs_fp8_form(request->preparation)) {
        status = ckrt_check_fp8_form(operation, args->fp8_form);
    }
    if (status == CKRT_OK) {
        const ckrt_tensor source = {
            .data = args->source, .ld = args->ld_source, .stride = args->stride_source};
        status = view_source(request, request->operand->element_bits, &size, source);
    }
    if (status != CKRT_OK || !writes) {
        return status;
    }
    status = take_output("packed", args->packed, args->packed_bytes, sizes.packed_bytes,
                         &request->footprint, &request->chore.made);
    if (status == CKRT_OK) {
        status = take_output("positions", args->positions, args->positions_bytes,
                             sizes.positions_bytes, &request->footprint, &request->chore.partner);
    }
    return status == CKRT_OK ? take_pruning(args, request) : status;
}

static ckrt_status view_output(ckrt_operand operand, const ckrt_size *size, ckrt_tensor tensor,
                               ckrt_footprint *footprint, ckrt_view *view) {
    operand.written = true;
    return view_tensor(operand, size, tensor, footprint, view);
}

ckrt_status ckrt_request_quantize(const ckrt_operation *operation, const ckrt_quantize_args *args,
                                  ckrt_request *request) {
    const ckrt_preparation *preparation = &operation->prepare[CKRT_A];
    if (preparation->kind < CKRT_PREPARE_QUANTIZE_ROWS) {
        return refuse_kind(operation, CKRT_A, "quantiser for its");
    }
    ckrt_size size;
    ckrt_status status =
        begin_request(operation, CKRT_A, args->m, args->k, args->batch, request, &size);
    if (status == CKRT_OK && needs_fp8_form(preparation)) {
        status = ckrt_check_fp8_form(operation, args->fp8_form);
    }
    const ckrt_tensor source = {args->source, args->ld_source, args->stride_source, 0};
    const ckrt_tensor a = {args->a, args->lda, args->stride_a, 0};
    const ckrt_tensor scales = {args->a_narrow_scale, args->ld_a_scale, args->stride_a_scale,
                                args->step_a_scale};
    if (status == CKRT_OK) {
        status = view_source(request, 16, &size, source);
    }
    if (status == CKRT_OK) {
        status =
            view_output(*request->operand, &size, a, &request->footprint, &request->chore.made);
    }
    return status == CKRT_OK ? view_output(operation->operands[preparation->partner], &size, scales,
                                           &request->footprint, &request->chore.partner)
                             : status;
}

ckrt_status ckrt_need_sparse(const ckrt_request *request) {
    const uint32_t input = (uint32_t)(request->operand - request->operation->operands);
    return request->preparation->kind == CKRT_PREPARE_COMPRESS
               ? CKRT_OK
               : refuse_kind(request->operation, input, "sparse");
}

ckrt_status ckrt_judge_fault(const ckrt_request *request, uint64_t fault) {
    const ckrt_chore *chore = &request->chore;
    const uint64_t groups = ckrt_ceil_div((uint64_t)chore->k, 4);
    if (fault == 0 || groups == 0) {
        return CKRT_OK;
    }
    const uint64_t k = ~fault % groups * 4;
    const uint64_t row = ~fault / groups % (uint64_t)chore->rows;
    /* Weights are usually kept n by k, where B's column is a row. */
    ckrt_fail(CKRT_BAD_ARGUMENT,
              "%s is not 2:4 sparse: row %" PRIu64 "%s has over two non-zeros in k = %" PRIu64
              "..%" PRIu64,
              request->operand->name, row,
              request->operand->outer == CKRT_M ? "" : " of the weights (that column of B)", k,
              ckrt_min(k + 3, (uint64_t)chore->k - 1));
    if (chore->batch > 1) {
        ckrt_fail(CKRT_BAD_ARGUMENT, "%s, in matrix %" PRIu64, ckrt_last_error(),
                  ~fault / groups / (uint64_t)chore->rows);
    }
    return CKRT_BAD_ARGUMENT;
}
