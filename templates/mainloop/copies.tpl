@# The staged loop's copies of A and B, as one list of pieces.
@macro each_piece(function, arguments)
    @for copy in pipeline.copies
        @if not loop.last
            i < ${copy.end} ?${" "}\
        @end
        ${copy.name}.${function}(i\
        @if not loop.first
            ${" "}- ${copy.first}\
        @end
        , ${arguments})${loop.last ? ";" : " :"}
    @end
@end

@macro await_function()
    @if dialect == "hip"
        // Waits until this wave's loads have landed, but for the latest COUNT.
        template <u32 COUNT> DEVICE void await_copies() {
            constexpr u32 LOADS = COUNT < 63 ? COUNT : 63;
            __builtin_amdgcn_s_waitcnt(0x0f70 | LOADS % 16 | LOADS / 16 << 14); // vmcnt(LOADS)
        }
    @else
        // Waits until this wave's copies have landed, but for those of the latest K_TILES steps.
        template <u32 K_TILES> DEVICE void await_copies() { asm volatile("cp.async.wait_group %0;" ::"n"(K_TILES) : "memory"); }
    @end
@end

@macro copies_struct()
    @if pipeline.async
        @call await_function()

    @end
    // The pieces of all copies, numbered through.
    struct Copies {
        static constexpr u32 PIECES = ${pipeline.pieces};
        @for copy in pipeline.copies
            Copy${copy.side.label} ${copy.name};
        @end

        DEVICE void fetch(u32 i, ${pipeline.async ? "char *stage, " : ""}Index k, u32 count, bool open) {
            @call each_piece("fetch", pipeline.async ? "stage, k, count, open" : "k, count, open")
        }
        @if not pipeline.async
            DEVICE void write_lds(u32 i, char *stage) const {
                @call each_piece("write_lds", "stage")
            }
        @end
        // Sends for the step at k. It has `count` of K, which may be none.
        DEVICE void load_k_tile(${pipeline.async ? "char *stage, " : ""}Index k, u32 count) {
            @for copy in pipeline.copies
                #pragma unroll
                for (u32 i = 0; i < Copy${copy.side.label}::PIECES; ++i) {
                    ${copy.name}.fetch(i, ${pipeline.async ? "stage, " : ""}k, count,${" "}\
                    @if copy.side.may_end_inside
                        !${copy.name}.ends_inside(count));
                    @else
                        true);
                    @end
                }
            @end
        }
        @if a.may_end_inside or b.may_end_inside
            // Replaces the zeros that load_k_tile() gave for pieces that end too soon.
            DEVICE void mend_k_tile(char *stage, Index k, u32 count) const {
                @for copy in pipeline.copies
                    @if copy.side.may_end_inside
                        if (${copy.name}.ends_inside(count)) {
                            @if pipeline.async
                                await_copies<0>();
                            @end
                            barrier();
                            ${copy.name}.copy_elements(stage, k, count);
                        }
                    @end
                @end
            }
        @end
    };
@end

@macro commit_copies()
    @if pipeline.async and dialect == "cuda"
        asm volatile("cp.async.commit_group;" ::: "memory");
    @end
@end
