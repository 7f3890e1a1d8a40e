@# NAME_code.c, in pieces: head, each object and its PTX, and the list of them.
@takes arch, count, has_ptx, hash, index, kernel_name, literal, name, upper_name
@import "host/notice.tpl"

@macro head()
    @call notice()
    /* The compiled kernels, which ${name}.c includes. Compiled by itself this file adds nothing, so a
     * build may list it or not. */
    #include "ckrt_table.h"

    #ifdef CKGEN_INSIDE_${upper_name}
@end

@macro object()

    /* ${kernel_name} */
    static const _Alignas(64) char ckgen_${arch}_code_${index}[] =
        ${literal};
@end

@macro ptx()

    static const char ckgen_${arch}_ptx_${index}[] =
        ${literal};
@end

@macro list_begin()

    static const ckrt_code ckgen_objects[] = {
@end

@# A macro's body loses its indentation, so an empty value holds this one in its column.
@macro list_row()
    ${""}    {
            .arch = "${arch}",
            .kernel = "${kernel_name}",
            .source_hash = UINT64_C(${hash}),
            .bytes = ckgen_${arch}_code_${index},
            .size = sizeof ckgen_${arch}_code_${index} - 1,
            @if has_ptx
                .ptx = ckgen_${arch}_ptx_${index},
            @end
        },
@end

@macro list_end()
    @if count == 0
        {0},
    @end
    };

    static const ckrt_code_list ckgen_code = {.objects = ckgen_objects, .count = ${count}};

    #endif
@end
