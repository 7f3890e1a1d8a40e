@# NAME.h. A new public name must also be added to gen/config/names.c, which prevents clashes.
@takes built, name, names_fp8, operation, runtime_version, targets, upper_name, vendored, version
@import "host/notice.tpl"

@macro header()
    @call notice()
    /* The GEMMs of ${name}, for \
    @for target in targets
        ${target.arch}${loop.last ? "." : ", "}\
    @end

     *
    @if vendored
        ${""} * Compile the .c files of this folder, and link with -ldl -pthread.
    @elif built
        ${""} * Compile ${name}.c, which includes the compiled kernels from ${name}_code.c, and link ckrt.
    @else
        ${""} * Compile ${name}.c and link ckrt. The kernels are compiled when the library first opens.
    @end
     *
     * In each args struct, `size` is its sizeof, and a field that is left out must be zero. Tensors
     * are device pointers. A leading dimension or a step counts elements, and 0 means dense. A stride
     * counts the elements from one batch or group to the next, and must be set if there are several;
     * CKRT_BROADCAST gives each the same input. Nothing that a call writes may overlap another tensor
     * or the workspace, but an m x n input of the epilogue may be C itself.
     *
     * For each operation OP:
     *   OP                  enqueues the work on a hipStream_t or cudaStream_t. It never allocates,
     *                       compiles or waits, and many threads may call it at once.
     *   OP_workspace        gives the bytes of workspace that these sizes need.
     *   OP_workspace_bound  gives enough for any m; where the config sets split_k, for any up to this m.
     *                       With a fallback, it leaves out the copies that speed up an unaligned a or b.
     *   OP_kernel           names the kernel that OP would run; "" if it would run none. */
    #ifndef CKGEN_${upper_name}_H
    #define CKGEN_${upper_name}_H

    #include "ckrt.h"

    #if CKRT_VERSION < ${runtime_version}
    #error "${name}.h needs a newer ckrt: that of ckgen ${version}, or a later one"
    #endif

    #ifdef __cplusplus
    extern "C" {
    #endif

    typedef struct ${name}_library ${name}_library;

    /* Loads the kernels on a device; this is the only slow call. `options` may be NULL. */
    ckrt_status ${name}_open(int device, const ckrt_options *options, ${name}_library **library);
    /* Wait for the library's work to finish first. NULL is allowed. */
    void ${name}_close(${name}_library *library);
    /* The sentence that goes with the last status other than CKRT_OK on this thread. */
    const char *${name}_last_error(void);
    @if names_fp8
        /* The form that fp8 and bf8 have on the library's device. Calls must bring data of that form. */
        ckrt_fp8_form ${name}_fp8_form(const ${name}_library *library);
    @end
@end

@macro call()

    @call declare(operation, operation.call)
@end

@macro tail()

    #ifdef __cplusplus
    }
    #endif

    #endif
@end

