@# This store is for a C whose rows start anywhere. Writing part of a sector is slow, so a warp
@# gathers a span of results in its CShuffle tile, and writes each row as whole sectors and two ends.
@takes c, half_atoms, store
@import "epilogue/store/strips.tpl"

@macro store()
    @call strip_constants()
    using Element = ${c.type.storage};
    constexpr u32 ELEMENT_BYTES = sizeof(Element), PITCH = ${store.swizzle.line_bytes}, SECTOR_BYTES = 32;

    // Reads the 16 bytes at any place of a row in LDS, from the two aligned chunks around them.
    DEVICE Pack<u32, 4> read_unaligned(const char *row, u32 byte) {
        Pack<u32, 8> words;
        words.load(row + byte / 16 * 16);
        #pragma unroll
        for (u32 i = 0; i < 6; ++i) {
            words.at[i] = byte & 8 ? words.at[i + 2] : words.at[i];
        }
        #pragma unroll
        for (u32 i = 0; i < 5; ++i) {
            words.at[i] = byte & 4 ? words.at[i + 1] : words.at[i];
        }
        Pack<u32, 4> chunk;
        #pragma unroll
        for (u32 i = 0; i < 4; ++i) {
            chunk.at[i] = funnel_shift(words.at[i], words.at[i + 1], byte * 8);
        }
        return chunk;
    }

    // Each lane writes 16 bytes of the whole sectors. Half of the lanes write the elements before
    // those, and the other half the elements after them.
    DEVICE void write_row(bool wanted, char *to, const char *row, u32 bytes) {
        const u32 head = lesser(-(u32)(u64)to % SECTOR_BYTES, bytes), tail = bytes - (bytes - head) % SECTOR_BYTES;
        const u32 chunk = head + lane_id() * 16, end = (lane_id() < 16 ? 0 : tail) + lane_id() % 16 * ELEMENT_BYTES;
        Pack<Element, 1> element;
        element.load(row + lesser(end, bytes));
        read_unaligned(row, lesser(chunk, bytes - ELEMENT_BYTES)).store_if(wanted && chunk < tail, to + chunk);
        element.store_if(wanted && end < (lane_id() < 16 ? head : bytes), to + end);
        @if c.type.bytes == 1
            element.load(row + lesser(end + 16, bytes));
            element.store_if(wanted && end + 16 < (lane_id() < 16 ? head : bytes), to + end + 16);
        @end
    }

    struct EpilogueStore {
        @call totals_member()
        char *cshuffle_tile;
        @if store.by_stmatrix
            u32 pairs[SUBTILES][VECTORS];
        @end

        DEVICE EpilogueStore(char *lds) : cshuffle_tile(lds + ${store.lds_start} + wave_id() * 16 * PITCH) {}
        @call strip_functions()
        @call finish_in_registers("")
            @if store.by_stmatrix
                pairs[subtile][v] = round_to_${c.type.name}<2>(x).accesses[0];
            @else
                const u32 e = first_accumulator(subtile, v) % (SPAN / 2);
                const u32 row = lane_${store.outer}() + element_${store.outer}(e), column = lane_${store.inner}() + element_${store.inner}(e);
                round_to_${c.type.name}<2>(x).store(cshuffle_tile + row * PITCH + column * ELEMENT_BYTES);
            @end
        }
        DEVICE void end(const Problem &p, const Tile &tile, u32 subtile) const {
            @if store.by_stmatrix
                const u32 place = lds_address(cshuffle_tile) + stmatrix_row() * PITCH + stmatrix_byte() + strip_start(subtile) * ELEMENT_BYTES;
                @for square in range(store.strip / 16)
                    stmatrix(place\
                    @call plus(32 * square)
                    , pairs[subtile]\
                    @call plus(4 * square)
                    );
                @end
            @end
            @if len(store.matrices) > 0
                if (subtile % 4 == 3) {
                    wave_barrier(); // Without this, the compiler starts all of the tile's loads at once, and spills.
                }
            @end
            const u32 first = subtile / STRIPS * (SPAN / 2), atom = first / ATOM_SIZE, e = first % ATOM_SIZE;
            const u32 m = wave_m() + (atom_m(atom / ${half_atoms}) + element_m(e)), n = wave_n() + (atom_n(atom) + element_n(e));
            if (subtile % STRIPS + 1 < STRIPS || m >= tile.size_m || n >= tile.size_n) {
                return;
            }
            Element *corner = p.c + tile.batch * p.stride_c + (tile.${store.outer} + ${store.outer}) * p.ldc + tile.${store.inner} + ${store.inner};
            const u32 bytes = ELEMENT_BYTES * lesser(SPAN, tile.size_${store.inner} - ${store.inner});
            wave_barrier();
            #pragma unroll 4
            for (u32 i = 0; i < 16; ++i) {
                write_row(${store.outer} + i < tile.size_${store.outer}, (char *)(corner + i * p.ldc), cshuffle_tile + i * PITCH, bytes);
            }
            wave_barrier();
        }
    };

    @call store_by_subtiles(false, true)
@end

@macro store_finish()
@end
