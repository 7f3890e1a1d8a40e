@# Scales that pass through LDS, where each K tile has one for each row.
@takes threads
@macro scale_buffer(s, x, buffer)
    // A load of every row's scale in every K tile would fetch a cache line for each. So iteration n loads only one band
    // of the rows, for WINDOW K tiles from n + AHEAD on, and the next iteration writes that to LDS. K tiles are
    // numbered as they are multiplied, and each has a slot there. The bands of negative iterations come before the loop.
    struct Buffered${s.type} {
        static constexpr int WINDOW = ${buffer.window}, AHEAD = 3, BANDS = ${buffer.bands}, FIRST_BANDS = BANDS + AHEAD - 1;
        static constexpr u32 BAND_ROWS = ${buffer.band_rows}, SLOTS = ${buffer.slots}, SLOT_BYTES = ${buffer.slot_bytes};
        char *const slots;
        const ${s.storage} *corner, *own;
        const i64 pitch, step;
        const int rows, whole_k_tiles;
        ${s.storage} bands[FIRST_BANDS]; // The loop uses only the first.

        static DEVICE int own_row() { return thread_id() / ${threads / buffer.band_rows}; }
        static DEVICE int own_k_tile() { return thread_id() % WINDOW; }
        static DEVICE int first_row(int n) { return (u32)(n + AHEAD * BANDS) % BANDS * BAND_ROWS; }
        DEVICE Buffered${s.type}(const Problem &p, const Tile &tile, const KTile &first, char *lds)
            : slots(lds + ${buffer.lds_start}), pitch(p.${s.ld}), step(p.${s.step}), rows(tile.size_${x.dim}), whole_k_tiles(first.k / TILE_K) {
            corner =${" "}\
            @call tensor_start(s)
            ${" "}+ tile.${x.dim} * pitch + tile.k / TILE_K * step;
            own = corner + own_row() * pitch + own_k_tile() * step;
        }
        // What lies outside the tile is never used, and any scale stands in for it.
        DEVICE ${s.storage} load(int n, bool may_be_first) const {
            const int block = n + AHEAD - 1;
            const bool is_first = may_be_first && own_k_tile() + block < 0;
            const bool inside = (own_row() < rows - first_row(n)) & (is_first | (own_k_tile() < whole_k_tiles - block));
            const ${s.storage} *place = own + (first_row(n) * pitch + (is_first ? whole_k_tiles - own_k_tile() : block) * step);
            const ${s.storage} *elsewhere = corner; // With a member in its place, the choice would become a branch.
            return *(inside ? place : elsewhere);
        }
        DEVICE void write(int n, ${s.storage} scale) const {
            ((${s.storage} *)(slots + (u32)(n + AHEAD + own_k_tile()) % SLOTS * SLOT_BYTES))[first_row(n) + own_row()] = scale;
        }
        DEVICE void load_first_bands() {
            #pragma unroll
            for (int i = FIRST_BANDS - 1; i >= 0; --i) {
                bands[i] = load(-1 - i, true);
            }
        }
        DEVICE void write_first_bands() const {
            #pragma unroll
            for (int i = FIRST_BANDS - 1; i > 0; --i) {
                write(-1 - i, bands[i]);
            }
        }
        DEVICE void load_band(int n) { bands[0] = load(n, false); }
        DEVICE void write_band(int n) const { write(n - 1, bands[0]); }
        DEVICE ${s.type} read(u32 atom, u32 k_tile) const {
            const ${s.storage} *slot = (const ${s.storage} *)(slots + k_tile % SLOTS * SLOT_BYTES) + wave_${x.dim}() + ${s.lane_row};
            ${s.type} scales;
            @within unrolled("r", s.rows, s.rows)
                scales.values[r] = slot[atom_${x.dim}(atom) + ${s.own_row}(r)];
            @end
            return scales;
        }
    };
@end
