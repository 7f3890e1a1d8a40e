@# The kernel's one parameter. The dispatch table describes the same fields to the runtime.
@macro problem_struct()
    @for x in operands
        using Element${x.label} = ${x.type.storage}; // ${x.type.name}
    @end

    // The runtime fills this in. A block is ${cluster.size > 1 ? "the tiles of one cluster" : "a tile"}.
    struct Problem {
        @for field in fields
            @if field.kind == "map"
                TensorMap ${field.name};
            @elif field.kind == "pointer"
                ${field.written ? "" : "const "}Element${field.label} *${field.name};
            @else
                ${field.kind} ${field.name};
            @end
        @end
    };
    static_assert(sizeof(Problem) == ${argument_bytes}, "the dispatch table describes another Problem");
@end
