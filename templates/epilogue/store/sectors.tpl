@# For a C whose rows start anywhere. Writing part of a sector is slow, so a warp gathers its results
@# in a CShuffle tile of its own, and writes each row as whole sectors and two ends.
@takes c, half_atoms, store
@import "epilogue/store/registers.tpl"
@import "epilogue/store/subtiles.tpl"

@macro store()
    using Element = ${c.type.storage};
    constexpr u32 SUBTILES = ${store.subtiles}, VECTORS = ${store.vectors}, SECTOR_BYTES = 32;
    // A CShuffle tile holds ROWS rows of C, each WIDTH long, which take TILE_ACCUMULATORS from each lane.
    constexpr u32 ROWS = ${store.cshuffle_rows}, WIDTH = ${store.cshuffle_width}, PITCH = ${store.swizzle.line_bytes}, TILE_ACCUMULATORS = ROWS * WIDTH / LANES;

    struct EpilogueStore {
        char *cshuffle_tile;

        DEVICE EpilogueStore(char *lds) : cshuffle_tile(lds + ${store.lds_start} + wave_id() * ROWS * PITCH) {}
        static DEVICE u32 first_accumulator(u32 subtile, u32 v) { return (subtile * VECTORS + v) * C_VECTOR; }
        @call register_vectors()
        // Gives the corner of the CShuffle tile that a subtile belongs to.
        static DEVICE Position origin(u32 subtile) {
            const u32 first = first_accumulator(subtile, 0) / TILE_ACCUMULATORS * TILE_ACCUMULATORS, atom = first / ATOM_SIZE, e = first % ATOM_SIZE;
            return {wave_m() + (atom_m(atom / ${half_atoms}) + element_m(e)), wave_n() + (atom_n(atom) + element_n(e))};
        }
        static DEVICE char *row_in_c(const Problem &p, const Tile &tile, Position corner, u32 row) {
            return (char *)(p.c + tile.batch * p.stride_c + (tile.${store.outer} + corner.${store.outer}) * p.ldc + tile.${store.inner} + corner.${store.inner} + row * p.ldc);
        }
        // A row is as far from a multiple of 16 bytes in LDS as in C, so that aligned accesses move it.
        DEVICE char *row_in_lds(const char *in_c, u32 row) const { return cshuffle_tile + row * PITCH + (u32)(u64)in_c % 16; }

        @call finish_in_registers(" const")
            const u32 e = first_accumulator(subtile, v) % TILE_ACCUMULATORS;
            const u32 row = lane_${store.outer}() + element_${store.outer}(e), column = lane_${store.inner}() + element_${store.inner}(e);
            Element *to = (Element *)row_in_lds(row_in_c(p, tile, origin(subtile), row), row) + column;
            const auto rounded = round_to_${c.type.name}<C_VECTOR>(x);
            @for i in range(store.vector)
                to[${i}] = rounded.at[${i}];
            @end
        }

        // Each lane takes half a sector.
        DEVICE void write_sectors(const Problem &p, const Tile &tile, Position corner, u32 rows, u32 bytes) const {
            constexpr u32 ROW_HALVES = WIDTH * sizeof(Element) / SECTOR_BYTES * 2;
            #pragma unroll 4
            for (u32 first = 0; first < ROWS * ROW_HALVES; first += LANES) {
                const u32 row = (first + lane_id()) / ROW_HALVES, half = (first + lane_id()) % ROW_HALVES;
                char *to = row_in_c(p, tile, corner, row);
                const u32 head = -(u32)(u64)to % SECTOR_BYTES, byte = head + half * 16;
                const bool wanted = row < rows && head + (half / 2 + 1) * SECTOR_BYTES <= bytes;
                Pack<u32, 4> words;
                words.load(wanted ? row_in_lds(to, row) + byte : cshuffle_tile);
                words.store_if(wanted, to + byte);
            }
        }
        // Each lane takes one element, before a row's first whole sector or after its last.
        DEVICE void write_ends(const Problem &p, const Tile &tile, Position corner, u32 rows, u32 bytes) const {
            constexpr u32 END = SECTOR_BYTES / sizeof(Element);
            #pragma unroll 4
            for (u32 first = 0; first < ROWS * 2 * END; first += LANES) {
                const u32 i = first + lane_id(), row = i / (2 * END);
                char *to = row_in_c(p, tile, corner, row);
                const u32 head = lesser(-(u32)(u64)to % SECTOR_BYTES, bytes), tail = bytes - (bytes - head) % SECTOR_BYTES;
                const bool in_head = i / END % 2 == 0;
                const u32 byte = (in_head ? 0 : tail) + i % END * sizeof(Element);
                const bool wanted = row < rows && byte < (in_head ? head : bytes);
                Pack<Element, 1> element;
                element.load(wanted ? row_in_lds(to, row) + byte : cshuffle_tile);
                element.store_if(wanted, to + byte);
            }
        }
        DEVICE void end(const Problem &p, const Tile &tile, u32 subtile) const {
            const Position corner = origin(subtile);
            const bool is_full = first_accumulator(subtile + 1, 0) % TILE_ACCUMULATORS == 0;
            if (is_full && corner.m < tile.size_m && corner.n < tile.size_n) {
                const u32 rows = lesser(ROWS, tile.size_${store.outer} - corner.${store.outer}), bytes = lesser(WIDTH, tile.size_${store.inner} - corner.${store.inner}) * sizeof(Element);
                wave_barrier();
                @if store.cshuffle_width * c.type.bytes >= 32
                    write_sectors(p, tile, corner, rows, bytes);
                @end
                write_ends(p, tile, corner, rows, bytes);
                wave_barrier();
            }
        }
    };

    @call store_by_subtiles(false, true)
@end

@macro store_finish()
@end
