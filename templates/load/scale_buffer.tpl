@# Scales that pass through LDS. gen/plan/plan.h describes the buffer.
@takes grouped, k_waves, threads
@macro scale_buffer(s, x, buffer)
    @if buffer.bands > 1
        // A load of every row's scales in every K tile would fetch a cache line for each. So iteration n loads only one band
        // of the rows, for WINDOW K tiles from n + AHEAD on, and the next iteration writes that to LDS. K tiles are
        // numbered as they are multiplied, and each has a slot there. The bands of negative iterations come before the loop.
    @else
        // Iteration n loads the scales of K tile n + AHEAD, and the next iteration writes them to a slot in LDS. K tiles are
        // numbered as they are multiplied. The loads of negative iterations come before the loop.
    @end
    struct Buffered${s.type} {
        static constexpr int WINDOW = ${buffer.window}, AHEAD = 3, BANDS = ${buffer.bands}, FIRST_BANDS = BANDS + AHEAD - 1;
        static constexpr u32 BAND_ROWS = ${buffer.band_rows}, SLOTS = ${buffer.slots}, SLOT_BYTES = ${buffer.slot_bytes};
        // A row has VALUES in a K tile, each for BLOCK_K of K. A thread's piece is LOADED of them.
        static constexpr int BLOCK_K = ${s.block_k}, VALUES = ${buffer.values}, LOADED = ${buffer.loaded};
        using Stored = Bytes${s.bytes};
        using Piece = Bytes${s.bytes * buffer.loaded};
        using Held = ${s.bytes * buffer.loaded == 8 ? "Piece" : "u32"}; // Clang would pack smaller ones, and wait for each load to do so.
        char *const slots;
        const Stored *corner, *own;
        const i64 pitch, step;
        const int rows, whole_k_tiles;
        const u32 first_k, last_block;
        @if x.halves > 1 and buffer.bands > 1
            const i64 half_rows;
        @end
        @if s.zeros
            i64 to_zero;
            u32 has_zeros; // This is a mask.
        @end
        Held bands[FIRST_BANDS]${s.zeros ? ", zero_bands[FIRST_BANDS]" : ""}; // The loop uses only the first.

        static DEVICE int own_row() { return thread_id() / ${threads / buffer.band_rows}; }
        static DEVICE int own_k_tile() { return thread_id() / (VALUES / LOADED) % WINDOW; }
        static DEVICE int own_value() { return thread_id() % (VALUES / LOADED) * LOADED; }
        static DEVICE int first_row(int n) { return (u32)(n + AHEAD * BANDS) % BANDS * BAND_ROWS; }
        DEVICE Buffered${s.type}(const Problem &p, const Tile &tile, const KTile &first, char *lds)
            : slots(lds + ${buffer.lds_start}), pitch(p.${s.ld}), step(p.${s.step}), rows(tile.size_${x.dim}), whole_k_tiles(first.k / TILE_K),
              first_k(tile.k), last_block((u32)(p.k - 1) / BLOCK_K)${x.halves > 1 and buffer.bands > 1 ? ", half_rows(p.n / HALVES)" : ""} {
            corner = (const Stored *)(\
            @call tensor_start(s)
            );
            @if buffer.bands > 1
                own = corner + (tile.${x.dim} + own_row()) * pitch;
            @elif x.name == "b"
                own = corner + column_of(p, tile, ${x.halves > 1 ? "own_row() >= SIZE_N, own_row() % SIZE_N" : "0, own_row()"}) * pitch;
            @elif grouped
                const i64 row = a_row_of(p, row_of(tile, own_row()));
                own = corner + (row < 0 ? 0 : row) * pitch;
            @else
                own = corner + row_of(tile, own_row()) * pitch;
            @end
            @if s.zeros
                to_zero = p.${x.name}_zero ? ${s.by_pointer ? "tile" : "p"}.${x.name}_zero - ${s.by_pointer ? "tile" : "p"}.${s.field} : 0;
                has_zeros = p.${x.name}_zero ? ~0u : 0;
            @end
        }
        @call buffer_loads(s, x, buffer)
        @call buffer_writes(s, buffer)
        DEVICE ${s.type} read(u32 number, u32 atom, u32 k_tile, bool is_first = false) const {
            const u32 row = wave_${x.dim}() + ${s.lane_row}\
            @if buffer.values > 1 and (k_waves > 1 or s.lane_k != "")
                , value = (${k_waves > 1 ? "wave_set() * WAVE_K" : ""}${k_waves > 1 and s.lane_k != "" ? " + " : ""}${s.lane_k}) / BLOCK_K;
            @else
                , value = 0;
            @end
            const ${s.storage} *slot = (const ${s.storage} *)(slots + k_tile % SLOTS * SLOT_BYTES) + row * VALUES + value;
            ${s.type} scales;
            @within unrolled("r", s.rows, s.rows)
                const u32 more = (${x.halves > 1 ? "atom / HALF_ATOMS * SIZE_N + " : ""}atom_${x.dim}(atom) + ${s.own_row}(r)) * VALUES + number * ${buffer.read_values};
                scales.values[r] = ${s.bytes < 4 ? "as_word(slot[more], is_first)" : "slot[more]"};
                @if s.zeros
                    scales.zero_points[r] = ${s.bytes < 4 ? "as_word(" : ""}slot[more + SLOTS * SLOT_BYTES / sizeof(Stored)]${s.bytes < 4 ? ", is_first)" : ""};
                @end
            @end
            @if s.zeros
                scales.has_zeros = ~0u;
            @end
            return scales;
        }
    };
