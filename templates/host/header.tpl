@# NAME.h. A new public name must also be added to gen/config/names.c, which prevents clashes.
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
    @else
        ${""} * Compile ${name}.c and link ckrt. Add ${name}_code.c, from `ckgen build`, and nothing is compiled
         * at run time. If the two go into a static archive, define ${upper_name}_EMBEDDED_CODE for ${name}.c.
    @end
     *
     * In each args struct, `size` is its sizeof, and a field that is left out must be zero. Matrices
     * are device pointers. A leading dimension counts elements, and 0 means dense.
     *
     * For each operation OP:
     *   OP                  enqueues the work on a hipStream_t or cudaStream_t. It never allocates,
     *                       compiles or waits, and many threads may call it at once.
     *   OP_workspace        gives the bytes of workspace that these sizes need.
     *   OP_workspace_bound  gives enough for this n and k with any m.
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
    @for operation in operations

        @call declare(operation, operation.call)
    @end

    #ifdef __cplusplus
    }
    #endif

    #endif
@end

@macro declare(operation, call)
    /* ${operation.name}: C (m x n) = A (m x k) times B (k x n), summed in ${operation.accumulator}. */
    typedef struct ${call}_args {
        size_t size;
        int64_t m, n, k;
        @for operand in operation.operands
            ${operand.written ? "" : "const "}void *${operand.name}; /* ${operand.type}: \
                ${operand.outer} lines of ${operand.inner} elements, ${operand.ld_name} apart */
            int64_t ${operand.ld_name};
        @end
        void *workspace; /* on the device; it may hold garbage */
        size_t workspace_bytes;
    } ${call}_args;

    ckrt_status ${call}(
        ${name}_library *library, const ${call}_args *args, void *stream);
    ckrt_status ${call}_workspace(
        const ${name}_library *library, const ${call}_args *args, size_t *bytes);
    ckrt_status ${call}_workspace_bound(
        const ${name}_library *library, const ${call}_args *args, size_t *bytes);
    ckrt_status ${call}_kernel(
        const ${name}_library *library, const ${call}_args *args, const char **name);
@end
