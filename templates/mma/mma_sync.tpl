@# NVIDIA's matrix instructions for one warp.
@takes mma, multiply
@import "mma/fragments.tpl"
@import "mma/ptx.tpl"

@macro read_specially(x)
    Bytes16 &f = fragment.reads[r];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4${x.lds_mn_major ? ".trans" : ""}.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(f.x), "=r"(f.y), "=r"(f.z), "=r"(f.w) : "r"(lds_address(stage + place)) : "memory");
@end

@macro instruction()
    @if mma.form == "sparse"
        // Positions always rise. From CUDA 12.5 on, the instruction can be told so.
        #if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1205
        #define SPARSE_MMA "mma.sp::ordered_metadata"
        #else
        #define SPARSE_MMA "mma.sp"
        #endif
        @call metadata_function()

    @end
    // A fragment's word for the upper or the lower eight rows, at a place along K.
    template <class Fragment> DEVICE ${mma.word} word(const Fragment &fragment, u32 eight, u32 k) {
        using Words = Pack<${mma.word}, sizeof(Fragment) / sizeof(${mma.word})>;
        @if multiply.row_words == 1
            return bit_cast<Words>(fragment).at[2 * k + eight];
        @else
            return bit_cast<Words>(fragment).at[eight * ${multiply.row_words} + k];
        @end
    }

    template <class X, class Y>
    DEVICE void mma(Atom<${multiply.product}> &accumulators, const X &x, const Y &y${mma.form == "sparse" ? ", const u32 *positions" : ""}) {
        constexpr u32 EIGHTS = ${mma.eights}, WORDS = ${mma.y_words};
        #pragma unroll
        for (u32 i = 0; i < ${multiply.parts} * EIGHTS; ++i) {
            const u32 k = i / EIGHTS * WORDS, half = i % EIGHTS;
            auto *d = accumulators + 2 * EIGHTS * half;
            asm(${mma.form == "sparse" ? "SPARSE_MMA \"" : "\"mma"}.sync.aligned.m${mma.m}n8k${mma.k}.row.col.${mma.spelling}"
                "${" "}\
            @call placeholders(0, 2 * mma.eights)
            ,${" "}\
            @call placeholders(2 * mma.eights, mma.x_words * mma.eights)
            ,${" "}\
            @call placeholders((2 + mma.x_words) * mma.eights, mma.y_words)
            ,${" "}\
            @call placeholders(0, 2 * mma.eights)
            ${mma.form == "sparse" ? ", %12, 0" : ""};"
                :\
            @for e in range(2 * mma.eights)
                ${" "}"+${mma.accumulator_constraint}"(d[${e}])${loop.last ? "" : ","}\
            @end

                :\
            @for k in range(mma.x_words)
                @for eight in range(mma.eights)
                    ${" "}"${mma.word_constraint}"(word(x, ${eight}, k\
                    @call plus(k)
                    )),\
                @end
            @end

                ${" "}\
            @for k in range(mma.y_words)
                ${" "}"${mma.word_constraint}"(word(y, half, k\
                @call plus(k)
                ))${loop.last ? "" : ","}\
            @end
            ${mma.form == "sparse" ? ", \"r\"(metadata(positions))" : ""});
        }
    }
@end
