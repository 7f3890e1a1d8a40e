@# NAME_code.c, in pieces: head, each object, and the list of them.
@takes arch, count, hash, index, kernel_name, literal, name
@import "host/notice.tpl"

@macro head()
    @call notice()
    /* The compiled kernels. With this file linked, ${name}_open() compiles nothing. */
    #include "ckrt_table.h"

    @call allow_long_strings()
@end

@macro object()

    /* ${kernel_name} */
    static const _Alignas(64) char ckgen_${arch}_code_${index}[] =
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
        },
@end

@macro list_end()
    @if count == 0
        {0},
    @end
    };

    extern const ckrt_code_list ${name}_code;
    const ckrt_code_list ${name}_code = {.objects = ckgen_objects, .count = ${count}};
@end
