@# Prints the planner's operations, a line for each. gen/plan/operations.h says what each kind does.
@takes a, b, multiply, pipeline, stages, transposed
@macro operations(list, in_prologue)
    @for op in list
        @if op.spaced and not in_prologue

        @end
        @if op.kind == "clear"
            clear_here(acc); // This happens while the first loads are on their way.
        @elif op.kind == "mend"
            @call mend(op.side)
        @else
            @call operation(op, in_prologue)
            ${op.pinned ? " keep_order();" : ""}
        @end
    @end
@end

@macro operation(op, in_prologue)
    @if op.kind == "mma"
        @call mma_operation(op)
    @elif op.buffered
        @call buffer_operation(op, in_prologue)
    @elif op.kind == "lds_read"
        @call defined(op)
        ${" "}= read_${op.side.name}(\
        @call stage_of(op, in_prologue)
        @if op.side.paired
            , ${in_prologue ? "-1" : op.ahead == 0 ? "k / TILE_K - 1" : "k / TILE_K"}\
        @end
        , ${op.k_block}, ${op.variable.atom});\
    @elif op.kind == "global_load"
        ${op.copy.name}.load(${op.access},${" "}\
        @call k_tile_of(op, in_prologue)
        @if pipeline.async
            ,${" "}\
            @call stage_of(op, in_prologue)
        @end
        );\
    @elif op.kind == "lds_write"
        ${op.copy.name}.write(${op.access},${" "}\
        @call stage_of(op, in_prologue)
        );\
    @elif op.kind == "scale_load" and op.queued
        global_${op.variable.name}.load(${op.variable.index}, ${op.variable.atom},${" "}\
        @call k_tile_of(op, in_prologue)
        );\
    @elif op.kind == "dequeue"
        @call variable(op.variable)
        ${" "}= global_${op.variable.name}.dequeue(${op.variable.index}, ${op.variable.atom});\
    @elif op.kind == "scale_load"
        global_${op.variable.name}.load(\
        @call defined(op)
        , ${op.variable.index}, ${op.variable.atom}, ${op.ahead == 0 ? "first.k" : "k"});\
    @elif op.kind == "packed_load"
        @call defined(op)
        ${" "}= global_${op.variable.name}.load(${op.variable.index}, ${op.variable.atom},${" "}\
        @call k_tile_of(op, in_prologue)
        );\
    @elif op.kind == "promote"
        promote(acc[${op.i}][${op.j}]\
        @for term in multiply.terms
            , ${term.name}[${op.number}]\
        @end
        @call taken_scales(op)
        @if len(multiply.terms) == 3
            , count_k(first, k, ${op.k_block * multiply.k_block_size})\
        @end
        );\
        @if op.holds
            ${" "}hold_in_vgprs(acc[${op.i}][${op.j}]);\
        @end
    @elif op.kind == "convert"
        wide_\
        @call variable(op.variable)
        ${" "}= widen_${op.side.name}(\
        @call variable(op.variable)
        @call taken_scales(op)
        );\
        @if op.holds
            ${" "}hold_words(wide_\
            @call variable(op.variable)
            );\
        @end
    @elif op.kind == "prescale"
        prescaled_\
        @call variable(op.variable)
        ${" "}= prescale(${op.side.widened ? "wide_" : ""}\
        @call variable(op.variable)
        );\
    @elif op.kind == "rescale"
        rescale(acc, ${op.scales[0].name}[${op.scales[0].index}], shifts);\
    @elif op.kind == "move"
        @call variable(op.variable)
        ${" "}= next_\
        @call variable(op.variable)
        ;\
    @elif op.kind == "commit"
        commit_copies();\
    @elif op.kind == "wait_loads"
        await_copies<${op.number}>();\
    @elif op.kind == "wait_lds"
        await_lds();\
    @elif op.kind == "barrier"
        barrier();\
    @elif op.kind == "locate"
        ahead[${op.ahead}] =${" "}\
        @call k_tile_of(op, true)
        ;\
    @elif op.kind == "advance"
        advance(now, spare);\
    @else
        @require op.kind == "priority", "this kind of operation has no spelling"
        set_priority<${op.number}>();\
    @end
@end

@macro buffer_operation(op, in_prologue)
    @if op.kind == "lds_read"
        @call defined(op)
        ${" "}= buffered_${op.variable.name}.read(${op.variable.index}, ${op.variable.atom}, ${in_prologue ? "-1, true" : op.ahead == 0 ? "k - TILE_K" : "k"});\
    @elif in_prologue
        buffered_${op.variable.name}.${op.kind == "lds_write" ? "write" : "load"}_first_windows();\
    @else
        buffered_${op.variable.name}.refill(k);\
    @end
@end

@macro mma_operation(op)
    @for term in multiply.terms
        ${loop.first ? "" : " "}\
        @call mma_of_term(op, term)
    @end
@end

@macro mma_of_term(op, term)
    @if op.starts
        clear(${term.name}[${op.number}]);${" "}\
    @end
    ${multiply.prescales ? "mma_prescaled" : "mma"}(\
    @call result_of(op, term)
    ,${" "}\
    @call fragment_of(op, term, transposed ? b : a)
    ,${" "}\
    @call fragment_of(op, term, transposed ? a : b)
    @for s in op.scales
        ,${" "}\
        @call variable(s)
        .values\
    @end
    );\
    @if op.holds or op.padded
        ${" "}${op.padded ? "pad_result" : multiply.promotes ? "hold_in_vgprs" : "hold"}(\
        @call result_of(op, term)
        );\
    @end
@end

@macro result_of(op, term)
    @if multiply.promotes
        ${term.name}[${op.number}]\
    @else
        acc[${op.i}][${op.j}]\
    @end
@end

@macro fragment_of(op, term, x)
    @if term.ones == x.name
        ones_for_${x.name}()\
    @else
        ${multiply.prescales ? "prescaled_" : x.widened ? "wide_" : ""}${x.name}[${op.k_block}][${x.name == "a" ? op.i : op.j}]\
    @end
@end

@macro variable(v)
    ${v.name}[${v.index}][${v.atom}]\
@end

@macro defined(op)
    ${op.early ? "next_" : ""}\
    @call variable(op.variable)
@end

@macro taken_scales(op)
    @for s in op.scales
        ,${" "}\
        @call variable(s)
    @end
@end

@macro stage_of(op, in_prologue)
    @if stages == 1 or op.side.paired or (in_prologue and op.ahead == 0)
        lds\
    @elif in_prologue and op.ahead == 1
        lds + STAGE_BYTES\
    @elif in_prologue
        lds + ${op.ahead} * STAGE_BYTES\
    @else
        lds + ${op.spare ? "spare" : "now"} * STAGE_BYTES\
    @end
@end

@macro k_tile_of(op, spelled_out)
    @if not spelled_out
        ahead[${op.ahead}]\
    @elif op.ahead == 0
        first\
    @elif op.ahead == 1
        k_tile(p, k, first)\
    @elif op.ahead == 2
        k_tile(p, k + TILE_K, first)\
    @else
        k_tile(p, k + ${op.ahead - 1} * TILE_K, first)\
    @end
@end

@macro mend(x)
    @for copy in x.copies
        if (${copy.name}.ends_inside(first)) { // The loads left zeros there.
            @if pipeline.async
                await_copies<0>();
            @end
            barrier();
            ${copy.name}.copy_ends(first, lds);
        }
    @end
@end
