@# NAME_code.c, in pieces: head, each object with its PTX, and tail.
@takes arch, hash, kernel_name, literal, name, size, upper_name
@import "host/notice.tpl"

@macro head()
    @call notice()
    /* The compiled kernels, which ${name}.c includes. Compiled by itself this file adds nothing, so a
     * build may list it or not. */
    #include "ckrt_table.h"

    #ifdef CKGEN_INSIDE_${upper_name}

    static const ckrt_code ckgen_objects[] = {
@end

@# A macro's body loses its indentation, so an empty value holds this one in its column.
@macro object_begin()
    ${""}    {
            .arch = "${arch}",
            .kernel = "${kernel_name}",
            .source_hash = UINT64_C(${hash}),
            .bytes =
    ${literal},
            .size = ${size},
@end

@macro ptx()
    ${""}        .ptx =
    ${literal},
@end

@macro object_end()
    ${""}    },
@end

@macro tail()
    ${""}    {0}, /* C has no empty arrays. */
    };

    static const ckrt_code_list ckgen_code = {
        .objects = ckgen_objects,
        .count = sizeof ckgen_objects / sizeof *ckgen_objects - 1,
    };

    #endif
@end
