@# For a C whose lines start anywhere. Writing part of a sector is slow, so a warp gathers an atom
@# in LDS, and writes each line as whole sectors and two ends.
@import "epilogue/store/pairs.tpl"

@macro store_struct()
    @call strips()
    constexpr u32 PITCH = ${store.swizzle.line_bytes}, SECTOR_BYTES = 32;

    // The 16 bytes at an even place of a line in LDS.
    DEVICE Pack<u32, 4> shifted(const char *line, u32 byte) {
        Pack<u32, 8> words;
        words.load(line + byte / 16 * 16);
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
            chunk.at[i] = __funnelshift_r(words.at[i], words.at[i + 1], byte * 8);
        }
        return chunk;
    }

    DEVICE void write_line(bool wanted, char *to, const char *line, u32 bytes) {
        const u32 head = lesser(-(u32)(u64)to % SECTOR_BYTES, bytes), tail = bytes - (bytes - head) % SECTOR_BYTES;
        const u32 chunk = head + lane_id() * 16, end = (lane_id() < 16 ? 0 : tail) + lane_id() % 16 * 2;
        Pack<u16, 1> element;
        element.load(line + lesser(end, bytes));
        shifted(line, lesser(chunk, bytes - 2)).store_if(wanted && chunk < tail, to + chunk);
        element.store_if(wanted && end < (lane_id() < 16 ? head : bytes), to + end);
    }

    struct EpilogueStore {
        char *cshuffle_tile;
        @call pair_functions()

        DEVICE EpilogueStore(char *lds) : cshuffle_tile(lds + ${store.lds_start} + wave_id() * 16 * PITCH) {}
        DEVICE void end(const Problem &p, const Tile &tile, u32 turn) const {
            write_strip(turn, [&](u32 square) {
                return lds_address(cshuffle_tile) + lane_id() % 16 * PITCH + lane_id() / 16 * 16 + (strip_start(turn) + square * 16) * 2;
            });
            const u32 atom = turn / STRIPS, m = wave_m() + atom_m(atom / HALF_ATOMS), n = wave_n() + atom_n(atom);
            if (turn % STRIPS + 1 < STRIPS || m >= tile.size_m || n >= tile.size_n) {
                return;
            }
            u16 *corner = p.c + tile.batch * p.stride_c + (tile.${store.outer} + ${store.outer}) * p.ldc + tile.${store.inner} + ${store.inner};
            const u32 bytes = 2 * lesser(SPAN, tile.size_${store.inner} - ${store.inner});
            __syncwarp();
            #pragma unroll 4
            for (u32 i = 0; i < 16; ++i) {
                write_line(${store.outer} + i < tile.size_${store.outer}, (char *)(corner + i * p.ldc), cshuffle_tile + i * PITCH, bytes);
            }
            __syncwarp();
        }
    };
@end

@macro store_finish()
@end
