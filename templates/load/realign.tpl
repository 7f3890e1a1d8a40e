@# TMA cannot read lines that start anywhere, so a kernel of its own first copies them to the workspace.
@macro realign_kernel()
    // Copies a batch of matrices, and starts each line of the copy at a multiple of ${realign.line_bytes} bytes.
    template <u32 VECTOR, class T>
    DEVICE void realign(T *to, const T *from, u64 lines, u32 length, i64 ld, i64 stride, u32 batches) {
        constexpr u32 LOADS = 16, STRETCH = LOADS * LANES * VECTOR; // of a line, that a warp has in flight
        constexpr u32 WAVES = ${realign.threads} / LANES, ALIGN = ${realign.line_bytes} / sizeof(T);
        const u64 pitch = (length + ALIGN - 1) / ALIGN * ALIGN, stretches = (length + STRETCH - 1) / STRETCH;
        const u64 count = stretches * lines * (stride ? batches : 1);
        for (u64 item = workgroup_id() * WAVES + wave_id(); item < count; item += gridDim.x * WAVES) {
            const u64 line = item / stretches, batch = stride ? line / lines : 0;
            const u32 first = item % stretches * STRETCH + lane_id() * VECTOR;
            const T *source = from + batch * stride + (line - batch * lines) * ld + first;
            Pack<T, VECTOR> runs[LOADS];
            #pragma unroll
            for (u32 i = 0; i < LOADS; ++i) {
                runs[i].load_if(first + i * LANES * VECTOR < length, source + i * LANES * VECTOR);
            }
            #pragma unroll
            for (u32 i = 0; i < LOADS; ++i) {
                runs[i].store_if(first + i * LANES * VECTOR < length, to + line * pitch + first + i * LANES * VECTOR);
            }
        }
    }

    // Comes before the kernel above.
    @call plain_head(realign.name, realign.threads)
        @call await_launch()
        @call realign_operand(a)
        @call realign_operand(b)
        @call invite_launch()
    }
@end

@macro realign_operand(x)
    @if x.realigned
        realign<${x.vector}>(p.${x.name}_copy, p.${x.name}, p.${x.across ? "k" : x.dim}, p.${x.across ? x.dim : "k"}, p.${x.ld}, p.${x.stride}, p.batch);
    @end
@end
