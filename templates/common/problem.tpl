@# Problem is the kernel's one parameter. The dispatch table describes the same fields to the runtime.
@takes accumulator, argument_bytes, cluster, dims, fields, real
@macro problem_struct()
    using Accumulator = ${accumulator.storage};
    using Real = ${real.storage}; // The epilogue computes in this type.

    // The runtime fills this in. A block is ${cluster.size > 1 ? "the tiles of one cluster" : "a tile"}.
    struct Problem {
        @for field in fields
            ${field.type}${field.name};\
            @if field.note != ""
                ${" "}// ${field.note}\
            @end

        @end
        @for d in dims
            @if d.fixed > 0
                static constexpr i64 ${d.name} = ${d.fixed};
            @end
        @end
    };
    static_assert(sizeof(Problem) == ${argument_bytes}, "the dispatch table describes another Problem");
@end

@# Prints the first element of a tensor in this tile's batch or group.
@macro tensor_start(x)
    ${x.by_pointer ? "tile" : "p"}.${x.field}\
    @if x.strided
        ${" "}+ tile.batch * p.${x.stride}\
    @end
@end
