@# Scales that pass through LDS. gen/plan/plan.h describes the buffer.
@takes grouped, k_waves, threads
@macro scale_buffer(s, x, buffer)
    // A load of every row's scales in every K tile would fetch a cache line for each. So a window of them, for WINDOW_K, is
    // loaded at once. It waits in registers, and then in one half of a buffer in LDS, where each 16 bytes of a row have a
    // plane. The first K tile, which is the end of K, has the second half to itself.
    struct Buffered${s.type} {
        using Stored = Bytes${s.bytes};
        static constexpr u32 ROWS = TILE_${x.dim_label}, BLOCK_K = ${s.block_k}, CHUNK = 16 / sizeof(Stored);
        static constexpr u32 CHUNKS = ${buffer.chunks}, WINDOW = CHUNKS * CHUNK, WINDOW_K = WINDOW * BLOCK_K;
        static constexpr u32 ACCESSES = ${buffer.accesses}, PLANE_BYTES = ROWS * 16${s.zeros ? ", BYTES = 2 * CHUNKS * PLANE_BYTES" : ""};
        struct Window {
            Bytes16 scales[ACCESSES]${s.zeros ? ", zero_points[ACCESSES]" : ""};
        };
        char *const planes;
        const Stored *rows[ACCESSES];
        const i64 step;
        const u32 blocks, first_block, short_block, lead;
        @if s.zeros
            const bool has_zeros;
            const i64 to_zero;
        @end
        Window of_first, of_second, next;

        static DEVICE u32 own_row(u32 i) { return ${buffer.overhangs ? "lesser(" : ""}(thread_id() + i * ${threads}) / CHUNKS${buffer.overhangs ? ", ROWS - 1)" : ""}; }
        static DEVICE u32 own_value() { return thread_id() % CHUNKS * CHUNK; }
        static DEVICE u32 place_of(u32 value) { return value / CHUNK * PLANE_BYTES + value % CHUNK * sizeof(Stored); }
        DEVICE Buffered${s.type}(const Problem &p, const Tile &tile, const KTile &first, char *lds)
            : planes(lds + ${buffer.lds_start}), step(p.${s.step}), blocks((u32)(p.k - 1) / BLOCK_K + 1), first_block((u32)tile.k / BLOCK_K),
              short_block((u32)(tile.k + first.k) / BLOCK_K), lead(${buffer.repeats ? "(u32)tile.k % BLOCK_K" : "0"})\
            @if s.zeros
                , has_zeros(p.${x.name}_zero), to_zero(${s.by_pointer ? "tile" : "p"}.${x.name}_zero - ${s.by_pointer ? "tile" : "p"}.${s.field})\
            @end
            ${" "}{
            @within unrolled("i", "ACCESSES", buffer.accesses)
                @if x.name == "b"
                    const i64 row = column_of(p, tile, ${x.halves > 1 ? "own_row(i) / SIZE_N, own_row(i) % SIZE_N" : "0, own_row(i)"});
                @elif grouped
                    const i64 found = a_row_of(p, row_of(tile, own_row(i))), row = found < 0 ? 0 : found;
                @else
                    const i64 row = row_of(tile, own_row(i));
                @end
                rows[i] = (const Stored *)(\
                @call tensor_start(s)
                ${" "}+ row * p.${s.ld});
            @end
        }

        @call window_loads(s, buffer)

        @call window_writes(s, buffer)

        DEVICE void load_first_windows() {
            load(of_first, short_block);
            load(of_second, first_block);
            load(next, first_block + WINDOW);
        }
        DEVICE void write_first_windows() const {
            write(of_first, short_block, 1);
            write(of_second, first_block, 0);
        }
        // The iteration before a window's first read writes it. In that iteration, the next K tile starts at k.
        DEVICE void refill(u32 k) {
            const u32 number = (lead + k + TILE_K) / WINDOW_K, block = first_block + number * WINDOW;
            if (RARELY((lead + k + TILE_K) % WINDOW_K == 0) && block <= short_block) {
                write(next, block, number % 2);
                load(next, block + WINDOW);
            }
        }

        // Reads from the K tile that starts at k, or from the first one if that is negative.
        DEVICE ${s.type} read(u32 number, u32 atom, int k, bool${s.bytes < 4 ? " before_loop" : ""} = false) const {
            const u32 start = k < 0 ? WINDOW : (lead + k) / BLOCK_K % (2 * WINDOW);
            const char *own = planes + (wave_${x.dim}() + ${s.lane_row}) * 16\
            @if not buffer.repeats and (k_waves > 1 or s.lane_k != "")
                ${" "}+ place_of((${k_waves > 1 ? "wave_set() * WAVE_K" : ""}${k_waves > 1 and s.lane_k != "" ? " + " : ""}${s.lane_k}) / BLOCK_K)\
            @end
            ${" "}+ place_of(start);
            ${s.type} scales;
            @within unrolled("r", s.rows, s.rows)
                const u32 row = ${x.halves > 1 ? "atom / HALF_ATOMS * SIZE_N + " : ""}atom_${x.dim}(atom) + ${s.own_row}(r);
                const char *place = own + row * 16 + place_of(number${buffer.read_values != 1 ? " * " : ""}${buffer.read_values != 1 ? buffer.read_values : ""});
                scales.values[r] = ${s.bytes < 4 ? "as_word(*(const Stored *)place, before_loop)" : "*(const float *)place"};
                @if s.zeros
                    scales.zero_points[r] = ${s.bytes < 4 ? "as_word(*(const Stored *)(place + BYTES), before_loop)" : "*(const float *)(place + BYTES)"};
                @end
            @end
            @if s.zeros
                scales.has_zeros = true;
            @end
            return scales;
        }
    };
@end

@macro window_loads(s, buffer)
    // A chunk that would reach past the end of its row starts earlier.
    DEVICE u32 chunk_start(u32 block) const { return lesser(block + own_value(), blocks - lesser(blocks, CHUNK)); }
    DEVICE Bytes16 load_chunk(const Stored *from) const {
        if (RARELY(step != 1 || blocks < CHUNK)) {
            Bytes16 chunk = 0;
            #pragma unroll
            for (u32 v = 0; v < CHUNK; ++v) {
                chunk[v / (CHUNK / 4)] |= (u32)*from << v % (CHUNK / 4) * 8 * sizeof(Stored);
                from += v + 1 < blocks ? step : 0;
            }
            return chunk;
        }
        return ((const Unaligned<Bytes16> *)from)->value;
    }
    DEVICE void load(Window &window, u32 block) const {
        const i64 shift = chunk_start(block) * step;
        @within unrolled("i", "ACCESSES", buffer.accesses)
            window.scales[i] = load_chunk(rows[i] + shift);
            @if s.zeros
                window.zero_points[i] = has_zeros ? load_chunk(rows[i] + shift + to_zero) : 0;
            @end
        @end
    }
@end

@macro window_writes(s, buffer)
    DEVICE void write(const Window &window, u32 block, u32 half) const {
        const u32 early = lesser(block + own_value() - chunk_start(block), CHUNK - 1) * 8 * sizeof(Stored);
        @within unrolled("i", "ACCESSES", buffer.accesses)
            char *place = planes + own_row(i) * 16 + place_of(half * WINDOW + own_value());
            *(Bytes16 *)place = shifted_down(window.scales[i], early);
            @if s.zeros
                *(Bytes16 *)(place + BYTES) = shifted_down(window.zero_points[i], early);
            @end
        @end
    }
@end
