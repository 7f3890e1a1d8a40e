@# TMA cannot read rows that start anywhere, so a kernel of its own first copies them to the workspace.
@takes a, b, realign
@macro realign_kernel()
    // Copies a batch of matrices, and starts each row of the copy at a multiple of ${realign.line_bytes} bytes.
    template <u32 VECTOR, class T>
    DEVICE void realign(T *to, const T *from, u64 rows, u32 length, i64 ld, i64 stride, u32 batches) {
        constexpr u32 LOADS = 16, SEGMENT = LOADS * LANES * VECTOR; // A warp has a segment of a row in flight.
        constexpr u32 WAVES = ${realign.threads} / LANES, ALIGN = ${realign.line_bytes} / sizeof(T);
        const u64 pitch = (length + ALIGN - 1) / ALIGN * ALIGN, segments = (length + SEGMENT - 1) / SEGMENT;
        const u64 count = segments * rows * (stride ? batches : 1);
        for (u64 item = workgroup_id() * WAVES + wave_id(); item < count; item += workgroup_count() * WAVES) {
            const u64 row = item / segments, batch = stride ? row / rows : 0;
            const u32 first = item % segments * SEGMENT + lane_id() * VECTOR;
            const T *source = from + batch * stride + (row - batch * rows) * ld + first;
            Pack<T, VECTOR> vectors[LOADS];
            #pragma unroll
            for (u32 i = 0; i < LOADS; ++i) {
                vectors[i].load_if(first + i * LANES * VECTOR < length, source + i * LANES * VECTOR);
            }
            #pragma unroll
            for (u32 i = 0; i < LOADS; ++i) {
                vectors[i].store_if(first + i * LANES * VECTOR < length, to + row * pitch + first + i * LANES * VECTOR);
            }
        }
    }

    // This runs before the kernel above.
    @call plain_head(realign.name, realign.threads)
        @call await_launch()
        @call realign_operand(a)
        @call realign_operand(b)
        @call invite_launch()
    }
@end

@macro realign_operand(x)
    @if x.realigned
        realign<${x.vector}>(p.${x.name}_copy, p.${x.name}, p.${x.mn_major ? "k" : x.dim}, p.${x.mn_major ? x.dim : "k"}, p.${x.ld}, p.${x.stride}, p.batch);
    @end
@end
