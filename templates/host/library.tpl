@# NAME.c, in pieces: head, each source, each target's kernels, and tail. Its static names begin
@# with ckgen_, which no library's name may.
@import "host/notice.tpl"
@import "host/calls.tpl"

@macro head()
    @call notice()
    /* The kernels' sources, then the dispatch table, then the calls of ${name}.h. */
    @if vendored
        #include "${name}_runtime.h"

    @end
    #include "${name}.h"

    #include "ckrt_table.h"

    #if CKRT_TABLE_LAYOUT < ${table_layout}
    #error "${name}.c needs a newer ckrt: that of ckgen ${version}, or a later one"
    #endif

    @call allow_long_strings()
@end

@macro source()

    /* ${kernel_name} */
    static const char ckgen_${arch}_source_${index}[] =
        ${literal};
@end

@macro kernels_begin()

    static const ckrt_kernel ckgen_${arch}_kernels[] = {
@end

@# A macro's body loses its indentation, so an empty value holds this one in its column.
@macro kernel_row()
    ${""}    [${index}] = {
            .name = "${kernel.name}",
            .source = ckgen_${arch}_source_${index},
            .source_hash = UINT64_C(${hash}),
            .threads = ${kernel.threads},
            .dynamic_lds_bytes = ${kernel.dynamic_lds_bytes},
            .tile = {${kernel.tile[0]}, ${kernel.tile[1]}, ${kernel.tile[2]}},
            .cluster = {${kernel.cluster[0]}, ${kernel.cluster[1]}},
            .resident = ${kernel.resident},
            .grid = ${kernel.grid},
            .fallback = ${kernel.fallback},
            .multiple = {${kernel.multiple[0]}, ${kernel.multiple[1]}, ${kernel.multiple[2]}},
            .max_extent = ${kernel.max_extent},
            .access = {
                @for access in kernel.access
                    @call access_row(access)
                @end
            },
            .fields = (const ckrt_field[]){
                @for field in kernel.fields
                    {.kind = ${field.kind}, .index = ${field.index}, .offset_bytes = ${field.offset_bytes}},
                @end
            },
            .field_count = ${len(kernel.fields)},
            .argument_bytes = ${kernel.argument_bytes},
            .cost = {.step_busy = ${kernel.cost.step_busy}, .step_latency = ${kernel.cost.step_latency}, \
                .tile_busy = ${kernel.cost.tile_busy}, .tile_latency = ${kernel.cost.tile_latency}},
        },
@end

@macro access_row(access)
    {.align_bytes = ${access.align_bytes}, .max_ld = ${access.max_ld}\
    @if access.box_outer != 0 or access.box_inner != 0 or access.swizzle_bytes != 0
        , .box_outer = ${access.box_outer}, .box_inner = ${access.box_inner}, \
        .swizzle_bytes = ${access.swizzle_bytes}\
    @end
    },
@end

@macro kernels_end()
    };

    static const ckrt_operation ckgen_${arch}_operations[] = {
        @for operation in operations
            [${loop.index}] = {
                .name = "${operation.name}",
                @if len(operation.operands) > 0
                    @call operand_rows(operation.operands)
                @end
                @if len(operation.kernels) > 0
                    @call kernel_indices(operation.kernels)
                @end
            },
        @end
    };
@end

@macro operand_rows(operands)
    .operands = (const ckrt_operand[]){
        @for operand in operands
            {.name = "${operand.name}", .ld_name = "${operand.ld_name}", \
                .outer = ${operand.outer_constant}, .inner = ${operand.inner_constant}, \
                .element_bits = ${operand.element_bits}${operand.written ? ", .written = true" : ""}},
        @end
    },
    .operand_count = ${len(operands)},
@end

@macro kernel_indices(kernels)
    .kernels = (const uint32_t[]){
        @for index in kernels
            @if loop.last or loop.index % 16 == 15
                ${index},
            @else
                ${index}, \
            @end
        @end
    },
    .kernel_count = ${len(kernels)},
@end

@macro tail()

    static const ckrt_table ckgen_table = {
        .layout = CKRT_TABLE_LAYOUT,
        .name = "${name}",
        .targets = (const ckrt_target[]){
            @for target in targets
                {
                    .arch = "${target.arch}",
                    .api = ${target.cuda ? "CKRT_API_CUDA" : "CKRT_API_HIP"},
                    .kernels = ckgen_${target.arch}_kernels,
                    .kernel_count = ${target.kernel_count},
                    .operations = ckgen_${target.arch}_operations,
                },
            @end
        },
        .target_count = ${len(targets)},
        .operation_count = ${operation_count},
    };

    @call library_calls()
    @for operation in operations

        @call operation_calls(operation, operation.call)
    @end
@end
