@# wgmma takes a narrow B from registers, as its first operand. A fixes the order of K, which deals each
@# word or two of a row out among four lanes. So all four read the row, and each widens its own part.
@takes b, halves, multiply
@import "arch/cuda_widen.tpl"
@import "mma/rescale.tpl"

@macro row_reader()
    @call index_function("lane_row_b()", "lane_id()", b.reader.lane.rows)
    @call number_function("read_row_b", b.reader.read.rows)
    // Gives the address of a lane's first row in the first stage, with that row's swizzle.
    DEVICE u32 start_b(u32 lds) {
        const u32 start = (wave_n() + lane_row_b()) * PANEL_BYTES_B;
        return lds + START_B + start${b.swizzle.line_bytes > 16 ? " + start / 128 % (PANEL_BYTES_B / 16) * 16" : ""};
    }
    // This is 16 bytes of each of a lane's two rows, which serve CHUNK_K_BLOCKS.
    constexpr u32 CHUNK_K_BLOCKS = ${16 / b.reader.k_block_stride};
    struct ChunksB {
        u32 words[2][4];
    };
    DEVICE ChunksB read_b(u32 start, u32 s, u32 atom) {
        const u32 byte = s / CHUNK_K_BLOCKS * 16;
        const u32 panel = (start ^ byte % PANEL_BYTES_B) + byte / PANEL_BYTES_B * ROWS_B * PANEL_BYTES_B${halves > 1 ? " + atom / HALF_ATOMS * HALF_BYTES" : ""};
        ChunksB chunks;
        #pragma unroll
        for (u32 r = 0; r < 2; ++r) {
            u32 *words = chunks.words[r];
            asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                         : "r"(panel + (atom_n(atom) + read_row_b(r)) * PANEL_BYTES_B) : "memory");
        }
        return chunks;
    }
    struct WideB {
        u32 words[4];
    };
@end

@macro scale_terms(w)
    // These are what widening takes of the scales${w.zeros ? " and zero points" : ""} of a lane's two rows.
    struct Terms {
        u32 rows[2][${w.zeros ? 3 : 1}];
    };
    DEVICE Terms terms_of(const ScalesB &scales) {
        Terms terms;
        #pragma unroll
        for (u32 r = 0; r < 2; ++r) {
            const u32 scale = scales.values[r]${w.zeros ? ", zero = scales.zero(r)" : ""};
            @if b.lds_type.name == "i4"
                @call i4_terms(b.mma_type, w)
            @else
                @call fp4_terms(b.mma_type, w)
            @end
            terms.rows[r][0] = factor${w.zeros ? ", terms.rows[r][1] = offset, terms.rows[r][2] = rest" : ""};
        }
        return terms;
    }
@end

@macro widening(w)
    @call widening_constants(b)
    @if w.scaled
        @call scale_terms(w)
    @end
    // Turns k-block s of ${b.lds_type.name} into ${b.mma_type.name}${w.zeros ? ", as (value - zero) x scale" : w.scaled ? ", times its scale" : ""}.
    DEVICE WideB widen_b(const ChunksB &chunks, u32 s${w.scaled ? ", const Terms &terms" : ""}) {
        WideB wide;
        #pragma unroll
        for (u32 r = 0; r < 2; ++r) {
            @if w.scaled
                const u32 factor = terms.rows[r][0]${w.zeros ? ", offset = terms.rows[r][1], rest = terms.rows[r][2]" : ""};
            @end
            @if b.mma_type.bits == 8
                constexpr u32 CODES[] = {${w.codes}}; // This has a byte for each nibble.
                @call looked_up_register()
            @elif b.lds_type.name == "i4"
                @call i4_register(b.mma_type, w)
            @elif b.lds_type.name == "fp4"
                @call fp4_register(w)
            @elif b.lds_type.name == "i8"
                @call i8_register(b.mma_type)
            @else
                @call fp8_register(b.lds_type, b.mma_type)
            @end
            #pragma unroll
            for (u32 half = 0; half < 2; ++half) {
                const u32 *words = chunks.words[r] + (s % CHUNK_K_BLOCKS * 2 + half) * 2 / CHUNK_K_BLOCKS;
                wide.words[2 * half + r] = widen_register(words[0], ${b.reader.k_block_stride == 16 ? "words[1], " : ""}lane_id() % 4);
                asm volatile("" : "+r"(wide.words[2 * half + r])); // It has to be ready before the chain starts.
            }
        }
        return wide;
    }
    @if multiply.rescales

        @call rescale_functions(multiply.group_scales)
    @end
@end
