@# Positions that wait in registers for as many K tiles as their values wait in LDS.
@takes atoms, k_waves
@macro position_queue(s, x)
    // Loads complete in order, so a wait for positions is also one for every copy that was started before. Each word is
    // therefore loaded DEPTH K tiles ahead, and waits in a queue. The loop is unrolled as often, so that no word moves.
    struct ${s.loader} {
        using View = ${x.view};
        static constexpr u32 DEPTH = ${s.queue_depth}, ATOMS = ATOMS_${x.dim_label}, K_BLOCK = ${k_waves > 1 ? "WAVE_K" : "TILE_K"} / K_BLOCKS;
        View ${x.halves > 1 ? "views[HALVES]" : "view"};
        View::Offset voffsets[ATOMS];
        u32 queues[K_BLOCKS][ATOMS][DEPTH] = {};

        // The positions lie in blocks of 16 rows, with a word for each row in each 32 of K.
        static DEVICE u32 bytes_along(u32 k) { return k / 32 * 64; }
        static DEVICE u32 own_k() { return ${k_waves > 1 ? "wave_set() * WAVE_K + " : ""}${s.lane_k}; }
        DEVICE ${s.loader}(const Problem &p, const Tile &tile) {
            const i64 pitch = 4 * p.${s.ld};
            @within unrolled("i", "ATOMS", x.name == "a" ? atoms.m : atoms.n)
                const i64 first = tile.${x.dim}${x.halves > 1 ? " + i / HALF_ATOMS * (p.n / HALVES)" : ""};
                ${x.halves > 1 ? "views[i / HALF_ATOMS]" : "view"}.corner = (const char *)(\
                @call tensor_start(s)
                ) + (first >> 4) * pitch + 2 * (i64)tile.k;
                // Past the edge, the last row stands in.
                const u32 row = (first & 15) + lesser<u32>(wave_${x.dim}() + atom_${x.dim}(i) + ${s.lane_row}, tile.size_${x.dim} - 1);
                voffsets[i] = row / 16 * (View::Offset)pitch + row % 16 * 4 + bytes_along(own_k());
            @end
        }
        DEVICE void load(u32 k_block, u32 atom, const KTile &from) {
            View::Offset voffset = voffsets[atom];
            u32 along = bytes_along(k_block * K_BLOCK);
            if (from.is_first) { // Past the end of K, where ${x.label} has zeros, the last word stands in.
                voffset = voffset - bytes_along(own_k()) + bytes_along(lesser(own_k() + k_block * K_BLOCK, from.count - 1));
                along = 0;
            }
            u32 (&queue)[DEPTH] = queues[k_block][atom];
            @for place in range(1, s.queue_depth)
                queue[${place - 1}] = queue[${place}];
            @end
            ${x.halves > 1 ? "views[atom / HALF_ATOMS]" : "view"}.load(queue[DEPTH - 1], voffset, 0, 2 * from.k + along, true, from.range);
        }
        // The instruction takes a lane's positions from the low bits. They leave the queue's register, which is loaded again.
        DEVICE ${s.type} dequeue(u32 k_block, u32 atom) const {
            return {opaque(${s.shifts ? "queues[k_block][atom][0] >> own_k() % 32" : "copy_of(queues[k_block][atom][0])"})};
        }
    };
@end