@macro declare(operation, call)
    /* ${operation.name}: A (m x k) times B (k x n), summed in ${operation.accumulator}\
    @if operation.epilogue != ""
        , then ${operation.epilogue}\
    @end
    , gives C. */
    typedef struct ${call}_args {
        size_t size;
        int64_t m, n, k;\
        @call fixed_extents(operation)
        @if operation.grouped_k
            int64_t groups; /* at least 1; they share out k, which bounds the sum of `depths` */
        @elif operation.batch == "groups"
            int64_t groups; /* at least 1; they share out the rows, and m bounds the sum of `rows` */
        @elif operation.batch_pointers
            int64_t batch; /* at least 1 */
        @else
            int64_t batch; /* 0 means 1, unless a stride is set */
        @end
        @if operation.batch_pointers
            /* The arrays below lie on the device, and have a pointer for each ${operation.batch == "groups" ? "group" : "batch"}. Those to matrices and
             * vectors are multiples of so many bytes: 16 suits every kernel, and 1 promises nothing. */
            uint32_t pointer_alignment;
        @end
        @for operand in operation.operands
            @if not operand.late
                @call operand_fields(operand, call)
            @end
        @end
        @for scalar in operation.scalars
            ${operation.scalar_type} ${scalar};
        @end
        @if operation.names_fp8
            ckrt_fp8_form fp8_form; /* of the 8-bit floats; it must be the device's */
        @end
        @if len(operation.packs) > 0
            int packing; /* optional: what CKRT_PACKING was when the operand was packed */
        @end
        uint32_t cus; /* optional: share the work out for so many CUs, in place of the device's */
        void *workspace; /* on the device; it may hold garbage */
        size_t workspace_bytes;
        @if len(operation.scalars) > 0
            bool ${operation.scalars_flag}; /* without this, a scalar of 0 is refused, but for the op beta's */
        @end
        @for operand in operation.operands
            @if operand.late
                @call operand_fields(operand, call)
            @end
        @end
    } ${call}_args;

    ckrt_status ${call}(
        ${name}_library *library, const ${call}_args *args, void *stream);
    ckrt_status ${call}_workspace(
        const ${name}_library *library, const ${call}_args *args, size_t *bytes);
    ckrt_status ${call}_workspace_bound(
        const ${name}_library *library, const ${call}_args *args, size_t *bytes);
    ckrt_status ${call}_kernel(
        const ${name}_library *library, const ${call}_args *args, const char **name);
    @for pack in operation.packs

        @call declare_pack(pack, call)
    @end
    @if operation.quantizes

        /* Makes a and a_scale from bf16. The first only enqueues; the second works on the host. */
        ckrt_status ${call}_quantize_a(
            ${name}_library *library, const ckrt_quantize_args *args, void *stream);
        ckrt_status ${call}_quantize_a_host(const ckrt_quantize_args *args);
    @end
@end

@macro fixed_extents(operation)
    @if operation.n != 0 and operation.k != 0
        ${" "}/* n is ${operation.n} and k is ${operation.k}; either may be left 0 */
    @elif operation.n != 0
        ${" "}/* n is ${operation.n}, and may be left 0 */
    @elif operation.k != 0
        ${" "}/* k is ${operation.k}, and may be left 0 */
    @else

    @end
@end

@macro operand_fields(operand, call)
    ${operand.written ? "" : "const "}${operand.pointee} *${operand.by_pointer ? "const *" : ""}${operand.name}; /* ${operand.optional ? "optional " : ""}\
    @if operand.by_pointer
        ${operand.form == "packed" ? "pointers, aligned to 16 bytes, to results " : "pointers to "}\
    @end
    @if operand.leader != ""
        ${operand.type}, laid out as ${operand.leader} */
    @elif operand.form == "packed"
        from ${call}_pack_${operand.side}() */
    @elif operand.form == "single"
        ${operand.type}: one element */
    @elif operand.form == "groups"
        ${operand.type}: one for each group */
    @elif operand.form == "vector"
        ${operand.type}: ${operand.outer} elements */
    @else
        ${operand.type}: ${operand.outer} lines of ${operand.inner} elements, ${operand.ld_name} apart */
    @end
    @if operand.has_ld
        int64_t ${operand.ld_name}\
        @if operand.has_step
            , step_${operand.name}\
        @end
        @if operand.has_stride
            , stride_${operand.name}\
        @end
        ;
    @elif operand.has_stride
        int64_t stride_${operand.name};
    @end
@end

@macro declare_pack(pack, call)
    /* ${pack.sparse ? "Compresses" : "Packs"} ${pack.name} from a source of \
    ${pack.across_k ? "k" : pack.rows} lines of ${pack.across_k ? pack.rows : "k"} elements. \
    The result suits every kernel.
    @if pack.sparse
        ${""} * Four neighbours along k with over two non-zeros are refused, unless `prune` is set. Without
         * `prune`, the calls for the device wait for the stream, so as to give that answer. */
    @else
        ${""} * The call for the device only enqueues. */
    @end
    ckrt_status ${call}_pack_${pack.name}_size(const ckrt_pack_args *args, ckrt_pack_sizes *sizes);
    ckrt_status ${call}_pack_${pack.name}(
        ${name}_library *library, const ckrt_pack_args *args, void *stream);
    ckrt_status ${call}_pack_${pack.name}_host(const ckrt_pack_args *args);
    @if pack.sparse
        ckrt_status ${call}_check_${pack.name}(
            ${name}_library *library, const ckrt_pack_args *args, void *stream);
        ckrt_status ${call}_check_${pack.name}_host(const ckrt_pack_args *args);
    @end
@end
