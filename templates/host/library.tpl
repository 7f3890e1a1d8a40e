@# NAME.c, in pieces: head, the operations' indices, each target's indices and rows, tail, and each
@# call. Its static names begin with ckgen_, which no library's name may.
@takes arch, built, code_hash, embedded, hash, index, jit, kernel, literal, members
@takes name, operation, pick_count, table_layout, targets, upper_name, vendored, version
@import "host/notice.tpl"
@import "host/calls.tpl"

@macro head()
    @call notice()
    /* The dispatch table${built ? "" : " with the kernels' sources"}, then the calls of ${name}.h. */
    @if vendored
        /* Each part is included with its hash, so a build that watches only this file sees every change. */
        #include "${name}_runtime.h"

    @end
    #include "${name}.h"

    #include "ckrt_table.h"

    #if CKRT_TABLE_LAYOUT != ${table_layout}
    #error "${name}.c was generated for the ckrt of ckgen ${version}; link that one, or generate it again"
    #endif

    @call allow_long_strings()
@end

@macro indices_begin()

    enum {
@end

@macro index_row()
    ${""}    ${index},
@end

@macro operation_indices_end()
    ${""}    ckgen_operation_count
    };
@end

@macro kernels_begin()
    ${""}    ckgen_${arch}_kernel_count
    };

    static const ckrt_kernel ckgen_${arch}_kernels[] = {
@end

@# A macro's body loses its indentation, so an empty value holds this one in its column.
@macro kernel_row()
    ${""}    [${index}] = {
            .name = "${kernel.name}",
            @if embedded
                /* Its code has the hash ${code_hash}, which makes this file change with that. */
            @end
            .source_hash = UINT64_C(${hash}),
            @call member_lines(kernel.members)
            @if len(kernel.access) > 0
                .access = {
                    @for access in kernel.access
                        @call braced(access)
                    @end
                },
            @end
            @call field_rows(kernel.fields)
            .launches = (const ckrt_launch_row[]){
                @for launch in kernel.launches
                    @if len(launch.fields) == 0
                        @call braced(launch.members)
                    @else
                        {
                            @call member_lines(launch.members)
                            @call field_rows(launch.fields)
                        },
                    @end
                @end
            },
            .launch_count = ${len(kernel.launches)},
    @if not embedded
        ${""}        .source =
        ${literal},
    @end
        },
@end

@macro field_rows(fields)
    @if len(fields) > 0
        .fields = (const ckrt_field[]){
            @for field in fields
                @call braced(field)
            @end
        },
        .field_count = ${len(fields)},
    @end
@end

@# The members of a struct that are not zero, each with a name and a value.
@macro member_lines(members)
    @for member in members
        .${member.name} = ${member.value},
    @end
@end

@macro braced(members)
    {\
    @for member in members
        .${member.name} = ${member.value}${loop.last ? "" : ", "}\
    @end
    ${len(members) == 0 ? "0" : ""}},
@end

@macro array_end()
    };
@end

@macro pick_row()
    ${""}            \
    @call braced(members)
@end

@macro operations_begin()
    };

    static const ckrt_operation ckgen_${arch}_operations[] = {
@end

@macro operation_begin()
    ${""}    [${index}] = {
            .name = "${operation.name}",
            @call member_lines(operation.members)
            @if len(operation.operands) > 0
                @call operand_rows(operation.operands)
            @end
            @if len(operation.kernels) > 0
                @call kernel_indices(operation.kernels)
            @end
            @if operation.pick_count > 0
                .pick_count = ${operation.pick_count},
                .picks = (const ckrt_pick[]){
            @end
@end

@macro operation_end()
    @if pick_count > 0
        ${""}        },
    @end
    ${""}    },
@end

@macro operand_rows(operands)
    .operands = (const ckrt_operand[]){
        @for operand in operands
            @call braced(operand)
        @end
    },
    .operand_count = ${len(operands)},
@end

@macro kernel_indices(kernels)
    .kernels = (const uint32_t[]){
        @for index in kernels
            ${index},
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
                    .kernel_count = ckgen_${target.arch}_kernel_count,
                    .operations = ckgen_${target.arch}_operations,
                    .cdna_generation = ${target.cdna_generation},
                },
            @end
        },
        .target_count = ${len(targets)},
        .operation_count = ckgen_operation_count,
        @if jit
            .jit = ckrt_jit,
        @end
    };

    @if built
        #define CKGEN_INSIDE_${upper_name}
        #include "${name}_code.c"
        #undef CKGEN_INSIDE_${upper_name}

    @end
    @call library_calls()
@end

@macro call()

    @call operation_calls(operation, operation.call)
@end
