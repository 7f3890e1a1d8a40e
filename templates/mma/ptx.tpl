@# What NVIDIA's two families of matrix instructions share.
@takes a

@# The word that a sparse instruction takes from this lane, from the words of its `rows`.
@macro metadata_function()
    DEVICE u32 metadata(const u32 *rows) {
        @if a.mma_type.bits == 16
            // Even lanes give the first half of K, and odd lanes the second, for two rows.
            return __byte_perm(rows[0], rows[1], lane_id() % 2 ? 0x7632 : 0x5410);
        @else
            return rows[0];
        @end
    }
@end

@macro placeholders(first, count)
    {\
    @for e in range(first, first + count)
        %${e}${loop.last ? "" : ", "}\
    @end
    }\
@end