@end

@macro buffer_loads(s, x, buffer)
    DEVICE Held load_piece(const Stored *place) const {
        @if buffer.loaded == 1
            return *place;
        @else
            if (RARELY(step != 1 || last_block < LOADED - 1)) {
                ${s.bytes * buffer.loaded == 8 ? "u64" : "u32"} gathered = 0;
                #pragma unroll
                for (u32 v = 0; v < LOADED; ++v) {
                    gathered |= (decltype(gathered))place[lesser(v, last_block) * step] << 8 * sizeof(Stored) * v;
                }
                return bit_cast<Held>(gathered);
            }
            return ((const Unaligned<Piece> *)place)->value;
        @end
    }
    // What lies outside the tile is never used, and any scale stands in for it.
    DEVICE void load(u32 i, int n, const Stored *place, i64 shift, bool inside) {
        @if buffer.bands > 1
            @if x.halves > 1
                const int row = first_row(n) % SIZE_N;
                shift += (row + first_row(n) / SIZE_N * half_rows) * pitch;
            @else
                const int row = first_row(n);
                shift += row * pitch;
            @end
            inside &= own_row() < rows - row;
        @end
        const Stored *elsewhere = corner; // With a member in its place, the choice would become a branch.
        place += opaque_shift(shift);
        place = inside ? place : elsewhere;
        bands[i] = load_piece(place);
        @if s.zeros
            zero_bands[i] = load_piece(place + to_zero);
        @end
    }
    DEVICE void load_whole(u32 i, int n) {
        const int whole = n + AHEAD - 1; // So many whole K tiles come before the window.
        @if buffer.repeats
            const Stored *place = own + (first_k + (whole + own_k_tile()) * TILE_K) / BLOCK_K * step;
            load(i, n, place, 0, own_k_tile() < whole_k_tiles - whole);
        @else
            const Stored *place = own + (first_k / BLOCK_K + own_k_tile() * VALUES + own_value()) * step;
            load(i, n, place, whole * VALUES * step, own_k_tile() < whole_k_tiles - whole);
        @end
    }
    // These are for a window that may have the first K tile. Its pieces may reach past the end of K, and then start earlier.
    DEVICE u32 wanted_block(int n) const {
        return (first_k + lesser<u32>(n + AHEAD - 1 + own_k_tile(), whole_k_tiles) * TILE_K) / BLOCK_K + own_value();
    }
    DEVICE u32 loaded_block(int n) const { return lesser(wanted_block(n), last_block - lesser<u32>(last_block, LOADED - 1)); }
    DEVICE void load_first_bands() {
        #pragma unroll
        for (int i = FIRST_BANDS - 1; i >= 0; --i) {
            i < AHEAD - 1 ? load_whole(i, -1 - i) : load(i, -1 - i, own + loaded_block(-1 - i) * step, 0, true);
        }
    }
    DEVICE void load_band(int n) { load_whole(0, n); }
@end

@macro buffer_writes(s, buffer)
    DEVICE void write(u32 i, int n) const {
        char *slot = slots + (u32)(n + AHEAD + own_k_tile()) % SLOTS * SLOT_BYTES;
        Piece *place = (Piece *)((Stored *)slot + (first_row(n) + own_row()) * VALUES + own_value());
        @if buffer.loaded > 1
            using Word = ${s.bytes * buffer.loaded == 8 ? "u64" : "u32"};
            const u32 early = i < AHEAD - 1 ? 0 : lesser<u32>(wanted_block(n) - loaded_block(n), LOADED - 1) * 8 * sizeof(Stored);
            *place = bit_cast<Held>(bit_cast<Word>(bands[i]) >> early);
            @if s.zeros
                place[SLOTS * SLOT_BYTES / sizeof(Piece)] = bit_cast<Held>(bit_cast<Word>(zero_bands[i]) >> early) & has_zeros;
            @end
        @else
            *place = bands[i];
            @if s.zeros
                place[SLOTS * SLOT_BYTES / sizeof(Piece)] = zero_bands[i] & has_zeros;
            @end
        @end
    }
    DEVICE void write_first_bands() const {
        #pragma unroll
        for (int i = FIRST_BANDS - 1; i > 0; --i) {
            write(i, -1 - i);
        }
    }
    DEVICE void write_band(int n) const { write(0, n - 1); }
@end
